/* A small sort in one launch, in which the blocks never talk. Each has a window of the items. It
 * sorts the short segments that start there, and a share of any long one that reaches it.
 *
 * A long segment's sort is a sample sort (Frazer and McKellar, 1970) whose buckets are selected and
 * not scattered. Every block ranks the same samples, and takes two as its thresholds. It reads all
 * the keys, counts those that come before its share, and sorts those within it.
 *
 * The invariant: neighbouring blocks compute the same threshold, so each item is in exactly one
 * share.
 *
 *     | entries, or the positions found | pivots | bin of each slot | bins' starts | head flags |
 */
#define PERSISTENT_KERNEL
#include "algebra/convert.h"
#include "cuda/block/slice.h"
#include "cuda/sort/small/ranges.h"
#include "cuda/sort/small/select.h"
#include "cuda/sort/windows.h"

DEVICE bool find_offsets(const sort_args *args, small_memory *memory, window_view *window)
{
    const segment_source *source = &args->segments;
    const segment_validation *validation = args->map.validation;
    item_extent all, own = {window->begin_item, window->end_item};
    bool valid = true;
    if (validation) {
        all = validation->all;
        valid = !validation->bad;
        window->earliest = validation->trimmed ? validation->run.first : 0;
        window->first = first_segment_of(source, &args->map, block_index());
        window->end = first_segment_of(source, &args->map, block_index() + 1);
    } else if (check_offsets_in_block(source, SMALL_THREADS, own, &memory->findings,
                                      source->padded ? NULL : args->faults, &all)) {
        window->first = usw_min(memory->findings.before_begin, live_segments(source));
        window->end = usw_min(memory->findings.before_end, live_segments(source));
    } else if (source->padded) {
        rising_run run = find_rising_run(source);
        valid = accept_or_report(args->faults, find_run_extent(source, run, &all));
        window->earliest = run.first;
        window->first = first_segment_in_run(source, run, own.begin);
        window->end = first_segment_in_run(source, run, own.end);
    } else {
        valid = false;
    }
    window->live_end = (int)all.end;
    return valid;
}

DEVICE bool find_rows(const sort_args *args, window_view *window)
{
    item_extent all;
    bool valid = accept_or_report(args->faults, find_extent(&args->segments, false, &all));
    window->live_end = (int)all.end;
    window->first = usw_div_ceil(window->begin_item, (int)args->segments.length);
    window->end = usw_div_ceil(window->end_item, (int)args->segments.length);
    return valid;
}

/* Clipped to `live`. */
DEVICE int start_of_segment(const sort_args *args, const window_view *window, int64_t segment)
{
    bool listed = args->segments.cut == USW_BY_OFFSETS;
    return usw_min(
        (int)(listed ? read_offset(&args->segments, segment) : segment * args->segments.length),
        window->live_end);
}

/* Returns false if nothing may be written. */
DEVICE bool find_window(const sort_args *args, small_memory *memory, window_view *window)
{
    int span = block_index() / args->span_windows * args->span_items;
    memset(window, 0, sizeof *window);
    window->begin_item = span + block_index() % args->span_windows * args->window_items;
    window->end_item = usw_min(window->begin_item + args->window_items, span + args->span_items);
    if (args->segments.cut == USW_BY_RANGES)
        return find_ranges(args, memory, window);
    if (!(args->segments.cut == USW_BY_OFFSETS ? find_offsets(args, memory, window)
                                               : find_rows(args, window)))
        return false;
    window->edges[0] = start_of_segment(args, window, usw_max(window->first - 1, window->earliest));
    window->edges[1] = start_of_segment(args, window, window->first);
    window->edges[2] = start_of_segment(args, window, usw_max(window->end - 1, window->first));
    window->edges[3] = start_of_segment(args, window, window->end);
    return true;
}

/* Of offsets or rows. */
DEVICE int64_t packed_segments(const window_view *window)
{
    return window->end - window->first - (window->edges[2] < window->edges[3]);
}

/* What the block ranks next. Positions count from `origin`. */
typedef enum { RANK_PACK, RANK_SAMPLES, RANK_SHARE, RANK_OVERFLOW } small_step;

