/* What a small scan costs the host, from C and C++, beside an empty launch and CUB with its own
 * allocation. */
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cub/device/device_scan.cuh>

#include <upsweep.hpp>

#include "harness.h"

/* A batch fits in the stream's queue, so the host never waits for the device within it. */
enum { BATCHES = 31, CALLS_PER_BATCH = 200 };
constexpr int ITEMS = 1024;
/* CUDA cuts small allocations from blocks of 2 MiB, and cudaMalloc is several times quicker while
 * another keeps a block open. Arrays of this size keep none open, like those from a pool. */
constexpr int LARGE_ARRAY_ITEMS = (2 << 20) / sizeof(int);

__global__ void do_nothing()
{
}

struct timed_call {
    const char *name;
    std::function<void()> call;
    std::vector<double> times;
};

/* The calls take turns, so that a drift of the host's speed touches them all alike. */
static void print_host_times(std::vector<timed_call> calls)
{
    for (int batch = 0; batch < BATCHES; batch++)
        for (timed_call &timed : calls) {
            auto start = std::chrono::steady_clock::now();
            for (int i = 0; i < CALLS_PER_BATCH; i++)
                timed.call();
            std::chrono::duration<double, std::micro> spent =
                std::chrono::steady_clock::now() - start;
            timed.times.push_back(spent.count() / CALLS_PER_BATCH);
            MUST(cudaStreamSynchronize(bench.stream));
        }
    puts("host time per call:");
    for (timed_call &timed : calls) {
        std::sort(timed.times.begin(), timed.times.end());
        printf("  %-38s %9.2f\n", timed.name, timed.times[BATCHES / 2]);
    }
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    const char *name = "calls/cudaMalloc", *warm_name = "calls/cudaMalloc beside a small array";
    if (!bench_wants(name) && !bench_wants(warm_name))
        return 0;
    device_array<int> input(LARGE_ARRAY_ITEMS), output(LARGE_ARRAY_ITEMS);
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
    double peer = bench.alone ? 0 : bench_time(allocating_cub);
    void *small_array;
    MUST(cudaMalloc(&small_array, 1));
    double warm_peer = bench.alone ? 0 : bench_time(allocating_cub);
    MUST(cudaFree(small_array));
    for_each_index(ITEMS, [=] __device__(int64_t i) { out[i] = -1; });
    double total = bench_time(ours), copy = bench_time_copy(2 * ITEMS * sizeof(int));
    uint64_t wrong = sum_over_indices(
        ITEMS, [=] __device__(int64_t i) { return (uint64_t)(out[i] != i * (i + 1) / 2); });
    bench_report({name, total, copy, peer, "DeviceScan", wrong == 0});
    bench_report({warm_name, total, copy, warm_peer, "DeviceScan", wrong == 0});

    usw_scan_args with_scratch = args;
    size_t &bytes = with_scratch.scratch.bytes;
    MUST(usw_scan_scratch(bench.queue, &args, &bytes));
    device_array<char> scratch(bytes);
    with_scratch.scratch.data = scratch;
    using two_phase = upsweep::cub::DeviceScan;
    print_host_times(
        {{"an empty launch", [] { do_nothing<<<1, 32, 0, bench.stream>>>(); }},
         {"usw_scan", ours},
         {"upsweep::muda",
          [&] { upsweep::muda::DeviceScan(bench.stream).InclusiveSum(in, out, ITEMS); }},
         {"usw_scan, caller's scratch", [&] { MUST(usw_scan(bench.queue, &with_scratch)); }},
         {"upsweep::cub",
          [&] { MUST(two_phase::InclusiveSum(scratch, bytes, in, out, ITEMS, bench.stream)); }}});
    return bench_finish();
}
