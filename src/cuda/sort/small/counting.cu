/* The smallest sorts, by comparison counting (Knuth, "The Art of Computer Programming", 5.2). That
 * takes n^2 comparisons for a segment, but they spread over the whole chip with no step between
 * them, and so finish sooner than one block can sort.
 *
 * A block has a window of 32 items, and holds the ordered keys of their segments in shared memory.
 * The invariant: an item moves down one place for each greater key before it in its segment, and up
 * one for each lesser key after it. Equal keys therefore keep their order. The input and the output
 * must be different arrays.
 *
 *     | the window's segments | their ordered keys, or first the marks of a check of ranges | */
#include "algebra/convert.h"
#include "cuda/block/hints.h"
#include "cuda/block/key_word.h"
#include "cuda/block/slice.h"
#include "cuda/sort/args.h"
#include "cuda/sort/small/check.h"

/* Each item has several lanes, which share its comparisons and the slices of its value.
 * Neighbouring lanes have different items, as they then read the same keys, which is quicker. */
enum { ITEM_LANES = COUNTING_THREADS / WARP, WARP_ITEMS = WARP / ITEM_LANES };
enum { VECTOR_KEYS = sizeof(vector16) / sizeof(key_word), KEYS_IN_FLIGHT = 8 };

typedef struct {
    int begin, end;
} key_span;

typedef struct __attribute__((aligned(16))) {
    key_word key[VECTOR_KEYS];
} key_vector;

typedef struct __attribute__((aligned(16))) {
    uint32_t segments[WARP]; /* at a segment's first item in the window: its end, then its begin */
    segment_findings findings;
} counting_memory;
static_assert(sizeof(counting_memory) <= COUNTING_SHARED_BYTES(0, 0), "the keys come after this");

DEVICE int window_begin(void)
{
    return block_index() * WARP;
}

DEVICE int share_of_lane(void)
{
    return lane_index() / WARP_ITEMS;
}

/* Notes the segments that reach the window. Returns whether those that fell to this thread are
 * valid and in rising order, in which case they cannot overlap. */
DEVICE bool note_segments(const segment_source *source, uint32_t count, counting_memory *memory)
{
    uint32_t by_offsets = source->cut == USW_BY_OFFSETS, window = (uint32_t)window_begin();
    const void *ends = by_offsets ? source->begins : source->ends;
    bool in_order = count > 0;
    UNROLL_BY(CHECKED_AT_ONCE)
    for (uint32_t at = (uint32_t)thread_index(); at < count; at += COUNTING_THREADS) {
        uint32_t high = 0, unused = 0, begin = read_low_word(source, source->begins, at, &high);
        uint32_t end = read_low_word(source, ends, at + by_offsets, &high);
        uint32_t previous = at ? read_low_word(source, ends, at + by_offsets - 1, &unused) : 0;
        bool fits = !high && end <= (uint32_t)source->n;
        in_order &= fits && previous <= begin && begin <= end;
        if (fits && usw_max(begin, window) < usw_min(end, window + WARP))
            atomic_swap(&memory->segments[usw_max(begin, window) - window], end << 16 | begin);
    }
    return in_order;
}

/* For segments that are not in rising order, which ranges and padded offsets need not be. */
DEVICE fault check_in_full(const segment_source *source, counting_memory *memory)
{
    item_extent unused;
    if (source->cut == USW_BY_OFFSETS && source->padded)
        return find_run_extent(source, find_rising_run(source), &unused);
    return find_first_fault(source, COUNTING_THREADS, (uint32_t *)(void *)(memory + 1),
                            &memory->findings);
}

/* Each lane gets the segment of one of the window's items, or an empty one if that is not to be
 * sorted. */
DEVICE key_span find_segments(const sort_args *args, counting_memory *memory)
{
    const segment_source *source = &args->segments;
    int item = window_begin() + lane_index();
    key_span segment = {0, 0};
    fault found = make_fault(source, FAULT_NONE, 0, 0);
    if (source->cut == USW_BY_ROWS) {
        segment.begin = (int)usw_round_down((uint32_t)item, (uint32_t)source->length);
        segment.end = segment.begin + (int)source->length;
    } else {
        uint32_t count = (uint32_t)live_segments(source);
        if (sync_block_any(!note_segments(source, count, memory)))
            found = check_in_full(source, memory);
        uint32_t noted = memory->segments[lane_index()];
        uint32_t before = warp_ballot(noted) & lanes_below(lane_index() + 1);
        noted = warp_read(noted, before ? last_bit(before) : 0);
        segment.begin = (int)(noted & 0xffff);
        segment.end = (int)(noted >> 16);
    }
    item_extent all = {0, 0};
    if (found.kind == FAULT_NONE)
        found = find_extent(source, source->covers, &all);
    segment.end = usw_min(segment.end, (int)all.end);
    if (!accept_or_report(args->faults, found) || item >= segment.end)
        segment.begin = segment.end = 0;
    return segment;
}

