#include "top_k_peers.h"

#if !__has_include(<cub/device/device_batched_topk.cuh>)
void race_cub_top_k(const usw_top_k_args &, bench_timer, bench_result &)
{
}
#else
#define CUB_DISABLE_TOPK_UNSUPPORTED_ARCH_ASSERT
#include <cub/device/device_batched_topk.cuh>
#include <cub/device/device_topk.cuh>
#include <cuda/iterator>
#include <cuda/stream>

/* A call for each row is worth trying up to this many. */
enum { MOST_SEPARATE_ROWS = 16 };

static auto least_demanding()
{
    namespace execution = cuda::execution;
    return cuda::std::execution::env{cuda::stream_ref{bench.stream},
                                     execution::require(execution::determinism::not_guaranteed,
                                                        execution::tie_break::unspecified,
                                                        execution::output_ordering::unsorted)};
}

static double time_row_by_row(const usw_top_k_args &args, bench_timer timer)
{
    int length = (int)args.segments.length, k = (int)args.k;
    return bench_time_two_phase(timer, [&](void *scratch, size_t &bytes) {
        cudaError_t error = cudaSuccess;
        for (int row = 0; row < args.n / length && !error; row++)
            error = cub::DeviceTopK::MaxPairs(
                scratch, bytes, (const float *)args.keys + row * length,
                (float *)args.keys_out + row * k, cuda::counting_iterator<int>{0},
                (int *)args.indices_out + row * k, length, k, least_demanding());
        return error;
    });
}

template <class T> static auto rows_of(T *items, int64_t length)
{
    return cuda::make_strided_iterator(cuda::make_counting_iterator(items), (int)length);
}

template <class Length, class K>
static double time_batched(const usw_top_k_args &args, bench_timer timer, Length length, K k)
{
    return bench_time_two_phase(timer, [&](void *scratch, size_t &bytes) {
        return cub::DeviceBatchedTopK::MaxPairs(
            scratch, bytes, rows_of((const float *)args.keys, args.segments.length),
            rows_of((float *)args.keys_out, args.k),
            cuda::make_constant_iterator(cuda::counting_iterator<int>{0}),
            rows_of((int *)args.indices_out, args.k), length, k,
            cuda::args::immediate{args.n / args.segments.length}, least_demanding());
    });
}

template <int LENGTH, int K>
static double time_exactly(const usw_top_k_args &args, bench_timer timer)
{
    if (args.segments.length != LENGTH || args.k != K)
        return 0;
    return time_batched(args, timer, cuda::args::constant<LENGTH>{}, cuda::args::constant<K>{});
}

template <int ABOVE, int MOST>
static double time_bounded(const usw_top_k_args &args, bench_timer timer)
{
    if (args.segments.length <= ABOVE || args.segments.length > MOST)
        return 0;
    auto bounded = [](int64_t value) {
        return cuda::args::immediate{(int)value, cuda::args::bounds<1, MOST>()};
    };
    return time_batched(args, timer, bounded(args.segments.length), bounded(args.k));
}

void race_cub_top_k(const usw_top_k_args &args, bench_timer timer, bench_result &result)
{
    for (auto time : {time_exactly<128256, 50>, time_exactly<128256, 2048>, time_exactly<256, 8>,
                      time_exactly<4096, 32>, time_exactly<1000, 10>, time_bounded<0, 512>,
                      time_bounded<512, 4096>, time_bounded<4096, 1 << 21>})
        result.add_peer(time(args, timer), "DeviceBatchedTopK");
    if (args.n / args.segments.length <= MOST_SEPARATE_ROWS)
        result.add_peer(time_row_by_row(args, timer), "DeviceTopK");
}
#endif
