/* What each library's function objects and number types stand for. Compiling this is the test. */
#include <complex>
#include <functional>
#include <vector>

#include <upsweep.hpp>

#ifdef __CUDACC__
#include <cuda/functional>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <thrust/device_vector.h>
#include <thrust/functional.h>
#include <thrust/universal_vector.h>
#endif

using upsweep::detail::accumulator;
using upsweep::detail::are_contiguous;
using upsweep::detail::is_plain_equality;
using upsweep::detail::NO_OPERATOR;
using upsweep::detail::operator_of;
using upsweep::detail::type_of;

namespace mine
{
struct plus {
};
namespace std
{
struct plus {
};
} // namespace std
namespace cub
{
struct Max {
};
} // namespace cub
} // namespace mine

template <class Init, class In, class Sum>
constexpr bool sums_in = std::is_same_v<accumulator<std::plus<>, Init, In>, Sum>;

static_assert(operator_of<std::plus<>>() == USW_SUM);
static_assert(operator_of<std::multiplies<float>>() == USW_PRODUCT);
static_assert(operator_of<std::bit_and<>>() == USW_AND);
static_assert(operator_of<std::bit_or<>>() == USW_OR);
static_assert(operator_of<std::bit_xor<int>>() == USW_XOR);
static_assert(operator_of<std::logical_and<>>() == USW_AND);
static_assert(operator_of<std::logical_or<>>() == USW_OR);
static_assert(operator_of<upsweep::cub::Sum>() == USW_SUM);
static_assert(operator_of<std::minus<>>() == NO_OPERATOR);
static_assert(operator_of<mine::plus>() == NO_OPERATOR);
static_assert(operator_of<mine::std::plus>() == NO_OPERATOR);
static_assert(operator_of<std::function<int(std::plus<>)>>() == NO_OPERATOR);
static_assert(is_plain_equality<std::equal_to<int>, int>());
static_assert(!is_plain_equality<std::not_equal_to<>, int>());
static_assert(type_of<unsigned long>() == USW_U64 && type_of<bool>() == USW_BOOL);
static_assert(type_of<std::complex<float>>() == USW_C64);
static_assert(type_of<std::complex<double>>() == USW_C128);
static_assert(type_of<std::plus<float>>() == USW_NO_TYPE && type_of<long double>() == USW_NO_TYPE);
static_assert(operator_of<mine::cub::Max>() == USW_MAX); /* as CUB_WRAPPED_NAMESPACE makes it */
static_assert(sums_in<bool, bool, int> && sums_in<float, long, float>);
static_assert(sums_in<double, std::complex<float>, std::complex<float>>);
static_assert(are_contiguous<const int *, std::vector<int>::const_iterator>);
static_assert(!are_contiguous<std::vector<int>::reverse_iterator>);
static_assert(!are_contiguous<std::vector<bool>::iterator>);

/* The one line of a file that names CUB's classes without `cub::`. Thrust has brought CUB in. */
using namespace upsweep::cub;
static_assert(std::is_same_v<DeviceRadixSort, upsweep::cub::DeviceRadixSort>);

#ifdef __CUDACC__
static_assert(sums_in<int, __half, __half> && sums_in<float, __nv_bfloat16, float>);
static_assert(are_contiguous<thrust::device_vector<int>::iterator, thrust::device_ptr<const int>,
                             thrust::universal_vector<int>::iterator, thrust::cuda::pointer<int>>);
static_assert(!are_contiguous<thrust::device_vector<int>::reverse_iterator>);
static_assert(operator_of<cuda::std::plus<>>() == USW_SUM);
static_assert(operator_of<cuda::minimum<>>() == USW_MIN);
static_assert(operator_of<cuda::maximum<float>>() == USW_MAX);
static_assert(operator_of<thrust::maximum<int>>() == USW_MAX);
static_assert(is_plain_equality<cuda::std::equal_to<>, int>());
static_assert(type_of<cuda::std::complex<float>>() == USW_C64);
static_assert(type_of<__half>() == USW_F16 && type_of<__nv_bfloat16>() == USW_BF16);
#endif
