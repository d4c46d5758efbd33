#include "cpu/simd/avx512.h"

#include "cpu/kernels/all.h"

const isa_kernels avx512_kernels = {.name = "avx512", ALL_KERNELS};
