#include "segmented_radix_sort.h"

template cudaError_t cub_segmented_radix_sort<uint32_t, no_value>(cub_sort_call &);
template cudaError_t cub_segmented_radix_sort<uint32_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_segmented_radix_sort<uint64_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_segmented_radix_sort<uint16_t, uint32_t>(cub_sort_call &);
template cudaError_t cub_segmented_radix_sort<uint32_t, uint64_t>(cub_sort_call &);
template cudaError_t cub_segmented_radix_sort<uint64_t, no_value>(cub_sort_call &);
