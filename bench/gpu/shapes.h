/* Segments in device memory, and values whose sums over them are known. */
#ifndef UPSWEEP_BENCH_SHAPES_H
#define UPSWEEP_BENCH_SHAPES_H

#include "harness.h"
#include "recipes.h"

/* Values are the differences of these, so a sum of any stretch is known, and exact. */
ANYWHERE int height(int64_t row, int64_t column = 0)
{
    return (int)(random_bits(column, row) % 16);
}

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
