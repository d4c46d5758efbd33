/* Finds where the segments of a tile start. */
#ifndef UPSWEEP_KERNELS_SORT_HEADS_H
#define UPSWEEP_KERNELS_SORT_HEADS_H

#include "cuda/kernels/sort_tile.h"

DEVICE void set_head(uint32_t *heads, int slot)
{
    atomic_or(&heads[slot >> 5], 1U << (slot & 31));
}

/* Nearly all of these segments are empty, so looking each slot up beats reading them. */
DEVICE void search_offsets(const sort_args *args, const tile_job *job, uint32_t *heads)
{
    for (int slot = thread_index(); slot < job->count; slot += SORT_THREADS) {
        int64_t low = job->first_segment, high = job->end_segment;
        while (low < high) {
            int64_t middle = (low + high) / 2;
            if (read_index(args->begins, args->offset_type, middle) < job->begin + slot)
                low = middle + 1;
            else
                high = middle;
        }
        if (read_index(args->begins, args->offset_type, low) == job->begin + slot)
            set_head(heads, slot);
    }
}

/* The offsets are valid and lie within a tile of its start, so their low words are enough. */
DEVICE void mark_offsets(const sort_args *args, const tile_job *job, uint32_t *heads)
{
    enum { IN_FLIGHT = 4 };
    if (job->end_segment - job->first_segment > 16 * TILE) {
        search_offsets(args, job, heads);
        return;
    }
    int words = type_bytes(args->offset_type) / 4;
    int segments = (int)(job->end_segment - job->first_segment);
    const uint32_t *offsets = (const uint32_t *)args->begins + job->first_segment * words;
    for (int first = thread_index(); first < segments; first += IN_FLIGHT * SORT_THREADS) {
        uint32_t slots[IN_FLIGHT];
        UNROLL for (int i = 0; i < IN_FLIGHT; i++)
        {
            int segment = first + i * SORT_THREADS;
            slots[i] = segment < segments ? offsets[segment * words] - (uint32_t)job->begin : TILE;
        }
        UNROLL for (int i = 0; i < IN_FLIGHT; i++)
        {
            if (slots[i] < TILE)
                set_head(heads, (int)slots[i]);
        }
    }
}

DEVICE uint32_t bits_from(const uint32_t *bits, int64_t at)
{
    return (uint32_t)(((uint64_t)bits[(at >> 5) + 1] << 32 | bits[at >> 5]) >> (at & 31));
}

DEVICE uint32_t row_heads(uint32_t length)
{
    uint32_t heads = 0, into = (uint32_t)run_begin() % length;
    for (uint32_t i = into ? length - into : 0; i < RUN; i += length)
        heads |= 1U << i;
    return heads;
}

/* A gap between ranges counts as a segment, which is sorted but never written. */
DEVICE uint32_t range_heads(const segment_map *map, int64_t item)
{
    uint32_t after_last =
        item ? bits_from(map->last_bits, item - 1) : bits_from(map->last_bits, 0) << 1;
    return bits_from(map->first_bits, item) | after_last;
}

DEVICE uint32_t heads_of_run(const sort_args *args, const tile_job *job, const uint32_t *marked)
{
    const uint32_t whole_run = (1U << RUN) - 1;
    int items = job->count - run_begin();
    if (items <= 0)
        return whole_run;
    uint32_t heads = thread_index() == 0;
    if (items < RUN)
        heads |= whole_run << items;
    if (job->packed && args->cut == USW_BY_OFFSETS)
        heads |= bits_from(marked, run_begin());
    else if (job->packed && args->cut == USW_BY_ROWS)
        heads |= row_heads((uint32_t)args->row_length);
    else if (job->packed)
        heads |= range_heads(&args->map, job->begin + run_begin());
    return heads & whole_run;
}

#endif
