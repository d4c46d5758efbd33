/* Writes a tile's results from shared memory to the output. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_STORE_H
#define UPSWEEP_CUDA_SCAN_TILE_STORE_H

#include "cuda/scan/tile/input.h"

/* Whether a C++ caller's own code takes the results; see upsweep/cpp/kernels.cuh. */
#ifdef USER_STORE
enum { STORES = USER_STORE };
#else
enum { STORES = 0 };
#endif

/* With no constant `from`, a value passes through the widest type of its kind. That is exact, and
 * takes far less code than a cast from every type to every other. */
DEVICE void cast_value(const scan_args *args, slot_path path, usw_type from, usw_type to)
{
    if (from) {
        convert_item(args->out, to, path.index, tile_values(), from, path.slot);
    } else if (float_type(args)) {
        double wide = read_f64(tile_values(), float_type(args), path.slot);
        convert_item(args->out, to, path.index, &wide, USW_F64, 0);
    } else {
        uint64_t wide = read_integer(tile_values(), args->state_type, path.slot);
        convert_item(args->out, to, path.index, &wide,
                     args->state_type == USW_U64 ? USW_U64 : USW_I64, 0);
    }
}

DEVICE void cast_values(const scan_args *args, const scan_tile *tile, usw_type from, usw_type to,
                        bool few)
{
    int batch = few ? 1 : 4;
    NO_UNROLL for (slot_path path = path_over(args, tile, false); path.slot < path.end;)
    {
        UNROLL for (int i = 0; i < batch; i++, take_step(&path))
        {
            if (path.slot < path.end &&
                (!is_by_ranges(args) || rest_of_word(tile_inside(args), path.slot) & 1))
                cast_value(args, path, from, to);
        }
    }
}

/* The common casts have loops of their own. */
DEVICE void cast_tile(const scan_args *args, const scan_tile *tile)
{
    usw_type to = args->out_type;
    bool to_long = to == USW_I64 || to == USW_U64;
    if (STATE_TYPE == USW_F32 && to == USW_BF16)
        cast_values(args, tile, USW_F32, USW_BF16, false);
    else if (STATE_TYPE == USW_F32 && to == USW_F16)
        cast_values(args, tile, USW_F32, USW_F16, false);
    else if (STATE_TYPE == USW_U32 && to_long && args->state_type == USW_I32)
        cast_values(args, tile, USW_I32, USW_I64, false);
    else if (STATE_TYPE == USW_U32 && to_long && args->state_type == USW_U32)
        cast_values(args, tile, USW_U32, USW_I64, false);
    else
        cast_values(args, tile, type_is_float(STATE_TYPE) ? STATE_TYPE : USW_NO_TYPE, to, true);
}

/* After sync_for_copy(). */
DEVICE void store_tile(const scan_args *args, const scan_tile *tile, bool has_gaps)
{
#ifdef USER_STORE
    if (STORES) {
        UNROLL_BY(4)
        for (slot_path path = path_over(args, tile, false); path.slot < path.end; take_step(&path))
            user_store(path.index, tile_values()[path.slot]);
        return;
    }
#endif
    if (CONVERTS && args->casts) {
        cast_tile(args, tile);
    } else if (is_contiguous(args) && !has_gaps) {
        char *out = (char *)args->out + tile_origin(args, tile) * (int)sizeof(stored);
        int row_bytes = tile_width(args) * (int)sizeof(stored), skipped = tile->from * row_bytes;
        store_bytes(out + skipped, (char *)tile_values() + skipped, tile->to * row_bytes - skipped);
    } else if (COLUMNS && rows_are_vectors(args, args->out)) {
        UNROLL_BY(2)
        for (slot_path path = path_over(args, tile, true); path.slot < path.end; take_step(&path))
            ((vector16 *)args->out)[path.index] = ((vector16 *)(void *)tile_values())[path.slot];
    } else {
        NO_UNROLL for (slot_path path = path_over(args, tile, false); path.slot < path.end;
                       take_step(&path))
        {
            if (COLUMNS || rest_of_word(tile_inside(args), path.slot) & 1)
                ((stored *)args->out)[path.index] = tile_values()[path.slot];
        }
    }
}

#endif
