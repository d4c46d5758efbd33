/* CUB's two-phase style: a null `temp` asks for its size. usw_error() explains a failure.
 * Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_CUB_HPP
#define UPSWEEP_CPP_CUB_HPP

#include <upsweep/cpp/calls.hpp>

namespace upsweep::detail
{

class two_phase
{
  public:
    two_phase(void *temp, size_t &temp_bytes, cudaStream_t stream, bool debug_synchronous)
        : on{queue_of(stream), temp, &temp_bytes}, waits(debug_synchronous && temp)
    {
    }
    template <class... Arguments> cudaError_t scan(const Arguments &...arguments) const
    {
        return finish(detail::scan(on, arguments...));
    }
    template <class... Arguments> cudaError_t sort(const Arguments &...arguments) const
    {
        return finish(detail::sort(on, arguments...));
    }

  private:
    target on;
    bool waits;

    cudaError_t finish(usw_status status) const
    {
        switch (status == USW_OK && waits ? usw_sync(on.queue) : status) {
        case USW_OK: return cudaSuccess;
        case USW_INVALID:
        case USW_OVERFLOW: return cudaErrorInvalidValue;
        case USW_NO_MEMORY: return cudaErrorMemoryAllocation;
        case USW_NO_DEVICE: return cudaErrorNoDevice;
        case USW_COMPILE_ERROR: return cudaErrorInvalidSource;
        default: return cudaErrorUnknown;
        }
    }
};

} // namespace upsweep::detail

namespace upsweep::cub
{

struct DeviceScan {
    template <class In, class Out, detail::if_array<Out> = 0>
    static cudaError_t ExclusiveSum(void *temp, size_t &temp_bytes, In in, Out out, int64_t n,
                                    cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, in, out, Sum(), detail::no_init(), n);
    }

    template <class Data>
    static cudaError_t ExclusiveSum(void *temp, size_t &temp_bytes, Data data, int64_t n,
                                    cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, data, data, Sum(), detail::no_init(), n);
    }

    template <class In, class Out, detail::if_array<Out> = 0>
    static cudaError_t InclusiveSum(void *temp, size_t &temp_bytes, In in, Out out, int64_t n,
                                    cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, in, out, Sum(), detail::no_init(), n);
    }

    template <class Data>
    static cudaError_t InclusiveSum(void *temp, size_t &temp_bytes, Data data, int64_t n,
                                    cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, data, data, Sum(), detail::no_init(), n);
    }

    template <class In, class Out, class Op, class Init, detail::if_array<Out> = 0>
    static cudaError_t ExclusiveScan(void *temp, size_t &temp_bytes, In in, Out out, Op op,
                                     Init init, int64_t n, cudaStream_t stream = nullptr,
                                     bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, in, out, op, init, n);
    }

    template <class Data, class Op, class Init, detail::unless_array<Op> = 0>
    static cudaError_t ExclusiveScan(void *temp, size_t &temp_bytes, Data data, Op op, Init init,
                                     int64_t n, cudaStream_t stream = nullptr,
                                     bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, data, data, op, init, n);
    }

    template <class In, class Out, class Op, detail::if_array<Out> = 0>
    static cudaError_t InclusiveScan(void *temp, size_t &temp_bytes, In in, Out out, Op op,
                                     int64_t n, cudaStream_t stream = nullptr,
                                     bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, in, out, op, detail::no_init(), n);
    }

    template <class Data, class Op, detail::unless_array<Op> = 0>
    static cudaError_t InclusiveScan(void *temp, size_t &temp_bytes, Data data, Op op, int64_t n,
                                     cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, data, data, op, detail::no_init(), n);
    }

    template <class In, class Out, class Op, class Init>
    static cudaError_t InclusiveScanInit(void *temp, size_t &temp_bytes, In in, Out out, Op op,
                                         Init init, int64_t n, cudaStream_t stream = nullptr,
                                         bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, in, out, op, init, n);
    }

    template <class Keys, class In, class Out, class Equal = Equality>
    static cudaError_t ExclusiveSumByKey(void *temp, size_t &temp_bytes, Keys keys, In in, Out out,
                                         int64_t n, Equal equal = Equal(),
                                         cudaStream_t stream = nullptr,
                                         bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, in, out, Sum(), detail::no_init(), n,
                  detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Equal = Equality>
    static cudaError_t InclusiveSumByKey(void *temp, size_t &temp_bytes, Keys keys, In in, Out out,
                                         int64_t n, Equal equal = Equal(),
                                         cudaStream_t stream = nullptr,
                                         bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, in, out, Sum(), detail::no_init(), n,
                  detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Op, class Init, class Equal = Equality>
    static cudaError_t ExclusiveScanByKey(void *temp, size_t &temp_bytes, Keys keys, In in, Out out,
                                          Op op, Init init, int64_t n, Equal equal = Equal(),
                                          cudaStream_t stream = nullptr,
                                          bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::exclusive, in, out, op, init, n, detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Op, class Equal = Equality>
    static cudaError_t InclusiveScanByKey(void *temp, size_t &temp_bytes, Keys keys, In in, Out out,
                                          Op op, int64_t n, Equal equal = Equal(),
                                          cudaStream_t stream = nullptr,
                                          bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .scan(detail::inclusive, in, out, op, detail::no_init(), n, detail::keyed{keys, equal});
    }
};

struct DeviceSegmentedRadixSort {
    template <class Key, class Begins, class Ends>
    static cudaError_t SortKeys(void *temp, size_t &temp_bytes, const Key *keys_in, Key *keys_out,
                                int64_t n, int64_t count, Begins begins, Ends ends,
                                int begin_bit = 0, int end_bit = sizeof(Key) * 8,
                                cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::ascending, detail::from_to(keys_in, keys_out), detail::no_values, n,
                  count, begins, ends, begin_bit, end_bit);
    }

    template <class Keys, class Begins, class Ends, class Key = detail::buffered<Keys>>
    static cudaError_t SortKeys(void *temp, size_t &temp_bytes, Keys &keys, int64_t n,
                                int64_t count, Begins begins, Ends ends, int begin_bit = 0,
                                int end_bit = sizeof(Key) * 8, cudaStream_t stream = nullptr,
                                bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::ascending, detail::in_current(keys), detail::no_values, n, count, begins,
                  ends, begin_bit, end_bit);
    }

    template <class Key, class Begins, class Ends>
    static cudaError_t
    SortKeysDescending(void *temp, size_t &temp_bytes, const Key *keys_in, Key *keys_out, int64_t n,
                       int64_t count, Begins begins, Ends ends, int begin_bit = 0,
                       int end_bit = sizeof(Key) * 8, cudaStream_t stream = nullptr,
                       bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::descending, detail::from_to(keys_in, keys_out), detail::no_values, n,
                  count, begins, ends, begin_bit, end_bit);
    }

    template <class Keys, class Begins, class Ends, class Key = detail::buffered<Keys>>
    static cudaError_t
    SortKeysDescending(void *temp, size_t &temp_bytes, Keys &keys, int64_t n, int64_t count,
                       Begins begins, Ends ends, int begin_bit = 0, int end_bit = sizeof(Key) * 8,
                       cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::descending, detail::in_current(keys), detail::no_values, n, count, begins,
                  ends, begin_bit, end_bit);
    }

    template <class Key, class Value, class Begins, class Ends>
    static cudaError_t SortPairs(void *temp, size_t &temp_bytes, const Key *keys_in, Key *keys_out,
                                 const Value *values_in, Value *values_out, int64_t n,
                                 int64_t count, Begins begins, Ends ends, int begin_bit = 0,
                                 int end_bit = sizeof(Key) * 8, cudaStream_t stream = nullptr,
                                 bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::ascending, detail::from_to(keys_in, keys_out),
                  detail::from_to(values_in, values_out), n, count, begins, ends, begin_bit,
                  end_bit);
    }

    template <class Keys, class Values, class Begins, class Ends,
              class Key = detail::buffered<Keys>>
    static cudaError_t SortPairs(void *temp, size_t &temp_bytes, Keys &keys, Values &values,
                                 int64_t n, int64_t count, Begins begins, Ends ends,
                                 int begin_bit = 0, int end_bit = sizeof(Key) * 8,
                                 cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::ascending, detail::in_current(keys), detail::in_current(values), n, count,
                  begins, ends, begin_bit, end_bit);
    }

    template <class Key, class Value, class Begins, class Ends>
    static cudaError_t
    SortPairsDescending(void *temp, size_t &temp_bytes, const Key *keys_in, Key *keys_out,
                        const Value *values_in, Value *values_out, int64_t n, int64_t count,
                        Begins begins, Ends ends, int begin_bit = 0, int end_bit = sizeof(Key) * 8,
                        cudaStream_t stream = nullptr, bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::descending, detail::from_to(keys_in, keys_out),
                  detail::from_to(values_in, values_out), n, count, begins, ends, begin_bit,
                  end_bit);
    }

    template <class Keys, class Values, class Begins, class Ends,
              class Key = detail::buffered<Keys>>
    static cudaError_t
    SortPairsDescending(void *temp, size_t &temp_bytes, Keys &keys, Values &values, int64_t n,
                        int64_t count, Begins begins, Ends ends, int begin_bit = 0,
                        int end_bit = sizeof(Key) * 8, cudaStream_t stream = nullptr,
                        bool debug_synchronous = false)
    {
        return detail::two_phase(temp, temp_bytes, stream, debug_synchronous)
            .sort(detail::descending, detail::in_current(keys), detail::in_current(values), n,
                  count, begins, ends, begin_bit, end_bit);
    }
};

} // namespace upsweep::cub

#endif
