/* Brings a tile's values into shared memory, and lists where its segments end. */
#ifndef UPSWEEP_CUDA_REDUCE_LOAD_H
#define UPSWEEP_CUDA_REDUCE_LOAD_H

#include "cuda/reduce/share.h"

#include "cuda/block/block_sum.h"
#include "cuda/block/head_flags.h"
#include "cuda/block/hints.h"

#ifdef USER_MAP
/* A team makes the values of the tile's rows [from, to), which lie `shift` rows on in the array. */
DEVICE void gather_rows(const reduce_args *args, const reduce_tile *tile, int from, int to,
                        int64_t shift, team own)
{
    const user_map_input *in = (const user_map_input *)(const void *)args->in;
    int width = tile_width(args);
    UNROLL_BY(4)
    for (int slot = from * width + own.thread; slot < to * width; slot += own.threads) {
        int64_t index = (tile->first_row + shift + slot / width) * array_columns(args) +
                        tile->first_column + slot % width;
        if (slot % width >= tile->columns)
            continue;
        user_map_item made;
        memset(&made, 0, sizeof made);
        user_map(&made, in ? in + index : in, index, args->map_data);
        ((user_map_item *)shared_at(REDUCE_VALUES_AT))[slot] = made;
    }
}
#else
DEVICE void copy_in_slices(char *shared, const char *global, int bytes, team own, int slice)
{
    NO_UNROLL for (int at = own.thread * slice; at < bytes; at += own.threads * slice)
    {
        copy_slice(shared + at, global + at, slice);
    }
}

/* A team copies the tile's rows [from, to), which lie `shift` rows on in the array. */
DEVICE void gather_rows(const reduce_args *args, const reduce_tile *tile, int from, int to,
                        int64_t shift, team own)
{
    int rows = COLUMNS && args->tiling.strips > 1 ? 1 : to - from, each = args->value_bytes;
    NO_UNROLL for (; from < to; from += rows)
    {
        char *shared = (char *)shared_at(REDUCE_VALUES_AT) + from * tile_width(args) * each;
        const char *global =
            args->in +
            ((tile->first_row + shift + from) * array_columns(args) + tile->first_column) * each;
        if (!COLUMNS && args->slice_bytes == sizeof(number))
            copy_in_slices(shared, global, rows * each, own, sizeof(number));
        else
            copy_in_slices(shared, global, rows * tile->columns * each, own, args->slice_bytes);
    }
}
#endif

/* Each warp fills an equal part of the tile. Its lanes read a range each and gather the short
 * ones, and then gather each long one together. `segment` is the first that has not ended. */
DEVICE void gather_ranges(const reduce_args *args, const reduce_tile *tile, int64_t segment)
{
    const reduce_notes *notes = block_notes();
    const int64_t *offsets = (const int64_t *)args->cut.source.begins;
    int from, to;
    segment = find_warps_part(args, tile, segment, &from, &to);
    NO_UNROLL for (segment += lane_index(); from < to; segment += WARP)
    {
        int64_t range = usw_min(segment, notes->whole.count - 1), start = offsets[range];
        int64_t shift = read_index(args->range_begins, args->range_type, range) - start;
        int end = (int)usw_min(offsets[range + 1] - tile->first_row, to);
        int begin =
            range < segment ? end : (int)usw_min(usw_max(start - tile->first_row, from), to);
        bool is_long = (end - begin) * tile_width(args) > REDUCE_SHORT_RANGE;
        if (!is_long)
            gather_rows(args, tile, begin, end, shift, make_team(0, 1));
        NO_UNROLL for (uint32_t lanes = warp_ballot(is_long); lanes; lanes &= lanes - 1)
        {
            int lane = trailing_zeros(lanes);
            gather_rows(args, tile, (int)warp_read((uint32_t)begin, lane),
                        (int)warp_read((uint32_t)end, lane), wide_in_lane(shift, lane),
                        make_team(lane_index(), WARP));
        }
        from = (int)warp_read((uint32_t)end, WARP - 1);
    }
}

/* A tile that one range fills is loaded like any other, from `shift` rows on. */
DEVICE bool lies_in_range(const reduce_args *args, const reduce_tile *tile, int64_t range,
                          int64_t *shift)
{
    const int64_t *offsets = (const int64_t *)args->cut.source.begins;
    if (!tile->rows || offsets[range + 1] < tile->first_row + tile->rows)
        return false;
    *shift = read_index(args->range_begins, args->range_type, range) - offsets[range];
    return true;
}

