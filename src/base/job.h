/* What the API hands a back end: a valid request, with every default resolved. */
#ifndef UPSWEEP_BASE_JOB_H
#define UPSWEEP_BASE_JOB_H

#include <upsweep.h>

#include "algebra/extent.h"
#include "algebra/order.h"

/* An array that a call reads or writes. */
typedef struct {
    const char *field;
    const void *at;
    size_t bytes;
    int16_t pointer_offset; /* from the footprint to the job's own pointer, which a rebind moves */
    uint8_t alignment;
    bool written;
    bool may_be_pageable; /* a direct copy can reach ordinary host memory from a CUDA queue */
} span;

enum { MAX_SPANS = 32 };

/* Every non-empty array of a call, the caller's scratch included. */
typedef struct {
    span spans[MAX_SPANS];
    int count;
    bool partial; /* the call touches other memory too, whose place or size is unknown */
} footprint;

/* Every job opens with these. `segments.count` is also set for rows, and a whole array has count 1
 * and length n. A caller's scratch is at least as large as the back end asked for. */
#define COMMON_JOB_FIELDS                                                                          \
    int64_t n;                                                                                     \
    usw_segments segments;                                                                         \
    usw_scalar live;                                                                               \
    usw_scratch scratch;                                                                           \
    const usw_operator *custom;                                                                    \
    const usw_map *map

typedef struct {
    COMMON_JOB_FIELDS;
} common_job;

static inline bool is_compiled(const usw_operator *custom)
{
    return custom && custom->compiled;
}

static inline segment_source source_of_segments(call_name call, const usw_segments *segments,
                                                int64_t n, usw_scalar live)
{
    return (segment_source){call,
                            segments->cut,
                            segments->type,
                            live.type,
                            segments->begins,
                            segments->ends,
                            live.at,
                            n,
                            segments->count,
                            segments->length,
                            segments->covers,
                            segments->padded,
                            segments->live_count.type,
                            segments->live_count.at};
}

/* The segments are offsets or ranges. */
static inline bool is_listed(const usw_segments *segments)
{
    return segments->cut == USW_BY_OFFSETS || segments->cut == USW_BY_RANGES;
}

/* Reals that are narrower than a float are combined as floats. */
static inline usw_type with_reals_widened(usw_type type)
{
    return type_is_real(type) && type_bytes(type) < 4 ? USW_F32 : type;
}

/* What a scan does with each item's prefix. */
typedef enum {
    STAGE_VALUES,  /* writes it */
    STAGE_OFFSETS, /* also checks the count, and writes the total after the last item */
    STAGE_ADJOINT  /* makes a recurrence's gradients, on a GPU only: see api/adjoint.h */
} output_stage;

typedef struct {
    const void *states, *starts;
    void *decay_out;
} adjoint_arrays;

typedef struct {
    COMMON_JOB_FIELDS;
    const void *in;
    void *out;
    int64_t columns; /* at least 1 */
    /* Items and decay are converted to `state_type`, and each result from that to `out_type`. A
     * type is USW_NO_TYPE where `map` or `custom` gives it, and `decay_type` is without decay. */
    usw_type type, state_type, out_type, decay_type;
    size_t in_bytes, state_bytes, out_bytes;
    usw_op op;
    const void *map_data;
    bool exclusive, reverse;
    bool has_init; /* the user gave `init`; otherwise a built-in operator starts at its identity */
    alignas(16) unsigned char init[USW_MAX_ITEM_BYTES]; /* this and the next two have state_type */
    const void *inits;
    void *totals;
    usw_decay_form decay_form;
    const void *decay;                            /* NULL for USW_DECAY_CONSTANT */
    alignas(16) unsigned char constant_decay[16]; /* for that form; it has `decay_type` */
    output_stage stage;
    int64_t *total, *nonzero; /* of STAGE_OFFSETS */
    adjoint_arrays adjoint;   /* of STAGE_ADJOINT, and otherwise unset */
} scan_job;

typedef struct {
    COMMON_JOB_FIELDS;
    const void *keys;
    void *keys_out;
    size_t key_bytes;
    key_order order;
    const void *values;
    void *values_out;
    size_t value_bytes; /* 0 without values */
    void *indices_out;
    size_t index_bytes; /* 0 without indices */
    bool local_indices;
    void *keys_spare, *values_spare; /* may be the input, when the output is elsewhere */
} sort_job;

typedef struct {
    scan_job scan;     /* a reduction's results are the totals of a scan that has no other output */
    void *indices_out; /* of the first extremes; `scan.totals` may then be NULL */
    size_t index_bytes;
    bool local_indices;
} reduce_job;

/* Select keeps the items that have a flag, and runs keeps the keys that start a run. */
typedef struct {
    /* Has the common fields, with any equality in `segments`. The rest is set only if it has
     * `totals`, which get one value for each run. */
    scan_job values;
    call_name call;
    const void *in; /* items or keys */
    size_t item_bytes;
    const void *flags;
    usw_type mark_type; /* of the flags or the keys; none with an equality */
    void *out, *rejected_out;
    void *indices_out; /* those of runs are their offsets, and so have a closing entry */
    void *lengths_out, *segment_offsets_out;
    size_t index_bytes;
    int64_t capacity; /* at most n */
    int64_t *count;
    bool result_fits;
} compact_job;

typedef struct {
    /* The sort that the results are the start of. Its outputs have k slots for each segment. */
    sort_job sort;
    int64_t k;
    usw_type key_type;
    bool smallest;
    uint64_t spare_key; /* the bits of the key that sorts last */
} top_k_job;

typedef union {
    common_job common;
    scan_job scan;
    sort_job sort;
    reduce_job reduce;
    compact_job compact;
    top_k_job top_k;
} any_job;

#endif