/* `bytes` is a constant. */
DEVICE void stage_ordered(const sort_args *args, int bytes, key_span span, key_word *staged)
{
    const char *keys = pinned_pointer(args->planes[KEYS].at[IN_INPUT] + span.begin * bytes);
    int count = span.end - span.begin;
    NO_UNROLL for (int first = thread_index(); first < count;
                   first += KEYS_IN_FLIGHT * COUNTING_THREADS)
    {
        key_word read[KEYS_IN_FLIGHT];
        UNROLL for (int i = 0; i < KEYS_IN_FLIGHT; i++) read[i] =
            read_key(keys, bytes, (uint32_t)usw_min(first + i * COUNTING_THREADS, count - 1));
        order_words(&args->order, read, read, KEYS_IN_FLIGHT);
        UNROLL for (int i = 0; i < KEYS_IN_FLIGHT; i++)
        {
            if (first + i * COUNTING_THREADS < count)
                staged[first + i * COUNTING_THREADS] = read[i];
        }
    }
}

/* This lane's share of the keys in [from, to) that are greater than `own`, or less. `greater` is a
 * constant. */
DEVICE int count_keys(const key_word *staged, int from, int to, key_word own, bool greater)
{
    int whole_from = usw_min((from + VECTOR_KEYS - 1) & -VECTOR_KEYS, to);
    int whole_to = usw_max(to & -VECTOR_KEYS, whole_from), share = share_of_lane();
    int counts[VECTOR_KEYS] = {0}, total = 0;
    UNROLL_BY(4)
    for (int at = whole_from + share * VECTOR_KEYS; at < whole_to; at += ITEM_LANES * VECTOR_KEYS) {
        key_vector others = *(const key_vector *)(const void *)(staged + at);
        UNROLL for (int i = 0; i < VECTOR_KEYS; i++) counts[i] =
            increment_if(counts[i], greater ? others.key[i] > own : others.key[i] < own);
    }
    UNROLL for (int i = 0; i < VECTOR_KEYS; i++) total += counts[i];
    NO_UNROLL for (int at = from + share;; at += ITEM_LANES)
    {
        int loose = at < whole_from ? at : at + whole_to - whole_from;
        if (loose >= to)
            return total;
        total += greater ? staged[loose] > own : staged[loose] < own;
    }
}

/* `slice` is a constant. */
DEVICE void move_item(const sort_plane *plane, int slice, int from, int to)
{
    const char *source = plane->at[IN_INPUT] + (uint64_t)(uint32_t)from * plane->bytes;
    char *target = plane->at[IN_OUTPUT] + (uint64_t)(uint32_t)to * plane->bytes;
    NO_UNROLL for (uint32_t at = (uint32_t)(share_of_lane() * slice); at < plane->bytes;
                   at += ITEM_LANES * slice)
        store_slice(target + at, slice, load_slice(source + at, slice));
}

KERNEL(sort_by_counting, sort_args, COUNTING_THREADS, 1)
{
    counting_memory *memory = (counting_memory *)shared_memory();
    key_word *staged = (key_word *)(void *)(memory + 1);
    const sort_plane *keys = &args->planes[KEYS], *values = &args->planes[VALUES];
    const sort_plane *indices = &args->planes[INDICES];
    if (args->segments.cut != USW_BY_ROWS) {
        if (thread_index() < WARP)
            memory->segments[thread_index()] = 0;
        sync_block();
    }
    await_previous_kernel();
    key_span segment = find_segments(args, memory);
    key_span span = {(int)warp_min(segment.end ? (uint32_t)segment.begin : INT32_MAX),
                     (int)warp_max((uint32_t)segment.end)};
    if (span.end == 0)
        return;
    int slot = warp_index() * WARP_ITEMS + lane_index() % WARP_ITEMS, item = window_begin() + slot;
    segment.begin = (int)warp_read((uint32_t)segment.begin, slot);
    segment.end = (int)warp_read((uint32_t)segment.end, slot);
    if (segment.end && values->bytes)
        prefetch_into_l1(values->at[IN_INPUT] + (uint64_t)(uint32_t)item * values->bytes);
    if (KEY_BITS == 64 || keys->bytes == 4)
        stage_ordered(args, sizeof(key_word), span, staged);
    else if (keys->bytes == 2)
        stage_ordered(args, 2, span, staged);
    else
        stage_ordered(args, 1, span, staged);
    sync_block();

    int moves = 0, own = item - span.begin;
    if (segment.end)
        moves = count_keys(staged, own, segment.end - span.begin, staged[own], false) -
                count_keys(staged, segment.begin - span.begin, own, staged[own], true);
    UNROLL for (int distance = WARP_ITEMS; distance < WARP; distance *= 2) moves +=
        (int)warp_read_xor((uint32_t)moves, distance);
    if (!segment.end)
        return;
    if (keys->at[IN_OUTPUT])
        BY_SLICE_SIZE(keys->slice, move_item(keys, SIZE, item, item + moves));
    if (values->bytes)
        BY_SLICE_SIZE(values->slice, move_item(values, SIZE, item, item + moves));
    if (indices->bytes && share_of_lane() == 0)
        write_bits(indices->at[IN_OUTPUT], (int)indices->bytes, item + moves,
                   (uint64_t)(item - (args->local_indices ? segment.begin : 0)));
}
