/* Gives each row a copy of its segment's entry. A block writes a tile of consecutive words. Its
 * threads first list the segment of each row there, a run of rows each. */
#ifndef UPSWEEP_CUDA_LAYOUT_SPREAD_H
#define UPSWEEP_CUDA_LAYOUT_SPREAD_H

#include "cuda/block/intrinsics.h"
#include "cuda/layout/args.h"

DEVICE bool has_passed(const segment_source *source, int64_t offsets, int64_t row)
{
    return offsets <= source->count + 1 && read_offset(source, offsets - 1) <= row;
}

/* How many offsets are at most `row`, if `passed` are known to be. `step` is a power of two near
 * the number of the others. Bad offsets give a wrong answer, but one that is in range. */
DEVICE int64_t count_passed(const segment_source *source, int64_t passed, int64_t step, int64_t row)
{
    for (; has_passed(source, passed + step, row); step *= 2)
        passed += step;
    for (step >>= 1; step > 0; step >>= 1)
        passed += has_passed(source, passed + step, row) ? step : 0;
    return passed;
}

/* A row that is in no segment gets -1. */
DEVICE void list_owners(const segment_source *source, int64_t first_row, int rows, int64_t *owners)
{
    int run = usw_div_ceil(rows, (int)LAYOUT_THREADS) | 1,
        end = usw_min((thread_index() + 1) * run, rows);
    int64_t passed = 0, step = (int64_t)2 << (63 - leading_zeros64((uint64_t)source->count + 1));
    int valid_until = 0;
    NO_UNROLL for (int row = thread_index() * run; row < end; row++)
    {
        if (row >= valid_until) {
            passed = count_passed(source, passed, step, first_row + row);
            int64_t next = passed > source->count ? INT64_MAX : read_offset(source, passed);
            valid_until = (int)(usw_min(usw_max(next, first_row), first_row + rows) - first_row);
            step = 1;
        }
        owners[row] = passed > source->count ? -1 : passed - 1;
    }
}

DEVICE void spread_tile(const spread_args *args, usw_type word)
{
    enum { BATCH = 8 };
    const int64_t columns = args->row_words, line_words = args->cut.n * columns;
    const int64_t line = (uint32_t)block_index() / args->tiles_in_line;
    const int64_t first =
        (int64_t)((uint32_t)block_index() % args->tiles_in_line) * SPREAD_TILE_WORDS;
    const int64_t first_row = first / columns, skipped = first - first_row * columns;
    const int words = (int)usw_min(line_words - first, (int64_t)SPREAD_TILE_WORDS);
    /* Rows that are wider than the tile are taken to be only as wide, so that all fits an int. */
    const int width = (int)usw_min(columns, (int64_t)SPREAD_TILE_WORDS);
    const int start = (int)usw_max(skipped - (columns - width), (int64_t)0);
    int64_t *owners = (int64_t *)shared_memory();
    await_previous_kernel();
    list_owners(&args->cut, first_row, usw_div_ceil(start + words, width), owners);
    sync_block();

    char *to = args->to + (line * line_words + first) * type_bytes(word);
    const char *from = args->from + line * args->cut.count * columns * type_bytes(word);
    const int row_step = LAYOUT_THREADS / width, column_step = LAYOUT_THREADS % width;
    int row = (start + thread_index()) / width, column = (start + thread_index()) % width;
    NO_UNROLL for (int at = thread_index(); at < words; at += BATCH * LAYOUT_THREADS)
    {
        uint32_t loaded[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++)
        {
            int64_t owner = at + i * LAYOUT_THREADS < words ? owners[row] : -1;
            int64_t index = owner * columns + column + (row ? 0 : skipped - start);
            loaded[i] = owner < 0 ? 0 : (uint32_t)read_integer(from, word, index);
            column += column_step;
            row += row_step + (column >= width);
            column -= column >= width ? width : 0;
        }
        UNROLL for (int i = 0; i < BATCH; i++)
        {
            if (at + i * LAYOUT_THREADS < words)
                write_bits(to, type_bytes(word), at + i * LAYOUT_THREADS, loaded[i]);
        }
    }
}

#endif
