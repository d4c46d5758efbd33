/* A block's tile: where it lies in the arrays and in shared memory.
 *
 * A `row` counts from the tile's start. A `position` is a row in the order of the scan, which runs
 * the other way in reverse. A `slot` is a value's index in shared memory. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_TILE_H
#define UPSWEEP_CUDA_SCAN_TILE_TILE_H

#include <upsweep/math.h>

#include "cuda/scan/algebra.h"

#include "cuda/block/head_flags.h"
#include "cuda/block/look_back.h"
#include "cuda/block/segment_check.h"
#include "cuda/block/tile_copy.h"

/* Whether the kernel is light.cu. */
#ifndef LIGHT
#define LIGHT 0
#endif

typedef struct {
    int band, turn;
    int64_t first_row, first_column;
    int from, to;       /* the rows within the extent */
    int columns;        /* fewer than the width in the last strip */
    item_extent extent; /* the rows of the array that any segment holds lie within it */
} scan_tile;

typedef struct {
    bulk_loads loads;
    offset_findings offsets;
    segment_findings segments;
    tile_ticket ticket;
    uint64_t stage_sum, first_bad; /* the tile's share of the control words, for the output stage */
} scan_notes;
static_assert(sizeof(scan_notes) <= SCAN_VALUES_AT, "the notes must end before the values");

/* A kernel that is compiled for one call knows its form, and so compiles sooner. */
DEVICE usw_cut segment_kind(const scan_args *args)
{
#ifdef SEGMENT_KIND
    (void)args;
    return SEGMENT_KIND;
#else
    return args->segments.cut;
#endif
}

/* One whole column mostly has a kernel to itself. Only with ANY_SEGMENT_KIND does it share one. */
DEVICE bool is_whole(const scan_args *args)
{
#if !defined SEGMENT_KIND && !defined ANY_SEGMENT_KIND
    if (!COLUMNS)
        return false;
#endif
    return segment_kind(args) == USW_WHOLE;
}

DEVICE bool may_have_inits_or_totals(const scan_args *args)
{
#if defined NO_INITS_OR_TOTALS || defined OFFSETS_STAGE
    (void)args;
    return false;
#else
    return LIGHT ? is_whole(args)
                 : segment_kind(args) != USW_BY_KEYS && segment_kind(args) != USW_BY_RANGES;
#endif
}

DEVICE bool has_inits(const scan_args *args)
{
    return may_have_inits_or_totals(args) && args->inits;
}

DEVICE bool has_totals(const scan_args *args)
{
    return may_have_inits_or_totals(args) && args->totals;
}

DEVICE bool is_by_keys(const scan_args *args)
{
    return !COLUMNS && segment_kind(args) == USW_BY_KEYS;
}

DEVICE bool is_by_ranges(const scan_args *args)
{
    return !COLUMNS && segment_kind(args) == USW_BY_RANGES;
}

DEVICE int64_t array_columns(const scan_args *args)
{
    return COLUMNS ? args->columns : 1;
}

DEVICE int tile_width(const scan_args *args)
{
    return COLUMNS ? args->tiling.width : 1;
}

DEVICE bool is_reverse(const scan_args *args)
{
    return !LIGHT && args->reverse;
}

/* Also the row at a position. */
DEVICE int position_of_row(const scan_args *args, int row)
{
    return is_reverse(args) ? args->tiling.rows - 1 - row : row;
}

DEVICE int clamp_to_tile(const scan_args *args, int64_t row)
{
    return (int)usw_min(usw_max(row, 0), args->tiling.stride);
}

