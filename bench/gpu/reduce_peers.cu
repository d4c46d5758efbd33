#include "reduce_peers.h"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_select.cuh>

#include "cases.h"
#include "scan_peers.h"

static cudaError_t cub_extremes(void *scratch, size_t &bytes, const usw_reduce_args &args)
{
    auto in = (const float *)args.in;
    auto out = (float *)args.out;
    auto offsets = (const int32_t *)args.segments.begins;
    int n = (int)args.n, count = (int)args.segments.count;
    if (!offsets && !args.indices_out)
        return cub::DeviceReduce::Max(scratch, bytes, in, out, n, bench.stream);
    if (!offsets)
        return cub::DeviceReduce::ArgMax(scratch, bytes, in, out, (int *)args.indices_out, n,
                                         bench.stream);
    if (!args.indices_out)
        return cub::DeviceSegmentedReduce::Max(scratch, bytes, in, out, count, offsets, offsets + 1,
                                               bench.stream);
    return cub::DeviceSegmentedReduce::ArgMax(scratch, bytes, in,
                                              (cub::KeyValuePair<int, float> *)out, count, offsets,
                                              offsets + 1, bench.stream);
}

static cudaError_t cub_row_sums([[maybe_unused]] void *scratch, [[maybe_unused]] size_t &bytes,
                                [[maybe_unused]] const usw_reduce_args &args)
{
#if CUB_VERSION >= 300100
    if (args.op == USW_SUM && bytes_of(args.type) == 4)
        return cub::DeviceSegmentedReduce::Sum(scratch, bytes, (const float *)args.in,
                                               (float *)args.out, args.n / args.segments.length,
                                               (int)args.segments.length, bench.stream);
#endif
    return cudaErrorNotSupported;
}

cudaError_t cub_reduce(void *scratch, size_t &bytes, const usw_reduce_args &args)
{
    int size = bytes_of(args.type);
    if (args.out_type != args.type || args.columns > 1 || args.live.at || args.type >= USW_C64 ||
        size < 4 || (args.op != USW_SUM && size > 4))
        return cudaErrorNotSupported;
    if (args.segments.cut == USW_BY_ROWS)
        return cub_row_sums(scratch, bytes, args);
    if (args.op != USW_SUM)
        return cub_extremes(scratch, bytes, args);
    auto sum = is_float(args.type) ? (size == 4 ? cub_totals<float> : cub_totals<double>)
                                   : (size == 4 ? cub_totals<uint32_t> : cub_totals<uint64_t>);
    cub_scan_call call = {scratch,
                          bytes,
                          args.in,
                          args.out,
                          nullptr,
                          (int)args.n,
                          bench.stream,
                          (const int32_t *)args.segments.begins,
                          (int)args.segments.count};
    cudaError_t error = sum(call);
    bytes = call.scratch_bytes;
    return error;
}

template <class T>
static cudaError_t select_as(void *scratch, size_t &bytes, const usw_select_args &args)
{
    return cub::DeviceSelect::Flagged(scratch, bytes, (const T *)args.in, (const bool *)args.flags,
                                      (T *)args.out, args.count, args.n, bench.stream);
}

cudaError_t cub_select(void *scratch, size_t &bytes, const usw_select_args &args)
{
    if (bytes_of(args.flag_type) > 1 || args.indices_out || args.rejected_out ||
        args.segments.cut || args.live.at || args.out == args.in)
        return cudaErrorNotSupported;
    return args.item_bytes == 4   ? select_as<uint32_t>(scratch, bytes, args)
           : args.item_bytes == 8 ? select_as<uint64_t>(scratch, bytes, args)
                                  : cudaErrorNotSupported;
}

template <class Key>
static cudaError_t runs_as(void *scratch, size_t &bytes, const usw_runs_args &args)
{
    auto keys = (const Key *)args.keys;
    auto keys_out = (Key *)args.keys_out;
    if (args.values_out)
        return cub::DeviceReduce::ReduceByKey(
            scratch, bytes, keys, keys_out, (const float *)args.values, (float *)args.values_out,
            args.count, cuda::std::plus<>{}, (int)args.n, bench.stream);
    if (args.lengths_out)
        return cub::DeviceRunLengthEncode::Encode(scratch, bytes, keys, keys_out,
                                                  (int32_t *)args.lengths_out, args.count,
                                                  (int)args.n, bench.stream);
    return cub::DeviceSelect::Unique(scratch, bytes, keys, keys_out, args.count, args.n,
                                     bench.stream);
}

cudaError_t cub_runs(void *scratch, size_t &bytes, const usw_runs_args &args)
{
    int size = bytes_of(args.key_type);
    if (size < 4 || args.offsets_out || args.live.at ||
        (args.values_out && (args.lengths_out || bytes_of(args.type) != 4)) ||
        (args.lengths_out && bytes_of(args.index_type) != 4))
        return cudaErrorNotSupported;
    return (size == 4 ? runs_as<uint32_t> : runs_as<uint64_t>)(scratch, bytes, args);
}
