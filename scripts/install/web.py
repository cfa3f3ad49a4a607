"""Builds the page: the advice as WebAssembly, its script and its example, all in one HTML file."""

import base64
import gzip
import hashlib
import html
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import debian
import notices
from builds import ROOT, output_of

SOURCE_PACKAGES = "bzip2", "jansson", "libzstd", "xz-utils", "zlib"
TOOLS = ("cmake make clang-19 lld-19 llvm-19 wasi-libc libclang-rt-19-dev-wasm32 "
         "libc++-19-dev-wasm32 dpkg-dev libjansson-dev libxxhash-dev rapidjson-dev").split()
# Headers that suit any machine. The rest of /usr/include must stay out of sight.
HEADERS = "rapidjson", "xxhash.h", "jansson_config.h"
WEB, EXAMPLE = ROOT / "bindings/web", ROOT / "tests/fixtures/logs/shop"

# The page can make no request of any kind. Its worker comes from a blob, and inherits this.
POLICY = ("default-src 'none'; script-src 'sha256-{digest}' 'wasm-unsafe-eval'; worker-src blob:; "
          "style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'")


def unpack_source(apt: list[str], package: str, work: Path) -> bool:
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        run = subprocess.run([*apt, "source", package], cwd=scratch, check=False,
                             capture_output=True)
        if run.returncode == 0:
            next(path for path in Path(scratch).iterdir() if path.is_dir()).rename(work / package)
    return run.returncode == 0


def fetch_sources(folder: Path) -> None:
    """Unpacks Debian's source of each library, with lists and state that are its own. It comes
    from the security suite if that has it and can be reached. The page's notices say which."""
    suites = output_of("apt-get", "indextargets", "--format", "$(REPO_URI) $(RELEASE) $(COMPONENT)",
                       "Created-By: Packages").splitlines()
    missing = list(SOURCE_PACKAGES)
    with tempfile.TemporaryDirectory(dir=folder.parent) as state:
        work, listed = Path(state, "sources"), Path(state, "sources.list")
        apt = ["apt-get", "-qq", f"-oDir::Etc::SourceList={listed}", "-oDir::Etc::SourceParts=-",
               f"-oDir::State={state}", f"-oDir::Cache={state}", "-oAPT::Sandbox::User=root"]
        (work / "headers").mkdir(parents=True)
        for suite in sorted({*suites}, key=lambda suite: ("security" not in suite, suite)):
            listed.write_text(f"deb-src {suite}\n")
            if missing and subprocess.run([*apt, "update"], check=False).returncode == 0:
                missing = [name for name in missing if not unpack_source(apt, name, work)]
        if missing:
            sys.exit(f"scripts/web: apt-get cannot fetch the source of {', '.join(missing)}")
        for name in HEADERS:
            (work / "headers" / name).symlink_to(Path("/usr/include", name))
        work.rename(folder)


def build_module(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    if not (folder / "sources").exists():
        fetch_sources(folder / "sources")
    output_of("cmake", "-S", ROOT, "-B", folder / "module", "-DCMAKE_SYSTEM_NAME=Generic",
              "-DCMAKE_C_COMPILER=clang-19", "-DCMAKE_C_COMPILER_TARGET=wasm32-wasi",
              "-DLRUBLOOM_WERROR=ON", f"-DSOURCES={folder / 'sources'}")
    output_of("cmake", "--build", folder / "module", "--parallel", str(os.cpu_count()))
    return folder / "module/lrubloom.wasm"


def notices_of(sources: Path) -> str:
    """Each library's version and Debian's copyright file."""
    parts = [notices.section((sources / name / "debian/changelog").read_text().split(")")[0] + ")",
                             (sources / name / "debian/copyright").read_text("utf-8"))
             for name in SOURCE_PACKAGES]
    versions = debian.installed().versions
    parts += [notices.section(f"{name} ({versions[name]})",
                              Path("/usr/share/doc", name, "copyright").read_text("utf-8"))
              for name in ("libxxhash-dev", "rapidjson-dev", "wasi-libc")]
    return "\n".join([*parts, notices.APACHE_LICENSE.read_text("utf-8")])


def encoded(data: bytes) -> str:
    return base64.b64encode(data).decode()


def build_page(folder: Path) -> Path:
    output_of(ROOT / "scripts/require", *TOOLS, *([] if shutil.which("node") else ["nodejs"]))
    module = build_module(folder)
    (folder / "NOTICES.txt").write_text(notices_of(folder / "sources"), encoding="utf-8")
    described = json.loads(output_of("node", WEB / "run.js", module))
    parts = {"module": encoded(gzip.compress(module.read_bytes(), mtime=0)),
             "worker": (WEB / "engine.js").read_text() + (WEB / "worker.js").read_text(),
             "options": described["options"],
             "exampleLog": encoded((EXAMPLE / "access.log.gz").read_bytes()),
             "exampleConfiguration": (EXAMPLE / "nginx.conf").read_text()}
    script = "".join(["\nconst PARTS = ", json.dumps(parts).replace("<", "\\u003c"), ";\n",
                      *((WEB / name).read_text() for name in ("report.js", "page.js"))])
    fillings = {"policy": POLICY.format(digest=encoded(hashlib.sha256(script.encode()).digest())),
                "style": described["style"] + (WEB / "page.css").read_text(),
                "version": described["version"], "script": script,
                "notices": html.escape((folder / "NOTICES.txt").read_text("utf-8"))}
    page = folder / "lrubloom.html"
    page.write_text(re.sub(r"\{\{(\w+)\}\}", lambda match: str(fillings[match[1]]),
                           (WEB / "page.html").read_text()), encoding="utf-8")
    return page


def files_for_node(folder: Path) -> list[Path]:
    """What the npm package takes, once the page is built."""
    return [folder / "module/lrubloom.wasm", folder / "NOTICES.txt", WEB / "engine.js",
            WEB / "node.js"]


if __name__ == "__main__":
    build = Path(os.environ.get("LRUBLOOM_BUILD") or ROOT / "build").absolute()
    try:
        print(build_page(build / "web"))
    except subprocess.CalledProcessError as error:
        sys.exit(f"scripts/web: {error.cmd[0]} failed")
