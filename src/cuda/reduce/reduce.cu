/* Every reduction, in one read of the input. Blocks take equal shares of the merge path (Merrill
 * and Garland, "Merge-based Parallel Sparse Matrix-Vector Multiplication", 2016), and stream them
 * through shared memory a tile at a time. A block builds a tree over the tile, and deals the
 * segments round its threads, which each combine theirs from the tree. A segment that goes on into
 * the next tile stays with its thread, and one that comes from earlier shares is completed by
 * decoupled look-back (Merrill and Garland, "Single-pass Parallel Prefix Scan with Decoupled
 * Look-back", 2016).
 *
 * Short segments have a quicker loop in short.h, and small calls a quicker way in teams.h. The
 * values of runs of keys have their own kernel, in runs.h. So have most ranges, in direct.h.
 *
 * The invariant: shares and tiles are cut by index, never by address, and all partial results are
 * combined in a fixed order. So the bits of the result depend on nothing but the input.
 *
 *     | notes | values | runs' totals | groups' totals | ends | entering and leaving sums |
 *
 * The definitions are those of scan/algebra.h and scan/user.h, or a type and INDEXED for a minimum
 * or maximum; and COLUMNS=1 for any number of columns. */
#include "cuda/reduce/runs.h"
#include "cuda/reduce/short.h"
#include "cuda/reduce/teams.h"
#if !COLUMNS && !defined USER_MAP
#include "cuda/reduce/direct.h"
#endif

/* For each column, the share's part of the segment that it begins in, and then of that it ends in.
 */
DEVICE carry *edge_sums(const reduce_args *args, int end)
{
    return (carry *)shared_at(args->shared.edges) + end * tile_width(args);
}

/* Spells out the flags that cannot be set, so that no register has to hold them. */
DEVICE carry plain_sum(carry sum)
{
    carry plain = {sum.value, false, is_empty(sum)};
    return plain;
}

/* A thread on its way through the share. */
typedef struct {
    tile_place place; /* `first` counts from the segment below, which has not ended */
    int64_t segment;
    carry sum;    /* of that segment so far, in the thread whose `first` is 0 */
    int entering; /* that sum's segment began before the share */
} share_cursor;

/* The thread that has the segment's sum calls this. */
DEVICE void end_segment(const reduce_args *args, const reduce_tile *tile, share_cursor *at,
                        int64_t segment)
{
    if (at->entering)
        edge_sums(args, 0)[at->place.column] = plain_sum(at->sum);
    else
        write_result(args, segment, place_of_result(args, tile, segment, at->place.column),
                     plain_sum(at->sum));
    at->sum = nothing();
    at->entering = 0;
}

/* Ends the `listed` segments, and takes the next up to row `to`. */
DEVICE void fold_listed(const reduce_args *args, const reduce_tile *tile, share_cursor *at,
                        int listed, int to)
{
    const uint16_t *ends = tile_ends(args);
    tile_place place = at->place;
    short_pass done = fold_short_segments(args, tile, place, at->segment, listed);
    NO_UNROLL for (int own = done.first_left; !place.is_idle; own += place.step)
    {
        while (own < listed && is_short(ends, own, done.limit))
            own += place.step;
        at->place.first = own - listed;
        if (own > listed)
            break;
        at->sum = fold_rows(args, tile, at->sum, place.column, ends[own],
                            own < listed ? ends[own + 1] : to);
        if (own == listed)
            break;
        end_segment(args, tile, at, at->segment + own);
    }
    at->segment += listed;
}

/* Takes the tiles in which the open segment does not end. They need no list and no tree: each
 * thread keeps a total of its own over all of them, and the block combines those once. */
