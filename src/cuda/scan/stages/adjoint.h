/* The output stage of a recurrence's backward pass, which api/adjoint.h defines. It writes the
 * gradient of each decay: the scan's result times the forward state of the next row in the scan.
 *
 * The last row of a segment has no next one. Asking that of every row would cost more than the
 * product, so it too is multiplied by whatever lies there, and close_adjoint then puts it right.
 * An exclusive adjoint multiplies by the state of its own row, and so needs none of that. */
#ifndef UPSWEEP_CUDA_SCAN_STAGES_ADJOINT_H
#define UPSWEEP_CUDA_SCAN_STAGES_ADJOINT_H

#include "cuda/scan/tile/input.h"

#ifdef ADJOINT
/* `type` is that of the arrays, or none if it is the state's. */
DEVICE number read_number(const void *array, usw_type type, int64_t index)
{
    return type ? read_f32(array, type, index) : number_of(((const stored *)array)[index]);
}

DEVICE void write_decay_gradient(const scan_args *args, usw_type type, int64_t index, number value)
{
    if (type)
        write_f32(args->adjoint.decay_out, type, index, (float)value);
    else
        ((stored *)args->adjoint.decay_out)[index] = (stored)held_of_number(value);
}

DEVICE usw_type narrow_type(const scan_args *args)
{
    bool is_narrow = STATE_TYPE == USW_F32 && args->casts;
    return !is_narrow ? USW_NO_TYPE : args->out_type == USW_F16 ? USW_F16 : USW_BF16;
}

/* `last` is the index of a segment's last value, and `chain_index` that of its entry in `starts`.
 */
DEVICE void close_adjoint(const scan_args *args, int64_t last, int64_t chain_index, number result)
{
    const void *starts = args->adjoint.starts;
    write_decay_gradient(args, narrow_type(args), last,
                         starts ? result * read_number(starts, USW_NO_TYPE, chain_index) : 0);
}

/* The loads of a batch overlap. The array's last row is left out, as nothing lies beyond it. */
DEVICE void multiply_by_states(const scan_args *args, const scan_tile *tile, usw_type type)
{
    enum { BATCH = SCAN_ADJOINT_BATCH / (1 + COLUMNS) }; /* a strip's addresses take registers */
    scan_tile inner = *tile;
    int rows_on = args->exclusive ? 0 : args->reverse ? -1 : 1;
    inner.from += rows_on < 0 && tile->first_row + tile->from == 0;
    inner.to -= rows_on > 0 && tile->first_row + tile->to == args->segments.n;
    int64_t next = rows_on * array_columns(args);
    NO_UNROLL for (slot_path path = path_over(args, &inner, false); path.slot < path.end;)
    {
        number states[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++)
        {
            bool counts = path.slot + i * path.step < path.end;
            int64_t index = path.index + next + i * path.stride;
            states[i] = counts ? read_number(args->adjoint.states, type, index) : 0;
        }
        UNROLL for (int i = 0; i < BATCH; i++, take_step(&path))
        {
            if (path.slot < path.end)
                write_decay_gradient(args, type, path.index,
                                     states[i] * number_of(tile_values()[path.slot]));
        }
    }
}

DEVICE void store_decay_gradients(const scan_args *args, const scan_tile *tile)
{
    if (narrow_type(args) == USW_BF16)
        multiply_by_states(args, tile, USW_BF16);
    else if (narrow_type(args) == USW_F16)
        multiply_by_states(args, tile, USW_F16);
    else
        multiply_by_states(args, tile, USW_NO_TYPE);
}

/* For the slot of a segment's last value. */
DEVICE void close_segment_in_tile(const scan_args *args, const scan_tile *tile, int slot,
                                  int64_t chain_index)
{
    int row = slot / tile_width(args), column = slot % tile_width(args);
    number result = number_of(tile_values()[slot]);
    int64_t index = tile_origin(args, tile) + row * array_columns(args) + column;
    if (!args->exclusive)
        close_adjoint(args, index, chain_index, result);
    if (!args->totals)
        return;
    number total = result * number_of(tile_decay(args)[slot]);
    if (args->exclusive)
        total += read_number(args->inputs[VALUES_PLANE].at, narrow_type(args), index);
    ((stored *)args->totals)[chain_index] = (stored)held_of_number(total);
}
#endif

#endif
