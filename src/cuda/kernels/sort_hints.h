/* Plain arithmetic that the compiler would otherwise make dearer in the sort's hot loops. */
#ifndef UPSWEEP_KERNELS_SORT_HINTS_H
#define UPSWEEP_KERNELS_SORT_HINTS_H

#include "cuda/kernels/device.h"

/* Keeps the compiler from working out, ahead of a loop, more than the registers can hold. */
DEVICE uint32_t unhoisted(uint32_t value)
{
#ifdef __CUDACC__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

/* An address in global memory, in one instruction. */
DEVICE char *item_address(const char *base, uint32_t index, uint32_t stride)
{
#ifdef __CUDACC__
    char *address;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(index), "r"(stride), "l"(base));
    __builtin_assume(__isGlobal(address));
    return address;
#else
    return (char *)base + (uint64_t)index * stride;
#endif
}

/* count - (a < b), by a chain of borrows. */
DEVICE int minus_less(int count, uint64_t a, uint64_t b)
{
#ifdef __CUDACC__
    asm("{ .reg .u64 t; sub.cc.u64 t, %1, %2; subc.s32 %0, %0, 0; }"
        : "+r"(count)
        : "l"(a), "l"(b));
    return count;
#else
    return count - (a < b);
#endif
}

#endif
