/* Heads from runs of equal keys. The keys pass through the shared memory that the values will have.
 */
#ifndef UPSWEEP_KERNELS_SCAN_KEYS_H
#define UPSWEEP_KERNELS_SCAN_KEYS_H

#include "cuda/kernels/scan_tile.h"

DEVICE int key_bytes(const scan_args *args)
{
    return args->key.bytes * args->key.parts;
}

/* Whether a key differs from the one before it. `word_type` has the size of a part of it, and
 * `plain` says that it is one integer. */
DEVICE bool starts_run(const scan_args *args, const char *key, usw_type word_type, bool plain)
{
#ifdef USER_EQUALITY
    (void)args, (void)word_type, (void)plain;
    const user_key *own = (const user_key *)(const void *)key;
    return !user_equality(own - 1, own);
#else
    if (plain)
        return read_integer(key, word_type, -1) != read_integer(key, word_type, 0);
    bool differs = false;
    NO_UNROLL for (int part = 0; part < args->key.parts; part++)
    {
        uint64_t a = read_integer(key, word_type, part - args->key.parts);
        uint64_t b = read_integer(key, word_type, part), magnitude = args->key.magnitude;
        differs |= (a != b && (a | b) & magnitude) || (a & magnitude) > args->key.infinity;
    }
    return differs;
#endif
}

DEVICE usw_type key_word_type(const scan_args *args)
{
    int bytes = args->key.bytes;
    return bytes == 1 ? USW_U8 : bytes == 2 ? USW_U16 : bytes == 4 ? USW_U32 : USW_U64;
}

/* Some positions whose keys are in shared memory. A position's key is the one just after the place
 * where the scan enters it. */
typedef struct {
    int from, to;          /* multiples of 32 */
    int first, count;      /* the positions among them that have two keys to compare */
    const char *first_key; /* that of `first` */
} key_batch;

/* The lanes of a warp take consecutive positions, so that their votes are a word of heads. Plain
 * keys are compared several at once and without a branch, so that their loads overlap. */
DEVICE void compare_keys(const scan_args *args, const key_batch *batch, usw_type word_type,
                         bool plain)
{
    int step = args->reverse ? -key_bytes(args) : key_bytes(args), at_once = plain ? SCAN_BATCH : 1;
    NO_UNROLL
    for (int position = batch->from + thread_index(); position < batch->to;
         position += at_once * SCAN_THREADS) {
        bool starts[SCAN_BATCH];
        UNROLL
        for (int i = 0; i < at_once; i++) {
            int at = position + i * SCAN_THREADS - batch->first;
            bool compared = (unsigned)at < (unsigned)batch->count;
            const char *key = batch->first_key + (compared ? at * step : 0);
            starts[i] = (plain || compared) && starts_run(args, key, word_type, plain);
            starts[i] &= compared;
        }
        uint32_t *word = tile_heads(args) + (unsigned)position / 32;
        UNROLL
        for (int i = 0; i < at_once; i++, word += SCAN_THREADS / WARP) {
            uint32_t heads = warp_ballot(starts[i]);
            if (heads && lane_index() == 0)
                *word = heads;
        }
    }
}

/* The same for plain keys, when every position has two and each thread a multiple of four. */
DEVICE void compare_full_batch(const scan_args *args, const key_batch *batch, usw_type word_type)
{
    int step = (args->reverse ? -1 : 1) * type_bytes(word_type);
    const char *key = batch->first_key + (int64_t)(thread_index() * step);
    uint32_t *word = tile_heads(args) + batch->from / 32 + warp_index();
    NO_UNROLL for (int left = batch->count; left > 0; left -= 4 * SCAN_THREADS)
    {
        bool starts[4];
        UNROLL for (int i = 0; i < 4; i++, key += (int64_t)(SCAN_THREADS * step))
        {
            starts[i] = starts_run(args, key, word_type, true);
        }
        UNROLL for (int i = 0; i < 4; i++, word += SCAN_THREADS / WARP)
        {
            *word = warp_ballot(starts[i]);
        }
    }
}

DEVICE void mark_keys(const scan_args *args, const scan_tile *tile)
{
    int rows = args->tiling.rows, bytes = key_bytes(args);
    /* The keys of rows [lowest, highest] have a key before them that is safe to read. */
    int lowest = tile->first_row == 0 || args->edges;
    int highest = tile->to - (args->edges || tile->first_row + rows >= tile->extent.end);
    int first = args->reverse ? rows - highest : lowest, end = first + highest + 1 - lowest;
    NO_UNROLL for (int from = 0; from < rows; from += args->keys_at_once)
    {
        key_batch batch;
        batch.from = from;
        batch.to = usw_min(from + args->keys_at_once, rows);
        batch.first = usw_max(from, first);
        batch.count = usw_min(batch.to, end) - batch.first;
        if (batch.count <= 0)
            continue;
        int row = args->reverse ? rows - batch.first - batch.count : batch.first - 1;
        const char *keys = (const char *)args->keys + (tile->first_row + row) * bytes;
        char *staged = (char *)tile_values() + skew_of(keys);
        load_bytes(&tile_notes()->loads, staged, keys, (batch.count + 1) * bytes);
        await_loads(&tile_notes()->loads);
        batch.first_key = staged + (args->reverse ? batch.count * bytes : bytes);
#ifdef USER_EQUALITY
        compare_keys(args, &batch, USW_NO_TYPE, false);
#else
        bool plain = args->key.infinity == UINT64_MAX;
        bool full = batch.count == batch.to - batch.from && batch.count % (4 * SCAN_THREADS) == 0;
        if (plain && full && bytes == 4)
            compare_full_batch(args, &batch, USW_U32);
        else if (plain && bytes == 4)
            compare_keys(args, &batch, USW_U32, true);
        else if (plain && bytes == 8)
            compare_keys(args, &batch, USW_U64, true);
        else
            compare_keys(args, &batch, key_word_type(args), false);
#endif
        sync_for_copy();
    }
    int edge = tile->band + args->reverse;
    if (args->edges && thread_index() == 0 && edge < args->tiling.bands && args->edges[edge])
        atomic_or(tile_heads(args), 1);
}

/* A thread for each band. */
DEVICE void note_edges(const scan_args *args, int64_t end)
{
    int64_t band = (int64_t)block_index() * SCAN_THREADS + thread_index();
    int64_t row = band * args->tiling.rows;
    if (band < args->tiling.bands)
        args->edges[band] = row > 0 && row < end &&
                            starts_run(args, (const char *)args->keys + row * key_bytes(args),
                                       key_word_type(args), false);
}

#endif
