/* Scans a run of single items.
 *
 * Within a vector the scan is Sklansky's network. A float result is then
 *
 *     prefix + (its rounding loss + (earlier strips + (earlier vectors + lanes so far)))
 *
 * and each of those carries moves on to exactly the value that its last item got. So a zero leaves
 * a sum as it was, a sum of non-negative items never falls, and a fold predicts a scan's bits. */
#ifndef UPSWEEP_CPU_KERNELS_SCAN_ITEMS_H
#define UPSWEEP_CPU_KERNELS_SCAN_ITEMS_H

#include <upsweep/math.h>

#include "cpu/kernels/heads.h"
#include "cpu/tuning.h"

/* Each vector holds the same item in all its lanes. */
typedef struct {
    vector prefix, loss, strips, vectors;
    bool skips_strips, skips_prefix; /* a head has cut it off, or it adds nothing */
} carries;

/* Vectors that take each step together. One alone is a chain so long that the processor would run
 * out of work to overlap with it. */
enum { BUNDLE_VECTORS = 4, BUNDLE_ITEMS = 32 };

typedef struct {
    int count;
    bool flagged;   /* whether it may have heads; like `count`, a constant */
    uint32_t heads; /* a bit for each item */
    vector items[BUNDLE_VECTORS];
} bundle;

ALWAYS_INLINE int bundle_vectors(algebra kind)
{
    return usw_min(BUNDLE_ITEMS / lanes_of(kind), BUNDLE_VECTORS);
}

ALWAYS_INLINE void scan_lanes(algebra kind, bundle *some)
{
    vector index = word_indices();
    UNROLLED
    for (unsigned level = 0; level < WORD_BITS; level++) {
        /* The upper half of each group takes the last lane of the lower half. */
        unsigned half = 1U << level;
        if (half < lane_words(kind))
            continue;
        vector left = (index & -(2 * half)) + (half - lane_words(kind)) + index % lane_words(kind);
        UNROLLED
        for (int i = 0; i < some->count; i++) {
            mask takes =
                some->flagged ? continues_group(kind, some->heads, i, half) : words_with(half);
            some->items[i] = combine(kind, permute_or(takes, some->items[i], left, neutral(kind)),
                                     some->items[i]);
        }
    }
}

/* Combines what came before the bundle with the items before its first head. */
ALWAYS_INLINE void apply_carry(algebra kind, bundle *some, vector carry)
{
    UNROLLED
    for (int i = 0; i < some->count; i++) {
        mask open = is_clear(kind, some->heads | -some->heads, i);
        some->items[i] = combine(kind, some->flagged ? choose(open, carry, neutral(kind)) : carry,
                                 some->items[i]);
    }
}

/* Scans the bundle, and moves the carries past it. */
ALWAYS_INLINE void scan_bundle(algebra kind, bundle *some, carries *carry)
{
    scan_lanes(kind, some);
    UNROLLED
    for (int i = 0; i < some->count; i++) {
        vector for_items = carry->vectors, for_next = for_items, own = some->items[i];
        if (some->flagged) {
            for_items = choose(continues_vector(kind, some->heads, i), for_items, neutral(kind));
            for_next = choose(is_all_clear(kind, some->heads, i), for_next, neutral(kind));
        }
        some->items[i] = combine(kind, for_items, own);
        /* The last lane's result, but with only one operation to wait for. */
        carry->vectors = combine(kind, for_next, spread_last(kind, own));
    }
    if (is_exact(kind) || carry->skips_strips)
        return;
    apply_carry(kind, some, carry->strips);
    if (!carry->skips_prefix) {
        if (is_float_sum(kind))
            apply_carry(kind, some, carry->loss);
        apply_carry(kind, some, carry->prefix);
    }
    if (some->heads)
        carry->skips_strips = carry->skips_prefix = true;
}

ALWAYS_INLINE void end_strip(algebra kind, carries *carry)
{
    if (is_exact(kind))
        return;
    carry->strips =
        carry->skips_strips ? carry->vectors : combine(kind, carry->strips, carry->vectors);
    carry->vectors = neutral(kind);
    carry->skips_strips = false;
}

/* With no heads, an exact operator has a shorter way: each lane doubles its window of items until
 * that is a vector long, and adds it to the result a vector earlier. */
