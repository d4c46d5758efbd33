/* The key types compared with CUB: X(C++ type, usw_type). Each is sorted both ways. */
#ifndef UPSWEEP_TESTS_CUB_KEY_TYPES_H
#define UPSWEEP_TESTS_CUB_KEY_TYPES_H

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#define EACH_UNSIGNED_KEY(X) X(uint8_t, USW_U8) X(uint32_t, USW_U32)
#define EACH_SIGNED_KEY(X) X(int16_t, USW_I16) X(int32_t, USW_I32) X(int64_t, USW_I64)
#define EACH_REAL_KEY(X)                                                                           \
    X(half, USW_F16) X(nv_bfloat16, USW_BF16) X(float, USW_F32) X(double, USW_F64)
#define EACH_KEY_TYPE(X) EACH_UNSIGNED_KEY(X) EACH_SIGNED_KEY(X) EACH_REAL_KEY(X)

#endif
