/* One thread's run of consecutive rows in shared memory. It is passed over twice: first folded to
 * its total, and then, once the prefix is known, scanned in place. */
#ifndef UPSWEEP_CUDA_SCAN_TILE_RUNS_H
#define UPSWEEP_CUDA_SCAN_TILE_RUNS_H

#include "cuda/scan/stage.h"
#include "cuda/scan/tile/pack.h"
#include "cuda/scan/tile/tile.h"

/* Each way combines the same items in the same order. */
typedef enum {
    RUN_PLAIN,       /* no segment starts in the warp's runs */
    RUN_WITH_HEADS,  /* every segment starts from the same value */
    RUN_WITH_STARTS, /* each has its own */
    RUN_WITH_CARE,   /* and some rows must not be combined */
} run_kind;

typedef struct {
    int from, to; /* positions */
    int column;
    run_kind kind;
    held init;  /* unless has_starts */
    bool opens; /* it starts a whole array, whose one head the light kernel does not flag */
} scan_run;

/* Everything before a run, from the nearest to the farthest. */
typedef struct {
    carry lanes, warps;
    tile_prefix blocks;
} run_prefix;

/* A pass on its way along a run. */
typedef struct {
    carry sum;
    item outer[4];  /* a nested sum's prefixes, which `sum` then leaves out */
    item outermost; /* see adds_init_last */
    held previous;  /* the last inclusive result */
    stage_accumulator accumulator;
    bool writes, exclusive;
    bool shifts; /* the values are inclusive results already */
} cursor;

/* Then the result is exactly the initial value plus the result without one, so a sum that is
 * carried from chunk to chunk, or from machine to machine, does not fall where they meet. */
DEVICE bool adds_init_last(const scan_args *args)
{
    return NESTED && !COLUMNS && is_whole(args) && args->has_init;
}

DEVICE held result_at(const scan_args *args, const cursor *at)
{
    item value = at->sum.value;
    if (NESTED && !at->sum.head) UNROLL
        for (int level = 0; level < 4; level++) {
            value = combine(at->outer[level], value);
        }
    return held_of(NESTED && !COLUMNS && is_whole(args) ? combine(at->outermost, value) : value);
}

DEVICE cursor cursor_after(const scan_args *args, run_prefix before, held init, bool exclusive)
{
    carry levels[4] = {before.lanes, before.warps, before.blocks.tiles, before.blocks.groups};
    cursor at;
    at.sum = nothing();
    at.outermost = adds_init_last(args) ? item_of_init(init) : neutral();
    bool cut_off = false;
    UNROLL for (int level = 0; level < 4; level++)
    {
        at.outer[level] = cut_off ? neutral() : levels[level].value;
        cut_off |= levels[level].head;
        if (!NESTED)
            at.sum = join(levels[level], at.sum);
    }
    at.sum.value = settle(at.sum.value);
    at.previous = result_at(args, &at);
    memset(&at.accumulator, 0, sizeof at.accumulator);
    at.writes = true;
    at.exclusive = exclusive;
    at.shifts = false;
    return at;
}

DEVICE void end_pack(cursor *at)
{
    if (!at->writes)
        at->sum.value = rebalance(at->sum.value);
}

/* Takes in one value, and returns what is to stand in its place. */
DEVICE held advance(const scan_args *args, cursor *at, int position, held value, held decay,
                    bool head, held init)
{
    if (head) {
        bool starts = (ALWAYS_STARTS || args->has_init) && !adds_init_last(args);
        at->sum = starts ? carry_of(restart(at->sum.value, init, at->writes), true) : nothing();
        at->sum.head = true;
        at->previous = init;
    }
    bool is_first = is_empty(at->sum) && !(ALWAYS_STARTS && at->writes);
#ifdef ADJOINT
    /* An inclusive adjoint adds each value before it decays, so no row needs its neighbour's decay.
     */
    if (!args->exclusive) {
        at->sum.value.shift += number_of(value);
        value = 0;
        is_first = false;
    }
    held undecayed = held_of(at->sum.value);
#endif
    at->sum.value = is_first || at->shifts ? begin_with(at->sum.value, value, decay, at->writes)
                                           : extend(at->sum.value, value, decay, at->writes);
    at->sum.empty = false;
    held before = at->previous;
    if (at->writes)
        at->previous = at->shifts ? value : result_at(args, at);
    if (at->writes && !at->shifts) {
        scanned_item done = {position, value, before, at->previous, head};
        stage_item(&at->accumulator, done);
    }
#ifdef ADJOINT
    return undecayed;
#else
    return at->exclusive ? before : at->previous;
#endif
}

