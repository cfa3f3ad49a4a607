#!/usr/bin/env bash
# What scripts/report, advise and capture share. Each is the same file in a checkout and, behind a
# symbolic link, in PREFIX/share/lrubloom/scripts. A command begins:
#
#   source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/command.sh"
#
# `root` is then the folder that holds sql/, `library_folder` and `program_folder` hold what was
# built, and `output_home` is where results go by default.

absolute() {
    if [[ $1 == /* ]]; then printf %s "$1"; else printf %s "${PWD%/}/$1"; fi
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # these are for the commands
if [[ -f $root/CMakeLists.txt ]]; then
    library_folder=$(absolute "${LRUBLOOM_BUILD:-$root/build}")
    program_folder=$library_folder
    output_home=$library_folder
    name_prefix=scripts/
else
    library_folder=${root%/share/lrubloom}/lib
    program_folder=${root%/share/lrubloom}/bin
    output_home=$PWD
    name_prefix=lrubloom-
fi

build_if_checkout() {
    if [[ -f $root/CMakeLists.txt ]]; then "$root/scripts/build"; fi
}
