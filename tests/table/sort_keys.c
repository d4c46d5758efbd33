#include "sort_keys.h"

#include <math.h>

const char *const KEY_PATTERN_NAMES[KEY_PATTERNS] = {
    "uniform",  "mostly_one", "normal",  "twenty_bits", "few",       "clusters",
    "two",      "all_equal",  "sorted",  "extremes",    "reversed",  "shifted",
    "low_bits", "geometric",  "special", "sawtooth",    "inner_bits"};

static uint64_t special_key(uint64_t *random, type_facts type)
{
    uint64_t sign = UINT64_C(1) << (8 * type.bytes - 1);
    uint64_t infinity = (sign - 1) >> type.fraction_bits << type.fraction_bits;
    const uint64_t magnitudes[] = {0, 0, 1, infinity - 1, infinity, infinity + 1, sign - 1};
    uint64_t noise = next_random(random), choice = noise % 9;
    return choice < 7 ? magnitudes[choice] | (noise >> 63 ? sign : 0) : noise >> 8 | noise << 56;
}

/* Each 6-bit digit is 0 three times in four, so every bin hides a crowd of its own. */
static uint64_t clustered_key(uint64_t *random, int width)
{
    uint64_t choices = next_random(random), kept = 0;
    for (int shift = 0; shift < width; shift += 6, choices >>= 2)
        kept |= choices & 3 ? 0 : UINT64_C(0x21) << shift;
    return next_random(random) & kept;
}

static uint64_t draw_key(uint64_t *random, type_facts type, key_pattern pattern, uint64_t common,
                         double progress, int64_t i)
{
    int width = 8 * (int)type.bytes;
    uint64_t ones = UINT64_MAX >> (64 - width), noise = next_random(random), dice = noise >> 40;
    switch (pattern) {
    case MOSTLY_ONE: return dice % 10 ? common : next_random(random);
    case TWENTY_BITS: return noise & 0xfffff;
    case FEW: return common * (noise % 16);
    case CLUSTERS: return clustered_key(random, width);
    case TWO: return common + noise % 2;
    case ALL_EQUAL: return common;
    case SORTED: return (uint64_t)(progress * (double)ones / 4);
    case REVERSED: return (uint64_t)((1 - progress) * (double)ones / 4);
    case EXTREMES: return (dice & 1 ? ones / 2 + 1 : 0) + noise % 4 - 2;
    case SHIFTED: return (next_random(random) & ones) >> dice % width;
    case LOW_BITS: return dice % 200 ? common ^ (noise & 0x3ff) : next_random(random);
    case GEOMETRIC: return (UINT64_C(1) << dice % width) + noise % 3;
    case SPECIAL: return special_key(random, type);
    case SAWTOOTH: return (uint64_t)(i % 64) << (width - 8) | (noise & 3);
    case INNER_BITS: return dice % 20000 ? next_random(random) & ones >> 5 << 3 : noise;
    default: return noise;
    }
}

void fill_sort_keys(uint64_t *random, void *keys, usw_type type, key_pattern pattern, int64_t n)
{
    type_facts facts = TYPES[type];
    uint64_t common = next_random(random);
    double spread = facts.is == REAL ? 1 : ldexp(1, 8 * (int)facts.bytes - 5);
    for (int64_t i = 0; i < n; i++) {
        if (pattern == NORMAL) {
            set_number(keys, type, i, spread * random_normal(random));
            continue;
        }
        uint64_t key = draw_key(random, facts, pattern, common, (double)i / (double)n, i);
        set_bits(keys, facts.bytes, i, facts.is == BOOLEAN ? key & 1 : key);
    }
}
