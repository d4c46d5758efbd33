/* Keys as the benchmark draws them, and keys built to defeat a sort that interpolates or samples.
 */
#ifndef UPSWEEP_TESTS_SORT_KEYS_H
#define UPSWEEP_TESTS_SORT_KEYS_H

#include "trial.h"

typedef enum {
    UNIFORM, /* any bits, so real keys include NaNs */
    MOSTLY_ONE,
    NORMAL,
    TWENTY_BITS,
    FEW,
    CLUSTERS, /* within clusters, to any depth */
    TWO,
    ALL_EQUAL,
    SORTED,
    EXTREMES, /* a few values at each end of the type */
    REVERSED,
    SHIFTED,    /* random >> (random % width) */
    LOW_BITS,   /* differ only there, but for rare outliers that stretch the range */
    GEOMETRIC,  /* powers of two, and their neighbours */
    SPECIAL,    /* zeros, infinities, NaNs and limits among other keys */
    SAWTOOTH,   /* periodic, so that evenly spaced samples all agree */
    INNER_BITS, /* nearly all lack the 3 lowest bits and the 2 highest */
    KEY_PATTERNS
} key_pattern;

extern const char *const KEY_PATTERN_NAMES[KEY_PATTERNS];

void fill_sort_keys(uint64_t *random, void *keys, usw_type type, key_pattern pattern, int64_t n);

#endif
