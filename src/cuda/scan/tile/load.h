/* Brings a tile into shared memory. Whatever the arrays' alignment, the same values
 * reach the same slots: a contiguous tile travels as whole vectors, and is then slid into place. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_LOAD_H
#define UPSWEEP_CUDA_SCAN_TILE_LOAD_H

#include "cuda/scan/tile/input.h"

DEVICE const char *slot_zero(const scan_args *args, const scan_tile *tile, const void *array,
                             int bytes)
{
    return (const char *)array + tile_origin(args, tile) * bytes;
}

/* Where in its plane an array's bytes arrive: at the far end, if they are to be widened. */
DEVICE char *staging(const scan_args *args, const scan_tile *tile, int plane)
{
    const scan_input *input = &args->inputs[plane];
    int spare = args->tiling.rows * tile_width(args) * ((int)sizeof(stored) - input->bytes);
    return (char *)tile_plane(args, plane) + ((spare + 15) & ~15) +
           skew_of(slot_zero(args, tile, input->at, input->bytes));
}

DEVICE void start_plane(const scan_args *args, const scan_tile *tile, int plane)
{
    const void *array = args->inputs[plane].at;
    stored *slots = tile_plane(args, plane);
    if (is_mapped(plane) || (COLUMNS && is_converted(args, plane))) {
        make_values(args, tile, plane, NULL);
    } else if (is_contiguous(args)) {
        int bytes = args->inputs[plane].bytes, row_bytes = tile_width(args) * bytes,
            skipped = tile->from * row_bytes;
        load_bytes(&tile_notes()->loads, staging(args, tile, plane) + skipped,
                   slot_zero(args, tile, array, bytes) + skipped, tile->to * row_bytes - skipped);
    } else if (rows_are_vectors(args, array)) {
        NO_UNROLL for (slot_path path = path_over(args, tile, true); path.slot < path.end;
                       take_step(&path))
        {
            copy_async((vector16 *)(void *)slots + path.slot, (const vector16 *)array + path.index,
                       sizeof(vector16));
        }
    } else {
        enum { ASYNC = sizeof(stored) == alignof(stored) && (sizeof(stored) | 12) == 12 };
        UNROLL_BY(ASYNC ? 1 : 4)
        for (slot_path path = path_over(args, tile, false); path.slot < path.end;
             take_step(&path)) {
            if (ASYNC)
                copy_async(slots + path.slot, (const stored *)array + path.index, sizeof(stored));
            else
                slots[path.slot] = ((const stored *)array)[path.index];
        }
    }
}

DEVICE void finish_plane(const scan_args *args, const scan_tile *tile, int plane)
{
    int skew = skew_of(slot_zero(args, tile, args->inputs[plane].at, sizeof(stored)));
    if (!COLUMNS && CONVERTS && is_converted(args, plane)) {
        make_values(args, tile, plane, staging(args, tile, plane));
        sync_block();
    } else if (skew && is_contiguous(args) && !is_mapped(plane) && !is_converted(args, plane)) {
        unsigned bytes = (unsigned)(tile->to * tile_width(args)) * sizeof(stored);
        slide_down((vector16 *)(void *)tile_plane(args, plane),
                   (int)((bytes + 15) / sizeof(vector16)), skew, SCAN_THREADS);
        sync_block();
    }
}

DEVICE void load_shared_decay(const scan_args *args, const scan_tile *tile)
{
    if (shares_decay(args) && thread_index() < (COLUMNS ? tile->columns : PACK_VALUES))
        tile_decay(args)[thread_index()] =
            shared_decay(args, COLUMNS ? tile->first_column + thread_index() : 0);
}

DEVICE void start_loading(const scan_args *args, const scan_tile *tile)
{
    NO_UNROLL for (int plane = 0; plane < planes_of(args); plane++) start_plane(args, tile, plane);
    load_shared_decay(args, tile);
}

/* It is also a barrier. */
DEVICE void finish_loading(const scan_args *args, const scan_tile *tile)
{
    await_loads(&tile_notes()->loads);
    NO_UNROLL for (int plane = 0; plane < planes_of(args); plane++) finish_plane(args, tile, plane);
}

DEVICE void prefetch_values(const void *array, int bytes, int64_t from, int64_t to)
{
    if (array)
        prefetch_l2((const char *)array + from * bytes, (uint32_t)((to - from) * bytes));
}

/* Asks L2 for a tile's worth of input. A strip takes a contiguous share of its band, which suits
 * the memory better than its own columns would. One thread calls this. */
DEVICE void prefetch_tile(const scan_args *args, uint32_t ticket, item_extent extent)
{
    scan_tile tile = tile_of_ticket(args, ticket, extent);
    if (tile.from >= tile.to)
        return;
    int rows = tile.to - tile.from;
    int64_t from = (tile.first_row + tile.from) * array_columns(args) + tile.first_column * rows;
    int64_t to =
        usw_min(from + (int64_t)rows * tile.columns, args->segments.n * array_columns(args));
    UNROLL for (int plane = 0; plane <= HAS_DECAY && plane < planes_of(args); plane++)
        prefetch_values(args->inputs[plane].at, args->inputs[plane].bytes, from, to);
#ifdef USER_PREFETCH
    user_prefetch(from, (int)(to - from));
#endif
    if (IS_ADJOINT)
        prefetch_values(args->adjoint.states, args->inputs[VALUES_PLANE].bytes, from, to);
    if (is_by_keys(args))
        prefetch_values(args->keys.at, args->keys.format.bytes * args->keys.format.parts, from, to);
}

#endif
