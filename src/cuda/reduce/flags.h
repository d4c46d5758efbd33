/* Reads the flags and ranks of a rank directory. */
#ifndef UPSWEEP_CUDA_REDUCE_FLAGS_H
#define UPSWEEP_CUDA_REDUCE_FLAGS_H

#include "cuda/block/bits.h"
#include "cuda/reduce/ranks.h"

/* The first `count` bits, for any count. */
DEVICE uint32_t first_bits(int count)
{
    return count >= 32 ? UINT32_MAX : count > 0 ? (1U << count) - 1 : 0;
}

/* How many flags come before an item. */
DEVICE int64_t rank_of_item(const rank_directory *ranks, const rank_summary *summary, int64_t index)
{
    if (index >= summary->all.end)
        return summary->count;
    rank_entry entry = ranks->entries[(uint64_t)index / RANK_ITEMS];
    uint64_t before = entry.flags & low_bits((int)((uint64_t)index % RANK_ITEMS));
    return entry.rank + count_bits((uint32_t)before) + count_bits((uint32_t)(before >> 32));
}

/* The flags of 32 items from `index` on, of which those from `end` on may be anything. Entries that
 * lie wholly past it were never written. `is_near_end`, a constant, says that one may be met. */
DEVICE uint32_t flags_from_item(const rank_directory *ranks, int64_t index, bool is_near_end,
                                int64_t end)
{
    const rank_entry *entry = ranks->entries + (uint64_t)index / RANK_ITEMS;
    int bit = (int)((uint64_t)index % RANK_ITEMS);
    uint64_t own = !is_near_end || index < end ? entry[0].flags : 0;
    uint64_t next = !is_near_end || index - bit + RANK_ITEMS < end ? entry[1].flags : 0;
    return (uint32_t)(own >> bit | next << 1 << (RANK_ITEMS - 1 - bit));
}

#endif
