/* Chooses the route of a top-k, and launches the tree and the selection. Neither the route nor the
 * scratch depends on the keys or the offsets. */
#include "cuda/top_k/launch.h"

#include "base/status.h"
#include "cuda/segments/launch.h"

extern const cuda_algorithm cuda_sort;

linear_order linear_order_of(const top_k_job *job)
{
    usw_type type = job->key_type;
    uint64_t all = low_bits(8 * type_bytes(type)), sign = all - all / 2;
    linear_order order = {.sign = sign, .slope = 1, .direction = 1, .greatest = all};
    order.worst_key = type == USW_BOOL && job->smallest ? all : job->spare_key;
    if (type_is_real(type)) {
        order.slope = UINT64_MAX;
        order.shift = sign;
        order.bias = infinity_bits(type);
        order.greatest = 2 * infinity_bits(type) + 1;
    } else if (type_is_signed(type)) {
        order.shift = -2 * sign;
        order.bias = sign;
    }
    if (!job->smallest) {
        order.direction = UINT64_MAX;
        order.bias = ~order.bias;
        order.least = ~order.greatest;
        order.greatest = UINT64_MAX;
    }
    order.nan = job->smallest ? order.greatest : order.least;
    return order;
}

top_k_output output_of(const top_k_job *job)
{
    const sort_job *sort = &job->sort;
    return (top_k_output){sort->keys_out,         sort->indices_out,   (int)sort->key_bytes,
                          (int)sort->index_bytes, sort->local_indices, job->k,
                          job->spare_key};
}

checked_cut lay_out_cut(cuda_scratch *scratch, const top_k_job *job, int64_t window_items)
{
    const sort_job *sort = &job->sort;
    checked_cut checked = {
        .cut.source = source_of_segments(CALL_TOP_K, &sort->segments, sort->n, sort->live)};
    bool listed = is_listed(&sort->segments);
    if (listed)
        checked.control = arena_take(&scratch->marked, 1, sizeof(stream_control));
    if (listed || sort->live.at)
        checked.cut.map =
            lay_out_segment_map(&scratch->plain, sort->segments.cut, sort->n, window_items,
                                listed ? usw_max(usw_div_ceil(sort->n, window_items), 1) : 0);
    return checked;
}

usw_status check_cut(cuda_call *call, checked_cut *checked)
{
    checked_segments *cut = &checked->cut;
    return cut->map.validation ? map_segments(call, &cut->source, checked->control, &cut->map)
                               : USW_OK;
}

tree_args first_level(const top_k_job *job)
{
    const sort_job *sort = &job->sort;
    uintptr_t before = (uintptr_t)sort->keys % (NODE_CHILDREN * sort->key_bytes);
    int skew = (int)(before / sort->key_bytes);
    return (tree_args){.order = linear_order_of(job),
                       .children = (const char *)sort->keys - before,
                       .first = skew > 0,
                       .end = (sort->n + skew) / NODE_CHILDREN,
                       .key_bytes = (int)sort->key_bytes,
                       .skew = skew};
}

usw_status make_level(cuda_call *call, const tree_args *args, int shared_percent)
{
    kernel_recipe kernel = {.source = "top_k/tree.cu",
                            .entry = "make_tree_level",
                            .definitions = {args->key_bytes == 8 ? "KEY_BITS=64" : "KEY_BITS=32"},
                            .shared_percent = shared_percent};
    int64_t blocks =
        usw_div_ceil(args->end * NODE_CHILDREN * args->key_bytes, TREE_THREADS * TREE_VECTORS * 16);
    if (args->map.windows)
        blocks = usw_min(blocks, SPARSE_TREE_BLOCKS_PER_SM * cuda_multiprocessors(call));
    return cuda_launch(call, &kernel, (launch_shape){blocks, TREE_THREADS, 0}, args);
}

/* Keys, positions or the segments' numbers need 64 bits. A position may pass n by a tile. */
static bool is_wide(const top_k_job *job)
{
    return job->sort.key_bytes == 8 ||
           usw_max(job->sort.n, job->sort.segments.count) > UINT32_MAX - (1 << 20);
}

static int most_selected(const top_k_job *job)
{
    return MOST_SELECTED >> is_wide(job);
}

