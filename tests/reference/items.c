#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "reference.h"

const type_facts TYPES[USW_C128 + 1] = {
    [USW_NO_TYPE] = {"none", 0, BOOLEAN, 0}, [USW_BOOL] = {"bool", 1, BOOLEAN, 0},
    [USW_I8] = {"i8", 1, SIGNED, 0},         [USW_U8] = {"u8", 1, UNSIGNED, 0},
    [USW_I16] = {"i16", 2, SIGNED, 0},       [USW_U16] = {"u16", 2, UNSIGNED, 0},
    [USW_I32] = {"i32", 4, SIGNED, 0},       [USW_U32] = {"u32", 4, UNSIGNED, 0},
    [USW_I64] = {"i64", 8, SIGNED, 0},       [USW_U64] = {"u64", 8, UNSIGNED, 0},
    [USW_F16] = {"f16", 2, REAL, 10},        [USW_BF16] = {"bf16", 2, REAL, 7},
    [USW_F32] = {"f32", 4, REAL, 23},        [USW_F64] = {"f64", 8, REAL, 52},
    [USW_C64] = {"c64", 8, COMPLEX, 23},     [USW_C128] = {"c128", 16, COMPLEX, 52},
};

uint64_t get_bits(const void *array, size_t bytes, int64_t at)
{
    switch (bytes) {
    case 1: return ((const uint8_t *)array)[at];
    case 2: return ((const uint16_t *)array)[at];
    case 4: return ((const uint32_t *)array)[at];
    default: return ((const uint64_t *)array)[at];
    }
}

void set_bits(void *array, size_t bytes, int64_t at, uint64_t bits)
{
    memcpy((char *)array + at * bytes, &bits, bytes);
}

int64_t get_integer(const void *array, usw_type type, int64_t at)
{
    uint64_t bits = get_bits(array, TYPES[type].bytes, at);
    int unused = 64 - 8 * (int)TYPES[type].bytes;
    return TYPES[type].is == SIGNED ? (int64_t)(bits << unused) >> unused : (int64_t)bits;
}

/* A 16-bit float is an integer times a power of two, and its bits count such values upwards. */
static double decode_half(uint64_t bits, int fraction_bits)
{
    int one = 1 << fraction_bits, top = 0x7fff / one;
    int exponent = (int)(bits & 0x7fff) / one, fraction = (int)(bits % one);
    double magnitude = exponent == top ? (fraction ? NAN : INFINITY)
                       : exponent      ? ldexp(one + fraction, exponent - top / 2 - fraction_bits)
                                       : ldexp(fraction, 1 - top / 2 - fraction_bits);
    return bits & 0x8000 ? -magnitude : magnitude;
}

static uint64_t encode_half(double value, int fraction_bits)
{
    int one = 1 << fraction_bits, top = 0x7fff / one, least = 1 - top / 2;
    uint64_t sign = signbit(value) ? 0x8000 : 0;
    if (!isfinite(value))
        return sign | (isnan(value) ? 0x7fff : top * one);
    int exponent = value == 0 || ilogb(value) < least ? least : ilogb(value);
    double steps = nearbyint(ldexp(fabs(value), fraction_bits - exponent));
    return sign | (uint64_t)fmin((exponent - least) * one + steps, top * one);
}

number get_number(const void *array, usw_type type, int64_t at)
{
    switch (type) {
    case USW_F16:
    case USW_BF16: return decode_half(get_bits(array, 2, at), TYPES[type].fraction_bits);
    case USW_F32: return ((const float *)array)[at];
    case USW_F64: return ((const double *)array)[at];
    case USW_C64: return ((const float complex *)array)[at];
    case USW_C128: return ((const double complex *)array)[at];
    case USW_U64: return (long double)get_bits(array, 8, at);
    default: return (long double)get_integer(array, type, at);
    }
}

void set_number(void *array, usw_type type, int64_t at, number value)
{
    switch (type) {
    case USW_F16:
    case USW_BF16:
        set_bits(array, 2, at, encode_half((double)value, TYPES[type].fraction_bits));
        break;
    case USW_F32: ((float *)array)[at] = (float)value; break;
    case USW_F64: ((double *)array)[at] = (double)value; break;
    case USW_C64: ((float complex *)array)[at] = (float complex)value; break;
    case USW_C128: ((double complex *)array)[at] = (double complex)value; break;
    case USW_BOOL: set_bits(array, 1, at, value != 0); break;
    default: set_bits(array, TYPES[type].bytes, at, (uint64_t)(int64_t)(double)value);
    }
}

void *allocate(int64_t count, size_t bytes)
{
    void *memory = NULL;
    if (posix_memalign(&memory, 256, count * bytes) || !memory) {
        (void)fprintf(stderr, "out of memory\n");
        abort();
    }
    return memory;
}

void *duplicate(const void *array, int64_t count, size_t bytes)
{
    return array ? memcpy(allocate(count, bytes), array, count * bytes) : NULL;
}
