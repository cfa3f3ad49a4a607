"""A finished CMake build, and the part of it that the wheel and the npm package carry."""

import os
import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple, Union

ROOT = Path(__file__).resolve().parents[2]


class File(NamedTuple):
    content: bytes
    mode: int = 0o644

    @staticmethod
    def read(path: Path) -> "File":
        return File(path.read_bytes(), 0o755 if os.access(path, os.X_OK) else 0o644)


# An archive's members, by their paths in it.
Files = dict[str, File]


def output_of(*command: Union[str, Path]) -> str:
    return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout


class Build:
    def __init__(self, folder: Path, *options: str):
        """Runs scripts/build in `folder`, with these CMake options."""
        subprocess.run([str(ROOT / "scripts/build"), *options], check=True,
                       env=os.environ | {"LRUBLOOM_BUILD": str(folder)})
        self.folder = folder
        cache = dict(re.findall(r"^(\w+):\w+=(.*)", (folder / "CMakeCache.txt").read_text(), re.M))
        self.version: str = cache["CMAKE_PROJECT_VERSION"]
        self.description: str = cache["CMAKE_PROJECT_DESCRIPTION"]

    def oldest_glibc(self) -> tuple[int, int]:
        """The first glibc to have every symbol that the library and the commands use."""
        needs = output_of("readelf", "--version-info", self.folder / "lrubloom.so",
                          self.folder / "lrubloom-advise", self.folder / "lrubloom-capture")
        return max((int(major), int(minor))
                   for major, minor in re.findall(r"GLIBC_(\d+)\.(\d+)", needs))

    def runtime_files(self) -> Files:
        """The library, the command and share/lrubloom, by their paths under an install's prefix."""
        with tempfile.TemporaryDirectory() as prefix:
            output_of("cmake", "--install", self.folder, "--prefix", prefix)
            return {str(path.relative_to(prefix)): File.read(path)
                    for pattern in ("lib/lrubloom.so", "bin/lrubloom-advise",
                                    "bin/lrubloom-capture", "share/lrubloom/**/*")
                    for path in sorted(Path(prefix).glob(pattern)) if path.is_file()}
