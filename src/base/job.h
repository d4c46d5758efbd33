/* What the API hands a back end: a valid request, with every default resolved. */
#ifndef UPSWEEP_BASE_JOB_H
#define UPSWEEP_BASE_JOB_H

#include <upsweep.h>

#include "algebra/order.h"

/* An array that a call reads or writes. */
typedef struct {
    const char *field;
    const void *at;
    size_t bytes;
    uint8_t alignment;
    bool written;
    bool may_be_pageable; /* a direct copy can reach ordinary host memory from a CUDA queue */
} span;

enum { MAX_SPANS = 32 };

/* Every non-empty array of a call, the caller's scratch included. */
typedef struct {
    span spans[MAX_SPANS];
    int count;
} footprint;

/* In every job `segments.count` is also set for rows, and a whole array has count 1 and length n.
 * A caller's scratch is at least as large as the back end asked for. */

typedef struct {
    const void *in;
    void *out;
    int64_t n;
    int64_t columns;         /* at least 1 */
    usw_type type, out_type; /* USW_NO_TYPE where `map` or `custom` gives the type */
    size_t in_bytes, out_bytes;
    usw_op op;
    const usw_operator *custom;
    const usw_map *map;
    const void *map_data;
    bool exclusive, reverse;
    bool has_init; /* the user gave `init`; otherwise a built-in operator starts at its identity */
    alignas(16) unsigned char init[USW_MAX_ITEM_BYTES]; /* converted to the output's type */
    const void *inits;
    void *totals;
    const void *decay;
    usw_segments segments;
    usw_scalar live;
    usw_scratch scratch;
    /* usw_offsets is an exclusive sum that is checked, and writes the total after the last item. */
    bool checked;
    int64_t *total, *nonzero;
} scan_job;

typedef struct {
    const void *keys;
    void *keys_out;
    int64_t n;
    size_t key_bytes;
    key_order order;
    const void *values;
    void *values_out;
    size_t value_bytes; /* 0 without values */
    void *indices_out;
    size_t index_bytes; /* 0 without indices */
    bool local_indices;
    void *keys_spare, *values_spare; /* may be the input, when the output is elsewhere */
    usw_segments segments;
    usw_scalar live;
    usw_scratch scratch;
} sort_job;

#endif
