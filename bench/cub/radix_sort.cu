#include <cub/device/device_radix_sort.cuh>

#include "sorts.h"

template <class Key, class Value> cudaError_t cub_radix_sort(cub_sort_call &call)
{
    using sort = cub::DeviceRadixSort;
    auto keys = (const Key *)call.keys;
    auto keys_out = (Key *)call.keys_out;
    if constexpr (std::is_same_v<Value, no_value>)
        return sort::SortKeys(call.scratch, call.scratch_bytes, keys, keys_out, call.n,
                              call.begin_bit, call.end_bit, call.stream);
    else
        return sort::SortPairs(call.scratch, call.scratch_bytes, keys, keys_out,
                               (const Value *)call.values, (Value *)call.values_out, call.n,
                               call.begin_bit, call.end_bit, call.stream);
}

template cudaError_t cub_radix_sort<uint32_t, no_value>(cub_sort_call &);
template cudaError_t cub_radix_sort<uint32_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_radix_sort<uint64_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_radix_sort<uint16_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_radix_sort<uint32_t, uint64_t>(cub_sort_call &);
/* Those keys with their segment's number in front. */
template cudaError_t cub_radix_sort<uint64_t, no_value>(cub_sort_call &);
template cudaError_t cub_radix_sort<uint64_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_radix_sort<__uint128_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_radix_sort<__uint128_t, no_value>(cub_sort_call &);
