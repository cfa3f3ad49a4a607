"""Debian packages: this machine's, or another architecture's unpacked into a folder."""

import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from builds import output_of

# Debian's name for each machine that the packages are made for.
ARCHITECTURES = {"x86_64": "amd64", "aarch64": "arm64"}


class Tree(NamedTuple):
    """The folder that holds some packages' files, and each package's version."""
    root: Path
    versions: dict[str, str]


def installed() -> Tree:
    listing = output_of("dpkg-query", "--show", "--showformat=${Package} ${Version}\n")
    return Tree(Path("/"), dict(line.split(" ") for line in listing.splitlines()))


def unpack(machine: str, packages: list[str], root: Path) -> Tree:
    """Downloads the packages and what they depend on. It needs no root and installs nothing."""
    root.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as state:
        settings = {"APT::Architecture": ARCHITECTURES[machine],
                    "APT::Architectures": ARCHITECTURES[machine], "APT::Sandbox::User": "root",
                    "Dir::State": state, "Dir::State::status": "/dev/null", "Dir::Cache": state,
                    "Debug::NoLocking": "true"}
        apt = ["apt-get", "-qq", *(f"-o{name}={value}" for name, value in settings.items())]
        # A source that fails here matters only if the download then fails too.
        subprocess.run([*apt, "update"], check=False)
        output_of(*apt, "install", "--download-only", "--no-install-recommends", *packages)
        versions = {}
        for deb in Path(state).glob("archives/*.deb"):
            name, version = output_of("dpkg-deb", "--show", deb).split()
            name = name.partition(":")[0]
            # The cross compiler has the C library's headers, and two versions of them do not mix.
            if name != "libc6-dev":
                versions[name] = version
                output_of("dpkg-deb", "--extract", deb, root)
    return Tree(root, versions)
