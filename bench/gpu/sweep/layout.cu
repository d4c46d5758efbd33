#include "layout.h"

layout::layout(const cut_spec &spec)
    : cut(recipe_of(spec)), within{cut.offsets, cut.segment_of, spec.live ? spec.live : spec.n,
                                   spec.gaps,   cut.count,      spec.shuffled}
{
    fill(spec);
}

/* Apart from the constructor, where nvcc allows no device lambda. */
void layout::fill(const cut_spec &spec)
{
    bounds on = within;
    int64_t count = cut.count;
    size_t word = bytes_of(spec.type);
    covered = (int64_t)sum_over_indices(spec.n, [=] __device__(int64_t i) { return on.covers(i); });
    if (spec.live) {
        items cell = store.take(USW_I64, 1);
        for_each_index(1, [=] __device__(int64_t) { cell.set(0, on.live); });
        live = {cell.at, cell.type};
    }
    if (spec.cut == USW_BY_ROWS) {
        segments = usw_by_rows(spec.mean);
    } else if (spec.cut == USW_BY_OFFSETS) {
        items offsets = store.take(spec.type, count + 1);
        for_each_index(count + 1, [=] __device__(int64_t i) { offsets.set(i, on.offsets[i]); });
        segments = usw_by_offsets(offsets.at, spec.type, count);
        bytes_read = 2 * (count + 1) * word;
    } else if (spec.cut == USW_BY_RANGES) {
        items begins = store.take(spec.type, count), ends = store.take(spec.type, count);
        bounds unclipped = {on.offsets, on.segment_of, spec.n, on.gaps};
        for_each_index(count, [=] __device__(int64_t i) {
            begins.set(on.slot_of(i), unclipped.begin(i));
            ends.set(on.slot_of(i), unclipped.end(i));
        });
        segments = usw_by_ranges(begins.at, ends.at, spec.type, count);
        bytes_read = 4 * count * word;
    } else if (spec.cut == USW_BY_KEYS) {
        /* Every type holds 251 different keys, and no run of empty segments is that long. */
        items keys = store.take(spec.type, spec.n);
        for_each_index(spec.n, [=] __device__(int64_t i) { keys.set(i, on.segment_of[i] % 251); });
        segments = usw_by_keys(keys.at, spec.type);
        bytes_read = covered * word;
    }
}
