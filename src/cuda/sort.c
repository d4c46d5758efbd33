/* Lays out and launches a sort. The launches depend on the sizes alone, never on the data. */
#include <inttypes.h>

#include "base/status.h"
#include "cuda/backend.h"
#include "cuda/kernels/sort_args.h"
#include "cuda/segments.h"

/* The size of one value that a plane's 32-bit byte counts leave room for. */
enum { MAX_VALUE_BYTES = 1 << 30 };

typedef struct {
    sort_args args;
    stream_control *control;
    int merges;
    int64_t most_long_tiles, most_tiles;
} sort_layout;

/* A long segment has one partial tile, and at least one whole one. */
static int64_t most_long_tiles(int64_t n, int tile_items)
{
    return 2 * (n / tile_items);
}

static bool has_lists(const sort_job *job)
{
    return job->segments.cut == USW_BY_OFFSETS || job->segments.cut == USW_BY_RANGES;
}

/* `out` and `spare` are NULL where the caller has no buffer to offer. */
static sort_plane lay_out_plane(arena *plain, const sort_layout *layout, size_t bytes,
                                const void *in, void *out, void *spare)
{
    if (!bytes)
        return (sort_plane){0};
    sort_plane plane = {.at = {(char *)in, out, spare, out}, .bytes = (uint32_t)bytes};
    if (!spare && layout->merges > 0)
        plane.at[IN_ODD] = arena_take(plain, layout->args.n, bytes);
    if (!out && layout->merges > 1)
        plane.at[IN_EVEN] = arena_take(plain, layout->args.n, bytes);
    uintptr_t alignments = 8 | bytes | (uintptr_t)in | (uintptr_t)out | (uintptr_t)spare;
    plane.slice = (uint32_t)(alignments & -alignments);
    return plane;
}

/* Small sorts get small windows, so that they too use the whole chip. */
static int64_t window_items(int64_t n, int64_t full_window)
{
    int64_t shared_out = usw_round_up(usw_div_ceil(n, LEAST_WINDOWS), 32);
    return usw_min(usw_max(shared_out, LEAST_WINDOW_ITEMS), full_window);
}

/* The most items whose segments are likely to fit a tile together. */
static int64_t likely_window(const sort_job *job, int tile_items)
{
    int64_t count = usw_max(job->segments.count, 1), mean = usw_max(usw_div_ceil(job->n, count), 1);
    /* Lengths that differ rarely have a mean this close to a whole number. */
    bool equal = job->segments.cut == USW_BY_OFFSETS && (count - 1) * mean < job->n;
    return equal ? tile_items / mean * mean
                 : usw_round_down(tile_items - 2 * mean - tile_items / 64, 32);
}

static void lay_out_lists(arena *plain, const sort_job *job, sort_layout *layout)
{
    sort_args *args = &layout->args;
    int64_t least = usw_round_down(args->tile_items / 8 * WINDOW_EIGHTHS, 32);
    int64_t window = window_items(job->n, least);
    /* Sized for the smallest windows, and never for fewer of them, the scratch cannot shrink. */
    args->map =
        lay_out_segment_map(plain, &job->segments, usw_max(job->n, window * LEAST_WINDOWS), window);
    args->short_packs = arena_take(plain, 2 * args->map.windows, sizeof(short_pack));
    args->map.window_items =
        window_items(job->n, usw_max(least, likely_window(job, args->tile_items)));
    args->map.windows = usw_max(usw_div_ceil(job->n, args->map.window_items), 1);
    args->offset_type = job->segments.type;
    args->begins = job->segments.begins;
    args->ends = job->segments.ends;
    layout->merges = plan_merges((uint32_t)usw_div_ceil(job->n, args->tile_items)).merges;
    layout->most_tiles = 2 * args->map.windows + layout->most_long_tiles;
    args->long_tiles = arena_take(plain, layout->most_long_tiles, sizeof(long_tile));
}