/* The head flags from `position` to the end of their word. */
DEVICE uint32_t heads_from(const scan_args *args, const scan_run *run, int position)
{
    return LIGHT && is_whole(args) ? run->opens && position == run->from
                                   : rest_of_word(tile_heads(args), position);
}

DEVICE void pass_by_packs(const scan_args *args, const scan_run *run, cursor *at, run_kind kind,
                          bool reverse)
{
    int row = reverse ? args->tiling.rows - PACK_VALUES - run->from : run->from;
    stored *own = tile_values() + row;
    const stored *own_decay = tile_decay(args) + (shares_decay(args) ? 0 : row),
                 *own_starts = tile_starts(args) + row;
    int position = run->from, step = reverse ? -PACK_VALUES : PACK_VALUES;
    bool reads_starts = kind == RUN_WITH_STARTS && has_starts(args);
    UNROLL_BY(HAS_NEUTRAL && PACK_VALUES <= 4 && !LIGHT ? 2 : 1)
    for (unsigned packs = usw_max((unsigned)args->tiling.run / PACK_VALUES, (unsigned)LIGHT);
         packs > 0; packs--) {
        pack values = read_pack(args, own, reverse), decay = read_pack(args, own_decay, reverse);
        pack starts = reads_starts ? read_pack(args, own_starts, reverse) : values;
        uint32_t heads = kind != RUN_PLAIN ? heads_from(args, run, position) : 0;
        UNROLL for (int i = 0; i < PACK_VALUES; i++)
        {
            values.value[i] = advance(args, at, position + i, values.value[i], decay.value[i],
                                      heads >> i & 1, reads_starts ? starts.value[i] : run->init);
        }
        end_pack(at);
        if (at->writes)
            write_pack(args, own, reverse, values);
        own += step;
        own_decay += shares_decay(args) ? 0 : step;
        own_starts += step;
        position += PACK_VALUES;
    }
}

/* With a cheap operator, choosing direction and result for each value would cost more than the scan
 * itself. So the branches here are alike but for what the compiler knows in each. */
DEVICE void choose_pass_by_packs(const scan_args *args, const scan_run *run, cursor *at,
                                 run_kind kind)
{
    if (!HAS_NEUTRAL) {
        pass_by_packs(args, run, at, kind, args->reverse);
    } else if (args->reverse) {
        pass_by_packs(args, run, at, kind, true);
    } else if (at->exclusive) {
        at->exclusive = true;
        pass_by_packs(args, run, at, kind, false);
    } else {
        at->exclusive = false;
        pass_by_packs(args, run, at, kind, false);
    }
}

DEVICE int first_slot(const scan_args *args, const scan_run *run)
{
    return position_of_row(args, run->from) * tile_width(args) + run->column;
}

DEVICE int slot_step(const scan_args *args)
{
    return is_reverse(args) ? -tile_width(args) : tile_width(args);
}

DEVICE void pass_by_values(const scan_args *args, const scan_tile *tile, const scan_run *run,
                           cursor *at, run_kind kind)
{
    bool careful = kind == RUN_WITH_CARE;
    int slot = first_slot(args, run);
    UNROLL_BY(COLUMNS && (HAS_NEUTRAL || ALWAYS_STARTS) ? 4 : 1)
    for (int position = run->from; position < run->to; position++, slot += slot_step(args)) {
        if (careful && !HAS_NEUTRAL && !row_is_inside(args, tile, position_of_row(args, position)))
            continue;
        bool head = kind != RUN_PLAIN && heads_from(args, run, position) & 1;
        held init =
            careful && head && has_starts(args) ? hold(args, tile_starts(args)[slot]) : run->init;
        held decay = tile_decay(args)[shares_decay(args) ? run->column : slot];
        held result =
            advance(args, at, position, hold(args, tile_values()[slot]), decay, head, init);
        end_pack(at);
        if (at->writes)
            tile_values()[slot] = release(args, result);
    }
}

