/* What the host tells a scan kernel. The input is n rows of `columns` values, usually one. A tile
 * is where a band of rows crosses a strip of columns. */
#ifndef UPSWEEP_CUDA_SCAN_ARGS_H
#define UPSWEEP_CUDA_SCAN_ARGS_H

#include "algebra/equality.h"
#include "cuda/block/tile_states.h"
#include "cuda/scan/tuning.h"
#include "cuda/segments/map.h"

/* Depends only on sizes and types, and alone decides how a float result is rounded. */
typedef struct {
    int rows, width; /* of a tile */
    int stride; /* rows from one band to the next; any that a tile has beyond them are unused */
    int run;    /* consecutive rows that one thread scans */
    int runs;   /* in each column of a tile */
    int64_t bands, strips;
    bool chained;  /* a segment may go on from one band into the next */
    bool walked;   /* there is no look-back: a thread walks down each column of each segment */
    bool buffered; /* and its values come through shared memory, a tile at a time */
    bool by_rows;  /* a team of `runs` threads walks along each row instead: see row_walk.h */
} scan_tiling;

/* Shared memory opens with the block's notes, and then has the tile's values.
 * Values and decay are followed by spare bytes too, for arrays that are not aligned. */
enum { SCAN_VALUES_AT = 128, SCAN_SPARE_BYTES = 48 };

/* Byte offsets of the rest. */
typedef struct {
    int decay, starts, heads, inside, firsts, lasts, carries, lanes;
    int second_buffer; /* of a buffered walk, which has none of the above */
} scan_shared_layout;

/* Maps values one to one onto ordered keys, so that a maximum of unsigned integers serves for every
 * minimum and maximum. Each field repeats for every narrow value in a word. */
typedef struct {
    uint64_t magnitude; /* a real's bits but the sign, flipped in negative values */
    uint64_t flip;      /* the sign bit of a type that has one, and every bit for a minimum */
    uint64_t nans;      /* how many NaNs would come lowest: they wrap round to the top */
} order_map;

/* An array that is brought into a plane of shared memory. */
typedef struct {
    const void *at;
    usw_type type;
    int bytes;
    bool converts; /* its bits are not those of the state's type */
} scan_input;

enum { VALUES_PLANE, DECAY_PLANE };

typedef struct {
    const char *at;
    key_format format;
    /* NULL unless the output replaces the keys. Then key 2 * b here is a copy of band b's first,
     * and the key before that is just below it. */
    const char *edges;
} scan_keys;

typedef struct {
    scan_input inputs[2];
    int planes; /* 2 if each value has a decay of its own */
    usw_decay_form decay_form;
    const void *map_data, *inits;
    void *out, *totals;
    int64_t columns;
    usw_type state_type, out_type;
    bool casts; /* the output's bits are not those of the state's type */
    bool exclusive, reverse;
    bool has_init;     /* `init` is combined with each segment's first item */
    bool has_identity; /* if not, `init` is still where an exclusive scan starts */
    order_map order;

    scan_tiling tiling;
    scan_shared_layout shared;
    int tiles_ahead; /* which tile to bring into L2; 0 for none */
    /* A plain tile asks beside its own load. One that is gathered or widened does better to wait
     * until it has been folded. */
    bool prefetches_late;
    int walks_per_thread;
    bool walks_packs; /* a walk takes WALK_PACK(bytes) neighbouring columns, and not one */

    segment_source segments;
    segment_map map;
    scan_keys keys;
    tile_states states;
    uint64_t *approvals;    /* a word for each tile, if the tiles share a check */
    uint32_t share_offsets; /* how many offsets each tile checks */
    bool draws_early; /* the ticket was not cleared just now, so need not wait for the stream */
    bool has_live;    /* `live` or `live_count` is set */
    fault_record *faults;

    /* For the offsets stage. Looking a type up would cost a small kernel a third of its time. */
    int64_t *total, *nonzero;
    bool signed_counts, signed_offsets;

    struct {
        const void *states, *starts;
        void *decay_out;
    } adjoint; /* for that stage */

    alignas(16) unsigned char init[64];
    alignas(16) unsigned char constant_decay[16];
} scan_args;

#define WALK_PACK(value_bytes) (4 % (value_bytes) == 0 ? 4 : (value_bytes) == 8 ? 2 : 1)

#endif
