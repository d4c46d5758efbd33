/* The leaves of a scan with a built-in operator.
 *
 * Within a vector the scan is Sklansky's network. A float result is then
 *
 *     prefix + (its rounding loss + (earlier strips + (earlier vectors + lanes so far)))
 *
 * and each of those carries moves on to exactly the value that its last item got. So a zero leaves
 * a sum as it was, a sum of non-negative items never falls, and a fold predicts a scan's bits. */
#ifndef UPSWEEP_CPU_KERNELS_SCAN_LEAVES_H
#define UPSWEEP_CPU_KERNELS_SCAN_LEAVES_H

#include <upsweep/math.h>

#include "cpu/kernels/lanes.h"
#include "cpu/tuning.h"

/* Every word of a vector gets the head flags of all its lanes, a bit each, and these above them. */
enum { HEAD_IN_STRIP = 1 << 16, HEAD_IN_RUN = 1 << 17, ALWAYS_SET = 1 << 18 };

/* Each vector holds the same item in all its lanes. */
typedef struct {
    vector prefix, loss, strips, vectors;
    uint32_t heads_seen;
} carries;

ALWAYS_INLINE vector lane_bit(algebra kind)
{
    return splat(1) << word_indices() / lane_words(kind);
}

/* `value`, in the lanes that none of the flags in `barriers` cuts off from it. */
ALWAYS_INLINE vector unless_cut_off(algebra kind, bool flagged, vector flags, vector barriers,
                                    vector value)
{
    return flagged ? choose(disjoint(flags, barriers), value, neutral(kind)) : value;
}

ALWAYS_INLINE vector scan_lanes(algebra kind, bool flagged, vector flags, vector items)
{
    vector index = word_indices();
    UNROLLED
    for (unsigned level = 0; level < WORD_BITS; level++) {
        /* The upper half of each group takes the last lane of the lower half. */
        unsigned half = 1U << level;
        if (half < lane_words(kind))
            continue;
        vector group = index & -(2 * half);
        vector left = permute(items, group + (half - lane_words(kind)) + index % lane_words(kind));
        vector since = 2 * lane_bit(kind) - (splat(1) << (index & -half) / lane_words(kind));
        vector barriers = blend_bits((vector)((index & half) != 0), since, splat(ALWAYS_SET));
        mask takes = flagged ? disjoint(flags, barriers) : words_with(half);
        items = combine(kind, choose(takes, left, neutral(kind)), items);
    }
    return items;
}

/* Scans one vector, whose head flags are the bits of `heads`, and moves the carries past it. */
ALWAYS_INLINE vector scan_vector(algebra kind, bool flagged, carries *carry, uint32_t heads,
                                 const vector *init, vector items)
{
    vector flags = splat(heads | carry->heads_seen | ALWAYS_SET), so_far = 2 * lane_bit(kind) - 1;
    if (flagged && init)
        items = combine(kind, choose(disjoint(flags, lane_bit(kind)), neutral(kind), *init), items);
    items = scan_lanes(kind, flagged, flags, items);
    vector earlier = carry->vectors;
    carry->vectors = combine(kind, unless_cut_off(kind, flagged, flags, splat(0xffff), earlier),
                             spread_last(kind, items));
    items = combine(kind, unless_cut_off(kind, flagged, flags, so_far, earlier), items);
    if (is_exact(kind))
        return items;

    items = combine(
        kind, unless_cut_off(kind, flagged, flags, so_far | HEAD_IN_STRIP, carry->strips), items);
    if (!(carry->heads_seen & HEAD_IN_RUN)) {
        if (is_float_sum(kind))
            items = combine(kind, unless_cut_off(kind, flagged, flags, so_far, carry->loss), items);
        items = combine(kind, unless_cut_off(kind, flagged, flags, so_far, carry->prefix), items);
    }
    carry->heads_seen |= -(heads != 0) & (HEAD_IN_STRIP | HEAD_IN_RUN);
    return items;
}

ALWAYS_INLINE void end_strip(algebra kind, carries *carry)
{
    if (is_exact(kind))
        return;
    carry->strips = carry->heads_seen & HEAD_IN_STRIP
                        ? carry->vectors
                        : combine(kind, carry->strips, carry->vectors);
    carry->vectors = neutral(kind);
    carry->heads_seen &= HEAD_IN_RUN;
}

/* Each lane takes the one before it, and a head takes `start`. */
ALWAYS_INLINE vector make_exclusive(algebra kind, bool flagged, uint32_t heads, vector start,
                                    vector previous, vector items)
{
    vector shifted = pick(previous, items, word_indices() + (WORDS - lane_words(kind)));
    return flagged ? choose(disjoint(splat(heads), lane_bit(kind)), shifted, start) : shifted;
}

