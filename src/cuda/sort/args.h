/* What the host tells the sort's kernels, and the lists that they leave for each other.
 *
 * A small sort is one launch (small/). In any other, every item ends in a job for the tile
 * sort (sort.cu). Short segments are packed into jobs as they are (plan.cu). A long one is first
 * cut into buckets (partition/partition.cu). */
#ifndef UPSWEEP_CUDA_SORT_ARGS_H
#define UPSWEEP_CUDA_SORT_ARGS_H

#include <upsweep/math.h>

#include "algebra/order.h"
#include "cuda/segments/map.h"
#include "cuda/sort/tuning.h"

/* The work buffer is the output, or scratch if that is not wanted. Scatters take turns at the first
 * and second, which are the work buffer and the spare in an order that never overwrites the input.
 */
typedef enum { IN_INPUT, IN_OUTPUT, IN_WORK, IN_SPARE, IN_FIRST, IN_SECOND, BUFFERS } sort_buffer;

enum { KEYS, VALUES, INDICES, PLANES };
typedef struct {
    char *at[BUFFERS];
    uint32_t bytes; /* of an item; 0 if the array is absent */
    uint32_t slice; /* it moves this many bytes of each item at a time: 1, 2, 4 or 8 */
} sort_plane;

typedef enum {
    JOB_PACK,    /* whole segments */
    JOB_STRETCH, /* consecutive items of one segment */
    JOB_GATHER   /* some buckets of a segment: a piece from each of its locally partitioned tiles */
} job_kind;

/* Items that fit a tile, and where they go. */
typedef struct __attribute__((aligned(16))) {
    int64_t begin;
    uint16_t count;
    uint8_t from;   /* a sort_buffer */
    uint8_t kind;   /* a job_kind */
    bool overflows; /* it is a part of a bucket that outgrew a tile */
    uint8_t pieces; /* this and the rest are of a gather */
    uint8_t first_bucket, last_bucket;
    union {
        struct {
            int64_t first_segment, end_segment;
        } pack;
        struct {
            int64_t segment_begin;
            uint32_t first_tile;
            uint32_t skipped; /* items of these buckets that earlier jobs take */
        } gather;
    };
} listed_job;

typedef struct __attribute__((aligned(16))) {
    int64_t begin, length;
    uint32_t first_tile, tiles; /* with `live`, a row's last tiles may be empty */
    uint32_t tiles_done;
    uint32_t from; /* a sort_buffer */
} long_segment;

/* The segments that one pass partitions. Their tiles are numbered through. */
typedef struct {
    long_segment *segments;
    uint32_t *segment_of_tile;
} segment_list;

/* The list of the local partition comes first, and then one for each scatter. */
enum { LOCAL_LIST, FIRST_SCATTER_LIST, LISTS = FIRST_SCATTER_LIST + MOST_SCATTERS };

/* In segment_validation.counters. Each list has two: its segments and their tiles. */
enum {
    JOBS,
    OVERFLOWS,
    BLOCKS_DONE,
    TICKETS,
    SCATTER_TICKETS,
    LIST_COUNTERS = SCATTER_TICKETS + MOST_SCATTERS
};

typedef struct {
    sort_plane planes[PLANES];
    key_order order;
    int first_bit;
    bool has_bit_range, local_indices;
    /* If the values and indices together are one slice, from 4 bytes up to a key word, its plane
     * and size. The size is 0 with neither, and otherwise negative. Keys alone that fill a word
     * name their own plane. */
    int payload, payload_bytes;
    int tile_items;
    int pack_items; /* of a pack of short rows, or what a pack of buckets aims for */

    segment_source segments; /* a whole array is one row */
    uint32_t row_tiles;      /* of a long row; otherwise 0 */
    segment_map map; /* rows, and few offsets in a small sort, may have no validation result */
    fault_record *faults;
    listed_job *jobs;
    item_extent *overflows; /* buckets whose tiles are sorted, and still have to be merged */

    /* A small sort cuts spans of items, which are long rows or else everything, into windows. */
    int span_items, span_windows, window_items;

    segment_list lists[LISTS];
    int scatters;      /* by splitters; with radix passes, 0 */
    uint64_t seed;     /* of the sampling */
    void *splitters;   /* a splitter_table for each segment of a list */
    void *tile_counts; /* a row of BUCKETS for each tile of a list; see partition.cu */
    uint64_t *share_counts;

    /* The pass that is launched. */
    int list, scatter;
    sort_buffer writes;
    bool makes_list;    /* of the long rows, as the call's first kernel */
    bool writes_output; /* so what is sorted by then needs no job */
    bool by_radix;      /* the rest is of a radix pass, which reads the local list */
    bool is_last_pass;
    sort_buffer reads;
    int digit_shift, digit_bits;
} sort_args;

DEVICE uint32_t *list_counters(const sort_args *args, int list)
{
    return args->map.validation->counters + LIST_COUNTERS + 2 * (size_t)list;
}

/* The list for a long segment once `scatters_done` are over, or -1 if it is too long for those
 * left. */
DEVICE int list_of_segment(const sort_args *args, uint32_t tiles, int scatters_done)
{
    if (tiles > LOCAL_TILES && scatters_done < args->scatters)
        return FIRST_SCATTER_LIST + scatters_done;
    return tiles <= LOCAL_TILES || args->by_radix ? LOCAL_LIST : -1;
}

/* A block's shared memory, which the kernels check against their structs. */
#define TILE_SHARED_BYTES(items, key_bytes)                                                        \
    (((items) + 32) * (2 * (key_bytes) + 4) + 2688 +                                               \
     ((items) < 8 * SORT_THREADS ? 40 * SORT_THREADS : 0))
#define STAGED_BYTES(items, key_bytes) (USW_ROUND_UP(items, SORT_THREADS) * 2 * (key_bytes) + 128)
#define PARTITION_SHARED_BYTES(items, key_bytes)                                                   \
    (STAGED_BYTES(items, key_bytes) + USW_ROUND_UP(items, SORT_THREADS) +                          \
     (SORT_THREADS / 16 + 8) * BUCKETS + 2 * SPLITTER_TABLE_BYTES(key_bytes) + 512)
#define SPLITTER_TABLE_BYTES(key_bytes) (BUCKETS * (key_bytes) + CELLS + 32)
#define COUNT_SHARED_BYTES (4 * BUCKETS + 2 * SPLITTER_TABLE_BYTES(8) + 512)
#define COUNTING_SHARED_BYTES(keys, key_bytes) (144 + USW_ROUND_UP(keys, 32) * (key_bytes))
#define RANGE_MARK_BYTES ((1 << SMALL_SORT_BITS) / 4 + 16)
#define SMALL_SHARED_BYTES(key_bytes)                                                              \
    (USW_MAX((SMALL_CAPACITY + 2 * MOST_PIVOTS + 32) * ((key_bytes) + 4), RANGE_MARK_BYTES) +      \
     3 * SMALL_CAPACITY / 2 + 8 * MOST_PIVOTS + 512)

#endif
