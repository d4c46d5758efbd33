/* Finds, for a rank in a group of sorted runs, how many items of each run come before it.
 *
 * A warp looks at every `stride`-th item of each run, and holds the invariant that the samples it
 * has taken are the least ones, by key and then run. Halving the stride costs one load per run.
 * Single samples are then taken or given back until their number is what the rank implies, which
 * at stride 1 is the exact answer.
 *
 * Each run's samples are shifted by a different phase, as if it began with that many items of
 * minus infinity. Whatever the keys, a run then hides half a stride on average, so a round needs
 * about sqrt(runs) / 2 single steps, and never more than there are runs. */
#ifndef UPSWEEP_KERNELS_SORT_SPLIT_H
#define UPSWEEP_KERNELS_SORT_SPLIT_H

#include "cuda/kernels/sort_groups.h"

enum { RUNS_PER_LANE = (MAX_FAN_IN + WARP - 1) / WARP, NO_RUN = MAX_FAN_IN + WARP };

typedef struct {
    int taken, length; /* `taken` is negative while only the imagined items are */
    word last, next;   /* the samples on either side, where they exist */
} run_cursor;

typedef struct {
    const sort_args *args;
    const char *keys;
    int run_items, stride;
    int per_lane; /* a constant, so that few runs cost little */
    run_cursor cursors[RUNS_PER_LANE];
} run_splitter;

typedef struct {
    word rank;
    uint32_t run;
} run_sample;

DEVICE word sample_at(const run_splitter *state, int i, int at)
{
    if ((uint32_t)at >= (uint32_t)state->cursors[i].length)
        return 0;
    int64_t run = i * WARP + lane_index();
    return read_rank(state->args, state->keys, run * state->run_items + at);
}

/* The least sample not taken or, with everything complemented, the greatest one taken. */
DEVICE run_sample edge_sample(const run_splitter *state, bool untaken)
{
    run_sample best = {WORD_MAX, UINT32_MAX};
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < state->per_lane; i++)
    {
        const run_cursor *cursor = &state->cursors[i];
        uint32_t run = (uint32_t)(i * WARP + lane_index());
        word rank = untaken ? cursor->next : ~cursor->last;
        bool exists = untaken ? cursor->taken + state->stride <= cursor->length : cursor->taken > 0;
        run = untaken ? run : NO_RUN - run;
        if (exists && (rank < best.rank || (rank == best.rank && run < best.run))) {
            best.rank = rank;
            best.run = run;
        }
    }
    word rank = warp_least(best.rank);
    uint32_t run = warp_min(best.rank == rank ? best.run : UINT32_MAX);
    run_sample edge = {untaken ? rank : ~rank, untaken || run == UINT32_MAX ? run : NO_RUN - run};
    return edge;
}

/* Takes one sample, or gives one back. False if there is none. */
DEVICE bool step_split(run_splitter *state, bool take)
{
    uint32_t run = edge_sample(state, take).run;
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < state->per_lane; i++)
    {
        run_cursor *cursor = &state->cursors[i];
        if (run != (uint32_t)(i * WARP + lane_index()))
            continue;
        if (take) {
            cursor->taken += state->stride;
            cursor->last = cursor->next;
            cursor->next = sample_at(state, i, cursor->taken + state->stride - 1);
        } else {
            cursor->taken -= state->stride;
            cursor->next = cursor->last;
            cursor->last = sample_at(state, i, cursor->taken - 1);
        }
    }
    return run != UINT32_MAX;
}

/* Returns how many of the new samples fall among the taken ones. */
DEVICE int halve_stride(run_splitter *state)
{
    run_sample greatest = edge_sample(state, false);
    state->stride /= 2;
    word middles[RUNS_PER_LANE];
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < state->per_lane; i++) middles[i] =
        sample_at(state, i, state->cursors[i].taken + state->stride - 1);
    uint32_t taken = 0;
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < state->per_lane; i++)
    {
        run_cursor *cursor = &state->cursors[i];
        int end = cursor->taken + state->stride;
        bool less =
            middles[i] < greatest.rank ||
            (middles[i] == greatest.rank && (uint32_t)(i * WARP + lane_index()) < greatest.run);
        if (end <= 0 || (end <= cursor->length && greatest.run != UINT32_MAX && less)) {
            cursor->taken = end;
            cursor->last = middles[i];
            taken++;
        } else {
            cursor->next = middles[i];
        }
    }
    return (int)warp_sum(taken);
}

DEVICE void split_runs(const sort_args *args, const char *keys, const run_group *group,
                       int per_lane, uint32_t *splits)
{
    int stride_bits = 32 - leading_zeros((uint32_t)group->run_items - 1);
    run_splitter state = {args, keys, group->run_items, 1 << stride_bits, per_lane, {{0, 0, 0, 0}}};
    uint32_t phases_high = 0, phases_low = 0;
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < per_lane; i++)
    {
        int run = i * WARP + lane_index();
        uint32_t phase = run < group->runs ? scramble((uint32_t)run) >> (32 - stride_bits) : 0;
        state.cursors[i].taken = -(int)phase;
        state.cursors[i].length = run_length(group, run);
        state.cursors[i].next = sample_at(&state, i, state.stride - (int)phase - 1);
        phases_high += phase >> 16;
        phases_low += phase & 0xffff;
    }
    int64_t wanted = group->rank + ((int64_t)warp_sum(phases_high) << 16) + warp_sum(phases_low);
    for (;; stride_bits--) {
        int64_t hidden = (int64_t)group->runs * (state.stride - 1) / 2;
        int steps = (int)((wanted - hidden + state.stride / 2) >> stride_bits);
        for (; steps > 0 && step_split(&state, true); steps--)
            wanted -= state.stride;
        for (; steps < 0 && step_split(&state, false); steps++)
            wanted += state.stride;
        if (stride_bits == 0)
            break;
        int taken = halve_stride(&state);
        wanted -= (int64_t)taken * state.stride;
    }
    UNROLL for (int i = 0; i < RUNS_PER_LANE && i < per_lane; i++)
    {
        if (i * WARP + lane_index() < group->runs)
            splits[i * WARP + lane_index()] = (uint32_t)state.cursors[i].taken;
    }
}

/* One warp finds where long tile `id` begins in each of its runs. */
DEVICE void split_for_tile(const sort_args *args, int64_t end, uint32_t id)
{
    long_tile tile = find_long_tile(args, end, id);
    if (tile.plan.merges < args->pass)
        return;
    run_group group = group_of_tile(&tile, args->pass);
    if (group.rank == 0)
        return;
    const char *keys = args->keys.at[buffer_after_pass(tile.plan, args->pass - 1)] +
                       group.begin * args->keys.bytes;
    uint32_t *splits = args->splits + (int64_t)id * args->split_stride;
    if (group.runs <= WARP)
        split_runs(args, keys, &group, 1, splits);
    else
        split_runs(args, keys, &group, RUNS_PER_LANE, splits);
}

#endif
