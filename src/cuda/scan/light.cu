/* A single-pass scan for calls that fit one wave of blocks, where all that counts is how long one
 * block takes. It is decoupled look-back (Merrill and Garland, 2016) with a window so wide that a
 * tile reads the totals of all earlier tiles in one trip, and no tile publishes a prefix.
 *
 * A trip to L2 costs as much as a hundred instructions, so this kernel makes few of each, and
 * leaves the rarer options to scan.cu: reverse, columns, casts, and the inits and totals of
 * segments. Each warp copies its own rows, and the tiles check offsets and ranges among themselves,
 * so that there is one launch.
 *
 * The invariants: tiles, runs and the order of a float sum are those of scan.cu, so the two kernels
 * give it the same bits; and no tile writes until it knows that every segment is valid.
 *
 * Shared memory, with the parts in brackets only where the call has them. The four after the values
 * and decay have a bit for each row:
 *
 *     | notes | values | (decay) | heads | (inside) | (firsts) | (lasts) | carries | (lanes) |
 *
 * The definitions are those of scan.cu. */
#define LIGHT 1
#define COLUMNS 0
#ifdef SEGMENT_KIND
#define HAS_HEADS (SEGMENT_KIND != USW_WHOLE || !HAS_NEUTRAL)
#endif

#include "cuda/scan/light/segments.h"
#include "cuda/scan/tile/sign_off.h"
#include "cuda/scan/tile/totals.h"

enum { WARPS = SCAN_THREADS / WARP };

/* A user's code must meet only the items of valid segments. Anything else starts on the tile while
 * the other tiles are still checking. */
DEVICE bool awaits_check_first(void)
{
    return !HAS_NEUTRAL || is_mapped(VALUES_PLANE);
}

/* Takes a tile, and does all that needs no global memory while the previous kernel ends. */
DEVICE scan_tile open_tile(const scan_args *args)
{
    warm_arguments(args, sizeof *args, WARPS,
                   (uint32_t *)(void *)block_carries(args) + warp_index());
    take_ticket(args);
    open_segments(args);
    sync_block();
    scan_tile tile;
    tile.band = tile.turn = (int)tile_notes()->ticket.number;
    tile.first_row = pinned((uint32_t)(tile.band * args->tiling.stride));
    tile.first_column = tile.from = 0;
    tile.to = (int)pinned(
        (uint32_t)usw_min((int)args->segments.n - (int)tile.first_row, args->tiling.stride));
    tile.columns = 1;
    tile.extent.begin = 0;
    tile.extent.end = args->segments.n;
    if (segment_kind(args) == USW_BY_ROWS) {
        head_flags flags = {tile_heads(args), tile.first_row, args->tiling.rows, false};
        mark_rows(&flags, args->segments.length, whole_block());
        sync_block();
    }
    return tile;
}

DEVICE scan_run own_run(const scan_args *args, const scan_tile *tile)
{
    scan_run run;
    run.column = 0;
    run.from = thread_index() * args->tiling.run;
    run.to = run.from + args->tiling.run;
    run.opens = tile->band == 0 && thread_index() == 0;
    run.init = init_of_run(args, 0, run.opens, run.from < tile->to);
    bool is_partial = is_by_ranges(args) || run.from < tile->from || run.to > tile->to;
    run.kind = !HAS_NEUTRAL && is_partial ? RUN_WITH_CARE : RUN_WITH_HEADS;
    return run;
}

/* The block's last thread has the tile's total, and publishes it. */
DEVICE run_prefix prefix_in_tile(const scan_args *args, const chain *links, carry own)
{
    carry *of_warps = block_carries(args);
    carry lanes = scan_lanes(lane_items(args), own, WARP);
    if (lane_index() == WARP - 1)
        of_warps[warp_index()] = lanes;
    sync_block();
    carry warps = join_first(lane_items(args), of_warps, warp_index(), WARPS);
    if (args->tiling.chained && thread_index() == SCAN_THREADS - 1 && links->has_readers)
        write_state(links->tiles + links->turn * links->stride, links->tag, join(warps, lanes));
    run_prefix before = {carry_before_lane(lanes), warps, {nothing(), nothing()}};
    return before;
}

