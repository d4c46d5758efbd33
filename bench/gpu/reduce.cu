/* usw_reduce, usw_select and usw_runs, beside CUB and a copy of the bytes that they must move. */
#include <cuda_bf16.h>

#include "reduce_peers.h"
#include "shapes.h"

enum { REDUCED_ITEMS = 200000000, COMPACTED_ITEMS = 100000000, MOST_SMALL_BITS = 20 };

template <class T> static void fill_differences(T *values, int64_t n, int64_t columns = 1)
{
    for_each_index(n * columns, [=] __device__(int64_t i) {
        values[i] = (T)(height(i / columns + 1, i % columns) - height(i / columns, i % columns));
    });
}

/* Lengths from 1 to `2 * mean - 1`. */
static shape_recipe around(int64_t mean, int64_t n)
{
    return {"about " + std::to_string(mean), n, 0,
            [=](int64_t i) { return 1 + (int64_t)(random_bits(1, i) % (2 * mean - 1)); }};
}

/* `count_wrong` looks at the outputs. */
template <class Args>
static void measure(const std::string &name, usw_status (*call)(usw_queue, const Args *),
                    const Args &args, cudaError_t (*peer)(void *, size_t &, const Args &),
                    size_t bytes, const std::function<uint64_t()> &count_wrong)
{
    bench_result result = {
        name, bench_time_on_device([&] { MUST(call(bench.queue, &args)); }), 0, 0, "CUB", false};
    MUST(usw_sync(bench.queue));
    result.correct = count_wrong() == 0;
    if (!bench.alone && bytes >> 24)
        result.copy = bench_time_copy(bytes);
    if (!bench.alone)
        result.peer = bench_time_two_phase(bench_time_on_device, [&](void *scratch, size_t &size) {
            return peer(scratch, size, args);
        });
    bench_report(result);
}

/* Sums by the recipe's offsets, or else by its rows. */
template <class In, class Out = In>
static void measure_sum(const std::string &name, const shape_recipe &recipe, usw_cut cut,
                        int64_t columns = 1, usw_type type = USW_F32, usw_type out_type = USW_F32)
{
    if (!bench_wants(name))
        return;
    std::vector<int32_t> host = offsets_of(recipe);
    int64_t n = recipe.n, count = (int64_t)host.size() - 1;
    device_array<int32_t> offset_array(count + 1);
    device_array<In> in(n * columns);
    device_array<Out> out(count * columns);
    const int32_t *offsets = offset_array;
    const Out *sums = out;
    MUST(cudaMemcpy(offset_array, host.data(), host.size() * sizeof(int32_t),
                    cudaMemcpyHostToDevice));
    fill_differences<In>(in, n, columns);
    usw_reduce_args args = {
        .in = in, .out = out, .n = n, .type = type, .out_type = out_type, .columns = columns};
    args.segments = cut == USW_BY_OFFSETS  ? usw_by_offsets(offsets, USW_I32, count)
                    : cut == USW_BY_RANGES ? usw_by_ranges(offsets, offsets + 1, USW_I32, count)
                    : cut == USW_BY_ROWS   ? usw_by_rows(recipe.row_length)
                                           : usw_segments{};
    size_t bytes =
        (n * sizeof(In) + count * sizeof(Out)) * columns + (args.segments.begins ? 4 * count : 0);
    measure(name, usw_reduce, args, cub_reduce, bytes, [=] {
        return sum_over_indices(count * columns, [=] __device__(int64_t i) {
            int64_t segment = i / columns, column = i % columns;
            return (int)sums[i] !=
                   height(offsets[segment + 1], column) - height(offsets[segment], column);
        });
    });
}

/* The greatest of each row is planted in it. */
template <class T>
static void measure_argmax(const std::string &name, int64_t length, usw_type type)
{
    if (!bench_wants(name))
        return;
    int64_t count = REDUCED_ITEMS / length, n = count * length;
    device_array<T> in(n);
    device_array<int64_t> indices(count);
    T *values = in;
    const int64_t *found = indices;
    for_each_index(n, [=] __device__(int64_t i) {
        values[i] =
            (T)(i % length == (int64_t)(random_bits(2, i / length) % length) ? 16 : height(i));
    });
    usw_reduce_args args = {.in = in,
                            .n = n,
                            .type = type,
                            .op = USW_MAX,
                            .indices_out = indices,
                            .index_type = USW_I64,
                            .local_indices = true,
                            .segments = usw_by_rows(length)};
    measure(name, usw_reduce, args, cub_reduce, n * sizeof(T) + count * sizeof(int64_t), [=] {
        return sum_over_indices(count, [=] __device__(int64_t row) {
            return found[row] != (int64_t)(random_bits(2, row) % length);
        });
    });
}

