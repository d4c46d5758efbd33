/* The scan's driver: threads, blocks and the prefixes between them.
 *
 * Threads take blocks by ticket. Each folds its block, publishes the total, folds the earlier
 * totals into its own prefix, and scans the block while it is still in cache. Totals are always
 * folded from left to right, so neither timing nor the number of threads changes a bit. A thread
 * never waits between taking a ticket and publishing its total, so all of them make progress. */
#include "algebra/convert.h"
#include "base/status.h"
#include "cpu/counts_audit.h"
#include "cpu/cpu.h"
#include "cpu/scan_plan.h"
#include "cpu/scratch.h"
#include "cpu/team.h"
#include "cpu/tuning.h"

/* What a block's total means for the prefix. 0 is "not yet known". */
enum { TOTAL_ADDS = 1, TOTAL_REPLACES };

typedef struct {
    scan_plan plan;
    int threads;
    int64_t band_blocks, blocks;
    /* A slot for every block but a band's last: its total, and then a flag. */
    char *slots;
    size_t slot_bytes;
    uint8_t *key_borders; /* before each block, where the output replaces the keys */
    arena spaces;
    size_t space_bytes;
    alignas(CACHE_LINE) _Atomic int64_t next_ticket;
    alignas(CACHE_LINE) counts_audit audit;
} scan_state;

static scan_space lay_out_space(arena *scratch, const scan_plan *plan)
{
    size_t rows = usw_min(plan->block_rows, plan->job->n);
    size_t row_bytes = plan->band_columns * plan->method.item_bytes;
    scan_space space;
    space.stages[0] = arena_take(scratch, 1, (rows + 1) * row_bytes + CACHE_LINE);
    space.stages[1] = arena_take(scratch, 1, (rows + 1) * row_bytes + CACHE_LINE);
    space.starts = arena_take(scratch, rows, row_bytes);
    space.prefix = arena_take(scratch, 1, row_bytes + CACHE_LINE);
    space.total = arena_take(scratch, 1, row_bytes + CACHE_LINE);
    space.borders = arena_take(scratch, rows + CACHE_LINE, 1);
    space.reversed_borders = arena_take(scratch, rows + CACHE_LINE, 1);
    return space;
}

static int64_t count_bands(const scan_plan *plan)
{
    return usw_div_ceil(plan->job->columns, (int64_t)plan->band_columns);
}

static void lay_out_scan(arena *scratch, scan_state *state)
{
    const scan_plan *plan = &state->plan;
    const scan_job *job = plan->job;
    int64_t later_blocks = usw_max(job->n - 1, 0) / (int64_t)plan->block_rows;
    lay_out_cuts(&state->plan.cut, scratch, &job->segments, job->n);
    state->slot_bytes = usw_round_up(plan->band_columns * plan->method.item_bytes + sizeof(int),
                                     (size_t)CACHE_LINE);
    state->slots = arena_take(scratch, state->threads > 1 ? later_blocks * count_bands(plan) : 0,
                              state->slot_bytes);
    state->key_borders = arena_take(scratch, later_blocks + 1, 1);
    arena one = {0};
    lay_out_space(&one, plan);
    state->space_bytes = one.used;
    state->spaces = (arena){.base = arena_take(scratch, state->threads, one.used)};
}

static bool is_worth_threads(const scan_plan *plan)
{
    const scan_job *job = plan->job;
    return job->n * job->columns * plan->method.item_bytes >=
           (plan->method.vector ? CPU_TEAM_SCAN_BYTES : CPU_TEAM_SERIAL_SCAN_BYTES);
}

static size_t measure_scan(scan_state *state)
{
    arena counter = {0};
    lay_out_scan(&counter, state);
    return counter.used;
}

size_t cpu_scan_scratch(int threads, const scan_job *job)
{
    scan_state state;
    plan_scan(&state.plan, &plain_kernels, job);
    state.threads = is_worth_threads(&state.plan) ? threads_wanted(threads) : 1;
    return measure_scan(&state) + ARENA_ALIGNMENT;
}

