/* The exact check of offsets or ranges by one block, for when a quicker one has left a doubt. */
#ifndef UPSWEEP_CUDA_SORT_SMALL_CHECK_H
#define UPSWEEP_CUDA_SORT_SMALL_CHECK_H

#include "cuda/block/segment_check.h"

/* `marks` has room for two bits an item, in whole words. Returns the first fault. */
DEVICE fault find_first_fault(const segment_source *source, int threads, uint32_t *marks,
                              segment_findings *findings)
{
    segment_check check;
    memset(&check, 0, sizeof check);
    check.source = source;
    check.flags.items = (int)source->n;
    check.firsts = marks;
    check.lasts = marks + flag_words(check.flags.items);
    check.findings = findings;
    check.threads = threads;
    check.count = (uint32_t)live_segments(source);
    check.share_offsets = check.count + 1;
    return check_missing_shares(&check, source->cut == USW_BY_RANGES);
}

#endif
