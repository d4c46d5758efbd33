/* From each run's total to each run's prefix: across the block, and then across the tiles. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_PREFIX_H
#define UPSWEEP_CUDA_SCAN_TILE_PREFIX_H

#include "cuda/scan/tile/load.h"
#include "cuda/scan/tile/runs.h"

DEVICE chain chain_of_column(const scan_args *args, const scan_tile *tile, int column)
{
    return chain_of(&args->states, tile->first_column + column, tile->turn,
                    tile_notes()->ticket.epoch);
}

/* One warp calls this, and its first lane leaves two carries at `into`. A tile that has no use for
 * them looks back only if it must, to publish its group's total. */
DEVICE void find_tile_prefix(const scan_args *args, const scan_tile *tile, int column, carry total,
                             bool is_used, carry *into)
{
    tile_prefix before = {nothing(), nothing()};
    if (args->tiling.chained && (is_used || ends_group(tile->turn)) &&
        row_is_inside(args, tile, position_of_row(args, 0)) && !(tile_heads(args)[0] & 1)) {
        chain links = chain_of_column(args, tile, column);
        before = look_back(lane_items(args), &links, total);
    }
    if (lane_index() == 0) {
        into[0] = before.tiles;
        into[1] = before.groups;
    }
}

/* A tile that starts in a gap looks back for nothing, so must not leave later tiles waiting. */
DEVICE void publish_column(const scan_args *args, const scan_tile *tile, int column, carry total)
{
    if (!args->tiling.chained)
        return;
    chain links = chain_of_column(args, tile, column);
    total.head |= !row_is_inside(args, tile, position_of_row(args, 0));
    publish_tile(&links, total);
}

DEVICE void prefetch_ahead(const scan_args *args, const scan_tile *tile, bool is_late)
{
    if (is_late != args->prefetches_late || !args->tiles_ahead ||
        thread_index() != SCAN_THREADS - 1)
        return;
    uint32_t ticket = tile_notes()->ticket.number + (uint32_t)args->tiles_ahead;
    prefetch_tile(args, ticket, tile->extent);
    if (!COLUMNS && args->tiling.chained)
        prefetch_states(&args->states, (int)ticket);
}

#if COLUMNS
/* A thread for each column folds its runs, and then the warps share the columns' look-backs. */
DEVICE run_prefix prefix_of_run(const scan_args *args, const scan_tile *tile, carry own,
                                bool is_used)
{
    int width = tile_width(args), thread = thread_index();
    carry *of_runs = block_carries(args), *of_columns = of_runs + SCAN_THREADS;
    of_runs[thread] = own;
    sync_block();
    prefetch_ahead(args, tile, true);
    if (thread < tile->columns) {
        carry sum = nothing();
        UNROLL_BY(HAS_NEUTRAL ? 4 : 1)
        for (int run = 0; run < args->tiling.runs; run++) {
            carry next = of_runs[run * width + thread];
            of_runs[run * width + thread] = sum;
            sum = join(sum, next);
        }
        if (args->tiling.chained)
            of_columns[2 * (size_t)thread] = sum;
        publish_column(args, tile, thread, sum);
    }
    sync_block();
    run_prefix before = {nothing(), nothing(), {nothing(), nothing()}};
    bool has_run = thread % width < tile->columns && thread < args->tiling.runs * width;
    if (has_run)
        before.lanes = of_runs[thread];
    if (!args->tiling.chained)
        return before;
    NO_UNROLL for (int column = warp_index(); column < tile->columns; column += SCAN_THREADS / WARP)
    {
        carry total = of_columns[2 * (size_t)column];
        sync_warp();
        find_tile_prefix(args, tile, column, total, is_used, of_columns + 2 * (size_t)column);
    }
    sync_block();
    if (has_run) {
        before.blocks.tiles = of_columns[2 * (size_t)(thread % width)];
        before.blocks.groups = of_columns[2 * (size_t)(thread % width) + 1];
    }
    return before;
}
#else
/* The warps scan their lanes. Then the first scans the warps, and looks back. */
DEVICE run_prefix prefix_of_run(const scan_args *args, const scan_tile *tile, carry own,
                                bool is_used)
{
    enum { WARPS = SCAN_THREADS / WARP };
    int lane = lane_index();
    carry *of_warps = block_carries(args), *of_tile = of_warps + WARPS;
    carry lanes = scan_lanes(lane_items(args), own, WARP);
    if (lane == WARP - 1)
        of_warps[warp_index()] = lanes;
    sync_block();
    prefetch_ahead(args, tile, true);
    if (warp_index() == 0) {
        carry warps = scan_lanes(lane_items(args), lane < WARPS ? of_warps[lane] : own, WARPS);
        carry total = carry_in_lane(warps, WARPS - 1);
        if (lane == 0)
            publish_column(args, tile, 0, total);
        warps = carry_before_lane(warps);
        if (lane < WARPS)
            of_warps[lane] = warps;
        find_tile_prefix(args, tile, 0, total, is_used, of_tile);
    }
    lanes = carry_before_lane(lanes);
    sync_block();
    run_prefix before = {lanes, of_warps[warp_index()], {of_tile[0], of_tile[1]}};
    return before;
}
#endif

#endif
