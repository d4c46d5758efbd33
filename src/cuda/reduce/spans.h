/* How direct.h reads a segment: through a C++ caller's code (see upsweep/cpp/compiled/kernels.cuh),
 * or as a range of an array. */
#ifndef UPSWEEP_CUDA_REDUCE_SPANS_H
#define UPSWEEP_CUDA_REDUCE_SPANS_H

#include "cuda/reduce/values.h"

typedef struct {
    int64_t begin, length;
} item_span;

#ifdef USER_BATCH
enum { HAS_SPANS = 1, HAS_SEGMENTS = USER_SEGMENTS, SPAN_BATCH = USER_BATCH };

DEVICE item_span open_segment(const reduce_args *args, int64_t segment, int64_t live)
{
    int64_t begin = user_begin(segment), end = user_end(segment);
    item_span span = {begin, end > begin ? end - begin : 0};
    return span;
}

/* Combines `sum` with the items at `at`, `at + step` and so on that lie within `left` of `at`. In
 * place of any other it makes the first again, so that no load waits behind a branch. */
DEVICE carry fold_made_batch(carry sum, item_span span, int64_t at, int step, int left)
{
    item made[SPAN_BATCH];
    UNROLL for (int i = 0; i < SPAN_BATCH; i++)
    {
        made[i] = user_item_at(span.begin, at + (i * step < left ? i * step : 0));
    }
    item total = made[0];
    UNROLL for (int i = 1; i < SPAN_BATCH; i++)
    {
        if (i * step < left)
            total = user_append(total, made[i]);
    }
    return join(sum, carry_of(total, false));
}

/* The total of every `step`-th of a segment's items [from, to), from `from + member` on. It means
 * nothing if there is none. */
DEVICE item fold_span(const reduce_args *args, item_span span, int64_t from, int64_t to, int member,
                      int step)
{
    carry sum = nothing();
    int64_t at = from + member;
    NO_UNROLL for (; at + (SPAN_BATCH - 1) * step < to; at += SPAN_BATCH * step)
    {
        sum = fold_made_batch(sum, span, at, step, INT32_MAX);
    }
    if (at < to)
        sum = fold_made_batch(sum, span, at, step, (int)(to - at));
    return sum.value;
}
#else
#include "cuda/reduce/teams.h"

enum { HAS_SPANS = HAS_TEAMS, HAS_SEGMENTS = 1, SPAN_BATCH = REDUCE_SPAN_BATCH(sizeof(item)) };

DEVICE item_span open_segment(const reduce_args *args, int64_t segment, int64_t live)
{
    const segment_source *source = &args->cut.source;
    int64_t begin = read_offset(source, segment),
            end = read_index(source->ends, source->type, segment);
    bool has_items = index_is_below(begin, end, source->type);
    item_span span = {begin, has_items ? usw_max(usw_min(end, live) - begin, 0) : 0};
    return span;
}

DEVICE item fold_span(const reduce_args *args, item_span span, int64_t from, int64_t to, int member,
                      int step)
{
    strided_values values = {args->in + (span.begin + from) * args->value_bytes, from,
                             (uint32_t)(to - from), (uint32_t)step};
    return fold_strided(args, values, (uint32_t)member, SPAN_BATCH);
}
#endif

#endif
