/* The ways in which the benchmarks cut an array into segments. */
#ifndef UPSWEEP_BENCH_SHAPES_H
#define UPSWEEP_BENCH_SHAPES_H

#include "harness.h"

enum { SHAPE_ITEMS = 1 << 26 };

struct shape_recipe {
    std::string name;
    int64_t n;
    int64_t row_length;                     /* if all segments have one length; otherwise 0 */
    std::function<int64_t(int64_t)> length; /* of the i-th segment; the last is cut off at n */
};

shape_recipe equal_rows(int64_t length, int64_t n);
/* Of SHAPE_ITEMS items, or the most whole rows that fit in that. */
std::vector<shape_recipe> large_shapes();
/* Batches of logits, and a short ragged array. */
std::vector<shape_recipe> small_shapes();

struct shape {
    std::vector<int32_t> host_offsets;
    int64_t n, count, row_length;
    device_array<int32_t> offsets;     /* count + 1 */
    device_array<uint32_t> segment_of; /* for each item */

    explicit shape(const shape_recipe &recipe);
    int64_t length(int64_t segment) const
    {
        return host_offsets[segment + 1] - host_offsets[segment];
    }
    usw_segments by_offsets() const
    {
        return usw_by_offsets(offsets, USW_I32, count);
    }
};

#endif