typedef struct {
    small_step step;
    int origin, length, count;
} small_job;

/* The slots of the segment that holds each of the warp's, from the head flags. */
DEVICE uint32_t segment_around(const uint32_t *heads, int slot, int count)
{
    int own = slot / WARP, lane = lane_index(), begin = 0, end = count;
    NO_UNROLL for (int base = own - WARP; base > -WARP; base -= WARP)
    {
        uint32_t earlier = base + lane >= 0 ? heads[base + lane] : 0;
        begin = (int)warp_max(earlier ? (uint32_t)((base + lane) * WARP + last_bit(earlier)) : 0);
        base = begin ? 0 : base;
    }
    NO_UNROLL for (int base = own + 1; base * WARP < count && end == count; base += WARP)
    {
        uint32_t later = (base + lane) * WARP < count ? heads[base + lane] : 0;
        end = (int)warp_min(
            (uint32_t)(later ? usw_min((base + lane) * WARP + trailing_zeros(later), count)
                             : count));
    }
    uint32_t through = heads[own] & lanes_below(lane + 1), after = heads[own] & ~through;
    return make_bin(through ? own * WARP + last_bit(through) : begin,
                    after ? usw_min(own * WARP + trailing_zeros(after), count) : end);
}

/* Sets the head flags from offsets. Ends with a barrier. */
DEVICE void mark_pack(const segment_source *source, small_memory *memory, const window_view *window,
                      const small_job *job)
{
    int64_t segments = packed_segments(window);
    head_flags flags = {memory->heads, job->origin, job->count, false};
    item_extent items = {job->origin, job->origin + job->count};
    team block = make_team(thread_index(), SMALL_THREADS);
    if (segments > 16 * SMALL_CAPACITY)
        mark_by_search(&flags, source, window->first, window->first + segments, items, block);
    else
        mark_offsets(&flags, source, window->first, (int)segments, 1, block);
    sync_block();
}

DEVICE void find_segments(const sort_args *args, small_memory *memory, const window_view *window,
                          const small_job *job, own_slots *own)
{
    int count = job->count, length = (int)args->segments.length;
    if (args->segments.cut == USW_BY_ROWS) {
        FOR_OWN_SLOTS(i, count)
        own->bins[i] =
            make_bin(slot / length * length, usw_min((slot / length + 1) * length, count));
        return;
    }
    if (args->segments.cut == USW_BY_OFFSETS)
        mark_pack(&args->segments, memory, window, job);
    UNROLL for (int i = 0; i < SMALL_RUN && i * SMALL_THREADS + warp_index() * WARP < count; i++)
        own->bins[i] = segment_around(memory->heads, i * SMALL_THREADS + thread_index(), count);
}

/* Ends with a barrier. */
DEVICE void make_entries(const sort_args *args, small_memory *memory, const window_view *window,
                         const small_job *job, own_slots *own)
{
    const sort_plane *plane = &args->planes[KEYS];
    int positions[SMALL_RUN] = {0};
    key_word keys[SMALL_RUN] = {0};
    FOR_OWN_SLOTS(i, job->count)
    {
        positions[i] = job->step == RANK_PACK ? slot : (int)memory->found[slot];
        keys[i] = read_key(plane->at[IN_INPUT], (int)plane->bytes, job->origin + positions[i]);
        own->bins[i] = make_bin(0, job->count);
    }
    if (job->step == RANK_PACK &&
        (args->segments.cut == USW_BY_RANGES || packed_segments(window) > 1))
        find_segments(args, memory, window, job, own);
    FOR_OWN_SLOTS(i, job->count)
    own->entries[i] = make_entry((own->bins[i] & 0xffff) << START_SHIFT,
                                 order_word(&args->order, true, keys[i]), (uint32_t)positions[i]);
    sync_block();
}

/* In place of the rank of an item that is not to be written. */
#define IN_GAP UINT32_MAX

