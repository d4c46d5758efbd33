/* Scans a run of rows. A vector's lanes are columns, so each row takes one step. */
#ifndef UPSWEEP_CPU_KERNELS_SCAN_COLUMNS_H
#define UPSWEEP_CPU_KERNELS_SCAN_COLUMNS_H

#include "cpu/kernels/lanes.h"
#include "cpu/tuning.h"

typedef struct {
    scan_run run; /* a copy, which the stores cannot alias */
    const char *prefix;
    vector flip, init, start;
    bool at_head, prefixed; /* of the current row */
} columns_pass;

/* An exact operator starts from the prefix. Others add it to each result, as a fold predicts. */
ALWAYS_INLINE vector first_total(algebra kind, bool writes, const columns_pass *pass, size_t at)
{
    return writes && is_exact(kind) ? load(pass->prefix + at) ^ pass->flip : neutral(kind);
}

ALWAYS_INLINE void enter_row(algebra kind, columns_pass *pass, size_t row)
{
    pass->at_head = pass->run.heads && pass->run.heads[row];
    pass->prefixed = !is_exact(kind) && row < pass->run.lead;
}

/* Moves `total` past the items at byte `at` of a row, and returns their results. */
ALWAYS_INLINE vector take_items(algebra kind, bool writes, const columns_pass *pass, size_t at,
                                vector items, vector *total)
{
    bool exclusive = pass->run.start;
    items ^= pass->flip;
    if (pass->at_head) {
        *total = pass->run.init ? combine(kind, pass->init, items) : items;
        return exclusive ? pass->start : *total ^ pass->flip;
    }
    vector before = *total;
    *total = combine(kind, before, items);
    vector results = exclusive ? before : *total;
    if (writes && pass->prefixed)
        results = combine(kind, load(pass->prefix + at), results);
    return results ^ pass->flip;
}

/* The rows that a whole vector can be moved for, as it reaches only into later ones of the run. */
ALWAYS_INLINE size_t roomy_rows(algebra kind, const scan_run *run, size_t row_bytes,
                                ptrdiff_t stride)
{
    size_t last_rows = (VECTOR_BYTES - 1) / row_bytes;
    bool parts_are_slow = !QUICK_LOOKUPS || is_narrow(kind);
    return parts_are_slow && stride == (ptrdiff_t)row_bytes && run->rows > last_rows
               ? run->rows - last_rows
               : 0;
}

/* A row is less than a vector, so the total stays in a register. */
ALWAYS_INLINE void scan_narrow_rows(algebra kind, bool writes, columns_pass *pass, char *total)
{
    const scan_run *run = &pass->run;
    const size_t bytes = run->width * lane_bytes(kind);
    const size_t loads = roomy_rows(kind, run, bytes, run->in_stride);
    const size_t stores = run->out == run->in ? 0 : roomy_rows(kind, run, bytes, run->out_stride);
    vector sum = first_total(kind, writes, pass, 0);
    for (size_t row = 0; row < run->rows; row++) {
        const char *in = run->in + (ptrdiff_t)row * run->in_stride;
        enter_row(kind, pass, row);
        vector items = row < loads ? load(in) : load_some(kind, in, bytes);
        items = take_items(kind, writes, pass, 0, items, &sum);
        if (writes && row < stores)
            store(run->out + (ptrdiff_t)row * run->out_stride, items);
        else if (writes)
            store_some(kind, run->out + (ptrdiff_t)row * run->out_stride, items, bytes);
    }
    store(total, sum ^ pass->flip);
}

/* A row's last vector ends where the row does, and may overlap the one before. So it is read first,
 * in case the scan is in place, and has a total of its own. */
ALWAYS_INLINE void scan_wide_rows(algebra kind, bool writes, columns_pass *pass, char *total)
{
    const scan_run *run = &pass->run;
    const size_t last = run->width * lane_bytes(kind) - VECTOR_BYTES;
    vector last_sum = first_total(kind, writes, pass, last);
    for (size_t at = 0; at < last; at += VECTOR_BYTES)
        store(total + at, first_total(kind, writes, pass, at));
    for (size_t row = 0; row < run->rows; row++) {
        const char *in = run->in + (ptrdiff_t)row * run->in_stride;
        char *out = writes ? run->out + (ptrdiff_t)row * run->out_stride : NULL;
        enter_row(kind, pass, row);
        vector last_items = take_items(kind, writes, pass, last, load(in + last), &last_sum);
        for (size_t at = 0; at < last; at += VECTOR_BYTES) {
            __builtin_prefetch(in + CPU_ROWS_AHEAD * run->in_stride + at, 0, 2);
            vector sum = load(total + at);
            vector items = take_items(kind, writes, pass, at, load(in + at), &sum);
            store(total + at, sum);
            if (writes) {
                __builtin_prefetch(out + CPU_ROWS_AHEAD * run->out_stride + at, 0, 2);
                store(out + at, items);
            }
        }
        if (writes)
            store(out + last, last_items);
    }
    for (size_t at = 0; at < last; at += VECTOR_BYTES)
        store(total + at, load(total + at) ^ pass->flip);
    store(total + last, last_sum ^ pass->flip);
}

/* Only `writes` gives results and reads the prefix. An exact operator's total then includes that.
 */
ALWAYS_INLINE void scan_rows(algebra kind, bool writes, const scan_run *run, const char *prefix,
                             char *total)
{
    columns_pass pass;
    pass.run = *run;
    pass.prefix = prefix;
    pass.flip = pass.init = pass.start = flipped_bits(kind, run);
    if (run->init)
        pass.init = load_lane(kind, run->init) ^ pass.flip;
    if (run->start)
        pass.start = load_lane(kind, run->start);
    if (run->width * lane_bytes(kind) < VECTOR_BYTES)
        scan_narrow_rows(kind, writes, &pass, total);
    else
        scan_wide_rows(kind, writes, &pass, total);
}

ALWAYS_INLINE void advance_columns(algebra kind, const scan_run *run, char *prefix,
                                   const char *total, bool restart)
{
    const size_t row_bytes = run->width * lane_bytes(kind);
    const vector flip = flipped_bits(kind, run);
    for (size_t at = 0; at < row_bytes; at += VECTOR_BYTES) {
        vector items = load_some(kind, total + at, row_bytes - at) ^ flip;
        items = restart ? items : combine(kind, load(prefix + at) ^ flip, items);
        store(prefix + at, with_one_nan(kind, items) ^ flip);
    }
}

ALWAYS_INLINE void fold_columns(algebra kind, const scan_run *run, char *total)
{
    scan_rows(kind, false, run, NULL, total);
}

ALWAYS_INLINE void scan_columns(algebra kind, const scan_run *run, char *prefix)
{
    alignas(VECTOR_BYTES) char total[CPU_BAND_BYTES];
    scan_rows(kind, true, run, prefix, total);
    advance_columns(kind, run, prefix, total, run->heads || is_exact(kind));
}

#endif
