/* Finds the arrays behind an iterator, so that a kernel can bring them into L2 ahead of its loads.
 * Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_COMPILED_PREFETCH_HPP
#define UPSWEEP_CPP_COMPILED_PREFETCH_HPP

#include <upsweep/cpp/types.hpp>
#include <utility>

namespace upsweep::detail
{

/* An iterator of which nothing is known. The others have the same members. */
template <class Iterator, class = void> struct sources {
    static constexpr size_t bytes = 0;     /* that an item takes from them */
    static constexpr bool gathers = false; /* it also reads at places that the data gives */

    /* Calls fetch(address, bytes) for each array's part in items [first, first + count). */
    template <class Fetch> __device__ static void visit(const Iterator &, int64_t, int, Fetch)
    {
    }
};

template <class T> struct sources<T *> {
    static constexpr size_t bytes = sizeof(T);
    static constexpr bool gathers = false;

    template <class Fetch>
    __device__ static void visit(T *items, int64_t first, int count, Fetch fetch)
    {
        fetch((const void *)(items + first), uint32_t(count * sizeof(T)));
    }
};

template <class Iterator>
struct sources<Iterator, std::enable_if_t<is_called<Iterator>("device_ptr")>>
    : sources<unwrapped<Iterator>> {
    template <class Fetch>
    __device__ static void visit(const Iterator &items, int64_t first, int count, Fetch fetch)
    {
        sources<unwrapped<Iterator>>::visit(items.get(), first, count, fetch);
    }
};

/* Only Thrust's permutation_iterator has its indices as its base. */
template <class Iterator, class = void> constexpr bool is_indexed = false;
template <class Iterator>
constexpr bool is_indexed<Iterator, std::void_t<typename Iterator::base_type>> =
    is_called<Iterator>("permutation_iterator");

template <class Iterator>
using base_of = std::decay_t<decltype(std::declval<const Iterator &>().base())>;

template <class Iterator>
struct sources<Iterator,
               std::enable_if_t<is_called<Iterator>("transform_iterator") ||
                                is_called<Iterator>("normal_iterator") ||
                                is_called<Iterator>("reverse_iterator") || is_indexed<Iterator>>> {
    using base = sources<base_of<Iterator>>;
    static constexpr size_t bytes = base::bytes;
    static constexpr bool gathers = base::gathers || (is_indexed<Iterator> && bytes > 0);
    static constexpr bool reverses = is_called<Iterator>("reverse_iterator");

    template <class Fetch>
    __device__ static void visit(const Iterator &items, int64_t first, int count, Fetch fetch)
    {
        base::visit(items.base(), reverses ? -first - count : first, count, fetch);
    }
};

/* Makes get<i>(tuple) parse, and so find the tuple's own. */
template <int> void get();

template <class Tuple> struct zipped_sources;
template <template <class...> class Tuple, class... Parts> struct zipped_sources<Tuple<Parts...>> {
    static constexpr size_t bytes = (sources<Parts>::bytes + ... + 0);
    static constexpr bool gathers = (sources<Parts>::gathers || ...);

    template <size_t part = 0, class Zip, class Fetch>
    __device__ static void visit(const Zip &items, int64_t first, int count, Fetch fetch)
    {
        /* Older tuples are padded with parts that cannot be read. */
        constexpr size_t bytes_of_part[] = {sources<Parts>::bytes...};
        if constexpr (bytes_of_part[part] > 0) {
            const auto &own = get<part>(items.get_iterator_tuple());
            sources<std::decay_t<decltype(own)>>::visit(own, first, count, fetch);
        }
        if constexpr (part + 1 < sizeof...(Parts))
            visit<part + 1>(items, first, count, fetch);
    }
};

template <class Iterator>
struct sources<Iterator, std::void_t<decltype(std::declval<Iterator>().get_iterator_tuple())>>
    : zipped_sources<std::decay_t<decltype(std::declval<Iterator>().get_iterator_tuple())>> {
};

template <class Iterator, class Fetch>
__device__ void visit_sources(const Iterator &items, int64_t first, int count, Fetch fetch)
{
    sources<Iterator>::visit(items, first, count, fetch);
}

} // namespace upsweep::detail

#endif
