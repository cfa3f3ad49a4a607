"""The notices of the libraries that a standalone build links in."""

import re
from pathlib import Path
from typing import NamedTuple

import debian


class Library(NamedTuple):
    name: str
    header: str
    package: str
    terms: str


# Each may be linked into a program under any licence, provided that its notice goes with it.
LIBRARIES = [
    Library("bzip2", "bzlib.h", "libbz2-dev", "bzip2-1.0.6"),
    Library("hiredis (in the commands only)", "hiredis/hiredis.h", "libhiredis-dev",
            "BSD-3-Clause"),
    Library("Jansson", "jansson.h", "libjansson-dev", "MIT"),
    Library("XZ Utils (liblzma only)", "lzma.h", "liblzma-dev", "public domain or 0BSD"),
    Library("OpenSSL", "openssl/sha.h", "libssl-dev", "Apache-2.0"),
    Library("RapidJSON", "rapidjson/reader.h", "rapidjson-dev", "MIT"),
    Library("xxHash", "xxhash.h", "libxxhash-dev", "BSD-2-Clause"),
    Library("zlib", "zlib.h", "zlib1g-dev", "Zlib"),
    Library("Zstandard", "zstd.h", "libzstd-dev", "BSD-3-Clause"),
]

INTRODUCTION = """\
This build of lrubloom contains parts of the libraries below, unmodified from Debian's packages.
Each heading names the terms under which the library is used. The copyright lines of its header
follow, and then its package's copyright file, which also covers tools, tests and packaging that
are not part of lrubloom. The compiler's support routines are used under the GCC Runtime Library
Exception. None of this is a licence for lrubloom itself.
"""

# Apache-2.0 must go with the code in full, and Debian's copyright files only point to it.
APACHE_LICENSE = Path("/usr/share/common-licenses/Apache-2.0")


def section(heading: str, *paragraphs: str) -> str:
    return "\n\n".join([f"{'=' * 100}\n{heading}\n{'=' * 100}", *filter(None, paragraphs)])


def notice(library: Library, tree: debian.Tree) -> str:
    """Debian's file may lag behind the header's own list of holders, so both are given."""
    header = (tree.root / "usr/include" / library.header).read_text("utf-8")
    return section(
        f"{library.name}, from {library.package} {tree.versions[library.package]}: {library.terms}",
        "\n".join(re.findall(r"Copyright .*", header)),
        (tree.root / "usr/share/doc" / library.package / "copyright").read_text("utf-8"))


def text(tree: debian.Tree) -> str:
    return "\n".join([INTRODUCTION, *(notice(library, tree) for library in LIBRARIES),
                      section("The text of Apache-2.0", APACHE_LICENSE.read_text("utf-8"))])
