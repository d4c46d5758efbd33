/* Moves a tile between global and shared memory. Whatever the arrays' alignment, the same values
 * reach the same slots: a contiguous tile travels as whole vectors, and is then slid into place. */
#ifndef UPSWEEP_KERNELS_SCAN_COPY_H
#define UPSWEEP_KERNELS_SCAN_COPY_H

#include "cuda/kernels/scan_input.h"
#include "cuda/kernels/scan_pack.h"

/* One thread's share of a tile's rows, counted in values or in vectors. */
typedef struct {
    int slot, end, step;
    int64_t index, stride;
} walk;

DEVICE int64_t in_units(int64_t values, bool vectors)
{
    return vectors ? (int64_t)((uint64_t)values * sizeof(stored) / sizeof(vector16)) : values;
}

DEVICE bool is_contiguous(const scan_args *args)
{
    return !COLUMNS || args->tiling.strips == 1;
}

/* The index of slot 0. */
DEVICE int64_t tile_origin(const scan_args *args, const scan_tile *tile)
{
    return tile->first_row * array_columns(args) + tile->first_column;
}

DEVICE walk walk_over(const scan_args *args, const scan_tile *tile, int to, bool vectors)
{
    int width = (int)in_units(tile_width(args), vectors), rows = SCAN_THREADS / width;
    int64_t pitch = in_units(array_columns(args), vectors);
    walk path;
    path.slot = tile->from * width + thread_index();
    path.step = rows * width;
    int row = path.slot / width, column = path.slot % width;
    path.index = in_units(tile_origin(args, tile), vectors) + row * pitch + column;
    path.stride = rows * pitch;
    bool idle =
        COLUMNS && (thread_index() >= path.step || column >= in_units(tile->columns, vectors));
    path.end = idle ? 0 : to * width;
    return path;
}

DEVICE void take_step(walk *path)
{
    path->slot += path->step;
    path->index += path->stride;
}

DEVICE bool rows_are_vectors(const scan_args *args, const void *array)
{
    uint64_t values = (uint64_t)(args->columns | args->tiling.width);
    return ((uintptr_t)array | values * sizeof(stored)) % sizeof(vector16) == 0;
}

/* Makes a batch of values from global memory, and only then writes them, so that the loads overlap.
 */
DEVICE void gather_values(const scan_args *args, const scan_tile *tile, int to, usw_type type,
                          bool few)
{
    enum { BATCH = sizeof(stored) > 16 ? 1 : SCAN_BATCH };
    int batch = few ? 1 : BATCH;
    NO_UNROLL for (walk path = walk_over(args, tile, to, false); path.slot < path.end;)
    {
        stored values[BATCH];
        memset(values, 0, sizeof values);
        UNROLL for (int i = 0; i < batch; i++)
        {
            int slot = path.slot + i * path.step;
            if (slot < path.end && (COLUMNS || row_is_inside(args, tile, slot)))
                values[i] = made_value(args, args->in, type, path.index + i * path.stride);
        }
        UNROLL for (int i = 0; i < batch; i++, take_step(&path))
        {
            if (path.slot < path.end)
                tile_values()[path.slot] = values[i];
        }
    }
}

#ifdef CAN_CONVERT
/* Converts every row, in use or not, a vector for each thread at a time. The input stands at the
 * far end of the slots themselves, which this overtakes only at the last. */
DEVICE void widen_values(const scan_args *args, const char *staged, usw_type type, bool few)
{
    enum { BATCH = 16 / PACK_VALUES < 7 ? 16 / PACK_VALUES : 7 };
    int batch = few ? 1 : BATCH;
    vector16 *slots = (vector16 *)(void *)tile_values() + thread_index();
    staged += thread_index() * PACK_VALUES * type_bytes(type);
    NO_UNROLL for (int left = args->tiling.run / PACK_VALUES; left > 0; left -= batch)
    {
        stored values[BATCH][PACK_VALUES];
        memset(values, 0, sizeof values);
        UNROLL for (int i = 0; i < batch; i++)
        {
            UNROLL for (int j = 0; j < PACK_VALUES && i < left; j++) values[i][j] =
                converted_value(args, staged, type, i * SCAN_THREADS * PACK_VALUES + j);
        }
        sync_block();
        UNROLL for (int i = 0; i < batch; i++)
        {
            vector16 vector;
            memcpy(&vector, values[i], sizeof vector);
            if (i < left)
                slots[i * SCAN_THREADS] = vector;
        }
        slots += batch * SCAN_THREADS;
        staged += batch * SCAN_THREADS * PACK_VALUES * type_bytes(type);
    }
}

DEVICE void make_values(const scan_args *args, const scan_tile *tile, int to, const char *staged,
                        usw_type type, bool few)
{
    if (COLUMNS)
        gather_values(args, tile, to, type, few);
    else
        widen_values(args, staged, type, few);
}
#endif

/* Each widening of an integer to an integer, or of a real to a real, has a loop of its own. */
DEVICE void make_all_values(const scan_args *args, const scan_tile *tile, int to,
                            const char *staged)
{
#ifdef CAN_CONVERT
    UNROLL for (int type = USW_BOOL; type <= USW_F32; type++)
    {
        if (converts_from(args, (usw_type)type)) {
            make_values(args, tile, to, staged, (usw_type)type, false);
            return;
        }
    }
    make_values(args, tile, to, staged, args->type, true);
#else
    (void)staged;
    gather_values(args, tile, to, args->type, false);
#endif
}

DEVICE const char *slot_zero(const scan_args *args, const scan_tile *tile, const void *array,
                             int bytes)
{
    return (const char *)array + tile_origin(args, tile) * bytes;
}

