/* Stream compaction in one pass, for select and runs. A block turns its tile into a bit for each
 * row that is kept, counts the bits, lists their rows, learns by decoupled look-back (Merrill and
 * Garland, "Single-pass Parallel Prefix Scan with Decoupled Look-back", 2016) where they go, and
 * gathers them there. No type matters but that of the flags or keys, so this is the only kernel.
 *
 * In place, a tile's output covers the input of earlier tiles. Each therefore has its items in
 * shared memory before it publishes its count, and the look-back shows that all of them have.
 *
 *     | notes | flags or keys, and then the list of rows | (items) |
 *
 * The definitions are USER_EQUALITY, or those of a C++ caller's rule; see rule.h. */
#include "cuda/block/block_sum.h"
#include "cuda/compact/write.h"
#ifdef USER_WAYS
#include "cuda/compact/rule.h"
#endif

DEVICE int mark_bytes(const compact_args *args)
{
    return args->format.bytes * args->format.parts;
}

/* Returns where row 0's flag or key will stand. Keys bring the one before the tile with them. The
 * first wait depends on the addresses, so that they are worked out while the previous kernel ends.
 */
DEVICE const char *load_marks(const compact_args *args, const compact_tile *tile)
{
    int bytes = mark_bytes(args), earlier = args->finds_runs ? bytes : 0;
#ifdef USER_WAYS
    earlier = USER_EARLIER * bytes;
    if (!USER_COPIES) {
        await_previous_kernel();
        return (char *)shared_memory() + args->marks_at;
    }
#endif
    line_copy copy = plan_lines((char *)shared_memory() + args->marks_at, args->marks,
                                args->cut.source.n * bytes, first_row(args, tile) * bytes,
                                tile->to * bytes, earlier);
    if (copy.bytes)
        await_previous_only();
    const char *marks = copy_lines(&tile_notes()->loads, copy);
    await_previous_kernel();
    return marks;
}

DEVICE void load_items(const compact_args *args, const compact_tile *tile)
{
    char *shared = (char *)shared_memory() + args->items_at;
    int bytes = args->tiling.strip_bytes;
    if (args->tiling.strips > 1)
        copy_strip(shared, bytes, items_in_array(args, tile), tile->to, COMPACT_THREADS);
    else
        copy_lines(&tile_notes()->loads,
                   plan_lines(shared, args->in, args->cut.source.n * bytes,
                              first_row(args, tile) * bytes, tile->to * bytes, 0));
}

DEVICE void prefetch_band(const compact_args *args, int band)
{
    if (band + 1 < args->tiling.bands) {
#ifdef USER_WAYS
        user_prefetch((int64_t)band * args->tiling.rows, args->tiling.rows);
#else
        int bytes = args->tiling.rows * mark_bytes(args);
        prefetch_l2(args->marks + (int64_t)band * bytes, (uint32_t)bytes);
#endif
    }
    prefetch_states(&args->states, band);
}

DEVICE chain chain_of_tile(const compact_args *args, const compact_tile *tile)
{
    return chain_of(&args->states, tile->strip, tile->band, tile_notes()->ticket.epoch);
}

DEVICE bool needs_last_head(const compact_args *args)
{
#ifdef USER_WAYS
    return USER_MEASURES;
#else
    return args->lengths_out;
#endif
}

DEVICE bool lists_rejects(const compact_args *args)
{
#ifdef USER_WAYS
    return USER_WAYS > 1;
#else
    return args->rejected_out;
#endif
}

DEVICE void note_last_head(uint32_t own, int first)
{
    uint32_t last = warp_max(own ? (uint32_t)(first + last_bit(own)) : 0);
    if (lane_index() == 0)
        tile_notes()->last_heads[warp_index()] = (uint16_t)last;
}

/* The last warp calls this, after a barrier. Returns what it has published. */
DEVICE carry publish_count(const compact_args *args, const compact_tile *tile, int kept,
                           int seconds)
{
    item own = {(uint64_t)kept, (uint64_t)seconds};
    if (needs_last_head(args) && kept)
        own.other = (uint64_t)first_row(args, tile) +
                    warp_max(tile_notes()->last_heads[lane_index() % COMPACT_WARPS]);
    chain links = chain_of_tile(args, tile);
    if (lane_index() == 0)
        publish_tile(&links, carry_of(own, tile->band == 0));
    return carry_of(own, tile->band == 0);
}

/* What the earlier tiles keep. `own` counts only in the last warp. Has a barrier. */
DEVICE item kept_before(const compact_args *args, const compact_tile *tile, carry own)
{
    if (!args->states.words || tile->band == 0) {
        sync_block();
        return neutral();
    }
    chain links = chain_of_tile(args, tile);
    if (args->at_once) {
        tile_prefix before =
            look_back_at_once(NULL, &links, COMPACT_WARPS, tile_notes()->of_groups);
        return join(before.groups, before.tiles).value;
    }
    if (warp_index() == COMPACT_WARPS - 1) {
        item before = prefix_before(NULL, &links, own).value;
        if (lane_index() == 0)
            tile_notes()->before = before;
    }
    sync_block();
    return tile_notes()->before;
}

