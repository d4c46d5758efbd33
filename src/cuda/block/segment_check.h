/* Checks offsets or ranges and turns them into a tile's flags, in the kernel that uses them. There
 * are fewer than 2^31 items and segments. Each block of the launch checks a share: of offsets an
 * equal part, and of ranges those in its own tile. See approvals.h.
 *
 * Marking comes before the other shares are known to be good, so it is safe whatever they hold. */
#ifndef UPSWEEP_CUDA_BLOCK_SEGMENT_CHECK_H
#define UPSWEEP_CUDA_BLOCK_SEGMENT_CHECK_H

#include "cuda/block/approvals.h"
#include "cuda/block/head_flags.h"
#include "cuda/block/hints.h"
#include "cuda/block/offset_check.h"
#include "cuda/block/range_marks.h"

/* A thread has this many offsets in flight, or this many bytes of each bound of its segments. With
 * more offsets than this to an item, a search for each item beats reading them all. */
enum { CHECKED_AT_ONCE = 4, BOUND_BYTES_AT_ONCE = 32, CROWDED_OFFSETS = 8 };

/* In shared memory. */
typedef struct {
    uint32_t first_bad; /* UINT32_MAX if all is good; exact only in check_missing_shares */
} segment_findings;

/* What a block learns of the offsets. */
typedef struct {
    bool good;           /* its own share is */
    uint32_t begin, end; /* the first and the last offset */
} offset_summary;

/* A thread's part of a list of segments, of which the block's threads take one each in turn. */
typedef struct {
    const char *begin, *end; /* the bounds of its first */
    int left;                /* in the whole list, from that one on */
} own_segments;

/* The flags are forward ones, of the block's tile. `firsts` and `lasts` are as many words, for
 * ranges. Each of those arrays starts as zeros, and `findings` as open_findings leaves it. */
typedef struct {
    const segment_source *source;
    head_flags flags;
    uint32_t *firsts, *lasts;
    segment_findings *findings;
    approvals approved; /* no shares if each block checks everything */
    int tile, threads;
    uint32_t count;         /* of live segments */
    uint32_t share_offsets; /* how many offsets make a share */
    range_marks marked;
    own_segments first_reads; /* these two are set by plan_check */
    uint32_t sample;
} segment_check;

DEVICE void open_findings(segment_findings *findings)
{
    findings->first_bad = UINT32_MAX;
}

/* Valid indices fit their low words. A wide one's high word is added to `*high` as bits. */
DEVICE uint32_t read_low_word(const segment_source *source, const void *array, uint32_t at,
                              uint32_t *high)
{
    bool wide = source->type != USW_I32 && source->type != USW_U32;
    const uint32_t *words =
        (const uint32_t *)((const char *)array + (uint64_t)at * (wide ? 8U : 4U));
    *high |= wide ? words[1] : 0;
    return words[0];
}

DEVICE int bytes_of_bound(const segment_source *source)
{
    return source->type == USW_I32 || source->type == USW_U32 ? 4 : 8;
}

/* A negative bound becomes one that is greater than any n. */
DEVICE uint64_t read_bound(const char *at, int bytes)
{
    return bytes == 4 ? *(const uint32_t *)(const void *)at : *(const uint64_t *)(const void *)at;
}

DEVICE own_segments own_part(const segment_check *check, bool by_ranges, uint32_t from, uint32_t to)
{
    const segment_source *source = check->source;
    uint32_t own = usw_min(from + (uint32_t)thread_index(), to);
    uint64_t bytes = (uint64_t)bytes_of_bound(source);
    const char *ends =
        by_ranges ? (const char *)source->ends : (const char *)source->begins + bytes;
    own_segments part = {pinned_pointer((const char *)source->begins + own * bytes),
                         pinned_pointer(ends + own * bytes), (int)pinned(to - own)};
    return part;
}

DEVICE uint32_t start_of_share(const segment_check *check, int share)
{
    return usw_min((uint32_t)share * check->share_offsets, check->count + 1);
}

