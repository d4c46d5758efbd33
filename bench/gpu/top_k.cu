/* usw_top_k, beside CUB's top-k calls or, for keys or segments that those are not compiled for,
 * beside a whole sort. The column for a copy holds the time of one read. */
#include <cuda_bf16.h>

#include <upsweep/math.h>

#include "shapes.h"
#include "top_k_peers.h"

enum key_kind { NORMAL, EQUAL, FEW_VALUES, NARROW, ASCENDING, DESCENDING, MASKED, KEY_KINDS };
static const char *const KIND_NAMES[KEY_KINDS] = {"normal",    "equal",      "few values", "narrow",
                                                  "ascending", "descending", "masked"};

struct rows_shape {
    int64_t rows, length, k;
};

static const rows_shape SHAPES[] = {{1, 128256, 50},     {16, 128256, 50}, {256, 128256, 50},
                                    {256, 128256, 2048}, {16384, 256, 8},  {4096, 4096, 32},
                                    {65536, 1000, 10},   {1, 1 << 27, 10}};

/* `place` is within a row. A mask leaves about one key in a thousand. */
ANYWHERE float draw_key(key_kind kind, int64_t index, int64_t place)
{
    float normal = 3 * (float)random_normal(1, index);
    switch (kind) {
    case EQUAL: return 1;
    case FEW_VALUES: return (float)(random_bits(2, index) % 5);
    case NARROW: return 1 + normal * 0x1p-14F;
    case ASCENDING: return (float)place;
    case DESCENDING: return (float)-place;
    case MASKED: return random_bits(2, index) % 1000 ? -INFINITY : normal;
    default: return normal;
    }
}

static __global__ void read_vectors(const uint4 *vectors, int64_t count, unsigned *unused)
{
    enum { EACH = 4 };
    unsigned bits = 0;
    for (int i = 0; i < EACH; i++) {
        int64_t at = ((int64_t)blockIdx.x * EACH + i) * blockDim.x + threadIdx.x;
        uint4 vector = at < count ? vectors[at] : uint4{};
        bits ^= vector.x ^ vector.y ^ vector.z ^ vector.w;
    }
    if (bits == 0x12345678)
        *unused = bits;
}

static double time_one_read(const void *keys, size_t bytes)
{
    unsigned *unused = (unsigned *)bench_zeroed_tally();
    return bench_time_on_device([&] {
        read_vectors<<<(unsigned)(bytes / 16384 + 1), 256, 0, bench.stream>>>(
            (const uint4 *)keys, (int64_t)bytes / 16, unused);
    });
}

/* The results are right if each follows the one before, and no other key precedes the last. */
template <class T>
static bool is_right(const usw_top_k_args &args, const int32_t *offsets, int64_t count)
{
    const T *keys = (const T *)args.keys, *keys_out = (const T *)args.keys_out;
    const int32_t *indices = (const int32_t *)args.indices_out;
    int64_t k = args.k;
    auto precedes = [=] __device__(int64_t a, int64_t b) {
        return (double)keys[a] > (double)keys[b] || ((double)keys[a] == (double)keys[b] && a < b);
    };
    uint64_t wrong = sum_over_indices(count * k, [=] __device__(int64_t slot) {
        int64_t begin = offsets[slot / k], length = offsets[slot / k + 1] - begin,
                index = indices[slot];
        if (slot % k >= length)
            return index != -1;
        return index < 0 || index >= length ||
               (double)keys_out[slot] != (double)keys[begin + index] ||
               (slot % k && !precedes(begin + indices[slot - 1], begin + index));
    });
    uint64_t results =
        sum_over_indices(count * k, [=] __device__(int64_t slot) { return indices[slot] >= 0; });
    return !wrong &&
           results == sum_over_indices(args.n, [=] __device__(int64_t index) {
               int64_t segment = 0;
               for (int64_t step = 1 << 30; step; step /= 2)
                   segment += segment + step < count && offsets[segment + step] <= index ? step : 0;
               int64_t last = usw_min(k, offsets[segment + 1] - offsets[segment]) - 1;
               return !precedes(offsets[segment] + indices[segment * k + last], index);
           });
}

/* What a program without top-k would do. */
template <class T> static double time_sort(const usw_top_k_args &top_k)
{
    device_array<T> keys(top_k.n);
    device_array<int32_t> indices(top_k.n);
    usw_sort_args args = {};
    args.keys = top_k.keys;
    args.keys_out = keys;
    args.n = top_k.n;
    args.key_type = top_k.key_type;
    args.descending = true;
    args.indices_out = indices;
    args.index_type = USW_I32;
    args.segments = top_k.segments;
    MUST(usw_sort_scratch(bench.queue, &args, &args.scratch.bytes));
    device_array<char> scratch(args.scratch.bytes);
    args.scratch.data = scratch;
    return bench_time_on_device([&] { MUST(usw_sort(bench.queue, &args)); });
}

