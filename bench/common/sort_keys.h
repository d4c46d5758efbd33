/* The keys that the sort is measured on. */
#ifndef UPSWEEP_BENCH_SORT_KEYS_H
#define UPSWEEP_BENCH_SORT_KEYS_H

#include <string.h>

#include <type_traits>

#include "basics.h"

enum key_kind {
    UNIFORM,
    NORMAL, /* the only floats; the rest are unsigned */
    TWENTY_BITS,
    SIXTEEN_VALUES,
    EQUAL,
    SORTED,
    REVERSED,
    MOSTLY_ONE,
    LOG_UNIFORM,
    KEY_KINDS
};

static const char *const KEY_NAMES[KEY_KINDS] = {"uniform",   "normal",  "20-bit",
                                                 "16-values", "equal",   "sorted",
                                                 "reversed",  "90%-one", "shifted"};

template <class Key> ANYWHERE Key make_key(key_kind kind, int64_t i, int64_t n)
{
    enum { BITS = 8 * sizeof(Key) };
    Key random = (Key)random_bits(4, i), step = (Key)-1 / (Key)n;
    switch (kind) {
    case NORMAL: {
        auto real = (std::conditional_t<BITS == 32, float, double>)random_normal(5, i);
        memcpy(&random, &real, sizeof random);
        return random;
    }
    case TWENTY_BITS: return random & 0xfffff;
    case SIXTEEN_VALUES: return (Key)random_bits(6, random % 16);
    case EQUAL: return (Key)random_bits(6, 0);
    case SORTED: return (Key)i * step;
    case REVERSED: return (Key)(n - 1 - i) * step;
    case MOSTLY_ONE: return random_bits(7, i) % 10 != 0 ? (Key)random_bits(6, 0) : random;
    case LOG_UNIFORM: return random >> random_bits(7, i) % BITS;
    default: return random;
    }
}

/* An unsigned word that orders as the key does. No key here is a zero or a NaN. */
template <class Key> ANYWHERE Key ordered(Key key, key_kind kind)
{
    const Key sign = (Key)1 << (8 * sizeof(Key) - 1);
    if (kind != NORMAL)
        return key;
    return key & sign ? ~key : key | sign;
}

#endif
