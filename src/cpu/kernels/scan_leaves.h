/* The leaves of a scan with a built-in operator: fold, scan and advance, for each algebra. */
#ifndef UPSWEEP_CPU_KERNELS_SCAN_LEAVES_H
#define UPSWEEP_CPU_KERNELS_SCAN_LEAVES_H

#include "cpu/kernels/scan_columns.h"
#include "cpu/kernels/scan_items.h"

ALWAYS_INLINE void advance(algebra kind, const scan_run *run, char *prefix, const char *total,
                           bool restart)
{
    const size_t bytes = lane_bytes(kind);
    if (!is_float_sum(kind)) {
        advance_columns(kind, run, prefix, total, restart);
        return;
    }
    vector sum = restart ? neutral(kind) : load_lane(kind, prefix);
    vector loss = restart ? neutral(kind) : load_lane(kind, prefix + bytes);
    vector step = combine(kind, loss, load_lane(kind, total));
    store_lane(kind, prefix, with_one_nan(kind, combine(kind, sum, step)));
    store_lane(kind, prefix + bytes, rounding_loss(kind, sum, step));
}

/* The hardware's prefetcher stops at the end of each page. */
ALWAYS_INLINE void fetch_for_fold(const char *at, size_t bytes)
{
    fetch_lines(at + CPU_FOLD_AHEAD_BYTES, bytes);
}

ALWAYS_INLINE vector fold_in_any_order(algebra kind, const scan_run *run, size_t first)
{
    const vector flip = flipped_bits(kind, run);
    const char *in = run->in + first * lane_bytes(kind);
    size_t words = (run->rows - first) * lane_words(kind), at = 0;
    vector even = neutral(kind), odd = even;
    for (; at + 2 * WORDS <= words; at += 2 * WORDS) {
        fetch_for_fold(in + 4 * at, 2 * VECTOR_BYTES);
        even = combine(kind, even, load(in + 4 * at) ^ flip);
        odd = combine(kind, odd, load(in + 4 * at + VECTOR_BYTES) ^ flip);
    }
    for (; at < words; at += WORDS) {
        vector items = load_some(kind, in + 4 * at, 4 * (words - at)) ^ flip;
        even = combine(kind, even, choose(first_words(words - at), items, neutral(kind)));
    }
    bundle sum = {.count = 1, .items = {combine(kind, even, odd)}};
    scan_lanes(kind, &sum);
    return spread_last(kind, sum.items[0]);
}

/* Combines the totals of neighbouring groups of `half` words, in two vectors. The shuffles stay
 * within 16 bytes or move them whole, which is cheap on every set. */
ALWAYS_INLINE vector combine_neighbours(algebra kind, unsigned half, vector low, vector high)
{
    unsigned step = half < 4 ? lane_words(kind) : half, span = half < 4 ? 4 : 2 * half;
    vector index = word_indices(), place = index % (span / 2);
    vector lefts = (index & -span) + place + (place & -step) + index % span / (span / 2) * WORDS;
    return combine(kind, pick(low, high, lefts), pick(low, high, lefts + step));
}

/* Folds whole strips with no heads. A vector's total is a tree of pairs, like the last lane of its
 * scan, but here many vectors share each step. Returns the items that it took. */
ALWAYS_INLINE size_t fold_strips(algebra kind, const scan_run *run, carries *carry)
{
    const int lanes = WORDS / lane_words(kind), bytes = lane_bytes(kind);
    const int group = lanes * lanes > CPU_STRIP_ITEMS ? CPU_STRIP_ITEMS / lanes : lanes,
              pairs = group / 2;
    const size_t end = run->rows - run->rows % CPU_STRIP_ITEMS;
    for (size_t at = 0; at < end;) {
        vector v[WORDS];
        fetch_for_fold(run->in + at * bytes, group * VECTOR_BYTES);
        UNROLLED
        for (int i = 0; i < group; i++, at += lanes)
            v[i] = load(run->in + at * bytes) ^ flipped_bits(kind, run);
        UNROLLED
        for (int level = 0; level < WORD_BITS; level++) {
            UNROLLED
            for (int i = 0; i < pairs; i++)
                if (1 << level < lanes && (i == 0 || i < pairs >> level))
                    v[i] =
                        combine_neighbours(kind, lane_words(kind) << level, v[2 * i], v[2 * i + 1]);
        }
        vector totals = v[0];
        __asm__("" : "+m"(totals)); /* a load spreads a lane for less than a shuffle does */
        UNROLLED
        for (int i = 0; i < group; i++)
            carry->vectors =
                combine(kind, carry->vectors, load_lane(kind, (char *)&totals + i * bytes));
        if (at % CPU_STRIP_ITEMS == 0)
            end_strip(kind, carry);
    }
    return end;
}