/* Scans the items from `first` on, which starts a strip. Only `writes` gives results. */
ALWAYS_INLINE void scan_items(algebra kind, bool flagged, bool writes, const scan_run *run,
                              size_t first, carries *carry)
{
    const size_t bytes = 4 * lane_words(kind), lanes = WORDS / lane_words(kind);
    const scan_run job = *run; /* a copy, which the stores cannot alias */
    const vector flip = flipped_bits(kind, run);
    const vector init = job.init ? load_lane(kind, job.init) ^ flip : flip;
    const vector start = job.start ? load_lane(kind, job.start) : flip;
    const size_t whole = job.rows - job.rows % lanes, streamed = job.stream ? lanes : SIZE_MAX;
    vector previous = carry->prefix ^ flip, written = previous;
    size_t at = first;
    while (at < whole) {
        size_t end = usw_min(at + CPU_STRIP_ITEMS, whole);
        for (size_t item = at; writes && job.ahead && item < end; item += CACHE_LINE)
            fetch_ahead(job.ahead, item);
        for (; at < end; at += lanes) {
            uint32_t heads = flagged ? pack_flags(job.heads + at) & low_bits(lanes) : 0;
            vector items = load(job.in + at * bytes) ^ flip;
            items = scan_vector(kind, flagged, carry, heads, job.init ? &init : NULL, items) ^ flip;
            if (!writes)
                continue;

            vector result = items;
            if (job.start)
                result = make_exclusive(kind, flagged, heads, start, previous, items);
            if (at < streamed)
                store(job.out + at * bytes, result);
            else
                stream(job.out + at * bytes, written, result);
            previous = items;
            written = result;
        }
        if (at % CPU_STRIP_ITEMS == 0)
            end_strip(kind, carry);
    }
    if (writes && whole > streamed) {
        store(job.out + (whole - lanes) * bytes, written);
        finish_streaming();
    }
    if (whole < job.rows) {
        size_t words = (job.rows - whole) * lane_words(kind);
        uint32_t heads = flagged ? pack_flags(job.heads + at) & low_bits(job.rows - whole) : 0;
        vector items = load_part(job.in + at * bytes, words) ^ flip;
        items = choose(first_words(words), items, neutral(kind));
        items = scan_vector(kind, flagged, carry, heads, job.init ? &init : NULL, items) ^ flip;
        if (job.start)
            items = make_exclusive(kind, flagged, heads, start, previous, items);
        if (writes)
            store_part(job.out + at * bytes, items, words);
    }
    end_strip(kind, carry);
}

/* Up to a vector of a row. */
ALWAYS_INLINE vector load_some(const char *from, size_t bytes)
{
    return bytes >= VECTOR_BYTES ? load(from) : load_part(from, bytes / 4);
}

ALWAYS_INLINE void store_some(char *to, vector words, size_t bytes)
{
    if (bytes >= VECTOR_BYTES)
        store(to, words);
    else
        store_part(to, words, bytes / 4);
}

/* One vector of a row, whose lanes are columns. Without a prefix this only finds the total. */
ALWAYS_INLINE vector scan_row_part(algebra kind, const scan_run *run, size_t row, size_t at,
                                   const char *prefix, bool prefixed, vector total)
{
    const size_t left = run->width * 4 * lane_words(kind) - at;
    const vector flip = flipped_bits(kind, run);
    vector items = load_some(run->in + row * run->in_stride + at, left) ^ flip;
    total = row == 0 || (run->heads && run->heads[row]) ? items : combine(kind, total, items);
    if (prefix) {
        items = prefixed ? combine(kind, load(prefix + at) ^ flip, total) : total;
        store_some(run->out + row * run->out_stride + at, items ^ flip, left);
    }
    return total;
}

/* Rows of several items. */
ALWAYS_INLINE void scan_columns(algebra kind, const scan_run *run, const char *prefix, char *total)
{
    const scan_run job = *run;
    const size_t row_bytes = job.width * 4 * lane_words(kind);
    const vector flip = flipped_bits(kind, run);
    if (row_bytes <= VECTOR_BYTES) { /* the total stays in a register */
        vector sum = flip;
        for (size_t row = 0; row < job.rows; row++)
            sum = scan_row_part(kind, &job, row, 0, prefix, row < job.lead, sum);
        store(total, sum ^ flip);
        return;
    }
    for (size_t row = 0; row < job.rows; row++)
        for (size_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
            __builtin_prefetch(job.in + (row + CPU_ROWS_AHEAD) * job.in_stride + at, 0, 2);
            if (prefix)
                __builtin_prefetch(job.out + (row + CPU_ROWS_AHEAD) * job.out_stride + at, 0, 2);
            vector sum = row > 0 ? load(total + at) ^ flip : flip;
            sum = scan_row_part(kind, &job, row, at, prefix, row < job.lead, sum);
            store(total + at, sum ^ flip);
        }
}