static char *slot_of(const scan_state *state, int64_t ticket)
{
    return state->slots + (ticket - ticket / state->band_blocks) * state->slot_bytes;
}

static atomic_int *flag_of(const scan_state *state, char *slot)
{
    return (atomic_int *)(slot + state->slot_bytes) - 1;
}

static scan_run blank_run(const scan_plan *plan, size_t rows, size_t width)
{
    const scan_job *job = plan->job;
    return (scan_run){.rows = rows,
                      .width = width,
                      .lead = rows,
                      .flip = plan->method.flip,
                      .init = plan->leaf_starts && job->has_init ? plan->init : NULL,
                      .start = plan->leaf_shifts && job->exclusive ? plan->init : NULL,
                      .base = plan->based ? plan->init : NULL};
}

static scan_block block_of(const scan_state *state, int64_t ticket)
{
    const scan_plan *plan = &state->plan;
    item_range all = plan->cut.all;
    int64_t before = ticket % state->band_blocks * plan->block_rows;
    int64_t rows = usw_min(all.end - all.begin - before, (int64_t)plan->block_rows);
    int64_t begin = plan->job->reverse ? all.end - before - rows : all.begin + before;
    int64_t column = ticket / state->band_blocks * plan->band_columns;
    size_t width = usw_min(plan->job->columns - column, (int64_t)plan->band_columns);
    return (scan_block){.items = {begin, begin + rows},
                        .column = column,
                        .row_bytes = width * plan->method.item_bytes,
                        .run = blank_run(plan, rows, width)};
}

static bool keys_differ_before(const scan_plan *plan, const scan_block *block)
{
    return keys_differ_at(plan, plan->job->reverse ? block->items.end : block->items.begin);
}

static bool overwrites_keys(const scan_job *job)
{
    return job->segments.cut == USW_BY_KEYS && job->segments.keys == job->out;
}

/* Brings a block to where its leaves can run. */
static void open_block(const scan_state *state, const scan_space *space, scan_block *block,
                       int64_t ticket)
{
    const scan_plan *plan = &state->plan;
    const scan_job *job = plan->job;
    if (overwrites_keys(job))
        find_heads(plan, space, block, state->key_borders[ticket]);
    else if (!plan->bare)
        find_heads(plan, space, block,
                   job->segments.cut == USW_BY_KEYS && keys_differ_before(plan, block));
    load_block(plan, space, block);
    if (!plan->leaf_starts && block->run.heads && (job->has_init || job->inits || job->exclusive))
        start_segments(plan, space, block);
    aim_block(plan, space, block);
}

/* Without vector leaves a block is scanned on its own, and gets its prefix afterwards. */
static void scan_serially(const usw_operator *serial, const scan_block *block, void *total)
{
    const scan_run *run = &block->run;
    size_t row_bytes = block->row_bytes;
    if (run->width == 1)
        serial->scan(run->out, run->in, run->heads, run->rows);
    for (size_t row = 0, end; run->width > 1 && row < run->rows; row = end) {
        end = find_head(run->heads, row + 1, run->rows);
        char *out = run->out + row * row_bytes;
        const char *in = run->in + row * row_bytes;
        size_t later = (end - row - 1) * run->width;
        memmove(out, in, row_bytes);
        serial->apply(out + row_bytes, out, later, in + row_bytes, later);
    }
    memcpy(total, run->out + (run->rows - 1) * row_bytes, row_bytes);
}

static void advance(const scan_plan *plan, const scan_block *block, char *prefix, const char *total,
                    bool restart)
{
    const scan_method *method = &plan->method;
    if (method->vector)
        method->vector->advance(&block->run, prefix, total, restart);
    else if (restart)
        memcpy(prefix, total, block->row_bytes);
    else
        method->serial->apply(prefix, prefix, block->run.width, total, block->run.width);
}