ALWAYS_INLINE void fold(algebra kind, const scan_run *run, void *total)
{
    /* Nothing before the last head counts. */
    const uint8_t *head = run->heads ? memrchr(run->heads, 1, run->rows) : NULL;
    size_t first = head ? head - run->heads : 0;
    vector flip = flipped_bits(kind, run), none = neutral(kind);
    carries carry = {none, none, none, none, false, false};
    if (commutes(kind)) {
        carry.strips = fold_in_any_order(kind, run, first);
        if (head && run->init)
            carry.strips = combine(kind, load_lane(kind, run->init) ^ flip, carry.strips);
    } else {
        first = head ? first - first % CPU_STRIP_ITEMS : fold_strips(kind, run, &carry);
        scan_items(kind, false, run, first, &carry);
    }
    store_lane(kind, total,
               (is_exact(kind) && !commutes(kind) ? carry.vectors : carry.strips) ^ flip);
}

ALWAYS_INLINE void scan(algebra kind, const scan_run *run, char *prefix)
{
    alignas(VECTOR_BYTES) char total[VECTOR_BYTES];
    const size_t bytes = lane_bytes(kind);
    vector flip = flipped_bits(kind, run), before = load_lane(kind, prefix) ^ flip;
    vector loss = is_float_sum(kind) ? load_lane(kind, prefix + bytes) : before;
    /* An exact operator needs no nesting, so one carry does for all. */
    carries carry = {before, loss, neutral(kind), is_exact(kind) ? before : neutral(kind),
                     false,  false};
    /* A prefix that adds nothing is as good as cut off, which saves two additions. */
    vector nothing = neutral(kind);
    if (is_float_sum(kind) && !memcmp(prefix, &nothing, bytes) &&
        !memcmp(prefix + bytes, &nothing, bytes))
        carry.skips_prefix = true;
    scan_items(kind, true, run, 0, &carry);
    if (is_exact(kind)) {
        store_lane(kind, prefix, carry.vectors ^ flip);
        return;
    }
    store(total, carry.strips ^ flip);
    advance(kind, run, prefix, total, run->heads);
}

/* clang-format off */
#define EACH_ALGEBRA(X)                                                                            \
    X(SUM_U32) X(SUM_U64) X(PRODUCT_U32) X(PRODUCT_U64) X(MAX_U32) X(MAX_I64) X(OR_U32) X(OR_U64)  \
    X(XOR_U32) X(XOR_U64) X(SUM_F32) X(SUM_F64) X(PRODUCT_F32) X(PRODUCT_F64) X(MAX_F32)           \
    X(MAX_F64) X(SUM_C64) X(SUM_C128) X(DECAY_F32) X(DECAY_F64)
#define EACH_COLUMN_ALGEBRA(X)                                                                     \
    EACH_ALGEBRA(X) X(SUM_U8) X(SUM_U16) X(PRODUCT_U8) X(PRODUCT_U16) X(MAX_U8) X(MAX_U16)         \
    X(OR_U8) X(OR_U16) X(XOR_U8) X(XOR_U16)

#define DEFINE_FORM(form, kind)                                                                    \
    static void fold##form##_##kind(const scan_run *run, void *total)                              \
    { fold##form(kind, run, total); }                                                              \
    static void scan##form##_##kind(const scan_run *run, void *prefix)                             \
    { scan##form(kind, run, prefix); }                                                             \
    static void advance##form##_##kind(const scan_run *run, void *prefix, const void *total,       \
                                       bool restart)                                               \
    { advance##form(kind, run, prefix, total, restart); }
/* clang-format on */
#define DEFINE_LEAVES(kind) DEFINE_FORM(, kind)
#define DEFINE_COLUMN_LEAVES(kind) DEFINE_FORM(_columns, kind)

#define LIST_LEAVES(kind) [kind] = {fold_##kind, scan_##kind, advance_##kind},
#define LIST_COLUMN_LEAVES(kind)                                                                   \
    [kind] = {fold_columns_##kind, scan_columns_##kind, advance_columns_##kind},

EACH_ALGEBRA(DEFINE_LEAVES)
EACH_COLUMN_ALGEBRA(DEFINE_COLUMN_LEAVES)

#endif