ALWAYS_INLINE void advance(algebra kind, const scan_run *run, char *prefix, const char *total,
                           bool restart)
{
    const size_t bytes = 4 * lane_words(kind), row_bytes = run->width * bytes;
    const vector flip = flipped_bits(kind, run);
    if (run->width == 1 && is_float_sum(kind)) {
        vector sum = restart ? neutral(kind) : load_lane(kind, prefix);
        vector loss = restart ? neutral(kind) : load_lane(kind, prefix + bytes);
        vector step = combine(kind, loss, load_lane(kind, total));
        store_lane(kind, prefix, combine(kind, sum, step));
        store_lane(kind, prefix + bytes, rounding_loss(kind, sum, step));
        return;
    }
    for (size_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
        vector items = load_some(total + at, row_bytes - at) ^ flip;
        store(prefix + at,
              (restart ? items : combine(kind, load(prefix + at) ^ flip, items)) ^ flip);
    }
}

ALWAYS_INLINE vector fold_in_any_order(algebra kind, const scan_run *run, size_t first)
{
    const vector flip = flipped_bits(kind, run);
    const char *in = run->in + first * 4 * lane_words(kind);
    size_t words = (run->rows - first) * lane_words(kind), at = 0;
    vector even = neutral(kind), odd = even;
    for (; at + 2 * WORDS <= words; at += 2 * WORDS) {
        even = combine(kind, even, load(in + 4 * at) ^ flip);
        odd = combine(kind, odd, load(in + 4 * at + VECTOR_BYTES) ^ flip);
    }
    for (; at < words; at += WORDS) {
        vector items = load_some(in + 4 * at, 4 * (words - at)) ^ flip;
        even = combine(kind, even, choose(first_words(words - at), items, neutral(kind)));
    }
    return spread_last(kind, scan_lanes(kind, false, flip, combine(kind, even, odd)));
}

ALWAYS_INLINE void fold(algebra kind, const scan_run *run, void *total)
{
    if (run->width > 1) {
        scan_columns(kind, run, NULL, total);
        return;
    }
    /* Nothing before the last head counts. */
    const uint8_t *head = run->heads ? memrchr(run->heads, 1, run->rows) : NULL;
    size_t first = head ? head - run->heads : 0;
    vector flip = flipped_bits(kind, run), none = neutral(kind);
    carries carry = {none, none, none, none, 0};
    if (commutes(kind)) {
        carry.strips = fold_in_any_order(kind, run, first);
        if (head && run->init)
            carry.strips = combine(kind, load_lane(kind, run->init) ^ flip, carry.strips);
    } else if (head) {
        scan_items(kind, true, false, run, first - first % CPU_STRIP_ITEMS, &carry);
    } else {
        scan_items(kind, false, false, run, 0, &carry);
    }
    store_lane(kind, total,
               (is_exact(kind) && !commutes(kind) ? carry.vectors : carry.strips) ^ flip);
}

ALWAYS_INLINE void scan(algebra kind, const scan_run *run, char *prefix)
{
    alignas(VECTOR_BYTES) char total[CPU_BAND_BYTES];
    vector flip = flipped_bits(kind, run), before = load_lane(kind, prefix) ^ flip;
    vector loss = is_float_sum(kind) ? load_lane(kind, prefix + 4 * lane_words(kind)) : before;
    /* An exact operator needs no nesting, so one carry does for all. */
    carries carry = {before, loss, neutral(kind), is_exact(kind) ? before : neutral(kind), 0};
    if (run->width > 1) {
        scan_columns(kind, run, prefix, total);
    } else {
        if (run->heads)
            scan_items(kind, true, true, run, 0, &carry);
        else
            scan_items(kind, false, true, run, 0, &carry);
        if (is_exact(kind)) {
            store_lane(kind, prefix, carry.vectors ^ flip);
            return;
        }
        store(total, carry.strips ^ flip);
    }
    advance(kind, run, prefix, total, run->heads);
}

/* clang-format off */
#define EACH_ALGEBRA(X)                                                                            \
    X(SUM_U32) X(SUM_U64) X(PRODUCT_U32) X(PRODUCT_U64) X(MAX_U32) X(MAX_U64) X(OR_U32) X(OR_U64)  \
    X(XOR_U32) X(XOR_U64) X(SUM_F32) X(SUM_F64) X(PRODUCT_F32) X(PRODUCT_F64) X(MAX_F32)           \
    X(MAX_F64) X(SUM_C64) X(SUM_C128) X(DECAY_F32) X(DECAY_F64)

#define DEFINE_LEAVES(kind)                                                                        \
    static void fold_##kind(const scan_run *run, void *total) { fold(kind, run, total); }          \
    static void scan_##kind(const scan_run *run, void *prefix) { scan(kind, run, prefix); }        \
    static void advance_##kind(const scan_run *run, void *prefix, const void *total, bool restart) \
    { advance(kind, run, prefix, total, restart); }
/* clang-format on */

#define LIST_LEAVES(kind) [kind] = {fold_##kind, scan_##kind, advance_##kind},

EACH_ALGEBRA(DEFINE_LEAVES)

#endif