static void publish(const scan_state *state, const scan_block *block, int64_t ticket,
                    const char *total)
{
    char *slot = slot_of(state, ticket);
    memcpy(slot, total, block->row_bytes);
    atomic_store_explicit(flag_of(state, slot), block->run.heads ? TOTAL_REPLACES : TOTAL_ADDS,
                          memory_order_release);
}

/* Moves a prefix that stands before block `known` on to block `ticket`. */
static void look_back(const scan_state *state, const scan_block *block, int64_t known,
                      int64_t ticket, char *prefix)
{
    int64_t first = ticket;
    bool restart = false;
    while (first > known && !restart)
        restart = await_flag(flag_of(state, slot_of(state, --first))) == TOTAL_REPLACES;
    for (; first < ticket; first++, restart = false)
        advance(&state->plan, block, prefix, slot_of(state, first), restart);
}

/* A bare scan starts from its initial value, or else from one that changes nothing. */
static void set_origin(const scan_plan *plan, char *prefix)
{
    const scan_job *job = plan->job;
    usw_type type = plan->method.type;
    if (job->op != USW_SUM || type_is_integer(type) ||
        (!plan->based && (job->has_init || job->inits))) {
        memcpy(prefix, plan->init, CACHE_LINE);
        return;
    }
    uint64_t negative_zeros =
        type == USW_F64 || type == USW_C128 ? 1ULL << 63 : 1ULL << 63 | 1U << 31;
    for (int i = 0; i < CACHE_LINE; i += 8)
        memcpy(prefix + i, &negative_zeros, 8);
}

/* The inclusive result that a prefix stands for. */
static void read_prefix(const scan_plan *plan, const scan_space *space, const scan_block *block,
                        char *to)
{
    if (plan->based) {
        advance(plan, block, space->total, plan->init, true);
        advance(plan, block, space->total, space->prefix, false);
    }
    memcpy(to, plan->based ? space->total : space->prefix, block->row_bytes);
}

static void write_block(const scan_plan *plan, const scan_space *space, scan_block *block,
                        bool first)
{
    scan_run *run = &block->run;
    if (block->staged && run->lead > 0)
        read_prefix(plan, space, block, run->out - block->row_bytes);
    if (plan->method.vector) {
        plan->method.vector->scan(run, space->prefix);
    } else {
        plan->method.serial->apply(run->out, space->prefix, run->width, run->out,
                                   run->lead * run->width);
        advance(plan, block, space->prefix, space->total, run->heads);
    }
    if (plan->bare && first && plan->job->exclusive) /* the identity is not quite the origin */
        memcpy(run->out - (run->start ? 0 : block->row_bytes), plan->init, block->row_bytes);
    if (block->staged)
        store_block(plan, space, block);
}

/* Finishes a block whose prefix is known, and moves the prefix past it. */
static void finish_block(scan_state *state, const scan_space *space, scan_block *block,
                         int64_t ticket)
{
    const scan_plan *plan = &state->plan;
    const scan_job *job = plan->job;
    if (job->checked)
        audit_counts(&state->audit, plan, block, space->prefix);
    if (plan->folds_only) {
        advance(plan, block, space->prefix, space->total, false);
        if (job->totals && ticket == state->blocks - 1) {
            read_prefix(plan, space, block, space->stages[0]);
            narrow(plan, job->totals, space->stages[0], 1);
        }
    } else {
        write_block(plan, space, block, ticket == 0);
    }
    if (job->checked && ticket == state->blocks - 1)
        state->audit.total = read_integer(space->prefix, plan->method.type, 0);
}

static const char *item_at(const void *array, int64_t index, size_t bytes)
{
    return array ? (const char *)array + index * bytes : NULL;
}

