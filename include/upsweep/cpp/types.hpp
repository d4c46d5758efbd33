/* Which of Upsweep's types and operators a C++ type stands for. Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_TYPES_HPP
#define UPSWEEP_CPP_TYPES_HPP

#include <type_traits>
#include <upsweep.h>

struct __half;
struct __nv_bfloat16;

#ifdef __CUDACC__
#define USW_ON_BOTH __host__ __device__
#else
#define USW_ON_BOTH
#endif

namespace upsweep::cub
{

/* The operators of CUB 2. They only name an operator, and cannot be called. */
struct Sum {
};
struct Min {
};
struct Max {
};
struct Equality {
};

/* An initial value that is read when the scan runs. */
template <class T> struct FutureValue {
    const T *at;

    explicit FutureValue(const T *pointer) : at(pointer)
    {
    }
};

template <class T> struct DoubleBuffer {
    T *d_buffers[2] = {};
    int selector = 0;

    DoubleBuffer() = default;
    USW_ON_BOTH DoubleBuffer(T *current, T *alternate) : d_buffers{current, alternate}
    {
    }
    USW_ON_BOTH T *Current() const
    {
        return d_buffers[selector];
    }
    USW_ON_BOTH T *Alternate() const
    {
        return d_buffers[selector ^ 1];
    }
};

} // namespace upsweep::cub

namespace upsweep::detail
{

/* The end of `prefix` in `text`, or null if `text` does not start with it. */
constexpr const char *after(const char *text, const char *prefix)
{
    for (; *prefix; text++, prefix++)
        if (*text != *prefix)
            return nullptr;
    return text;
}

/* `signature` ends in "T = " and a type's full name. */
constexpr bool names_library_class(const char *signature, const char *name)
{
    while (*signature && !after(signature, "T = "))
        signature++;
    if (!after(signature, "T = std::") && !after(signature, "T = cuda::") &&
        !after(signature, "T = thrust::") && !after(signature, "T = cub::") &&
        !after(signature, "T = upsweep::cub::"))
        return false;
    const char *last = signature;
    for (; *signature && *signature != '<' && *signature != ']'; signature++)
        if (*signature == ':')
            last = signature + 1;
    return after(last, name) == signature;
}

/* Whether T is the standard library's, CUDA's, Thrust's or CUB's class `name`. It is told by its
 * spelling: their headers take longer to compile than all of this one, and their versioned inline
 * namespaces rule out a forward declaration. */
template <class T> constexpr bool is_called(const char *name)
{
    return names_library_class(__PRETTY_FUNCTION__, name);
}

/* The X of plus<X> or complex<X>; void for anything else. */
template <class T> struct argument_of {
    using type = void;
};
template <template <class> class Template, class X> struct argument_of<Template<X>> {
    using type = X;
};

template <class T, class = void> constexpr bool is_c_type = false;
template <class T>
constexpr bool is_c_type<T, std::void_t<decltype(usw_type_of(static_cast<T *>(nullptr)))>> = true;

/* USW_NO_TYPE if there is none. */
template <class T> constexpr usw_type type_of()
{
    using part = typename argument_of<T>::type;
    if constexpr (is_c_type<T>)
        return usw_type_of(static_cast<T *>(nullptr));
    else if constexpr (std::is_same_v<T, __half>)
        return USW_F16;
    else if constexpr (std::is_same_v<T, __nv_bfloat16>)
        return USW_BF16;
    else if constexpr (std::is_same_v<part, float> || std::is_same_v<part, double>)
        return !is_called<T>("complex") ? USW_NO_TYPE : sizeof(part) == 4 ? USW_C64 : USW_C128;
    else
        return USW_NO_TYPE;
}

/* plus<> suits any item, and plus<X> only an X. */
template <class Functor, class Item> constexpr bool suits()
{
    using typed_for = typename argument_of<Functor>::type;
    return std::is_void_v<typed_for> || std::is_same_v<typed_for, Item>;
}

enum { NO_OPERATOR = -1 };

template <class Op, class Item> constexpr int operator_of()
{
    constexpr bool logical = std::is_same_v<Item, bool>;
    if (!suits<Op, Item>())
        return NO_OPERATOR;
    if (is_called<Op>("plus") || is_called<Op>("Sum"))
        return USW_SUM;
    if (is_called<Op>("multiplies"))
        return USW_PRODUCT;
    if (is_called<Op>("minimum") || is_called<Op>("Min"))
        return USW_MIN;
    if (is_called<Op>("maximum") || is_called<Op>("Max"))
        return USW_MAX;
    if (is_called<Op>("bit_and") || (logical && is_called<Op>("logical_and")))
        return USW_AND;
    if (is_called<Op>("bit_or") || (logical && is_called<Op>("logical_or")))
        return USW_OR;
    if (is_called<Op>("bit_xor"))
        return USW_XOR;
    return NO_OPERATOR;
}

template <class Equal, class Key> constexpr bool is_plain_equality()
{
    return suits<Equal, Key>() && (is_called<Equal>("equal_to") || is_called<Equal>("Equality"));
}

/* An array is what can be indexed. Iterators pass, so that they reach the message about them. */
template <class T, class = void> constexpr bool is_array = false;
template <class T>
constexpr bool is_array<T, std::void_t<decltype(std::declval<T>()[0])>> =
    !std::is_convertible_v<T, const usw_operator *>;

template <class T> using if_array = std::enable_if_t<is_array<T>, int>;
template <class T> using unless_array = std::enable_if_t<!is_array<T>, int>;

/* The item of anything shaped like a DoubleBuffer. */
template <class Buffer>
using buffered = std::remove_pointer_t<decltype(std::declval<Buffer &>().Alternate())>;

} // namespace upsweep::detail

#endif
