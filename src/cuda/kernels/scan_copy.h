/* Moves a tile between global and shared memory: as 16-byte vectors where addresses allow, and
 * otherwise value by value. Either way the same values reach the same slots. */
#ifndef UPSWEEP_KERNELS_SCAN_COPY_H
#define UPSWEEP_KERNELS_SCAN_COPY_H

#include "cuda/kernels/scan_tile.h"

/* One thread's share of some rows, counted in values or in vectors. */
typedef struct {
    int slot, end, step;
    int64_t index, stride;
} walk;

/* Any multiple of this many values is a whole number of vectors. */
enum { VECTOR_VALUES = 16 % sizeof(stored) ? 16 : 16 / sizeof(stored) };

DEVICE int64_t in_units(int64_t values, bool vectors)
{
    return vectors ? (int64_t)((uint64_t)values * sizeof(stored) / sizeof(vector16)) : values;
}

DEVICE bool is_contiguous(const scan_args *args)
{
    return !COLUMNS || args->tiling.strips == 1;
}

/* Slots [from, to), which are whole rows unless the tile is contiguous. */
DEVICE walk walk_over(const scan_args *args, const scan_tile *tile, int from, int to, bool vectors)
{
    int64_t first = tile->first_row * array_columns(args) + tile->first_column;
    walk path;
    path.slot = (int)in_units(from, vectors) + thread_index();
    path.end = (int)in_units(to, vectors);
    if (is_contiguous(args)) {
        path.index = in_units(first, vectors) + path.slot;
        path.stride = path.step = SCAN_THREADS;
        return path;
    }
    int width = (int)in_units(tile_width(args), vectors), rows = SCAN_THREADS / width;
    int row = path.slot / width, column = path.slot % width;
    int64_t pitch = in_units(array_columns(args), vectors);
    path.index = in_units(first, vectors) + row * pitch + column;
    path.stride = rows * pitch;
    path.step = rows * width;
    if (thread_index() >= path.step || column >= in_units(tile->columns, vectors))
        path.end = 0;
    return path;
}

DEVICE void take_step(walk *path)
{
    path->slot += path->step;
    path->index += path->stride;
}

/* Where the slots that can move as vectors end, if they start at `from`. */
DEVICE int end_of_vectors(const scan_args *args, const scan_tile *tile, const void *array, int from,
                          int to)
{
    uint64_t values = (uint64_t)from;
    if (COLUMNS)
        values |= (uint64_t)(is_contiguous(args) ? tile->first_row * args->columns
                                                 : args->columns | args->tiling.width);
    if (((uintptr_t)array | values * sizeof(stored)) % sizeof(vector16))
        return from;
    return is_contiguous(args) ? to - (int)((unsigned)(to - from) % VECTOR_VALUES) : to;
}

/* Reads a batch of values, and only then writes them, so that the loads overlap. */
DEVICE void load_values(stored *plane, const stored *array, walk path)
{
    enum { BATCH = sizeof(stored) > 16 ? 1 : SCAN_BATCH };
    NO_UNROLL while (path.slot < path.end) {
        stored values[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++)
            if (path.slot + i * path.step < path.end)
                values[i] = array[path.index + i * path.stride];
        UNROLL for (int i = 0; i < BATCH; i++, take_step(&path))
            if (path.slot < path.end)
                plane[path.slot] = values[i];
    }
}

/* The values have arrived after await_copies() and a barrier. */
DEVICE void load_plane(const scan_args *args, const scan_tile *tile, stored *plane,
                       const void *array, int from, int to)
{
    int split = end_of_vectors(args, tile, array, from, to);
    if (split > from)
        NO_UNROLL for (walk path = walk_over(args, tile, from, split, true); path.slot < path.end;
                       take_step(&path))
            copy_async((vector16 *)(void *)plane + path.slot, (const vector16 *)array + path.index,
                       sizeof(vector16));
    if (split == to)
        return;
    walk path = walk_over(args, tile, split, to, false);
    if (sizeof(stored) == alignof(stored) && (sizeof(stored) == 4 || sizeof(stored) == 8))
        NO_UNROLL for (; path.slot < path.end; take_step(&path))
            copy_async(plane + path.slot, (const stored *)array + path.index, sizeof(stored));
    else
        load_values(plane, (const stored *)array, path);
}

#if defined USER_MAP
static_assert(sizeof(user_map_item) == sizeof(stored), "the map's item is not the scan's");

