#include "shapes.h"

static void find_segments(uint32_t *segment_of, int64_t n, const int32_t *offsets, int64_t count)
{
    for_each_index(n, [=] __device__(int64_t i) {
        int64_t low = 0, high = count;
        while (high - low > 1) {
            int64_t middle = (low + high) / 2;
            (offsets[middle] <= i ? low : high) = middle;
        }
        segment_of[i] = (uint32_t)low;
    });
}

shape::shape(const shape_recipe &recipe)
    : host_offsets(offsets_of(recipe)), n(recipe.n), count((int64_t)host_offsets.size() - 1),
      row_length(recipe.row_length), offsets(count + 1), segment_of(n)
{
    MUST(cudaMemcpyAsync(offsets, host_offsets.data(), (count + 1) * sizeof(int32_t),
                         cudaMemcpyHostToDevice, bench.stream));
    find_segments(segment_of, n, offsets, count);
}
