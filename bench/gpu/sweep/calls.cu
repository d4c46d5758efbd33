#include <upsweep.hpp>

#include "calls.h"

using work = std::function<void()>;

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

work call_through(route through, const usw_scan_args &args, item_store &store)
{
    if (through == THROUGH_C)
        return [=] { or_throw(usw_scan(bench.queue, args)); };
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
    EITHER(DeviceSegmentedRadixSort, method, __VA_ARGS__, n, count, begins, ends, bits.begin,      \
           bits.end)
    if (!values && args.descending)
        return SORT(SortKeysDescending, keys, keys_out);
    if (!values)
        return SORT(SortKeys, keys, keys_out);
    if (args.descending)
        return SORT(SortPairsDescending, keys, keys_out, values, values_out);
    return SORT(SortPairs, keys, keys_out, values, values_out);
}

template <class Key>
static work wrapped_sort(route through, const usw_sort_args &args, item_store &store)
{
    if (args.value_bytes == 8)
        return wrapped_sort<Key, uint64_t>(through, args, store);
    return wrapped_sort<Key, uint32_t>(through, args, store);
}

work call_through(route through, const usw_sort_args &args, item_store &store)
{
    if (through == THROUGH_C)
        return [=] { or_throw(usw_sort(bench.queue, args)); };
    switch (args.key_type) {
    case USW_U32: return wrapped_sort<uint32_t>(through, args, store);
    case USW_F32: return wrapped_sort<float>(through, args, store);
    default: return wrapped_sort<int64_t>(through, args, store);
    }
}
