/* <upsweep/math.h> against 128-bit arithmetic. This file is compiled as C and as C++. */
#include <upsweep/math.h>

#include <assert.h>
#include <limits.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <upsweep/types.h>

typedef __int128 wide;

static_assert(USW_ROUND_UP(10, 2 + 2) == 12, "arguments are whole expressions");
static_assert(USW_DIV_CEIL(INT_MAX, 2) == 1073741824, "no overflow on the way");
static_assert(USW_DIV_FLOOR(-7, 2) == -4 && USW_DIV_CEIL(-7, 2) == -3, "negative dividends");
static_assert(USW_MIN(-1, 1U) < 0, "mixed signs");
static_assert(USW_MAX(USW_ROUND_DOWN(USW_DIV_CEIL(100, 3), 8), 5) == 32, "nesting");
static_assert(USW_MIN(USW_MIN, USW_MAX) == USW_MIN, "the operators of the same names still work");

static int failures;

static void expect(int holds, const char *text)
{
    if (!holds && failures++ < 20)
        printf("failed: %s\n", text);
}

#define EXPECT(claim) expect(claim, #claim)

static void test_known_answers(void)
{
    EXPECT(usw_round_up(10, 2 + 2) == 12);
    EXPECT(usw_div_ceil(INT_MAX, 2) == 1073741824);
    EXPECT(usw_div_floor(-7, 2) == -4);
    EXPECT(usw_div_ceil(-7, 2) == -3);
    EXPECT((wide)usw_min(-1, 1U) == -1);
    EXPECT((wide)usw_div_floor(7U, -2) == -4);
    EXPECT((wide)usw_div_floor((size_t)7, -2) == -4);
    EXPECT((wide)usw_round_down(-1, sizeof(int64_t)) == -8);
    EXPECT((wide)usw_round_down(SIZE_MAX, 2) == SIZE_MAX - 1);
    EXPECT(usw_round_up(INT_MIN, -1) == INT_MIN);
    EXPECT(usw_min(0.5, 1U) == 0.5 && usw_max(-0.5F, -1) == -0.5F);
    EXPECT(usw_min(usw_max(1, 2), usw_min(3, usw_div_ceil(9, 2))) == 2);
    EXPECT(sizeof(usw_div_ceil(1, 2)) == 4 && sizeof(usw_min(1U, 2)) == 4);
}

static void test_single_evaluation(void)
{
    int a = 7, b = 2;
    EXPECT(usw_max(a++, b++) == 7);
    EXPECT(usw_min(a++, b++) == 3);
    EXPECT(usw_div_floor(a++, b++) == 2);
    EXPECT(usw_div_ceil(a++, b++) == 2);
    EXPECT(usw_round_down(a++, b++) == 6);
    EXPECT(usw_round_up(a++, b++) == 14);
    EXPECT(a == 13 && b == 8);
}

static uint64_t random_bits(void)
{
    return (uint64_t)mrand48() << 32 ^ (uint32_t)mrand48();
}

/* Half are within two of a power of two or its negative, which takes in every type's limits. */
static uint64_t random_operand(void)
{
    long shift = lrand48() % 64;
    uint64_t bits =
        lrand48() % 2 ? random_bits() >> shift : (1UL << shift) + (uint64_t)(lrand48() % 5) - 2;
    return lrand48() % 2 ? bits : 0 - bits;
}

/* Searches near the truncated quotient, by the definition, rather than by a formula. */
static wide reference_quotient(wide a, wide b, int up)
{
    wide top = b < 0 ? -a : a, bottom = b < 0 ? -b : b, quotient = a / b;
    while (up && quotient * bottom < top)
        quotient++;
    while (!up && quotient * bottom > top)
        quotient--;
    return quotient;
}

static wide reference_multiple(wide a, wide b, int up)
{
    wide step = b < 0 ? -b : b;
    return reference_quotient(a, step, up) * step;
}

/* An answer too large for the result's type must at least have the right low bits. */
#define SAME(got, want) expect((wide)(got) == (wide)(__typeof__(got))(want), __func__)
#define EXACT(got, want) expect((wide)(got) == (want), __func__)
/* Whatever the types, a small answer is exact. */
#define CHECK(lower, upper, want)                                                                  \
    do {                                                                                           \
        wide answer = (want);                                                                      \
        SAME(lower(a, b), answer);                                                                 \
        EXACT(upper(a, b), lower(a, b));                                                           \
        if (answer >= INT_MIN && answer <= INT_MAX)                                                \
            EXACT(lower(a, b), answer);                                                            \
    } while (0)

#define DEFINE_PAIR(A, B)                                                                          \
    static void compare_##A##_##B(void)                                                            \
    {                                                                                              \
        A a = (A)random_operand();                                                                 \
        B b = (B)random_operand();                                                                 \
        wide x = (wide)a, y = (wide)b;                                                             \
        EXACT(usw_min(a, b), x < y ? x : y);                                                       \
        EXACT(usw_max(a, b), x < y ? y : x);                                                       \
        EXACT(USW_MIN(a, b), x < y ? x : y);                                                       \
        EXACT(USW_MAX(a, b), x < y ? y : x);                                                       \
        if (b == 0)                                                                                \
            return;                                                                                \
        CHECK(usw_div_floor, USW_DIV_FLOOR, reference_quotient(x, y, 0));                          \
        CHECK(usw_div_ceil, USW_DIV_CEIL, reference_quotient(x, y, 1));                            \
        CHECK(usw_round_down, USW_ROUND_DOWN, reference_multiple(x, y, 0));                        \
        CHECK(usw_round_up, USW_ROUND_UP, reference_multiple(x, y, 1));                            \
    }
#define RUN_PAIR(A, B) compare_##A##_##B();
#define WITH_EACH(X, A) X(A, int32_t) X(A, uint32_t) X(A, int64_t) X(A, uint64_t)
#define EACH_PAIR(X)                                                                               \
    WITH_EACH(X, int32_t)                                                                          \
    WITH_EACH(X, uint32_t)                                                                         \
    WITH_EACH(X, int64_t) WITH_EACH(X, uint64_t) X(int16_t, uint8_t) X(uint64_t, int16_t)

EACH_PAIR(DEFINE_PAIR)

int main(void)
{
    test_known_answers();
    test_single_evaluation();
    srand48(1);
    for (int round = 0; round < 20000; round++) {
        EACH_PAIR(RUN_PAIR)
    }
    return failures != 0;
}
