/* The sort's two main kernels, for keys of up to KEY_BITS bits.
 *
 * Every pass is the same: a block gathers a tile of keys, sorts their positions, and moves the
 * items. The tiles of a merge pass gather a piece from each run, in run order, so the sort stays
 * stable; `split_tiles` has found the pieces. */
#define PERSISTENT_KERNEL
#include "cuda/kernels/sort_heads.h"
#include "cuda/kernels/sort_jobs.h"
#include "cuda/kernels/sort_merge.h"
#include "cuda/kernels/sort_move.h"
#include "cuda/kernels/sort_split.h"

/* Tiles tend to be alike, so a block starts with the method that its last two both needed. */
typedef struct {
    uint32_t recent; /* two bits a tile */
    uint32_t tiles;
} method_history;

DEVICE sort_method first_method(method_history *history)
{
    if (++history->tiles % METHOD_RETRY_TILES == 0)
        return BY_LINEAR_BINS;
    return (sort_method)usw_min(history->recent & 3, history->recent >> 2 & 3);
}

/* Returns the method that filled the entries, or BY_MERGING if none did. */
DEVICE sort_method try_bins(const sort_args *args, tile_memory *memory, const char *keys,
                            const thread_run *run, int count, method_history *history)
{
    sort_method method = first_method(history);
    NO_UNROLL for (; method < BY_MERGING; method = (sort_method)(method + 1))
    {
        if (method == BY_SAMPLED_BINS)
            build_quantiles(args, keys, count, &memory->work.tables);
        if (scatter_to_bins(memory, run, count, method))
            break;
    }
    history->recent = history->recent << 2 | method;
    return method;
}

DEVICE void sort_positions(const sort_args *args, tile_memory *memory, const char *keys,
                           thread_run *run, int count, method_history *history,
                           const tile_job *next, uint32_t moves[STRIPES])
{
    tile_survey survey = survey_tile(args, keys, run, &memory->work.tables);
    if (thread_index() < (int)(sizeof memory->heads / sizeof *memory->heads))
        memory->heads[thread_index()] = 0;
    prefetch_plane(&args->keys, next);

    if (!survey.unsorted) {
        UNROLL for (int i = 0; i < STRIPES; i++)
        {
            int slot = i * SORT_THREADS + thread_index();
            moves[i] = slot < count ? make_move(slot, (uint32_t)slot) : NO_MOVE;
        }
        return;
    }
    if (!survey.has_long_segment) {
        entry entries[RUN];
        if (run->active) {
            entries_of_run(run, entries);
            store_run(&memory->work.entries, entries);
        }
    } else if (try_bins(args, memory, keys, run, count, history) == BY_MERGING) {
        merge_sort_tile(&memory->work.entries, run, count, moves);
        sync_block();
        return;
    }
    rank_in_bins(&memory->work.entries, count, moves);
    sync_block();
}

/* A block's first job is its own index. There are tickets only if some block needs a second. */
DEVICE uint32_t draw_ticket(const sort_args *args, const pass_work *work)
{
    uint32_t blocks = (uint32_t)grid_blocks();
    if (thread_index() != SORT_THREADS - WARP || work->long_tiles + work->short_packs <= blocks)
        return blocks;
    return blocks + atomic_add(&args->map.verdict->counters[TICKETS + args->pass], 1);
}

KERNEL(sort_tiles, sort_args, SORT_THREADS, SORT_BLOCKS_PER_SM)
{
    tile_memory *memory = (tile_memory *)shared_memory();
    if (thread_index() < (int)(sizeof memory->heads / sizeof *memory->heads))
        memory->heads[thread_index()] = 0;
    await_previous_kernel();
    bool describes = warp_index() == WARPS - 1;
    uint32_t ticket = 0;
    if (describes) {
        pass_work work = work_of_pass(args);
        ticket = draw_ticket(args, &work);
        describe_job(args, &work, (uint32_t)block_index(), &memory->jobs[0]);
        if (lane_index() == 0)
            memory->pass = work;
    }
    method_history history = {0, 0};
    for (int turn = 0;; turn ^= 1) {
        sync_block();
        const tile_job *job = &memory->jobs[turn];
        int count = job->count;
        if (count < 0)
            return;
        const char *keys = count ? stage(&args->keys, job, 0, memory->keys) : NULL;
        if (describes) {
            describe_job(args, &memory->pass, warp_read(ticket, 0), &memory->jobs[turn ^ 1]);
            ticket = draw_ticket(args, &memory->pass);
        }
        if (count == 0)
            continue;
        prefetch_plane(&args->values, job);
        prefetch_plane(&args->indices, job);
        if (job->packed && args->cut == USW_BY_OFFSETS)
            mark_offsets(args, job, memory->heads);
        clear_counters(&memory->work.tables, count);
        await_copies();
        sync_block();

        thread_run run = {{0}, heads_of_run(args, job, memory->heads), 0, run_begin() <= count};
        uint32_t moves[STRIPES];
        sort_positions(args, memory, keys, &run, count, &history, &memory->jobs[turn ^ 1], moves);
        move_tile(args, memory, job, &run, keys, moves);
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
