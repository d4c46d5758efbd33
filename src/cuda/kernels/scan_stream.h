/* Where segments and columns are so many that they alone fill the GPU, a thread walks down each
 * column of each row segment, straight from and to global memory. */
#ifndef UPSWEEP_KERNELS_SCAN_STREAM_H
#define UPSWEEP_KERNELS_SCAN_STREAM_H

#include "cuda/kernels/scan_copy.h"
#include "cuda/kernels/scan_runs.h"

typedef struct {
    cursor at;
    int64_t index, step;
    int left;
} column_walk;

/* A batch is loaded before any of it is stored, so that the loads overlap although the output may
 * be the input. */
DEVICE void stream_batch(const scan_args *args, column_walk *down, int most, bool made)
{
    held values[SCAN_STREAM_BATCH], decay[SCAN_STREAM_BATCH];
    UNROLL for (int i = 0; i < most && i < down->left; i++)
    {
        int64_t index = down->index + i * down->step;
        values[i] = made ? made_value(args, args->in, args->type, index)
                         : ((const stored *)args->in)[index];
        decay[i] = HAS_DECAY ? ((const stored *)args->decay)[index] : values[i];
    }
    UNROLL for (int i = 0; i < most && i < down->left; i++, down->index += down->step)
    {
        held result =
            advance(args, &down->at, item_of(args, values[i], decay[i]), false, values[i]);
        if (args->out)
            ((stored *)args->out)[down->index] = result;
    }
    down->left -= most;
}

DEVICE int64_t segment_of_chain(const scan_args *args, int64_t chain_index)
{
    return args->segments > 1 ? chain_index / args->columns : 0;
}

/* A short column has too few loads to keep the memory busy, so a later block's are asked for. */
DEVICE void prefetch_columns(const scan_args *args, int64_t first)
{
    if (!args->tiles_ahead || thread_index() >= args->length ||
        first >= args->segments * args->columns)
        return;
    int64_t from =
        (segment_of_chain(args, first) * (args->length - 1) + thread_index()) * args->columns +
        first;
    prefetch_values(args->in, args->in_bytes, from,
                    usw_min(from + SCAN_THREADS, args->n * args->columns));
}

DEVICE void stream_column(const scan_args *args, int64_t chain_index, int64_t end)
{
    enum { BATCH = sizeof(item) > 16 ? 1 : SCAN_STREAM_BATCH / (sizeof(item) > 8 ? 2 : 1) };
    int64_t segment = segment_of_chain(args, chain_index), first = segment * args->length;
    column_walk down;
    down.left = (int)usw_min(args->length, usw_max(end - first, 0));
    down.step = args->reverse ? -args->columns : args->columns;
    down.index =
        (first + (args->reverse ? down.left - 1 : 0) - segment) * args->columns + chain_index;
    if (down.left <= 0 && !has_inits(args) && !args->has_init && !args->has_identity)
        return;

    held init = has_inits(args) ? ((const stored *)args->inits)[chain_index] : uniform_init(args);
    run_prefix start = {nothing(), nothing(), {nothing(), nothing()}};
    if (args->has_init)
        start.lanes = carry_of(item_of(args, init, init), true);
    down.at = cursor_after(args, start, init, args->exclusive);
    down.at.previous = init;
    NO_UNROLL while (down.left > 0 && makes_values(args))
    {
        stream_batch(args, &down, 1, true);
    }
    NO_UNROLL while (down.left >= BATCH)
    {
        stream_batch(args, &down, BATCH, false);
    }
    stream_batch(args, &down, BATCH - 1, false);
    if (has_totals(args))
        ((stored *)args->totals)[chain_index] = down.at.previous;
}

#endif
