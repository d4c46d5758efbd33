/* Lays valid ranges end to end, by an exclusive sum of their lengths with decoupled look-back (see
 * block/look_back.h). A reduction can then share them out as it does offsets. */
#include "cuda/reduce/args.h"
#include "cuda/reduce/turns.h"

typedef struct {
    tile_ticket ticket;
    carry of_warps[REDUCE_WARPS], of_tiles;
} ranges_notes;

DEVICE item live_length(const segment_source *source, int64_t range, int64_t live)
{
    int64_t begin = read_offset(source, range), end = read_index(source->ends, source->type, range);
    return index_is_below(begin, end, source->type) ? (item)usw_max(usw_min(end, live) - begin, 0)
                                                    : 0;
}

/* The range after the last has the total as its offset. */
DEVICE void lay_tile(const lay_ranges_args *args, ranges_notes *notes, int band)
{
    const segment_source *source = &args->cut.source;
    int64_t count = live_segments(source), live = args->cut.map.validation->all.end;
    int64_t first = ((int64_t)band * REDUCE_THREADS + thread_index()) * REDUCE_RANGES_PER_THREAD;
    item lengths[REDUCE_RANGES_PER_THREAD], own = 0;
    UNROLL for (int i = 0; i < REDUCE_RANGES_PER_THREAD; i++)
    {
        own += lengths[i] = first + i < count ? live_length(source, first + i, live) : 0;
    }
    carry lanes = scan_lanes(NULL, carry_of(own, false), WARP);
    if (lane_index() == WARP - 1)
        notes->of_warps[warp_index()] = lanes;
    sync_block();
    item offset = lanes.value - own, total = 0;
    UNROLL for (int warp = 0; warp < REDUCE_WARPS; warp++)
    {
        offset += warp < warp_index() ? notes->of_warps[warp].value : 0;
        total += notes->of_warps[warp].value;
    }
    if (args->states.words && warp_index() == 0) {
        chain links = chain_of(&args->states, 0, band, notes->ticket.epoch);
        if (lane_index() == 0)
            publish_tile(&links, carry_of(total, band == 0));
        carry before = prefix_before(NULL, &links, carry_of(total, band == 0));
        if (lane_index() == 0)
            notes->of_tiles = before;
    }
    sync_block();
    offset += args->states.words ? notes->of_tiles.value : 0;
    UNROLL for (int i = 0; i < REDUCE_RANGES_PER_THREAD && first + i <= count;
                offset += lengths[i++])
    {
        args->offsets[first + i] = (int64_t)offset;
        if (first + i == count)
            args->validation->all.end = (int64_t)offset;
    }
}

KERNEL(lay_ranges, lay_ranges_args, REDUCE_THREADS, 4)
{
    ranges_notes *notes = (ranges_notes *)shared_memory();
    tile_ticket ticket = take_turn(&args->states, false, &notes->ticket);
    await_previous_kernel();
    uint32_t bad = args->cut.map.validation->bad;
    if (ticket.number == 0 && thread_index() == 0) {
        args->validation->bad = bad;
        args->validation->all.begin = 0;
    }
    if (!bad)
        lay_tile(args, notes, (int)ticket.number);
    end_turn(&args->states, ticket);
}
