/* The tiles, scratch and launches of select and runs. */
#include <upsweep/math.h>

#include "base/status.h"
#include "cuda/compact/args.h"
#include "cuda/reduce/launch.h"
#include "cuda/segments/launch.h"

enum {
    LINE_BYTES = 128,
    VECTOR_BYTES = 16,
    EARLIER_KEY_BYTES = LINE_BYTES,
    MOST_OFFSET_BLOCKS = 1 << 16,
    MOST_ITEM_BYTES = 1 << 30
};

/* A few wide items fill a tile with wider strips. */
static int strip_bytes(const compact_job *job)
{
    int64_t bytes = (int64_t)job->item_bytes, n = job->values.n;
    int most = COMPACT_STRIP_BYTES;
    if (job->call == CALL_RUNS || bytes <= most * 3 / 2)
        return (int)bytes;
    if (n < COMPACT_THREADS)
        most = usw_max(usw_round_down(COMPACT_TILE_BYTES / (int)usw_max(n, 1), most), most);
    return (int)usw_min(bytes, most);
}

static int mark_bytes(const compact_job *job)
{
    return job->call == CALL_RUNS ? (int)job->item_bytes : type_bytes(job->mark_type);
}

/* Runs are odd, which keeps the threads on different banks. */
static int most_run(const compact_job *job)
{
    int fitting =
        COMPACT_TILE_BYTES / (COMPACT_THREADS * usw_max(strip_bytes(job), mark_bytes(job)));
    return usw_min(usw_max(fitting - 1, 0) | 1, COMPACT_MOST_RUN);
}

static compact_tiling choose_tiling(const compact_job *job)
{
    int64_t n = job->values.n, per_thread = usw_max(usw_div_ceil(n, COMPACT_THREADS), 1);
    compact_tiling tiling = {.strip_bytes = strip_bytes(job), .strips = 1};
    if (job->item_bytes)
        tiling.strips = (int)usw_div_ceil((int64_t)job->item_bytes, tiling.strip_bytes);
    if (per_thread > COMPACT_ONE_TILE_RUN)
        per_thread = usw_max(usw_div_ceil(per_thread, COMPACT_SPREAD_TILES), COMPACT_LEAST_RUN);
    tiling.run = (int)usw_min(per_thread | 1, most_run(job));
    tiling.rows = tiling.run * COMPACT_THREADS;
    tiling.bands = usw_max(usw_div_ceil(n, tiling.rows), 1);
    tiling.last_rows = (int)(n - (tiling.bands - 1) * tiling.rows);
    return tiling;
}

/* Tiles grow with the input, so fewer items can have more of them. */
static int64_t most_bands_up_to(const compact_job *job)
{
    int64_t per_thread = usw_div_ceil(job->values.n, COMPACT_THREADS);
    int most = most_run(job);
    return usw_max(
        usw_div_ceil(per_thread, most),
        usw_min(usw_div_ceil(per_thread, usw_min(most, COMPACT_LEAST_RUN)), COMPACT_SPREAD_TILES));
}

/* Sets the pointers in `args`, and for runs with values those in `values`. */
static void lay_out_compaction(cuda_scratch *scratch, const compact_job *job, compact_args *args,
                               reduce_args *values)
{
    const compact_tiling *tiling = &args->tiling;
    int64_t n = job->values.n;
    bool mapped = is_listed(&job->values.segments);
    args->states = (tile_states){.stride = COMPACT_STATE_WORDS, .chain_tiles = (int)tiling->bands};
    args->states.word_count = states_in_chain(tiling->bands) * tiling->strips * COMPACT_STATE_WORDS;
    lay_out_states(&scratch->marked, mapped, &args->states, values ? &values->states : NULL);
    if (mapped)
        args->cut.map = lay_out_segment_map(&scratch->plain, USW_BY_OFFSETS, n, tiling->rows,
                                            job->call == CALL_RUNS ? tiling->bands : 0);
    if (values || job->segment_offsets_out) {
        args->ranks.entries = arena_take(&scratch->plain, (n + REDUCE_RUN_BATCH) / RANK_ITEMS + 2,
                                         sizeof(rank_entry));
        args->ranks.summary = arena_take(&scratch->plain, 1, sizeof(rank_summary));
    }
}

/* A query need not say which outputs there will be. */
static size_t measure_compaction(const void *request)
{
    compact_job job = *(const compact_job *)request;
    job.segment_offsets_out = job.values.segments.cut != USW_WHOLE ? &job : NULL;
    compact_args args = {.tiling = choose_tiling(&job)};
    args.tiling.bands = usw_max(most_bands_up_to(&job), 1);
    reduce_args values;
    if (job.values.totals)
        describe_runs_reduction(&job, &values);
    cuda_scratch counted = {0};
    lay_out_compaction(&counted, &job, &args, job.values.totals ? &values : NULL);
    return cuda_scratch_bytes(&counted);
}

/* Keys are read in any case, and items that are overwritten must be. */
static bool is_loaded(const compact_job *job)
{
    return job->item_bytes &&
           (job->call == CALL_RUNS || job->out == job->in || job->rejected_out == job->in);
}

