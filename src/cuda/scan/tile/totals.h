/* A segment's total is its last inclusive result. So a tile that has totals to give is scanned
 * inclusively, and an exclusive scan is shifted afterwards. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_TOTALS_H
#define UPSWEEP_CUDA_SCAN_TILE_TOTALS_H

#include "cuda/scan/tile/runs.h"
#include "cuda/scan/tile/segments.h"

/* It has none if one segment runs right through it. */
DEVICE bool gives_totals(const scan_args *args, const scan_tile *tile)
{
    if (!has_totals(args) || IS_ADJOINT)
        return false;
    candidates near = candidates_of(args, tile);
    if (near.first >= near.end)
        return false;
    item_extent rows = rows_of_segment(args, near.first, tile->extent.end);
    int64_t end = tile->first_row + tile->to;
    return is_reverse(args) ? rows.begin >= tile->first_row || rows.end < end : rows.end <= end;
}

/* After a barrier. `entering` is the inclusive result before the run. Returns whether it has
 * changed the run. */
DEVICE bool give_totals(const scan_args *args, const scan_tile *tile, const scan_run *run,
                        held entering)
{
    visit_segments(args, tile, true);
    if (!args->exclusive || !args->out)
        return false;
    sync_block();
    shift_run(args, tile, run, entering);
    return true;
}

#endif
