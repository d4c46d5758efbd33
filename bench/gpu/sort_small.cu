/* Small sorts of 32-bit pairs by offsets and ranges, replayed from a graph, beside the better of
 * CUB's segmented sorts. A case is named form/items/mean length. */
#include "harness.h"
#include "sorts.h"

enum {
    MOST_ITEMS = 1 << 20,
    SCRATCH_BYTES = 64 << 20,
};

/* Lengths are uniform from 0 to twice the mean. */
static std::vector<int32_t> draw_offsets(int n, int mean)
{
    std::vector<int32_t> offsets = {0};
    while (offsets.back() < n)
        offsets.push_back(
            std::min(offsets.back() + (int)(random_bits(1, offsets.size()) % (2 * mean + 1)), n));
    return offsets;
}

static void time_peers(cub_sort_call call, bench_result *result)
{
    auto by_radix = [&] { MUST((cub_segmented_radix_sort<uint32_t, uint32_t>(call))); };
    auto by_size = [&] { MUST((cub_segmented_sort<uint32_t, uint32_t>(call))); };
    double sized =
        call.count <= MOST_CAPTURED_SEGMENTS ? bench_time_on_device(by_size) : bench_time(by_size);
    double radix = bench_time_on_device(by_radix);
    result->peer = std::min(sized, radix);
    result->peer_name = sized < radix ? "DeviceSegmentedSort" : "DeviceSegmentedRadixSort";
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    device_array<uint32_t> keys(MOST_ITEMS), values(MOST_ITEMS), out(4 * MOST_ITEMS);
    device_array<int32_t> offsets(2 * MOST_ITEMS);
    device_array<char> scratch(SCRATCH_BYTES);
    uint32_t *k = keys, *v = values, *ours = out, *theirs = ours + 2 * MOST_ITEMS;
    for_each_index(MOST_ITEMS, [=] __device__(int64_t i) {
        k[i] = (uint32_t)random_bits(2, i), v[i] = (uint32_t)i;
    });
    for (int n : {300, 4000, 30000, 250000, (int)MOST_ITEMS})
        for (int mean = 6; mean <= n / 2; mean *= 12) {
            std::vector<int32_t> drawn = draw_offsets(n, mean);
            int count = (int)drawn.size() - 1;
            MUST(cudaMemcpy(offsets, drawn.data(), drawn.size() * sizeof(int32_t),
                            cudaMemcpyHostToDevice));
            bench_result peers = {};
            time_peers({scratch, SCRATCH_BYTES, k, v, theirs, theirs + n, n, count, offsets,
                        offsets + 1, 0, 32, bench.stream},
                       &peers);
            for (bool by_ranges : {false, true}) {
                bench_result result = peers;
                result.name = (by_ranges ? "ranges/" : "offsets/") + std::to_string(n) + "/" +
                              std::to_string(mean);
                if (!bench_wants(result.name))
                    continue;
                usw_sort_args args = {k, ours, n, USW_U32, v, ours + n, sizeof *v};
                args.segments = by_ranges ? usw_by_ranges(offsets, offsets + 1, USW_I32, count)
                                          : usw_by_offsets(offsets, USW_I32, count);
                args.scratch = {scratch, SCRATCH_BYTES};
                MUST(cudaMemsetAsync(ours, 0xa5, 2 * n * sizeof *ours, bench.stream));
                result.ours = bench_time_on_device([&] { MUST(usw_sort(bench.queue, &args)); });
                MUST(usw_sync(bench.queue));
                result.correct = 0 == sum_over_indices(2 * n, [=] __device__(int64_t i) {
                                     return ours[i] != theirs[i];
                                 });
                bench_report(result);
            }
        }
    bench_summarize("both forms", ".");
    return bench_finish();
}
