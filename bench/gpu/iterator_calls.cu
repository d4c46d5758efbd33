#include "iterator_calls.h"

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/permutation_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <thrust/iterator/transform_output_iterator.h>
#include <thrust/iterator/zip_iterator.h>

#ifdef WITH_CUB
#include <cub/cub.cuh>
namespace library = cub;
#define CALLS calls_of_cub
#else
#include <upsweep.hpp>
namespace library = upsweep::cub;
#define CALLS calls_of_upsweep
#endif

namespace
{

struct masked_sum {
    int mask;
    __host__ __device__ int operator()(int a, int b) const
    {
        return (a + b) & mask;
    }
};
struct times {
    int factor;
    __host__ __device__ int operator()(int item) const
    {
        return item * factor;
    }
};
struct row_of {
    __host__ __device__ int operator()(int index) const
    {
        return index / 1000;
    }
};
struct is_below {
    int limit;
    __host__ __device__ bool operator()(int item) const
    {
        return item < limit;
    }
};

using pair = cuda::std::tuple<unsigned, unsigned>;

struct compose {
    __host__ __device__ pair operator()(pair a, pair b) const
    {
        using cuda::std::get;
        return {get<0>(a) * get<0>(b), get<1>(a) * get<0>(b) + get<1>(b)};
    }
};

const masked_sum SUM = {0xffffff};

template <class Iterator> auto scaled(Iterator items, int factor)
{
    return thrust::make_transform_iterator(items, times{factor});
}

auto indices()
{
    return thrust::make_counting_iterator(0);
}

cudaError_t sum_rows(void *temp, size_t &bytes, const call_arrays &a, int length)
{
    auto offsets = scaled(indices(), length);
    return library::DeviceSegmentedReduce::Sum(temp, bytes, a.items, a.out, a.n / length, offsets,
                                               offsets + 1, a.stream);
}

} // namespace

#define CALL(method, ...)                                                                          \
    [](void *temp, size_t &bytes, const call_arrays &a) {                                          \
        return library::method(temp, bytes, __VA_ARGS__, a.stream);                                \
    }

std::vector<iterator_call> CALLS()
{
    using namespace thrust;
    return {
        {"scan/functor", CALL(DeviceScan::InclusiveScan, a.items, a.out, SUM, a.n)},
        {"scan/transform", CALL(DeviceScan::ExclusiveSum, scaled(a.items, 3), a.out, a.n)},
        {"scan/counting", CALL(DeviceScan::InclusiveSum, scaled(indices(), 3), a.out, a.n)},
        {"scan/permutation",
         CALL(DeviceScan::InclusiveSum, make_permutation_iterator(a.items, a.order), a.out, a.n)},
        {"scan/permutation, far",
         CALL(DeviceScan::InclusiveSum, make_permutation_iterator(a.items, a.far_order), a.out,
              a.n)},
        {"scan/reverse", CALL(DeviceScan::InclusiveSum, make_reverse_iterator(a.items + a.n),
                              make_reverse_iterator(a.out + a.n), a.n)},
        {"scan/transformed output", CALL(DeviceScan::InclusiveSum, a.items,
                                         make_transform_output_iterator(a.out, times{3}), a.n)},
        {"scan/zip", CALL(DeviceScan::InclusiveScan,
                          make_zip_iterator((const unsigned *)a.items, (const unsigned *)a.order),
                          make_zip_iterator(a.out, a.second_out), compose(), a.n)},
        {"scan/by keys, functor", CALL(DeviceScan::InclusiveScanByKey, a.keys, a.items, a.out, SUM,
                                       a.n, ::cuda::std::equal_to<>())},
        {"scan/by computed keys",
         CALL(DeviceScan::InclusiveSumByKey, make_transform_iterator(indices(), row_of()), a.items,
              a.out, a.n, ::cuda::std::equal_to<>())},
        {"reduce/functor", CALL(DeviceReduce::Reduce, a.items, a.out, a.n, SUM, 0)},
        {"reduce/transform", CALL(DeviceReduce::Sum, scaled(a.items, 3), a.out, a.n)},
        {"reduce/bytes, functor",
         CALL(DeviceReduce::Reduce, (const uint8_t *)a.items, a.out, 4 * a.n, SUM, 0)},
        {"reduce/argmax, transform",
         CALL(DeviceReduce::ArgMax, scaled(a.items, 3), a.out, a.count, a.n)},
        {"reduce/by keys, transform",
         CALL(DeviceReduce::ReduceByKey, scaled(a.keys, 3), a.second_out, scaled(a.items, 3), a.out,
              a.count, SUM, a.n)},
        {"reduce/by keys, functor",
         CALL(DeviceReduce::ReduceByKey, a.keys, a.second_out, a.items, a.out, a.count, SUM, a.n)},
        {"reduce/rows of 16", [](void *temp, size_t &bytes,
                                 const call_arrays &a) { return sum_rows(temp, bytes, a, 16); }},
        {"reduce/rows of 1000",
         [](void *temp, size_t &bytes, const call_arrays &a) {
             return sum_rows(temp, bytes, a, 1000);
         }},
        {"reduce/rows of 10000",
         [](void *temp, size_t &bytes, const call_arrays &a) {
             return sum_rows(temp, bytes, a, 10000);
         }},
        {"reduce/rows of 100000",
         [](void *temp, size_t &bytes, const call_arrays &a) {
             return sum_rows(temp, bytes, a, 100000);
         }},
        {"select/if, half", CALL(DeviceSelect::If, a.items, a.out, a.count, a.n, is_below{500})},
        {"select/if, 1%", CALL(DeviceSelect::If, a.items, a.out, a.count, a.n, is_below{10})},
        {"select/partition",
         CALL(DevicePartition::If, a.items, a.out, a.count, a.n, is_below{500})},
        {"select/if, transform",
         CALL(DeviceSelect::If, scaled(a.items, 3), a.out, a.count, a.n, is_below{500})},
        {"select/flagged if",
         CALL(DeviceSelect::FlaggedIf, a.order, a.items, a.out, a.count, a.n, is_below{300})},
        {"select/three ways", CALL(DevicePartition::If, a.items, a.out, a.second_out,
                                   a.out + a.n / 2, a.count, a.n, is_below{300}, is_below{700})},
        {"select/unique by key",
         CALL(DeviceSelect::UniqueByKey, a.keys, a.items, a.second_out, a.out, a.count, a.n)},
        {"runs/encode, transform",
         CALL(DeviceRunLengthEncode::Encode, scaled(a.keys, 3), a.second_out, a.out, a.count, a.n)},
        {"runs/non-trivial",
         CALL(DeviceRunLengthEncode::NonTrivialRuns, a.keys, a.second_out, a.out, a.count, a.n)},
    };
}
