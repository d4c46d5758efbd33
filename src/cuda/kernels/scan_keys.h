/* Heads from runs of equal keys. */
#ifndef UPSWEEP_KERNELS_SCAN_KEYS_H
#define UPSWEEP_KERNELS_SCAN_KEYS_H

#include "cuda/kernels/scan_tile.h"

/* Whether keys[at] starts a run, going by one part of it, whose size is that of `word_type`. */
DEVICE bool key_differs(const scan_args *args, usw_type word_type, int64_t at, int part)
{
#ifdef USER_EQUALITY
    (void)word_type, (void)part;
    const user_key *key = (const user_key *)args->keys + at;
    return !user_equality(key - 1, key);
#else
    int parts = type_bytes(word_type) < 4 ? 1 : args->key.parts;
    uint64_t a = read_integer(args->keys, word_type, (at - 1) * parts + part);
    uint64_t b = read_integer(args->keys, word_type, at * parts + part);
    uint64_t all = UINT64_MAX >> (64 - 8 * type_bytes(word_type));
    uint64_t magnitude = args->key.magnitude & all, infinity = args->key.infinity & all;
    return ((a != b) & (((a | b) & magnitude) != 0)) | ((a & magnitude) > infinity);
#endif
}

/* The lanes of a warp take consecutive positions, so that their votes are a word of heads. */
DEVICE void mark_key_part(const scan_args *args, const scan_tile *tile, usw_type word_type,
                          int part)
{
    int rows = args->tiling.rows, direction = args->reverse ? -1 : 1;
    int origin = args->reverse ? rows : 0;
    /* Rows [lowest, lowest + count) are compared with the row before. */
    int lowest = tile->first_row == 0 || args->edges;
    unsigned count = (unsigned)(tile->to - lowest) +
                     (!args->edges && tile->first_row + rows < tile->extent.end);
    NO_UNROLL for (int first = thread_index(); first < rows; first += SCAN_BATCH * SCAN_THREADS) {
        bool differs[SCAN_BATCH];
        UNROLL for (int i = 0; i < SCAN_BATCH; i++) {
            int row = origin + direction * (first + i * SCAN_THREADS);
            bool compared = (unsigned)(row - lowest) < count;
#ifdef USER_EQUALITY
            differs[i] = compared && key_differs(args, word_type, tile->first_row + row, part);
#else
            /* Without a branch the loads overlap. */
            row = compared ? row : lowest;
            differs[i] = compared & key_differs(args, word_type, tile->first_row + row, part);
#endif
        }
        UNROLL for (int i = 0; i < SCAN_BATCH; i++) {
            uint32_t heads = warp_ballot(differs[i]);
            int position = first + i * SCAN_THREADS;
            if (heads && lane_index() == 0 && position < rows)
                atomic_or(tile_heads(args) + (unsigned)position / 32, heads);
        }
    }
}

DEVICE usw_type key_word_type(const scan_args *args)
{
#ifdef USER_EQUALITY
    (void)args;
    return USW_U8;
#else
    int bytes = args->key.bytes;
    return bytes == 1 ? USW_U8 : bytes == 2 ? USW_U16 : bytes == 4 ? USW_U32 : USW_U64;
#endif
}

DEVICE void mark_keys(const scan_args *args, const scan_tile *tile)
{
    int edge = tile->band + args->reverse;
    if (args->edges && thread_index() == 0 && edge < args->tiling.bands && args->edges[edge])
        atomic_or(tile_heads(args), 1);
    if (tile->to == 1 && (tile->first_row == 0 || args->edges))
        return;
    NO_UNROLL for (int part = 0; part < args->key.parts; part++)
        switch (key_word_type(args)) {
        case USW_U8: mark_key_part(args, tile, USW_U8, part); break;
        case USW_U16: mark_key_part(args, tile, USW_U16, part); break;
        case USW_U32: mark_key_part(args, tile, USW_U32, part); break;
        default: mark_key_part(args, tile, USW_U64, part);
        }
}

/* A thread for each band. */
DEVICE void note_edges(const scan_args *args, int64_t end)
{
    int64_t band = (int64_t)block_index() * SCAN_THREADS + thread_index();
    int64_t row = band * args->tiling.rows;
    if (band >= args->tiling.bands)
        return;
    bool differs = false;
    NO_UNROLL for (int part = 0; part < args->key.parts && row > 0 && row < end; part++)
        differs |= key_differs(args, key_word_type(args), row, part);
    args->edges[band] = differs;
}

#endif