/* Where in `plane` the array's bytes arrive: at the far end, if they are to be widened. */
DEVICE char *staging(const scan_args *args, const scan_tile *tile, stored *plane, const void *array,
                     int bytes)
{
    int spare = args->tiling.rows * tile_width(args) * ((int)sizeof(stored) - bytes);
    return (char *)plane + ((spare + 15) & ~15) + skew_of(slot_zero(args, tile, array, bytes));
}

/* `bytes` is the size of the array's values. */
DEVICE void start_plane(const scan_args *args, const scan_tile *tile, int to, stored *plane,
                        const void *array, int bytes)
{
    if (is_contiguous(args)) {
        int row_bytes = tile_width(args) * bytes, skipped = tile->from * row_bytes;
        load_bytes(&tile_notes()->loads, staging(args, tile, plane, array, bytes) + skipped,
                   slot_zero(args, tile, array, bytes) + skipped, to * row_bytes - skipped);
    } else if (rows_are_vectors(args, array)) {
        NO_UNROLL for (walk path = walk_over(args, tile, to, true); path.slot < path.end;
                       take_step(&path))
        {
            copy_async((vector16 *)(void *)plane + path.slot, (const vector16 *)array + path.index,
                       sizeof(vector16));
        }
    } else {
        enum { ASYNC = sizeof(stored) == alignof(stored) && (sizeof(stored) | 12) == 12 };
        UNROLL_BY(ASYNC ? 1 : 4)
        for (walk path = walk_over(args, tile, to, false); path.slot < path.end; take_step(&path)) {
            if (ASYNC)
                copy_async(plane + path.slot, (const stored *)array + path.index, sizeof(stored));
            else
                plane[path.slot] = ((const stored *)array)[path.index];
        }
    }
}

DEVICE int vectors_in_rows(const scan_args *args, int rows)
{
    return (int)(((unsigned)(rows * tile_width(args)) * sizeof(stored) + 15) / sizeof(vector16));
}

DEVICE void finish_plane(const scan_args *args, const scan_tile *tile, stored *plane,
                         const void *array)
{
    int skew = skew_of(slot_zero(args, tile, array, sizeof(stored)));
    if (!is_contiguous(args) || !skew)
        return;
    slide_down((vector16 *)(void *)plane, vectors_in_rows(args, tile->to), skew);
    sync_block();
}

DEVICE bool stages_input(const scan_args *args)
{
#ifdef CAN_CONVERT
    return !COLUMNS && args->converts;
#else
    (void)args;
    return false;
#endif
}

/* Rows [tile->from, to) of the input, and of the decay. */
DEVICE void start_loading(const scan_args *args, const scan_tile *tile, int to)
{
    if (HAS_DECAY)
        start_plane(args, tile, to, tile_decay(args), args->decay, sizeof(stored));
    if (makes_values(args) && !stages_input(args))
        make_all_values(args, tile, to, NULL);
    else
        start_plane(args, tile, to, tile_values(), args->in, args->in_bytes);
}

/* It is also a barrier. */
DEVICE void finish_loading(const scan_args *args, const scan_tile *tile, int to)
{
    await_loads(&tile_notes()->loads);
    if (HAS_DECAY)
        finish_plane(args, tile, tile_decay(args), args->decay);
    if (stages_input(args)) {
        make_all_values(args, tile, to,
                        staging(args, tile, tile_values(), args->in, args->in_bytes));
        sync_block();
    } else if (!makes_values(args)) {
        finish_plane(args, tile, tile_values(), args->in);
    }
}

/* After sync_for_copy(). */
DEVICE void store_tile(const scan_args *args, const scan_tile *tile, bool has_gaps)
{
    if (is_contiguous(args) && !has_gaps) {
        char *out = (char *)args->out + tile_origin(args, tile) * (int)sizeof(stored);
        int row_bytes = tile_width(args) * (int)sizeof(stored), skipped = tile->from * row_bytes;
        store_bytes(out + skipped, (char *)tile_values() + skipped, tile->to * row_bytes - skipped);
    } else if (COLUMNS && rows_are_vectors(args, args->out)) {
        UNROLL_BY(2)
        for (walk path = walk_over(args, tile, tile->to, true); path.slot < path.end;
             take_step(&path))
            ((vector16 *)args->out)[path.index] = ((vector16 *)(void *)tile_values())[path.slot];
    } else {
        NO_UNROLL for (walk path = walk_over(args, tile, tile->to, false); path.slot < path.end;
                       take_step(&path))
        {
            if (COLUMNS || bits_from(tile_inside(args), path.slot) & 1)
                ((stored *)args->out)[path.index] = tile_values()[path.slot];
        }
    }
}

DEVICE void prefetch_values(const void *array, int bytes, int64_t from, int64_t to)
{
    if (array)
        prefetch_l2((const char *)array + from * bytes, (uint32_t)((to - from) * bytes));
}

/* Asks L2 for a tile's worth of input. A strip takes a contiguous share of its band, which suits
 * the memory better than its own columns would. One thread calls this. */
DEVICE void prefetch_tile(const scan_args *args, uint32_t ticket, scan_extent extent)
{
    scan_tile tile = tile_of_ticket(args, ticket, extent);
    if (tile.from >= tile.to)
        return;
    int rows = tile.to - tile.from;
    int64_t from = (tile.first_row + tile.from) * array_columns(args) + tile.first_column * rows;
    int64_t to = usw_min(from + (int64_t)rows * tile.columns, args->n * array_columns(args));
    prefetch_values(args->in, args->in_bytes, from, to);
    if (HAS_DECAY)
        prefetch_values(args->decay, sizeof(stored), from, to);
    if (cut_by_keys(args))
        prefetch_values(args->keys, args->key.bytes * args->key.parts, from, to);
}

#endif
