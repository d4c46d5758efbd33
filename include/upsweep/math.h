/* Type-generic integer helpers for C, C++ and device code. They need no other header.
 *
 *     usw_min(a, b)         usw_max(a, b)         floats too
 *     usw_div_floor(a, b)   usw_div_ceil(a, b)    a / b, rounded down or up
 *     usw_round_down(a, b)  usw_round_up(a, b)    the nearest multiple of b below or above a
 *
 * Each evaluates its arguments once, takes them at their mathematical values whatever their signs,
 * and is exact whenever the answer fits its type. That type is the type of a + b, unless a + b is
 * unsigned and the answer could be negative: then a minimum has the signed type of that width, and
 * a quotient or a multiple is a long.
 *
 * USW_MIN(a, b) and the other upper-case forms are for integer constant expressions. */
#ifndef UPSWEEP_MATH_H
#define UPSWEEP_MATH_H

#ifdef __cplusplus
extern "C++" {
template <bool, class Yes, class No> struct usw_choice_ {
    typedef Yes type;
};
template <class Yes, class No> struct usw_choice_<false, Yes, No> {
    typedef No type;
};
}
#define USW_TYPE_(x) decltype(x)
#define USW_SIGNED_(x) ((decltype(+(x)))(-1) < 1)
#define USW_CHOOSE_(test, yes, no) typename usw_choice_<(test), yes, no>::type
#else
#define USW_TYPE_(x) __typeof__(x)
#define USW_SIGNED_(x)                                                                             \
    _Generic(+(x), unsigned : 0, unsigned long : 0, unsigned long long : 0, default : 1)
#define USW_CHOOSE_(test, yes, no) __typeof__(__builtin_choose_expr(test, (yes)0, (no)0))
#endif

/* `x < 0` would draw a warning when the type is unsigned. */
#define USW_NEGATIVE_(x) (USW_SIGNED_(x) && (x) <= (USW_TYPE_(+(x)))(-1))

/* Whether the usual conversions of a and b would take the sign from x. */
#define USW_LOSES_SIGN_(x, a, b) (USW_SIGNED_(x) && !USW_SIGNED_((a) + (b)))
#define USW_MIXED_(a, b) ((USW_SIGNED_(a) || USW_SIGNED_(b)) && !USW_SIGNED_((a) + (b)))

#define USW_COMMON_(a, b) USW_TYPE_((a) + (b))
#define USW_BY_WIDTH_(a, b, narrow, wide) USW_CHOOSE_(sizeof(USW_COMMON_(a, b)) == 4, narrow, wide)
#define USW_UNSIGNED_(a, b) USW_BY_WIDTH_(a, b, unsigned, unsigned long)
#define USW_LEAST_(a, b)                                                                           \
    USW_CHOOSE_(USW_MIXED_(a, b), USW_BY_WIDTH_(a, b, int, long), USW_COMMON_(a, b))
#define USW_QUOTIENT_(a, b) USW_CHOOSE_(USW_MIXED_(a, b), long, USW_COMMON_(a, b))
#define USW_MULTIPLE_(a, b) USW_CHOOSE_(USW_LOSES_SIGN_(a, a, b), long, USW_COMMON_(a, b))

#define USW_LESS_(a, b)                                                                            \
    (USW_MIXED_(a, b) && USW_NEGATIVE_(a) != USW_NEGATIVE_(b)                                      \
         ? USW_NEGATIVE_(a)                                                                        \
         : (USW_COMMON_(a, b))(a) < (USW_COMMON_(a, b))(b))

/* Division works on unsigned magnitudes, which cannot overflow, and puts the sign back last. */
#define USW_MAGNITUDE_(x, a, b)                                                                    \
    (USW_NEGATIVE_(x) ? 0 - (USW_UNSIGNED_(a, b))(x) : (USW_UNSIGNED_(a, b))(x))
#define USW_STEPS_(a, b, outwards)                                                                 \
    (USW_MAGNITUDE_(a, a, b) / USW_MAGNITUDE_(b, a, b) +                                           \
     ((outwards) && USW_MAGNITUDE_(a, a, b) % USW_MAGNITUDE_(b, a, b) != 0))
#define USW_WITH_SIGN_(type, negative, magnitude)                                                  \
    ((negative) ? (type)(0UL - (magnitude)) : (type)(magnitude))
#define USW_OPPOSITE_(a, b) (USW_NEGATIVE_(a) != USW_NEGATIVE_(b))

/* The three operations, on variables. `up` picks the greater of the two candidates. */
#define USW_PICK_(type, a, b, up)                                                                  \
    (((up) ? USW_LESS_(a, b) : USW_LESS_(b, a)) ? (type)(b) : (type)(a))
#define USW_DIVIDE_(type, a, b, up)                                                                \
    USW_WITH_SIGN_(type, USW_OPPOSITE_(a, b), USW_STEPS_(a, b, (up) != USW_OPPOSITE_(a, b)))
