/* Sorts a tile by spreading each segment over as many bins as it has items.
 *
 * An item's bin is an estimate of its final slot that never falls as its key, or among equal keys
 * its position, grows. The estimate is rounded, but bins only need that order: an item finds its
 * slot by comparing itself exactly with the few others in its bin. */
#ifndef UPSWEEP_KERNELS_SORT_BINS_H
#define UPSWEEP_KERNELS_SORT_BINS_H

#include "cuda/kernels/sort_quantiles.h"
#include "cuda/kernels/sort_survey.h"

/* The counter vectors of this thread, or NULL if the tile does not reach them. */
DEVICE vector16 *own_counters(binning_tables *tables, int count)
{
    int first = thread_index() * COUNTER_VECTORS;
    return first * 4 < padded_count(count) ? &tables->counters[first] : NULL;
}

DEVICE void clear_counters(binning_tables *tables, int count)
{
    vector16 *counters = own_counters(tables, count), zeros = {{0, 0, 0, 0}};
    if (counters) {
        UNROLL for (int v = 0; v < COUNTER_VECTORS; v++) counters[v] = zeros;
    }
}

DEVICE uint32_t *counter_of(binning_tables *tables, uint32_t bin)
{
    return (uint32_t *)tables->counters + bin;
}

DEVICE uint32_t rounded_bin(float estimate)
{
    uint32_t bits;
    memcpy(&bits, &estimate, sizeof bits);
    return bits & 0xffff;
}

/* A segment that lies wholly inside the run has no spread, and is a single bin. */
DEVICE void count_bins(binning_tables *tables, const thread_run *run, sort_method method,
                       uint32_t bins[RUN])
{
    const segment_spread *spreads = tables->spreads[method];
    segment_spread spread = spreads[(uint32_t)run->entering / RUN];
    uint32_t heads = unhoisted(run->heads), last_head = heads ? 1U << last_bit(heads) : 0;
    float first_slot = ROUNDER + (float)run_begin();
    UNROLL for (int i = 0; i < RUN; i++)
    {
        float slot = first_slot + (float)i, estimate;
        if (heads >> i & 1) {
            spread.scale = 0;
            spread.origin = slot;
        }
        if (last_head >> i & 1)
            spread = spreads[thread_index()];
        if (method == BY_LINEAR_BINS)
            estimate =
                fmaf(slot - spread.origin, spread.step, (float)(run->ranks[i] - spread.least));
        else
            estimate = quantile_of(tables, run->ranks[i], (slot - spread.origin) * spread.step);
        bins[i] = rounded_bin(fmaf(estimate, spread.scale, spread.origin));
    }
    UNROLL for (int i = 0; i < RUN; i++) atomic_add(counter_of(tables, bins[i]), 1);
}

/* Unless ranking would take more than `most_comparisons`, sets both halves of each counter to its
 * bin's first slot. */
DEVICE bool place_bins(binning_tables *tables, int count, uint32_t most_comparisons)
{
    vector16 *counters = own_counters(tables, count);
    uint32_t items = 0, squares = 0;
    if (counters) {
        UNROLL for (int v = 0; v < COUNTER_VECTORS; v++)
        {
            vector16 four = counters[v];
            UNROLL for (int i = 0; i < 4; i++)
            {
                items += four.word[i];
                squares += four.word[i] * four.word[i];
            }
        }
    }
    uint32_t through = warp_prefix_sum(items);
    squares = warp_sum(squares);
    int lane = lane_index();
    if (lane == WARP - 1) {
        tables->warp_counts[warp_index()] = through;
        tables->warp_squares[warp_index()] = squares;
    }
    sync_block();
    if (warp_sum(lane < WARPS ? tables->warp_squares[lane] : 0) > most_comparisons)
        return false;
    uint32_t start =
        through - items + warp_sum(lane < warp_index() ? tables->warp_counts[lane] : 0);
    if (counters) {
        start *= 0x10001;
        UNROLL for (int v = 0; v < COUNTER_VECTORS; v++)
        {
            vector16 four = counters[v], starts;
            UNROLL for (int i = 0; i < 4; i++)
            {
                starts.word[i] = start;
                start += four.word[i] * 0x10001;
            }
            counters[v] = starts;
        }
    }
    sync_block();
    return true;
}

/* Fills the entries bin by bin, unless the bins are too crowded. The counters start as zeros, and
 * on failure are zeros again after the caller's next barrier. */
DEVICE bool scatter_to_bins(tile_memory *memory, const thread_run *run, int count,
                            sort_method method)
{
    binning_tables *tables = &memory->work.tables;
    uint32_t bins[RUN] = {0};
    if (run->active && method == BY_LINEAR_BINS)
        count_bins(tables, run, BY_LINEAR_BINS, bins);
    else if (run->active)
        count_bins(tables, run, BY_SAMPLED_BINS, bins);
    sync_block();

    /* A second attempt has a fixed cost, which a small tile does not win back. */
    uint32_t crowding = method == BY_LINEAR_BINS ? LINEAR_CROWDING : SAMPLED_CROWDING;
    if (!place_bins(tables, count, crowding * (uint32_t)usw_max(count, TILE / 2))) {
        clear_counters(tables, count);
        return false;
    }
    if (run->active) {
        UNROLL for (int i = 0; i < RUN; i++) bins[i] = atomic_add(counter_of(tables, bins[i]), 1);
    }
    sync_block();
    if (run->active) {
        UNROLL for (int i = 0; i < RUN; i++)
            store_entry(&memory->work.entries, (int)(bins[i] & 0xffff),
                        make_entry(bins[i] >> 16, run->ranks[i], (uint32_t)(run_begin() + i)));
    }
    return true;
}

/* The run's entries, with each segment as one bin. */
DEVICE void entries_of_run(const thread_run *run, entry entries[RUN])
{
    int start = run->entering;
    UNROLL for (int i = 0; i < RUN; i++)
    {
        start = start_at(run, i, start);
        entries[i] = make_entry((uint32_t)start, run->ranks[i], (uint32_t)(run_begin() + i));
    }
}

DEVICE void store_run(entry_list *list, const entry entries[RUN])
{
    UNROLL for (int i = 0; i < RUN; i++) store_entry(list, run_begin() + i, entries[i]);
}

/* Entries of later bins are greater, so reading past the end of a bin does no harm. */
DEVICE void rank_in_bins(entry_list *list, int count, uint32_t moves[STRIPES])
{
    if (thread_index() < RANK_STEP)
        store_entry(list, padded_count(count) + thread_index(), make_entry(SLOTS, 0, 0));
    sync_block();
    UNROLL for (int i = 0; i < STRIPES; i++)
    {
        int at = i * SORT_THREADS + thread_index();
        moves[i] = NO_MOVE;
        if (at >= count)
            continue;
        entry mine = load_entry(list, at), other;
        at = entry_start(mine);
        int negated_slot = -at;
        NO_UNROLL do
        {
            UNROLL for (int j = 0; j < RANK_STEP; j++)
            {
                other = load_entry(list, at++);
                negated_slot = minus_entry_less(negated_slot, other, mine);
            }
        }
        while (entry_start(other) == entry_start(mine))
            ;
        moves[i] = make_move(-negated_slot, entry_position(mine));
    }
}

#endif
