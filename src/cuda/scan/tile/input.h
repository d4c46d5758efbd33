/* The input stage: makes values from an array that is not of the state's type, by a user's map or
 * by conversion. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_INPUT_H
#define UPSWEEP_CUDA_SCAN_TILE_INPUT_H

#include "cuda/scan/tile/pack.h"
#include "cuda/scan/tile/path.h"

/* What a kernel cannot meet is ruled out by constants such as these. The compiler then drops it at
 * once, where it would otherwise optimise it first, which triples the time of a user's first call.
 */
#ifdef USER_MAP
enum { MAPS = USER_MAP != 0 };
#else
enum { MAPS = 0 };
#endif
enum { CONVERTS = STATE_TYPE != USW_NO_TYPE };

#if defined EXTREME
#define MAY_WIDEN_KIND(kind) ((kind) != KIND_COMPLEX)
#elif defined INTEGER
#define MAY_WIDEN_KIND(kind) ((kind) < KIND_REAL)
#else
#define MAY_WIDEN_KIND(kind) (CONVERTS && (kind) == KIND_REAL)
#endif
#define MAY_WIDEN(c_type, kind)                                                                    \
    (MAY_WIDEN_KIND(kind) && sizeof(c_type) + ((kind) != KIND_BOOL) <= sizeof(stored))

DEVICE bool is_mapped(int plane)
{
    return MAPS && plane == VALUES_PLANE;
}

DEVICE bool is_converted(const scan_args *args, int plane)
{
    return CONVERTS && !is_mapped(plane) && args->inputs[plane].converts;
}

/* The state's type if it is real or complex, and otherwise none. */
DEVICE usw_type float_type(const scan_args *args)
{
    (void)args;
#ifdef EXTREME
#define IF_OF_THIS_SIZE(name, c_type, ...)                                                         \
    if (sizeof(c_type) == sizeof(stored) && args->state_type == (name))                            \
        return name;
    EACH_REAL_TYPE(IF_OF_THIS_SIZE)
#endif
    return type_is_float(STATE_TYPE) ? STATE_TYPE : USW_NO_TYPE;
}

/* With a constant `type` this folds to a load and an instruction or two. */
DEVICE stored converted_value(const scan_args *args, const void *in, usw_type type, int64_t index)
{
    usw_type to = float_type(args);
    union {
        stored value;
        uint16_t half;
        float single;
        double twice;
    } made;
    memset(&made, 0, sizeof made);
#define CONVERT_IF_STATE(name, c_type, ...)                                                        \
    if (sizeof(c_type) == sizeof(stored) && to == (name))                                          \
        convert_item(&made, name, 0, in, type, index);
    EACH_REAL_TYPE(CONVERT_IF_STATE)
    EACH_COMPLEX_TYPE(CONVERT_IF_STATE)
    if (!to) {
        uint64_t wide = read_integer(in, type, index);
        memcpy(&made, &wide, sizeof(stored) < sizeof wide ? sizeof(stored) : sizeof wide);
    }
    return made.value;
}

DEVICE stored made_value(const scan_args *args, int plane, usw_type type, int64_t index)
{
#ifdef USER_MAP
    static_assert(sizeof(user_map_item) == sizeof(stored), "the map's item is not the scan's");
    if (is_mapped(plane)) {
        const user_map_input *in = (const user_map_input *)args->inputs[plane].at;
        user_map_item made;
        memset(&made, 0, sizeof made);
        user_map(&made, in ? in + index : in, index, args->map_data);
        stored value;
        memcpy(&value, &made, sizeof value);
#ifdef INTEGER
        value = args->state_type == USW_BOOL ? value != 0 : value;
#endif
        return value;
    }
#endif
    return converted_value(args, args->inputs[plane].at, type, index);
}

/* Whether the plane's input has `type`, and widens to the state's type within its own kind. Each of
 * those conversions is common enough to have a loop of its own. */
DEVICE bool widens_from(const scan_args *args, int plane, usw_type type)
{
    return !is_mapped(plane) && args->inputs[plane].type == type &&
           type_is_real(type) == (float_type(args) != USW_NO_TYPE);
}

