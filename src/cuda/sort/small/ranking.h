/* Ranks a block's entries by counting the lesser ones in their bins. Where segments are short they
 * are the bins. Otherwise random entries serve as pivots, and as no two entries are equal, the
 * bins' sizes do not depend on the keys. */
#ifndef UPSWEEP_CUDA_SORT_SMALL_RANKING_H
#define UPSWEEP_CUDA_SORT_SMALL_RANKING_H

#include "cuda/block/block_sum.h"
#include "cuda/block/segment_check.h"
#include "cuda/sort/args.h"
#include "cuda/sort/partition/sampling.h"

/* The pivots follow the entries and what ends them: first as they were drawn, and then in order. */
enum { DRAWN_PIVOTS = SMALL_CAPACITY + RANK_STEP, SORTED_PIVOTS = DRAWN_PIVOTS + MOST_PIVOTS };
enum {
    SLOTS = SORTED_PIVOTS + MOST_PIVOTS + MOST_PIVOTS / 16,
    POSITION_BITS = 18,
    BIN_SIZE_BITS = 0
};
static_assert((int)SMALL_SORT_BITS <= POSITION_BITS, "a position must fit");

#include "cuda/sort/entry.h"

/* Items from here on, in the sort's order. Among equal keys it cuts between chunks of positions. */
typedef struct {
    key_word key;
    int chunk;
} threshold;

/* The share in hand is from LOW to HIGH, and the block's last one ends at LAST. */
enum { LOW, HIGH, LAST, LIMITS };

/* The segments that start in the window are [first, end), and those before `earliest` do not count.
 */
typedef struct {
    int64_t earliest, first, end;
    int begin_item, end_item, live_end;
    /* Between these lie the segment that enters the window, the pack, and the last segment if it is
     * long. */
    int edges[4];
} window_view;

typedef struct {
    union {
        entry_list entries;
        uint32_t found[SMALL_CAPACITY];       /* positions */
        uint32_t marks[RANGE_MARK_BYTES / 4]; /* before any entries; see ranges.h */
    };
    uint8_t bin_of_slot[SMALL_CAPACITY];
    uint32_t bin_starts[MOST_PIVOTS + 1];
    uint32_t heads[SMALL_CAPACITY / 32 + 2];
    uint32_t gaps[SMALL_CAPACITY / 32]; /* the pack's items that are in no range */
    uint32_t warp_sums[WARP];
    window_view window;
    threshold limits[LIMITS];
    uint32_t found_count, below;
    offset_findings findings;
    segment_findings range_findings;
    uint32_t range_edges[4]; /* as a window's, but 0 where there is no such range */
} small_memory;
static_assert(sizeof(small_memory) <= SMALL_SHARED_BYTES(sizeof(key_word)), "the entries must fit");

/* A thread has every SMALL_THREADS-th slot. */
#define FOR_OWN_SLOTS(i, count)                                                                    \
    UNROLL for (int i = 0, slot = thread_index(); i < SMALL_RUN && slot < (count);                 \
                i++, slot += SMALL_THREADS)

typedef struct {
    entry entries[SMALL_RUN];
    uint32_t bins[SMALL_RUN]; /* first slot, and above it the end; at last, the entry's rank */
} own_slots;

DEVICE uint32_t make_bin(int begin, int end)
{
    return (uint32_t)(end << 16 | begin);
}

/* A search takes steps that are powers of two, which this keeps off each other's banks. */
DEVICE int sorted_pivot(int rank)
{
    return SORTED_PIVOTS + rank + rank / 16;
}

