/* The definition, for the files that instantiate it. */
#ifndef UPSWEEP_BENCH_CUB_SEGMENTED_RADIX_SORT_H
#define UPSWEEP_BENCH_CUB_SEGMENTED_RADIX_SORT_H

#include <cub/device/device_segmented_radix_sort.cuh>

#include "sorts.h"

template <class Key, class Value, bool descending>
cudaError_t cub_segmented_radix_sort(cub_sort_call &call)
{
    using sort = cub::DeviceSegmentedRadixSort;
    auto keys = (const Key *)call.keys;
    auto keys_out = (Key *)call.keys_out;
    if constexpr (std::is_same_v<Value, no_value>) {
        static_assert(!descending, "only pairs are sorted in descending order here");
        return sort::SortKeys(call.scratch, call.scratch_bytes, keys, keys_out, call.n, call.count,
                              call.begins, call.ends, call.begin_bit, call.end_bit, call.stream);
    } else if constexpr (descending) {
        return sort::SortPairsDescending(call.scratch, call.scratch_bytes, keys, keys_out,
                                         (const Value *)call.values, (Value *)call.values_out,
                                         call.n, call.count, call.begins, call.ends, call.begin_bit,
                                         call.end_bit, call.stream);
    } else {
        return sort::SortPairs(call.scratch, call.scratch_bytes, keys, keys_out,
                               (const Value *)call.values, (Value *)call.values_out, call.n,
                               call.count, call.begins, call.ends, call.begin_bit, call.end_bit,
                               call.stream);
    }
}

#endif