/* Returns how many items this tile and the earlier ones keep. */
DEVICE int64_t compact_rows(const compact_args *args, compact_tile *tile)
{
    compact_notes *notes = tile_notes();
    const char *marks = load_marks(args, tile);
    if (!HAS_RULE && tile->is_loaded && !args->finds_runs)
        load_items(args, tile);
    if (args->tiles_ahead && tile->strip == 0 && thread_index() == COMPACT_THREADS - 1)
        prefetch_band(args, tile->band + args->tiles_ahead);
    if (cuts_runs(args))
        mark_boundaries(args, tile);
    int first = thread_index() * args->tiling.run;
    uint32_t inside = own_rows(args, tile);
#ifdef USER_WAYS
    marks = shared_pointer(address_in_shared((void *)marks)); /* or each use works it out again */
    if (USER_GATHERS || USER_TESTS_EARLY)
        gather_tile(args, tile, marks);
    await_loads(&notes->loads);
    row_ways ways = test_by_rule(args, tile, marks, inside);
    uint32_t own = ways.kept, second = ways.second;
#else
    await_loads(&notes->loads);
    uint32_t own = own_flags(args, tile, marks, inside), second = 0;
#endif

    /* The counts of a second way are summed in the same words, as their high halves. */
    uint32_t below =
        start_block_sum(notes->warp_counts, (uint32_t)(count_bits(own) | count_bits(second) << 16));
    if (needs_last_head(args))
        note_last_head(own, first);
    sync_block();
    uint32_t all = sum_of_warps(notes->warp_counts, COMPACT_WARPS);
    int seconds = HAS_SECOND_WAY ? (int)(all >> 16) : 0, kept = (int)all - (seconds << 16);
    carry published = nothing();
    if (args->states.words && warp_index() == COMPACT_WARPS - 1)
        published = publish_count(args, tile, kept, seconds);
    bool loads_late = !HAS_RULE && args->dense && kept >= args->dense;
    if (loads_late)
        load_items(args, tile);
    below += sum_of_warps(notes->warp_counts, warp_index());
    int second_rank = HAS_SECOND_WAY ? (int)(below >> 16) : 0,
        rank = (int)below - (second_rank << 16);
    list_flags(tile_list() + rank, own, first);
    if (HAS_SECOND_WAY)
        list_flags(tile_list() + kept + second_rank, second, first);
    if (lists_rejects(args))
        list_flags(tile_list() + kept + seconds + usw_max(first - tile->from, 0) - rank -
                       second_rank,
                   inside & ~(own | second), first);
    if (!HAS_RULE && args->finds_runs && thread_index() == 0)
        tile_list()[kept] = (uint16_t)tile->to;
    if (args->ranks.entries)
        share_flags(args, own, rank);
    item earlier = kept_before(args, tile, published);
    int64_t before = (int64_t)earlier.count;
    if (loads_late)
        await_loads(&notes->loads);
    tile->is_loaded |= loads_late;

    if (args->ranks.entries && tile->strip == 0)
        write_ranks(args, tile, before);
#ifdef USER_WAYS
    write_by_rule(args, tile, marks, earlier, kept, seconds);
#else
    write_items(args, tile, before, kept);
    if ((args->indices_out || args->lengths_out) && tile->strip == 0)
        write_indices(args, tile, earlier, kept);
#endif
    return before + kept;
}

KERNEL(compact_tiles, compact_args, COMPACT_THREADS, COMPACT_BLOCKS_PER_SM)
{
    compact_notes *notes = tile_notes();
    warm_arguments(args, sizeof *args, COMPACT_WARPS, notes->warp_counts + warp_index());
    open_bulk_loads(&notes->loads);
    if (cuts_runs(args) || args->ranks.entries)
        clear_flags(notes->flags, args->tiling.rows, whole_block());
    tile_ticket ticket = take_turn(&args->states, args->draws_early, &notes->ticket);
    compact_tile tile = tile_of_ticket(args, ticket.number);
    if (is_clipped(args))
        await_previous_kernel();
    bool is_bad = false, has_rows = clip_tile(args, &tile, &is_bad);
    int64_t count = has_rows ? compact_rows(args, &tile) : -1;
    if (thread_index() == COMPACT_THREADS - 1 &&
        (has_rows ? tile.is_last && tile.strip == 0 : is_bad && ticket.number == 0))
        conclude(args, count);
    end_turn(&args->states, notes->ticket);
}

#ifndef USER_WAYS
/* A segment's new offset is the rank of its old one. Any number of them may lie in one tile, so
 * they have a kernel of their own. */
KERNEL(rank_segments, compact_args, COMPACT_THREADS, COMPACT_BLOCKS_PER_SM)
{
    await_previous_kernel();
    rank_summary summary = *args->ranks.summary;
    int64_t last = summary.count < 0 ? -1 : live_segments(&args->cut.source);
    UNROLL_BY(2)
    for (int64_t segment = (int64_t)block_index() * COMPACT_THREADS + thread_index();
         segment <= last; segment += (int64_t)grid_blocks() * COMPACT_THREADS) {
        int64_t rank =
            rank_of_item(&args->ranks, &summary, segment_start(&args->cut.source, segment));
        write_bits(args->segment_offsets_out, args->index_bytes, segment, (uint64_t)rank);
    }
}
#endif