DEVICE uint32_t sample_spacing(const segment_check *check)
{
    return check->count / (uint32_t)(check->threads - 1) + 1;
}

/* Works out what each thread reads first. That needs no global memory, so it can be done while the
 * previous kernel runs. An offset is checked as the end of the segment before it. */
DEVICE void plan_check(segment_check *check, bool by_ranges)
{
    int share = check->approved.shares ? check->tile : 0;
    uint32_t from = by_ranges ? 0 : usw_max(start_of_share(check, share), 1U) - 1;
    check->first_reads = own_part(check, by_ranges, from,
                                  by_ranges ? check->count : start_of_share(check, share + 1) - 1);
    check->sample = usw_min((uint32_t)thread_index() * sample_spacing(check), check->count);
}

DEVICE void mark_head(const head_flags *flags, uint32_t index)
{
    uint32_t position = index - (uint32_t)flags->first_item;
    if (position < (uint32_t)flags->items)
        atomic_or(flags->words + position / 32, 1U << position % 32);
}

/* Marks items [first, past) of the tile as part of a range. Returns false if one begins there
 * already. */
DEVICE bool mark_part_of_range(const segment_check *check, uint32_t first, uint32_t past)
{
    mark_item(check->lasts, past - 1);
    return !mark_item(check->firsts, first);
}

/* These mark what lies in the tile, and return whether the segment is good as far as they see. */
DEVICE bool take_offsets(const segment_check *check, uint64_t begin, uint64_t end)
{
    mark_head(&check->flags, (uint32_t)begin);
    return (begin <= end) & (end <= (uint32_t)check->source->n);
}

DEVICE bool take_range(const segment_check *check, uint64_t begin, uint64_t end, int bytes)
{
    uint32_t from = (uint32_t)check->flags.first_item, first = usw_max((uint32_t)begin, from);
    uint32_t past = usw_min((uint32_t)end, from + (uint32_t)check->flags.items);
    bool is_outside = bytes == 4
                          ? usw_max((uint32_t)begin, (uint32_t)end) > (uint32_t)check->source->n
                          : usw_max(begin, end) > (uint32_t)check->source->n;
    if (!is_outside & (first >= past))
        return true;
    usw_type type = check->source->type;
    uint64_t sign = (uint64_t)(type == USW_I32 || type == USW_I64) << (8 * bytes - 1);
    if (is_outside)
        return (begin ^ sign) >= (end ^ sign);
    mark_head(&check->flags, (uint32_t)begin);
    return mark_part_of_range(check, first - from, past - from);
}

/* The last two are constants. */
DEVICE bool take_batches(const segment_check *check, own_segments part, bool by_ranges, int bytes)
{
    enum { MOST_BATCH = BOUND_BYTES_AT_ONCE / 4 };
    int batch = BOUND_BYTES_AT_ONCE / bytes, step = check->threads;
    bool good = true;
    NO_UNROLL for (; part.left > 0; part.left -= batch * step)
    {
        uint64_t begins[MOST_BATCH], ends[MOST_BATCH];
        UNROLL for (int i = 0; i < batch; i++)
        {
            begins[i] = i * step < part.left ? read_bound(part.begin + i * step * bytes, bytes) : 0;
            ends[i] = i * step < part.left ? read_bound(part.end + i * step * bytes, bytes) : 0;
        }
        UNROLL for (int i = 0; i < batch && i * step < part.left; i++)
        {
            good &= by_ranges ? take_range(check, begins[i], ends[i], bytes)
                              : take_offsets(check, begins[i], ends[i]);
        }
        part.begin += batch * step * bytes;
        part.end += batch * step * bytes;
    }
    return good;
}

DEVICE bool take_segments(const segment_check *check, own_segments part, bool by_ranges)
{
    return bytes_of_bound(check->source) == 4 ? take_batches(check, part, by_ranges, 4)
                                              : take_batches(check, part, by_ranges, 8);
}

/* Marks the heads of a tile whose offsets need not be those of its share. Each thread has one of
 * some evenly spaced offsets, and those tell the block which stretch holds its tile's. */