ALWAYS_INLINE void scan_by_windows(algebra kind, bundle *some, vector windows[WORD_BITS + 1])
{
    UNROLLED
    for (unsigned level = 0; level < WORD_BITS; level++) {
        if (1U << level < lane_words(kind))
            continue;
        UNROLLED
        for (int i = 0; i < some->count; i++) {
            vector earlier = slide(windows[level], some->items[i], 1U << level);
            windows[level] = some->items[i];
            some->items[i] = combine(kind, earlier, some->items[i]);
        }
    }
    UNROLLED
    for (int i = 0; i < some->count; i++)
        some->items[i] = windows[WORD_BITS] = combine(kind, windows[WORD_BITS], some->items[i]);
}

/* What a pass over a run of single items keeps at hand. */
typedef struct {
    scan_run run; /* a copy, which the stores cannot alias */
    vector flip, init, start, base;
    vector previous; /* the last inclusive results */
    vector written;  /* the last results */
} scan_pass;

ALWAYS_INLINE void start_heads(algebra kind, const scan_pass *pass, bundle *some)
{
    if (!some->flagged || !pass->run.init)
        return;
    UNROLLED
    for (int i = 0; i < some->count; i++)
        some->items[i] =
            combine(kind, choose(is_clear(kind, some->heads, i), neutral(kind), pass->init),
                    some->items[i]);
}

/* Exclusive results are the inclusive ones a lane later, and a head takes `start`. */
ALWAYS_INLINE void make_results(algebra kind, scan_pass *pass, bundle *some)
{
    UNROLLED
    for (int i = 0; i < some->count; i++)
        some->items[i] ^= pass->flip;
    if (is_float_sum(kind) && pass->run.base) {
        UNROLLED
        for (int i = 0; i < some->count; i++)
            some->items[i] = combine(kind, pass->base, some->items[i]);
    }
    if (!pass->run.start)
        return;
    UNROLLED
    for (int i = 0; i < some->count; i++) {
        vector shifted = slide(pass->previous, some->items[i], lane_words(kind));
        pass->previous = some->items[i];
        some->items[i] =
            some->flagged ? choose(is_clear(kind, some->heads, i), shifted, pass->start) : shifted;
    }
}

/* Up to a vector, padded with neutral items. */
ALWAYS_INLINE void scan_few(algebra kind, bool writes, scan_pass *pass, size_t at, size_t count,
                            carries *carry)
{
    const scan_run *run = &pass->run;
    size_t words = count * lane_words(kind), offset = at * lane_bytes(kind);
    vector items = load_some(kind, run->in + offset, 4 * words) ^ pass->flip;
    bundle one = {.count = 1,
                  .flagged = true,
                  .heads = run->heads ? pack_flags(run->heads + at, count) : 0,
                  .items = {choose(first_words(words), items, neutral(kind))}};
    start_heads(kind, pass, &one);
    scan_bundle(kind, &one, carry);
    if (writes) {
        make_results(kind, pass, &one);
        store_some(kind, run->out + offset, one.items[0], 4 * words);
    }
}

/* Whole bundles. */
ALWAYS_INLINE void scan_strip(algebra kind, bool flagged, bool writes, bool streams,
                              scan_pass *pass, size_t first, size_t end, carries *carry)
{
    const size_t bytes = lane_bytes(kind), step = bundle_vectors(kind) * lanes_of(kind);
    const scan_run *run = &pass->run;
    const uint32_t late = is_exact(kind) ? 0 : (uintptr_t)run->out % VECTOR_BYTES / 4;
    const bool windowed = is_exact(kind) && !flagged;
    vector windows[WORD_BITS + 1];
    UNROLLED
    for (int level = 0; level <= WORD_BITS; level++)
        windows[level] = level < WORD_BITS ? neutral(kind) : carry->vectors;
    for (size_t at = first; at < end; at += step) {
        if (writes && run->ahead) /* a few at a time, or they would queue up and stall the loop */
            fetch_ahead(run->ahead, at, step);
        bundle some = {.count = bundle_vectors(kind),
                       .flagged = flagged,
                       .heads = flagged ? pack_flags(run->heads + at, step) : 0};
        UNROLLED
        for (int i = 0; i < some.count; i++)
            some.items[i] = load(run->in + at * bytes + i * VECTOR_BYTES) ^ pass->flip;
        start_heads(kind, pass, &some);
        if (windowed)
            scan_by_windows(kind, &some, windows);
        else
            scan_bundle(kind, &some, carry);
        if (!writes)
            continue;
        make_results(kind, pass, &some);
        char *out = run->out + at * bytes;
        if (streams) {
            UNROLLED
            for (int i = 0; i < some.count; i++)
                stream(out + i * VECTOR_BYTES, i ? some.items[i - 1] : pass->written, some.items[i],
                       late);
        } else {
            UNROLLED
            for (int i = 0; i < some.count; i++)
                store(out + i * VECTOR_BYTES, some.items[i]);
        }
        pass->written = some.items[some.count - 1];
    }
    if (windowed)
        carry->vectors = spread_last(kind, windows[WORD_BITS]);
}

