/* Checks a few ranges in one block, which spares the three launches of the segment pass. There are
 * fewer than 2^31 items. Ranges that come in order cannot overlap, and any others are compared in
 * pairs. Two overlap where one begins inside the other. */
#ifndef UPSWEEP_CUDA_REDUCE_FEW_RANGES_H
#define UPSWEEP_CUDA_REDUCE_FEW_RANGES_H

#include "cuda/block/hints.h"
#include "cuda/block/offset_check.h"
#include "cuda/block/range_marks.h"
#include "cuda/reduce/args.h"

typedef struct __attribute__((aligned(8))) {
    uint32_t begin, length;
} short_range;

/* Lists this thread's ranges, and returns the first that leaves the array, or UINT32_MAX. */
DEVICE uint32_t list_ranges(const segment_source *source, int count, short_range *ranges)
{
    uint32_t bad = UINT32_MAX;
    UNROLL for (int first = 0; first < REDUCE_CHECKED_RANGES; first += REDUCE_THREADS)
    {
        int range = usw_min(first + thread_index(), count - 1);
        int64_t begin = read_offset(source, range),
                end = read_index(source->ends, source->type, range);
        bool has_items = index_is_below(begin, end, source->type);
        if (has_items && (begin < 0 || (uint64_t)end > (uint64_t)source->n))
            bad = usw_min(bad, (uint32_t)range);
        /* The begin of an empty one may be anything. */
        short_range listed = {(uint32_t)begin & INT32_MAX,
                              has_items ? (uint32_t)end - (uint32_t)begin : 0};
        ranges[first + thread_index()] = listed;
    }
    return bad;
}

DEVICE bool begins_inside_another(const short_range *ranges, int count, short_range own)
{
    int holders = 0;
    UNROLL_BY(8)
    for (int other = 0; other < count; other++)
        holders = increment_if(holders, own.begin - ranges[other].begin < ranges[other].length);
    return own.length > 0 && holders > 1;
}

/* Every thread calls this, and gets the first fault. The last two are shared memory. */
DEVICE fault check_few_ranges(const segment_source *source, int count, short_range *ranges,
                              uint32_t *first_bad)
{
    uint32_t bad = count ? list_ranges(source, count, ranges) : UINT32_MAX;
    if (thread_index() == 0)
        *first_bad = UINT32_MAX;
    sync_block();
    bool in_doubt = bad != UINT32_MAX;
    NO_UNROLL for (int range = thread_index(); range + 1 < count; range += REDUCE_THREADS)
    {
        in_doubt |= ranges[range].begin + ranges[range].length > ranges[range + 1].begin;
    }
    if (!sync_block_any(in_doubt))
        return make_fault(source, FAULT_NONE, 0, 0);
    NO_UNROLL for (int range = thread_index(); range < count; range += REDUCE_THREADS)
    {
        if (begins_inside_another(ranges, count, ranges[range]))
            bad = usw_min(bad, OVERLAP_POSITION + ranges[range].begin);
    }
    if (bad != UINT32_MAX)
        atomic_min(first_bad, bad);
    sync_block();
    bad = *first_bad;
    return bad == UINT32_MAX
               ? make_fault(source, FAULT_NONE, 0, 0)
               : fault_in_segments(source, bad >= OVERLAP_POSITION ? FAULT_OVERLAP : FAULT_RANGE,
                                   bad & ~OVERLAP_POSITION);
}

#endif
