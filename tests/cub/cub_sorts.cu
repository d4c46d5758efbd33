#include "key_types.h"
#include "segmented_radix_sort.h"

#define INSTANTIATE(Key, type)                                                                     \
    template cudaError_t cub_segmented_radix_sort<Key, int32_t, false>(cub_sort_call &);           \
    template cudaError_t cub_segmented_radix_sort<Key, int32_t, true>(cub_sort_call &);

EACH_KEY_TYPE(INSTANTIATE)
