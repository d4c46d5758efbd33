/* Calls that must not compile. Each `#if` names a case, and then what its message must say. */
#include <upsweep.hpp>

struct pair {
    int a, b;
};
struct counting_iterator {
    int operator[](long index) const;
};
struct foreign_future {
    operator int() const;
};

void call(int *items, pair *pairs, long *wide, const usw_operator &op, size_t &bytes)
{
    using Scan = upsweep::cub::DeviceScan;
    upsweep::muda::DeviceScan scan;
    upsweep::muda::DeviceSegmentedRadixSort sort;
#if defined(own_functor) /* cannot run this functor.*USW_OPERATOR */
    Scan::InclusiveScan(
        nullptr, bytes, items, items, [](int a, int b) { return a - b; }, 1);
#elif defined(functor_in_place)    /* cannot run this functor.*USW_OPERATOR */
    scan.ExclusiveScan(items, pair(), 0, 1);
#elif defined(struct_item)         /* take numbers.*USW_OPERATOR */
    Scan::InclusiveSum(nullptr, bytes, pairs, pairs, 1);
#elif defined(iterator_in)         /* raw pointers.*USW_MAP.*USW_OPERATOR */
    Scan::ExclusiveSum(nullptr, bytes, counting_iterator(), items, 1);
#elif defined(iterator_out)        /* raw pointers */
    scan.ExclusiveSum(items, counting_iterator(), 1);
#elif defined(offset_iterator)     /* raw pointers */
    sort.SortKeys(items, items, 1, 1, counting_iterator(), counting_iterator());
#elif defined(own_equality)        /* USW_EQUALITY */
    scan.InclusiveSumByKey(items, items, items, 1, [](int a, int b) { return a < b; });
#elif defined(struct_key)          /* USW_EQUALITY */
    scan.InclusiveSumByKey(pairs, items, items, 1);
#elif defined(own_future)          /* upsweep::cub::FutureValue */
    scan.ExclusiveScan(items, upsweep::cub::Sum(), foreign_future(), 1);
#elif defined(narrow_future)       /* FutureValue must have the output.s type */
    scan.ExclusiveScan(wide, upsweep::cub::Sum(), upsweep::cub::FutureValue(items), 1);
#elif defined(converting_operator) /* must both have the operator.s item type */
    scan.InclusiveScan(items, wide, op, 1);
#elif defined(sorted_struct)       /* sorts keys that are integers or reals */
    sort.SortKeys(pairs, pairs, 1, 1, items, items);
#elif defined(mixed_offsets)       /* must have one type */
    sort.SortKeys(items, items, 1, 1, items, wide);
#endif
}
