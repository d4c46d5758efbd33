/* A block's tile: where it lies in the arrays and in shared memory. A `row` counts from its start.
 */
#ifndef UPSWEEP_CUDA_COMPACT_TILE_H
#define UPSWEEP_CUDA_COMPACT_TILE_H

#include <upsweep/math.h>

#include "cuda/block/intrinsics.h"

#ifdef USER_WAYS
enum { HAS_RULE = 1, HAS_SECOND_WAY = USER_WAYS == 3 };
#else
enum { HAS_RULE = 0, HAS_SECOND_WAY = 0 };
#endif

/* What tiles hand on to later ones. Both are below 2^51. */
typedef struct {
    uint64_t count; /* of the items that they keep */
    /* The index of the last of those, or 0, which only lengths need. With a second way, the count
     * of the items that go there. */
    uint64_t other;
} item;

#define HAS_ITEM
enum { HAS_NEUTRAL = 1, NESTED = 0 };

DEVICE item combine(item a, item b)
{
    item both = {a.count + b.count, HAS_SECOND_WAY ? a.other + b.other : usw_max(a.other, b.other)};
    return both;
}

DEVICE item neutral(void)
{
    item none = {0, 0};
    return none;
}

DEVICE uint64_t sum_of_lanes(uint64_t own)
{
    return ((uint64_t)warp_sum((uint32_t)(own >> 24)) << 24) + warp_sum((uint32_t)own & 0xffffff);
}

DEVICE uint64_t greatest_of_lanes(uint64_t own)
{
    uint32_t high = warp_max((uint32_t)(own >> 32));
    return (uint64_t)high << 32 | warp_max(own >> 32 == high ? (uint32_t)own : 0);
}

#define HAS_FOLD_WARP true
DEVICE item fold_warp(item own)
{
    item all = {sum_of_lanes(own.count),
                HAS_SECOND_WAY ? sum_of_lanes(own.other) : greatest_of_lanes(own.other)};
    return all;
}

#include "cuda/block/head_flags.h"
#include "cuda/block/offset_check.h"
#include "cuda/compact/args.h"
#include "cuda/reduce/row_copy.h"
#include "cuda/reduce/turns.h"

typedef struct {
    int band, strip;
    int from, to;  /* the rows within the extent */
    int is_last;   /* it has the extent's last item, or is the first and there is none */
    int is_loaded; /* its items are in shared memory */
} compact_tile;

enum { FLAG_WORDS = COMPACT_MOST_RUN * COMPACT_WARPS + 2 };

typedef struct {
    bulk_loads loads;
    tile_ticket ticket;
    item_extent all;
    item before;
    carry of_groups[COMPACT_WARPS];
    uint32_t warp_counts[COMPACT_WARPS];
    uint16_t last_heads[COMPACT_WARPS]; /* the last row that each warp keeps, or 0 */
    uint32_t
        flags[FLAG_WORDS]; /* where segments start; later all the kept rows, if ranks are wanted */
    uint16_t entry_ranks[FLAG_WORDS / 2];
} compact_notes;
static_assert(sizeof(compact_notes) <= COMPACT_LIST_AT, "the notes must end before the list");

DEVICE compact_notes *tile_notes(void)
{
    return (compact_notes *)shared_memory();
}

/* The rows that are kept, in order. Then come the rejected, or the end of the last run. */
DEVICE uint16_t *tile_list(void)
{
    return (uint16_t *)(void *)((char *)shared_memory() + COMPACT_LIST_AT);
}

DEVICE team whole_block(void)
{
    return make_team(thread_index(), COMPACT_THREADS);
}

DEVICE int64_t first_row(const compact_args *args, const compact_tile *tile)
{
    return (int64_t)tile->band * args->tiling.rows;
}

/* Strips come first, so that neighbours in memory are read at about the same time. */
DEVICE compact_tile tile_of_ticket(const compact_args *args, uint32_t ticket)
{
    uint32_t strips = (uint32_t)args->tiling.strips, band = strips > 1 ? ticket / strips : ticket;
    compact_tile tile = {(int)band, (int)(ticket - band * strips), 0, 0,
                         false,     args->items_at && !args->dense};
    tile.is_last = tile.band == (int)args->tiling.bands - 1;
    tile.to = tile.is_last ? args->tiling.last_rows : args->tiling.rows;
    return tile;
}

DEVICE row_strip items_in_array(const compact_args *args, const compact_tile *tile)
{
    int skipped = tile->strip * args->tiling.strip_bytes;
    row_strip items = {
        args->in + first_row(args, tile) * args->item_bytes + skipped, args->item_bytes,
        usw_min(args->item_bytes - skipped, args->tiling.strip_bytes), args->slice_bytes};
    return items;
}

/* Where to gather the items from. */
DEVICE row_strip tile_items(const compact_args *args, const compact_tile *tile)
{
    row_strip items = items_in_array(args, tile);
    if (tile->is_loaded) {
        items.first = (char *)shared_memory() + args->items_at +
                      (args->tiling.strips > 1 ? 0 : skew_in_line(items.first));
        items.pitch = args->tiling.strip_bytes;
    }
    return items;
}

DEVICE bool is_clipped(const compact_args *args)
{
    return !HAS_RULE && (args->cut.map.validation || args->cut.source.live);
}

/* Returns false if the tile has nothing to do: it lies past the extent, or there is a fault. */
DEVICE bool clip_tile(const compact_args *args, compact_tile *tile, bool *is_bad)
{
    const checked_segments *cut = &args->cut;
    item_extent all = {0, cut->source.n};
    if (is_clipped(args)) {
        *is_bad = cut->map.validation ? cut->map.validation->bad != 0
                                      : find_extent(&cut->source, false, &all).kind != FAULT_NONE;
        all = cut->map.validation ? cut->map.validation->all : all;
        int64_t first = first_row(args, tile), left = all.end - first;
        if (*is_bad || (left <= 0 && tile->band > 0))
            return false;
        tile->to = (int)usw_min(left, args->tiling.rows);
        tile->from = (int)usw_min(usw_max(all.begin - first, 0), args->tiling.rows);
        tile->is_last = left <= args->tiling.rows;
    }
    if (thread_index() == 0)
        tile_notes()->all = all;
    return true;
}

#endif
