/* MUDA's chained style, on a stream or on any queue. A failure throws. Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_MUDA_HPP
#define UPSWEEP_CPP_MUDA_HPP

#include <upsweep/cpp/calls.hpp>
#include <upsweep/cpp/error.hpp>

namespace upsweep::detail
{

template <class Self> class chain
{
  public:
    chain(cudaStream_t stream = nullptr) : on{queue_of(stream), nullptr, nullptr}
    {
    }
    chain(usw_queue queue) : on{queue, nullptr, nullptr}
    {
    }
    /* Waits for the queue, and throws what its kernels found wrong. */
    Self &wait()
    {
        return finish(usw_sync(on.queue));
    }

  protected:
    template <class... Arguments> Self &scan(const Arguments &...arguments)
    {
        return finish(detail::scan(on, arguments...));
    }
    template <class... Arguments> Self &sort(const Arguments &...arguments)
    {
        return finish(detail::sort(on, arguments...));
    }
    Self with_scratch(void *temp, size_t &temp_bytes) const
    {
        Self copy(on.queue);
        copy.on = {on.queue, temp, &temp_bytes};
        return copy;
    }

  private:
    target on;

    Self &finish(usw_status status)
    {
        if (status != USW_OK)
            throw error(status, usw_error());
        return static_cast<Self &>(*this);
    }
};

} // namespace upsweep::detail

/* Every form of a method also takes the caller's scratch first. A null `temp` asks for its size. */
#define USW_WITH_SCRATCH_(method)                                                                  \
    template <class First, class... Rest>                                                          \
    auto &method(void *temp, size_t &temp_bytes, First &&first, Rest &&...rest)                    \
    {                                                                                              \
        with_scratch(temp, temp_bytes).method(first, rest...);                                     \
        return *this;                                                                              \
    }

namespace upsweep::muda
{

class DeviceScan : public detail::chain<DeviceScan>
{
  public:
    using chain::chain;

    template <class In, class Out, detail::if_array<Out> = 0>
    DeviceScan &ExclusiveSum(In in, Out out, int64_t n)
    {
        return scan(detail::exclusive, in, out, cub::Sum(), detail::no_init(), n);
    }

    template <class Data> DeviceScan &ExclusiveSum(Data data, int64_t n)
    {
        return scan(detail::exclusive, data, data, cub::Sum(), detail::no_init(), n);
    }

    template <class In, class Out, detail::if_array<Out> = 0>
    DeviceScan &InclusiveSum(In in, Out out, int64_t n)
    {
        return scan(detail::inclusive, in, out, cub::Sum(), detail::no_init(), n);
    }

    template <class Data> DeviceScan &InclusiveSum(Data data, int64_t n)
    {
        return scan(detail::inclusive, data, data, cub::Sum(), detail::no_init(), n);
    }

    template <class In, class Out, class Op, class Init, detail::if_array<Out> = 0>
    DeviceScan &ExclusiveScan(In in, Out out, Op op, Init init, int64_t n)
    {
        return scan(detail::exclusive, in, out, op, init, n);
    }

    template <class Data, class Op, class Init, detail::unless_array<Op> = 0>
    DeviceScan &ExclusiveScan(Data data, Op op, Init init, int64_t n)
    {
        return scan(detail::exclusive, data, data, op, init, n);
    }

    template <class In, class Out, class Op, detail::if_array<Out> = 0>
    DeviceScan &InclusiveScan(In in, Out out, Op op, int64_t n)
    {
        return scan(detail::inclusive, in, out, op, detail::no_init(), n);
    }

    template <class Data, class Op, detail::unless_array<Op> = 0>
    DeviceScan &InclusiveScan(Data data, Op op, int64_t n)
    {
        return scan(detail::inclusive, data, data, op, detail::no_init(), n);
    }

    template <class In, class Out, class Op, class Init>
    DeviceScan &InclusiveScanInit(In in, Out out, Op op, Init init, int64_t n)
    {
        return scan(detail::inclusive, in, out, op, init, n);
    }

