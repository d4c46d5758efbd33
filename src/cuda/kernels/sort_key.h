/* Keys as words of KEY_BITS bits. */
#ifndef UPSWEEP_KERNELS_SORT_KEY_H
#define UPSWEEP_KERNELS_SORT_KEY_H

#include "cuda/kernels/sort_args.h"
#include "cuda/kernels/sort_hints.h"

#if KEY_BITS == 32
typedef uint32_t word;
enum { RUN = NARROW_RUN, TILE = NARROW_TILE };
#else
typedef uint64_t word;
enum { RUN = WIDE_RUN, TILE = WIDE_TILE };
#endif

#define WORD_MAX ((word)-1)

DEVICE word read_key(const void *keys, int key_bytes, int64_t at)
{
    if (KEY_BITS == 32 && key_bytes == 1)
        return ((const uint8_t *)keys)[at];
    if (KEY_BITS == 32 && key_bytes == 2)
        return ((const uint16_t *)keys)[at];
    return ((const word *)keys)[at];
}

/* Cutting the order's fields to a word lets the compiler work in words. `real` is a constant in hot
 * loops. The shift makes the ranks of a bit range consecutive numbers. */
DEVICE word rank_of_kind(const sort_args *args, bool real, word key)
{
    key_order order = {real ? (word)args->order.sign : 0, (word)args->order.nan_above,
                       (word)args->order.flip, (word)args->order.mask};
    return (word)key_rank(&order, key) >> args->first_bit;
}

DEVICE word read_rank(const sort_args *args, const void *keys, int64_t at)
{
    return rank_of_kind(args, true, read_key(keys, (int)args->keys.bytes, at));
}

/* Fixed pseudo-random bits, to keep samples out of step with any pattern in the data. */
DEVICE uint32_t scramble(uint32_t value)
{
    value = (value + 1) * 0x9e3779b1U;
    return (value ^ value >> 15) * 0x2c1b3c6dU;
}

DEVICE uint32_t warp_prefix_sum(uint32_t value)
{
    UNROLL for (int distance = 1; distance < WARP; distance *= 2)
    {
        uint32_t below = warp_read_below(value, distance);
        value += lane_index() >= distance ? below : 0;
    }
    return value;
}

DEVICE word warp_least(word value)
{
#if KEY_BITS == 32
    return warp_min(value);
#else
    uint32_t high = warp_min((uint32_t)(value >> 32));
    return (word)high << 32 | warp_min(value >> 32 == high ? (uint32_t)value : UINT32_MAX);
#endif
}

DEVICE word word_from_below(word value, int distance)
{
#if KEY_BITS == 32
    return warp_read_below(value, distance);
#else
    word high = warp_read_below((uint32_t)(value >> 32), distance);
    return high << 32 | warp_read_below((uint32_t)value, distance);
#endif
}

#endif
