/* The constants of the GPU's top-k. SMALL_TILES lets small inputs reach every path. */
#ifndef UPSWEEP_CUDA_TOP_K_TUNING_H
#define UPSWEEP_CUDA_TOP_K_TUNING_H

#ifndef SMALL_TILES
enum {
    /* The sizes of the blocks that select, besides a single warp. */
    MIDDLE_TEAM = 128,
    LARGE_TEAM = 512,
    /* A thread loads its part of a tile in chunks, and skips those that a short segment lacks. */
    CHUNK_STRIPES = 8,
    /* A block holds twice k candidates, at 21 bytes each, in the 99 KB of the smallest chip. Wide
     * keys halve it. */
    MOST_SELECTED = 2048,
    /* Of selecting blocks, on a large chip. */
    ONE_WAVE_THREADS = 132 * 1024,
    /* A block reads this many keys in about the time that another level of the tree costs. */
    DIRECT_ITEMS = 16384,
    /* Offsets may hide a long segment among short ones, whose single warp would then finish late.
     */
    LEAST_DIRECT_ITEMS = 4096,
    /* Below this mean length most of a warp would idle, and the sort is faster. */
    SHORTEST_SELECTED = 64,
    TREE_THREADS = 256,
    TREE_VECTORS = 4,
};
#else
enum {
    MIDDLE_TEAM = 64,
    LARGE_TEAM = 128,
    CHUNK_STRIPES = 2,
    MOST_SELECTED = 256,
    ONE_WAVE_THREADS = 1024,
    DIRECT_ITEMS = 256,
    LEAST_DIRECT_ITEMS = 128,
    SHORTEST_SELECTED = 8,
    TREE_THREADS = 64,
    TREE_VECTORS = 2,
};
#endif

enum {
    /* A node of the tree has a child for each lane. */
    NODE_BITS = 5,
    NODE_CHILDREN = 1 << NODE_BITS,
    /* With the keys themselves, these levels cover the 2^35 items that a sort takes. */
    MOST_LEVELS = 8,
    CHUNKS = 4,
    /* Threads of selecting blocks that a multiprocessor holds, at 64 registers each. Wide keys
     * halve it. */
    RESIDENT_THREADS = 1024,
    /* Sorting a segment is faster than selecting more than one in this many of its items, or half
     * that share if k needs a large block. */
    SORTED_SHARE = 8,
    /* Narrowing segments for the sort pays if it leaves one key in this many, or fewer. */
    NARROWED_SHARE = 3,
    /* Candidates that one is compared with between two looks for the end of its bin. */
    COMPARED_AT_ONCE = 4,
    /* A pivot stands for about two to these powers of candidates. Sorting the pivots takes
     * quadratic time, and a trim needs fewer than a ranking does. */
    TRIM_STRETCH_BITS = 4,
    BIN_STRETCH_BITS = 2,
    /* Blocks beyond one wave balance the load, if each has this many keys to hide its start. */
    LEAST_BLOCK_ITEMS = 4096,
    /* A tree that only long segments need has few blocks, as most would find nothing to do. */
    SPARSE_TREE_BLOCKS_PER_SM = 24,
    COPY_THREADS = 256,
};

#endif