static int64_t mean_length(const top_k_job *job)
{
    const usw_segments *segments = &job->sort.segments;
    return is_listed(segments) ? job->sort.n / usw_max(segments->count, 1) : segments->length;
}

/* The mean length below which whole segments are sorted. */
static int64_t sorted_below(const top_k_job *job)
{
    if (job->k > most_selected(job))
        return NARROWED_SHARE * NODE_CHILDREN * (job->k + 2);
    return usw_max(SORTED_SHARE * job->k << (job->k > MIDDLE_TEAM), SHORTEST_SELECTED);
}

/* Short segments that all run at once are done before a sort's launches would be. */
static bool sorts_whole_segments(const top_k_job *job)
{
    bool is_tiny = job->k <= MIDDLE_TEAM &&
                   job->sort.segments.count <= ONE_WAVE_THREADS / usw_max(job->k, NODE_CHILDREN);
    return mean_length(job) < sorted_below(job) && !is_tiny;
}

/* Blocks that do not fill the chip are bound by latency, so their threads get less to do. */
static int choose_threads(const top_k_job *job, int64_t items)
{
    for (int threads = NODE_CHILDREN; threads < LARGE_TEAM;
         threads = threads < MIDDLE_TEAM ? MIDDLE_TEAM : LARGE_TEAM) {
        bool is_few = job->sort.segments.count * threads * 4 <= ONE_WAVE_THREADS;
        if (job->k * (is_few ? 2 : 1) <= threads &&
            items <= threads * CHUNK_STRIPES * (is_few ? 1 : CHUNKS))
            return threads;
    }
    return LARGE_TEAM;
}

/* A level pays only if it has clearly more than k nodes. */
static int least_direct_items(const top_k_job *job)
{
    return (int)usw_max(3 * NODE_CHILDREN / 2 * job->k, LEAST_DIRECT_ITEMS);
}

/* For offsets and ranges it is two windows of the map, and leaves most segments without a tree. */
static int choose_direct_items(const top_k_job *job)
{
    int items = least_direct_items(job);
    if (!is_listed(&job->sort.segments))
        return usw_max(items, (int)DIRECT_ITEMS);
    int64_t wanted = usw_max(items, usw_min(4 * mean_length(job), DIRECT_ITEMS));
    return 2 << (63 - __builtin_clzll((uint64_t)wanted - 1));
}

typedef struct {
    checked_cut checked;
    select_args select;
    int threads;
} select_layout;

static select_layout lay_out_selection(cuda_scratch *scratch, const top_k_job *job,
                                       int direct_items)
{
    const sort_job *sort = &job->sort;
    select_layout layout = {.checked = lay_out_cut(scratch, job, direct_items / 2),
                            .select = {.order = linear_order_of(job),
                                       .out = output_of(job),
                                       .direct_items = direct_items,
                                       .level = {sort->keys}}};
    select_args *args = &layout.select;
    int64_t longest = is_listed(&sort->segments) ? sort->n : sort->segments.length;
    int64_t usual = mean_length(job), nodes = sort->n + NODE_CHILDREN;
    for (; longest > direct_items; longest /= NODE_CHILDREN) {
        nodes /= NODE_CHILDREN;
        args->level[++args->levels] = arena_take(&scratch->plain, nodes, sort->key_bytes);
        usual = usual > direct_items ? usual / NODE_CHILDREN : usual;
    }
    int k = (int)job->k;
    if (mean_length(job) > direct_items)
        usual = usw_max(usual, NODE_CHILDREN * job->k);
    int threads = layout.threads = choose_threads(job, usual);
    int chunk = CHUNK_STRIPES * threads / NODE_CHILDREN;
    args->capacity = usw_min(usw_max(4 * threads, 8 * k), 2 * most_selected(job));
    /* Reading under twice too many nodes is quicker than ranking them. */
    args->parent_room =
        usw_round_up(usw_max((k <= threads ? 2 * k : k + k / 4) + 2, 2 * chunk), chunk);
    return layout;
}

