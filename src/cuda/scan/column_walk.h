/* A sequential scan in each thread. Where segments and columns are so many that they alone fill the
 * GPU, or the columns are short, a thread walks down each column of each segment, straight from and
 * to global memory. The lanes of a warp have neighbouring columns, so their accesses coalesce.
 *
 * The invariant: the operations and their order are a serial loop's, however many columns a thread
 * takes. Only a long sum of floats is grouped otherwise, by count_rows. */
#ifndef UPSWEEP_CUDA_SCAN_COLUMN_WALK_H
#define UPSWEEP_CUDA_SCAN_COLUMN_WALK_H

#include "cuda/scan/tile/load.h"
#include "cuda/scan/tile/runs.h"

enum { MOST_COLUMNS = WALK_PACK(sizeof(stored)) };

typedef struct __attribute__((aligned(MOST_COLUMNS > 1 ? MOST_COLUMNS * sizeof(stored) : 1))) {
    stored value[MOST_COLUMNS];
} column_row;

typedef struct {
    cursor at[MOST_COLUMNS];
    column_row shared_decay;
    int64_t index, step;
    int done, left; /* rows */
#ifdef ADJOINT
    number last_result;
#endif
} column_walk;

/* `columns` is a constant wherever it is an argument: 1 or MOST_COLUMNS. */
DEVICE column_row load_row(const scan_args *args, int plane, int64_t index, int columns)
{
    const stored *at = (const stored *)args->inputs[plane].at + index;
    if (columns > 1)
        return *(const column_row *)(const void *)at;
    column_row row;
    row.value[0] = *at;
    return row;
}

/* A long sum of floats starts afresh now and then, on top of what it has, to keep its accuracy. */
DEVICE void count_rows(column_walk *down, int columns, int rows)
{
    down->left -= rows;
    down->done += rows;
    bool restarts = NESTED && down->done % SCAN_SERIAL_ROWS == 0;
    UNROLL for (int column = 0; column < columns && restarts; column++)
    {
        cursor *at = &down->at[column];
        at->outer[0] = combine(at->outer[0], at->sum.value);
        at->sum = nothing();
    }
}

/* A batch is loaded before any of it is stored, so that the loads overlap although the output may
 * be the input. `most` is a constant. With `made`, the values are mapped, or converted from `type`.
 */
DEVICE void walk_batch(const scan_args *args, column_walk *down, int columns, int most, bool made,
                       usw_type type)
{
    column_row values[SCAN_WALK_BATCH], factors[SCAN_WALK_BATCH];
    bool loads_decay = planes_of(args) > 1;
    UNROLL for (int i = 0; i < most && i < down->left; i++)
    {
        int64_t index = down->index + i * down->step;
        if (made)
            values[i].value[0] = made_value(args, VALUES_PLANE, type, index);
        else
            values[i] = load_row(args, VALUES_PLANE, index, columns);
        factors[i] = loads_decay ? load_row(args, DECAY_PLANE, index, columns) : down->shared_decay;
    }
    UNROLL for (int i = 0; i < most && i < down->left; i++, down->index += down->step)
    {
        UNROLL for (int column = 0; column < columns; column++)
        {
            held value = hold(args, values[i].value[column]), factor = factors[i].value[column];
            values[i].value[column] =
                release(args, advance(args, &down->at[column], 0, value, factor, false, value));
        }
        stored *out = (stored *)args->out;
        if (out && columns > 1)
            *(column_row *)(void *)(out + down->index) = values[i];
        else if (out)
            out[down->index] = values[i].value[0];
    }
}

DEVICE void walk_rows(const scan_args *args, column_walk *down, int columns, int batch, bool made,
                      usw_type type)
{
    NO_UNROLL while (down->left >= batch)
    {
        walk_batch(args, down, columns, batch, made, type);
        count_rows(down, columns, batch);
    }
    walk_batch(args, down, columns, batch - 1, made, type);
}

