#!/bin/sh
# Runs shell blocks of the manual as they stand.
# usage: shell_test.sh csr SOURCE BIN | shell_test.sh install SOURCE WITH_MPI
set -eu
way=$1 source=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# block LANGUAGE PAGE WORDS prints the page's first block that has the words.
block() {
    awk -v fence="\`\`\`$1" -v words="$3" '
        inside && /^```/ { if (index(text, words)) { printf "%s", text; found = 1; exit } inside = 0 }
        inside { text = text $0 "\n" }
        $0 == fence { inside = 1; text = "" }
        END { exit !found }' "$source/$2"
}

run() {
    commands=$(block sh "$@")
    printf '%s\n' "$commands"
    eval "$commands"
}

case $way in
csr)
    PATH=$3:$PATH
    cp "$source/tests/csr/seeds/integer.mtx" IN.mtx
    run docs/examples.md IN.mtx
    [ -s OUT.mtx ]
    ;;
install)
    # A copy of the checkout, as an install would write through a link into the real one.
    # The build is quick: unoptimised, for the CPU, and installed in here.
    for entry in "$source"/*; do
        [ "${entry##*/}" = build ] || cp -R "$entry" .
    done
    cat >quick.cmake <<END
set(CMAKE_BUILD_TYPE Debug CACHE STRING "")
set(CMAKE_INSTALL_PREFIX /system CACHE PATH "")
set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "")
set(UPSWEEP_CUDA OFF CACHE BOOL "")
END
    export CMAKE_TOOLCHAIN_FILE="$work/quick.cmake" HOME="$work"
    sudo() {
        [ "$1" = ldconfig ] || DESTDIR=$work "$@"
    }

    export PKG_CONFIG_PATH="$work/system/lib/pkgconfig" LD_LIBRARY_PATH="$work/system/lib"
    block c README.md 'int main' >program.c
    run README.md 'cmake --install'
    ./a.out
    mv program.c app.c
    if [ "$3" = 1 ]; then
        block c docs/mpi.md 'int main' >program.c
        run docs/mpi.md mpicc
    fi

    rm -r system a.out
    run docs/building.md 'cmake --install'
    run docs/building.md PKG_CONFIG_PATH
    ./a.out
    ;;
*)
    exit 2
    ;;
esac
