/* The first look at a tile's keys: whether they need sorting, and each segment's range of ranks. */
#ifndef UPSWEEP_KERNELS_SORT_SURVEY_H
#define UPSWEEP_KERNELS_SORT_SURVEY_H

#include "cuda/kernels/sort_tile.h"

/* Adding this rounds a small float to an integer, which is then the low bits of the sum. */
#define ROUNDER 12582912.0f

DEVICE void read_keys(word keys[RUN], const char *staged, int key_bytes)
{
    UNROLL for (int i = 0; i < RUN; i++) keys[i] = read_key(staged, key_bytes, run_begin() + i);
}

DEVICE void read_ranks(const sort_args *args, const char *staged, word ranks[RUN])
{
    if (KEY_BITS == 64 || args->keys.bytes == 4)
        read_keys(ranks, staged, 4);
    else if (args->keys.bytes == 2)
        read_keys(ranks, staged, 2);
    else
        read_keys(ranks, staged, 1);
    if ((word)args->order.sign) {
        UNROLL for (int i = 0; i < RUN; i++) ranks[i] = rank_of_kind(args, true, ranks[i]);
    } else {
        UNROLL for (int i = 0; i < RUN; i++) ranks[i] = rank_of_kind(args, false, ranks[i]);
    }
}

DEVICE rank_bounds join_bounds(rank_bounds a, rank_bounds b)
{
    rank_bounds both = {usw_min(a.least, b.least), usw_min(a.not_greatest, b.not_greatest)};
    return both;
}

typedef struct {
    rank_bounds before_first_head, from_last_head;
    bool falls;
} run_summary;

DEVICE run_summary summarize_run(const word ranks[RUN], uint32_t heads, word previous)
{
    run_summary summary = {{WORD_MAX, WORD_MAX}, {WORD_MAX, WORD_MAX}, false};
    uint32_t first_head = heads & -heads;
    word least = WORD_MAX, greatest = 0, early_least = WORD_MAX, early_greatest = 0;
    UNROLL for (int i = 0; i < RUN; i++)
    {
        bool head = heads >> i & 1;
        if (first_head >> i & 1) {
            early_least = least;
            early_greatest = greatest;
        }
        summary.falls |= !head && ranks[i] < previous;
        previous = ranks[i];
        least = head ? ranks[i] : usw_min(least, ranks[i]);
        greatest = head ? ranks[i] : usw_max(greatest, ranks[i]);
    }
    summary.before_first_head.least = early_least;
    summary.before_first_head.not_greatest = ~early_greatest;
    summary.from_last_head.least = least;
    summary.from_last_head.not_greatest = ~greatest;
    return summary;
}

DEVICE rank_bounds bounds_from_below(rank_bounds mine, int distance)
{
    rank_bounds below = {word_from_below(mine.least, distance),
                         word_from_below(mine.not_greatest, distance)};
    return below;
}

/* The highest set bit, or 0 if there is none. */
DEVICE int last_bit(uint32_t bits)
{
    return 31 - leading_zeros(bits | 1);
}

DEVICE void write_spreads(binning_tables *tables, int start, int length, rank_bounds bounds)
{
    float last = (float)(length - 1),
          ranks = (float)(word)(~bounds.not_greatest - bounds.least) + 1;
    segment_spread spread = {bounds.least, last / ranks, 1 / (float)length, ROUNDER + (float)start};
    tables->spreads[BY_LINEAR_BINS][(uint32_t)start / RUN] = spread;
    spread.scale = last * (1.0f / (SORT_THREADS + 1));
    tables->spreads[BY_SAMPLED_BINS][(uint32_t)start / RUN] = spread;
}

typedef struct {
    bool unsorted, has_long_segment;
} tile_survey;

/* Fills in `run->entering`, and the spreads of the segments that leave a thread's run. Bounds are
 * scanned forward, so the thread that holds the next head is the one that knows a segment whole. */
DEVICE tile_survey survey_tile(const sort_args *args, const char *staged, thread_run *run,
                               binning_tables *tables)
{
    uint32_t head_lanes = warp_ballot(run->heads);
    run_summary summary = {{0, 0}, {0, 0}, false};
    if (run->active) {
        word previous = read_rank(args, staged, usw_max(run_begin() - 1, 0));
        read_ranks(args, staged, run->ranks);
        summary = head_lanes ? summarize_run(run->ranks, run->heads, previous)
                             : summarize_run(run->ranks, 0, previous);
    }

    int lane = lane_index(), last_head = run_begin() + last_bit(run->heads);
    int reach = lane - last_bit(head_lanes << (31 - lane) >> (31 - lane));
    rank_bounds bounds = summary.from_last_head;
    UNROLL for (int distance = 1; distance < WARP; distance *= 2)
    {
        rank_bounds below = bounds_from_below(bounds, distance);
        if (distance <= reach)
            bounds = join_bounds(bounds, below);
    }
    int warp_start = (int)warp_read((uint32_t)last_head, last_bit(head_lanes));
    if (lane == WARP - 1) {
        tables->warp_bounds[warp_index()] = bounds;
        tables->warp_starts[warp_index()] = head_lanes ? warp_start : 0;
    }
    uint32_t earlier_heads = head_lanes & ((1U << lane) - 1);
    run->entering = (int)warp_read((uint32_t)last_head, last_bit(earlier_heads));
    bounds = bounds_from_below(bounds, 1);
    bounds = lane ? join_bounds(bounds, summary.before_first_head) : summary.before_first_head;

    tile_survey survey = {sync_block_any(summary.falls), false};

    bool earlier_warp = lane < warp_index();
    int start = (int)warp_max(earlier_warp ? (uint32_t)tables->warp_starts[lane] : 0);
    rank_bounds carried = {WORD_MAX, WORD_MAX};
    if (earlier_warp && start < (lane + 1) * WARP * RUN)
        carried = tables->warp_bounds[lane];
    carried.least = warp_least(carried.least);
    carried.not_greatest = warp_least(carried.not_greatest);
    if (!earlier_heads) {
        run->entering = start;
        bounds = join_bounds(bounds, carried);
    }
    int length = run->heads ? run_begin() + trailing_zeros(run->heads) - run->entering : 0;
    if (length)
        write_spreads(tables, run->entering, length, bounds);
    survey.has_long_segment = sync_block_any(length > DIRECT_LENGTH);
    return survey;
}

#endif
