#include "cpu/simd/plain.h"

#include "cpu/kernels/all.h"

const isa_kernels plain_kernels = {.name = "plain", ALL_KERNELS};
