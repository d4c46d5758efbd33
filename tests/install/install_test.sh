#!/bin/sh
# Uses the library from outside the checkout. CC, CXX, CMAKE and MPICC name the tools.
# usage: install_test.sh exports|pkg_config|find_package|cpp|add_subdirectory|mpi SOURCE BUILD LIBDIR
set -eux
way=$1 source=$2 build=$3
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -R "$source/tests/install/consumer" .

# The installed tree must not depend on where it was put.
"$CMAKE" --install "$build" --prefix "$work/first" >/dev/null
mv first prefix
lib=$work/prefix/$4

with_cmake() {
    "$CMAKE" -S consumer -B out "$@"
    "$CMAKE" --build out --parallel 2
    out/with_shared
    out/with_static
}

case $way in
exports)
    nm -D --defined-only "$lib/libupsweep.so" | awk 'NF == 3 { print $3 }' | sort >shared
    nm -g --defined-only "$lib/libupsweep.a" | awk 'NF == 3 { print $3 }' | sort >static
    grep -q '^usw_sort$' shared
    [ -z "$(grep -v '^usw_' shared)" ]
    cmp shared static
    readelf -d "$lib/libupsweep.so" >dynamic
    grep 'SONAME.*libupsweep\.so\.[0-9]' dynamic
    [ -z "$(grep -E 'NEEDED.*(cuda|nvrtc|stdc\+\+)' dynamic)" ]
    # It never prints, aborts or exits.
    nm -D --undefined-only "$lib/libupsweep.so" >imports
    [ -z "$(grep -Ew 'stdout|stderr|(__)?v?printf(_chk)?|puts|perror|abort|__assert_fail|_?exit' imports)" ]
    ;;
pkg_config)
    export PKG_CONFIG_PATH="$lib/pkgconfig"
    $CC consumer/main.c $(pkg-config --cflags --libs upsweep) -o with_shared
    LD_LIBRARY_PATH=$lib ./with_shared
    rm "$lib"/libupsweep.so*
    $CC consumer/main.c $(pkg-config --static --cflags --libs upsweep) -o with_static
    ./with_static
    ;;
find_package)
    with_cmake -DCMAKE_PREFIX_PATH="$work/prefix"
    ;;
cpp)
    cp -R "$source/tests/install/cpp_consumer" .
    sed -n '/^```cmake$/,/^```$/{/^```/!p}' "$source/docs/building.md" >>cpp_consumer/CMakeLists.txt
    "$CMAKE" -S cpp_consumer -B out -DCMAKE_PREFIX_PATH="$work/prefix"
    "$CMAKE" --build out
    out/app
    ;;
add_subdirectory)
    # This is also the test of a build with no CUDA toolkit.
    with_cmake -DUPSWEEP_SOURCE="$source" -DCMAKE_DISABLE_FIND_PACKAGE_CUDAToolkit=ON
    ;;
mpi)
    [ -z "$(nm -D --defined-only "$lib/libupsweep_mpi.so" | grep -v ' usw_mpi_')" ]
    export PKG_CONFIG_PATH="$lib/pkgconfig"
    $MPICC "$source/tests/install/mpi_consumer/main.c" $(pkg-config --cflags --libs upsweep_mpi)
    LD_LIBRARY_PATH=$lib ./a.out
    "$CMAKE" -S "$source/tests/install/mpi_consumer" -B out -DCMAKE_PREFIX_PATH="$work/prefix"
    "$CMAKE" --build out
    out/with_mpi
    ;;
*)
    exit 2
    ;;
esac