/* While a block is scanned, the thread's next one is fetched, and so is this one's output. */
static void plan_traffic(const scan_state *state, scan_block *block, int64_t next, lookahead *ahead)
{
    const scan_job *job = state->plan.job;
    if (job->columns > 1 || job->n * job->out_bytes < CPU_FETCH_BYTES)
        return;
    block->run.ahead = ahead;
    block->run.stream =
        !block->staged && job->out != job->in && job->n * job->out_bytes >= CPU_STREAM_BYTES;
    ahead->count = 0;
    if (!block->run.stream && job->out != job->in)
        look_ahead_to(ahead, item_at(job->out, block->items.begin, job->out_bytes), job->out_bytes);
    if (next >= state->blocks)
        return;
    int64_t first = block_of(state, next).items.begin;
    size_t key_bytes = type_bytes(job->segments.type);
    look_ahead_to(ahead, item_at(job->in, first, job->in_bytes), job->in_bytes);
    look_ahead_to(ahead, item_at(job->decay, first, job->out_bytes), job->out_bytes);
    look_ahead_to(ahead, item_at(job->segments.keys, first, key_bytes), key_bytes);
}

static scan_space space_of(const scan_state *state, int worker)
{
    arena own = {.base = state->spaces.base + worker * state->space_bytes};
    assert(own.base);
    scan_space space = lay_out_space(&own, &state->plan);
    if (state->plan.bare)
        set_origin(&state->plan, space.prefix);
    return space;
}

static void scan_blocks(void *context, int worker, int64_t turn)
{
    (void)turn;
    scan_state *state = context;
    const scan_plan *plan = &state->plan;
    scan_space space = space_of(state, worker);
    for (int64_t ticket = state->next_ticket++, known = 0, next; ticket < state->blocks;
         known = ticket + 1, ticket = next) {
        scan_block block = block_of(state, ticket);
        bool awaited = state->threads > 1 && (ticket + 1) % state->band_blocks != 0;
        open_block(state, &space, &block, ticket);
        if (plan->method.serial)
            scan_serially(plan->method.serial, &block, space.total);
        else if (awaited || plan->folds_only)
            plan->method.vector->fold(&block.run, space.total);
        if (awaited)
            publish(state, &block, ticket, space.total);
        if (block.run.lead > 0)
            look_back(state, &block, known, ticket, space.prefix);
        next = state->next_ticket++;
        lookahead ahead;
        plan_traffic(state, &block, next, &ahead);
        finish_block(state, &space, &block, ticket);
    }
}

/* For a bare array that the threads' caches hold. Each thread folds all of its share and then scans
 * it, so it waits only once, and meets the same items as in a parallel loop before or after. */
static void scan_share(void *context, int worker, int64_t share)
{
    scan_state *state = context;
    scan_space space = space_of(state, worker);
    int64_t first = state->blocks * share / state->threads;
    int64_t end = state->blocks * (share + 1) / state->threads;
    for (int64_t ticket = first; ticket < end && end < state->blocks; ticket++) {
        scan_block block = block_of(state, ticket);
        load_block(&state->plan, &space, &block);
        state->plan.method.vector->fold(&block.run, space.total);
        publish(state, &block, ticket, space.total);
    }
    for (int64_t ticket = first; ticket < end; ticket++) {
        scan_block block = block_of(state, ticket);
        open_block(state, &space, &block, ticket);
        look_back(state, &block, ticket == first ? 0 : ticket, ticket, space.prefix);
        finish_block(state, &space, &block, ticket);
    }
}

static bool fits_caches(const scan_state *state)
{
    return state->threads > 1 && state->plan.bare && state->plan.reads_directly &&
           !state->plan.folds_only && state->blocks <= (int64_t)state->threads * CPU_SHARE_BLOCKS;
}

