/* The ways in which the benchmarks cut an array into segments. */
#ifndef UPSWEEP_BENCH_RECIPES_H
#define UPSWEEP_BENCH_RECIPES_H

#include <functional>
#include <string>
#include <vector>

enum { SHAPE_ITEMS = 1 << 26 };

struct shape_recipe {
    std::string name;
    int64_t n;
    int64_t row_length;                     /* if all segments have one length; otherwise 0 */
    std::function<int64_t(int64_t)> length; /* of the i-th segment; the last is cut off at n */
};

shape_recipe equal_rows(int64_t length, int64_t n);
/* Of n items, or the most whole rows that fit in that. */
std::vector<shape_recipe> large_shapes(int64_t n = SHAPE_ITEMS);
/* Batches of logits, and a short ragged array. */
std::vector<shape_recipe> small_shapes();

std::vector<int32_t> offsets_of(const shape_recipe &recipe);

#endif
