/* The tuning constants of select and runs. SMALL_TILES lets small inputs reach every path. */
#ifndef UPSWEEP_CUDA_COMPACT_TUNING_H
#define UPSWEEP_CUDA_COMPACT_TUNING_H

#ifdef SMALL_TILES
enum {
    COMPACT_THREADS = 64,
    COMPACT_TILE_BYTES = 4 << 10,
    COMPACT_STRIP_BYTES = 48,
    COMPACT_ONE_TILE_RUN = 5,
    COMPACT_LEAST_RUN = 3,
    COMPACT_SPREAD_TILES = 6,
    COMPACT_CROWDED = 1,
    COMPACT_PREFETCH_BYTES = 12 << 10,
};
#else
enum {
    COMPACT_THREADS = 256,
    /* The most items of a tile, in bytes. */
    COMPACT_TILE_BYTES = 128 * COMPACT_THREADS,
    /* Wider items are cut into strips of whole cache lines. */
    COMPACT_STRIP_BYTES = 128,
    /* Up to this many items for each thread, one block is quicker than several that must talk. */
    COMPACT_ONE_TILE_RUN = 31,
    COMPACT_LEAST_RUN = 9,
    /* Runs grow only once there would be more tiles than this. */
    COMPACT_SPREAD_TILES = 64,
    /* With more segments than this to an item, a search for each item beats reading them all. */
    COMPACT_CROWDED = 8,
    /* How far ahead L2 is filled: enough to cover the memory's latency, and no more than stays. */
    COMPACT_PREFETCH_BYTES = 2 << 20,
};
#endif

enum {
    COMPACT_WARPS = COMPACT_THREADS / 32,
    COMPACT_BLOCKS_PER_SM = 4,
    /* The most items for each thread; an odd number keeps the threads on different banks. */
    COMPACT_MOST_RUN = 31,
    /* Loads that a thread has in flight. */
    COMPACT_MARK_BATCH = 8,
    COMPACT_MOVE_BATCH = 8,
    COMPACT_GATHER_BYTES = 64,
    /* Batches of this size leave little of the longest runs, of 31 or 15 items. */
    COMPACT_TEST_BYTES = 40,
    /* How far back a C++ caller's rule may look. */
    COMPACT_EARLIER_ITEMS = 2,
    /* A state has a cache line to itself, so that its writer disturbs no other's readers. */
    COMPACT_STATE_WORDS = 16,
    /* A tile that keeps an item in every so many bytes needs most lines of them, and loads all. */
    COMPACT_DENSE_BYTES = 64,
    /* From this many flags in a thread, trying each bit is cheaper than finding those that are set.
     */
    COMPACT_MANY_FLAGS = 12,
    /* Offsets that are worth a block of their own. */
    COMPACT_OFFSETS_PER_BLOCK = 2 * COMPACT_THREADS,
};

#endif
