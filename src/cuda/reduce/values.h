/* Reads and combines values, and writes results. A kernel's type is that of its arithmetic, and it
 * serves every type that is no wider: values are converted as they are read from shared memory. */
#ifndef UPSWEEP_CUDA_REDUCE_VALUES_H
#define UPSWEEP_CUDA_REDUCE_VALUES_H

#ifdef INDEXED
#include "cuda/reduce/extremes.h"
#define OPERATOR USW_MAX
#else
#define INDEXED 0
#include "cuda/reduce/args.h"
#include "cuda/scan/algebra.h"

DEVICE item item_at_row(const reduce_args *args, number value, int64_t row)
{
    (void)args, (void)row;
    return item_of_init(value);
}

DEVICE number result_of(const reduce_args *args, item sum)
{
    (void)args;
    return held_of(settle(sum));
}
#endif

#include <upsweep/math.h>

#include "cuda/block/warp_scan.h"

/* Cheap operators get loops that are unrolled, and one for each type. All but one commute. */
enum { IS_CHEAP = HAS_NEUTRAL, COMMUTES = HAS_NEUTRAL && !INDEXED };

#if defined OPERATOR && !defined COMPLEX
enum {
    IS_COMMON = IS_CHEAP && (OPERATOR == USW_SUM || OPERATOR == USW_MAX),
    /* Whether the narrowest types of its kind are often read by this kernel. */
    WIDENS_ALL =
        IS_COMMON && (sizeof(number) == 4 || (STATE_TYPE == USW_U64 && OPERATOR == USW_SUM)),
};
#else
enum { IS_COMMON = 0, WIDENS_ALL = 0 };
#endif

#ifdef USER_MAP
enum { IS_MAPPED = 1 };
#else
enum { IS_MAPPED = 0 };
#endif

#if !INDEXED
/* Only for operators that commute. */
DEVICE item combine_in_any_order(item a, item b)
{
    return combine(a, b);
}
#endif

/* `type` is a constant: the kernel's own, one that widens to it, or none for any other. */
DEVICE number read_number(const reduce_args *args, const char *at, usw_type type)
{
    number value;
    if (type == STATE_TYPE)
        return *(const number *)(const void *)at;
#if defined INTEGER
    value = (number)read_integer(at, type ? type : args->read_as, 0);
#elif defined REAL
    value = sizeof value == 8 ? (number)read_f64(at, type ? type : args->type, 0)
                              : read_f32(at, type ? type : args->type, 0);
    if (sizeof value == 4 && !type && args->out_bytes == 2)
        value = args->out_type == USW_F16 ? f32_of_f16(f16_of_f32((float)value))
                                          : f32_of_bf16(bf16_of_f32((float)value));
#else
    (void)args;
    convert_item(&value, STATE_TYPE, 0, at, args->type, 0);
#endif
    return value;
}

/* Some values of one column. */
typedef struct {
    const char *first;
    int64_t row;  /* of the first, in the array */
    int64_t step; /* in values; negative to go backwards */
    int count;
} stretch;

DEVICE int bytes_read_as(const reduce_args *args, usw_type type)
{
    return type == STATE_TYPE ? (int)sizeof(number) : type ? type_bytes(type) : args->value_bytes;
}

/* Combines `sum` with the values in turn. `batch` is a constant, and divides the count if `exact`.
 */
DEVICE carry fold_values_as(const reduce_args *args, carry sum, stretch values, int batch,
                            bool exact, usw_type type)
{
    int64_t step = values.step * bytes_read_as(args, type);
#if INDEXED
    leader best = {least_number(), values.count};
#endif
    NO_UNROLL for (int left = values.count; left > 0; left -= batch, values.first += batch * step)
    {
        UNROLL for (int i = 0; i < batch; i++)
        {
            if (!exact && i >= left)
                continue;
            number value = read_number(args, values.first + i * step, type);
#if INDEXED
            best = challenge(args, best, value, left - i);
#else
            sum = join(sum, carry_of(item_at_row(args, value, 0), false));
#endif
        }
    }
#if INDEXED
    item found = {best.value, values.row + (values.count - best.place)};
    if (values.count > 0)
        sum.value = combine(sum.value, found);
#endif
    return sum;
}