static void lay_out_rows(arena *plain, const sort_job *job, sort_layout *layout)
{
    sort_args *args = &layout->args;
    int64_t length = usw_max(job->segments.length, 1);
    args->cut = USW_BY_ROWS;
    args->row_length = length;
    args->map = lay_out_segment_map(plain, &job->segments, job->n, args->tile_items);
    if (length > args->tile_items) {
        args->row_tiles = (uint32_t)usw_div_ceil(length, args->tile_items);
        args->row_plan = plan_merges(args->row_tiles);
        layout->merges = args->row_plan.merges;
        layout->most_tiles = layout->most_long_tiles = job->n / length * args->row_tiles;
    } else {
        int64_t rows = usw_max(window_items(job->n, args->tile_items) / length, 1);
        args->pack_items = (int)(rows * length);
        layout->most_tiles = usw_div_ceil(job->n, args->pack_items);
    }
}

static void lay_out_merges(arena *plain, const sort_job *job, sort_args *args)
{
    int64_t tiles = most_long_tiles(job->n, args->tile_items);
    args->split_stride = (int)usw_min(usw_div_ceil(job->n, args->tile_items), MAX_FAN_IN);
    int64_t splits = tiles * args->split_stride;
    /* Only the first pass needs the ranges' two bits an item. */
    bool reuses_bits = args->cut == USW_BY_RANGES && splits <= job->n / 32 * 2;
    args->splits = reuses_bits ? args->map.first_bits : arena_take(plain, splits, sizeof(uint32_t));
    if (args->split_stride > 32 && job->key_bytes >= 4)
        args->samples =
            arena_take(plain, tiles, args->tile_items / SAMPLE_SPACING * job->key_bytes);
}

/* Not if only a full tile would spare the launches of a merge. */
static bool takes_light_tiles(const sort_job *job)
{
    int64_t longest = has_lists(job) ? job->n : job->segments.length;
    return job->key_bytes < 8 && job->n <= LIGHT_ITEMS &&
           (longest <= WIDE_TILE || longest > NARROW_TILE);
}

static sort_layout lay_out_sort(cuda_scratch *scratch, const sort_job *job)
{
    int tile_items = job->key_bytes == 8 || takes_light_tiles(job) ? WIDE_TILE : NARROW_TILE;
    sort_layout layout = {
        .args = {.order = job->order,
                 .first_bit = job->order.mask ? __builtin_ctzll(job->order.mask) : 0,
                 .has_bit_range = job->order.mask != low_bits(8 * (int)job->key_bytes),
                 .local_indices = job->local_indices,
                 .tile_items = tile_items,
                 .n = job->n,
                 .cut = job->segments.cut},
        .most_long_tiles = most_long_tiles(job->n, tile_items)};
    sort_args *args = &layout.args;
    arena *plain = &scratch->plain;
    if (has_lists(job)) {
        layout.control = arena_take(&scratch->marked, 1, sizeof(stream_control));
        lay_out_lists(plain, job, &layout);
    } else {
        lay_out_rows(plain, job, &layout);
    }
    if (layout.merges)
        lay_out_merges(plain, job, args);
    args->planes[KEYS] =
        lay_out_plane(plain, &layout, job->key_bytes, job->keys, job->keys_out, job->keys_spare);
    args->planes[VALUES] = lay_out_plane(plain, &layout, job->value_bytes, job->values,
                                         job->values_out, job->values_spare);
    args->planes[INDICES] =
        lay_out_plane(plain, &layout, job->index_bytes, NULL, job->indices_out, NULL);
    size_t payload = job->value_bytes + job->index_bytes;
    args->payload = job->value_bytes ? VALUES : INDICES;
    bool fits = payload >= 4 && payload <= usw_max(job->key_bytes, 4);
    args->payload_bytes =
        payload == 0 || (fits && payload == args->planes[args->payload].slice) ? (int)payload : -1;
    return layout;
}

static size_t scratch_of(const sort_job *job)
{
    cuda_scratch counted = {0};
    lay_out_sort(&counted, job);
    return cuda_scratch_bytes(&counted);
}

