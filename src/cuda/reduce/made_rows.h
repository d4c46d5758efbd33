/* Rows that a C++ caller's code makes; see upsweep/cpp/compiled/kernels.cuh. Its operator commutes.
 * The code opens a segment as a `user_span`, and makes any row of that. */
#ifndef UPSWEEP_CUDA_REDUCE_MADE_ROWS_H
#define UPSWEEP_CUDA_REDUCE_MADE_ROWS_H

#include "cuda/reduce/share.h"

/* Each warp fills an equal part of the tile. Its lanes open a segment each, and then take the rows
 * of all those in turn. `segment` is the first that has not ended. */
DEVICE void make_rows(const reduce_args *args, const reduce_tile *tile, int64_t segment)
{
    const reduce_notes *notes = block_notes();
    int from, to;
    segment = find_warps_part(args, tile, segment, &from, &to);
    NO_UNROLL for (segment += lane_index(); from < to; segment += WARP)
    {
        int64_t own = usw_min(segment, notes->whole.count - 1);
        user_span span = user_open(own);
        int64_t shift = tile->first_row - segment_start(&args->cut.source, own);
        int end = (int)usw_min(segment_start(&args->cut.source, own + 1) - tile->first_row, to);
        int last_end = (int)warp_read((uint32_t)end, WARP - 1);
        NO_UNROLL for (; from < last_end; from += WARP)
        {
            int row = from + lane_index(), lane = 0;
            UNROLL for (int step = WARP / 2; step; step /= 2)
            {
                lane += (int)warp_read((uint32_t)end, lane + step - 1) <= row ? step : 0;
            }
            user_span its = {wide_in_lane(span.begin, lane), wide_in_lane(span.length, lane)};
            int64_t in_segment = wide_in_lane(shift, lane) + row;
            if (row < last_end)
                ((item *)shared_at(REDUCE_VALUES_AT))[row] = user_row(its, in_segment);
        }
        from = last_end;
    }
}

/* Combines `sum` with this thread's rows in a batch from `row` on. Unless all are below `end`, it
 * makes the first again in place of the others, so that no load waits behind a branch. */
DEVICE carry fold_made_batch(carry sum, user_span span, int64_t row, int64_t end, bool all_exist)
{
    item made[USER_ROWS];
    UNROLL for (int i = 0; i < USER_ROWS; i++)
    {
        int64_t at = row + i * REDUCE_THREADS;
        made[i] = user_row(span, all_exist || at < end ? at : row);
    }
    item total = made[0];
    UNROLL for (int i = 1; i < USER_ROWS; i++)
    {
        if (all_exist || row + i * REDUCE_THREADS < end)
            total = combine(total, made[i]);
    }
    return join(sum, carry_of(total, false));
}

/* Every thread gets the total of rows [from, to) of a segment, of which there is at least one. They
 * never reach shared memory. */
DEVICE item fold_made_rows(int64_t segment, int64_t from, int64_t to)
{
    enum { BATCH_ROWS = USER_ROWS * REDUCE_THREADS };
    user_span span = user_open(segment);
    carry own = nothing();
    int64_t row = from + thread_index();
    NO_UNROLL for (; row + (BATCH_ROWS - REDUCE_THREADS) < to; row += BATCH_ROWS)
    {
        own = fold_made_batch(own, span, row, to, true);
    }
    if (USER_ROWS > 1 && row < to)
        own = fold_made_batch(own, span, row, to, false);

    item *of_warps = (item *)shared_at(REDUCE_VALUES_AT);
    int threads = (int)usw_min(to - from, REDUCE_THREADS), lanes = threads - warp_index() * WARP;
    if (lanes > 0) {
        item total = fold_lanes(NULL, own.value, 0, usw_min(lanes, WARP), WARP, false);
        if (lane_index() == 0)
            of_warps[warp_index()] = total;
    }
    sync_block();
    int warps = (threads + WARP - 1) / WARP;
    item total = of_warps[usw_min(lane_index(), warps - 1)];
    sync_block();
    return fold_lanes(NULL, total, 0, warps, REDUCE_WARPS, false);
}

#endif
