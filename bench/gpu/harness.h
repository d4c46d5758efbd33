/* Timing, and making inputs, for every GPU benchmark. */
#ifndef UPSWEEP_BENCH_HARNESS_H
#define UPSWEEP_BENCH_HARNESS_H

#include <functional>

#include "gpu.h"
#include "report.h"

/* Reads the options and opens the GPU, or ends the program. */
void bench_start(int argc, char **argv, const std::vector<bench_option> &own = {});
/* The median over batches of back-to-back calls, after a warm-up. */
double bench_time(const std::function<void()> &call);
/* The same for a call that is replayed from a CUDA graph, which leaves out the host's launches. */
double bench_time_replayed(const std::function<void()> &call);
/* By replay if the call is short enough for the launches to matter, and otherwise back to back. */
double bench_time_on_device(const std::function<void()> &call);
using bench_timer = double (*)(const std::function<void()> &call);
/* A single call, with no warm-up. */
double bench_time_once(const std::function<void()> &call);
/* A device-to-device copy that reads and writes `bytes` in all. */
double bench_time_copy(size_t bytes);

/* Times `call(scratch, bytes)`, which as one of CUB's is first given no scratch, to learn its size.
 * If that fails, there is no such call, and the time is 0. */
template <class Call> double bench_time_two_phase(bench_timer timer, Call call)
{
    size_t bytes = 0;
    if (call(nullptr, bytes) != cudaSuccess)
        return 0;
    device_array<char> scratch(bytes + 1);
    return timer([&] { MUST(call(scratch, bytes)); });
}

template <class F> __global__ void for_each_kernel(int64_t n, F body)
{
    for (int64_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        body(i);
}

/* Runs a device lambda on each index below n: for making inputs and checking outputs. */
template <class F> void for_each_index(int64_t n, F body)
{
    for_each_kernel<<<2048, 256, 0, bench.stream>>>(n, body);
    MUST(cudaGetLastError());
}

/* A word on the device, zeroed; and its value once the stream is idle. */
unsigned long long *bench_zeroed_tally();
uint64_t bench_read_tally();

/* The sum, modulo 2^64, of a device lambda over each index below n. */
template <class F> uint64_t sum_over_indices(int64_t n, F term)
{
    enum { LANES = 1 << 18 };
    unsigned long long *tally = bench_zeroed_tally();
    for_each_index(LANES, [=] __device__(int64_t lane) {
        unsigned long long sum = 0;
        for (int64_t i = lane; i < n; i += LANES)
            sum += term(i);
        if (sum != 0)
            atomicAdd(tally, sum);
    });
    return bench_read_tally();
}

#endif
