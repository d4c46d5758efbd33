/* Every scan, in one pass over memory, by decoupled look-back (Merrill and Garland, "Single-pass
 * Parallel Prefix Scan with Decoupled Look-back", 2016; see block/look_back.h). Segments become
 * head flags (Blelloch, 1990). A block brings a tile into shared memory by TMA, each thread folds a
 * run of it, the block learns what came before the tile, and each thread scans its run.
 *
 * Most calls that fit one wave of blocks go to light.cu instead. Where columns are many, the
 * kernels at the end of this file walk down them, and need no look-back.
 *
 * The invariant: tiles are cut by index, never by address, and all partial results are combined in
 * a fixed order. So the bits of the result depend on nothing but the input.
 *
 * Shared memory, with the parts in brackets only where the call has them:
 *
 *     | notes | values | (decay) | (initial values) | heads | (inside) | carries | (lanes) |
 *
 * The definitions are those of state.h, algebra.h, user.h and stage.h; ADJOINT; COLUMNS=1 for more
 * than one column; ANY_SEGMENT_KIND, for whole arrays as well as segments; and SEGMENT_KIND and
 * NO_INITS_OR_TOTALS, which leave out what the call does not need. */
#include "cuda/scan/buffered_walk.h"

#include "cuda/scan/tile/extent.h"
#include "cuda/scan/tile/heads.h"
#include "cuda/scan/tile/prefix.h"
#include "cuda/scan/tile/sign_off.h"
#include "cuda/scan/tile/store.h"
#include "cuda/scan/tile/totals.h"

DEVICE void scan_in_shared_memory(const scan_args *args, const scan_tile *tile, scan_run run)
{
    bool takes_totals = gives_totals(args, tile);
    bool has_results = STORES || IS_ADJOINT || args->out || takes_totals || STAGE_CONCLUDES;
    run_prefix before = prefix_of_run(args, tile, fold_run(args, tile, &run), has_results);
    if (!has_results)
        return;
    cursor at = cursor_after(args, before, run.init, args->exclusive && !takes_totals);
    held entering = at.previous;
    at.accumulator = open_stage(args, tile);
    pass_over_run(args, tile, &run, &at);
    close_stage(args, tile, &at.accumulator);
    sync_for_copy();
    if (takes_totals && give_totals(args, tile, &run, entering))
        sync_for_copy();
}

DEVICE void scan_one_tile(const scan_args *args, const scan_tile *tile)
{
    bool has_gaps = is_by_ranges(args) && mark_ranges(args, tile);
    start_loading(args, tile);
    prefetch_ahead(args, tile, false);
    mark_heads(args, tile);
    if (has_starts(args))
        visit_segments(args, tile, false);
    sync_block();
    scan_run run = run_of_thread(args, tile, has_gaps);
    finish_loading(args, tile);
    scan_in_shared_memory(args, tile, run);
    if (STORES || args->out)
        store_tile(args, tile, has_gaps);
#ifdef ADJOINT
    store_decay_gradients(args, tile);
    if (args->exclusive && !args->totals)
        return;
    sync_block();
    visit_segments(args, tile, true);
#endif
}

/* What is safe while the previous kernel still runs. No tile prefetches the first few, so their
 * blocks do, and keep the memory busy as that kernel drains. */
DEVICE void start_early(const scan_args *args)
{
    item_extent all = {0, args->segments.n};
    if (thread_index() == WARP && block_index() < args->tiles_ahead) {
        allow_early_access(true);
        prefetch_tile(args, (uint32_t)block_index(), all);
        allow_early_access(false);
    }
    take_ticket(args);
}

KERNEL(scan_tiles, scan_args, SCAN_THREADS, SCAN_BLOCKS_PER_SM(OPERAND_BYTES))
{
    scan_notes *notes = tile_notes();
    open_bulk_loads(&notes->loads);
    start_early(args);
    if (thread_index() == 0)
        clear_findings(&notes->offsets);
    clear_flags(tile_heads(args), args->tiling.rows, whole_block());
    sync_block();
    await_previous_kernel();
    item_extent extent;
    bool valid = find_scanned_rows(args, &extent);
    scan_tile tile = tile_of_ticket(args, notes->ticket.number, extent);
    if (valid && tile.from < tile.to)
        scan_one_tile(args, &tile);
    if (warp_index() == 0)
        sign_off(args, extent, STAGE_CONCLUDES && valid);
    if (valid && has_totals(args))
        total_empty_segments(args, extent.end);
}

#if COLUMNS && !defined ADJOINT
KERNEL(walk_columns, scan_args, SCAN_THREADS, OPERAND_BYTES > 8 ? 2 : 4)
{
    await_previous_kernel();
    item_extent rows;
    if (!accept_or_report(args->faults, find_extent(&args->segments, false, &rows)))
        return;
    if (MOST_COLUMNS > 1 && args->walks_packs)
        walk_share(args, MOST_COLUMNS, rows.end);
    else
        walk_share(args, 1, rows.end);
}
#endif

#if COLUMNS && !defined ITEM_USER && !defined USER_MAP
KERNEL(walk_buffered, scan_args, SCAN_BUFFERED_COLUMNS, 8)
{
    await_previous_kernel();
    item_extent rows;
    if (accept_or_report(args->faults, find_extent(&args->segments, false, &rows)))
        walk_strip(args, rows.end);
}
#endif

#if !COLUMNS && defined RECURRENCE && defined REAL && !defined USER_MAP
#include "cuda/scan/row_walk.h"

KERNEL(walk_many_rows, scan_args, SCAN_ROW_THREADS, 2)
{
    await_previous_kernel();
    walk_row_group(args);
}
#endif
