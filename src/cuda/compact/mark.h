/* Finds the rows that a tile keeps. Each thread looks at its own run of them, in shared memory. */
#ifndef UPSWEEP_CUDA_COMPACT_MARK_H
#define UPSWEEP_CUDA_COMPACT_MARK_H

#include "cuda/compact/tile.h"
#include "cuda/reduce/flags.h"
#include "cuda/scan/user.h"

typedef enum { NOT_ZERO, NEW_INTEGER, NEW_REAL } mark_test;

/* `test` and `bytes` are constants. A batch may reach past the run, into spare bytes at worst. */
DEVICE uint32_t test_numbers(const compact_args *args, const char *marks, mark_test test, int bytes)
{
    uint64_t magnitude = args->format.magnitude & low_bits(8 * bytes);
    uint64_t before = test == NOT_ZERO ? 0 : load_slice(marks - bytes, bytes);
    uint32_t flags = 0;
    int at_once = COMPACT_MARK_BATCH / (bytes == 8 ? 2 : 1);
    NO_UNROLL for (int first = 0; first < args->tiling.run; first += at_once)
    {
        uint32_t batch = 0;
        UNROLL for (int i = 0; i < at_once; i++)
        {
            uint64_t own = load_slice(marks + (first + i) * bytes, bytes);
            if (test == NOT_ZERO   ? (own & magnitude) != 0
                : test == NEW_REAL ? parts_differ(&args->format, bytes, before, own)
                : bytes == 8       ? own != before
                                   : (uint32_t)own != (uint32_t)before)
                batch |= 1U << i;
            before = own;
        }
        flags |= batch << first;
    }
    return flags;
}

/* Four flags at a time. Adding 0x7f to a byte's low bits carries into its top one, and a product
 * gathers the four top bits. */
DEVICE uint32_t test_flag_bytes(const char *marks)
{
    int skew = (int)((uintptr_t)marks % 4);
    const uint32_t *words = (const uint32_t *)(const void *)(marks - skew);
    uint64_t flags = 0;
    UNROLL for (int i = (COMPACT_MOST_RUN + 2) / 4; i >= 0; i--)
    {
        uint32_t tops = (((words[i] & 0x7f7f7f7f) + 0x7f7f7f7f) | words[i]) & 0x80808080;
        flags = flags << 4 | tops * 0x00204081 >> 28;
    }
    return (uint32_t)(flags >> skew);
}

DEVICE uint32_t test_by_size(const compact_args *args, const char *marks, mark_test test)
{
    if (args->format.bytes == 1 && test != NEW_REAL)
        return test == NOT_ZERO ? test_flag_bytes(marks) : test_numbers(args, marks, test, 1);
    if (args->format.bytes == 4)
        return test_numbers(args, marks, test, 4);
    return args->format.bytes == 8 ? test_numbers(args, marks, test, 8)
                                   : test_numbers(args, marks, test, 2);
}

/* Complex keys, and a user's. The user's equality sees no pair that two segments share. */
DEVICE uint32_t test_any_keys(const compact_args *args, const char *keys, uint32_t rows)
{
    uint32_t flags = 0;
    NO_UNROLL for (; rows; rows &= rows - 1)
    {
        const char *key = keys + trailing_zeros(rows) * args->item_bytes;
#ifdef USER_EQUALITY
        const user_key *own = (const user_key *)(const void *)key;
        flags |= user_equality(own - 1, own) ? 0 : rows & (0 - rows);
#else
        flags |= differs_from_previous(&args->format, key) ? rows & (0 - rows) : 0;
#endif
    }
    return flags;
}

DEVICE bool cuts_runs(const compact_args *args)
{
    return !HAS_RULE && args->finds_runs && args->cut.source.cut != USW_WHOLE;
}

/* A run starts wherever a segment does. The flags have been cleared, and a barrier follows. */
DEVICE void mark_boundaries(const compact_args *args, const compact_tile *tile)
{
    const segment_source *source = &args->cut.source;
    head_flags flags = {tile_notes()->flags, first_row(args, tile), args->tiling.rows, false};
    if (source->cut == USW_BY_ROWS) {
        mark_rows(&flags, source->length, whole_block());
        return;
    }
    int64_t first = args->cut.map.first_segment[tile->band],
            end = args->cut.map.first_segment[tile->band + 1];
    item_extent rows = {first_row(args, tile) + tile->from, first_row(args, tile) + tile->to};
    if (end - first > (int64_t)COMPACT_CROWDED * args->tiling.rows)
        mark_by_search(&flags, source, usw_max(first - 1, 0), end, rows, whole_block());
    else
        mark_offsets(&flags, source, first, (int)(end - first), 1, whole_block());
}

/* Lists `first + i` for each bit i. Threads that have 31 flags each, and not 32, stay on different
 * banks even when all the flags are set. Every lane calls this. */
DEVICE void list_flags(uint16_t *list, uint32_t flags, int first)
{
    if (warp_ballot(count_bits(flags) >= COMPACT_MANY_FLAGS)) {
        UNROLL for (int bit = 0; bit < 32; bit++)
        {
            if (flags >> bit & 1)
                *list++ = (uint16_t)(first + bit);
        }
        return;
    }
    NO_UNROLL for (flags = reverse_bits(flags); flags;)
    {
        int bit = leading_zeros(flags);
        *list++ = (uint16_t)(first + bit);
        flags ^= 0x80000000U >> bit;
    }
}

/* A bit for each row of this thread's run that lies in the extent. */
DEVICE uint32_t own_rows(const compact_args *args, const compact_tile *tile)
{
    int first = thread_index() * args->tiling.run;
    return first_bits(usw_min(tile->to - first, args->tiling.run)) &
           ~first_bits(tile->from - first);
}

/* Which of this thread's rows that are `inside` the extent are kept. `marks` is that of row 0. */
DEVICE uint32_t own_flags(const compact_args *args, const compact_tile *tile, const char *marks,
                          uint32_t inside)
{
    int first = thread_index() * args->tiling.run;
    marks += first * args->format.bytes * args->format.parts;
    if (!inside)
        return 0;
    uint32_t starts =
        cuts_runs(args) ? word_from_bit(tile_notes()->flags, first) : (first | tile->band) == 0;
#ifdef USER_EQUALITY
    return (starts | test_any_keys(args, marks, inside & ~starts)) & inside;
#else
    if (!args->finds_runs)
        return test_by_size(args, marks, NOT_ZERO) & inside;
    starts |= args->format.parts > 1 ? test_any_keys(args, marks, inside)
              : args->format.infinity == UINT64_MAX ? test_by_size(args, marks, NEW_INTEGER)
                                                    : test_by_size(args, marks, NEW_REAL);
    return starts & inside;
#endif
}

#endif
