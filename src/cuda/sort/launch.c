/* A sort's launches. */
#include <inttypes.h>

#include "base/status.h"
#include "cuda/segments/launch.h"
#include "cuda/sort/layout.h"

/* The size of one value that a plane's 32-bit byte counts leave room for. */
enum { MAX_VALUE_BYTES = 1 << 30 };

static int key_word_bytes(const sort_args *args)
{
    return args->planes[KEYS].bytes == 8 ? 8 : 4;
}

static kernel_recipe keyed_kernel(const sort_args *args, const char *source, const char *entry)
{
    const char *tiles = !args->tile_items               ? NULL
                        : args->tile_items == FULL_TILE ? "TILES=FULL"
                                                        : "TILES=LIGHT";
    return (kernel_recipe){
        .source = source,
        .entry = entry,
        .definitions = {key_word_bytes(args) == 8 ? "KEY_BITS=64" : "KEY_BITS=32", tiles}};
}

static kernel_recipe tile_kernel(const sort_args *args)
{
    kernel_recipe kernel = keyed_kernel(args, "sort/sort.cu", "sort_tiles");
    if (args->tile_items == FULL_TILE && args->payload_bytes == 0)
        kernel.definitions[2] = "KEYS_ONLY=1";
    return kernel;
}

static int64_t resident_blocks(const cuda_call *call)
{
    return (int64_t)cuda_multiprocessors(call) * SORT_BLOCKS_PER_SM;
}

static usw_status launch_partition(cuda_call *call, const sort_args *args, const char *entry,
                                   launch_shape shape)
{
    kernel_recipe kernel = keyed_kernel(args, "sort/partition/partition.cu", entry);
    return cuda_launch(call, &kernel, shape, args);
}

/* Many segments keep the chip busy with small blocks, and a few are sampled sooner by large ones.
 */
static usw_status choose_splitters(cuda_call *call, const sort_args *args, int64_t segments)
{
    int parts = segments > 2 * resident_blocks(call) ? 4 : 1;
    launch_shape shape = {usw_min(segments, parts * resident_blocks(call)), SAMPLE_THREADS / parts,
                          (size_t)MOST_SAMPLES * key_word_bytes(args) +
                              SPLITTER_TABLE_BYTES(key_word_bytes(args))};
    return launch_partition(call, args, "choose_splitters", shape);
}

static launch_shape partition_shape(const cuda_call *call, const sort_layout *layout)
{
    const sort_args *args = &layout->args;
    return (launch_shape){usw_min(layout->long_tiles, resident_blocks(call)), SORT_THREADS,
                          PARTITION_SHARED_BYTES((size_t)args->tile_items, key_word_bytes(args))};
}

static usw_status scatter(cuda_call *call, sort_layout *layout, int pass)
{
    sort_args *args = &layout->args;
    args->scatter = pass;
    args->reads = pass == 0 ? IN_INPUT : args->writes;
    args->writes = pass % 2 ? IN_SECOND : IN_FIRST;
    args->writes_output = true;
    for (const sort_plane *plane = args->planes; plane < args->planes + PLANES; plane++)
        args->writes_output &=
            !plane->at[IN_OUTPUT] || plane->at[IN_OUTPUT] == plane->at[args->writes];
    if (args->is_last_pass && args->writes_output)
        args->writes = IN_OUTPUT;
    launch_shape shares = {usw_min(layout->long_tiles, MOST_SHARES), SORT_THREADS,
                           COUNT_SHARED_BYTES};
    TRY(launch_partition(call, args, "count_buckets", shares));
    TRY(launch_partition(call, args, "sum_shares",
                         (launch_shape){BUCKETS / 32, SUM_THREADS, sizeof(uint64_t[SUM_THREADS])}));
    return launch_partition(call, args, "scatter_tiles", partition_shape(call, layout));
}

/* The passes share the bits out evenly, lowest first. */
static usw_status enqueue_radix_passes(cuda_call *call, sort_layout *layout)
{
    sort_args *args = &layout->args;
    int bits = __builtin_popcountll(args->order.mask), passes = layout->radix_passes;
    if (args->makes_list)
        TRY(choose_splitters(call, args, args->segments.count));
    for (int pass = 0; pass < passes; pass++) {
        args->digit_shift = args->first_bit + bits * pass / passes;
        args->digit_bits = bits * (pass + 1) / passes - bits * pass / passes;
        args->is_last_pass = pass == passes - 1;
        TRY(scatter(call, layout, pass));
    }
    return USW_OK;
}

static usw_status enqueue_partitions(cuda_call *call, sort_layout *layout)
{
    sort_args *args = &layout->args;
    int64_t segments = args->row_tiles ? args->segments.count : layout->long_segments;
    for (int pass = 0; pass < args->scatters; pass++) {
        args->list = FIRST_SCATTER_LIST + pass;
        TRY(choose_splitters(call, args, usw_min(segments, layout->long_segments / LOCAL_TILES)));
        TRY(scatter(call, layout, pass));
        args->makes_list = false;
        segments =
            usw_min(segments * BUCKETS, args->row_tiles ? 2 * layout->long_segments / BUCKET_TILES
                                                        : layout->long_segments);
    }
    args->list = LOCAL_LIST;
    args->writes = IN_SPARE;
    TRY(choose_splitters(call, args, segments));
    return launch_partition(call, args, "partition_locally", partition_shape(call, layout));
}

