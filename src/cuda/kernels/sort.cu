/* The sort's two main kernels, for keys of up to KEY_BITS bits.
 *
 * Every pass is the same: a block gathers a tile of keys, sorts their positions, and moves the
 * items. The tiles of a merge pass gather a piece from each run, in run order, so the sort stays
 * stable; `split_tiles` has found the pieces. */
#define PERSISTENT_KERNEL
#include "cuda/kernels/sort_heads.h"
#include "cuda/kernels/sort_merge.h"
#include "cuda/kernels/sort_split.h"
#include "cuda/kernels/sort_write.h"

/* Tiles tend to be alike, so a block starts with the method that its last two both needed. */
DEVICE void choose_method(const sort_args *args, method_history *history)
{
    sort_method method = (sort_method)usw_min(history->last, history->before_last);
    history->before_last = history->last;
    /* The tiles of a merge each hold a different part of the range. */
    history->has_quantiles |= args->pass == 0 && history->last == BY_NEW_QUANTILES;
    if (++history->tiles % METHOD_RETRY_TILES == 0)
        method = BY_RANGE;
    history->first = (uint8_t)(method == BY_NEW_QUANTILES ? BY_KEPT_QUANTILES : method);
}

/* Fills the entries bin by bin, or returns false. */
DEVICE bool try_bins(const sort_args *args, tile_memory *memory, const thread_run *run, int count,
                     bool by_value, word sampled_key, word quantiles[KEPT_WORDS])
{
    binning_tables *tables = &memory->work.tables;
    int method = memory->history.first;
    uint32_t bins[RUN];
    if (method != BY_RANGE ||
        !make_bins(tables, run, count, by_value ? MAP_VALUES : MAP_RANKS, LINEAR_CROWDING, bins)) {
        method =
            usw_max(method, memory->history.has_quantiles ? BY_KEPT_QUANTILES : BY_NEW_QUANTILES);
        NO_UNROLL for (;; method++)
        {
            if (method == BY_MERGING) {
                if (thread_index() == 0)
                    memory->history.last = BY_MERGING;
                return false;
            }
            if (method == BY_KEPT_QUANTILES)
                restore_quantiles(tables, quantiles);
            else
                build_quantiles(tables, tile_rank(args, sampled_key), quantiles);
            uint32_t crowding = method == BY_KEPT_QUANTILES ? LINEAR_CROWDING : SAMPLED_CROWDING;
            if (make_bins(tables, run, count, MAP_QUANTILES, crowding, bins))
                break;
        }
    }
    if (thread_index() == 0)
        memory->history.last = (uint8_t)method;
    scatter_to_bins(memory, run, bins);
    return true;
}

/* A block's first job is its own index. There are tickets only if some block needs a second. */
DEVICE uint32_t draw_ticket(const sort_args *args, const pass_work *work)
{
    uint32_t blocks = (uint32_t)grid_blocks();
    if (work->long_tiles + work->short_packs <= blocks)
        return blocks;
    return blocks + atomic_count(&args->map.verdict->counters[TICKETS + args->pass]);
}

/* What a thread learns of a tile while sorting it. */
typedef struct {
    thread_run run;
    uint32_t found;
    int payload_shift;
} sorted_tile;

/* Leaves the tile's entries in the work area, and any payload staged. */
DEVICE void sort_entries(const sort_args *args, tile_memory *memory, const tile_job *job,
                         word quantiles[KEPT_WORDS], sorted_tile *tile)
{
    binning_tables *tables = &memory->work.tables;
    thread_run *run = &tile->run;
    int count = job->count;
    const char *keys = stage_keys(args, job, memory->staging);
    clear_counters(tables, count);
    if (thread_index() == SORT_THREADS - WARP)
        memory->ticket = draw_ticket(args, &memory->pass);
    bool needs_bins = find_segments(args, memory, job, run);

    uint32_t found = starts_gap(args, job, run->heads) ? FOUND_GAP : 0;
    if (run->active)
        found |= read_ranks(args, keys, run->ranks);
    found |= find_fall(args, keys, run);
    word sampled_key = read_key(keys, (int)args->keys.bytes, sample_position(count));
    rank_bounds bounds = {0, 0};
    if (needs_bins)
        bounds = scan_bounds(run, tables);
    tile->found = share_findings(memory, found);
    tile->payload_shift = stage_payload(args, memory, job, run, tile->found);

    if (needs_bins && tile->found & FOUND_FALL) {
        bool by_value = write_extents(args, run, bounds, tables);
        if (!try_bins(args, memory, run, count, by_value, sampled_key, quantiles)) {
            merge_sort_tile(&memory->work.entries, run, count);
            tile->found &= ~(uint32_t)FOUND_FALL;
        }
    } else if (run->active) {
        entry entries[RUN];
        entries_of_run(run, entries);
        store_run(&memory->work.entries, entries);
    }
    end_entries(memory, count);
    await_copies();
    sync_block();
}

/* One warp does this. Tiles of segments that need no more merging are passed over. */
DEVICE void find_job(const sort_args *args, const pass_work *work, uint32_t id, tile_job *job)
{
    NO_UNROLL while (!describe_job(args, work, id, job)) id =
        warp_read(lane_index() == 0 ? draw_ticket(args, work) : 0, 0);
}

KERNEL(sort_tiles, sort_args, SORT_THREADS, SORT_BLOCKS_PER_SM)
{
    tile_memory *memory = (tile_memory *)shared_memory();
    clear_heads(memory);
    await_previous_kernel();
    if (warp_index() == WARPS - 1) {
        pass_work work = work_of_pass(args);
        find_job(args, &work, (uint32_t)block_index(), &memory->jobs[0]);
        if (lane_index() == 0) {
            method_history fresh = {BY_RANGE, BY_RANGE, BY_RANGE, 0, false};
            memory->history = fresh;
            memory->pass = work;
        }
    }
    word quantiles[KEPT_WORDS] = {0};
    for (int turn = 0;; turn ^= 1) {
        sync_block();
        const tile_job *job = &memory->jobs[turn];
        if (job->count == 0)
            return;
        sorted_tile tile = {{{0}, 0, 0, false, false}, 0, 0};
        sort_entries(args, memory, job, quantiles, &tile);
        int first_chunk = warp_index();
        if (warp_index() == WARPS - 1) {
            find_job(args, &memory->pass, memory->ticket, &memory->jobs[turn ^ 1]);
            prefetch_job(args, &memory->jobs[turn ^ 1]);
            if (lane_index() == 0)
                choose_method(args, &memory->history);
            first_chunk = take_chunk(memory);
        }
        write_tile(args, memory, job, tile.found, tile.payload_shift, first_chunk);
        if (moves_later(args, job, tile.found))
            move_the_rest(args, memory, job, &tile.run, tile.found);
    }
}

KERNEL(split_tiles, sort_args, SPLIT_THREADS, SPLIT_BLOCKS_PER_SM)
{
    enum { SPLIT_WARPS = SPLIT_THREADS / WARP };
    await_previous_kernel();
    pass_work work = work_of_pass(args);
    uint32_t id = (uint32_t)(block_index() * SPLIT_WARPS + warp_index());
    for (; id < work.long_tiles; id += (uint32_t)grid_blocks() * SPLIT_WARPS)
        split_for_tile(args, work.end, id);
}
