#!/usr/bin/env bash
# The processor time that one file takes to compile, for one chip, with CUB and with upsweep.hpp.
set -eu
here=$(dirname "$0")
toolkit=$(dirname "$(command -v nvcc)")/..
options=(-std=c++17 -O2 -c -o /dev/null -I"$here/../../include" "$here/compiled_twice.cu")
TIMEFORMAT='%U %S'

seconds() {
    { time "$@" "${options[@]}" 2>&3; } 3>&2 2>&1 | awk '{ print $1 + $2 }'
    return "${PIPESTATUS[0]}"
}

cub=$(seconds nvcc -arch=sm_90 -DWITH_CUB)
with_nvcc=$(seconds nvcc -arch=sm_90)
with_host=$(seconds "${CXX:-c++}" -I"$toolkit/include" -x c++)
awk -v cub="$cub" -v nvcc="$with_nvcc" -v host="$with_host" 'BEGIN {
    printf "CUB, nvcc                   %6.2f s\n", cub
    printf "upsweep.hpp, nvcc           %6.2f s  %5.1f times faster\n", nvcc, cub / nvcc
    printf "upsweep.hpp, host compiler  %6.2f s  %5.1f times faster\n", host, cub / host
}'
