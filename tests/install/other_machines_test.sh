#!/bin/sh
# Builds one scan kernel for the default chips, as on a system with glibc 2.43, and reads the result.
# usage: other_machines_test.sh SOURCE [CMAKE_OPTION...]; CMAKE names the tool
set -eux
source=$1
shift
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

mkdir glibc
cat >glibc/math.h <<'END'
#include_next <math.h>
#ifdef __USE_GNU
extern "C" double rsqrt(double) noexcept(true);
extern "C" float rsqrtf(float) noexcept(true);
#endif
END
cp glibc/math.h glibc/cmath
sed -i 's/<math.h>/<cmath>/' glibc/cmath

export NVCC_APPEND_FLAGS="-I$work/glibc --compress-mode=none"

# usage: build_beside CAPABILITY [CMAKE_OPTION...]; the machine seems to have a GPU of that capability
build_beside() {
    printf '#!/bin/sh\necho %s\n' "$1" >nvidia-smi
    chmod +x nvidia-smi
    shift
    rm -rf out
    PATH=$work:$PATH "$CMAKE" -S "$source" -B out -DUPSWEEP_TESTS=OFF -DUPSWEEP_MPI=OFF \
        -DCMAKE_BUILD_TYPE=None -DUPSWEEP_KERNELS='scan.cu.*U32.*SUM.*WHOLE$' "$@"
    "$CMAKE" --build out --parallel 2 --target particles_step
    cat out/src/cuda/*.fatbin >image
    # Orin runs this.
    grep -aq '^\.target sm_80' image
}

build_beside 8.6 "$@"
# Blackwell, Thor and chips to come run this.
grep -aq '^\.target sm_100' image
grep -aq 'cp.async.bulk.shared::cta' image

build_beside 12.0 "$@"
grep -aq -- '-arch sm_120' image
# For this import an RTX 50 card's driver reserves gigabytes.
[ "$(grep -ac __cuda_syscall_cp_async_bulk image)" = 0 ]
