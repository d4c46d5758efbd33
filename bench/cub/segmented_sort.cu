#include <cub/device/device_segmented_sort.cuh>

#include "sorts.h"

template <class Key, class Value> cudaError_t cub_segmented_sort(cub_sort_call &call)
{
    using sort = cub::DeviceSegmentedSort;
    auto keys = (const Key *)call.keys;
    auto keys_out = (Key *)call.keys_out;
    if constexpr (std::is_same_v<Value, no_value>)
        return sort::StableSortKeys(call.scratch, call.scratch_bytes, keys, keys_out, call.n,
                                    call.count, call.begins, call.ends, call.stream);
    else
        return sort::StableSortPairs(call.scratch, call.scratch_bytes, keys, keys_out,
                                     (const Value *)call.values, (Value *)call.values_out, call.n,
                                     call.count, call.begins, call.ends, call.stream);
}

template cudaError_t cub_segmented_sort<uint32_t, no_value>(cub_sort_call &);
template cudaError_t cub_segmented_sort<uint32_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_segmented_sort<uint64_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_segmented_sort<uint16_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_segmented_sort<uint32_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_segmented_sort<uint64_t, no_value>(cub_sort_call &);
