/* The segment pass: validates offsets or ranges, and maps equal windows of items to them, so that
 * later kernels are balanced by items. For offsets that is a load-balanced search (Baxter, "Modern
 * GPU", 2013). Ranges become two bits an item, which also shows where they overlap.
 *
 * The invariant: every loop ends, and every access is in bounds, whatever the segments hold. So a
 * later kernel need only read the validation result before it trusts the map.
 *
 * Blocks note the least bad position in the stream's control words. The last block to finish turns
 * that into the validation result, and leaves the words as it found them. A position is one word,
 * complemented so that 0 means none, and a range outside the array comes ahead of any overlap:
 *
 *     63         56 55                                  0
 *     | fault_kind | index of the offset, range or item | */
#include "cuda/block/head_flags.h"
#include "cuda/block/last_block.h"
#include "cuda/block/offset_check.h"
#include "cuda/block/range_marks.h"
#include "cuda/segments/map.h"

DEVICE team team_of_blocks(int block, int blocks)
{
    return make_team(block * block_threads() + thread_index(), blocks * block_threads());
}

enum { KIND_SHIFT = 56 };

DEVICE void note_bad(const segment_args *args, fault_kind kind, int64_t index)
{
    if (!args->control) {
        atomic_max(first_bad_mark(&args->map),
                   ~((uint32_t)index + (kind == FAULT_OVERLAP ? OVERLAP_POSITION : 0)));
        return;
    }
    atomic_max64(&args->control->first_bad, ~((uint64_t)kind << KIND_SHIFT | (uint64_t)index));
    leave_news(args->control);
    fence_device();
}

/* A whole warp calls this, with what find_extent gave. `has_news` says that some block has noted a
 * bad position. */
DEVICE void write_validation(const segment_args *args, item_extent all, fault found, bool has_news,
                             bool padded)
{
    segment_validation *validation = args->map.validation;
    static_assert((int)SEGMENT_COUNTERS == (int)WARP, "a lane clears each counter");
    validation->counters[lane_index()] = 0;
    bool trimmed = padded && has_news;
    rising_run run = {0, 0, 0};
    if (trimmed)
        run = find_rising_run(&args->source);
    if (lane_index() != 0)
        return;
    uint64_t first_bad = has_news ? ~atomic_swap64(&args->control->first_bad, 0) : 0;
    if (trimmed) {
        found = find_run_extent(&args->source, run, &all);
    } else if (has_news) {
        found = fault_in_segments(&args->source, (fault_kind)(first_bad >> KIND_SHIFT),
                                  (int64_t)(first_bad & low_bits(KIND_SHIFT)));
        all.begin = all.end = 0;
    }
    if (found.kind != FAULT_NONE)
        report_fault(args->record, found);
    validation->all = all;
    validation->bad = found.kind != FAULT_NONE;
    validation->trimmed = trimmed;
    validation->run = run;
}

DEVICE int64_t index_in_lane(int64_t index, int lane)
{
    uint64_t high = warp_read((uint32_t)((uint64_t)index >> 32), lane);
    return (int64_t)(high << 32 | warp_read((uint32_t)index, lane));
}

/* SEARCH_WAYS neighbouring lanes search together, with a probe each, and every lane of the warp
 * calls this. They look first around where equal lengths would put the answer, and end on bad
 * offsets too. */
DEVICE int64_t first_offset_from(const segment_args *args, usw_type type, int64_t item)
{
    int way = lane_index() % SEARCH_WAYS, first_lane = lane_index() - way;
    int away = way - SEARCH_WAYS / 2, reach = 1 << 4 * usw_max(away, -away) >> 4;
    int64_t probe = (int64_t)((double)item * args->segments_per_item) + (away < 0 ? -reach : reach);
    int64_t low = 0, high = live_segments(&args->source);
    while (warp_ballot(low < high)) {
        bool open = low < high;
        probe = usw_min(usw_max(probe, low), high - 1);
        uint32_t below = warp_ballot(open && read_index(args->source.begins, type, probe) < item);
        int passed = trailing_zeros(~(below >> first_lane) | 1U << SEARCH_WAYS);
        int64_t last_below = index_in_lane(probe, first_lane + usw_max(passed - 1, 0));
        int64_t first_above = index_in_lane(probe, first_lane + usw_min(passed, SEARCH_WAYS - 1));
        low = passed > 0 ? last_below + 1 : low;
        high = open && passed < SEARCH_WAYS ? first_above : high;
        probe = low + (way + 1) * ((high - low + SEARCH_WAYS) / (SEARCH_WAYS + 1)) - 1;
    }
    return low;
}