static usw_status sort_tiles(cuda_call *call, const sort_args *args, int64_t most_jobs)
{
    kernel_recipe kernel = tile_kernel(args);
    launch_shape shape = {usw_min(most_jobs, resident_blocks(call)), SORT_THREADS,
                          TILE_SHARED_BYTES((size_t)args->tile_items, key_word_bytes(args))};
    return cuda_launch(call, &kernel, shape, args);
}

/* A block's window may reach two rows. */
static usw_status sort_by_counting(cuda_call *call, const sort_args *args)
{
    const segment_source *source = &args->segments;
    int64_t keys =
        source->cut == USW_BY_ROWS ? usw_min(source->n, 2 * source->length + 32) : source->n;
    kernel_recipe kernel = keyed_kernel(args, "sort/small/counting.cu", "sort_by_counting");
    launch_shape shape = {usw_div_ceil(source->n, 32), COUNTING_THREADS,
                          COUNTING_SHARED_BYTES((size_t)keys, key_word_bytes(args))};
    return cuda_launch(call, &kernel, shape, args);
}

static usw_status enqueue_small(cuda_call *call, const sort_job *job, cuda_scratch *scratch,
                                sort_layout layout)
{
    sort_args *args = &layout.args;
    bool in_place = job->keys == job->keys_out || (job->values && job->values == job->values_out);
    bool copies = in_place && layout.shares_segments;
    if (scratch->marked.used || copies) {
        TRY(cuda_take_scratch(call, job->scratch, scratch));
        layout = lay_out_sort(scratch, job, false);
    }
    args->faults = cuda_fault_record(call);
    kernel_recipe kernel = keyed_kernel(args, "sort/small/small.cu", "copy_to_spares");
    if (layout.control)
        TRY(map_segments(call, &args->segments, layout.control, &args->map));
    if (copies)
        TRY(cuda_launch(call, &kernel,
                        (launch_shape){usw_div_ceil(job->n, SMALL_THREADS), SMALL_THREADS, 0},
                        args));
    for (sort_plane *plane = args->planes; copies && plane < args->planes + INDICES; plane++)
        if (plane->at[IN_INPUT] == plane->at[IN_OUTPUT])
            plane->at[IN_INPUT] = plane->at[IN_SPARE];
    if (layout.may_count && (copies || !in_place))
        return sort_by_counting(call, args);
    kernel.entry = "sort_small";
    return cuda_launch(call, &kernel,
                       (launch_shape){layout.jobs, SMALL_THREADS,
                                      SMALL_SHARED_BYTES((size_t)key_word_bytes(args))},
                       args);
}

/* A multiprocessor of an A100 holds two light tiles, but only one full tile. Light tiles have
 * larger tables, for which the caller's scratch may have no room. */
static bool prefers_light_tiles(const cuda_call *call, const sort_job *job)
{
    if (cuda_blocks_that_fit(call, TILE_SHARED_BYTES(FULL_TILE, 4)) >= SORT_BLOCKS_PER_SM ||
        cuda_blocks_that_fit(call, TILE_SHARED_BYTES(LIGHT_TILE, 4)) < SORT_BLOCKS_PER_SM)
        return false;
    cuda_scratch counted = {0};
    lay_out_sort(&counted, job, true);
    return !job->scratch.data || cuda_scratch_bytes(&counted) <= job->scratch.bytes;
}

static usw_status enqueue_sort(cuda_call *call, const void *request)
{
    const sort_job *job = request;
    cuda_scratch scratch = {0};
    bool prefers_light = prefers_light_tiles(call, job);
    sort_layout layout = lay_out_sort(&scratch, job, prefers_light);
    sort_args *args = &layout.args;
    bool listed = is_listed(&job->segments);
    if (!args->tile_items)
        return enqueue_small(call, job, &scratch, layout);
    if (!listed && !job->live.at && !layout.long_tiles && layout.jobs <= resident_blocks(call))
        return sort_tiles(call, args, layout.jobs);
    TRY(cuda_take_scratch(call, job->scratch, &scratch));
    layout = lay_out_sort(&scratch, job, prefers_light);
    args->faults = cuda_fault_record(call);
    /* A partition may overwrite the input, so nothing may fail to load after it. */
    kernel_recipe last = tile_kernel(args);
    TRY(cuda_load(call, &last));
    args->makes_list = args->row_tiles > 0;
    if (!args->makes_list)
        TRY(map_segments(call, &args->segments, layout.control, &args->map));
    if (listed) {
        kernel_recipe plan = {.source = "sort/plan.cu", .entry = "plan_tiles"};
        TRY(cuda_launch(
            call, &plan,
            (launch_shape){usw_div_ceil(args->map.windows, PLAN_THREADS), PLAN_THREADS, 0}, args));
    }
    if (layout.long_tiles)
        TRY(args->by_radix ? enqueue_radix_passes(call, &layout)
                           : enqueue_partitions(call, &layout));
    bool is_done = job->n == 0 || (args->by_radix && args->writes_output && !listed);
    return is_done ? USW_OK : sort_tiles(call, args, layout.jobs);
}

static usw_status check_limits(const void *request)
{
    const sort_job *job = request;
    if (job->n > (int64_t)1 << SORT_LIMIT_BITS)
        return fail(USW_INVALID, "n is %" PRId64 ", but a CUDA queue sorts at most 2^%d items",
                    job->n, SORT_LIMIT_BITS);
    if (job->value_bytes > MAX_VALUE_BYTES)
        return fail(USW_INVALID, "value_bytes is %zu, but a CUDA queue moves at most %d",
                    job->value_bytes, MAX_VALUE_BYTES);
    return USW_OK;
}

const cuda_algorithm cuda_sort = {
    .scratch = most_sort_scratch, .check = check_limits, .enqueue = enqueue_sort};
