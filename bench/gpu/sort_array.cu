/* usw_sort of one whole array, beside the better of CUB's radix and merge sorts. A case is named
 * group/keys/items. Calls of under 100 microseconds are timed by graph replay. */
#include <algorithm>

#include "harness.h"
#include "sorts.h"
#include "workloads.h"

enum { MOST_ITEMS = 1 << 26 };

struct array_memory {
    device_array<uint64_t> keys{MOST_ITEMS}, keys_out{MOST_ITEMS}, ordered{MOST_ITEMS};
    device_array<uint32_t> values{MOST_ITEMS}, values_out{MOST_ITEMS};
    const size_t scratch_bytes = (size_t)14 * MOST_ITEMS;
    device_array<char> scratch{scratch_bytes};
};

struct array_case {
    std::string name;
    std::vector<int> sizes;
    int bits;      /* the bit range's end; 0 for none */
    key_kind kind; /* NORMAL for floats */
    bool nearly_sorted;
};

/* The values are positions, so rising (key, value) pairs that match the input are the one stable
 * order. */
template <class Key> static bool is_sorted(array_memory &memory, int n, key_kind kind, bool pairs)
{
    const Key *keys = (const Key *)memory.keys.at, *out = (const Key *)memory.keys_out.at;
    const uint32_t *from = memory.values_out;
    uint64_t faults = sum_over_indices(n, [=] __device__(int64_t i) {
        if (pairs && (from[i] >= (uint32_t)n || keys[from[i]] != out[i]))
            return true;
        return i > 0 && (ordered(out[i - 1], kind) > ordered(out[i], kind) ||
                         (pairs && out[i - 1] == out[i] && from[i - 1] >= from[i]));
    });
    return faults == 0 && 0 == sum_over_indices(n, [=] __device__(int64_t i) {
                              return random_bits(0, keys[i]) - random_bits(0, out[i]);
                          });
}

/* Floats are mapped to unsigned words for CUB, outside the timing. */
template <class Key, class Value>
static void time_peers(array_memory &memory, const array_case &each, int n, bench_result *result)
{
    const Key *keys = (const Key *)memory.keys.at;
    Key *words = (Key *)memory.ordered.at;
    key_kind kind = each.kind;
    for_each_index(n, [=] __device__(int64_t i) { words[i] = ordered(keys[i], kind); });
    cub_sort_call call = {memory.scratch,  memory.scratch_bytes, words, memory.values,
                          memory.keys_out, memory.values_out,    n};
    call.end_bit = each.bits ? each.bits : 8 * sizeof(Key);
    call.stream = bench.stream;
    result->peer = bench_time_on_device([&] { MUST((cub_radix_sort<Key, Value>(call))); });
    result->peer_name = "DeviceRadixSort";
    double merged = n <= MOST_MERGED
                        ? bench_time_on_device([&] { MUST((cub_merge_sort<Key, Value>(call))); })
                        : INFINITY;
    if (merged < result->peer)
        result->peer = merged, result->peer_name = "DeviceMergeSort";
}

/* Sorts the keys, and then moves one in ten by up to a thousand places, as between two frames. */
template <class Key> static void disturb_sorted(array_memory &memory, usw_sort_args args)
{
    MUST(usw_sort(bench.queue, &args));
    Key *keys = (Key *)memory.keys.at;
    const Key *sorted = (const Key *)memory.keys_out.at;
    int64_t n = args.n;
    for_each_index(n, [=] __device__(int64_t i) {
        uint64_t dice = random_bits(17, i);
        keys[i] = sorted[dice % 10 ? i : (i + dice / 10 % 1000) % n];
    });
}

