/* A small sort by ranges. Every block marks all the ranges in its shared memory, as range_marks.h
 * describes. That shows whether any overlap, and which items of the block's pack lie in a gap. */
#ifndef UPSWEEP_CUDA_SORT_SMALL_RANGES_H
#define UPSWEEP_CUDA_SORT_SMALL_RANGES_H

#include "cuda/sort/small/check.h"
#include "cuda/sort/small/ranking.h"

/* A barrier must follow. */
DEVICE void clear_range_marks(small_memory *memory, int n)
{
    clear_flags(memory->marks, 2 * usw_round_up(n, 32) + 1,
                make_team(thread_index(), SMALL_THREADS));
    if (thread_index() < 4)
        memory->range_edges[thread_index()] = 0;
}

/* Also notes the bounds of the range that enters the window, and of the last that starts in it.
 * Returns false if this thread doubts a range. */
DEVICE bool mark_ranges(const segment_source *source, small_memory *memory,
                        const window_view *window, uint32_t *firsts, uint32_t *lasts)
{
    uint32_t count = (uint32_t)live_segments(source), edges[4] = {0};
    bool good = true;
    UNROLL_BY(CHECKED_AT_ONCE)
    for (uint32_t at = (uint32_t)thread_index(); at < count; at += SMALL_THREADS) {
        uint32_t high = 0, begin = read_low_word(source, source->begins, at, &high);
        uint32_t end = read_low_word(source, source->ends, at, &high);
        bool fits = !high && usw_max(begin, end) <= (uint32_t)source->n;
        good &= fits;
        if (!fits || begin >= end)
            continue;
        mark_item(lasts, end - 1);
        good &= !mark_item(firsts, begin);
        bool is_earlier = (int)begin < window->begin_item;
        if (is_earlier && (int)end > window->begin_item) {
            edges[0] = begin;
            edges[1] = end;
        } else if (!is_earlier && (int)begin < window->end_item) {
            edges[2] = usw_max(edges[2], begin);
            edges[3] = usw_max(edges[3], end);
        }
    }
    UNROLL for (int i = 0; i < 4; i++)
    {
        uint32_t greatest = warp_max(edges[i]);
        if (lane_index() == 0 && greatest)
            atomic_max(&memory->range_edges[i], greatest);
    }
    return good;
}

/* Turns the marks of last items into a bit for each item inside a range. Each warp takes a stretch
 * of the words. Returns false if this thread sees an overlap. */
DEVICE bool fill_ranges(small_memory *memory, const uint32_t *firsts, uint32_t *lasts, int words)
{
    int stretch = usw_div_ceil(words, (int)SMALL_THREADS) * WARP;
    int first = warp_index() * stretch + lane_index();
    uint32_t flips = 0, overlaps = 0;
    NO_UNROLL for (int word = first; word < usw_min(first + stretch, words); word += WARP) flips ^=
        firsts[word] ^ lasts[word];
    int edges = (int)warp_read(block_exclusive_sum(memory->warp_sums, count_bits(flips)), 0);
    NO_UNROLL for (int word = first; word < first + stretch; word += WARP)
    {
        uint32_t starts = word < words ? firsts[word] : 0;
        uint32_t inside = inside_ranges(starts, word < words ? lasts[word] : 0, &edges);
        overlaps |= starts & ~inside;
        if (word < words)
            lasts[word] = inside;
    }
    return !overlaps;
}

/* Sets the window's edges, and its pack's flags. Each item in a gap is a segment of its own.
 * Returns false if nothing may be written. */
DEVICE bool find_ranges(const sort_args *args, small_memory *memory, window_view *window)
{
    const segment_source *source = &args->segments;
    int words = flag_words((int)source->n);
    uint32_t *firsts = memory->marks, *inside = firsts + words;
    item_extent all;
    fault found = find_extent(source, false, &all);
    bool good = mark_ranges(source, memory, window, firsts, inside);
    sync_block();
    good &= fill_ranges(memory, firsts, inside, words);
    good = !sync_block_any(!good);

    const uint32_t *noted = memory->range_edges;
    int origin = noted[1] ? (int)noted[1] : window->begin_item;
    window->edges[0] = noted[1] ? (int)noted[0] : origin;
    window->edges[1] = origin;
    window->edges[2] = noted[3] ? (int)noted[2] : origin;
    window->edges[3] = noted[3] ? (int)noted[3] : origin;
    UNROLL for (int i = 0; i < 4; i++) window->edges[i] = usw_min(window->edges[i], (int)all.end);
    int own = thread_index(), item = origin + 32 * own;
    if (own < SMALL_CAPACITY / 32 && item < window->edges[3]) {
        memory->gaps[own] = ~word_from_bit(inside, item);
        memory->heads[own] = word_from_bit(firsts, item) | memory->gaps[own];
    }
    if (!good) {
        fault first = find_first_fault(source, SMALL_THREADS, firsts, &memory->range_findings);
        found = first.kind != FAULT_NONE ? first : found;
    }
    return accept_or_report(args->faults, found);
}

#endif
