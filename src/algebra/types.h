/* Facts about the built-in types. */
#ifndef UPSWEEP_ALGEBRA_TYPES_H
#define UPSWEEP_ALGEBRA_TYPES_H

#include <upsweep/types.h>

#include "algebra/portable.h"

DEVICE int type_bytes(usw_type type)
{
    switch (type) {
    case USW_BOOL:
    case USW_I8:
    case USW_U8: return 1;
    case USW_I16:
    case USW_U16:
    case USW_F16:
    case USW_BF16: return 2;
    case USW_I32:
    case USW_U32:
    case USW_F32: return 4;
    case USW_I64:
    case USW_U64:
    case USW_F64:
    case USW_C64: return 8;
    case USW_C128: return 16;
    default: return 0;
    }
}

DEVICE bool type_is_integer(usw_type type)
{
    return type >= USW_I8 && type <= USW_U64;
}

DEVICE bool type_is_signed(usw_type type)
{
    return type == USW_I8 || type == USW_I16 || type == USW_I32 || type == USW_I64;
}

DEVICE bool type_is_real(usw_type type)
{
    return type >= USW_F16 && type <= USW_F64;
}

DEVICE bool type_is_complex(usw_type type)
{
    return type == USW_C64 || type == USW_C128;
}

/* The bits of +infinity in a real type. A magnitude above them is a NaN. */
DEVICE uint64_t infinity_bits(usw_type type)
{
    switch (type) {
    case USW_F16: return 0x7c00;
    case USW_BF16: return 0x7f80;
    case USW_F32: return 0x7f800000;
    default: return 0x7ff0000000000000;
    }
}

/* An entry of an offsets array, or `live`. A u64 past INT64_MAX reads as negative, so it is bad. */
DEVICE int64_t read_index(const void *array, usw_type type, int64_t at)
{
    if (type == USW_I32)
        return ((const int32_t *)array)[at];
    if (type == USW_U32)
        return ((const uint32_t *)array)[at];
    return ((const int64_t *)array)[at];
}

/* Compares two such entries as the numbers that they were. */
DEVICE bool index_is_below(int64_t a, int64_t b, usw_type type)
{
    return type == USW_U64 ? (uint64_t)a < (uint64_t)b : a < b;
}

#endif