/* Every thread calls this. Returns whether the block is in doubt, and is a barrier if it may be. */
DEVICE bool is_left_in_doubt(const scan_args *args, const segment_check *check, bool good,
                             uint32_t peeked)
{
    if (!is_listed_kind(args) || !check->approved.shares)
        return !good;
    return sync_block_any(!good || !await_approval(&check->approved, peeked));
}

DEVICE bool may_write(const scan_args *args, const segment_check *check, bool good, uint32_t peeked)
{
    return !is_left_in_doubt(args, check, good, peeked) || settle_doubt(args, check);
}

/* Awaits the previous kernel, once all that needs no global memory is done. Returns false if
 * nothing may be written. */
DEVICE bool scan_light_tile(const scan_args *args, scan_tile *tile, const chain *links)
{
    warp_rows rows = rows_of_warp(args);
    input_copies inputs = plan_inputs(args, tile, rows);
    segment_check check = check_of_tile(args, tile, links->tag, (uint32_t)args->segments.count);
    bool good = true, has_live = pinned(args->has_live);
    await_previous_kernel();
    if (has_live) {
        good = narrow_to_live(args, tile);
        check = check_of_tile(args, tile, links->tag, (uint32_t)live_segments(&args->segments));
        inputs = plan_inputs(args, tile, rows);
    }
    start_copying(args, rows, &inputs);
    good &= find_heads(args, tile, rows, &check);
    if (awaits_check_first() && !may_write(args, &check, good, peek_at_approval(&check.approved))) {
        await_copies();
        return false;
    }
    scan_run run = own_run(args, tile);
    finish_copying(args, tile);

    run_prefix before = prefix_in_tile(args, links, fold_run(args, tile, &run));
    plane_copy output = plan_output(args, tile, rows);
    uint32_t peeked =
        is_listed_kind(args) && !awaits_check_first() ? peek_at_approval(&check.approved) : 0;
    if (args->tiling.chained)
        before.blocks =
            look_back_at_once(lane_items(args), links, WARPS, block_carries(args) + WARPS);
    if (!awaits_check_first() && !may_write(args, &check, good, peeked))
        return false;
    bool takes_totals = gives_totals(args, tile);
    cursor at = cursor_after(args, before, run.init, args->exclusive && !takes_totals);
    held entering = at.previous;
    at.accumulator = open_stage(args, tile);
    pass_over_run(args, tile, &run, &at);
    if (takes_totals) {
        sync_block();
        give_totals(args, tile, &run, entering);
    }
    copy_out(args, tile, rows, output);
    close_stage(args, tile, &at.accumulator);
    if (has_totals(args))
        total_empty_segments(args, tile->extent.end);
    return true;
}

/* A stage that sums nothing concludes only for a fault, or where there were no rows. So the tiles
 * need not count themselves off, which would take a trip to memory. One thread calls this. */
DEVICE void conclude_by_approvals(const scan_args *args, const scan_tile *tile, uint32_t tag)
{
    approvals all = {args->approvals, tag, grid_blocks()};
    uint64_t first_bad = tile_notes()->first_bad;
    if (first_bad)
        refuse(&all, tile->turn);
    else
        approve(&all, tile->turn);
    if (first_bad ? is_first_refusal(&all, tile->turn) : tile->extent.end == 0 && tile->turn == 0)
        conclude_stage(args, tile->extent, 0, first_bad);
}

KERNEL(scan_light, scan_args, SCAN_THREADS, SCAN_BLOCKS_PER_SM(OPERAND_BYTES))
{
    scan_tile tile = open_tile(args);
    uint32_t epoch = tile_notes()->ticket.epoch;
    chain links = chain_of(&args->states, 0, tile.turn, epoch);
    bool concludes = scan_light_tile(args, &tile, &links) && STAGE_CONCLUDES;
    if (!concludes && epoch != LAST_EPOCH)
        return;
    sync_block();
    if (concludes && args->approvals && thread_index() == 0)
        conclude_by_approvals(args, &tile, links.tag);
    if (warp_index() == 0)
        sign_off(args, tile.extent, concludes && !args->approvals);
}
