/* A tile's shared memory, and the entries that are sorted in it. */
#ifndef UPSWEEP_KERNELS_SORT_TILE_H
#define UPSWEEP_KERNELS_SORT_TILE_H

#include "cuda/kernels/sort_groups.h"

enum {
    WARPS = SORT_THREADS / WARP,
    STRIPES = (TILE + SORT_THREADS - 1) / SORT_THREADS,
    /* Threads take whole runs, the last of which holds padding, and ranking reads past them. */
    SLOTS = ((TILE / RUN + 1) * RUN + RANK_STEP + 4) / 4 * 4,
    COUNTER_VECTORS = (SLOTS / 4 + SORT_THREADS - 1) / SORT_THREADS | 1,
    SPLITTERS = (1 << SPLITTER_LEVELS) - 1,
    QUANTILE_WORDS = 5 * (SPLITTERS + 1),
};
static_assert(TILE / RUN + 1 < SORT_THREADS, "a thread must be left to close the padding");

/* What a block sorts next. It reads `pieces` stretches of items, and writes one. */
typedef struct {
    int64_t begin;         /* of what it writes */
    int64_t source;        /* of the first run that it reads from */
    int64_t segment_begin; /* of the segment that holds its first item */
    int64_t first_segment, end_segment;
    int count; /* 0 when no job is left */
    int pieces, run_items;
    bool packed; /* it may hold several segments */
    uint8_t from, to;
    /* Piece p fills the slots from starts[p]; slot s holds item s + shifts[p] of run p. */
    int32_t shifts[MAX_FAN_IN];
    uint16_t starts[MAX_FAN_IN + 2];
} tile_job;

/* The least and the greatest rank. The latter is complemented, so that both are minimums. */
typedef struct {
    word least, not_greatest;
} rank_bounds;

typedef struct {
    rank_bounds bounds;
    int start, length;
} segment_extent;

/* One type, so that a single pointer reaches all of a bucket's fields; see sort_quantiles.h. */
typedef union {
    word floor;
    float number;
} quantile_word;

typedef struct {
    vector16 counters[SLOTS / 4 + COUNTER_VECTORS];
    segment_extent extents[SORT_THREADS]; /* of the last segment that starts in each run */
    rank_bounds warp_bounds[WARPS];
    uint32_t warp_counts[WARPS], warp_squares[WARPS];
    word samples[2][SORT_THREADS];
    quantile_word quantiles[QUANTILE_WORDS];
} binning_tables;

/* The ways to sort a tile, cheapest first. Each is tried until one does not crowd. */
typedef enum { BY_RANGE, BY_KEPT_QUANTILES, BY_NEW_QUANTILES, BY_MERGING } sort_method;

typedef struct {
    uint8_t first, last, before_last; /* sort_methods: to try next, and that recent tiles needed */
    uint8_t tiles;
    bool has_quantiles;
} method_history;

/* An entry is ordered by the first slot of its bin or segment, then by rank, then by its position
 * in the tile. No two are equal, so any way of sorting them is stable. */
#if KEY_BITS == 32
typedef uint64_t entry;
typedef struct {
    entry packed[SLOTS];
} entry_list;

DEVICE entry make_entry(uint32_t start, word rank, uint32_t position)
{
    return (uint64_t)(start << 16 | rank >> 16) << 32 | (rank << 16 | position);
}
DEVICE int entry_start(entry item)
{
    return (int)(item >> 48);
}
DEVICE uint32_t entry_position(entry item)
{
    return (uint32_t)item & 0xffff;
}
DEVICE word entry_rank(entry item)
{
    return (word)(item >> 16);
}
DEVICE int start_in_slot(const entry_list *list, int slot)
{
    return ((const uint16_t *)&list->packed[slot])[3];
}
DEVICE bool entry_less(entry a, entry b)
{
    return less62(a, b);
}
DEVICE entry load_entry(const entry_list *list, int slot)
{
    return list->packed[slot];
}
DEVICE void store_entry(entry_list *list, int slot, entry item)
{
    list->packed[slot] = item;
}
#else
typedef struct {
    uint64_t high;
    uint32_t low;
} entry;
typedef struct {
    uint64_t high[SLOTS];
    uint32_t low[SLOTS];
} entry_list;

DEVICE entry make_entry(uint32_t start, word rank, uint32_t position)
{
    entry item = {(uint64_t)start << 48 | rank >> 16, (uint32_t)rank << 16 | position};
    return item;
}
DEVICE int entry_start(entry item)
{
    return (int)(item.high >> 48);
}
DEVICE uint32_t entry_position(entry item)
{
    return item.low & 0xffff;
}
DEVICE bool entry_less(entry a, entry b)
{
    return less62(a.high, b.high) | (!less62(b.high, a.high) & (a.low < b.low));
}
DEVICE word entry_rank(entry item)
{
    return item.high << 16 | item.low >> 16;
}
DEVICE int start_in_slot(const entry_list *list, int slot)
{
    return ((const uint16_t *)&list->high[slot])[3];
}
DEVICE entry load_entry(const entry_list *list, int slot)
{
    entry item = {list->high[slot], list->low[slot]};
    return item;
}
DEVICE void store_entry(entry_list *list, int slot, entry item)
{
    list->high[slot] = item.high;
    list->low[slot] = item.low;
}
#endif

typedef struct {
    /* The keys. Once they are in registers: a payload, or the position of each slot's item. Staged
     * items are shifted by up to a vector, to share their source's alignment. */
    vector16 staging[SLOTS * sizeof(word) / 16 + 1];
    union {
        binning_tables tables;
        entry_list entries;
        vector16 slices[SLOTS * 8 / 16];
    } work;
    pass_work pass;
    tile_job jobs[2];
    uint32_t heads[SLOTS / 32 + 2]; /* zero between jobs */
    uint16_t warp_starts[WARPS];
    uint8_t warp_findings[WARPS];
    uint32_t chunks_taken, ticket;
    method_history history;
} tile_memory;
static_assert(sizeof(tile_memory) <= SORT_SHARED_BYTES, "the tile must fit");

/* A thread's consecutive slots. Those from the tile's count on are padding, a segment each. */
typedef struct {
    word ranks[RUN];
    uint32_t heads; /* bit i: a segment starts at slot i of the run */
    int entering;   /* where the segment of the slot before the run starts */
    bool active;    /* it holds an item or the first slot of padding */
    bool warp_has_heads;
} thread_run;

DEVICE int run_begin(void)
{
    return thread_index() * RUN;
}

/* The end of the active threads' runs. */
DEVICE int padded_count(int count)
{
    return (int)((uint32_t)count / RUN + 1) * RUN;
}

/* For a loop along the run: the start of slot i's segment, given that of the slot before. */
DEVICE int start_at(const thread_run *run, int i, int previous)
{
    return run->heads >> i & 1 ? run_begin() + i : previous;
}

/* The highest set bit, or 0 if there is none. */
DEVICE int last_bit(uint32_t bits)
{
    return 31 - leading_zeros(bits | 1);
}

#endif
