/* Combines the values of the runs that a compaction has found, whose heads it left in a rank
 * directory. No run is empty, so equal stretches of items are equal work. A warp goes through its
 * stretch in batches, with a segmented scan (Blelloch, 1990): each lane folds a few items, learns
 * what the lanes below hand on, and folds them again, listing the runs that end. The warp then
 * writes the list. Only the run that began before the stretch must wait, for the earlier warps and
 * blocks. */
#ifndef UPSWEEP_CUDA_REDUCE_RUNS_H
#define UPSWEEP_CUDA_REDUCE_RUNS_H

#include "cuda/reduce/share.h"

#include "cuda/block/block_sum.h"
#include "cuda/block/hints.h"
#include "cuda/reduce/flags.h"

enum { LANE_ITEMS = REDUCE_LANE_ITEMS(sizeof(item)), BATCH_ITEMS = LANE_ITEMS * WARP };

typedef struct {
    item ended[REDUCE_WARPS][BATCH_ITEMS];
    tile_ticket ticket;
    int64_t
        entering_run[REDUCE_WARPS]; /* one that ends in a warp's stretch but began before, or -1 */
    item entering[REDUCE_WARPS];    /* its items there */
    carry leaving[REDUCE_WARPS];
} runs_notes;
static_assert(sizeof(runs_notes) <= REDUCE_RUNS_BYTES(sizeof(item)), "the notes must fit");

typedef struct {
    number of_item[LANE_ITEMS];
} lane_values;

/* This lane's values in the batch at `row`. Past the array's end it loads the last value. `type` is
 * a constant. Converting any type takes much code, so that loop stays rolled and fills `spare`. */
DEVICE lane_values load_lane_as(const reduce_args *args, int64_t row, lane_values *spare,
                                usw_type type)
{
    enum { VECTORS = sizeof(lane_values) / sizeof(vector16) };
    uint32_t bytes = (uint32_t)bytes_read_as(args, type), own = (uint32_t)lane_index() * LANE_ITEMS;
    uint32_t last = (uint32_t)usw_min(args->cut.source.n - row, BATCH_ITEMS) - 1;
    const char *first = pinned_pointer(args->in + row * bytes);
    lane_values values;
    bool in_vectors =
        IS_CHEAP || (STATE_TYPE == USW_NO_TYPE && sizeof values % sizeof(vector16) == 0);
#ifdef USER_RUNS
    /* A C++ caller's iterator is read across the lanes, and `spare` turns that round. */
    if (USER_MAP) {
        UNROLL for (uint32_t i = 0; i < LANE_ITEMS; i++)
        {
            values.of_item[i] = user_load(row + usw_min(i * WARP + lane_index(), last));
        }
        UNROLL for (int i = 0; i < LANE_ITEMS; i++)
        {
            ((number *)(void *)(spare - lane_index()))[i * WARP + lane_index()] = values.of_item[i];
        }
        sync_warp();
        return *spare;
    }
#endif
    if (type != STATE_TYPE && type == USW_NO_TYPE) {
        NO_UNROLL for (uint32_t i = 0; i < LANE_ITEMS && HAS_GENERAL_LOOP; i++)
        {
            spare->of_item[i] =
                read_number(args, first + (uint64_t)usw_min(own + i, last) * bytes, type);
        }
        return *spare;
    }
    if (in_vectors && type == STATE_TYPE && last == BATCH_ITEMS - 1 && !skew_of(args->in)) {
        UNROLL for (int i = 0; i < VECTORS; i++)
        {
            vector16 vector = ((const vector16 *)(const void *)first)[lane_index() * VECTORS + i];
            memcpy((char *)&values + i * sizeof vector, &vector, sizeof vector);
        }
        return values;
    }
    UNROLL for (uint32_t i = 0; i < LANE_ITEMS; i++)
    {
        values.of_item[i] =
            read_number(args, first + (uint64_t)usw_min(own + i, last) * bytes, type);
    }
    return values;
}

DEVICE lane_values load_lane(const reduce_args *args, int64_t row, lane_values *spare)
{
#define LOOP(type) load_lane_as(args, row, spare, type)
    RETURN_LOOP_FOR_TYPE(LOOP(USW_NO_TYPE));
#undef LOOP
}

/* An address among this lane's values in the batch at `row`, which starts within the array. */
DEVICE const char *values_of_lane(const reduce_args *args, int64_t row)
{
    return args->in +
           usw_min(row + lane_index() * LANE_ITEMS, args->cut.source.n - 1) * args->value_bytes;
}

/* A bit for each of a lane's items that is the first of its run, and for each that is the last. */
typedef struct {
    uint32_t heads, tails;
} lane_flags;

/* An item outside the extent is a head, so it is never combined with another, but is no tail. */
DEVICE lane_flags load_flags(const reduce_args *args, item_extent all, int64_t row)
{
    int64_t own = row + lane_index() * LANE_ITEMS;
    uint32_t heads, inside = UINT32_MAX;
    if (row < all.begin || row + BATCH_ITEMS + RANK_ITEMS >= all.end) {
        inside = first_bits((int)usw_max(usw_min(all.end - own, WARP), 0)) &
                 ~first_bits((int)usw_max(usw_min(all.begin - own, WARP), 0));
        heads = flags_from_item(&args->runs, own, true, all.end) | ~inside;
    } else {
        heads = flags_from_item(&args->runs, own, false, all.end);
    }
    lane_flags flags = {heads & first_bits(LANE_ITEMS),
                        heads >> 1 & inside & first_bits(LANE_ITEMS)};
    return flags;
}

/* Lists the totals of the runs that end in a batch from `list` on, which is this lane's place.
 * `earlier` is what enters the batch, and the result is what leaves it. */
