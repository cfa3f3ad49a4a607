"""Writes the wheels. It is also pip's build backend (PEP 517), and needs only Python itself."""

import base64
import csv
import hashlib
import io
import platform
import zipfile
from pathlib import Path

from builds import ROOT, Build, File, Files

SOURCES = ROOT / "bindings/python"


def record(files: Files, own_path: str) -> File:
    """A wheel's list of its members, with their hashes and sizes."""
    text = io.StringIO()
    table = csv.writer(text, lineterminator="\n")
    for path, file in files.items():
        digest = base64.urlsafe_b64encode(hashlib.sha256(file.content).digest()).rstrip(b"=")
        table.writerow([path, f"sha256={digest.decode()}", len(file.content)])
    table.writerow([own_path, "", ""])
    return File(text.getvalue().encode())


def write_wheel(out: Path, name: str, version: str, platform_tag: str, files: Files,
                metadata: list[str], entry_points: list[str]) -> Path:
    stem = f"{name.replace('-', '_')}-{version}"
    tag = f"py3-none-{platform_tag}"
    information = {
        "METADATA": ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}",
                     "Requires-Python: >=3.9", *metadata],
        "WHEEL": ["Wheel-Version: 1.0", "Generator: lrubloom",
                  f"Root-Is-Purelib: {str(platform_tag == 'any').lower()}", f"Tag: {tag}"],
        "entry_points.txt": entry_points}
    files = files | {f"{stem}.dist-info/{path}": File("\n".join([*lines, ""]).encode())
                     for path, lines in information.items()}
    record_path = f"{stem}.dist-info/RECORD"
    files[record_path] = record(files, record_path)

    wheel = out / f"{stem}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for path, file in files.items():
            member = zipfile.ZipInfo(path)
            member.external_attr = (0o100000 | file.mode) << 16  # a regular file
            archive.writestr(member, file.content, zipfile.ZIP_DEFLATED)
    return wheel


def python_package(name: str) -> Files:
    return {str(path.relative_to(SOURCES)): File.read(path)
            for path in sorted((SOURCES / name).rglob("*"))
            if path.is_file() and path.suffix != ".pyc"}


def write_library_wheel(out: Path, build: Build, platform_tag: str) -> Path:
    """The package's folder is an install's prefix, but the commands go among Python's scripts."""
    runtime = build.runtime_files()
    commands = {name: runtime.pop(f"bin/{name}")
                for name in ("lrubloom-advise", "lrubloom-capture")}
    del runtime["share/lrubloom/scripts/advise"]
    files = python_package("lrubloom")
    files |= {f"lrubloom/{path}": file for path, file in runtime.items()}
    files |= {f"lrubloom-{build.version}.data/scripts/{name}": file
              for name, file in commands.items()}
    return write_wheel(out, "lrubloom", build.version, platform_tag, files,
                       [f"Summary: {build.description}", "Provides-Extra: spark",
                        'Requires-Dist: pyspark[sql]>=4.1; extra == "spark"'],
                       ["[console_scripts]", "lrubloom-report = lrubloom._report:main"])


def write_datasette_wheel(out: Path, version: str) -> Path:
    return write_wheel(out, "datasette-lrubloom", version, "any",
                       python_package("datasette_lrubloom"),
                       ["Summary: Loads lrubloom into Datasette, locked",
                        "Requires-Dist: datasette", f"Requires-Dist: lrubloom=={version}"],
                       ["[datasette]", "lrubloom = datasette_lrubloom"])


def build_wheel(wheel_directory: str, config_settings: object = None,
                metadata_directory: object = None) -> str:
    """For pip: a wheel for this machine alone, which uses the machine's own libraries."""
    build = Build(ROOT / "build/wheel")
    return write_library_wheel(Path(wheel_directory), build, f"linux_{platform.machine()}").name


class UnsupportedOperation(Exception):
    """PEP 517's way to decline to make a source distribution."""


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise UnsupportedOperation("lrubloom's source distribution is its git repository")