/* It may also see the heads just after `end`. A call here would cost the loops their registers. */
ALWAYS_INLINE bool may_have_heads(const scan_run *run, size_t first, size_t end)
{
    if (end <= run->lead)
        return false;
    vector seen = {0};
    for (size_t at = first; at < end; at += VECTOR_BYTES)
        seen |= load(run->heads + at);
    uint64_t any = 0;
    for (int i = 0; i < WORDS / 2; i++)
        any |= ((u64_vector)seen)[i];
    return any;
}

/* Whole bundles. `first` starts a strip or, if the operator is exact, has an aligned output. */
ALWAYS_INLINE void scan_strips(algebra kind, bool writes, scan_pass *pass, size_t first, size_t end,
                               carries *carry)
{
    const scan_run *run = &pass->run;
    const bool streams = writes && run->stream && end > first + CPU_STRIP_ITEMS;
    const bool unbroken = is_exact(kind) && !run->heads && !streams;
    for (size_t strip = first, strip_end; strip < end; strip = strip_end) {
        strip_end = unbroken ? end : usw_min(strip + CPU_STRIP_ITEMS, end);
        bool streamed = streams && strip > first; /* a stream reaches back before its vector */
        if (may_have_heads(run, strip, strip_end))
            scan_strip(kind, true, writes, streamed, pass, strip, strip_end, carry);
        else
            scan_strip(kind, false, writes, streamed, pass, strip, strip_end, carry);
        if (strip_end == strip + CPU_STRIP_ITEMS)
            end_strip(kind, carry);
    }

    if (streams) {
        store(run->out + end * lane_bytes(kind) - VECTOR_BYTES, pass->written);
        finish_streaming();
    }
}

/* Scans the items from `first` on, which starts a strip. Only `writes` gives results. */
ALWAYS_INLINE void scan_items(algebra kind, bool writes, const scan_run *run, size_t first,
                              carries *carry)
{
    const size_t bytes = lane_bytes(kind), lanes = lanes_of(kind);
    const vector flip = flipped_bits(kind, run);
    scan_pass pass;
    pass.run = *run;
    pass.flip = pass.init = pass.start = pass.base = pass.written = flip;
    pass.previous = carry->prefix ^ flip;
    if (run->init)
        pass.init = load_lane(kind, run->init) ^ flip;
    if (run->start)
        pass.start = load_lane(kind, run->start);
    if (is_float_sum(kind) && run->base) {
        pass.base = load_lane(kind, run->base);
        pass.previous = combine(kind, pass.base, pass.previous);
    }
    /* Where grouping does not matter, the stores may as well be aligned. */
    bool aligns = is_exact(kind) && writes && (run->stream || run->rows * bytes > CPU_ALIGN_BYTES);
    size_t odd = aligns ? -(uintptr_t)run->out % VECTOR_BYTES / bytes : 0;
    if (odd > 0 && odd < run->rows) {
        scan_few(kind, writes, &pass, 0, odd, carry);
        first = odd;
    }
    size_t end = run->rows - (run->rows - first) % (bundle_vectors(kind) * lanes);
    scan_strips(kind, writes, &pass, first, end, carry);
    for (; end < run->rows; end += lanes)
        scan_few(kind, writes, &pass, end, usw_min(run->rows - end, lanes), carry);
    end_strip(kind, carry);
}

#endif
