#include <upsweep.hpp>

#include "calls.h"

/* The same method of either wrapper. */
#define EITHER(wrapper, method, ...)                                                               \
    either(                                                                                        \
        through, store, [=] { upsweep::muda::wrapper(bench.stream).method(__VA_ARGS__); },         \
        [=](void *temp, size_t &bytes) {                                                           \
            return upsweep::cub::wrapper::method(temp, bytes, __VA_ARGS__, bench.stream);          \
        })

template <class Muda, class Cub>
static work either(route through, item_store &store, Muda muda, Cub cub)
{
    if (through == THROUGH_MUDA)
        return muda;
    auto checked = [=](void *temp, size_t &bytes) {
        if (cub(temp, bytes) != cudaSuccess)
            throw std::runtime_error(usw_error());
    };
    size_t bytes = 0;
    checked(nullptr, bytes);
    void *temp = store.take(USW_U8, (int64_t)bytes).at;
    return [=]() mutable { checked(temp, bytes); };
}

template <class Args>
static work through_c(usw_status (*call)(usw_queue, const Args *),
                      usw_status (*size)(usw_queue, const Args *, size_t *), const call_spec &spec,
                      Args args, item_store &store)
{
    if (spec.callers_scratch) {
        or_throw(size(bench.queue, &args, &args.scratch.bytes));
        args.scratch.data = store.take(USW_U8, (int64_t)args.scratch.bytes).at;
    }
    return [=] { or_throw(call(bench.queue, &args)); };
}

template <class T>
static work wrapped_scan(route through, const usw_scan_args &args, item_store &store)
{
    auto in = (const T *)args.in;
    auto out = (T *)args.out;
    auto keys = (const int32_t *)args.segments.keys;
    int64_t n = args.n;
    if (!keys && args.exclusive)
        return EITHER(DeviceScan, ExclusiveSum, in, out, n);
    if (!keys)
        return EITHER(DeviceScan, InclusiveSum, in, out, n);
    upsweep::cub::Equality equal;
    if (args.exclusive)
        return EITHER(DeviceScan, ExclusiveSumByKey, keys, in, out, n, equal);
    return EITHER(DeviceScan, InclusiveSumByKey, keys, in, out, n, equal);
}

work call_of(const call_spec &spec, const usw_scan_args &args, item_store &store)
{
    route through = spec.through;
    if (through == THROUGH_C)
        return through_c(usw_scan, usw_scan_scratch, spec, args, store);
    switch (args.type) {
    case USW_I32: return wrapped_scan<int32_t>(through, args, store);
    case USW_I64: return wrapped_scan<int64_t>(through, args, store);
    case USW_F32: return wrapped_scan<float>(through, args, store);
    default: return wrapped_scan<double>(through, args, store);
    }
}

template <class Key, class Value>
static work wrapped_sort(route through, const usw_sort_args &args, item_store &store)
{
    auto keys = (const Key *)args.keys;
    auto keys_out = (Key *)args.keys_out;
    auto values = (const Value *)args.values;
    auto values_out = (Value *)args.values_out;
    auto begins = (const int32_t *)args.segments.begins;
    auto ends =
        args.segments.cut == USW_BY_RANGES ? (const int32_t *)args.segments.ends : begins + 1;
    int64_t n = args.n, count = args.segments.count;
    usw_bits bits = args.bits.given ? args.bits : usw_bit_range(0, 8 * sizeof(Key));
#define SORT(method, ...)                                                                          \
    if (!begins)                                                                                   \
        return EITHER(DeviceRadixSort, method, __VA_ARGS__, n, bits.begin, bits.end);              \
    return EITHER(DeviceSegmentedRadixSort, method, __VA_ARGS__, n, count, begins, ends,           \
                  bits.begin, bits.end)
    if (!values && args.descending) {
        SORT(SortKeysDescending, keys, keys_out);
    }
    if (!values) {
        SORT(SortKeys, keys, keys_out);
    }
    if (args.descending) {
        SORT(SortPairsDescending, keys, keys_out, values, values_out);
    }
    SORT(SortPairs, keys, keys_out, values, values_out);
}

template <class Key>
static work wrapped_sort(route through, const usw_sort_args &args, item_store &store)
{
    if (args.value_bytes == 8)
        return wrapped_sort<Key, uint64_t>(through, args, store);
    return wrapped_sort<Key, uint32_t>(through, args, store);
}

work call_of(const call_spec &spec, const usw_sort_args &args, item_store &store)
{
    route through = spec.through;
    if (through == THROUGH_C)
        return through_c(usw_sort, usw_sort_scratch, spec, args, store);
    switch (args.key_type) {
    case USW_U32: return wrapped_sort<uint32_t>(through, args, store);
    case USW_F32: return wrapped_sort<float>(through, args, store);
    default: return wrapped_sort<int64_t>(through, args, store);
    }
}

work call_of(const call_spec &spec, const usw_offsets_args &args, item_store &store)
{
    return through_c(usw_offsets, usw_offsets_scratch, spec, args, store);
}

work call_of(const call_spec &spec, const usw_top_k_args &args, item_store &store)
{
    return through_c(usw_top_k, usw_top_k_scratch, spec, args, store);
}

work call_of(const call_spec &spec, const usw_reduce_args &args, item_store &store)
{
    route through = spec.through;
    if (through == THROUGH_C)
        return through_c(usw_reduce, usw_reduce_scratch, spec, args, store);
    auto in = (const float *)args.in;
    auto out = (float *)args.out;
    auto offsets = (const int32_t *)args.segments.begins;
    if (!offsets)
        return EITHER(DeviceReduce, Sum, in, out, args.n);
    return EITHER(DeviceSegmentedReduce, Sum, in, out, args.segments.count, offsets, offsets + 1);
}

template <class T>
static work wrapped_select(route through, const usw_select_args &args, item_store &store)
{
    return EITHER(DeviceSelect, Flagged, (const T *)args.in, (const bool *)args.flags,
                  (T *)args.out, args.count, args.n);
}

work call_of(const call_spec &spec, const usw_select_args &args, item_store &store)
{
    if (spec.through == THROUGH_C)
        return through_c(usw_select, usw_select_scratch, spec, args, store);
    if (args.item_bytes == 4)
        return wrapped_select<uint32_t>(spec.through, args, store);
    return wrapped_select<uint64_t>(spec.through, args, store);
}

work call_of(const call_spec &spec, const usw_runs_args &args, item_store &store)
{
    route through = spec.through;
    if (through == THROUGH_C)
        return through_c(usw_runs, usw_runs_scratch, spec, args, store);
    auto keys = (const int32_t *)args.keys;
    auto keys_out = (int32_t *)args.keys_out;
    if (args.values_out)
        return EITHER(DeviceReduce, ReduceByKey, keys, keys_out, (const float *)args.values,
                      (float *)args.values_out, args.count, upsweep::cub::Sum(), args.n);
    if (args.lengths_out)
        return EITHER(DeviceRunLengthEncode, Encode, keys, keys_out, (int32_t *)args.lengths_out,
                      args.count, args.n);
    return EITHER(DeviceSelect, Unique, keys, keys_out, args.count, args.n);
}