#define USW_ROUND_(type, a, b, up)                                                                 \
    USW_WITH_SIGN_(type, USW_NEGATIVE_(a),                                                         \
                   1UL * USW_STEPS_(a, b, (up) != USW_NEGATIVE_(a)) * USW_MAGNITUDE_(b, a, b))

#ifdef __cplusplus

#ifdef __CUDACC__
#define USW_ANYWHERE_ __host__ __device__
#else
#define USW_ANYWHERE_
#endif
#define USW_DEFINE_(name, operation, type, up)                                                     \
    template <class A, class B> USW_ANYWHERE_ constexpr auto name(A first, B second)               \
    {                                                                                              \
        const auto a = +first;                                                                     \
        const auto b = +second;                                                                    \
        typedef type(a, b) result;                                                                 \
        return operation(result, a, b, up);                                                        \
    }

extern "C++" {
USW_DEFINE_(usw_min, USW_PICK_, USW_LEAST_, false)
USW_DEFINE_(usw_max, USW_PICK_, USW_COMMON_, true)
USW_DEFINE_(usw_div_floor, USW_DIVIDE_, USW_QUOTIENT_, false)
USW_DEFINE_(usw_div_ceil, USW_DIVIDE_, USW_QUOTIENT_, true)
USW_DEFINE_(usw_round_down, USW_ROUND_, USW_MULTIPLE_, false)
USW_DEFINE_(usw_round_up, USW_ROUND_, USW_MULTIPLE_, true)
}

#define USW_MIN(a, b) usw_min(a, b)
#define USW_MAX(a, b) usw_max(a, b)
#define USW_DIV_FLOOR(a, b) usw_div_floor(a, b)
#define USW_DIV_CEIL(a, b) usw_div_ceil(a, b)
#define USW_ROUND_DOWN(a, b) usw_round_down(a, b)
#define USW_ROUND_UP(a, b) usw_round_up(a, b)

#else

/* The variables are numbered, so that a nested call shadows nothing. */
#define USW_ONCE_(...) USW_NUMBERED_(__COUNTER__, __VA_ARGS__)
#define USW_NUMBERED_(id, ...) USW_BIND_(id, __VA_ARGS__)
#define USW_BIND_(id, operation, type, up, a, b)                                                   \
    __extension__({                                                                                \
        __auto_type usw_a##id = +(a);                                                              \
        __auto_type usw_b##id = +(b);                                                              \
        typedef type(usw_a##id, usw_b##id) usw_result##id;                                         \
        operation(usw_result##id, usw_a##id, usw_b##id, up);                                       \
    })

#define usw_min(a, b) USW_ONCE_(USW_PICK_, USW_LEAST_, 0, a, b)
#define usw_max(a, b) USW_ONCE_(USW_PICK_, USW_COMMON_, 1, a, b)
#define usw_div_floor(a, b) USW_ONCE_(USW_DIVIDE_, USW_QUOTIENT_, 0, a, b)
#define usw_div_ceil(a, b) USW_ONCE_(USW_DIVIDE_, USW_QUOTIENT_, 1, a, b)
#define usw_round_down(a, b) USW_ONCE_(USW_ROUND_, USW_MULTIPLE_, 0, a, b)
#define usw_round_up(a, b) USW_ONCE_(USW_ROUND_, USW_MULTIPLE_, 1, a, b)

/* Constants cannot be bound to variables. Working in 128 bits repeats them far less often than the
 * forms above would, which keeps nested uses quick to compile. */
#define USW_WIDE_(x) (__extension__(__int128)(x))
#define USW_FLOOR_(a, b) ((a) / (b) - ((a) % (b) * ((b) < 1 ? -1 : 1) <= -1))
#define USW_EXCESS_(a, b) ((a) % (b) + ((a) % (b) <= -1) * ((b) < 1 ? -(b) : (b)))

#define USW_MIN(a, b)                                                                              \
    ((USW_LEAST_(a, b))(USW_WIDE_(b) < USW_WIDE_(a) ? USW_WIDE_(b) : USW_WIDE_(a)))
#define USW_MAX(a, b)                                                                              \
    ((USW_COMMON_(a, b))(USW_WIDE_(a) < USW_WIDE_(b) ? USW_WIDE_(b) : USW_WIDE_(a)))
#define USW_DIV_FLOOR(a, b) ((USW_QUOTIENT_(a, b))USW_FLOOR_(USW_WIDE_(a), USW_WIDE_(b)))
#define USW_DIV_CEIL(a, b) ((USW_QUOTIENT_(a, b))(-USW_FLOOR_(-USW_WIDE_(a), USW_WIDE_(b))))
#define USW_ROUND_DOWN(a, b)                                                                       \
    ((USW_MULTIPLE_(a, b))(USW_WIDE_(a) - USW_EXCESS_(USW_WIDE_(a), USW_WIDE_(b))))
#define USW_ROUND_UP(a, b)                                                                         \
    ((USW_MULTIPLE_(a, b))(USW_WIDE_(a) + USW_EXCESS_(-USW_WIDE_(a), USW_WIDE_(b))))

#endif

#endif
