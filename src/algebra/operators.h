/* The built-in operators and their identities. `a` is the earlier operand. With a constant `op`,
 * each function folds to that one operator. */
#ifndef UPSWEEP_ALGEBRA_OPERATORS_H
#define UPSWEEP_ALGEBRA_OPERATORS_H

#include "algebra/convert.h"

/* On bool, min and product are "and", and max and sum are "or". */
DEVICE usw_op operator_on_bool(usw_op op)
{
    if (op == USW_MIN || op == USW_PRODUCT)
        return USW_AND;
    return op == USW_MAX || op == USW_SUM ? USW_OR : op;
}

/* The operands are extended as read_integer does it. The low bits of the result are the answer. */
DEVICE uint64_t combine_integers(usw_op op, bool is_signed, uint64_t a, uint64_t b)
{
    bool a_is_less = is_signed ? (int64_t)a < (int64_t)b : a < b;
    switch (op) {
    case USW_PRODUCT: return a * b;
    case USW_MIN: return a_is_less ? a : b;
    case USW_MAX: return a_is_less ? b : a;
    case USW_AND: return a & b;
    case USW_OR: return a | b;
    case USW_XOR: return a ^ b;
    default: return a + b;
    }
}

/* Min and max propagate NaN. Equal operands of logsumexp may be infinite, so are not subtracted. */
DEVICE float combine_f32(usw_op op, float a, float b)
{
    switch (op) {
    case USW_PRODUCT: return a * b;
    case USW_MIN: return a < b || a != a ? a : b;
    case USW_MAX: return a > b || a != a ? a : b;
    case USW_LOGSUMEXP: return (a > b ? a : b) + log1pf(expf(a == b ? 0 : -fabsf(a - b)));
    default: return a + b;
    }
}

DEVICE double combine_f64(usw_op op, double a, double b)
{
    switch (op) {
    case USW_PRODUCT: return a * b;
    case USW_MIN: return a < b || a != a ? a : b;
    case USW_MAX: return a > b || a != a ? a : b;
    case USW_LOGSUMEXP: return (a > b ? a : b) + log1p(exp(a == b ? 0 : -fabs(a - b)));
    default: return a + b;
    }
}

/* Complex numbers have only sums and products. */
DEVICE complex64 combine_c64(usw_op op, complex64 a, complex64 b)
{
    complex64 result;
    result.re = op == USW_PRODUCT ? a.re * b.re - a.im * b.im : a.re + b.re;
    result.im = op == USW_PRODUCT ? a.re * b.im + a.im * b.re : a.im + b.im;
    return result;
}

DEVICE complex128 combine_c128(usw_op op, complex128 a, complex128 b)
{
    complex128 result;
    result.re = op == USW_PRODUCT ? a.re * b.re - a.im * b.im : a.re + b.re;
    result.im = op == USW_PRODUCT ? a.re * b.im + a.im * b.re : a.im + b.im;
    return result;
}

/* For bool or an integer type, extended as read_integer does it. */
DEVICE uint64_t integer_identity(usw_op op, usw_type type)
{
    int value_bits = type == USW_BOOL ? 1 : 8 * type_bytes(type) - type_is_signed(type);
    uint64_t greatest = UINT64_MAX >> (64 - value_bits);
    switch (op) {
    case USW_PRODUCT: return 1;
    case USW_MIN: return greatest;
    case USW_MAX: return type_is_signed(type) ? ~greatest : 0;
    case USW_AND: return type_is_signed(type) ? UINT64_MAX : greatest;
    default: return 0;
    }
}

/* A sum's is the +0.0 that users see, although only -0.0 leaves every operand as it was. */
DEVICE float real_identity(usw_op op)
{
    switch (op) {
    case USW_SUM: return 0;
    case USW_PRODUCT: return 1;
    case USW_MIN: return INFINITY;
    default: return -INFINITY;
    }
}

/* What an exclusive scan starts with, and the total of an empty segment. */
DEVICE void write_identity(void *to, usw_op op, usw_type type)
{
    if (type_is_real(type) || type_is_complex(type)) {
        float identity = real_identity(op);
        convert_item(to, type, 0, &identity, USW_F32, 0);
    } else {
        write_bits(to, type_bytes(type), 0, integer_identity(op, type));
    }
}

#endif
