#!/usr/bin/env bash
# What scripts/report and scripts/advise share. Each is the same file in a checkout and, behind a
# symbolic link, in PREFIX/share/lrubloom/scripts. A command begins:
#
#   source "$(dirname "$(realpath "${BASH_SOURCE[0]}")")/command.sh"
#
# `root` is then the folder that holds sql/, and `output_home` is where results go by default.

absolute() {
    if [[ $1 == /* ]]; then printf %s "$1"; else printf %s "${PWD%/}/$1"; fi
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck disable=SC2034 # output_home is for the commands
if [[ -f $root/CMakeLists.txt ]]; then
    library_folder=$(absolute "${LRUBLOOM_BUILD:-$root/build}")
    output_home=$library_folder
    name_prefix=scripts/
else
    library_folder=${root%/share/lrubloom}/lib
    output_home=$PWD
    name_prefix=lrubloom-
fi
parameters=()

# usage STATUS: prints the comment that opens the command, and exits.
usage() {
    sed -n "2,/^[^#]/ { s|scripts/|$name_prefix|; s/^# \?//p }" "$0" >&$(($1 ? 2 : 1))
    exit "$1"
}

# The shell evaluates a parameter's value twice over, which only hexadecimal survives unharmed.
as_sql() {
    echo "CAST(x'$(printf %s "$1" | od -An -v -tx1 | tr -d ' \n')' AS TEXT)"
}

# set_text NAME TEXT: gives the SQL the parameter @NAME.
set_text() {
    parameters+=(".parameter set @$1 \"$(as_sql "$2")\"")
}

# set_path NAME PATH: the same for a path, which must be absolute, as the shell starts in `root`.
set_path() {
    set_text "$1" "$(absolute "$2")"
}

# run_sql COMMAND...: builds, if this is a checkout, and then becomes a sqlite3 shell that runs
# these statements or dot-commands up to the first error. Standard input is left for the SQL.
run_sql() {
    local shell=${SQLITE3:-sqlite3}
    if [[ -f $root/CMakeLists.txt ]]; then "$root/scripts/build"; fi
    if ! shell=$(command -v "$shell"); then
        echo "lrubloom: cannot find ${SQLITE3:-sqlite3}; install sqlite3, or set SQLITE3" >&2
        exit 1
    fi
    shell=$(absolute "$shell")
    cd "$root" || exit
    exec "$shell" -batch -bail -list -noheader -init /dev/null :memory: \
        "SELECT 1 WHERE load_extension($(as_sql "$library_folder/lrubloom"))" \
        "SELECT 1 WHERE NOT lrubloom_config('progress', 1)" "${parameters[@]}" "$@"
}
