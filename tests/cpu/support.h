/* What the CPU back end's own tests share. */
#ifndef UPSWEEP_TESTS_CPU_SUPPORT_H
#define UPSWEEP_TESTS_CPU_SUPPORT_H

#include "checks.h"
#include "cpu/tuning.h"

/* Enough to wake threads, and not a whole number of anything. */
enum { ITEMS = CPU_TEAM_SCAN_BYTES / 2 + 12345 };

static inline void *allocate(int64_t count, size_t bytes)
{
    CHECK(count > 0 && bytes > 0);
    void *memory = calloc(count, bytes);
    CHECK(memory);
    return memory;
}

static inline uint64_t scramble(uint64_t index)
{
    index = (index ^ index >> 31) * 0x9e3779b97f4a7c15 + 1;
    index = (index ^ index >> 29) * 0xbf58476d1ce4e5b9;
    return index ^ index >> 32;
}

static inline bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return !memcmp(a, b, bytes);
}

static inline float *random_fractions(int64_t n)
{
    float *items = allocate(n, sizeof *items);
    for (int64_t i = 0; i < n; i++)
        items[i] = (float)(scramble(i) >> 40) * 0x1p-24F;
    return items;
}

/* sorts.c */
void expect_stable_sort(int threads, const uint64_t *keys, int64_t n);
void nested_ties(void);
void crowded_reals(void);
void flooded_keys(void);

/* shapes.c */
void many_ranges(void);
void column_bands(void);
void narrow_columns(void);

/* floats.c */
void same_bits(void);
void float_modes(void);
void accuracy(void);
void initial_value_comes_last(void);
void stale_scratch(void);

#endif