/* Whether values are read as `type`, a constant, in loops of its own. The rarer operators have
 * fewer loops, which keeps their kernels small. The host reads an integer of the kernel's size as
 * the kernel's type. */
DEVICE bool is_read_as(const reduce_args *args, usw_type type)
{
    int least_bytes = WIDENS_ALL ? 1 : 4;
    bool widens = IS_CHEAP && !type_is_complex(STATE_TYPE) &&
                  type_is_float(type) == type_is_float(STATE_TYPE) &&
                  type_bytes(type) >= least_bytes && type_bytes(type) < (int)sizeof(number);
    return (type == STATE_TYPE || widens) && (STATE_TYPE == USW_NO_TYPE || args->read_as == type);
}

/* Returns LOOP(type), which the caller defines, if the type has loops of its own. */
#define RETURN_IF_READ_AS(type, ...)                                                               \
    if ((type) != STATE_TYPE && is_read_as(args, type))                                            \
        return LOOP(type);
#define RETURN_LOOP_FOR_TYPE(otherwise)                                                            \
    if (is_read_as(args, STATE_TYPE))                                                              \
        return LOOP(STATE_TYPE);                                                                   \
    EACH_TYPE(RETURN_IF_READ_AS)                                                                   \
    return otherwise

/* If not, every type has loops of its own. */
#define HAS_GENERAL_LOOP (!WIDENS_ALL || !type_is_integer(STATE_TYPE))

DEVICE carry fold_values(const reduce_args *args, carry sum, stretch values, int batch, bool exact)
{
#define LOOP(type) fold_values_as(args, sum, values, IS_CHEAP ? batch : 1, exact, type)
    RETURN_LOOP_FOR_TYPE(HAS_GENERAL_LOOP ? fold_values_as(args, sum, values, 1, exact, USW_NO_TYPE)
                                          : sum);
#undef LOOP
}

DEVICE void write_number_as_result(const reduce_args *args, int64_t at, number value)
{
    if (args->out_bytes == sizeof value ||
        (STATE_TYPE != USW_F32 && !type_is_integer(STATE_TYPE))) {
        ((number *)args->out)[at] = value;
        return;
    }
#if defined INTEGER
    write_bits(args->out, args->out_bytes, at, value);
#elif defined REAL
    ((uint16_t *)args->out)[at] =
        args->out_type == USW_F16 ? f16_of_f32((float)value) : bf16_of_f32((float)value);
#endif
}

/* From a row among the ranges laid end to end, or in the array, to what the caller asked for. */
DEVICE int64_t index_of_row(const reduce_args *args, int64_t segment, int64_t row)
{
    if (row < 0 || !(args->local_indices || args->range_begins))
        return row;
    row -= segment_start(&args->cut.source, segment);
    return args->local_indices ? row
                               : row + read_index(args->range_begins, args->range_type, segment);
}

/* `at` is the place of the segment's result for one column. */
DEVICE void write_result(const reduce_args *args, int64_t segment, int64_t at, carry sum)
{
#ifdef USER_RESULT
    user_result(segment, sum.value, is_empty(sum));
#else
    item start = item_at_row(args, *(const number *)(const void *)args->init, -1);
    if (HAS_NEUTRAL || args->has_init || (is_empty(sum) && args->has_identity))
        sum = join(carry_of(start, false), sum);
    if (is_empty(sum))
        return;
    if (!INDEXED || args->out)
        write_number_as_result(args, at, result_of(args, sum.value));
#if INDEXED
    if (args->indices_out)
        write_bits(args->indices_out, args->index_bytes, at,
                   (uint64_t)index_of_row(args, segment, sum.value.row));
#else
    (void)segment;
#endif
#endif
}

#endif