DEVICE void fold_open_segment(const reduce_args *args, reduce_tile *tile, share_cursor *at)
{
    static_assert(REDUCE_THREADS >= 4 * REDUCE_FAN_IN, "a thread takes at most one loose row");
    reduce_notes *notes = block_notes();
    bool ends = at->segment < notes->share[1].segment;
    int64_t end = ends ? clipped_start(args, &notes->whole, at->segment + 1) : notes->share[1].row;
    int least = ends ? args->tiling.rows : 1, length = args->tiling.run;
    if (end - tile->first_row < least)
        return;
    carry own = nothing();
    do {
        tile->rows = (int)usw_min(end - tile->first_row, args->tiling.rows);
        tile->values = start_loading(args, tile, at->segment);
        await_loads(&notes->loads);
        int runs = runs_in(args, tile->rows), loose = runs * length + thread_index();
        NO_UNROLL for (int run = thread_index(); run < runs; run += REDUCE_THREADS)
        {
            stretch rows = rows_of_column(args, tile, 0, run * length, length);
            own = join(own, fold_values(args, nothing(), rows, REDUCE_FAN_IN, true));
        }
        own = fold_values(args, own, rows_of_column(args, tile, 0, loose, loose < tile->rows), 1,
                          true);
        sync_for_copy();
        tile->first_row += tile->rows;
    } while (end - tile->first_row >= least);
    item total = fold_warps(fold_neighbours(own.value, WARP), (item *)shared_at(REDUCE_VALUES_AT));
    if (at->place.first == 0)
        at->sum = join(at->sum, carry_of(total, false));
    sync_for_copy();
}

/* Returns how many segments were in its last list. */
DEVICE int reduce_one_tile(const reduce_args *args, reduce_tile *tile, share_cursor *at,
                           tile_place place)
{
    tile->values = start_loading(args, tile, at->segment);
    for (int from = 0, round = 0;; round++) {
        list_ends(args, tile, at->segment);
        if (thread_index() == 0)
            tile_ends(args)[0] = (uint16_t)from;
        await_loads(&block_notes()->loads);
        int listed = count_listed();
        if (round == 0)
            build_tree(args, tile, place);
        bool is_full = listed == args->tiling.listed;
        from = tile_ends(args)[listed];
        fold_listed(args, tile, at, listed, is_full ? from : tile->rows);
        sync_for_copy();
        if (!is_full)
            return listed;
    }
}

/* Completes a segment that began a few shares ago. A thread follows its own column back, where a
 * warp would have to take many in turn. */
DEVICE void join_near_shares(const reduce_args *args, const reduce_tile *tile, const chain *links)
{
    int64_t segment = block_notes()->share[0].segment;
    carry sum = edge_sums(args, 0)[thread_index()];
    NO_UNROLL for (int turn = links->turn - 1; !sum.head; turn--)
    {
        sum = join(await_state(links, turn), sum);
    }
    write_result(args, segment, place_of_result(args, tile, segment, thread_index()),
                 plain_sum(sum));
}

/* Every share publishes what leaves it. One looks back only if a segment that entered it ends
 * there, or if its group's total falls to it. */
DEVICE void join_shares(const reduce_args *args, const reduce_tile *tile, int band)
{
    const reduce_notes *notes = block_notes();
    const path_point *share = notes->share;
    bool ends_one = share[1].segment > share[0].segment, has_head = ends_one || !share[0].is_inside;
    bool is_near = COLUMNS && ends_one && share[0].is_inside && share[0].is_near;
    bool looks =
        share[0].is_inside && !is_near && (ends_one || band % GROUP_TILES == GROUP_TILES - 1);
    if (thread_index() < tile->columns) {
        chain links =
            chain_of(&args->states, tile->first_column + thread_index(), band, notes->ticket.epoch);
        publish_tile(&links, carry_of(edge_sums(args, 1)[thread_index()].value, has_head));
        if (is_near)
            join_near_shares(args, tile, &links);
    }
    NO_UNROLL for (int column = warp_index(); looks && column < tile->columns;
                   column += REDUCE_WARPS)
    {
        chain links =
            chain_of(&args->states, tile->first_column + column, band, notes->ticket.epoch);
        item *row = (item *)shared_at(REDUCE_VALUES_AT) + (thread_index() - lane_index());
        carry sum =
            prefix_before(row, &links, carry_of(edge_sums(args, 1)[column].value, has_head));
        sum.head = false;
        int64_t segment = share[0].segment;
        if (ends_one && lane_index() == 0)
            write_result(args, segment, place_of_result(args, tile, segment, column),
                         join(sum, edge_sums(args, 0)[column]));
    }
}