DEVICE void leave_out_gaps(const small_memory *memory, int count, own_slots *own)
{
    FOR_OWN_SLOTS(i, count)
    {
        if (rest_of_word(memory->gaps, (int)entry_position(own->entries[i])) & 1)
            own->bins[i] = IN_GAP;
    }
}

/* All of a slice is read before any is written, so a pack may overwrite itself. `bytes` is a
 * constant. */
DEVICE void move_slice(const char *from, char *to, uint32_t stride, int bytes, int count,
                       const own_slots *own)
{
    uint64_t slices[SMALL_RUN] = {0};
    FOR_OWN_SLOTS(i, count)
    slices[i] = load_slice(from + (uint64_t)entry_position(own->entries[i]) * stride, bytes);
    sync_block();
    FOR_OWN_SLOTS(i, count)
    {
        if (own->bins[i] != IN_GAP)
            store_slice(to + (uint64_t)own->bins[i] * stride, bytes, slices[i]);
    }
}

/* The item of rank 0 goes to `first`. */
DEVICE void write_items(const sort_args *args, const small_job *job, int first,
                        const own_slots *own)
{
    const sort_plane *indices = &args->planes[INDICES], *values = &args->planes[VALUES];
    FOR_OWN_SLOTS(i, job->count)
    {
        int position = (int)entry_position(own->entries[i]);
        if (values->bytes)
            prefetch_into_l1(values->at[IN_INPUT] +
                             (int64_t)(job->origin + position) * values->bytes);
        if (indices->bytes && own->bins[i] != IN_GAP)
            write_bits(indices->at[IN_OUTPUT], (int)indices->bytes, first + own->bins[i],
                       (uint64_t)(position + (args->local_indices ? -entry_start(own->entries[i])
                                                                  : job->origin)));
    }
    NO_UNROLL for (const sort_plane *plane = args->planes; plane < indices; plane++)
    {
        NO_UNROLL for (uint32_t byte = 0; byte < plane->bytes && plane->at[IN_OUTPUT];
                       byte += plane->slice)
        {
            const char *from = plane->at[IN_INPUT] + (int64_t)job->origin * plane->bytes + byte;
            char *to = plane->at[IN_OUTPUT] + (int64_t)first * plane->bytes + byte;
            BY_SLICE_SIZE(plane->slice, move_slice(from, to, plane->bytes, SIZE, job->count, own));
        }
    }
}

/* The entries of these ranks, if there are any, become the limits. */
DEVICE void publish_limits(threshold *limits, int low, int high, bool is_last, int count,
                           const own_slots *own)
{
    FOR_OWN_SLOTS(i, count)
    {
        threshold at = make_threshold(entry_key(own->entries[i]),
                                      (int)entry_position(own->entries[i]) / CHUNK_ITEMS);
        if ((int)own->bins[i] == low)
            limits[LOW] = at;
        if ((int)own->bins[i] == high)
            limits[HIGH] = limits[is_last ? LAST : HIGH] = at;
    }
}

/* The rank of the sample at which the share of the window from this item on begins. */
DEVICE int sample_at(const small_job *job, int index)
{
    return usw_min(usw_max(index - job->origin, 0), job->length) * job->count / job->length;
}

/* A share that the block cannot hold is cut at the median of what it kept, and done in parts. One
 * loop serves every step, as a kernel this short runs no faster than its code can be fetched. */