/* Strips come first, so that neighbours in memory are read at about the same time. */
DEVICE scan_tile tile_of_ticket(const scan_args *args, uint32_t ticket, item_extent extent)
{
    uint32_t strips = COLUMNS ? (uint32_t)args->tiling.strips : 1;
    scan_tile tile;
    tile.turn = (int)(ticket / strips);
    tile.band = args->reverse ? (int)args->tiling.bands - 1 - tile.turn : tile.turn;
    tile.first_row = (int64_t)tile.band * args->tiling.stride;
    tile.first_column = (int64_t)(ticket % strips) * tile_width(args);
    tile.from = clamp_to_tile(args, extent.begin - tile.first_row);
    tile.to = clamp_to_tile(args, extent.end - tile.first_row);
    tile.columns = (int)usw_min(array_columns(args) - tile.first_column, tile_width(args));
    tile.extent = extent;
    return tile;
}

DEVICE void *shared_at(int offset)
{
    return (char *)shared_memory() + offset;
}

DEVICE stored *tile_values(void)
{
    return (stored *)shared_at(SCAN_VALUES_AT);
}

/* A kernel without decay never uses what it reads here. */
DEVICE stored *tile_decay(const scan_args *args)
{
    return (stored *)shared_at(HAS_DECAY ? args->shared.decay : SCAN_VALUES_AT);
}

DEVICE stored *tile_plane(const scan_args *args, int plane)
{
    return plane == VALUES_PLANE ? tile_values() : tile_decay(args);
}

DEVICE int planes_of(const scan_args *args)
{
    return HAS_DECAY ? args->planes : 1;
}

/* The decay's plane is then one row, which stands for all. */
DEVICE bool shares_decay(const scan_args *args)
{
    return HAS_DECAY && args->planes == 1;
}

DEVICE bool has_starts(const scan_args *args)
{
    return has_inits(args) && !is_whole(args);
}

/* If has_starts, each segment's initial value, in the slot of its head. */
DEVICE stored *tile_starts(const scan_args *args)
{
    return (stored *)shared_at(args->shared.starts);
}

/* A bit for each position at which a segment starts. */
DEVICE uint32_t *tile_heads(const scan_args *args)
{
    return (uint32_t *)shared_at(args->shared.heads);
}

/* For ranges, a bit for each row that lies in one. */
DEVICE uint32_t *tile_inside(const scan_args *args)
{
    return (uint32_t *)shared_at(args->shared.inside);
}

DEVICE carry *block_carries(const scan_args *args)
{
    return (carry *)shared_at(args->shared.carries);
}

/* For a nested sum, an item for each lane of this warp. */
DEVICE item *lane_items(const scan_args *args)
{
    return (item *)shared_at(args->shared.lanes) + (thread_index() - lane_index());
}

DEVICE scan_notes *tile_notes(void)
{
    return (scan_notes *)shared_memory();
}

/* Opens the notes, if it can while the previous kernel still runs. A barrier follows. Tiles that do
 * not look back need no order, and so no ticket. */
DEVICE void take_ticket(const scan_args *args)
{
    if (!args->draws_early)
        await_previous_only();
    if (thread_index() != 0)
        return;
    tile_ticket own = {(uint32_t)block_index(), 0};
    allow_early_access(true);
    tile_notes()->ticket = args->tiling.chained ? draw_ticket(&args->states) : own;
    allow_early_access(false);
    tile_notes()->first_bad = tile_notes()->stage_sum = 0;
}

DEVICE team whole_block(void)
{
    return make_team(thread_index(), SCAN_THREADS);
}

DEVICE head_flags flags_of_tile(const scan_args *args, const scan_tile *tile)
{
    head_flags flags = {tile_heads(args), tile->first_row, args->tiling.rows, args->reverse};
    return flags;
}

DEVICE bool row_is_inside(const scan_args *args, const scan_tile *tile, int row)
{
    return row >= tile->from && row < tile->to &&
           (!is_by_ranges(args) || rest_of_word(tile_inside(args), row) & 1);
}

DEVICE stored uniform_init(const scan_args *args)
{
#ifdef USER_INIT
    (void)args;
    return user_init();
#else
    return *(const stored *)(const void *)args->init;
#endif
}

#endif
