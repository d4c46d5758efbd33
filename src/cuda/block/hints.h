/* Plain arithmetic that the compiler would otherwise make dearer in hot loops. */
#ifndef UPSWEEP_CUDA_BLOCK_HINTS_H
#define UPSWEEP_CUDA_BLOCK_HINTS_H

#include <upsweep/math.h>

#include "cuda/block/intrinsics.h"

/* Pins a value where it is computed. Moved out of loops and branches, it would spill registers. */
DEVICE uint32_t pinned(uint32_t value)
{
#ifdef __CUDACC__
    asm volatile("" : "+r"(value));
#endif
    return value;
}

/* The same for a pointer to global memory, which an index is then added to in one instruction. */
DEVICE char *pinned_pointer(const char *pointer)
{
#ifdef __CUDACC__
    asm volatile("" : "+l"(pointer));
    __builtin_assume(__isGlobal(pointer));
#endif
    return (char *)pointer;
}

/* A place in shared memory, converted once for many copies. */
#ifdef __CUDACC__
typedef uint32_t shared_address;

DEVICE shared_address address_in_shared(void *pointer)
{
    return pinned((uint32_t)__cvta_generic_to_shared(pointer));
}
DEVICE char *shared_pointer(shared_address address)
{
    return (char *)__cvta_shared_to_generic(address);
}
#else
typedef char *shared_address;

DEVICE shared_address address_in_shared(void *pointer)
{
    return (char *)pointer;
}
DEVICE char *shared_pointer(shared_address address)
{
    return address;
}
#endif

DEVICE void copy_async_to(shared_address to, const void *from, int bytes)
{
    copy_async(shared_pointer(to), from, bytes);
}

/* For the bits of two finite, positive doubles. Hopper needs one instruction. The code for other
 * generations also runs on chips whose doubles are slow. */
DEVICE bool less_as_doubles(uint64_t a, uint64_t b)
{
#if __CUDA_ARCH__ == 900
    return __longlong_as_double((long long)a) < __longlong_as_double((long long)b);
#else
    return a < b;
#endif
}

DEVICE int increment_if(int count, bool condition)
{
#ifdef __CUDACC__
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.s32 %0, %0, 1; }"
        : "+r"(count)
        : "r"((uint32_t)condition));
    return count;
#else
    return count + condition;
#endif
}

DEVICE uint32_t set_bit_if(uint32_t bits, int bit, bool condition)
{
#ifdef __CUDACC__
    asm("{ .reg .pred p; setp.ne.u32 p, %1, 0; @p add.s32 %0, %0, %2; }"
        : "+r"(bits)
        : "r"((uint32_t)condition), "r"(1U << bit));
    return bits;
#else
    return bits + ((uint32_t)condition << bit);
#endif
}

/* The lanes in which this bit of `value` is the same. Multiplying by `minus_one` inverts a word
 * without using the pipe for logic, which is the busier. */
DEVICE uint32_t lanes_with_same_bit(uint32_t value, int bit, uint32_t minus_one)
{
#ifdef __CUDACC__
    uint32_t same;
    asm volatile("{ .reg .pred set; setp.ne.u32 set, %1, 0; vote.sync.ballot.b32 %0, set, -1;"
                 "  @!set mad.lo.u32 %0, %0, %2, %2; }"
                 : "=r"(same)
                 : "r"(value & 1U << bit), "r"(minus_one));
    return same;
#else
    uint32_t set = warp_ballot(value >> bit & 1);
    return value >> bit & 1 ? set : set * minus_one + minus_one;
#endif
}

DEVICE uint32_t and_of_three(uint32_t a, uint32_t b, uint32_t c)
{
#ifdef __CUDACC__
    asm("lop3.b32 %0, %0, %1, %2, 0x80;" : "+r"(a) : "r"(b), "r"(c));
    return a;
#else
    return a & b & c;
#endif
}

/* (~value & mask) | rest, in one instruction although two of them are constants. */
DEVICE uint32_t complement_within(uint32_t value, uint32_t mask, uint32_t rest)
{
#ifdef __CUDACC__
    asm("lop3.b32 %0, %0, %1, %2, 0xae;" : "+r"(value) : "r"(mask), "r"(rest));
    return value;
#else
    return (~value & mask) | rest;
#endif
}

/* atomic_add(at, 1) for a single lane, without the code that would pool a warp's additions. */
DEVICE uint32_t atomic_count(uint32_t *at)
{
#ifdef __CUDACC__
    return atomicInc(at, INT32_MAX);
#else
    return atomic_add(at, 1);
#endif
}

/* One line, where prefetch_l2 would take the lanes of a warp in turn. */
DEVICE void prefetch_line(const void *at)
{
#ifdef __CUDACC__
    asm volatile("prefetch.global.L2 [%0];" : : "l"(at));
#else
    (void)*(const volatile char *)at;
#endif
}

/* A kernel's arguments reach the constant cache a line at a time, on first use, and each miss is a
 * trip to L2. So a block's `warps` read a word of every line at the start, all at once. Each stores
 * what it read at its own `unused`, or the reads would be dropped. */
DEVICE void warm_arguments(const void *args, int bytes, int warps, uint32_t *unused)
{
    enum { LINE_WORDS = 16 };
    uint32_t words = 0;
    UNROLL for (int first = LINE_WORDS; first < bytes / 4; first += warps * LINE_WORDS) words |=
        ((const uint32_t *)args)[usw_min(first + warp_index() * LINE_WORDS, bytes / 4 - 1)];
    *unused = words;
}

/* For global memory that is read once. It leaves the caches first, and so spares what is written.
 */
DEVICE vector16 load_streaming(const vector16 *at)
{
#ifdef __CUDACC__
    vector16 value;
    uint64_t policy;
    asm("createpolicy.fractional.L2::evict_first.b64 %0;" : "=l"(policy));
    asm volatile("ld.global.L1::no_allocate.L2::cache_hint.v4.u32 {%0, %1, %2, %3}, [%4], %5;"
                 : "=r"(value.word[0]), "=r"(value.word[1]), "=r"(value.word[2]),
                   "=r"(value.word[3])
                 : "l"(at), "l"(policy));
    return value;
#else
    return *at;
#endif
}

DEVICE void prefetch_into_l1(const void *at)
{
#ifdef __CUDACC__
    asm volatile("prefetch.global.L1 [%0];" : : "l"(at));
#else
    prefetch_line(at);
#endif
}

/* Within a few units of the last place, for a normal `value` below 2^126. */
DEVICE float reciprocal(float value)
{
#ifdef __CUDACC__
    asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(value));
    return value;
#else
    return 1 / value;
#endif
}

/* Clamps to [0, 1]; NaN gives 0. */
DEVICE float saturate_float(float value)
{
#ifdef __CUDACC__
    return __saturatef(value);
#else
    return value > 0 ? usw_min(value, 1.0f) : 0;
#endif
}

#endif
