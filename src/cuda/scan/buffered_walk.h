/* A walk down columns that are long, and too few for loads into registers to keep the memory busy.
 * A block takes a strip of one segment, with a thread for each column. While it scans one band of
 * rows, the next is on its way into shared memory (double buffering):
 *
 *     | values 0 | (decay 0) | values 1 | (decay 1) |
 *
 * Each of those is `tiling.rows` rows of SCAN_BUFFERED_COLUMNS, in the order of the scan and in the
 * array's own type. The results have the bits of column_walk.h's. An adjoint's buffers also have
 * the forward states that its rows are multiplied by. */
#ifndef UPSWEEP_CUDA_SCAN_BUFFERED_WALK_H
#define UPSWEEP_CUDA_SCAN_BUFFERED_WALK_H

#include "cuda/scan/column_walk.h"
#include "cuda/scan/stages/adjoint.h"

/* Wherever a type is an argument here, it is a constant: a 16-bit real, or none for the state's. */
typedef struct {
    usw_type values, decay;
} strip_types;

/* A recurrence in f32 reads and writes 16-bit reals as they come. */
DEVICE bool is_half(usw_type type)
{
    return HAS_DECAY && STATE_TYPE == USW_F32 && (type == USW_F16 || type == USW_BF16);
}

DEVICE int bytes_in_buffer(usw_type type)
{
    return is_half(type) ? 2 : (int)sizeof(stored);
}

DEVICE stored buffered_value(const scan_args *args, const char *buffer, usw_type type, int slot)
{
    return is_half(type) ? converted_value(args, buffer, type, slot)
                         : ((const stored *)(const void *)buffer)[slot];
}

/* `first` is the index of the band's first value, and `width` is how many columns the strip has. */
DEVICE void fill_buffer(char *buffer, const void *array, usw_type type, int64_t first, int64_t step,
                        int rows, int width)
{
    int bytes = bytes_in_buffer(type), thread = thread_index();
    const char *from = (const char *)array + first * bytes;
    if (skew_of(array)) {
        UNROLL_BY(SCAN_WALK_BATCH)
        for (int row = 0; row < (thread < width ? rows : 0); row++) {
            int slot = row * SCAN_BUFFERED_COLUMNS + thread;
            if (is_half(type))
                ((uint16_t *)(void *)buffer)[slot] =
                    ((const uint16_t *)(const void *)from)[row * step + thread];
            else
                ((stored *)(void *)buffer)[slot] =
                    ((const stored *)(const void *)from)[row * step + thread];
        }
        return;
    }
    int rows_per_turn = (int)sizeof(vector16) / bytes,
        vectors_in_row = SCAN_BUFFERED_COLUMNS / rows_per_turn;
    int row = thread / vectors_in_row, along = thread % vectors_in_row * (int)sizeof(vector16);
    vector16 *to = (vector16 *)(void *)buffer + thread;
    from += row * step * bytes + along;
    UNROLL_BY(4)
    for (; row < (along < width * bytes ? rows : 0); row += rows_per_turn) {
        copy_async(to, from, sizeof(vector16));
        to += SCAN_BUFFERED_COLUMNS;
        from += rows_per_turn * step * bytes;
    }
}

DEVICE void scan_band(const scan_args *args, column_walk *down, const char *values,
                      const char *decay, strip_types types, int rows)
{
    int64_t step = down->step * bytes_in_buffer(types.values);
    char *out = (char *)(IS_ADJOINT && !args->out ? args->adjoint.decay_out : args->out) +
                down->index * bytes_in_buffer(types.values);
    UNROLL_BY(2 * SCAN_WALK_BATCH)
    for (int row = 0; row < rows; row++, out += step) {
        int slot = row * SCAN_BUFFERED_COLUMNS + thread_index();
        held value = hold(args, buffered_value(args, values, types.values, slot));
        held factor = planes_of(args) > 1 ? buffered_value(args, decay, types.decay, slot)
                                          : down->shared_decay.value[0];
        stored result = release(args, advance(args, &down->at[0], 0, value, factor, false, value));
        if ((!IS_ADJOINT || args->out) && is_half(types.values))
            write_f32(out, types.values, 0, read_f32(&result, USW_F32, 0));
        else if (!IS_ADJOINT || args->out)
            *(stored *)(void *)out = result;
#ifdef ADJOINT
        down->last_result = number_of(result);
        number state = read_number(decay + (decay - values), types.values, slot);
        write_decay_gradient(args, types.values, down->index + row * down->step,
                             number_of(result) * state);
#endif
    }
}

