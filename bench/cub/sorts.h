/* CUB's sorts behind plain functions. They are slow to compile, so each has its own file,
 * which includes nothing of Upsweep's and is instantiated only for the types in use. */
#ifndef UPSWEEP_BENCH_CUB_SORTS_H
#define UPSWEEP_BENCH_CUB_SORTS_H

#include <stdint.h>

#include <cuda_runtime.h>

/* As `Value`: the keys are sorted alone. */
struct no_value {
};

/* With more, DeviceSegmentedSort waits for the device, so it cannot be captured. */
enum { MOST_CAPTURED_SEGMENTS = 300 };
/* With more items, DeviceMergeSort is not worth trying. */
enum { MOST_MERGED = 1 << 21 };

struct cub_sort_call {
    void *scratch; /* NULL asks for the size */
    size_t scratch_bytes;
    const void *keys, *values;
    void *keys_out, *values_out;
    int n, count;
    const int32_t *begins, *ends;
    int begin_bit, end_bit; /* for the radix sorts */
    cudaStream_t stream;
};

template <class Key, class Value, bool descending = false>
cudaError_t cub_segmented_radix_sort(cub_sort_call &call);
template <class Key, class Value> cudaError_t cub_segmented_sort(cub_sort_call &call);
/* These ignore the segments. */
template <class Key, class Value> cudaError_t cub_merge_sort(cub_sort_call &call);
template <class Key, class Value> cudaError_t cub_radix_sort(cub_sort_call &call);

#endif
