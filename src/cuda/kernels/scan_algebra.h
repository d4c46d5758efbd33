/* Turns a kernel's definitions, ITEM_* and OP_*, into its algebra:
 *
 *   stored    a value as it stands in the output and in shared memory
 *   held      the same in a register, where any bits above a narrow value are arbitrary
 *   item      what is combined; item_of and held_of go between the two
 *   combine   the operator
 *   neutral   leaves every item as it was, if HAS_NEUTRAL
 *   NESTED    sums of floats, whose prefixes are applied one by one so that they never fall */
#ifndef UPSWEEP_KERNELS_SCAN_ALGEBRA_H
#define UPSWEEP_KERNELS_SCAN_ALGEBRA_H

#include "cuda/kernels/scan_user.h"

#include "algebra/operators.h"
#include "cuda/kernels/scan_args.h"

#if defined ITEM_U8
typedef uint8_t stored;
#elif defined ITEM_U16 || defined ITEM_F16 || defined ITEM_BF16
typedef uint16_t stored;
#elif defined ITEM_U32
typedef uint32_t stored;
#elif defined ITEM_U64
typedef uint64_t stored;
#elif defined ITEM_F32
typedef float stored;
#elif defined ITEM_F64
typedef double stored;
#elif defined ITEM_C64
typedef complex64 stored;
#elif defined ITEM_C128
typedef complex128 stored;
#else
typedef user_item stored;
#endif

#if defined ITEM_U8 || defined ITEM_U16 || defined ITEM_F16 || defined ITEM_BF16
#define NARROW_ITEMS
typedef uint32_t held;
#else
typedef stored held;
#endif

/* A `number` is a value at the precision of its arithmetic. */
#if defined ITEM_U8 || defined ITEM_U16 || defined ITEM_U32
#define INTEGER_ITEMS
typedef uint32_t number;
#elif defined ITEM_U64
#define INTEGER_ITEMS
typedef uint64_t number;
#elif defined ITEM_F16 || defined ITEM_BF16
typedef float number;
#else
typedef stored number;
#endif

#if defined OP_PRODUCT
#define OPERATOR USW_PRODUCT
#elif defined OP_RANK
#define OPERATOR USW_MAX
#elif defined OP_AND
#define OPERATOR USW_AND
#elif defined OP_OR
#define OPERATOR USW_OR
#elif defined OP_XOR
#define OPERATOR USW_XOR
#elif defined OP_LOGSUMEXP
#define OPERATOR USW_LOGSUMEXP
#else
#define OPERATOR USW_SUM
#endif

#if defined OP_SUM && !defined INTEGER_ITEMS
enum { NESTED = 1, HAS_NEUTRAL = 1, HAS_DECAY = 0 };
#elif defined OP_DECAY
enum { NESTED = 0, HAS_NEUTRAL = 0, HAS_DECAY = 1 };
#elif defined INTEGER_ITEMS
enum { NESTED = 0, HAS_NEUTRAL = 1, HAS_DECAY = 0 };
#else
enum { NESTED = 0, HAS_NEUTRAL = 0, HAS_DECAY = 0 };
#endif

DEVICE number combine_numbers(usw_op op, number a, number b)
{
#if defined INTEGER_ITEMS
    return (number)combine_integers(op, false, a, b);
#elif defined ITEM_F64
    return combine_f64(op, a, b);
#elif defined ITEM_C64
    return combine_c64(op, a, b);
#elif defined ITEM_C128
    return combine_c128(op, a, b);
#elif defined ITEM_USER
    (void)op;
    number result = a;
    user_operator(&result, &a, &b);
    return result;
#else
    return combine_f32(op, a, b);
#endif
}

#ifdef OP_RANK
enum { RANK_SHIFT = 8 * (sizeof(number) - sizeof(stored)) };

/* No real is one byte wide. */
DEVICE number flip_if_negative(const rank_map *map, number bits)
{
    number sign_fill = 0 - (bits >> (8 * sizeof(number) - 1));
    return sizeof(stored) > 1 ? bits ^ (sign_fill & (number)map->magnitude) : bits;
}

DEVICE number nans_below(const rank_map *map)
{
    return sizeof(stored) > 1 ? (number)map->nans : 0;
}
#endif

DEVICE number number_of(const scan_args *args, held value)
{
    (void)args;
#if defined OP_RANK
    number bits = flip_if_negative(&args->ranks, value << RANK_SHIFT);
    return (bits ^ (number)args->ranks.flip) - nans_below(&args->ranks);
#elif defined ITEM_F16
    return f32_of_f16((uint16_t)value);
#elif defined ITEM_BF16
    return f32_of_bf16((uint16_t)value);
#else
    return value;
#endif
}

DEVICE held held_of_number(const scan_args *args, number value)
{
    (void)args;
#if defined OP_RANK
    number bits = (value + nans_below(&args->ranks)) ^ (number)args->ranks.flip;
    return flip_if_negative(&args->ranks, bits) >> RANK_SHIFT;
#elif defined ITEM_F16
    return f16_of_f32(value);
#elif defined ITEM_BF16
    return bf16_of_f32(value);
#else
    return value;
#endif
}

#ifdef OP_DECAY
/* The step x -> scale * x + shift. */
typedef struct {
    number scale, shift;
} item;

DEVICE item item_of(const scan_args *args, held value, held decay)
{
    item step = {number_of(args, decay), number_of(args, value)};
    return step;
}

DEVICE held held_of(const scan_args *args, item step)
{
    return held_of_number(args, step.shift);
}

DEVICE item combine(item a, item b)
{
    item both = {combine_numbers(USW_PRODUCT, a.scale, b.scale),
                 combine_numbers(USW_SUM, combine_numbers(USW_PRODUCT, a.shift, b.scale), b.shift)};
    return both;
}
#else
typedef number item;

DEVICE item item_of(const scan_args *args, held value, held decay)
{
    (void)decay;
    return number_of(args, value);
}

DEVICE held held_of(const scan_args *args, item value)
{
    return held_of_number(args, value);
}

DEVICE item combine(item a, item b)
{
    return combine_numbers(OPERATOR, a, b);
}
#endif

DEVICE item neutral(void)
{
#if defined OP_SUM && (defined ITEM_C64 || defined ITEM_C128)
    item zero = {-0.0F, -0.0F};
    return zero;
#elif defined OP_SUM && !defined INTEGER_ITEMS
    return -0.0F;
#elif defined INTEGER_ITEMS && !defined OP_DECAY
    return (item)integer_identity(OPERATOR, USW_U64);
#else
    item unused;
    memset(&unused, 0, sizeof unused);
    return unused;
#endif
}

#endif