DEVICE void run_job(const sort_args *args, small_memory *memory, const window_view *window,
                    small_job job)
{
    threshold *limits = memory->limits;
    for (int below = 0;;) {
        own_slots own;
        memset(&own, 0, sizeof own);
        make_entries(args, memory, window, &job, &own);
        bool is_last =
            limits[HIGH].key == limits[LAST].key && limits[HIGH].chunk == limits[LAST].chunk;
        rank_entries(memory, job.count, (uint32_t)args->seed, &own);
        if (job.step == RANK_SAMPLES) {
            int from = sample_at(&job, window->begin_item);
            publish_limits(limits, from ? from : -1, sample_at(&job, window->end_item), true,
                           job.count, &own);
        } else if (job.step == RANK_OVERFLOW) {
            publish_limits(limits, -1, job.count / 2, false, job.count, &own);
        } else {
            if (job.step == RANK_PACK && args->segments.cut == USW_BY_RANGES)
                leave_out_gaps(memory, job.count, &own);
            write_items(args, &job, job.origin + below, &own);
            if (is_last)
                return;
            if (thread_index() == 0) {
                limits[LOW] = limits[HIGH];
                limits[HIGH] = limits[LAST];
            }
        }
        if (thread_index() == 0)
            memory->found_count = memory->below = 0;
        sync_block();
        select_keys(args, memory,
                    args->planes[KEYS].at[IN_INPUT] + job.origin * args->planes[KEYS].bytes,
                    job.length);
        sync_block();
        below = (int)memory->below;
        job.step = memory->found_count > SMALL_CAPACITY ? RANK_OVERFLOW : RANK_SHARE;
        job.count = usw_min((int)memory->found_count, (int)SMALL_CAPACITY);
    }
}

DEVICE bool is_long(const sort_args *args, int length)
{
    return length > usw_max((int)SHORT_SEGMENT, args->window_items);
}

/* 0 if the segment is short, or the window has no share of it. */
DEVICE int samples_for_share(const sort_args *args, const window_view *window, small_job job)
{
    if (!is_long(args, job.length))
        return 0;
    job.count = usw_min(
        usw_max(WINDOW_SAMPLES * job.length / args->window_items, (int)FEWEST_SMALL_SAMPLES),
        (int)MOST_SMALL_SAMPLES);
    return sample_at(&job, window->begin_item) < sample_at(&job, window->end_item) ? job.count : 0;
}

KERNEL(sort_small, sort_args, SMALL_THREADS, 1)
{
    small_memory *memory = (small_memory *)shared_memory();
    clear_flags(memory->heads, 8 * sizeof memory->heads, make_team(thread_index(), SMALL_THREADS));
    if (thread_index() == 0)
        clear_findings(&memory->findings);
    if (args->segments.cut == USW_BY_RANGES)
        clear_range_marks(memory, (int)args->segments.n);
    sync_block();
    await_previous_kernel();
    window_view found;
    if (!find_window(args, memory, &found))
        return;
    if (!is_long(args, found.edges[3] - found.edges[2]))
        found.edges[2] = found.edges[3];
    if (thread_index() == 0)
        memory->window = found;
    sync_block();
    const window_view *window = &memory->window;
    NO_UNROLL for (int which = 0; which < 3; which++)
    {
        int begin = window->edges[which], length = window->edges[which + 1] - begin;
        small_job job = {which == 1 ? RANK_PACK : RANK_SAMPLES, begin, length, length};
        if (which != 1 && length)
            job.count = samples_for_share(args, window, job);
        if (job.count == 0)
            continue;
        if (thread_index() == 0) {
            memory->limits[LOW] = make_threshold(0, 0);
            memory->limits[HIGH] = memory->limits[LAST] = make_threshold(WORD_MAX, INT32_MAX);
        }
        NO_UNROLL for (int slot = thread_index(); which != 1 && slot < job.count;
                       slot += SMALL_THREADS) memory->found[slot] =
            small_sample(args->seed, job.length, job.count, slot);
        run_job(args, memory, window, job);
        sync_block();
    }
}

/* The blocks of a long segment all read it while others write it, so a sort in place starts with a
 * copy. */
KERNEL(copy_to_spares, sort_args, SMALL_THREADS, 1)
{
    await_previous_kernel();
    NO_UNROLL for (const sort_plane *plane = args->planes; plane < args->planes + INDICES; plane++)
    {
        int64_t bytes =
            plane->at[IN_INPUT] == plane->at[IN_OUTPUT] ? args->segments.n * plane->bytes : 0;
        int64_t step = (int64_t)grid_blocks() * SMALL_THREADS * plane->slice;
        for (int64_t at = (int64_t)(block_index() * SMALL_THREADS + thread_index()) * plane->slice;
             at < bytes; at += step)
            store_slice(plane->at[IN_SPARE] + at, (int)plane->slice,
                        load_slice(plane->at[IN_INPUT] + at, (int)plane->slice));
    }
}
