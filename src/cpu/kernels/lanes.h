/* The built-in operators on whole vectors. A lane is one item: one, two or four words, or a part of
 * one. `kind` is always a constant, so each function folds to a few instructions. */
#ifndef UPSWEEP_CPU_KERNELS_LANES_H
#define UPSWEEP_CPU_KERNELS_LANES_H

#include "algebra/convert.h"
#include "cpu/simd/vector.h"

ALWAYS_INLINE bool is_narrow(algebra kind)
{
    return kind >= SUM_U8;
}

/* Not for a narrow kind. */
ALWAYS_INLINE unsigned lane_words(algebra kind)
{
    if (kind == SUM_C128 || kind == DECAY_F64)
        return 4;
    return kind == SUM_C64 || kind == DECAY_F32 ? 2 : 1 + kind % 2;
}

ALWAYS_INLINE size_t lane_bytes(algebra kind)
{
    return is_narrow(kind) ? 1 + kind % 2 : 4 * lane_words(kind);
}

ALWAYS_INLINE unsigned lanes_of(algebra kind)
{
    return WORDS / lane_words(kind);
}

/* Whether no grouping changes a result's bits. */
ALWAYS_INLINE bool is_exact(algebra kind)
{
    return kind <= MAX_F64 || is_narrow(kind);
}

/* Whether no order does. The max of floats tells zeros apart, and NaNs. */
ALWAYS_INLINE bool commutes(algebra kind)
{
    return kind <= XOR_U64;
}

ALWAYS_INLINE bool is_float_sum(algebra kind)
{
    return kind >= SUM_F32 && kind <= SUM_C128;
}

ALWAYS_INLINE vector splat_lane(algebra kind, uint64_t bits)
{
    if (is_narrow(kind))
        return lane_bytes(kind) == 1 ? (vector)((u8_vector){0} + (uint8_t)bits)
                                     : (vector)((u16_vector){0} + (uint16_t)bits);
    return lane_words(kind) == 1 ? splat((uint32_t)bits) : (vector)((u64_vector){0} + bits);
}

ALWAYS_INLINE vector load_lane(algebra kind, const void *item)
{
    if (is_narrow(kind))
        return splat_lane(kind, read_word(item, lane_bytes(kind), 0));
    uint64_t halves[2] = {0, 0};
    memcpy(halves, item, 4 * lane_words(kind));
    vector low = splat_lane(kind, halves[0]);
    return lane_words(kind) < 4 ? low : choose(words_with(2), splat_lane(kind, halves[1]), low);
}

ALWAYS_INLINE void store_lane(algebra kind, void *item, vector lanes)
{
    memcpy(item, &lanes, 4 * lane_words(kind));
}

/* Up to a vector. */
ALWAYS_INLINE vector load_some(algebra kind, const char *from, size_t bytes)
{
    if (bytes >= VECTOR_BYTES)
        return load(from);
    if (!is_narrow(kind))
        return load_part(from, bytes / 4);
    vector lanes = {0};
    memcpy(&lanes, from, bytes);
    return lanes;
}

ALWAYS_INLINE void store_some(algebra kind, char *to, vector lanes, size_t bytes)
{
    if (bytes >= VECTOR_BYTES)
        store(to, lanes);
    else if (is_narrow(kind))
        memcpy(to, &lanes, bytes);
    else
        store_part(to, lanes, bytes / 4);
}

ALWAYS_INLINE vector spread_lane(algebra kind, vector lanes, unsigned lane)
{
    return permute(lanes, word_indices() % lane_words(kind) + lane * lane_words(kind));
}

ALWAYS_INLINE vector spread_last(algebra kind, vector lanes)
{
    return spread_lane(kind, lanes, WORDS / lane_words(kind) - 1);
}

/* The bits to flip in every item. Most algebras have none, and then it costs nothing. */
ALWAYS_INLINE vector flipped_bits(algebra kind, const scan_run *run)
{
    bool flips = (kind >= MAX_U32 && kind <= OR_U64) || kind == MAX_F32 || kind == MAX_F64 ||
                 (kind >= MAX_U8 && kind <= OR_U16);
    return splat_lane(kind, flips ? run->flip : 0);
}

/* Leaves the other operand as it was, bit for bit. */
ALWAYS_INLINE vector neutral(algebra kind)
{
    switch (kind) {
    case PRODUCT_U8:
    case PRODUCT_U16:
    case PRODUCT_U32:
    case PRODUCT_U64: return splat_lane(kind, 1);
    case MAX_I64: return splat_lane(kind, (uint64_t)INT64_MIN);
    case SUM_C64:
    case SUM_F32: return (vector)(-(f32_vector){0});
    case SUM_C128:
    case SUM_F64: return (vector)(-(f64_vector){0});
    case PRODUCT_F32: return (vector)((f32_vector){0} + 1);
    case PRODUCT_F64: return (vector)((f64_vector){0} + 1);
    case MAX_F32: return (vector)((f32_vector){0} - INFINITY);
    case MAX_F64: return (vector)((f64_vector){0} - (double)INFINITY);
    case DECAY_F32:
        return choose(words_with(1), (vector)((f32_vector){0} + 1), (vector)(-(f32_vector){0}));
    case DECAY_F64:
        return choose(words_with(2), (vector)((f64_vector){0} + 1), (vector)(-(f64_vector){0}));
    default: return splat(0);
    }
}

