/* What a scan does once for each segment: read its initial value, and write its total. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_SEGMENTS_H
#define UPSWEEP_CUDA_SCAN_TILE_SEGMENTS_H

#include "cuda/scan/stages/adjoint.h"

/* A list that has every segment with a row in the tile. */
typedef struct {
    int64_t first, end;
    int count;
    bool crowded; /* most are empty, so the list has instead the segment of each row */
} candidates;

DEVICE bool checks_own_offsets(const scan_args *args)
{
    return segment_kind(args) == USW_BY_OFFSETS && !args->map.validation;
}

DEVICE candidates candidates_of(const scan_args *args, const scan_tile *tile)
{
    candidates near = {0, 1, 1, false};
    if (segment_kind(args) == USW_BY_OFFSETS) {
        const offset_findings *found = &tile_notes()->offsets;
        const int64_t *mapped = args->map.first_segment;
        int64_t before_begin = checks_own_offsets(args) ? found->before_begin : mapped[tile->band];
        int64_t before_end = checks_own_offsets(args) ? found->before_end : mapped[tile->band + 1];
        int64_t count = live_segments(&args->segments);
        near.first = usw_max(usw_min(before_begin, count) - 1, 0);
        near.end = usw_min(before_end, count);
    } else if (segment_kind(args) == USW_BY_ROWS) {
        near.first = tile->first_row / args->segments.length;
        near.end = near.first + 2 + tile->to / (int)usw_min(args->segments.length, INT32_MAX);
        near.end = usw_min(near.end, args->segments.count);
    }
    near.crowded = segment_kind(args) == USW_BY_OFFSETS &&
                   near.end - near.first > (int64_t)SCAN_CROWDED * args->tiling.rows;
    near.count = near.crowded ? tile->to - tile->from : (int)(near.end - near.first);
    return near;
}

/* A thread asks in rising order, so a search can start from its last answer, and often ends there.
 */
DEVICE int64_t candidate(const scan_args *args, const scan_tile *tile, candidates *near, int i)
{
    if (!near->crowded)
        return near->first + i;
    near->first =
        segment_of_item(&args->segments, near->first, near->end, tile->first_row + tile->from + i);
    return near->first;
}

/* Clipped to `live`. */
DEVICE item_extent rows_of_segment(const scan_args *args, int64_t segment, int64_t end)
{
    item_extent rows = {segment * args->segments.length, (segment + 1) * args->segments.length};
    if (segment_kind(args) == USW_BY_OFFSETS) {
        rows.begin = read_offset(&args->segments, segment);
        rows.end = read_offset(&args->segments, segment + 1);
    }
    rows.end = usw_min(rows.end, end);
    return rows;
}

#ifndef ADJOINT
DEVICE void close_segment_in_tile(const scan_args *args, const scan_tile *tile, int slot,
                                  int64_t chain_index)
{
    (void)tile;
    ((stored *)args->totals)[chain_index] = tile_values()[slot];
}
#endif

/* Segments that a thread looks at together, so that their loads overlap. */
enum { SEGMENTS_AT_ONCE = COLUMNS || sizeof(stored) > 8 ? 1 : 4 };

/* `at_once` is a constant. */
DEVICE void visit_candidates(const scan_args *args, const scan_tile *tile, candidates near,
                             bool for_totals, int at_once)
{
    int width = tile_width(args), column = thread_index() % width, step = SCAN_THREADS / width;
    if (column >= tile->columns || thread_index() >= step * width)
        return;
    NO_UNROLL for (int first = thread_index() / width; first < near.count; first += at_once * step)
    {
        int slots[SEGMENTS_AT_ONCE];
        int64_t places[SEGMENTS_AT_ONCE];
        stored values[SEGMENTS_AT_ONCE];
        UNROLL for (int i = 0; i < at_once; i++)
        {
            int64_t segment =
                candidate(args, tile, &near, usw_min(first + i * step, near.count - 1));
            item_extent rows = rows_of_segment(args, segment, tile->extent.end);
            int64_t row =
                (for_totals == is_reverse(args) ? rows.begin : rows.end - 1) - tile->first_row;
            bool here = first + i * step < near.count && rows.begin < rows.end && row >= 0 &&
                        row < tile->to;
            slots[i] = here ? (int)row * width + column : -1;
            places[i] = segment * array_columns(args) + tile->first_column + column;
            if (!for_totals)
                values[i] = ((const stored *)args->inits)[places[i]];
        }
        UNROLL for (int i = 0; i < at_once; i++)
        {
            if (slots[i] >= 0 && for_totals)
                close_segment_in_tile(args, tile, slots[i], places[i]);
            else if (slots[i] >= 0)
                tile_starts(args)[slots[i]] = values[i];
        }
    }
}

/* Brings each segment's initial value to the slot of its first item, or else takes its total from
 * the slot of its last, where those are in the tile. */
DEVICE void visit_segments(const scan_args *args, const scan_tile *tile, bool for_totals)
{
    candidates near = candidates_of(args, tile);
    if (near.crowded || SEGMENTS_AT_ONCE == 1)
        visit_candidates(args, tile, near, for_totals, 1);
    else
        visit_candidates(args, tile, near, for_totals, SEGMENTS_AT_ONCE);
}

/* Empty segments are in no tile, and may all be in one place, so the whole grid shares them. */
DEVICE void total_empty_segments(const scan_args *args, int64_t end)
{
    bool may_be_empty = segment_kind(args) == USW_BY_OFFSETS || end < args->segments.n || end == 0;
    if (!may_be_empty || !(args->inits || args->has_init || args->has_identity))
        return;
    int64_t count = live_segments(&args->segments) * array_columns(args);
    int64_t step = (int64_t)grid_blocks() * SCAN_THREADS;
    NO_UNROLL for (int64_t first = (int64_t)block_index() * SCAN_THREADS + thread_index();
                   first < count; first += SEGMENTS_AT_ONCE * step)
    {
        uint32_t empty = 0;
        UNROLL for (int i = 0; i < SEGMENTS_AT_ONCE; i++)
        {
            int64_t at = usw_min(first + i * step, count - 1);
            item_extent rows = rows_of_segment(args, at / array_columns(args), end);
            empty |= rows.begin >= rows.end && first + i * step < count ? 1U << i : 0;
        }
        NO_UNROLL for (; empty; empty &= empty - 1)
        {
            int64_t at = first + trailing_zeros(empty) * step;
            ((stored *)args->totals)[at] =
                args->inits ? ((const stored *)args->inits)[at] : uniform_init(args);
        }
    }
}

#endif
