/* What each library's function objects and number types stand for. Compiling this is the test. */
#include <complex>
#include <functional>

#include <upsweep.hpp>

#ifdef __CUDACC__
#include <cuda/functional>
#include <cuda/std/complex>
#include <cuda_bf16.h>
#include <thrust/functional.h>
#endif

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
} // namespace mine

static_assert(operator_of<std::plus<>, int>() == USW_SUM);
static_assert(operator_of<std::multiplies<float>, float>() == USW_PRODUCT);
static_assert(operator_of<std::bit_and<>, int>() == USW_AND);
static_assert(operator_of<std::bit_or<>, int>() == USW_OR);
static_assert(operator_of<std::bit_xor<int>, int>() == USW_XOR);
static_assert(operator_of<std::logical_and<>, bool>() == USW_AND);
static_assert(operator_of<std::logical_or<>, bool>() == USW_OR);
static_assert(operator_of<upsweep::cub::Sum, int>() == USW_SUM);
static_assert(operator_of<std::logical_or<>, int>() == NO_OPERATOR);
static_assert(operator_of<std::plus<char>, int>() == NO_OPERATOR);
static_assert(operator_of<std::minus<>, int>() == NO_OPERATOR);
static_assert(operator_of<mine::plus, int>() == NO_OPERATOR);
static_assert(operator_of<mine::std::plus, int>() == NO_OPERATOR);
static_assert(operator_of<std::function<int(std::plus<>)>, int>() == NO_OPERATOR);
static_assert(is_plain_equality<std::equal_to<int>, int>());
static_assert(!is_plain_equality<std::not_equal_to<>, int>());
static_assert(type_of<unsigned long>() == USW_U64 && type_of<bool>() == USW_BOOL);
static_assert(type_of<std::complex<float>>() == USW_C64);
static_assert(type_of<std::complex<double>>() == USW_C128);
static_assert(type_of<std::plus<float>>() == USW_NO_TYPE && type_of<long double>() == USW_NO_TYPE);

#ifdef __CUDACC__
static_assert(operator_of<cuda::std::plus<>, int>() == USW_SUM);
static_assert(operator_of<cuda::minimum<>, int>() == USW_MIN);
static_assert(operator_of<cuda::maximum<float>, float>() == USW_MAX);
static_assert(operator_of<thrust::maximum<int>, int>() == USW_MAX);
static_assert(is_plain_equality<cuda::std::equal_to<>, int>());
static_assert(type_of<cuda::std::complex<float>>() == USW_C64);
static_assert(type_of<__half>() == USW_F16 && type_of<__nv_bfloat16>() == USW_BF16);
#endif
