/* A recurrence along rows that are so many that they alone keep the memory busy. A team of threads
 * walks each row, so there is no look-back, and the values stay in registers.
 *
 * In one step each thread folds a short run, the team scans those totals from the state that the
 * last step left, and each thread scans its run. The next step's loads are on their way meanwhile.
 * A team is `tiling.runs` threads, a power of two. Shared memory has an item for each warp, twice
 * over, so that a step needs only one barrier. */
#ifndef UPSWEEP_CUDA_SCAN_ROW_WALK_H
#define UPSWEEP_CUDA_SCAN_ROW_WALK_H

#include "cuda/scan/column_walk.h"

enum { RUN_VECTORS = SCAN_ROW_RUN_VECTORS };

typedef struct {
    int64_t first; /* the index of the value at which the scan starts */
    int vectors;   /* 0 for a team past the last row, which only keeps the others company */
    bool reverse, is_aligned;
} walked_row;

typedef struct {
    vector16 values[RUN_VECTORS], decay[RUN_VECTORS];
} row_run;

/* The lowest index in a vector, which is the `nth` of its row in the order of the scan. */
DEVICE int64_t index_of_vector(walked_row row, int nth)
{
    return row.reverse ? row.first + 1 - (nth + 1) * PACK_VALUES : row.first + nth * PACK_VALUES;
}

DEVICE vector16 load_vector(walked_row row, const void *array, int nth)
{
    const stored *at = (const stored *)array + index_of_vector(row, nth);
    vector16 vector = {{0}};
    if (nth < row.vectors && row.is_aligned) {
        vector = *(const vector16 *)(const void *)at;
    } else if (nth < row.vectors) {
        stored values[PACK_VALUES];
        UNROLL for (int i = 0; i < PACK_VALUES; i++) values[i] = at[i];
        memcpy(&vector, values, sizeof vector);
    }
    return vector;
}

DEVICE pack unpacked(const scan_args *args, walked_row row, vector16 vector)
{
    return read_pack(args, (const stored *)(const void *)&vector, row.reverse);
}

DEVICE vector16 packed(const scan_args *args, walked_row row, pack values)
{
    vector16 vector;
    write_pack(args, (stored *)(void *)&vector, row.reverse, values);
    return vector;
}

/* The compiler would split a plain store of a mirrored vector, which is three times as slow. */
DEVICE void store_vector(walked_row row, void *array, int nth, vector16 vector)
{
    stored *at = (stored *)array + index_of_vector(row, nth);
    if (nth < row.vectors && row.is_aligned) {
        store_streaming((vector16 *)(void *)at, vector);
    } else if (nth < row.vectors) {
        stored each[PACK_VALUES];
        memcpy(each, &vector, sizeof vector);
        UNROLL for (int i = 0; i < PACK_VALUES; i++) at[i] = each[i];
    }
}

/* A run's vectors share sectors of memory, so their stores follow each other at once. */
DEVICE void store_run(walked_row row, void *array, int nth, const vector16 *run)
{
    UNROLL for (int i = 0; i < RUN_VECTORS; i++) store_vector(row, array, nth + i, run[i]);
}

DEVICE row_run load_run(const scan_args *args, walked_row row, int nth, vector16 shared_decay)
{
    row_run run;
    UNROLL for (int i = 0; i < RUN_VECTORS; i++)
    {
        run.values[i] = load_vector(row, args->inputs[VALUES_PLANE].at, nth + i);
        run.decay[i] = IS_ADJOINT || planes_of(args) > 1
                           ? load_vector(row, args->inputs[DECAY_PLANE].at, nth + i)
                           : shared_decay;
    }
    return run;
}

DEVICE pack pass_over_vector(const scan_args *args, walked_row row, const row_run *run, int i,
                             cursor *at)
{
    pack values = unpacked(args, row, run->values[i]), decay = unpacked(args, row, run->decay[i]);
    UNROLL for (int j = 0; j < PACK_VALUES; j++) values.value[j] =
        advance(args, at, 0, values.value[j], decay.value[j], false, decay.value[j]);
    end_pack(at);
    return values;
}

/* Only the shift of a prefix matters. */
DEVICE item prefix_in_lane(item prefix, int lane)
{
    item found = neutral();
    found.shift = item_in_lane(prefix, lane).shift;
    return found;
}

/* Returns what comes before this thread's run, and moves `*state` past the whole team's. */
DEVICE item scan_team(item own, item *state, int threads, item *warp_totals)
{
    int lanes = usw_min(threads, (int)WARP), first = lane_index() & -lanes, warps = threads / WARP;
    item through = scan_by_doubling(own, first, WARP, lanes), entering = *state;
    if (warps > 1) {
        if (lane_index() == WARP - 1)
            warp_totals[warp_index()] = through;
        sync_block();
        int place = warp_index() & (warps - 1);
        item totals = warp_totals[warp_index() - place + (lane_index() & (warps - 1))];
        totals = combine(*state, scan_by_doubling(totals, 0, WARP, warps));
        item before = prefix_in_lane(totals, usw_max(place - 1, 0));
        entering = place ? before : entering;
        *state = prefix_in_lane(totals, warps - 1);
    }
    through = combine(entering, through);
    if (warps <= 1)
        *state = prefix_in_lane(through, first + lanes - 1);
    item before = prefix_in_lane(through, usw_max(lane_index() - 1, 0));
    return lane_index() > first ? before : entering;
}