DEVICE void search_offsets(const segment_args *args, usw_type type, team by)
{
    for (int64_t first = by.thread - lane_index(); first / SEARCH_WAYS <= args->map.windows;
         first += by.threads) {
        int64_t window = usw_min((first + lane_index()) / SEARCH_WAYS, args->map.windows);
        int64_t segment = first_offset_from(args, type, window * args->map.window_items);
        if (lane_index() % SEARCH_WAYS == 0)
            args->map.first_segment[window] = segment;
    }
}

/* The loop has one way out. With a second, ptxas 13.0 has left warps divided at later barriers. */
DEVICE void check_offsets(const segment_args *args, usw_type type, team by)
{
    int64_t bad = INT64_MAX, read[OFFSETS_PER_STEP], count = live_segments(&args->source);
    NO_UNROLL for (int64_t first = by.thread; first <= count;
                   first += (int64_t)by.threads * OFFSETS_PER_STEP) bad =
        usw_min(bad, read_checked_offsets(&args->source, type, count, first, by.threads, read));
    if (bad != INT64_MAX)
        note_bad(args, FAULT_OFFSET, bad);
}

/* `type` is a constant at each call, so that the loads are not behind branches. */
DEVICE void search_or_check_typed(const segment_args *args, usw_type type, bool searches, team by)
{
    if (searches)
        search_offsets(args, type, by);
    else
        check_offsets(args, type, by);
}

DEVICE void search_or_check(const segment_args *args, bool searches, team by)
{
    if (args->source.type == USW_I32)
        search_or_check_typed(args, USW_I32, searches, by);
    else if (args->source.type == USW_U32)
        search_or_check_typed(args, USW_U32, searches, by);
    else
        search_or_check_typed(args, USW_I64, searches, by);
}

/* Marks a range's ends, and the first window that it enters. Returns how many windows it enters
 * after that one, and sets `*next` to the first of those. */
DEVICE uint32_t mark_range(const segment_args *args, int64_t range, uint32_t *next)
{
    int64_t begin = read_index(args->source.begins, args->source.type, range);
    int64_t end = read_index(args->source.ends, args->source.type, range);
    if (!index_is_below(begin, end, args->source.type))
        return 0;
    if (begin < 0 || (uint64_t)end > (uint64_t)args->source.n) {
        note_bad(args, FAULT_RANGE, range);
        return 0;
    }
    const segment_map *map = &args->map;
    int64_t first = begin / map->window_items + 1;
    int64_t last = (end - 1) / map->window_items;
    /* No result is tested until all three are on their way, so they make one trip to memory. */
    uint64_t rival =
        first <= last ? atomic_swap64(&map->entering_range[first], (uint64_t)range + 1) : 0;
    mark_item(map->last_bits, end - 1);
    bool shares_begin = mark_item(map->first_bits, begin);
    if (shares_begin || rival)
        note_bad(args, FAULT_OVERLAP, shares_begin ? begin : first * map->window_items);
    /* Stopping here keeps many copies of one long range from costing their sum. */
    if (first > last || rival)
        return 0;
    *next = (uint32_t)first + 1;
    return (uint32_t)(last - first);
}

DEVICE void mark_all_ranges(const segment_args *args, team by)
{
    int64_t ranges = live_segments(&args->source);
    for (int64_t first = by.thread - lane_index(); first < ranges; first += by.threads) {
        uint32_t next = 0, more = 0;
        if (first + lane_index() < ranges)
            more = mark_range(args, first + lane_index(), &next);
        for (uint32_t lanes = warp_ballot(more); lanes; lanes &= lanes - 1) {
            int owner = trailing_zeros(lanes);
            uint64_t *windows = args->map.entering_range + warp_read(next, owner);
            uint32_t count = warp_read(more, owner);
            for (uint32_t i = (uint32_t)lane_index(); i < count; i += WARP)
                store_relaxed64(&windows[i], (uint64_t)(first + owner) + 1);
        }
    }
}

