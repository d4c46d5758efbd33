/* The key types compared with CUB: X(C++ type, usw_type). Each is sorted both ways. */
#ifndef UPSWEEP_TESTS_CUB_KEY_TYPES_H
#define UPSWEEP_TESTS_CUB_KEY_TYPES_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define EACH_KEY_TYPE(X)                                                                           \
    X(uint8_t, USW_U8)                                                                             \
    X(int16_t, USW_I16) X(__half, USW_F16) X(__nv_bfloat16, USW_BF16) X(uint32_t, USW_U32)         \
        X(int32_t, USW_I32) X(float, USW_F32) X(int64_t, USW_I64) X(double, USW_F64)

#endif
