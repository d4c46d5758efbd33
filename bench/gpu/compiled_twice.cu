/* A file with one scan and one sort, for compile_time.sh. */
#ifdef WITH_CUB
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#else
#include <upsweep.hpp>
namespace cub = upsweep::cub;
#endif

cudaError_t sort_rows(void *temp, size_t &bytes, const int *lengths, int *offsets, int rows,
                      cub::DoubleBuffer<int> &columns, cub::DoubleBuffer<float> &values, int n)
{
    cudaError_t error = cub::DeviceScan::ExclusiveSum(temp, bytes, lengths, offsets, rows + 1);
    if (error != cudaSuccess)
        return error;
    return cub::DeviceSegmentedRadixSort::SortPairs(temp, bytes, columns, values, n, rows, offsets,
                                                    offsets + 1);
}
