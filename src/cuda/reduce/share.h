/* A block's share of the work, and its shared memory.
 *
 * Shares are equal stretches of the merge path, on which every row and every end of a segment is
 * one step. So neither a long segment nor a crowd of empty ones falls to one block. */
#ifndef UPSWEEP_CUDA_REDUCE_SHARE_H
#define UPSWEEP_CUDA_REDUCE_SHARE_H

#include "cuda/reduce/values.h"

#include "cuda/block/segment_check.h"
#include "cuda/reduce/row_copy.h"
#include "cuda/reduce/turns.h"

/* A point on the path: all earlier rows are done, and all earlier segments have ended. */
typedef struct {
    int64_t segment, row;
    bool is_inside; /* some of those rows belong to `segment` */
    bool is_near;   /* they lie in the last few shares */
} path_point;

typedef struct {
    bulk_loads loads;
    tile_ticket ticket;
    rank_summary whole;  /* the extent, and the number of segments */
    path_point share[2]; /* where it begins and ends */
    uint32_t warp_counts[REDUCE_WARPS];
} reduce_notes;
static_assert(sizeof(reduce_notes) <= REDUCE_VALUES_AT, "the notes must end before the values");

DEVICE reduce_notes *block_notes(void)
{
    return (reduce_notes *)shared_memory();
}

DEVICE void *shared_at(int offset)
{
    return (char *)shared_memory() + offset;
}

DEVICE int64_t array_columns(const reduce_args *args)
{
    return COLUMNS ? args->columns : 1;
}

DEVICE int tile_width(const reduce_args *args)
{
    return COLUMNS ? args->tiling.width : 1;
}

/* Where offsets are few, each block checks them all, which spares a launch. Returns whether those
 * that fell to this thread are good, and their segments no longer than `longest`. */
DEVICE bool offsets_look_good(const segment_source *source, uint32_t last, uint32_t longest)
{
    uint32_t high = 0, greatest = 0, length = 0;
    NO_UNROLL for (uint32_t first = CHECKED_AT_ONCE * (uint32_t)thread_index(); first <= last;
                   first += CHECKED_AT_ONCE * REDUCE_THREADS)
    {
        uint32_t read[CHECKED_AT_ONCE + 1];
        UNROLL for (uint32_t i = 0; i <= CHECKED_AT_ONCE; i++)
        {
            read[i] = read_low_word(source, source->begins, usw_min(first + i, last), &high);
        }
        UNROLL for (int i = 0; i < CHECKED_AT_ONCE; i++)
        {
            greatest = usw_max(greatest, read[i]);
            length = usw_max(length, read[i + 1] - read[i]);
        }
    }
    return !high & (greatest <= (uint32_t)source->n) & (length <= longest);
}

/* Every thread calls this, once the block knows that there is one. */
DEVICE uint32_t first_bad_offset(const segment_source *source)
{
    int first = 0, last = (int)live_segments(source);
    uint32_t bad = 0;
    for (; !bad && first <= last; first += WARP)
        bad = warp_ballot(is_bad_offset(source, source->type, usw_min(first + lane_index(), last)));
    return (uint32_t)usw_min(first - WARP + trailing_zeros(bad), last);
}

/* Returns false if there is a fault, and then nothing may be written. */
DEVICE bool find_whole(const reduce_args *args, rank_summary *whole)
{
    const segment_source *source = &args->cut.source;
    whole->count = live_segments(source);
    if (args->cut.map.validation) {
        whole->all = args->cut.map.validation->all;
        return !args->cut.map.validation->bad;
    }
    bool by_offsets = source->cut == USW_BY_OFFSETS;
    bool is_bad = by_offsets && sync_block_any(!offsets_look_good(source, (uint32_t)whole->count,
                                                                  (uint32_t)source->n));
    return accept_or_report(
        args->cut.faults, is_bad ? fault_in_segments(source, FAULT_OFFSET, first_bad_offset(source))
                                 : find_extent(source, by_offsets, &whole->all));
}

DEVICE int64_t clipped_start(const reduce_args *args, const rank_summary *whole, int64_t segment)
{
    return usw_min(segment_start(&args->cut.source, segment), whole->all.end);
}

/* The last segment in [low, high] that starts by `step`, where each earlier one counts for `weight`
 * rows. One warp searches, with a probe in each lane. */
DEVICE int64_t search_segments(const reduce_args *args, const rank_summary *whole, int64_t low,
                               int64_t high, int64_t step, int weight)
{
    while (low < high) {
        int64_t spacing = (high - low + WARP - 1) >> 5, probe = low + (lane_index() + 1) * spacing;
        low += spacing *
               count_bits(warp_ballot(probe <= high &&
                                      clipped_start(args, whole, probe) + weight * probe <= step));
        high = usw_min(high, low + spacing - 1);
    }
    return low;
}

/* `step` counts from row 0 of the array, and a share has `each` steps. */
DEVICE path_point point_among_segments(const reduce_args *args, const rank_summary *whole,
                                       int64_t step, int64_t each)
{
    int64_t segment = search_segments(args, whole, 0, whole->count, step, 1);
    int64_t start = clipped_start(args, whole, segment),
            row = usw_min(step - segment, whole->all.end);
    bool is_inside = row - start > args->tiling.snap;
    path_point point = {segment, is_inside ? row : start, is_inside,
                        row - start <= REDUCE_NEAR_SHARES * each};
    return point;
}

/* The first two warps each find one end. A barrier follows. */
DEVICE void find_share(const reduce_args *args, const rank_summary *whole, int band)
{
    int end = warp_index();
    if (end > 1)
        return;
    int64_t steps = whole->all.end - whole->all.begin + whole->count;
    int64_t each = ((int64_t)((double)steps * args->tiling.band_fraction) + REDUCE_SHARE_STEP) &
                   -REDUCE_SHARE_STEP;
    int64_t step = whole->all.begin + (band + end) * each;
    path_point point = point_among_segments(args, whole, step, each);
    if (lane_index() == 0)
        block_notes()->share[end] = point;
    if (thread_index() == 0)
        block_notes()->whole = *whole;
}

/* Some consecutive rows of a share, in shared memory. */
typedef struct {
    int64_t first_row, first_column;
    int rows, columns;
    const char *values;
} reduce_tile;

/* This warp's rows, if each takes an equal part of the tile. Returns the segment of the first,
 * which is not before `segment`. */
DEVICE int64_t find_warps_part(const reduce_args *args, const reduce_tile *tile, int64_t segment,
                               int *from, int *to)
{
    const reduce_notes *notes = block_notes();
    *from = tile->rows * warp_index() / REDUCE_WARPS;
    *to = tile->rows * (warp_index() + 1) / REDUCE_WARPS;
    return search_segments(args, &notes->whole, segment, notes->share[1].segment,
                           tile->first_row + *from, 0);
}

DEVICE int64_t wide_in_lane(int64_t value, int lane)
{
    return (int64_t)((uint64_t)warp_read((uint32_t)((uint64_t)value >> 32), lane) << 32 |
                     warp_read((uint32_t)value, lane));
}

DEVICE int64_t place_of_result(const reduce_args *args, const reduce_tile *tile, int64_t segment,
                               int column)
{
    return segment * array_columns(args) + tile->first_column + column;
}

#endif