DEVICE void mark_near_offsets(const segment_check *check, uint32_t sample, int live_items)
{
    uint32_t first_item = (uint32_t)check->flags.first_item;
    uint32_t before_begin = (uint32_t)sync_block_count(sample < first_item);
    uint32_t before_end =
        (uint32_t)sync_block_count(sample < first_item + (uint32_t)check->flags.items);
    uint32_t from = usw_min((usw_max(before_begin, 1U) - 1) * sample_spacing(check), check->count);
    uint32_t last = usw_min(before_end * sample_spacing(check), check->count);
    if (last - from <= CROWDED_OFFSETS * (uint32_t)check->flags.items) {
        take_segments(check, own_part(check, false, from, last), false);
    } else {
        item_extent items = {first_item, first_item + live_items};
        mark_by_search(&check->flags, check->source, from, last, items,
                       make_team(thread_index(), check->threads));
    }
}

/* The first `live_items` of the tile count. Ends with a barrier. */
DEVICE offset_summary mark_checked_offsets(const segment_check *check, int live_items)
{
    const segment_source *source = check->source;
    bool is_shared = check->approved.shares != 0;
    uint32_t high = 0;
    uint32_t sample = is_shared ? read_low_word(source, source->begins, check->sample, &high) : 0;
    offset_summary found = {true, read_low_word(source, source->begins, 0, &high),
                            read_low_word(source, source->begins, check->count, &high)};
    bool good = take_segments(check, check->first_reads, false);
    if (is_shared)
        mark_near_offsets(check, sample, live_items);
    found.good = !sync_block_any(!good | (high != 0) | (found.end > (uint32_t)source->n));
    if (is_shared && found.good && thread_index() == 0)
        approve(&check->approved, check->tile);
    return found;
}

/* What take_range does for the block's own tile, for any tile, and naming each fault. */
DEVICE void find_bad_ranges(const segment_check *check, int tile)
{
    const segment_source *source = check->source;
    int64_t from = tile * check->flags.items;
    NO_UNROLL for (uint32_t range = (uint32_t)thread_index(); range < check->count;
                   range += (uint32_t)check->threads)
    {
        int64_t begin = read_offset(source, range),
                end = read_index(source->ends, source->type, range);
        int64_t first = usw_max(begin, from), past = usw_min(end, from + check->flags.items);
        if (!index_is_below(begin, end, source->type))
            continue;
        if (begin < 0 || (uint64_t)end > (uint64_t)source->n)
            atomic_min(&check->findings->first_bad, range);
        else if (first < past &&
                 !mark_part_of_range(check, (uint32_t)(first - from), (uint32_t)(past - from)))
            atomic_min(&check->findings->first_bad, OVERLAP_POSITION + (uint32_t)first);
    }
}

/* Takes a tile's marks from global memory, in place of reading every range. */
DEVICE void copy_marks(const segment_check *check, int tile, uint32_t *heads)
{
    const range_marks *marked = &check->marked;
    uint32_t words = (uint32_t)flag_words(check->flags.items), first_word = (uint32_t)tile * words;
    uint32_t own_words = usw_min(words, (uint32_t)check->source->n / 32 + 1 - first_word);
    bool is_first = thread_index() == 0, enters = is_first && marked->entering[tile];
    uint32_t bad = is_first ? ~*marked->first_bad : UINT32_MAX;
    NO_UNROLL for (uint32_t word = (uint32_t)thread_index(); word < own_words;
                   word += (uint32_t)check->threads)
    {
        uint32_t firsts = marked->firsts[first_word + word];
        check->lasts[word] = marked->lasts[first_word + word];
        check->firsts[word] = firsts | (enters && word == 0);
        if (heads)
            heads[word] = firsts;
        if (enters && word == 0 && firsts & 1)
            bad = usw_min(bad, OVERLAP_POSITION + 32 * first_word);
    }
    if (bad < OVERLAP_POSITION + 32 * (first_word + words))
        atomic_min(&check->findings->first_bad, bad);
}