static usw_status make_tree(cuda_call *call, const top_k_job *job, select_args *select,
                            int shared_percent)
{
    tree_args args = first_level(job);
    select->level[0] = args.children;
    select->skew = args.skew;
    args.map = select->cut.map;
    for (int level = 1; level <= select->levels; level++) {
        args.nodes = (char *)select->level[level];
        TRY(make_level(call, &args, shared_percent));
        args.children = args.nodes;
        args.first = args.map.windows = 0;
        args.end /= NODE_CHILDREN;
    }
    return USW_OK;
}

static usw_status enqueue_selection(cuda_call *call, const top_k_job *job)
{
    cuda_scratch scratch = {0};
    int direct_items = choose_direct_items(job);
    select_layout layout = lay_out_selection(&scratch, job, direct_items);
    if (scratch.plain.used) {
        TRY(cuda_take_scratch(call, job->sort.scratch, &scratch));
        layout = lay_out_selection(&scratch, job, direct_items);
    }
    select_args *args = &layout.select;
    TRY(check_cut(call, &layout.checked));
    if (job->k == 0 || job->sort.segments.count == 0)
        return USW_OK;
    args->cut = layout.checked.cut;
    int threads = layout.threads, wide = is_wide(job), sms = cuda_multiprocessors(call);
    int resident = (RESIDENT_THREADS >> wide) / threads;
    launch_shape shape = {
        usw_min(job->sort.segments.count, usw_max(sms * resident, job->sort.n / LEAST_BLOCK_ITEMS)),
        threads,
        SELECT_SHARED_BYTES((size_t)4 << wide, (size_t)threads, (size_t)args->capacity,
                            (size_t)args->parent_room)};
    /* More L1 cache keeps more loads in flight. Kernels overlap only if they ask for the same. */
    int shared_percent = cuda_shared_percent(call, (int)resident, shape.shared_bytes);
    if (args->levels)
        TRY(make_tree(call, job, args, shared_percent));
    kernel_recipe kernel = {.source = "top_k/select.cu",
                            .entry = "select_top_k",
                            .definitions = {wide ? "KEY_BITS=64" : "KEY_BITS=32",
                                            threads == LARGE_TEAM    ? "THREADS=LARGE_TEAM"
                                            : threads == MIDDLE_TEAM ? "THREADS=MIDDLE_TEAM"
                                                                     : "THREADS=WARP"},
                            .shared_percent = shared_percent};
    return cuda_launch(call, &kernel, shape, args);
}

static usw_status enqueue_top_k(cuda_call *call, const void *request)
{
    const top_k_job *job = request;
    if (job->k == 0 || job->sort.segments.count == 0)
        return enqueue_selection(call, &(top_k_job){.sort = job->sort, .key_type = job->key_type});
    if (sorts_whole_segments(job))
        return enqueue_sorted(call, job);
    return job->k > most_selected(job) ? enqueue_narrowed(call, job) : enqueue_selection(call, job);
}

/* A size for more items or segments must not be less. So it covers each route for the largest job
 * of this form that takes it. */
static size_t most_scratch(const void *request)
{
    const top_k_job *job = request;
    usw_cut cut = job->sort.segments.cut;
    int64_t below = sorted_below(job), count = job->sort.segments.count;
    top_k_job selected = *job, sorted = *job, narrowed = *job;
    selected.k = usw_min(job->k, MOST_SELECTED);
    cuda_scratch counted = {0};
    lay_out_selection(&counted, &selected, least_direct_items(&selected));
    size_t most = cuda_scratch_bytes(&counted);

    sorted.sort.n = usw_min(job->sort.n, below * count);
    if (cut == USW_WHOLE)
        sorted.sort.segments.length = sorted.sort.n;
    if (job->k && (cut != USW_BY_ROWS || mean_length(job) < below))
        most = usw_max(most, sorted_scratch(&sorted));
    narrowed.sort.segments.count = usw_min(count, job->sort.n / below);
    if (job->k > most_selected(job) &&
        mean_length(job) >= (is_listed(&job->sort.segments) ? 0 : below))
        most = usw_max(most, narrowed_scratch(&narrowed));
    return most;
}

static usw_status check_limits(const void *request)
{
    return cuda_sort.check(&((const top_k_job *)request)->sort);
}

const cuda_algorithm cuda_top_k = {
    .scratch = most_scratch, .check = check_limits, .enqueue = enqueue_top_k};
