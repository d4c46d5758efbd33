/* Compiles the kernels that are not built in, with NVRTC, which is opened on first need. */
#ifndef UPSWEEP_CUDA_COMPILER_H
#define UPSWEEP_CUDA_COMPILER_H

#include "cuda/call.h"

/* The caller frees `image`. */
usw_status compile_kernel(const kernel_recipe *recipe, int architecture, char **image);

#endif