ALWAYS_INLINE vector blend_bits(vector which, vector yes, vector no)
{
    return (yes & which) | (no & ~which);
}

/* As algebra/operators.h does it for one item. */
ALWAYS_INLINE vector combine(algebra kind, vector a, vector b)
{
    u64_vector wide_a = (u64_vector)a, wide_b = (u64_vector)b;
    f32_vector f32_a = (f32_vector)a, f32_b = (f32_vector)b;
    f64_vector f64_a = (f64_vector)a, f64_b = (f64_vector)b;
    u8_vector u8_a = (u8_vector)a, u8_b = (u8_vector)b;
    u16_vector u16_a = (u16_vector)a, u16_b = (u16_vector)b;
    switch (kind) {
    case SUM_U8: return (vector)(u8_a + u8_b);
    case SUM_U16: return (vector)(u16_a + u16_b);
    case PRODUCT_U8: return (vector)(u8_a * u8_b);
    case PRODUCT_U16: return (vector)(u16_a * u16_b);
    case MAX_U8: return blend_bits((vector)(u8_a > u8_b), a, b);
    case MAX_U16: return blend_bits((vector)(u16_a > u16_b), a, b);
    case SUM_U32: return a + b;
    case SUM_U64: return (vector)(wide_a + wide_b);
    case PRODUCT_U32: return a * b;
    case PRODUCT_U64: return (vector)(wide_a * wide_b);
    case MAX_U32: return max_words(a, b);
    case MAX_I64: return blend_bits((vector)((i64_vector)a > (i64_vector)b), a, b);
    case OR_U8:
    case OR_U16:
    case OR_U32:
    case OR_U64: return a | b;
    case XOR_U8:
    case XOR_U16:
    case XOR_U32:
    case XOR_U64: return a ^ b;
    case DECAY_F32:
        f32_a *= (f32_vector)permute(b, word_indices() | 1);
        return choose(words_with(1), (vector)f32_a, (vector)(f32_a + f32_b));
    case DECAY_F64:
        f64_a *= (f64_vector)permute(b, word_indices() | 2);
        return choose(words_with(2), (vector)f64_a, (vector)(f64_a + f64_b));
    case SUM_C128:
    case SUM_F64: return (vector)(f64_a + f64_b);
    case PRODUCT_F32: return (vector)(f32_a * f32_b);
    case PRODUCT_F64: return (vector)(f64_a * f64_b);
    case MAX_F32: return blend_bits((vector)((f32_a > f32_b) | (f32_a != f32_a)), a, b);
    case MAX_F64: return blend_bits((vector)((f64_a > f64_b) | (f64_a != f64_a)), a, b);
    default: return (vector)(f32_a + f32_b);
    }
}

ALWAYS_INLINE bool has_doubles(algebra kind)
{
    return kind == SUM_F64 || kind == SUM_C128 || kind == PRODUCT_F64 || kind == DECAY_F64;
}

/* Which of two NaNs survives depends on the order of the operands, which the compiler is free to
 * choose differently in a fold and in a scan. So a prefix only ever holds one kind. */
ALWAYS_INLINE vector with_one_nan(algebra kind, vector lanes)
{
    f32_vector f32 = (f32_vector)lanes;
    f64_vector f64 = (f64_vector)lanes;
    if (is_exact(kind))
        return lanes;
    if (has_doubles(kind))
        return blend_bits((vector)(f64 != f64), (vector)((u64_vector){0} + (0x7ff8ULL << 48)),
                          lanes);
    return blend_bits((vector)(f32 != f32), splat(0x7fc00000), lanes);
}

/* What a float sum a + b loses to rounding, exactly (Knuth's two-sum); neutral if that is nothing,
 * or if the sum is not finite. */
ALWAYS_INLINE vector rounding_loss(algebra kind, vector a, vector b)
{
    vector sign = neutral(kind), sum = combine(kind, a, b);
    vector kept_b = combine(kind, sum, a ^ sign), kept_a = combine(kind, sum, kept_b ^ sign);
    vector loss = combine(kind, combine(kind, a, kept_a ^ sign), combine(kind, b, kept_b ^ sign));
    vector size = loss & ~sign;
    vector usable = has_doubles(kind)
                        ? (vector)(((f64_vector)size > 0) & ((f64_vector)size < (double)INFINITY))
                        : (vector)(((f32_vector)size > 0) & ((f32_vector)size < INFINITY));
    return blend_bits(usable, loss, sign);
}

#endif
