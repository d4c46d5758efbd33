#include "recipes.h"

#include <upsweep/math.h>

#include "matrix_market.h"
#include "report.h"

enum { VOCABULARY = 128256 };

shape_recipe equal_rows(int64_t length, int64_t n)
{
    return {std::to_string(length), usw_round_down(n, length), length,
            [=](int64_t) { return length; }};
}

static shape_recipe uniform_lengths(int most, int64_t n)
{
    return {"0.." + std::to_string(most), n, 0,
            [=](int64_t i) { return (int64_t)(random_bits(1, i) % (most + 1)); }};
}

static shape_recipe renamed(const char *name, shape_recipe recipe)
{
    recipe.name = name;
    return recipe;
}

static shape_recipe rows_of_matrix(const char *path, int64_t n)
{
    matrix read;
    if (!matrix_load(path, &read))
        exit(EXIT_FAILURE);
    must_succeed(read.rows > 0 && read.count > 0, path, "the matrix has no entries");
    std::vector<int64_t> lengths(read.rows);
    for (int64_t i = 0; i < read.count; i++)
        lengths[read.entries[i].row]++;
    free(read.entries);
    /* A nearly empty matrix is repeated only until it has as many rows as the others have items. */
    n = usw_min(n, usw_div_ceil(n, read.rows) * read.count);
    return {"matrix", n, 0, [=](int64_t i) { return lengths[i % lengths.size()]; }};
}

std::vector<shape_recipe> large_shapes(int64_t n)
{
    std::vector<shape_recipe> shapes;
    for (int length : {2, 8, 32, 100, 256, 300, 1000, 4096, 16384, 131072, 1 << 22})
        if (length < n)
            shapes.push_back(equal_rows(length, n));
    shapes.push_back(renamed("whole", equal_rows(n, n)));
    shapes.push_back(uniform_lengths(64, n));
    shapes.push_back(uniform_lengths(2000, n));
    shapes.push_back(
        {"pareto", n, 0, [](int64_t i) { return (int64_t)pow(random_unit(2, i), -1 / 1.1); }});
    shapes.push_back({"lognormal", n, 0,
                      [](int64_t i) { return (int64_t)exp(5.5 + 1.2 * random_normal(3, i)); }});
    if (bench.matrix)
        shapes.push_back(rows_of_matrix(bench.matrix, n));
    return shapes;
}

std::vector<shape_recipe> small_shapes()
{
    return {renamed("16x128256", equal_rows(VOCABULARY, 16 * VOCABULARY)),
            renamed("256x128256", equal_rows(VOCABULARY, 256 * VOCABULARY)),
            renamed("64K:0..64", uniform_lengths(64, 65536))};
}

std::vector<int32_t> offsets_of(const shape_recipe &recipe)
{
    std::vector<int32_t> offsets = {0};
    if (recipe.row_length > 0)
        offsets.reserve(recipe.n / recipe.row_length + 2);
    for (int64_t i = 0; offsets.back() < recipe.n; i++)
        offsets.push_back((int32_t)usw_min(offsets.back() + recipe.length(i), recipe.n));
    return offsets;
}