/* Finds the overlaps in a tile, and sets the bits of `inside` unless that is NULL. Each warp counts
 * the edges before its own words itself, which spares a barrier. */
DEVICE void find_overlaps(const segment_check *check, int tile, uint32_t *inside)
{
    int words = flag_words(check->flags.items), counted = lane_index();
    uint32_t earlier = 0;
    NO_UNROLL for (int word = thread_index(); word - lane_index() < words; word += check->threads)
    {
        uint32_t firsts = word < words ? check->firsts[word] : 0;
        uint32_t lasts = word < words ? check->lasts[word] : 0;
        UNROLL_BY(4)
        for (; counted < word; counted += WARP)
            earlier ^= check->firsts[counted] ^ check->lasts[counted];
        int edges = count_bits(warp_ballot(count_bits(earlier) & 1));
        uint32_t covered = inside_ranges(firsts, lasts, &edges);
        if (firsts & ~covered)
            atomic_min(&check->findings->first_bad,
                       OVERLAP_POSITION + (uint32_t)(tile * check->flags.items + 32 * word +
                                                     trailing_zeros(firsts & ~covered)));
        if (inside && word < words)
            inside[word] = covered;
    }
}

/* `inside` gets a bit for each item of the tile that lies in a range. Ends with a barrier, and
 * returns whether the block's share is good. */
DEVICE bool mark_checked_ranges(const segment_check *check, uint32_t *inside)
{
    if (check->marked.firsts)
        copy_marks(check, check->tile, check->flags.words);
    else if (!take_segments(check, check->first_reads, true))
        atomic_min(&check->findings->first_bad, 0);
    sync_block();
    find_overlaps(check, check->tile, inside);
    sync_block();
    bool good = check->findings->first_bad == UINT32_MAX;
    if (check->approved.shares && good && thread_index() == 0)
        approve(&check->approved, check->tile);
    return good;
}

DEVICE void find_bad_offset(const segment_check *check, int share)
{
    NO_UNROLL for (uint32_t at = start_of_share(check, share) + (uint32_t)thread_index();
                   at < start_of_share(check, share + 1); at += (uint32_t)check->threads)
    {
        if (is_bad_offset(check->source, check->source->type, at))
            atomic_min(&check->findings->first_bad, at);
    }
}

/* For a block in doubt: checks, in order, each share that is not approved by now. Returns the first
 * fault in the segments, which is the same for every block. */
DEVICE fault check_missing_shares(const segment_check *check, bool by_ranges)
{
    const segment_source *source = check->source;
    const approvals *approved = &check->approved;
    team all = make_team(thread_index(), check->threads);
    uint32_t bad = UINT32_MAX;
    NO_UNROLL for (int share = 0; share < usw_max(approved->shares, 1) && bad == UINT32_MAX;
                   share++)
    {
        if (sync_block_any(approved->shares && all.thread == 0 &&
                           read_approval(approved, share) == approved->tag))
            continue;
        if (all.thread == 0)
            check->findings->first_bad = UINT32_MAX;
        if (by_ranges) {
            clear_flags(check->firsts, check->flags.items, all);
            clear_flags(check->lasts, check->flags.items, all);
        }
        sync_block();
        if (by_ranges && check->marked.firsts)
            copy_marks(check, share, NULL);
        else if (by_ranges)
            find_bad_ranges(check, share);
        else
            find_bad_offset(check, share);
        sync_block();
        if (by_ranges)
            find_overlaps(check, share, NULL);
        sync_block();
        bad = check->findings->first_bad;
        if (bad == UINT32_MAX && approved->shares && all.thread == 0)
            approve(approved, share);
    }
    fault_kind kind = bad == UINT32_MAX         ? FAULT_NONE
                      : bad >= OVERLAP_POSITION ? FAULT_OVERLAP
                      : by_ranges               ? FAULT_RANGE
                                                : FAULT_OFFSET;
    return fault_in_segments(source, kind, kind == FAULT_NONE ? 0 : bad & ~OVERLAP_POSITION);
}

#endif