/* As in a tile, each common widening has a loop of its own. */
DEVICE void walk_made_values(const scan_args *args, column_walk *down, int batch)
{
#define IF_WIDENS(name, c_type, text, kind, detail)                                                \
    if (MAY_WIDEN(c_type, kind) && widens_from(args, VALUES_PLANE, name))                          \
        walk_rows(args, down, 1, batch, true, name);                                               \
    else
    EACH_TYPE(IF_WIDENS)
    walk_rows(args, down, 1, 1, true, args->inputs[VALUES_PLANE].type);
#undef IF_WIDENS
}

DEVICE int64_t segment_of_chain(const scan_args *args, int64_t chain_index)
{
    return args->segments.count > 1 ? chain_index / args->columns : 0;
}

/* A short column has too few loads to keep the memory busy, so a later block's are asked for. */
DEVICE void prefetch_columns(const scan_args *args, int64_t first)
{
    if (!args->tiles_ahead || thread_index() >= args->segments.length ||
        first >= args->segments.count * args->columns)
        return;
    int64_t from = (segment_of_chain(args, first) * (args->segments.length - 1) + thread_index()) *
                       args->columns +
                   first;
    prefetch_values(args->inputs[VALUES_PLANE].at, args->inputs[VALUES_PLANE].bytes, from,
                    usw_min(from + SCAN_THREADS, args->segments.n * args->columns));
}

/* A chain is one column of one segment. */
DEVICE column_walk open_walk(const scan_args *args, int64_t segment, int64_t chain_index,
                             int columns, int64_t end)
{
    int64_t first = segment * args->segments.length;
    column_walk down;
    memset(&down.shared_decay, 0, sizeof down.shared_decay);
    down.done = 0;
    down.left = (int)usw_min(args->segments.length, usw_max(end - first, 0));
    down.step = args->reverse ? -args->columns : args->columns;
    down.index =
        (first + (args->reverse ? down.left - 1 : 0) - segment) * args->columns + chain_index;
    UNROLL for (int column = 0; column < columns; column++)
    {
        held init = hold(args, has_inits(args) ? ((const stored *)args->inits)[chain_index + column]
                                               : uniform_init(args));
        run_prefix start = {nothing(), nothing(), {nothing(), nothing()}};
        if (args->has_init || HAS_DECAY)
            start.lanes = carry_of(item_of_init(init), true);
        down.at[column] = cursor_after(args, start, init, args->exclusive);
        down.at[column].previous = init;
        if (shares_decay(args))
            down.shared_decay.value[column] =
                shared_decay(args, chain_index - segment * args->columns + column);
    }
    return down;
}

DEVICE void write_totals(const scan_args *args, const column_walk *down, int64_t chain_index,
                         int columns)
{
    UNROLL for (int column = 0; column < columns && has_totals(args); column++)
    {
        ((stored *)args->totals)[chain_index + column] = release(args, down->at[column].previous);
    }
}

DEVICE void walk_segment(const scan_args *args, int64_t chain_index, int columns, int64_t end)
{
    column_walk down =
        open_walk(args, segment_of_chain(args, chain_index), chain_index, columns, end);
    if (down.left <= 0 && !has_inits(args) && !args->has_init && !args->has_identity)
        return;
    int batch = OPERAND_BYTES > 16 ? 1 : SCAN_WALK_BATCH / (columns * OPERAND_BYTES > 8 ? 2 : 1);
    if (columns == 1 && (is_mapped(VALUES_PLANE) || is_converted(args, VALUES_PLANE)))
        walk_made_values(args, &down, batch);
    else
        walk_rows(args, &down, columns, batch, false, USW_NO_TYPE);
    write_totals(args, &down, chain_index, columns);
}

DEVICE void walk_share(const scan_args *args, int columns, int64_t end)
{
    int64_t step = columns * SCAN_THREADS, first = block_index() * step * args->walks_per_thread;
    NO_UNROLL for (int i = 0; i < args->walks_per_thread; i++, first += step)
    {
        if (columns == 1)
            prefetch_columns(args, first + args->tiles_ahead * step);
        int64_t chain_index = first + columns * thread_index();
        if (chain_index < args->segments.count * args->columns)
            walk_segment(args, chain_index, columns, end);
    }
}

#endif