static void measure_reductions()
{
    const int64_t n = REDUCED_ITEMS;
    measure_sum<float>("long/whole", equal_rows(n, n), USW_WHOLE);
    measure_sum<float>("long/about 20000", around(20000, n), USW_BY_OFFSETS);
    measure_sum<float>("long/rows of 128256", equal_rows(128256, n), USW_BY_ROWS);
    measure_sum<double>("long/f64", equal_rows(n / 2, n / 2), USW_WHOLE, 1, USW_F64, USW_F64);
    measure_sum<__nv_bfloat16, float>("long/bf16 to f32", equal_rows(2 * n, 2 * n), USW_WHOLE, 1,
                                      USW_BF16);
    measure_sum<int8_t, int64_t>("long/i8 to i64", equal_rows(4 * n, 4 * n), USW_WHOLE, 1, USW_I8,
                                 USW_I64);
    measure_argmax<float>("long/argmax, rows of 128256", 128256, USW_F32);
    measure_argmax<__nv_bfloat16>("long/argmax of bf16, rows of 128256", 128256, USW_BF16);
    for (int64_t mean : {2, 6, 20, 150})
        measure_sum<float>("mixes/about " + std::to_string(mean), around(mean, n), USW_BY_OFFSETS);
    for (const shape_recipe &recipe : large_shapes(n))
        if (recipe.row_length == 0 || (recipe.row_length >= 8 && recipe.row_length <= 256))
            measure_sum<float>("mixes/" + recipe.name, recipe, USW_BY_OFFSETS);
    measure_sum<float>("mixes/2^24 empty and one",
                       {"", n, 0, [=](int64_t i) { return i < 1 << 24 ? 0 : n; }}, USW_BY_OFFSETS);
    for (int64_t length : {4, 16})
        measure_sum<float>("mixes/rows of " + std::to_string(length), equal_rows(length, n),
                           USW_BY_ROWS);
    for (int64_t mean : {6, 2000, 200000})
        measure_sum<float>("ranges/about " + std::to_string(mean), around(mean, n), USW_BY_RANGES);
    for (int64_t columns : {3, 16, 100, 128, 256}) {
        std::string name = "columns/" + std::to_string(columns) + ", ";
        int64_t rows = n / columns;
        for (int64_t mean : {2, 10, 1000})
            measure_sum<float>(name + "about " + std::to_string(mean), around(mean, rows),
                               USW_BY_OFFSETS, columns);
        measure_sum<float>(name + "whole", equal_rows(rows, rows), USW_WHOLE, columns);
    }
    measure_sum<__nv_bfloat16>("columns/128 of bf16, about 10", around(10, n / 64), USW_BY_OFFSETS,
                               128, USW_BF16, USW_BF16);
    measure_sum<float>("columns/128, rows of 50", equal_rows(50, n / 128), USW_BY_ROWS, 128);
    measure_sum<float>("columns/2^20, whole", equal_rows(n >> 20, n >> 20), USW_WHOLE, 1 << 20);
}

/* Items are their own indices, so the output must rise and have only flagged ones. */
template <class T>
static void measure_select(const std::string &name, int64_t n, int percent, bool in_place = false)
{
    if (!bench_wants(name))
        return;
    device_array<T> in(n), out(n);
    device_array<bool> flag_array(n);
    device_array<int64_t> count_array(1);
    T *items = in, *kept = in_place ? in : out;
    bool *flags = flag_array;
    const int64_t *count = count_array;
    auto fill = [=] {
        for_each_index(n, [=] __device__(int64_t i) {
            *(uint32_t *)(items + i) = (uint32_t)i;
            flags[i] = (int)(random_bits(4, i) % 100) < percent;
        });
    };
    fill();
    int64_t right = (int64_t)sum_over_indices(n, [=] __device__(int64_t i) { return flags[i]; });
    usw_select_args args = {.in = in,
                            .out = kept,
                            .n = n,
                            .item_bytes = sizeof(T),
                            .flags = flags,
                            .flag_type = USW_BOOL,
                            .count = count_array};
    measure(name, usw_select, args, cub_select, n + (n + right) * sizeof(T), [=] {
        if (in_place) {
            fill();
            MUST(usw_select(bench.queue, &args));
        }
        return sum_over_indices(right, [=] __device__(int64_t i) {
            uint32_t index = *(uint32_t *)(kept + i);
            return *count != right || index >= n || !flags[index] ||
                   (i > 0 && index <= *(uint32_t *)(kept + i - 1));
        });
    });
}