DEVICE void pass_over_run(const scan_args *args, const scan_tile *tile, const scan_run *run,
                          cursor *at)
{
    if (LIGHT && run->kind == RUN_WITH_HEADS)
        pass_by_packs(args, run, at, RUN_WITH_HEADS, false);
    else if (LIGHT)
        pass_by_values(args, tile, run, at, RUN_WITH_CARE);
    else if (run->kind == RUN_PLAIN && COLUMNS)
        pass_by_values(args, tile, run, at, RUN_PLAIN);
    else if (run->kind == RUN_PLAIN)
        choose_pass_by_packs(args, run, at, RUN_PLAIN);
    else if (run->kind == RUN_WITH_HEADS && !COLUMNS && HAS_NEUTRAL && is_whole(args))
        pass_by_packs(args, run, at, RUN_WITH_HEADS, args->reverse);
    else if (run->kind == RUN_WITH_HEADS && !COLUMNS)
        choose_pass_by_packs(args, run, at, RUN_WITH_HEADS);
    else if (run->kind == RUN_WITH_STARTS && !COLUMNS && has_starts(args))
        pass_by_packs(args, run, at, RUN_WITH_STARTS, args->reverse);
    else
        pass_by_values(args, tile, run, at, RUN_WITH_CARE);
}

/* A run with no row inside counts as a head, so that its value is never combined. */
DEVICE carry fold_run(const scan_args *args, const scan_tile *tile, const scan_run *run)
{
    cursor at;
    at.sum = nothing();
    at.previous = run->init;
    at.writes = at.exclusive = at.shifts = false;
    pass_over_run(args, tile, run, &at);
    return carry_of(at.sum.value, at.sum.head || is_empty(at.sum));
}

/* Makes an inclusive scan exclusive, once the totals have been taken from it. */
DEVICE void shift_run(const scan_args *args, const scan_tile *tile, const scan_run *run,
                      held previous)
{
    cursor at;
    at.sum = nothing();
    at.previous = previous;
    at.writes = at.exclusive = at.shifts = true;
    if (COLUMNS)
        pass_by_values(args, tile, run, &at, RUN_WITH_CARE);
    else
        pass_by_packs(args, run, &at, RUN_WITH_STARTS, is_reverse(args));
}

/* Whether any of the words that hold these positions has a head. One warp calls this. */
DEVICE bool any_heads_near(const scan_args *args, int from, int to)
{
    uint32_t heads = 0;
    NO_UNROLL for (int word = from / 32 + lane_index(); 32 * word < to; word += WARP)
    {
        heads |= tile_heads(args)[word];
    }
    return warp_ballot(heads != 0) != 0;
}

/* A whole array's own initial value is read only where it is used, as `totals` may replace it. */
DEVICE held init_of_run(const scan_args *args, int64_t column, bool has_heads, bool has_rows)
{
    if ((has_heads || adds_init_last(args)) && has_inits(args) && !has_starts(args) && has_rows)
        return hold(args, ((const stored *)args->inits)[column]);
    return hold(args, uniform_init(args));
}

DEVICE scan_run run_of_thread(const scan_args *args, const scan_tile *tile, bool has_gaps)
{
    int width = tile_width(args), length = args->tiling.run, rows = args->tiling.rows;
    scan_run run;
    run.opens = false;
    run.column = thread_index() % width;
    run.from = thread_index() / width * length;
    run.to = COLUMNS ? usw_min(run.from + length, rows) : run.from + length;
    bool has_heads = any_heads_near(args, (int)warp_read((uint32_t)run.from, 0),
                                    (int)warp_read((uint32_t)run.to, WARP - 1));
    if (run.column >= tile->columns)
        run.to = run.from;
    run.init = init_of_run(args, tile->first_column + run.column, has_heads, run.from < run.to);

    bool whole = !has_gaps && tile->to - tile->from == rows;
    if (!HAS_NEUTRAL && !whole)
        run.kind = RUN_WITH_CARE;
    else if (has_heads && has_starts(args))
        run.kind = RUN_WITH_STARTS;
    else if (!has_heads)
        run.kind = RUN_PLAIN;
    else /* one head in the whole array is not worth compiling a loop for */
        run.kind = !HAS_NEUTRAL && is_whole(args) ? RUN_WITH_CARE : RUN_WITH_HEADS;
    return run;
}

#endif