DEVICE void load_mapped(const scan_args *args, const scan_tile *tile, walk path)
{
    enum { BATCH = sizeof(stored) + sizeof(user_map_input) > 32 ? 1 : SCAN_BATCH };
    const user_map_input *in = (const user_map_input *)args->in;
    NO_UNROLL while (path.slot < path.end) {
        user_map_item made[BATCH];
        memset(made, 0, sizeof made);
        UNROLL for (int i = 0; i < BATCH; i++) {
            int slot = path.slot + i * path.step;
            int64_t index = path.index + i * path.stride;
            if (slot < path.end && (COLUMNS || row_is_inside(args, tile, slot)))
                user_map(&made[i], in ? in + index : in, index, args->map_data);
        }
        UNROLL for (int i = 0; i < BATCH; i++, take_step(&path)) {
            stored value;
            memcpy(&value, &made[i], sizeof value);
#ifdef ITEM_U8
            value = args->out_type == USW_BOOL ? value != 0 : value;
#endif
            if (path.slot < path.end)
                tile_values()[path.slot] = value;
        }
    }
}
#elif !defined ITEM_USER
/* Puts each input in its slot, whose size is no smaller: an integer extended to that size, and
 * anything else as it is. `unsigned_type` has the input's size. */
DEVICE void load_extended(const scan_args *args, walk path, usw_type unsigned_type)
{
    enum { BYTES = sizeof(stored) < 8 ? sizeof(stored) : 8 };
    int bits = 8 * type_bytes(unsigned_type);
    uint64_t sign = type_is_signed(args->type) ? (uint64_t)1 << (bits - 1) : 0;
    uint64_t most = bits == 8 && args->type == USW_BOOL ? 1 : UINT64_MAX >> (64 - bits);
    NO_UNROLL while (path.slot < path.end) {
        uint64_t raw[SCAN_BATCH] = {0};
        UNROLL for (int i = 0; i < SCAN_BATCH; i++)
            if (path.slot + i * path.step < path.end)
                raw[i] = read_integer(args->in, unsigned_type, path.index + i * path.stride);
        UNROLL for (int i = 0; i < SCAN_BATCH; i++, take_step(&path))
            if (path.slot < path.end)
                write_bits(tile_values() + path.slot, BYTES, 0,
                           ((bits == 8 ? usw_min(raw[i], most) : raw[i]) ^ sign) - sign);
    }
}

/* The type that the kernel's slots hold, if it is not an integer type. */
DEVICE usw_type inexact_type(const scan_args *args)
{
#if defined OP_RANK
    return sizeof(stored) > 1 && type_is_real(args->out_type) ? args->out_type : USW_NO_TYPE;
#elif defined INTEGER_ITEMS
    (void)args;
    return USW_NO_TYPE;
#else
    return args->out_type;
#endif
}

DEVICE void load_converted(const scan_args *args, walk path)
{
    if (args->in_bytes == 1)
        load_extended(args, path, USW_U8);
    else if (sizeof(stored) >= 2 && args->in_bytes == 2)
        load_extended(args, path, USW_U16);
    else if (sizeof(stored) >= 4 && args->in_bytes == 4)
        load_extended(args, path, USW_U32);
    else if (sizeof(stored) >= 8)
        load_extended(args, path, USW_U64);
    usw_type to = inexact_type(args);
    if (!to)
        return;
    sync_block(); /* the slots are about to be read as another type */
    NO_UNROLL for (; path.slot < path.end; take_step(&path)) {
        stored *slot = tile_values() + path.slot;
        if (sizeof(stored) == 4 && args->type == USW_F16)
            convert_item(slot, USW_F32, 0, slot, USW_F16, 0);
        else if (sizeof(stored) == 4 && args->type == USW_BF16)
            convert_item(slot, USW_F32, 0, slot, USW_BF16, 0);
        else
            convert_item(slot, to, 0, slot, args->type, 0);
    }
}
#endif

/* Rows [tile->from, to) of the input, and of the decay. */
DEVICE void load_tile(const scan_args *args, const scan_tile *tile, int to)
{
    int first = tile->from * tile_width(args), end = to * tile_width(args);
    if (HAS_DECAY)
        load_plane(args, tile, tile_decay(args), args->decay, first, end);
#if defined USER_MAP
    load_mapped(args, tile, walk_over(args, tile, first, end, false));
#else
#ifndef ITEM_USER
    if (args->converts) {
        load_converted(args, walk_over(args, tile, first, end, false));
        return;
    }
#endif
    load_plane(args, tile, tile_values(), args->in, first, end);
#endif
}

DEVICE void store_tile(const scan_args *args, const scan_tile *tile, bool has_gaps)
{
    int from = tile->from * tile_width(args), to = tile->to * tile_width(args);
    int split = has_gaps ? from : end_of_vectors(args, tile, args->out, from, to);
    if (split > from)
        UNROLL_BY(2) for (walk path = walk_over(args, tile, from, split, true);
                          path.slot < path.end; take_step(&path))
            ((vector16 *)args->out)[path.index] = ((const vector16 *)shared_memory())[path.slot];
    if (split < to)
        NO_UNROLL for (walk path = walk_over(args, tile, split, to, false); path.slot < path.end;
                       take_step(&path))
            if (!has_gaps || bits_from(tile_inside(args), path.slot) & 1)
                ((stored *)args->out)[path.index] = tile_values()[path.slot];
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