/* Light tiles need longer lists, and the size for more items must not be less. */
size_t cuda_sort_scratch(const sort_job *job)
{
    sort_job fewer = *job;
    fewer.n = usw_min(job->n, LIGHT_ITEMS);
    if (job->segments.cut == USW_WHOLE)
        fewer.segments.length = fewer.n;
    if (job->segments.cut == USW_BY_ROWS)
        fewer.n = usw_round_down(fewer.n, usw_max(job->segments.length, 1));
    return usw_max(scratch_of(job), scratch_of(&fewer));
}

static kernel_recipe keyed_kernel(const sort_job *job, const char *entry)
{
    return (kernel_recipe){.source = "sort.cu",
                           .entry = entry,
                           .definitions = {job->key_bytes == 8 ? "KEY_BITS=64" : "KEY_BITS=32",
                                           takes_light_tiles(job) ? "LIGHT_TILES=1" : NULL}};
}

static usw_status list_tiles(cuda_call *call, const sort_job *job, const sort_layout *layout)
{
    const sort_args *args = &layout->args;
    TRY(map_segments(call, &(segment_request){CALL_SORT, job->segments, job->n, job->live,
                                              layout->control, args->map}));
    if (!has_lists(job))
        return USW_OK;
    kernel_recipe plan = {.source = "sort_plan.cu", .entry = "plan_tiles"};
    launch_shape shape = {usw_div_ceil(args->map.windows, PLAN_THREADS), PLAN_THREADS, 0};
    return cuda_launch(call, &plan, shape, args);
}

static usw_status enqueue_sort(cuda_call *call, const void *request)
{
    const sort_job *job = request;
    cuda_scratch scratch = {0};
    sort_layout layout = lay_out_sort(&scratch, job);
    int64_t resident = (int64_t)cuda_multiprocessors(call) * SORT_BLOCKS_PER_SM;
    bool needs_verdict = has_lists(job) || job->live.at || layout.most_tiles > resident;
    if (needs_verdict || layout.merges) {
        TRY(cuda_take_scratch(call, job->scratch, &scratch));
        layout = lay_out_sort(&scratch, job);
    }
    sort_args *args = &layout.args;
    kernel_recipe sort = keyed_kernel(job, "sort_tiles"), split = keyed_kernel(job, "split_tiles");
    if (layout.merges)
        TRY(cuda_load(call, &split));
    if (needs_verdict)
        TRY(list_tiles(call, job, &layout));
    else
        args->map.verdict = NULL;
    if (job->n == 0)
        return USW_OK;

    launch_shape tiles = {usw_min(layout.most_tiles, resident), SORT_THREADS, SORT_SHARED_BYTES};
    TRY(cuda_launch(call, &sort, tiles, args));
    tiles.blocks = usw_min(layout.most_long_tiles, resident);
    launch_shape warps = {usw_min(usw_div_ceil(layout.most_long_tiles, SPLIT_THREADS / 32),
                                  cuda_multiprocessors(call) * SPLIT_BLOCKS_PER_SM),
                          SPLIT_THREADS, 0};
    for (args->pass = 1; args->pass <= layout.merges; args->pass++) {
        TRY(cuda_launch(call, &split, warps, args));
        TRY(cuda_launch(call, &sort, tiles, args));
    }
    return USW_OK;
}

static usw_status check_limits(const sort_job *job)
{
    if (job->n > (int64_t)1 << SORT_LIMIT_BITS)
        return fail(USW_INVALID, "n is %" PRId64 ", but a CUDA queue sorts at most 2^%d items",
                    job->n, SORT_LIMIT_BITS);
    if (job->value_bytes > MAX_VALUE_BYTES)
        return fail(USW_INVALID, "value_bytes is %zu, but a CUDA queue moves at most %d",
                    job->value_bytes, MAX_VALUE_BYTES);
    return USW_OK;
}

usw_status cuda_validate_sort(void *stream, const sort_job *job, const footprint *arrays)
{
    TRY(check_limits(job));
    return cuda_check_device_reach(stream, arrays);
}

usw_status cuda_sort(void *stream, const sort_job *job, const footprint *arrays)
{
    TRY(check_limits(job));
    return cuda_run(stream, CALL_SORT, arrays, enqueue_sort, job);
}
