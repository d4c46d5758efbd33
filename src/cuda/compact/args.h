/* What the host tells a compaction. A tile is where a band of items crosses a strip of their bytes.
 * Each strip is compacted by itself, and the first also writes all that is not items. */
#ifndef UPSWEEP_CUDA_COMPACT_ARGS_H
#define UPSWEEP_CUDA_COMPACT_ARGS_H

#include "algebra/equality.h"
#include "cuda/block/tile_states.h"
#include "cuda/compact/tuning.h"
#include "cuda/reduce/ranks.h"
#include "cuda/segments/checked.h"

typedef struct {
    int run, rows; /* items for each thread, and for the block */
    int last_rows; /* of the last band */
    int strip_bytes, strips;
    int64_t bands;
} compact_tiling;

/* Shared memory opens with the block's notes, which have a bit for each row, and then has the list.
 */
enum { COMPACT_LIST_AT = (320 + 5 * (COMPACT_MOST_RUN * COMPACT_WARPS + 2) + 127) & -128 };

/* Where a C++ caller's rule sends an item. */
enum { REJECTED, KEPT, SECOND_WAY };

typedef struct {
    checked_segments cut;
    compact_tiling tiling;
    tile_states states; /* a chain for each strip */
    bool at_once;       /* the tiles are so few that each reads all the earlier ones' counts */
    bool draws_early;
    bool finds_runs;
    int marks_at;    /* in shared memory; at the list, unless they are keys that must stay */
    int items_at;    /* likewise, or 0 if the items are gathered from the array */
    int tiles_ahead; /* which band to bring into L2; 0 for none */
    int dense;       /* if it is not 0, only a tile that keeps this many loads its items */

    const char *marks; /* flags or keys */
    key_format format;
    const char *in;
    int item_bytes, slice_bytes;
    char *out, *rejected_out;
    void *indices_out, *lengths_out, *segment_offsets_out;
    int index_bytes;
    int64_t capacity, *count;
    rank_directory ranks; /* all NULL if no later kernel needs it */
} compact_args;

#endif