/* The forward states that an adjoint's run is multiplied by. */
typedef struct {
    vector16 own[RUN_VECTORS];
    held beyond;
} run_states;

DEVICE run_states load_states(const scan_args *args, walked_row row, int nth)
{
    run_states states;
    UNROLL for (int i = 0; i < RUN_VECTORS; i++) states.own[i] =
        load_vector(row, args->adjoint.states, nth + i);
    int64_t beyond = index_of_vector(row, nth + RUN_VECTORS) + (row.reverse ? PACK_VALUES - 1 : 0);
    states.beyond =
        nth + RUN_VECTORS < row.vectors ? ((const stored *)args->adjoint.states)[beyond] : 0;
    return states;
}

/* `start` is the state beyond the row's last vector, if this is that. */
DEVICE pack times_states(const scan_args *args, walked_row row, pack results,
                         const run_states *states, int i, bool is_last, held start)
{
    pack own = unpacked(args, row, states->own[i]);
    held beyond = is_last ? start
                  : i + 1 < RUN_VECTORS
                      ? unpacked(args, row, states->own[(i + 1) % RUN_VECTORS]).value[0]
                      : states->beyond;
    UNROLL for (int j = 0; j < PACK_VALUES; j++)
    {
        held next = j + 1 < PACK_VALUES ? own.value[(j + 1) % PACK_VALUES] : beyond;
        results.value[j] = held_of_number(number_of(results.value[j]) *
                                          number_of(args->exclusive ? own.value[j] : next));
    }
    return results;
}

DEVICE void walk_row(const scan_args *args, bool reverse, bool is_aligned)
{
    int threads = args->tiling.runs, vectors = (int)(args->segments.length / PACK_VALUES);
    int64_t own = ((int64_t)block_index() * block_threads() + thread_index()) >>
                  trailing_zeros((uint32_t)threads);
    int64_t row_index = usw_min(own, args->segments.count - 1);
    walked_row row = {row_index * args->segments.length + (reverse ? args->segments.length - 1 : 0),
                      own == row_index ? vectors : 0, reverse, is_aligned};
    item state = item_of_init(has_inits(args) ? ((const stored *)args->inits)[row_index]
                                              : uniform_init(args));
    held start =
        IS_ADJOINT && args->adjoint.starts ? ((const stored *)args->adjoint.starts)[row_index] : 0;
    vector16 decay = {{0}};
    if (!IS_ADJOINT && shares_decay(args)) {
        stored each[PACK_VALUES];
        each[0] = shared_decay(args, 0);
        UNROLL for (int i = 1; i < PACK_VALUES; i++) each[i] = each[0];
        memcpy(&decay, each, sizeof decay);
    }

    int nth = (thread_index() & (threads - 1)) * RUN_VECTORS, step = threads * RUN_VECTORS,
        buffer = 0;
    row_run next = load_run(args, row, nth, decay);
    NO_UNROLL for (int left = vectors; left > 0; left -= step, nth += step)
    {
        row_run run = next;
        run_states states;
        if (IS_ADJOINT)
            states = load_states(args, row, nth);
        next = load_run(args, row, nth + step, decay);

        cursor at;
        at.sum = nothing();
        at.previous = 0;
        at.writes = at.exclusive = at.shifts = false;
        UNROLL for (int i = 0; i < RUN_VECTORS; i++) pass_over_vector(args, row, &run, i, &at);
        buffer ^= SCAN_ROW_THREADS / WARP;
        run_prefix before = {nothing(), nothing(), {nothing(), nothing()}};
        before.lanes = carry_of(
            scan_team(at.sum.value, &state, threads, (item *)shared_memory() + buffer), true);
        at = cursor_after(args, before, 0, args->exclusive);
        vector16 scanned[RUN_VECTORS], products[RUN_VECTORS];
        UNROLL for (int i = 0; i < RUN_VECTORS; i++)
        {
            pack results = pass_over_vector(args, row, &run, i, &at);
            bool is_last = nth + i + 1 == row.vectors;
            scanned[i] = packed(args, row, results);
            if (IS_ADJOINT)
                products[i] =
                    packed(args, row, times_states(args, row, results, &states, i, is_last, start));
            if (is_last && has_totals(args))
                ((stored *)args->totals)[row_index] = (stored)at.previous;
        }
        if (!IS_ADJOINT || args->out)
            store_run(row, args->out, nth, scanned);
        if (IS_ADJOINT)
            store_run(row, args->adjoint.decay_out, nth, products);
    }
}

/* The direction is a constant in the loops that matter, as choosing it for each value is dear. */
DEVICE void walk_row_group(const scan_args *args)
{
    if (!args->walks_packs)
        walk_row(args, args->reverse, false);
    else if (args->reverse)
        walk_row(args, true, true);
    else
        walk_row(args, false, true);
}

#endif