/* The total of an empty segment is its initial value, if it has one. */
static void total_empty_segments(void *context, int worker, int64_t chunk)
{
    (void)worker;
    const scan_plan *plan = context;
    const scan_job *job = plan->job;
    int64_t end = usw_min((chunk + 1) * CPU_CHECK_ITEMS, job->segments.count);
    const usw_segments segments = job->segments;
    for (int64_t index = chunk * CPU_CHECK_ITEMS; index < end; index++) {
        int64_t begin = segment_begin(&segments, index);
        if (begin < plan->cut.all.end && begin < segment_begin(&segments, index + 1))
            continue;
        for (int64_t column = 0; column < job->columns; column++) {
            size_t at = (index * job->columns + column) * job->out_bytes;
            memmove((char *)job->totals + at,
                    job->inits ? (const unsigned char *)job->inits + at : job->init,
                    job->out_bytes);
        }
    }
}

static usw_status run_scan(scan_state *state)
{
    scan_plan *plan = &state->plan;
    const scan_job *job = plan->job;
    TRY(check_cuts(&plan->cut, job->checked ? CALL_OFFSETS : CALL_SCAN, job->n, job->live,
                   state->threads));
    item_range all = plan->cut.all;
    state->band_blocks = usw_div_ceil(all.end - all.begin, (int64_t)plan->block_rows);
    state->blocks = state->band_blocks * count_bands(plan);
    if (state->blocks <= 1)
        state->threads = 1;
    atomic_init(&state->next_ticket, 0);
    state->audit = (counts_audit){.first_negative = INT64_MAX, .first_overflow = INT64_MAX};

    if (state->threads > 1)
        for (int64_t slot = 0; slot < state->blocks - count_bands(plan); slot++)
            atomic_init(flag_of(state, state->slots + slot * state->slot_bytes), 0);
    if (overwrites_keys(job))
        for (int64_t ticket = 0; ticket < state->blocks; ticket++) {
            scan_block block = block_of(state, ticket);
            state->key_borders[ticket] = keys_differ_before(plan, &block);
        }
    if (job->totals && (job->inits || job->has_init || !job->custom))
        share_out(state->threads, usw_div_ceil(job->segments.count, CPU_CHECK_ITEMS),
                  total_empty_segments, plan);
    share_out(state->threads, state->threads, fits_caches(state) ? scan_share : scan_blocks, state);

    if (job->checked)
        TRY(finish_offsets(&state->audit, plan));
    return fail_with(&plan->cut.bad_live);
}

/* One block that needs nothing but its leaf is so quick that scratch and tickets would show. */
static bool scan_at_once(const scan_plan *plan)
{
    const scan_job *job = plan->job;
    if (!plan->bare || !plan->reads_directly || !plan->writes_directly || !job->out ||
        job->checked || job->live.at || job->n == 0 || job->n > (int64_t)plan->block_rows)
        return false;
    alignas(CACHE_LINE) char prefix[CACHE_LINE];
    set_origin(plan, prefix);
    scan_run run = blank_run(plan, job->n, 1);
    run.in = job->in;
    run.out = job->out;
    plan->method.vector->scan(&run, prefix);
    if (job->exclusive)
        memcpy(job->out, plan->init, job->out_bytes);
    return true;
}

usw_status cpu_scan(int threads, const scan_job *job)
{
    const isa_kernels *kernels = chosen_kernels();
    if (!kernels)
        return refuse_isa_setting();
    TRY(check_cpu_loops(job));
    scan_state state;
    scan_plan *plan = &state.plan;
    plan_scan(plan, kernels, job);
    widen_start(plan, plan->init, plan->bare && job->inits ? job->inits : job->init, 1);
    if (scan_at_once(plan))
        return USW_OK;

    state.threads = is_worth_threads(plan) ? threads_usable(threads) : 1;
    arena scratch;
    own_scratch *own;
    TRY(borrow_scratch(job->scratch, measure_scan(&state), &scratch, &own));
    lay_out_scan(&scratch, &state);
    usw_status status = run_scan(&state);
    return_scratch(own);
    return status;
}