template <class Key, class Value, class Make>
static void measure(array_memory &memory, const array_case &each, Make make)
{
    constexpr bool PAIRS = !std::is_same_v<Value, no_value>;
    for (int n : each.sizes) {
        bench_result result = {each.name + "/" + std::to_string(n)};
        if (!bench_wants(result.name))
            continue;
        Key *keys = (Key *)memory.keys.at;
        for_each_index(n, [=] __device__(int64_t i) { keys[i] = (Key)make(i, n); });
        usw_sort_args args = {keys, memory.keys_out, n,
                              each.kind == NORMAL ? USW_F32 : usw_type_of(keys)};
        if (PAIRS)
            args.values = memory.values, args.values_out = memory.values_out,
            args.value_bytes = sizeof(Value);
        if (each.bits)
            args.bits = usw_bit_range(0, each.bits);
        args.scratch = {memory.scratch, memory.scratch_bytes};
        if (each.nearly_sorted)
            disturb_sorted<Key>(memory, args);
        MUST(cudaMemsetAsync(memory.keys_out, 0xa5, n * sizeof(Key), bench.stream));
        result.ours = bench_time_on_device([&] { MUST(usw_sort(bench.queue, &args)); });
        MUST(usw_sync(bench.queue));
        result.correct = is_sorted<Key>(memory, n, each.kind, PAIRS);
        if (!bench.alone)
            time_peers<Key, Value>(memory, each, n, &result);
        bench_report(result);
    }
}

template <uint64_t key(int64_t, int64_t)> struct keys_of {
    __device__ uint64_t operator()(int64_t i, int64_t n) const
    {
        return key(i, n);
    }
};

template <class Key> struct keys_of_kind {
    key_kind kind;

    __device__ Key operator()(int64_t i, int64_t n) const
    {
        return make_key<Key>(kind, i, n);
    }
};

ANYWHERE uint64_t zipf_id(int64_t i, int64_t)
{
    return zipf(10, i, 1e7);
}

template <class Value>
static void measure_sizes(array_memory &memory, const std::string &group,
                          const std::vector<int> &sizes)
{
    measure<uint32_t, Value>(memory, {group + "/uniform", sizes}, keys_of_kind<uint32_t>{UNIFORM});
    measure<uint32_t, Value>(memory, {group + "/normal", sizes, 0, NORMAL},
                             keys_of_kind<uint32_t>{NORMAL});
    measure<uint32_t, Value>(memory, {group + "/zipf", sizes}, keys_of<zipf_id>{});
    measure<uint64_t, Value>(memory, {group + "/64-bit", sizes}, keys_of_kind<uint64_t>{UNIFORM});
}

static void measure_workloads(array_memory &memory)
{
    const std::vector<int> lookups = {30000, 500000, 8000000}, tokens = {64, 4096, 65536, 1000000},
                           points = {100000, 1000000, 16000000};
    measure<uint64_t, uint32_t>(memory, {"workloads/splats", {1000000, 6000000, 40000000}, 45},
                                keys_of<splat>{});
    measure<uint32_t, uint32_t>(memory, {"workloads/embedding", lookups}, keys_of<embedding_row>{});
    measure<uint64_t, uint32_t>(memory, {"workloads/embedding-24-of-64", lookups, 24},
                                keys_of<embedding_row>{});
    measure<uint32_t, uint32_t>(memory, {"workloads/16-experts", tokens, 4}, keys_of<expert<4>>{});
    measure<uint32_t, uint32_t>(memory, {"workloads/512-experts", tokens, 9}, keys_of<expert<9>>{});
    measure<uint32_t, uint32_t>(memory, {"workloads/morton-30", points, 30}, keys_of<morton<30>>{});
    measure<uint32_t, uint32_t>(memory,
                                {"workloads/morton-30-nearly-sorted", points, 30, UNIFORM, true},
                                keys_of<morton<30>>{});
    measure<uint64_t, uint32_t>(memory, {"workloads/morton-63", points, 63}, keys_of<morton<63>>{});
    measure<uint64_t, uint32_t>(memory, {"workloads/assembly", {200000, 2000000, 20000000}, 52},
                                keys_of<matrix_entry>{});
}

int main(int argc, char **argv)
{
    bench.name_width = 44;
    bench_start(argc, argv);
    array_memory memory;
    uint32_t *values = memory.values;
    for_each_index(MOST_ITEMS, [=] __device__(int64_t i) { values[i] = (uint32_t)i; });
    measure_sizes<uint32_t>(memory, "to-4096", {100, 1000, 4096});
    measure_sizes<uint32_t>(memory, "to-256000", {8000, 16000, 50000, 128256, 256000});
    measure_sizes<uint32_t>(memory, "to-4M", {500000, 1000000, 2000000, 4000000});
    measure_sizes<uint32_t>(memory, "larger", {10000000, 1 << 24, MOST_ITEMS});
    measure_sizes<no_value>(memory, "keys-alone", {1000, 16000, 256000, 4000000, MOST_ITEMS});
    measure_workloads(memory);
    return bench_finish();
}
