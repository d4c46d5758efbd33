/* The scan's tuning constants. SMALL_TILES lets small inputs reach every path. */
#ifndef UPSWEEP_CUDA_SCAN_TUNING_H
#define UPSWEEP_CUDA_SCAN_TUNING_H

#include "cuda/block/tile_states.h"

#ifdef SMALL_TILES
enum {
    SCAN_THREADS = 64,
    SCAN_RUN_BYTES = 56,
    SCAN_COLUMN_RUN_BYTES = 20,
    SCAN_ONE_TILE_BYTES = 1024,
    SCAN_SPREAD_TILES = 4,
    SCAN_UNSHARED_OFFSETS = 100,
    SCAN_CHECKED_OFFSETS = 3000,
    SCAN_CHECKED_RANGES = 600,
    SCAN_CHECKED_RANGE_READS = 3000,
    SCAN_CROWDED = 1,
    SCAN_FEW_OFFSETS = 600,
    SCAN_WALK_COLUMNS = 256,
    SCAN_SHORT_COLUMN_ROWS = 8,
    SCAN_SERIAL_ROWS = 32,
    SCAN_WALK_ROWS = 12,
    SCAN_BUFFERED_CHAINS = 96,
    SCAN_BUFFERED_LEAST_ROWS = 40,
    SCAN_BUFFERED_BYTES = 16 << 10,
    SCAN_MOST_BAND_ROWS = 16,
    SCAN_PREFETCH_BYTES = 12 << 10,
};
#else
enum {
    SCAN_THREADS = 256,
    /* The most shared memory for one thread's run. Runs are an odd number of vectors, or of values
     * in a column, which keeps the threads on different banks. */
    SCAN_RUN_BYTES = 216,
    SCAN_COLUMN_RUN_BYTES = 192,
    /* Up to here one block is quicker than several that must talk to each other. */
    SCAN_ONE_TILE_BYTES = 8 << 10,
    /* Each tile of the light kernel reads this many offsets in one trip, and so checks them alone.
     */
    SCAN_UNSHARED_OFFSETS = 2048,
    /* The tiles share the check of up to this many, and at most SCAN_FEW_OFFSETS each. */
    SCAN_CHECKED_OFFSETS = 1 << 20,
    /* Each tile reads every range. Past this many ranges, or this many reads by all the tiles
     * together, the segment pass is quicker. */
    SCAN_CHECKED_RANGES = 6144,
    SCAN_CHECKED_RANGE_READS = 1 << 20,
    /* About this many tiles run at once. */
    SCAN_SPREAD_TILES = 512,
    /* With more segments than this to a row, a search for each row beats reading them all. */
    SCAN_CROWDED = 8,
    /* One wave of tiles can each check this many offsets in the time that a launch would take. */
    SCAN_FEW_OFFSETS = 8192,
    /* This many columns, over all segments, keep the memory busy with a thread each. */
    SCAN_WALK_COLUMNS = 1 << 16,
    /* Up to this many rows, a thread for each column is quicker however few there are. */
    SCAN_SHORT_COLUMN_ROWS = 48,
    /* Adding more rows than this one by one would cost a float sum its accuracy. A power of two. */
    SCAN_SERIAL_ROWS = 1024,
    /* This many rows keep the memory busy with a block each. */
    SCAN_WALK_ROWS = 256,
    /* From this many on, the memory takes longer over a row than a thread takes over a step. */
    SCAN_BUFFERED_CHAINS = 6144,
    /* A shorter segment has too few bands for their loads to overlap the scan. */
    SCAN_BUFFERED_LEAST_ROWS = 64,
    /* What all the blocks of a buffered walk have on its way, to cover the memory's latency. */
    SCAN_BUFFERED_BYTES = 4 << 20,
    SCAN_MOST_BAND_ROWS = 128,
    /* How far ahead L2 is filled: enough to cover the memory's latency, and no more than stays.
     * Twice as far if a tile asks only once it has been folded. */
    SCAN_PREFETCH_BYTES = 4 << 20,
};
#endif

/* Large items need more registers. */
#define SCAN_BLOCKS_PER_SM(operand_bytes) ((operand_bytes) > 16 ? 2 : 4)

enum {
    /* The light kernel has a warp to read each group of tiles. Runs stay as short as they can be
     * with that many tiles. */
    SCAN_LIGHT_TILES = SCAN_THREADS / 32 * GROUP_TILES,
    /* A look-back takes about as long as this many more vectors in each run. */
    SCAN_FITTED_PACKS = 4,
    /* Loads that a thread has in flight where it cannot copy asynchronously. */
    SCAN_BATCH = 6,
    SCAN_MAP_BATCH = 13,
    /* An iterator that gathers has shorter runs, of two batches, which leaves half the memory to
       L1. */
    SCAN_GATHERED_RUN_BYTES = SCAN_RUN_BYTES * 5 / 9,
    SCAN_GATHERED_BATCH = 14,
    SCAN_KEY_BATCH = 5,
    SCAN_ADJOINT_BATCH = 14,
    SCAN_WALK_BATCH = 8,
    /* Fewer columns than this leave most of a sector to other rows. */
    SCAN_NARROW_COLUMNS = 8,
    /* A strip of 16-bit values is then a whole cache line wide. */
    SCAN_BUFFERED_COLUMNS = 64,
    SCAN_ROW_THREADS = SCAN_THREADS,
    SCAN_ROW_RUN_VECTORS = 2,
    /* Loads into registers wait in L1, so a walk along rows leaves it nearly all the room. */
    SCAN_ROW_SHARED_PERCENT = 10,
    /* Two of these leave room for three blocks on a multiprocessor. */
    SCAN_MOST_BUFFER_BYTES = 32 << 10,
    /* Bytes of a column for each byte of its tile states, which keeps scratch under 1%. */
    SCAN_BYTES_PER_STATE_BYTE = 104,
    /* A row of a tile of columns is at most this wide, and is cut at whole sectors of memory. */
    SCAN_STRIP_BYTES = 4 * SCAN_THREADS,
    SCAN_SECTOR_BYTES = 32,
    SCAN_LINE_BYTES = 128,
    /* Totals of empty segments that are worth a block of their own. */
    SCAN_TOTALS_PER_BLOCK = 32 * SCAN_THREADS,
};

#endif
