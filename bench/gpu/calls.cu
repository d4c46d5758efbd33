/* What a small scan costs the host, beside an empty launch and CUB with its own allocation. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_scan.cuh>

#include "harness.h"

/* A batch fits in the stream's queue, so the host never waits for the device within it. */
enum { BATCHES = 31, CALLS_PER_BATCH = 200 };
constexpr int ITEMS = 1024;

__global__ void do_nothing()
{
}

static double host_microseconds(const std::function<void()> &call)
{
    std::vector<double> times;
    for (int batch = 0; batch < BATCHES; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i < CALLS_PER_BATCH; i++)
            call();
        std::chrono::duration<double, std::micro> spent = std::chrono::steady_clock::now() - start;
        times.push_back(spent.count() / CALLS_PER_BATCH);
        MUST(cudaStreamSynchronize(bench.stream));
    }
    std::sort(times.begin(), times.end());
    return times[BATCHES / 2];
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    const char *name = "calls/cub with cudaMalloc";
    if (!bench_wants(name))
        return 0;
    device_array<int> input(ITEMS), output(ITEMS);
    int *in = input, *out = output;
    for_each_index(ITEMS, [=] __device__(int64_t i) { in[i] = (int)i; });

    usw_scan_args args = {in, out, ITEMS, USW_I32};
    auto ours = [&] { MUST(usw_scan(bench.queue, &args)); };
    auto allocating_cub = [&] {
        void *scratch;
        size_t bytes;
        MUST(cub::DeviceScan::InclusiveSum(nullptr, bytes, in, out, ITEMS, bench.stream));
        MUST(cudaMalloc(&scratch, bytes));
        MUST(cub::DeviceScan::InclusiveSum(scratch, bytes, in, out, ITEMS, bench.stream));
        MUST(cudaFree(scratch));
    };
    double launch = host_microseconds([] { do_nothing<<<1, 32, 0, bench.stream>>>(); });
    double host = host_microseconds(ours), total = bench_time(ours);
    uint64_t wrong = sum_over_indices(
        ITEMS, [=] __device__(int64_t i) { return (uint64_t)(out[i] != i * (i + 1) / 2); });
    bench_report({name, total, bench_time_copy(2 * ITEMS * sizeof(int)),
                  bench.alone ? 0 : bench_time(allocating_cub), "DeviceScan", wrong == 0});
    printf("host time per call: %.2f us for the scan, %.2f us for an empty launch\n", host, launch);
    return bench_finish();
}