template <class T>
static void measure(const std::string &name, const shape_recipe &recipe, usw_cut cut, int64_t k,
                    key_kind kind = NORMAL, usw_type type = USW_F32)
{
    if (!bench_wants(name))
        return;
    std::vector<int32_t> host = offsets_of(recipe);
    int64_t n = recipe.n, count = (int64_t)host.size() - 1,
            length = recipe.row_length ? recipe.row_length : n;
    device_array<int32_t> offsets(count + 1), indices(count * k);
    device_array<T> key_array(n), keys_out(count * k);
    MUST(cudaMemcpy(offsets, host.data(), host.size() * sizeof(int32_t), cudaMemcpyHostToDevice));
    T *keys = key_array;
    for_each_index(n, [=] __device__(int64_t i) { keys[i] = (T)draw_key(kind, i, i % length); });
    usw_top_k_args args = {.keys = keys,
                           .keys_out = keys_out,
                           .n = n,
                           .key_type = type,
                           .k = k,
                           .indices_out = indices,
                           .index_type = USW_I32,
                           .local_indices = true,
                           .segments = cut == USW_BY_ROWS
                                           ? usw_by_rows(length)
                                           : usw_by_offsets(offsets, USW_I32, count)};
    /* Each captured call would otherwise allocate its own. */
    MUST(usw_top_k_scratch(bench.queue, &args, &args.scratch.bytes));
    device_array<char> scratch(args.scratch.bytes);
    args.scratch.data = scratch;
    bench_result result = {name,
                           bench_time_on_device([&] { MUST(usw_top_k(bench.queue, &args)); })};
    MUST(usw_sync(bench.queue));
    result.correct = is_right<T>(args, offsets, count);
    if (!bench.alone) {
        result.copy = time_one_read(keys, n * sizeof(T));
        if (cut == USW_BY_ROWS && type == USW_F32)
            race_cub_top_k(args, bench_time_on_device, result);
        if (result.peer == 0)
            result.add_peer(time_sort<T>(args), "Upsweep's sort");
    }
    bench_report(result);
}

template <class T = float>
static void measure_rows(const std::string &group, rows_shape shape, key_kind kind = NORMAL,
                         usw_type type = USW_F32, usw_cut cut = USW_BY_ROWS)
{
    std::string name = group + "/" + std::to_string(shape.rows) + "x" +
                       std::to_string(shape.length) + ", k=" + std::to_string(shape.k);
    measure<T>(name, equal_rows(shape.length, shape.rows * shape.length), cut, shape.k, kind, type);
}

static void report_worst_keys()
{
    double worst = 0;
    std::string worst_name;
    for (const bench_result &normal : bench_results())
        for (const bench_result &other : bench_results())
            for (std::string kind : KIND_NAMES) {
                size_t slash = other.name.find('/');
                if (other.name.substr(0, slash) == kind &&
                    normal.name == KIND_NAMES[NORMAL] + other.name.substr(slash) &&
                    other.ours > worst * normal.ours) {
                    worst = other.ours / normal.ours;
                    worst_name = other.name;
                }
            }
    if (worst > 1)
        printf("\nThe worst keys take %.2f times as long as normal ones (%s).\n", worst,
               worst_name.c_str());
}

int main(int argc, char **argv)
{
    bench.name_width = 50;
    bench_start(argc, argv);
    for (int kind = 0; kind < KEY_KINDS; kind++)
        for (rows_shape shape : SHAPES)
            measure_rows(KIND_NAMES[kind], shape, (key_kind)kind);
    for (rows_shape shape : SHAPES)
        measure_rows<__nv_bfloat16>("bf16", shape, NORMAL, USW_BF16);
    for (rows_shape shape : SHAPES)
        measure_rows<double>("f64", shape, NORMAL, USW_F64);
    for (int64_t k : {1, 20, 100, 256, 1024, 4096})
        measure_rows("counts", {256, 128256, k});
    for (int64_t k : {1000, 10000, 100000, 1000000})
        measure_rows("counts", {1, 1 << 27, k});
    const rows_shape others[] = {{1, 1000, 10},      {1, 32000, 50},    {1, 128256, 1024},
                                 {1, 16384, 2048},   {64, 50257, 40},   {1024, 32000, 50},
                                 {2048, 16384, 256}, {4096, 8, 2},      {500000, 8, 2},
                                 {200000, 32, 4},    {100000, 64, 8},   {50000, 128, 16},
                                 {16384, 1000, 32},  {16384, 1000, 100}};
    for (rows_shape shape : others)
        measure_rows("others", shape);
    for (rows_shape shape : SHAPES)
        measure_rows("offsets", shape, NORMAL, USW_F32, USW_BY_OFFSETS);
    for (const shape_recipe &recipe : large_shapes(1 << 25))
        if (recipe.row_length == 0)
            measure<float>("ragged/" + recipe.name + ", k=10", recipe, USW_BY_OFFSETS, 10);
    report_worst_keys();
    return bench_finish();
}