    template <class Keys, class In, class Out, class Equal = cub::Equality>
    DeviceScan &ExclusiveSumByKey(Keys keys, In in, Out out, int64_t n, Equal equal = Equal())
    {
        return scan(detail::exclusive, in, out, cub::Sum(), detail::no_init(), n,
                    detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Equal = cub::Equality>
    DeviceScan &InclusiveSumByKey(Keys keys, In in, Out out, int64_t n, Equal equal = Equal())
    {
        return scan(detail::inclusive, in, out, cub::Sum(), detail::no_init(), n,
                    detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Op, class Init, class Equal = cub::Equality>
    DeviceScan &ExclusiveScanByKey(Keys keys, In in, Out out, Op op, Init init, int64_t n,
                                   Equal equal = Equal())
    {
        return scan(detail::exclusive, in, out, op, init, n, detail::keyed{keys, equal});
    }

    template <class Keys, class In, class Out, class Op, class Equal = cub::Equality>
    DeviceScan &InclusiveScanByKey(Keys keys, In in, Out out, Op op, int64_t n,
                                   Equal equal = Equal())
    {
        return scan(detail::inclusive, in, out, op, detail::no_init(), n,
                    detail::keyed{keys, equal});
    }

    USW_WITH_SCRATCH_(ExclusiveSum)
    USW_WITH_SCRATCH_(InclusiveSum)
    USW_WITH_SCRATCH_(ExclusiveScan)
    USW_WITH_SCRATCH_(InclusiveScan)
    USW_WITH_SCRATCH_(InclusiveScanInit)
    USW_WITH_SCRATCH_(ExclusiveSumByKey)
    USW_WITH_SCRATCH_(InclusiveSumByKey)
    USW_WITH_SCRATCH_(ExclusiveScanByKey)
    USW_WITH_SCRATCH_(InclusiveScanByKey)
};

class DeviceSegmentedRadixSort : public detail::chain<DeviceSegmentedRadixSort>
{
  public:
    using chain::chain;

    template <class Key, class Begins, class Ends>
    DeviceSegmentedRadixSort &SortKeys(const Key *keys_in, Key *keys_out, int64_t n, int64_t count,
                                       Begins begins, Ends ends, int begin_bit = 0,
                                       int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::ascending, detail::from_to(keys_in, keys_out), detail::no_values, n,
                    count, begins, ends, begin_bit, end_bit);
    }

    template <class Keys, class Begins, class Ends, class Key = detail::buffered<Keys>>
    DeviceSegmentedRadixSort &SortKeys(Keys &keys, int64_t n, int64_t count, Begins begins,
                                       Ends ends, int begin_bit = 0, int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::ascending, detail::in_current(keys), detail::no_values, n, count,
                    begins, ends, begin_bit, end_bit);
    }

    template <class Key, class Begins, class Ends>
    DeviceSegmentedRadixSort &SortKeysDescending(const Key *keys_in, Key *keys_out, int64_t n,
                                                 int64_t count, Begins begins, Ends ends,
                                                 int begin_bit = 0, int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::descending, detail::from_to(keys_in, keys_out), detail::no_values, n,
                    count, begins, ends, begin_bit, end_bit);
    }

    template <class Keys, class Begins, class Ends, class Key = detail::buffered<Keys>>
    DeviceSegmentedRadixSort &SortKeysDescending(Keys &keys, int64_t n, int64_t count,
                                                 Begins begins, Ends ends, int begin_bit = 0,
                                                 int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::descending, detail::in_current(keys), detail::no_values, n, count,
                    begins, ends, begin_bit, end_bit);
    }

    template <class Key, class Value, class Begins, class Ends>
    DeviceSegmentedRadixSort &SortPairs(const Key *keys_in, Key *keys_out, const Value *values_in,
                                        Value *values_out, int64_t n, int64_t count, Begins begins,
                                        Ends ends, int begin_bit = 0, int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::ascending, detail::from_to(keys_in, keys_out),
                    detail::from_to(values_in, values_out), n, count, begins, ends, begin_bit,
                    end_bit);
    }

    template <class Keys, class Values, class Begins, class Ends,
              class Key = detail::buffered<Keys>>
    DeviceSegmentedRadixSort &SortPairs(Keys &keys, Values &values, int64_t n, int64_t count,
                                        Begins begins, Ends ends, int begin_bit = 0,
                                        int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::ascending, detail::in_current(keys), detail::in_current(values), n,
                    count, begins, ends, begin_bit, end_bit);
    }

    template <class Key, class Value, class Begins, class Ends>
    DeviceSegmentedRadixSort &
    SortPairsDescending(const Key *keys_in, Key *keys_out, const Value *values_in,
                        Value *values_out, int64_t n, int64_t count, Begins begins, Ends ends,
                        int begin_bit = 0, int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::descending, detail::from_to(keys_in, keys_out),
                    detail::from_to(values_in, values_out), n, count, begins, ends, begin_bit,
                    end_bit);
    }

    template <class Keys, class Values, class Begins, class Ends,
              class Key = detail::buffered<Keys>>
    DeviceSegmentedRadixSort &SortPairsDescending(Keys &keys, Values &values, int64_t n,
                                                  int64_t count, Begins begins, Ends ends,
                                                  int begin_bit = 0, int end_bit = sizeof(Key) * 8)
    {
        return sort(detail::descending, detail::in_current(keys), detail::in_current(values), n,
                    count, begins, ends, begin_bit, end_bit);
    }

    USW_WITH_SCRATCH_(SortKeys)
    USW_WITH_SCRATCH_(SortKeysDescending)
    USW_WITH_SCRATCH_(SortPairs)
    USW_WITH_SCRATCH_(SortPairsDescending)
};

} // namespace upsweep::muda

#undef USW_WITH_SCRATCH_

#endif