DEVICE carry fold_batch(const reduce_args *args, carry earlier, lane_values values,
                        lane_flags flags, item *list)
{
    item own = item_at_row(args, values.of_item[0], 0);
    UNROLL for (int i = 1; i < LANE_ITEMS; i++)
    {
        item next = item_at_row(args, values.of_item[i], 0);
        own = flags.heads & 1U << i ? next : combine(own, next);
    }
    uint32_t heads = warp_ballot(flags.heads != 0), below = heads & lanes_below(lane_index());
    own = scan_by_doubling(own, last_bit(heads & lanes_below(lane_index() + 1)), WARP, WARP);
    carry sum = carry_of(item_below(own, 1), below != 0);
    sum = lane_index() ? join(earlier, sum) : earlier;
    UNROLL for (int i = 0; i < LANE_ITEMS; i++)
    {
        sum = join(sum, carry_of(item_at_row(args, values.of_item[i], 0), flags.heads >> i & 1));
        if (flags.tails >> i & 1)
            *list++ = sum.value;
    }
    return carry_of(item_in_lane(sum.value, WARP - 1), earlier.head | (heads != 0));
}

/* Writes the runs that begin and end in the stretch from `row` on, and returns what leaves it. */
DEVICE carry fold_stretch(const reduce_args *args, runs_notes *notes, int64_t row)
{
    /* The first batch and all the flags are on their way while the summary is read. */
#ifdef USER_RUNS
    if (lane_index() == 0)
        user_prefetch(row, (int)usw_min(args->cut.source.n - row, args->tiling.rows));
#else
    prefetch_into_l1(values_of_lane(args, row));
#endif
    int64_t flagged = row + (lane_index() * args->tiling.rows) / WARP;
    prefetch_into_l1(args->runs.entries +
                     (uint64_t)usw_min(flagged, args->cut.source.n) / RANK_ITEMS);
    rank_summary whole = *args->runs.summary;
    bool is_open =
        !(flags_from_item(&args->runs, row, true, whole.all.end) & 1) && row > whole.all.begin;
    int64_t run = usw_max(rank_of_item(&args->runs, &whole, row + 1) - 1, 0);
    int64_t end = usw_min(row + args->tiling.rows, whole.all.end);
    item *ended = notes->ended[warp_index()];
    for (carry sum = nothing();;) {
        lane_values values = load_lane(args, row, (lane_values *)(void *)ended + lane_index());
        lane_flags flags = load_flags(args, whole.all, row);
        row += BATCH_ITEMS;
        if (!IS_MAPPED && row < end)
            prefetch_line(values_of_lane(args, row));
        uint32_t own = (uint32_t)count_bits(flags.tails), through = warp_prefix_sum(own);
        sync_warp();
        sum = fold_batch(args, sum, values, flags, ended + (through - own));
        int count = (int)usw_min(warp_read(through, WARP - 1), usw_max(args->capacity - run, 0));
        sync_warp();
        if (is_open && count > 0 && lane_index() == 0) {
            notes->entering_run[warp_index()] = run;
            notes->entering[warp_index()] = ended[0];
        }
        NO_UNROLL for (int at = lane_index() + is_open; at < count; at += WARP)
        {
            write_result(args, run + at, run + at, carry_of(ended[at], false));
        }
        if (row >= end)
            return sum;
        sync_warp();
        is_open &= count == 0;
        run += count;
    }
}

/* One warp completes the runs that cross between stretches, each in the lane of the warp where it
 * ends. The block looks back if one began before it, or if its group's total falls to it. */
DEVICE void join_stretches(const reduce_args *args, runs_notes *notes)
{
    int warp = usw_min(lane_index(), REDUCE_WARPS - 1), band = (int)notes->ticket.number;
    carry through = scan_lanes(notes->ended[0], notes->leaving[warp], REDUCE_WARPS);
    carry before = carry_before_lane(through), total = carry_in_lane(through, REDUCE_WARPS - 1);
    int64_t run = notes->entering_run[warp];
    bool writes = lane_index() == warp && run >= 0;
    if (args->states.words) {
        chain links = chain_of(&args->states, 0, band, notes->ticket.epoch);
        if (lane_index() == 0)
            publish_tile(&links, total);
        if (warp_ballot(writes && !before.head) ||
            (!total.head && band % GROUP_TILES == GROUP_TILES - 1)) {
            carry earlier = prefix_before(notes->ended[0], &links, total);
            before = writes ? join(earlier, before) : before;
        }
    }
    if (writes)
        write_result(args, run, run, carry_of(combine(before.value, notes->entering[warp]), false));
}

#if !INDEXED && (!defined USER_MAP || defined USER_RUNS)
KERNEL(reduce_runs, reduce_args, REDUCE_THREADS, REDUCE_BLOCKS_PER_SM(sizeof(item), false))
{
    /* The common operators have a module for one column, which is the one that runs get. */
    if (IS_COMMON && COLUMNS)
        return;
    runs_notes *notes = (runs_notes *)shared_memory();
    warm_arguments(args, sizeof *args, REDUCE_WARPS,
                   (uint32_t *)(void *)notes->ended[warp_index()]);
    if (lane_index() == 0)
        notes->entering_run[warp_index()] = -1;
    tile_ticket ticket = take_turn(&args->states, args->draws_early, &notes->ticket);
    int64_t row = ((int64_t)ticket.number * REDUCE_WARPS + warp_index()) * args->tiling.rows;
    await_previous_kernel();
    carry leaving =
        row < args->cut.source.n ? fold_stretch(args, notes, row) : carry_of(neutral(), true);
    if (lane_index() == 0)
        notes->leaving[warp_index()] = leaving;
    sync_block();
    if (warp_index() == 0)
        join_stretches(args, notes);
    end_turn(&args->states, ticket);
}
#endif

#endif
