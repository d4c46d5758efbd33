/* A case's segments and `live`, in device memory. */
#ifndef UPSWEEP_BENCH_SWEEP_LAYOUT_H
#define UPSWEEP_BENCH_SWEEP_LAYOUT_H

#include <upsweep/math.h>

#include "items.h"
#include "shapes.h"

/* What a kernel needs to know which items a call works on. */
struct bounds {
    const int32_t *offsets;
    const uint32_t *segment_of;
    int64_t live;
    bool gaps; /* each segment loses its last quarter */
    int64_t count;
    bool shuffled;

    /* Where a segment stands among the call's. A prime above any count gives each place once. */
    __device__ int64_t slot_of(int64_t segment) const
    {
        return shuffled ? segment * 2654435761 % count : segment;
    }
    __device__ int64_t begin(int64_t segment) const
    {
        return offsets[segment];
    }
    __device__ int64_t end(int64_t segment) const
    {
        int64_t next = offsets[segment + 1];
        return usw_min(gaps ? next - (next - begin(segment)) / 4 : next, live);
    }
    __device__ bool covers(int64_t i) const
    {
        return i < end(segment_of[i]);
    }
};

struct layout {
    shape cut;
    item_store store;
    bounds within;
    usw_segments segments = {};
    usw_scalar live = {};
    int64_t covered;       /* items */
    size_t bytes_read = 0; /* of offsets, ranges or keys; checked ones count twice */

    explicit layout(const cut_spec &spec);
    void fill(const cut_spec &spec);
};

#endif