DEVICE void walk_bands(const scan_args *args, column_walk *down, int width, strip_types types)
{
    int band = args->tiling.rows, own = usw_min(thread_index(), width - 1);
    int decay_at = band * SCAN_BUFFERED_COLUMNS * bytes_in_buffer(types.values);
    int rows = 0; /* of the band that has been asked for */
    NO_UNROLL for (int buffer = 0; down->left > 0; buffer ^= args->shared.second_buffer)
    {
        await_copies();
        sync_block();
        char *values = (char *)shared_at(buffer),
             *next = (char *)shared_at(buffer ^ args->shared.second_buffer);
        int64_t first = down->index - own + rows * down->step;
        int next_rows = usw_min(down->left - rows, band);
        fill_buffer(next, args->inputs[VALUES_PLANE].at, types.values, first, down->step, next_rows,
                    width);
        if (planes_of(args) > 1)
            fill_buffer(next + decay_at, args->inputs[DECAY_PLANE].at, types.decay, first,
                        down->step, next_rows, width);
        if (IS_ADJOINT) {
            int rows_on = !args->exclusive;
            fill_buffer(next + 2 * decay_at, args->adjoint.states, types.values,
                        first + rows_on * down->step, down->step,
                        usw_min(down->left - rows - rows_on, band), width);
        }
        if (thread_index() < width)
            scan_band(args, down, values, values + decay_at, types, rows);
        down->index += rows * down->step;
        count_rows(down, 1, rows);
        rows = next_rows;
    }
}

DEVICE void walk_typed_bands(const scan_args *args, column_walk *down, int width, usw_type type)
{
    strip_types same = {type, type};
    if (IS_ADJOINT || (is_half(type) && args->inputs[DECAY_PLANE].type == type)) {
        walk_bands(args, down, width, same);
    } else {
        strip_types wide_decay = {type, USW_NO_TYPE};
        walk_bands(args, down, width, wide_decay);
    }
}

/* A thread past the last column only helps to copy. */
DEVICE void walk_strip(const scan_args *args, int64_t end)
{
    uint32_t strips = (uint32_t)args->tiling.strips, segment = (uint32_t)block_index() / strips;
    int64_t first_column = (int64_t)((uint32_t)block_index() % strips) * SCAN_BUFFERED_COLUMNS;
    int width = (int)usw_min(args->columns - first_column, (int64_t)SCAN_BUFFERED_COLUMNS);
    int64_t chain_index =
        segment * args->columns + first_column + usw_min(thread_index(), width - 1);
    column_walk down = open_walk(args, segment, chain_index, 1, end);
    sync_block(); /* the totals may replace the initial values */
    usw_type type = args->inputs[VALUES_PLANE].type;
    if (is_half(USW_BF16) && type == USW_BF16)
        walk_typed_bands(args, &down, width, USW_BF16);
    else if (is_half(USW_F16) && type == USW_F16)
        walk_typed_bands(args, &down, width, USW_F16);
    else
        walk_typed_bands(args, &down, width, USW_NO_TYPE);
    if (thread_index() < width)
        write_totals(args, &down, chain_index, 1);
#ifdef ADJOINT
    if (thread_index() < width && down.done > 0 && !args->exclusive)
        close_adjoint(args, down.index - down.step, chain_index, down.last_result);
#endif
}

#endif
