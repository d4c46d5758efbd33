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

/* How many offsets are at most `row`. Each thread of the block tries one place in each round. Bad
 * offsets give a wrong answer, but one that is in range. */
DEVICE int64_t count_passed(const segment_source *source, int64_t row)
{
    int64_t passed = 0;
    NO_UNROLL for (int64_t open = source->count + 1; open > 0;)
    {
        int64_t step = usw_div_ceil(open, (int64_t)LAYOUT_THREADS);
        passed +=
            step * sync_block_count(has_passed(source, passed + (thread_index() + 1) * step, row));
        open = step - 1;
    }
    return passed;
}

/* The same by one thread, which knows that the answer lies from `least` to `most`. */
DEVICE int64_t count_passed_within(const segment_source *source, int64_t least, int64_t most,
                                   int64_t row)
{
    while (least < most) {
        int64_t middle = most - ((most - least) >> 1);
        if (has_passed(source, middle, row))
            least = middle;
        else
            most = middle - 1;
    }
    return least;
}

/* A row that is in no segment gets -1. Each row at which the count of passed offsets rises is first
 * marked with the new count, and a thread then carries those along its run. */
DEVICE void list_owners(const segment_source *source, int64_t first_row, int rows, int64_t *owners)
{
    const int run = usw_div_ceil(rows, (int)LAYOUT_THREADS) | 1, begin = thread_index() * run,
              end = usw_min(begin + run, rows);
    NO_UNROLL for (int row = begin; row < end; row++) owners[row] = 0;
    const int64_t least = count_passed(source, first_row),
                  most = count_passed(source, first_row + rows - 1);
    NO_UNROLL for (int64_t at = least + thread_index(); at < most; at += LAYOUT_THREADS)
    {
        int64_t row = read_offset(source, at);
        if (row >= first_row && row < first_row + rows && !has_passed(source, at + 2, row))
            owners[row - first_row] = at + 1;
    }
    int64_t passed = count_passed_within(source, least, most, first_row + begin);
    sync_block();
    NO_UNROLL for (int row = begin; row < end; row++)
    {
        passed = usw_max(passed, owners[row]);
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