/* A few neighbouring lanes rank each pivot. Ends with a barrier. */
DEVICE void choose_pivots(small_memory *memory, int count, int pivots, uint32_t seed)
{
    entry_list *list = &memory->entries;
    int own = thread_index(), lanes = SMALL_THREADS / pivots;
    if (own < pivots) {
        int first = own * count / pivots, choices = (own + 1) * count / pivots - first;
        store_entry(list, DRAWN_PIVOTS + own,
                    load_entry(list, first + (int)multiply_high(scramble(seed + own), choices)));
        memory->bin_starts[own] = 0;
    }
    sync_block();
    entry pivot = load_entry(list, DRAWN_PIVOTS + own / lanes);
    int rank = 0;
    UNROLL_BY(8)
    for (int other = own % lanes; other < pivots; other += lanes)
        rank = increment_if(rank, entry_less(load_entry(list, DRAWN_PIVOTS + other), pivot));
    for (int distance = 1; distance < lanes; distance *= 2)
        rank += (int)warp_read_xor((uint32_t)rank, distance);
    if (own % lanes == 0)
        store_entry(list, sorted_pivot(rank), pivot);
    sync_block();
}

/* Moves the entries into bins, and gives the thread those that are now in its slots. `pivots` is a
 * constant. */
DEVICE void bin_by_pivots(small_memory *memory, int count, int pivots, uint32_t seed,
                          own_slots *own)
{
    entry_list *list = &memory->entries;
    choose_pivots(memory, count, pivots, seed);
    FOR_OWN_SLOTS(i, count)
    {
        int at = SORTED_PIVOTS, bin = 0;
        UNROLL for (int step = pivots / 2; step; step /= 2)
        {
            bool passes =
                entry_less(load_entry(list, at + step - 1 + (step - 1) / 16), own->entries[i]);
            at += passes ? step + step / 16 : 0;
            bin += passes ? step : 0;
        }
        own->bins[i] = atomic_add(&memory->bin_starts[bin], 1) << 8 | (uint32_t)bin;
    }
    sync_block();
    uint32_t start = block_exclusive_sum(
        memory->warp_sums, thread_index() < pivots ? memory->bin_starts[thread_index()] : 0);
    if (thread_index() <= pivots)
        memory->bin_starts[thread_index()] = start;
    sync_block();
    FOR_OWN_SLOTS(i, count)
    {
        uint32_t bin = own->bins[i] & 0xff, to = memory->bin_starts[bin] + (own->bins[i] >> 8);
        store_entry(list, (int)to, own->entries[i]);
        memory->bin_of_slot[to] = (uint8_t)bin;
    }
    sync_block();
    FOR_OWN_SLOTS(i, count)
    {
        const uint32_t *starts = memory->bin_starts + memory->bin_of_slot[slot];
        own->entries[i] = load_entry(list, slot);
        own->bins[i] = make_bin((int)starts[0], (int)starts[1]);
    }
}

/* The thread's bins come in as its entries' segments. A barrier must come before, and another
 * before the entries' memory is used again. */
DEVICE void rank_entries(small_memory *memory, int count, uint32_t seed, own_slots *own)
{
    entry_list *list = &memory->entries;
    int longest = 0;
    FOR_OWN_SLOTS(i, count)
    {
        store_entry(list, slot, own->entries[i]);
        longest = usw_max(longest, (int)(own->bins[i] >> 16) - (int)(own->bins[i] & 0xffff));
    }
    /* Later entries are greater, so reading past the end of a bin does no harm. These end the last.
     */
    if (thread_index() < RANK_STEP)
        store_entry(list, count + thread_index(), make_entry((uint32_t)count << START_SHIFT, 0, 0));
    if (sync_block_any(longest * count > DIRECT_COMPARISONS * SMALL_THREADS)) {
        if (count > 4 * MOST_PIVOTS)
            bin_by_pivots(memory, count, MOST_PIVOTS, seed, own);
        else
            bin_by_pivots(memory, count, MOST_PIVOTS / 2, seed, own);
    }
    FOR_OWN_SLOTS(i, count)
    {
        int rank = (int)(own->bins[i] & 0xffff), end = (int)(own->bins[i] >> 16);
        NO_UNROLL for (int at = rank; at < end; at += RANK_STEP) rank =
            count_less(list, at, own->entries[i], rank);
        own->bins[i] = (uint32_t)rank;
    }
}

#endif