DEVICE void check_window(const segment_args *args, int64_t window)
{
    const segment_map *map = &args->map;
    int64_t words = map->window_items / 32;
    int64_t end = usw_min((window + 1) * words, (args->source.n + 31) / 32);
    int inside = map->entering_range[window] != 0;
    window_edges edges = {UINT32_MAX, 0, 0};
    int64_t word = window * words + lane_index();
    uint32_t next_firsts = word < end ? map->first_bits[word] : 0;
    uint32_t next_lasts = word < end ? map->last_bits[word] : 0;
    for (; word - lane_index() < end; word += WARP) {
        uint32_t firsts = next_firsts, lasts = next_lasts;
        next_firsts = word + WARP < end ? map->first_bits[word + WARP] : 0;
        next_lasts = word + WARP < end ? map->last_bits[word + WARP] : 0;
        uint32_t covered = inside_ranges(firsts, lasts, &inside);
        if (firsts & ~covered)
            note_bad(args, FAULT_OVERLAP, word * 32 + trailing_zeros(firsts & ~covered));
        uint32_t item = (uint32_t)(word - window * words) * 32;
        if (firsts) {
            edges.first_begin = usw_min(edges.first_begin, item + (uint32_t)trailing_zeros(firsts));
            edges.last_begin = item + 31 - (uint32_t)leading_zeros(firsts);
        }
        if (lasts)
            edges.last_end = item + 32 - (uint32_t)leading_zeros(lasts);
    }
    window_edges all = {warp_min(edges.first_begin), warp_max(edges.last_begin),
                        warp_max(edges.last_end)};
    if (lane_index() == 0)
        map->edges[window] = all;
}

DEVICE void check_all_windows(const segment_args *args, team by)
{
    for (int64_t window = by.thread / WARP; window < args->map.windows; window += by.threads / WARP)
        check_window(args, window);
}

/* Only `first_bad` passes between the blocks, and note_bad has fenced it. One warp counts the block
 * as done while another reads the extent, so that their trips to memory overlap. */
DEVICE void conclude(const segment_args *args, bool padded)
{
    item_extent all = {0, 0};
    fault found = make_fault(&args->source, FAULT_NONE, 0, 0);
    bool last = !args->control, has_news = false;
    sync_block();
    if (thread_index() == 0 && args->control)
        last = finishes_last_with_news(args->control, &has_news);
    if (warp_index() == 1)
        found = find_extent(&args->source, args->source.cut == USW_BY_OFFSETS, &all);
    if (!sync_block_any(last))
        return;
    has_news = sync_block_any(has_news);
    if (warp_index() == 1)
        write_validation(args, all, found, has_news, padded);
}

KERNEL(map_offsets, segment_args, SEGMENT_THREADS, 4)
{
    await_previous_kernel();
    int block = block_index() - args->search_blocks;
    search_or_check(args, block < 0,
                    block < 0 ? team_of_blocks(block_index(), args->search_blocks)
                              : team_of_blocks(block, grid_blocks() - args->search_blocks));
    conclude(args, args->source.padded);
}

/* Rows and whole arrays have only `live` to judge. */
KERNEL(map_rows, segment_args, SEGMENT_THREADS, 1)
{
    await_previous_kernel();
    conclude(args, false);
}

KERNEL(mark_ranges, segment_args, SEGMENT_THREADS, 4)
{
    await_previous_kernel();
    mark_all_ranges(args, team_of_blocks(block_index(), grid_blocks()));
}

KERNEL(check_ranges, segment_args, SEGMENT_THREADS, 4)
{
    await_previous_kernel();
    check_all_windows(args, team_of_blocks(block_index(), grid_blocks()));
    conclude(args, false);
}

/* Every step, for ranges so few that the launches would take longer. */
KERNEL(map_few_ranges, segment_args, FEW_THREADS, 1)
{
    await_previous_kernel();
    team all = team_of_blocks(0, 1);
    for (uint32_t word = (uint32_t)all.thread; word < bytes_of_marks(&args->map) / 4;
         word += FEW_THREADS)
        args->map.first_bits[word] = 0;
    sync_block();
    mark_all_ranges(args, all);
    sync_block();
    check_all_windows(args, all);
    conclude(args, false);
}

/* Keys that a later kernel overwrites, but that each of its tiles must compare with its
 * neighbour's. */
KERNEL(save_edge_keys, edge_key_args, SEGMENT_THREADS, 1)
{
    await_previous_kernel();
    int64_t window = 1 + (int64_t)block_index() * SEGMENT_THREADS + thread_index();
    if (window >= args->windows)
        return;
    const char *from = args->keys + (window * args->window_items - 1) * args->key_bytes;
    for (int i = 0; i < 2 * args->key_bytes; i++)
        args->pairs[2 * window * args->key_bytes + i] = from[i];
}