/* The decay of a whole column. */
DEVICE stored shared_decay(const scan_args *args, int64_t column)
{
    const scan_input *decay = &args->inputs[DECAY_PLANE];
    if (args->decay_form == USW_DECAY_CONSTANT)
        return *(const stored *)(const void *)args->constant_decay;
    return converted_value(args, decay->at, decay->type,
                           args->decay_form == USW_DECAY_PER_COLUMN ? column : 0);
}

/* Returns what is left after the whole batches. Those test no row, so the loads of a user's map
 * overlap even where it goes on to compute with them. */
DEVICE slot_path map_whole_batches(const scan_args *args, slot_path path)
{
#ifdef USER_GATHERS
    enum { WORDS = USER_GATHERS ? SCAN_GATHERED_BATCH : SCAN_MAP_BATCH };
#else
    enum { WORDS = SCAN_MAP_BATCH };
#endif
    enum { BATCH = sizeof(stored) > 16 ? 2 : WORDS / (sizeof(stored) > 4 ? 2 : 1) };
    NO_UNROLL while (path.slot + (BATCH - 1) * path.step < path.end)
    {
        stored values[BATCH];
        UNROLL for (int i = 0; i < BATCH; i++) values[i] =
            made_value(args, VALUES_PLANE, USW_NO_TYPE, path.index + i * path.stride);
        UNROLL for (int i = 0; i < BATCH; i++, take_step(&path)) tile_values()[path.slot] =
            values[i];
    }
    return path;
}

/* Makes a batch of values from global memory, and only then writes them, so that the loads overlap.
 */
DEVICE void gather_values(const scan_args *args, const scan_tile *tile, int plane, usw_type type,
                          bool few)
{
    enum { BATCH = sizeof(stored) > 16 ? 1 : SCAN_BATCH };
    int batch = few ? 1 : BATCH;
    slot_path path = path_over(args, tile, false);
    if (MAPS && is_mapped(plane) && !is_by_ranges(args))
        path = map_whole_batches(args, path);
    NO_UNROLL while (path.slot < path.end)
    {
        stored values[BATCH];
        memset(values, 0, sizeof values);
        UNROLL for (int i = 0; i < batch; i++)
        {
            int slot = path.slot + i * path.step;
            if (slot < path.end && (COLUMNS || row_is_inside(args, tile, slot)))
                values[i] = made_value(args, plane, type, path.index + i * path.stride);
        }
        UNROLL for (int i = 0; i < batch; i++, take_step(&path))
        {
            if (path.slot < path.end)
                tile_plane(args, plane)[path.slot] = values[i];
        }
    }
}

/* Converts every row, in use or not, a vector for each thread at a time. The input stands at the
 * far end of the slots themselves, which this overtakes only at the last. */
DEVICE void widen_values(const scan_args *args, int plane, const char *staged, usw_type type,
                         bool few)
{
    enum { BATCH = 16 / PACK_VALUES < 7 ? 16 / PACK_VALUES : 7 };
    int batch = few ? 1 : BATCH;
    vector16 *slots = (vector16 *)(void *)tile_plane(args, plane) + thread_index();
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
            memcpy(&vector, values[i], PACK_IS_VECTOR ? sizeof vector : 1);
            if (i < left)
                slots[i * SCAN_THREADS] = vector;
        }
        slots += batch * SCAN_THREADS;
        staged += batch * SCAN_THREADS * PACK_VALUES * type_bytes(type);
    }
}

/* `staged` is where the input stands in shared memory, or NULL. */
DEVICE void make_values_from(const scan_args *args, const scan_tile *tile, int plane,
                             const char *staged, usw_type type, bool few)
{
    if (COLUMNS || LIGHT || !CONVERTS || (MAPS && is_mapped(plane)))
        gather_values(args, tile, plane, type, few);
    else
        widen_values(args, plane, staged, type, few);
}

DEVICE void make_values(const scan_args *args, const scan_tile *tile, int plane, const char *staged)
{
#define IF_WIDENS(name, c_type, text, kind, detail)                                                \
    if (MAY_WIDEN(c_type, kind) && widens_from(args, plane, name))                                 \
        make_values_from(args, tile, plane, staged, name, false);                                  \
    else
    EACH_TYPE(IF_WIDENS)
    if (CONVERTS || MAPS)
        make_values_from(args, tile, plane, staged, args->inputs[plane].type, !is_mapped(plane));
#undef IF_WIDENS
}

#endif