DEVICE void reduce_share(const reduce_args *args, int band, int strip)
{
    const path_point *share = block_notes()->share;
    reduce_tile tile = {share[0].row, (int64_t)strip * tile_width(args), 0, 1, NULL};
    tile.columns = (int)usw_min(array_columns(args) - tile.first_column, tile_width(args));
    tile_place place = place_of_thread(args, tile.columns);
    share_cursor at = {place, share[0].segment, nothing(), share[0].is_inside && place.first == 0};
    for (int ended = 0;; tile.first_row += tile.rows) {
        /* After a tile with many ends, the next segment is unlikely to be worth a look. */
        if (ended <= 1 && HAS_TEAMS)
            fold_open_segment(args, &tile, &at);
        if (tile.first_row >= share[1].row && at.segment >= share[1].segment)
            break;
        tile.rows = (int)usw_min(share[1].row - tile.first_row, args->tiling.rows);
        ended = reduce_one_tile(args, &tile, &at, place);
    }
    if (!args->states.words)
        return;
    if (at.place.first == 0 && !place.is_idle)
        edge_sums(args, 1)[place.column] = plain_sum(at.sum);
    sync_block();
    join_shares(args, &tile, band);
}

/* Returns the block's ticket. */
DEVICE tile_ticket reduce_by_shares(const reduce_args *args)
{
    reduce_notes *notes = block_notes();
    open_bulk_loads(&notes->loads);
    uint32_t turn = take_turn(&args->states, args->draws_early, &notes->ticket).number;
    uint32_t strips = COLUMNS ? (uint32_t)args->tiling.strips : 1;
    /* Rows and whole arrays with no `live` find their shares while the previous kernel ends. */
    const segment_source *source = &args->cut.source;
    bool is_known = source->cut != USW_BY_OFFSETS && !source->live;
    if (!is_known)
        await_previous_kernel();
    rank_summary whole;
    if (find_whole(args, &whole)) {
        find_share(args, &whole, (int)(turn / strips));
        sync_block();
        if (is_known)
            await_previous_kernel();
        reduce_share(args, (int)(turn / strips), (int)(turn % strips));
    }
    return notes->ticket;
}

KERNEL(reduce_shares, reduce_args, REDUCE_THREADS, REDUCE_BLOCKS_PER_SM(sizeof(item), COLUMNS))
{
    warm_arguments(args, sizeof *args, REDUCE_WARPS, block_notes()->warp_counts + warp_index());
    tile_ticket ticket = {(uint32_t)block_index(), 0};
    if (!HAS_TEAMS || !args->tiling.has_teams || !reduce_in_teams(args, &ticket))
        ticket = reduce_by_shares(args);
    end_turn(&args->states, ticket);
}

#if COLUMNS && !defined USER_MAP
/* Where rows and columns are so many that they alone fill the GPU, a thread walks down each column
 * of each row segment, straight from global memory. */
KERNEL(walk_columns, reduce_args, REDUCE_THREADS, 4)
{
    if (!IS_COMMON)
        return;
    const segment_source *source = &args->cut.source;
    int64_t at = (int64_t)block_index() * REDUCE_THREADS + thread_index();
    await_previous_kernel();
    if (at >= source->count * args->columns)
        return;
    int64_t segment = source->count > 1 ? at / args->columns : 0, first = segment * source->length;
    int count = (int)source->length;
    stretch batches = {args->in + ((first - segment) * args->columns + at) * args->value_bytes,
                       first, args->columns, count & -REDUCE_WALK_BATCH};
    stretch rest = {batches.first + batches.count * args->columns * args->value_bytes,
                    first + batches.count, args->columns, count - batches.count};
    carry sum = fold_values(args, nothing(), batches, REDUCE_WALK_BATCH, true);
    write_result(args, segment, at, fold_values(args, sum, rest, REDUCE_BATCH, false));
}
#endif
