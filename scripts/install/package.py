"""Builds once for each machine, and makes every package from those builds."""

import argparse
import io
import json
import os
import platform
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from typing import Iterator

import debian
import notices
import web
import wheels
from builds import ROOT, Build, File, output_of

BUILD = Path(os.environ.get("LRUBLOOM_BUILD") or ROOT / "build").absolute()
NATIVE = platform.machine()


def build_standalone(machine: str) -> Build:
    """Starts afresh, so that the notices describe the very libraries that are linked in."""
    folder = BUILD / f"standalone-{machine}"
    shutil.rmtree(folder, ignore_errors=True)
    if machine == NATIVE:
        build = Build(folder, "-DLRUBLOOM_STANDALONE=ON")
        libraries = debian.installed()
    else:
        triplet = f"{machine}-linux-gnu"
        output_of(ROOT / "scripts/require", "g++-" + triplet.replace("_", "-"))
        packages = ["libsqlite3-dev", *(library.package for library in notices.LIBRARIES)]
        libraries = debian.unpack(machine, packages, folder / "sysroot")
        build = Build(folder, "-DLRUBLOOM_STANDALONE=ON", "-DCMAKE_SYSTEM_NAME=Linux",
                      f"-DCMAKE_SYSTEM_PROCESSOR={machine}", f"-DCMAKE_SYSROOT={libraries.root}",
                      f"-DCMAKE_C_COMPILER={triplet}-gcc")
    (folder / "NOTICES.txt").write_text(notices.text(libraries), encoding="utf-8")
    return build


def cpack(out: Path, build: Build, generator: str) -> Path:
    with tempfile.TemporaryDirectory() as work:
        output_of("cpack", "-G", generator, "--config", build.folder / "CPackConfig.cmake",
                  "-B", work)
        [package] = Path(work).glob("lrubloom*")
        return Path(shutil.copy(package, out))


def write_npm_package(out: Path, builds: dict[str, Build]) -> Path:
    """One package for all machines, with an install's prefix for each in a folder of its name, and
    WebAssembly for the rest."""
    sources = ROOT / "bindings/node"
    manifest = json.loads((sources / "package.json").read_text())
    manifest |= {"version": builds[NATIVE].version, "description": builds[NATIVE].description}
    files = {"package.json": File(json.dumps(manifest, indent=2).encode() + b"\n")}
    for path in manifest["main"], manifest["types"], "command.js", *manifest["bin"].values():
        files[path] = File.read(sources / path)
    for part in web.files_for_node(BUILD / "web"):
        files[f"wasm/{part.name}"] = File.read(part)
    for machine, build in builds.items():
        files |= {f"{machine}/{path}": file for path, file in build.runtime_files().items()}

    package = out / f"lrubloom-{manifest['version']}.tgz"
    with tarfile.open(package, "w:gz") as archive:
        for path, file in files.items():
            member = tarfile.TarInfo(f"package/{path}")
            member.size, member.mode = len(file.content), file.mode
            archive.addfile(member, io.BytesIO(file.content))
    return package


def write_packages(out: Path, builds: dict[str, Build]) -> Iterator[Path]:
    yield cpack(out, builds[NATIVE], "DEB")
    for machine, build in builds.items():
        yield cpack(out, build, "TGZ")
        major, minor = build.oldest_glibc()
        yield wheels.write_library_wheel(out, build, f"manylinux_{major}_{minor}_{machine}")
    yield wheels.write_datasette_wheel(out, builds[NATIVE].version)
    yield Path(shutil.copy(web.build_page(BUILD / "web"), out))
    yield write_npm_package(out, builds)


def main() -> None:
    parser = argparse.ArgumentParser("scripts/package", description=__doc__)
    parser.add_argument("--native", action="store_true", help="build only for this machine")
    parser.add_argument("out", nargs="?", type=Path, default=BUILD / "packages", metavar="OUT",
                        help="where the packages go (default: build/packages)")
    options = parser.parse_args()
    if NATIVE not in debian.ARCHITECTURES:
        sys.exit(f"scripts/package: there are no packages for {NATIVE}; use cmake --install")
    machines = [NATIVE] if options.native else list(debian.ARCHITECTURES)
    os.umask(0o022)
    try:
        options.out.mkdir(parents=True, exist_ok=True)
        builds = {machine: build_standalone(machine) for machine in machines}
        for package in write_packages(options.out, builds):
            print(package)
    except subprocess.CalledProcessError as error:
        advice = "; --native needs no download" if error.cmd[0] == "apt-get" else ""
        sys.exit(f"scripts/package: {error.cmd[0]} failed{advice}")
    except OSError as error:
        sys.exit(f"scripts/package: {error}")


if __name__ == "__main__":
    main()