/* Returns the bytes of shared memory. */
static size_t describe_compaction(const compact_job *job, compact_args *args)
{
    const scan_job *common = &job->values;
    const usw_equality *equality = common->segments.equality;
    bool finds_runs = job->call == CALL_RUNS;
    uintptr_t bits = (uintptr_t)job->in | (uintptr_t)job->out | (uintptr_t)job->rejected_out |
                     job->item_bytes | VECTOR_BYTES;
    *args = (compact_args){
        .cut.source = source_of_segments(job->call, &common->segments, common->n, common->live),
        .tiling = choose_tiling(job),
        .finds_runs = finds_runs,
        .marks = finds_runs ? job->in : job->flags,
        .format = equality ? scan_key_format(&common->segments) : format_of_keys(job->mark_type),
        .in = job->in,
        .item_bytes = (int)job->item_bytes,
        .slice_bytes = (int)(bits & -bits),
        .out = job->out,
        .rejected_out = job->rejected_out,
        .indices_out = job->indices_out,
        .lengths_out = job->lengths_out,
        .segment_offsets_out = job->segment_offsets_out,
        .index_bytes = (int)job->index_bytes,
        .capacity = job->capacity,
        .count = job->count};
    const compact_tiling *tiling = &args->tiling;
    args->at_once = tiling->bands <= GROUP_TILES * COMPACT_WARPS;
    bool is_gathered = job->item_bytes && !is_loaded(job) && tiling->strips == 1;
    if (is_gathered && !args->at_once && job->item_bytes <= COMPACT_DENSE_BYTES)
        args->dense = tiling->rows * (int)job->item_bytes / COMPACT_DENSE_BYTES;
    bool loaded = is_loaded(job) || args->dense;
    int ahead =
        COMPACT_PREFETCH_BYTES / (tiling->rows * usw_max(mark_bytes(job), tiling->strip_bytes));
    args->tiles_ahead = ahead < tiling->bands ? ahead : 0;
    int rows = (int)usw_min(common->n, tiling->rows),
        list = usw_round_up(2 * (rows + 1), LINE_BYTES);
    int marks = usw_round_up((rows + 1 + COMPACT_MOST_RUN + COMPACT_MARK_BATCH) * mark_bytes(job),
                             LINE_BYTES) +
                2 * LINE_BYTES;
    args->marks_at = COMPACT_LIST_AT + (finds_runs ? list + EARLIER_KEY_BYTES : 0);
    int end = usw_max(args->marks_at + marks, COMPACT_LIST_AT + list);
    args->items_at = !loaded ? 0 : finds_runs ? args->marks_at : end;
    return (size_t)(loaded && !finds_runs ? end + rows * tiling->strip_bytes + 2 * LINE_BYTES
                                          : end);
}

static void choose_compaction_kernel(const compact_job *job, scan_kernel *kernel)
{
    open_recipe(kernel, "compact/compact.cu", "compact_tiles");
    const usw_equality *equality = job->values.segments.equality;
    define_equality(kernel, equality);
    kernel->recipe.compiled = equality ? equality->compiled : NULL;
}

static usw_status load_compaction(cuda_call *call, const void *request)
{
    const compact_job *job = request;
    scan_kernel kernel;
    choose_compaction_kernel(job, &kernel);
    TRY(cuda_load(call, &kernel.recipe));
    if (!job->values.totals)
        return USW_OK;
    choose_reduce_kernel(&job->values, false, &kernel);
    return cuda_load(call, &kernel.recipe);
}

static usw_status enqueue_compaction(cuda_call *call, const void *request)
{
    const compact_job *job = request;
    compact_args args;
    reduce_args of_runs, *values = job->values.totals ? &of_runs : NULL;
    size_t shared_bytes = describe_compaction(job, &args);
    args.cut.faults = cuda_fault_record(call);
    if (values)
        describe_runs_reduction(job, values);
    if (job->values.custom || job->values.segments.equality)
        TRY(load_compaction(call, job));

    cuda_scratch scratch = {0};
    lay_out_compaction(&scratch, job, &args, values);
    if (scratch.marked.used || scratch.plain.used) {
        TRY(cuda_take_scratch(call, job->values.scratch, &scratch));
        args.draws_early = !scratch.just_cleared;
        lay_out_compaction(&scratch, job, &args, values);
    }
    if (is_listed(&job->values.segments))
        TRY(map_segments(call, &args.cut.source, args.states.control, &args.cut.map));

    scan_kernel kernel;
    choose_compaction_kernel(job, &kernel);
    int64_t blocks = args.tiling.bands * args.tiling.strips;
    TRY(cuda_launch(call, &kernel.recipe, (launch_shape){blocks, COMPACT_THREADS, shared_bytes},
                    &args));
    if (job->segment_offsets_out) {
        kernel.recipe.entry = "rank_segments";
        blocks =
            usw_min(job->values.segments.count / COMPACT_OFFSETS_PER_BLOCK + 1, MOST_OFFSET_BLOCKS);
        TRY(cuda_launch(call, &kernel.recipe, (launch_shape){blocks, COMPACT_THREADS, 0}, &args));
    }
    if (!values)
        return USW_OK;
    values->runs = args.ranks;
    values->draws_early = args.draws_early;
    return launch_reduction(call, &job->values, values);
}

static usw_status check_compaction(const void *request)
{
    const compact_job *job = request;
    if (job->item_bytes > MOST_ITEM_BYTES)
        return fail(USW_INVALID, "item_bytes is %zu, but a GPU takes at most 2^30",
                    job->item_bytes);
    return USW_OK;
}

static bool may_pass_capacity(const void *request)
{
    const compact_job *job = request;
    return job->capacity < job->values.n;
}

const cuda_algorithm cuda_compact = {.has_own_faults = may_pass_capacity,
                                     .scratch = measure_compaction,
                                     .check = check_compaction,
                                     .load = load_compaction,
                                     .enqueue = enqueue_compaction};
