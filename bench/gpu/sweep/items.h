/* Device arrays whose type is chosen at run time, so that one kernel fills or checks them all. */
#ifndef UPSWEEP_BENCH_SWEEP_ITEMS_H
#define UPSWEEP_BENCH_SWEEP_ITEMS_H

#include <list>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "cases.h"
#include "harness.h"

/* `value` as an integer of that type holds it. */
ANYWHERE int64_t wrapped(int64_t value, usw_type type)
{
    if (type == USW_BOOL)
        return value != 0;
    int spare = is_float(type) ? 0 : 64 - 8 * bytes_of(type);
    uint64_t high = (uint64_t)value << spare;
    return is_signed_integer(type) ? (int64_t)high >> spare : (int64_t)(high >> spare);
}

/* `get` and `set` are for whole numbers. A complex one has equal parts. */
struct items {
    usw_type type;
    void *at;

    __device__ uint64_t bits(int64_t i) const
    {
        switch (bytes_of(type)) {
        case 1: return ((uint8_t *)at)[i];
        case 2: return ((uint16_t *)at)[i];
        case 4: return ((uint32_t *)at)[i];
        default: return ((uint64_t *)at)[i];
        }
    }
    __device__ int64_t get(int64_t i) const
    {
        switch (type) {
        case USW_F16: return (int64_t)__half2float(((__half *)at)[i]);
        case USW_BF16: return (int64_t)__bfloat162float(((__nv_bfloat16 *)at)[i]);
        case USW_F32: return (int64_t)((float *)at)[i];
        case USW_F64: return (int64_t)((double *)at)[i];
        case USW_C64: return (int64_t)((float *)at)[2 * i];
        case USW_C128: return (int64_t)((double *)at)[2 * i];
        default: return wrapped((int64_t)bits(i), type);
        }
    }
    __device__ void set_float(int64_t i, double value) const
    {
        switch (type) {
        case USW_F16: ((__half *)at)[i] = __float2half((float)value); break;
        case USW_BF16: ((__nv_bfloat16 *)at)[i] = __float2bfloat16((float)value); break;
        case USW_F32: ((float *)at)[i] = (float)value; break;
        case USW_F64: ((double *)at)[i] = value; break;
        case USW_C64: ((float *)at)[2 * i] = ((float *)at)[2 * i + 1] = (float)value; break;
        default: ((double *)at)[2 * i] = ((double *)at)[2 * i + 1] = value;
        }
    }
    __device__ void set(int64_t i, int64_t value) const
    {
        if (is_float(type))
            return set_float(i, (double)value);
        switch (bytes_of(type)) {
        case 1: ((uint8_t *)at)[i] = (uint8_t)wrapped(value, type); break;
        case 2: ((uint16_t *)at)[i] = (uint16_t)value; break;
        case 4: ((uint32_t *)at)[i] = (uint32_t)value; break;
        default: ((int64_t *)at)[i] = value;
        }
    }
};

/* Holds the memory of a case's arrays. */
class item_store
{
  public:
    /* Filled with a pattern that no result has. With no items, `at` is NULL. */
    items take(usw_type type, int64_t count, int skew = 0)
    {
        size_t size = bytes_of(type), bytes = (count + skew) * size;
        if (count * size == 0)
            return {type, nullptr};
        char *memory = arrays.emplace_back(bytes);
        MUST(cudaMemsetAsync(memory, 0x5a, bytes, bench.stream));
        return {type, memory + skew * size};
    }

  private:
    std::list<device_array<char>> arrays;
};

#endif
