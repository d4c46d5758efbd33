/* Loops that copy items: converted, reversed or permuted. Source and destination never overlap. */
#ifndef UPSWEEP_CPU_KERNELS_MOVE_H
#define UPSWEEP_CPU_KERNELS_MOVE_H

#include "algebra/convert.h"
#include "cpu/simd/vector.h"

ALWAYS_INLINE void convert_as(void *restrict to, usw_type to_type, const void *restrict from,
                              usw_type from_type, size_t count)
{
    for (size_t i = 0; i < count; i++)
        convert_item(to, to_type, i, from, from_type, i);
}

/* The conversions that get a loop of their own. The others choose their way item by item. */
/* clang-format off */
#define EACH_COMMON_CONVERSION(X)                                                                  \
    X(BOOL, U32) X(I8, U32) X(U8, U32) X(I16, U32) X(U16, U32) X(U32, U8) X(U32, U16)              \
    X(BOOL, U64) X(I8, U64) X(U8, U64) X(I16, U64) X(U16, U64) X(I32, U64) X(U32, U64)             \
    X(F16, F32) X(BF16, F32) X(F32, F16) X(F32, BF16) X(F32, F64)                                  \
    X(U8, F32) X(I16, F32) X(I32, F32) X(I32, F64) X(I64, F64)
/* clang-format on */

static void convert(void *to, usw_type to_type, const void *from, usw_type from_type, size_t count)
{
    /* An integer is written the same way whether or not it has a sign. */
    switch (from_type << 8 | (to_type + type_is_signed(to_type))) {
#define CONVERSION(source, target)                                                                 \
    case USW_##source << 8 | USW_##target:                                                         \
        convert_as(to, USW_##target, from, USW_##source, count);                                   \
        break;
        EACH_COMMON_CONVERSION(CONVERSION)
    default:
        for (size_t i = 0; i < count; i++)
            convert_item(to, to_type, i, from, from_type, i);
    }
}

/* Calls `loop` with the size of an item last, as a constant if it is a common one. */
#define BY_ITEM_SIZE(bytes, loop, ...)                                                             \
    switch (bytes) {                                                                               \
    case 1: loop(__VA_ARGS__, 1); break;                                                           \
    case 2: loop(__VA_ARGS__, 2); break;                                                           \
    case 4: loop(__VA_ARGS__, 4); break;                                                           \
    case 8: loop(__VA_ARGS__, 8); break;                                                           \
    case 12: loop(__VA_ARGS__, 12); break;                                                         \
    case 16: loop(__VA_ARGS__, 16); break;                                                         \
    default: loop(__VA_ARGS__, bytes);                                                             \
    }

ALWAYS_INLINE void reverse_items(char *restrict to, const char *restrict from, size_t count,
                                 size_t bytes)
{
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + (count - 1 - i) * bytes, bytes);
}

static void reverse(void *to, const void *from, size_t bytes,
                    size_t count){BY_ITEM_SIZE(bytes, reverse_items, to, from, count)}

ALWAYS_INLINE void gather_items(char *to, const char *from, const uint32_t *order, size_t count,
                                size_t bytes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++)
        memcpy(to + i * bytes, from + order[i] * bytes, bytes);
}

static void gather(void *to, const void *from, size_t bytes, const uint32_t *order,
                   size_t count){BY_ITEM_SIZE(bytes, gather_items, to, from, order, count)}

ALWAYS_INLINE void scatter_items(char *to, const char *from, const size_t *slots, size_t count,
                                 size_t bytes)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        char *slot = to + slots[i] * bytes;
        __builtin_prefetch(slot + CACHE_LINE, 1);
        memcpy(slot, from + i * bytes, bytes);
    }
}

static void scatter(void *to, const void *from, size_t bytes, const size_t *slots,
                    size_t count){BY_ITEM_SIZE(bytes, scatter_items, to, from, slots, count)}

ALWAYS_INLINE void number_items(void *restrict to, int64_t first, const uint32_t *order,
                                size_t count, int bytes)
{
    if (order)
        for (size_t i = 0; i < count; i++)
            write_bits(to, bytes, i, first + order[i]);
    else
        for (size_t i = 0; i < count; i++)
            write_bits(to, bytes, i, first + i);
}

static void number(void *to, size_t bytes, int64_t first, const uint32_t *order, size_t count)
{
    if (bytes == 4)
        number_items(to, first, order, count, 4);
    else
        number_items(to, first, order, count, 8);
}

#endif
