/* All of CUB under the name upsweep::cub, with Upsweep's classes in place of CUB's. One line then
 * switches a project:
 *
 *     namespace myproject { namespace cub = upsweep::cub; }
 */
#ifndef UPSWEEP_CUB_CUH
#define UPSWEEP_CUB_CUH

#include <cub/cub.cuh>
#include <upsweep.hpp>

namespace upsweep::cub
{

/* A qualified name is looked up here only if upsweep::cub itself lacks it. */
using namespace CUB_NS_QUALIFIER;

/* Programs hand these to CUB too, so they must be CUB's own. */
using CUB_NS_QUALIFIER::DoubleBuffer;
using CUB_NS_QUALIFIER::FutureValue;
using CUB_NS_QUALIFIER::KeyValuePair;

} // namespace upsweep::cub

/* CUB asks CUDA's library for the limits of a type, so that is where programs state them. */
template <class T>
struct upsweep::detail::limits<T, std::enable_if_t<!upsweep::detail::are_numbers<T> &&
                                                   cuda::std::numeric_limits<T>::is_specialized>>
    : cuda::std::numeric_limits<T> {
};

/* A program makes its own kind of number a sort key through cub::NumericTraits. The bits of the
 * lowest key tell an unsigned integer from a signed one and from a float. Floats of one size all
 * sort alike, however many of their bits are the exponent. */
template <class Key>
struct upsweep::detail::sort_key<
    Key, std::enable_if_t<!upsweep::detail::are_numbers<Key> &&
                          sizeof(CUB_NS_QUALIFIER::Traits<Key>::LOWEST_KEY) == sizeof(Key) &&
                          sizeof(Key) <= 8>> {
    static constexpr auto lowest = CUB_NS_QUALIFIER::Traits<Key>::LOWEST_KEY;
    using bits = std::remove_const_t<decltype(lowest)>;

    static constexpr usw_type type = lowest == 0          ? type_of<bits>()
                                     : lowest != bits(-1) ? type_of<std::make_signed_t<bits>>()
                                     : sizeof(Key) == 8   ? USW_F64
                                     : sizeof(Key) == 4   ? USW_F32
                                     : sizeof(Key) == 2   ? USW_F16
                                                          : USW_NO_TYPE;
};

#endif
