#include "cpu/simd/avx2.h"

#include "cpu/kernels/all.h"

const isa_kernels avx2_kernels = {.name = "avx2", ALL_KERNELS};
