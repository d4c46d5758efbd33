/* What the host tells the kernels that rearrange lines. */
#ifndef UPSWEEP_CUDA_LAYOUT_ARGS_H
#define UPSWEEP_CUDA_LAYOUT_ARGS_H

#include "algebra/repeat.h"

/* Sixteen words a thread keep memory busy, and repay the finding of their places. */
enum { LAYOUT_THREADS = 128, COPY_TILE_BITS = 11, COPY_TILE_WORDS = 1 << COPY_TILE_BITS };

enum { THREAD_WORDS = COPY_TILE_WORDS / LAYOUT_THREADS };

/* The source is dense along its columns and the target along its rows. An item is some words. */
enum { AXIS_WORD, AXIS_COLUMN, AXIS_ROW, AXIS_SHEET, COPY_AXES };

typedef struct {
    int64_t side, to, from; /* the last two are strides, in bytes */
    uint32_t tiles;
    int bits; /* a tile's side is 2^bits */
} tiled_axis;

/* A word of a tile. */
typedef struct {
    int along[COPY_AXES];
    int slot;      /* in shared memory, where the tile lies as in the source */
    int64_t bytes; /* from the tile's corner */
} tile_place;

typedef struct {
    char *to;
    const char *from;
    int word_bytes;
    tiled_axis axes[COPY_AXES];
    /* From a thread's first word to each of its words, in the source and in the target. */
    tile_place steps[2][THREAD_WORDS];
} transpose_args;

/* A word of padding after every 32 spreads a column over the banks of shared memory. */
DEVICE int slot_of(int word)
{
    return word + (word >> 5);
}

/* Word `index` of a tile, counted in the order of the source or of the target. Each axis has bits
 * of its own, so the place of a sum of disjoint indices is the sum of their places. */
DEVICE tile_place place_of(const transpose_args *args, int index, bool in_target)
{
    tile_place place;
    UNROLL for (int i = 0; i < COPY_AXES; i++)
    {
        int axis =
            in_target && (i == AXIS_COLUMN || i == AXIS_ROW) ? AXIS_COLUMN + AXIS_ROW - i : i;
        place.along[axis] = index & ((1 << args->axes[axis].bits) - 1);
        index >>= args->axes[axis].bits;
    }
    place.slot = 0;
    place.bytes = 0;
    UNROLL for (int axis = COPY_AXES - 1; axis >= 0; axis--)
    {
        place.slot = place.slot << args->axes[axis].bits | place.along[axis];
        place.bytes +=
            place.along[axis] * (in_target ? args->axes[axis].to : args->axes[axis].from);
    }
    place.slot = slot_of(place.slot);
    return place;
}

/* Makes indices that count from the first of some lines count from their own line. */
typedef struct {
    void *indices;
    usw_type type;
    uint32_t count, length;
} wrap_args;

enum { SPREAD_TILE_WORDS = 32 * LAYOUT_THREADS };

typedef struct {
    char *to;
    const char *from;
    segment_source cut;
    int64_t row_words;
    int word_bytes; /* 2 or 4 */
    uint32_t tiles_in_line;
} spread_args;

#endif
