#include "cpu/simd/neon.h"

#include "cpu/kernels/all.h"

const isa_kernels neon_kernels = {.name = "neon", ALL_KERNELS};