/* Returns where the values will stand after await_loads. */
DEVICE const char *start_loading(const reduce_args *args, const reduce_tile *tile, int64_t segment)
{
    char *shared = (char *)shared_at(REDUCE_VALUES_AT);
    int bytes = args->value_bytes, row_bytes = tile_width(args) * bytes;
    int64_t shift = 0;
    if (args->range_begins && !lies_in_range(args, tile, segment, &shift)) {
        gather_ranges(args, tile, segment);
    } else if (IS_MAPPED) {
        gather_rows(args, tile, 0, tile->rows, shift, make_team(thread_index(), REDUCE_THREADS));
    } else if (COLUMNS && args->tiling.strips > 1) {
        row_strip strip = {
            args->in + ((tile->first_row + shift) * args->columns + tile->first_column) * bytes,
            args->columns * bytes, tile->columns * bytes, args->slice_bytes};
        copy_strip(shared, row_bytes, strip, tile->rows, REDUCE_THREADS);
    } else if (tile->rows) {
        return copy_lines(&block_notes()->loads,
                          plan_lines(shared, args->in, args->cut.source.n * row_bytes,
                                     (tile->first_row + shift) * row_bytes, tile->rows * row_bytes,
                                     0));
    }
    return shared;
}

/* Entry i is the tile's row at which listed segment i begins, and so at which the one before ends.
 */
DEVICE uint16_t *tile_ends(const reduce_args *args)
{
    return (uint16_t *)shared_at(args->shared.ends);
}

/* Lists an end, if it is one of the `count` and lies in the tile, and returns whether it did. */
DEVICE bool list_end(const reduce_args *args, const reduce_tile *tile, int at, int count,
                     uint32_t row)
{
    bool is_listed = at < count && row <= (uint32_t)tile->rows;
    if (is_listed)
        tile_ends(args)[1 + at] = (uint16_t)row;
    return is_listed;
}

/* From the array's rows to the tile's, for an end that is not before the tile. */
DEVICE uint32_t end_in_tile(const reduce_tile *tile, int64_t live, int64_t end)
{
    return (uint32_t)usw_min((uint64_t)(usw_min(end, live) - tile->first_row),
                             (uint64_t)UINT32_MAX);
}

/* A thread goes on for as long as it lists a whole batch. `is_wide` is a constant: narrow offsets
 * need only narrow arithmetic. */
DEVICE int list_offsets(const reduce_args *args, const reduce_tile *tile, int64_t segment,
                        int count, bool is_wide)
{
    int bytes = is_wide ? 8 : 4, listed = 0, at = thread_index();
    const char *own = (const char *)args->cut.source.begins + (segment + 1 + at) * bytes;
    int64_t live = block_notes()->whole.all.end;
    NO_UNROLL for (bool goes_on = true; goes_on; at += REDUCE_LIST_BATCH * REDUCE_THREADS)
    {
        uint64_t ends[REDUCE_LIST_BATCH];
        UNROLL for (int i = 0; i < REDUCE_LIST_BATCH; i++)
        {
            ends[i] = i * REDUCE_THREADS < count - at
                          ? load_slice(own + i * REDUCE_THREADS * bytes, bytes)
                          : 0;
        }
        UNROLL for (int i = 0; i < REDUCE_LIST_BATCH; i++)
        {
            uint32_t row =
                is_wide ? end_in_tile(tile, live, (int64_t)ends[i])
                        : usw_min((uint32_t)ends[i], (uint32_t)live) - (uint32_t)tile->first_row;
            goes_on = list_end(args, tile, at + i * REDUCE_THREADS, count, row);
            listed = increment_if(listed, goes_on);
        }
        own += REDUCE_LIST_BATCH * REDUCE_THREADS * bytes;
    }
    return listed;
}

DEVICE int list_rows(const reduce_args *args, const reduce_tile *tile, int64_t segment, int count)
{
    int64_t live = block_notes()->whole.all.end, length = args->cut.source.length;
    int64_t end = (segment + 1 + thread_index()) * length;
    int listed = 0;
    NO_UNROLL for (int at = thread_index();
                   list_end(args, tile, at, count, end_in_tile(tile, live, end));
                   at += REDUCE_THREADS)
    {
        end += REDUCE_THREADS * length;
        listed++;
    }
    return listed;
}

/* Lists the ends in the tile from that of `segment` on, as far as the list has room. After a
 * barrier, count_listed says how many. */
DEVICE void list_ends(const reduce_args *args, const reduce_tile *tile, int64_t segment)
{
    const segment_source *source = &args->cut.source;
    int count = (int)usw_min(block_notes()->share[1].segment - segment, args->tiling.listed),
        listed;
    if (count == 0)
        listed = 0;
    else if (source->cut != USW_BY_OFFSETS)
        listed = list_rows(args, tile, segment, count);
    else if (source->type == USW_I32 || source->type == USW_U32)
        listed = list_offsets(args, tile, segment, count, false);
    else
        listed = list_offsets(args, tile, segment, count, true);
    uint32_t of_warp = warp_sum((uint32_t)listed);
    if (lane_index() == 0)
        block_notes()->warp_counts[warp_index()] = of_warp;
}

DEVICE int count_listed(void)
{
    return (int)sum_of_warps(block_notes()->warp_counts, REDUCE_WARPS);
}

#endif