/* Keys are the numbers of their runs. */
static void measure_runs(const std::string &group, const std::string &size,
                         const shape_recipe &recipe)
{
    const std::string names[] = {group + "/unique, " + size, group + "/encode, " + size,
                                 group + "/by key, " + size};
    if (!bench_wants(names[0]) && !bench_wants(names[1]) && !bench_wants(names[2]))
        return;
    shape runs(recipe);
    int64_t n = runs.n, right = runs.count;
    device_array<uint32_t> keys_out(n);
    device_array<int32_t> lengths(n);
    device_array<float> values(n), sums(n);
    device_array<int64_t> count(1);
    const int32_t *offsets = runs.offsets;
    fill_differences<float>(values, n);
    for (int kind = 0; kind < 3; kind++) {
        usw_runs_args args = {.keys = runs.segment_of,
                              .keys_out = keys_out,
                              .n = n,
                              .key_type = USW_U32,
                              .lengths_out = kind == 1 ? lengths.at : nullptr,
                              .index_type = USW_I32,
                              .count = count,
                              .values = values,
                              .values_out = kind == 2 ? sums.at : nullptr,
                              .type = USW_F32};
        if (!bench_wants(names[kind]))
            continue;
        MUST(cudaMemsetAsync(keys_out, -1, n * sizeof(uint32_t), bench.stream));
        measure(names[kind], usw_runs, args, cub_runs,
                4 * (n + right + (kind > 0) * right + (kind == 2) * n), [=] {
                    return sum_over_indices(right, [=] __device__(int64_t run) {
                        int32_t begin = offsets[run], end = offsets[run + 1];
                        return *args.count != right || ((uint32_t *)args.keys_out)[run] != run ||
                               (args.lengths_out &&
                                ((int32_t *)args.lengths_out)[run] != end - begin) ||
                               (args.values_out &&
                                ((float *)args.values_out)[run] != height(end) - height(begin));
                    });
                });
    }
}

struct row_of_floats {
    float column[128];
};

int main(int argc, char **argv)
{
    bench.name_width = 50;
    bench_start(argc, argv);
    for (int bits = 10; bits <= MOST_SMALL_BITS; bits += 2) {
        int64_t n = INT64_C(1) << bits;
        std::string size = "2^" + std::to_string(bits);
        measure_sum<float>("small/sum, " + size, equal_rows(n, n), USW_WHOLE);
        measure_sum<float>("small/sums of about 100, " + size, around(100, n), USW_BY_OFFSETS);
        measure_sum<float>("ranges/about 100 in " + size, around(100, n), USW_BY_RANGES);
        measure_select<uint32_t>("small/select, " + size, n, 40);
        measure_runs("small", size, around(11, n));
    }
    for (int percent : {2, 10, 40, 97, 100})
        measure_select<uint32_t>("select/" + std::to_string(percent) + "%", COMPACTED_ITEMS,
                                 percent);
    measure_select<uint32_t>("select/40% in place", COMPACTED_ITEMS, 40, true);
    measure_select<uint64_t>("select/40% of 8 bytes", COMPACTED_ITEMS, 40);
    measure_select<float3>("select/40% of 12 bytes", COMPACTED_ITEMS / 2, 40);
    measure_select<row_of_floats>("select/40% of 512 bytes", COMPACTED_ITEMS / 100, 40);
    for (int64_t mean : {1, 2, 11, 700})
        measure_runs("runs", "about " + std::to_string(mean), around(mean, COMPACTED_ITEMS));
    measure_reductions();
    return bench_finish();
}
