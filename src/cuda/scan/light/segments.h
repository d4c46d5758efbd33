/* Finds which of a tile's rows are scanned and which are heads, and whether it may be written.
 *
 * The tiles check offsets and ranges themselves, and one that is left in doubt must settle that
 * before it writes. Where ranges are many, the segment pass has marked them. */
#ifndef UPSWEEP_CUDA_SCAN_LIGHT_SEGMENTS_H
#define UPSWEEP_CUDA_SCAN_LIGHT_SEGMENTS_H

#include "cuda/scan/light/keys.h"
#include "cuda/scan/tile/tile.h"

DEVICE bool is_listed_kind(const scan_args *args)
{
    return segment_kind(args) == USW_BY_OFFSETS || is_by_ranges(args);
}

DEVICE range_marks marks_in_map(const segment_map *map)
{
    range_marks marked = {map->first_bits, map->last_bits, map->entering_range,
                          map->first_bits ? first_bad_mark(map) : NULL};
    return marked;
}

DEVICE segment_check check_of_tile(const scan_args *args, const scan_tile *tile, uint32_t tag,
                                   uint32_t count)
{
    segment_check check = {&args->segments,
                           {tile_heads(args), tile->first_row, args->tiling.rows, false},
                           (uint32_t *)shared_at(args->shared.firsts),
                           (uint32_t *)shared_at(args->shared.lasts),
                           &tile_notes()->segments,
                           {args->approvals, tag, args->approvals ? grid_blocks() : 0},
                           tile->band,
                           SCAN_THREADS,
                           count,
                           args->share_offsets,
                           marks_in_map(&args->map),
                           {NULL, NULL, 0},
                           0};
    if (is_listed_kind(args))
        plan_check(&check, is_by_ranges(args));
    return check;
}

/* Needs no global memory. A barrier follows. */
DEVICE void open_segments(const scan_args *args)
{
    if (is_whole(args))
        return;
    clear_flags(tile_heads(args), args->tiling.rows, whole_block());
    if (thread_index() == 0)
        open_findings(&tile_notes()->segments);
    if (is_by_ranges(args)) {
        clear_flags((uint32_t *)shared_at(args->shared.firsts), args->tiling.rows, whole_block());
        clear_flags((uint32_t *)shared_at(args->shared.lasts), args->tiling.rows, whole_block());
    }
}

DEVICE void narrow_tile(const scan_args *args, scan_tile *tile, uint32_t begin, uint32_t end)
{
    tile->extent.end = usw_min(end, (uint32_t)tile->extent.end);
    tile->extent.begin = usw_min(begin, (uint32_t)tile->extent.end);
    int first = (int)tile->first_row, rows = args->tiling.stride;
    tile->from = usw_min(usw_max((int)tile->extent.begin - first, 0), rows);
    tile->to = usw_min(usw_max((int)tile->extent.end - first, 0), rows);
}

/* Returns false, and leaves no rows, if `live` or `live_count` is bad. */
DEVICE bool narrow_to_live(const scan_args *args, scan_tile *tile)
{
    item_extent all;
    bool good = find_extent(&args->segments, false, &all).kind == FAULT_NONE;
    narrow_tile(args, tile, 0, (uint32_t)all.end);
    return good;
}

/* Returns whether the tile's own share of the check is good. */
DEVICE bool mark_and_check_offsets(const scan_args *args, scan_tile *tile,
                                   const segment_check *check)
{
    offset_summary found = mark_checked_offsets(check, tile->to);
    narrow_tile(args, tile, found.begin, found.end);
    bool covers = (found.begin == 0) & (found.end == (uint32_t)args->segments.n);
    return found.good & (covers | !args->segments.covers);
}

/* Every form but rows, which need no global memory. Returns false if the tile is in doubt. */
DEVICE bool find_heads(const scan_args *args, scan_tile *tile, warp_rows rows,
                       const segment_check *check)
{
    if (is_by_keys(args))
        ballot_keys(args, tile, rows);
    else if (is_by_ranges(args))
        return mark_checked_ranges(check, tile_inside(args));
    else if (is_listed_kind(args))
        return mark_and_check_offsets(args, tile, check);
    return true;
}

/* Returns whether the segments and `live` are valid after all, and reports them if not. */
DEVICE bool settle_doubt(const scan_args *args, const segment_check *check)
{
    item_extent all;
    fault found = make_fault(&args->segments, FAULT_NONE, 0, 0);
    if (is_listed_kind(args))
        found = check_missing_shares(check, is_by_ranges(args));
    if (found.kind == FAULT_NONE)
        found = find_extent(&args->segments, segment_kind(args) == USW_BY_OFFSETS, &all);
    return accept_or_report(args->faults, found);
}

#endif
