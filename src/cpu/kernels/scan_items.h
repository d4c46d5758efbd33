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

/* With no heads, an exact operator has a shorter way: each lane doubles its window of items until
 * that is a vector long, and adds it to the result a vector earlier. */
ALWAYS_INLINE vector scan_by_windows(algebra kind, vector windows[WORD_BITS + 1], vector items)
{
    UNROLLED
    for (unsigned level = 0; level < WORD_BITS; level++) {
        if (1U << level < lane_words(kind))
            continue;
        vector earlier = slide(windows[level], items, 1U << level);
        windows[level] = items;
        items = combine(kind, earlier, items);
    }
    return windows[WORD_BITS] = combine(kind, windows[WORD_BITS], items);
}

/* What a pass over a run of single items keeps at hand. */
typedef struct {
    scan_run run; /* a copy, which the stores cannot alias */
    vector flip, init, start, base;
    vector previous; /* the last inclusive results */
    vector written;  /* the last results */
} scan_pass;

/* Exclusive results are the inclusive ones a lane later, and a head takes `start`. */
ALWAYS_INLINE vector results_of(algebra kind, bool flagged, scan_pass *pass, uint32_t heads,
                                vector items)
{
    if (is_float_sum(kind) && pass->run.base)
        items = combine(kind, pass->base, items);
    if (!pass->run.start)
        return items;
    vector shifted = slide(pass->previous, items, lane_words(kind));
    pass->previous = items;
    return flagged ? choose(disjoint(splat(heads), lane_bit(kind)), shifted, pass->start) : shifted;
}

/* Less than a vector, padded with neutral items. */
ALWAYS_INLINE void scan_few(algebra kind, bool writes, scan_pass *pass, size_t at, size_t count,
                            carries *carry)
{
    const scan_run *run = &pass->run;
    size_t words = count * lane_words(kind), offset = at * 4 * lane_words(kind);
    uint32_t heads = run->heads ? pack_flags(run->heads + at) & low_bits(count) : 0;
    vector items = load_part(run->in + offset, words) ^ pass->flip;
    items = choose(first_words(words), items, neutral(kind));
    items =
        scan_vector(kind, true, carry, heads, run->init ? &pass->init : NULL, items) ^ pass->flip;
    if (writes)
        store_part(run->out + offset, results_of(kind, true, pass, heads, items), words);
}

typedef enum { NO_RESULTS, STORE_RESULTS, STREAM_RESULTS } writing;

ALWAYS_INLINE void scan_strip(algebra kind, bool flagged, writing how, scan_pass *pass,
                              size_t first, size_t end, carries *carry)
{
    const size_t bytes = 4 * lane_words(kind), lanes = WORDS / lane_words(kind);
    const scan_run *run = &pass->run;
    const uint32_t late = is_exact(kind) ? 0 : (uintptr_t)run->out % VECTOR_BYTES / 4;
    const bool windowed = is_exact(kind) && !flagged;
    vector windows[WORD_BITS + 1];
    UNROLLED
    for (int level = 0; level <= WORD_BITS; level++)
        windows[level] = level < WORD_BITS ? neutral(kind) : carry->vectors;
    for (size_t at = first; at < end; at += lanes) {
        uint32_t heads = flagged ? pack_flags(run->heads + at) & low_bits(lanes) : 0;
        vector items = load(run->in + at * bytes) ^ pass->flip;
        items = windowed ? scan_by_windows(kind, windows, items)
                         : scan_vector(kind, flagged, carry, heads, run->init ? &pass->init : NULL,
                                       items);
        if (how == NO_RESULTS)
            continue;
        items = results_of(kind, flagged, pass, heads, items ^ pass->flip);
        if (how == STREAM_RESULTS)
            stream(run->out + at * bytes, pass->written, items, late);
        else
            store(run->out + at * bytes, items);
        pass->written = items;
    }
    if (windowed)
        carry->vectors = spread_last(kind, windows[WORD_BITS]);
}

ALWAYS_INLINE void scan_any_strip(algebra kind, bool flagged, writing how, scan_pass *pass,
                                  size_t first, size_t end, carries *carry)
{
    if (flagged)
        scan_strip(kind, true, how, pass, first, end, carry);
    else
        scan_strip(kind, false, how, pass, first, end, carry);
}

/* Whole vectors. `first` starts a strip or, if the operator is exact, has an aligned output. */
ALWAYS_INLINE void scan_vectors(algebra kind, bool writes, scan_pass *pass, size_t first,
                                size_t end, carries *carry)
{
    const scan_run *run = &pass->run;
    const bool streams = writes && run->stream && end > first + CPU_STRIP_ITEMS;
    size_t next_head = 0;
    for (size_t strip = first; strip < end; strip += CPU_STRIP_ITEMS) {
        size_t strip_end = usw_min(strip + CPU_STRIP_ITEMS, end);
        for (size_t at = strip; writes && run->ahead && at < strip_end; at += CACHE_LINE)
            fetch_ahead(run->ahead, at);
        if (next_head <= strip)
            next_head = find_head(run->heads, strip, end);
        bool flagged = next_head < strip_end;
        if (streams && strip > first) /* a stream reaches back before its vector */
            scan_any_strip(kind, flagged, STREAM_RESULTS, pass, strip, strip_end, carry);
        else
            scan_any_strip(kind, flagged, writes ? STORE_RESULTS : NO_RESULTS, pass, strip,
                           strip_end, carry);
        if (strip_end == strip + CPU_STRIP_ITEMS)
            end_strip(kind, carry);
    }

    if (streams) {
        store(run->out + end * 4 * lane_words(kind) - VECTOR_BYTES, pass->written);
        finish_streaming();
    }
}

/* Scans the items from `first` on, which starts a strip. Only `writes` gives results. */
ALWAYS_INLINE void scan_items(algebra kind, bool writes, const scan_run *run, size_t first,
                              carries *carry)
{
    const size_t bytes = 4 * lane_words(kind), lanes = WORDS / lane_words(kind);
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
    size_t odd = is_exact(kind) && writes ? -(uintptr_t)run->out % VECTOR_BYTES / bytes : 0;
    if (odd > 0 && odd < run->rows) {
        scan_few(kind, writes, &pass, 0, odd, carry);
        first = odd;
    }
    size_t left = (run->rows - first) % lanes, end = run->rows - left;
    scan_vectors(kind, writes, &pass, first, end, carry);
    if (left > 0)
        scan_few(kind, writes, &pass, end, left, carry);
    end_strip(kind, carry);
}

#endif
