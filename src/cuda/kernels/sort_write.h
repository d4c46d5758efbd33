/* Finds each entry's slot, and writes the tile.
 *
 * Keys that their ranks give back, and one payload of a word or less, are written as the slots are
 * found. Anything else is moved afterwards, a slice of every item at a time. Each array is read
 * whole before any of it is written, so a tile may overwrite its own input. */
#ifndef UPSWEEP_KERNELS_SORT_WRITE_H
#define UPSWEEP_KERNELS_SORT_WRITE_H

#include "cuda/kernels/sort_stage.h"
#include "cuda/kernels/sort_survey.h"

enum { NOT_WRITTEN = 0xffff };

DEVICE bool decodes_keys(const sort_args *args, const tile_job *job, uint32_t found)
{
    return args->keys.at[job->to] && (word)args->order.mask == WORD_MAX &&
           !(found & (FOUND_HIDDEN_KEY | FOUND_GAP));
}

DEVICE bool moves_later(const sort_args *args, const tile_job *job, uint32_t found)
{
    return !args->simple_payload || found & FOUND_GAP ||
           (args->keys.at[job->to] && !decodes_keys(args, job, found));
}

DEVICE const sort_plane *sole_payload(const sort_args *args)
{
    return args->values.bytes ? &args->values : &args->indices;
}

/* The keys are in registers, so the staging area is free. Returns where in it the payload starts,
 * or -1 if none is written on the way. */
DEVICE int stage_payload(const sort_args *args, tile_memory *memory, const tile_job *job,
                         const thread_run *run, uint32_t found)
{
    const sort_plane *payload = sole_payload(args);
    if (!payload->bytes || moves_later(args, job, found))
        return -1;
    const char *staged = KEY_BITS == 32 || payload->bytes == 4
                             ? stage_slice(args, payload, job, run, 0, 4, memory->staging)
                             : stage_slice(args, payload, job, run, 0, 8, memory->staging);
    return (int)((uintptr_t)staged & 15);
}

/* Call before the barrier that publishes the entries. */
DEVICE void end_entries(tile_memory *memory, int count)
{
    if (thread_index() <= RANK_STEP)
        store_entry(&memory->work.entries, padded_count(count) + thread_index(),
                    make_entry(SLOTS, 0, 0));
    if (thread_index() == 0)
        memory->chunks_taken = WARPS - 1;
}

DEVICE int count_less(const entry_list *list, int first, entry mine, int count)
{
    UNROLL for (int i = 0; i < RANK_STEP; i++) count =
        increment_if(count, entry_less(load_entry(list, first + i), mine));
    return count;
}

/* Entries of later bins are greater, so reading past the end of a bin does no harm. */
DEVICE void rank_in_bins(const entry_list *list, const entry mine[CHUNK_ROWS],
                         int slots[CHUNK_ROWS])
{
    int following[CHUNK_ROWS];
    UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
    {
        int start = entry_start(mine[row]);
        slots[row] = count_less(list, start, mine[row], start);
        following[row] = start_in_slot(list, start + RANK_STEP);
    }
    UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
    {
        int start = entry_start(mine[row]);
        NO_UNROLL for (int at = start + RANK_STEP; following[row] == start; at += RANK_STEP)
        {
            slots[row] = count_less(list, at, mine[row], slots[row]);
            following[row] = start_in_slot(list, at + RANK_STEP);
        }
    }
}

DEVICE int take_chunk(tile_memory *memory)
{
    return (int)warp_read(lane_index() == 0 ? atomic_count(&memory->chunks_taken) : 0, 0);
}

/* Warps take chunks of entries as they become free. `payload_bytes` is a constant. */
DEVICE void write_entries(const sort_args *args, tile_memory *memory, const tile_job *job,
                          uint32_t found, const char *payload, int payload_bytes, int chunk)
{
    bool decodes = decodes_keys(args, job, found), records = moves_later(args, job, found);
    const entry_list *list = &memory->work.entries;
    key_decoder decoder = make_decoder((word)args->order.sign, (word)args->order.flip);
    int count = job->count, key_count = decodes ? count : 0;
    word *keys =
        (word *)pinned_pointer(decodes ? args->keys.at[job->to] + job->begin * sizeof(word) : NULL);
    char *payloads =
        payload_bytes ? pinned_pointer(sole_payload(args)->at[job->to] + job->begin * payload_bytes)
                      : NULL;
    NO_UNROLL for (; chunk * CHUNK_ROWS * WARP < count; chunk = take_chunk(memory))
    {
        entry mine[CHUNK_ROWS];
        int slots[CHUNK_ROWS];
        UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
        {
            slots[row] = usw_min((chunk * CHUNK_ROWS + row) * WARP + lane_index(), count);
            mine[row] = load_entry(list, slots[row]);
        }
        if (found & FOUND_FALL)
            rank_in_bins(list, mine, slots);
        UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
        {
            uint32_t slot = (uint32_t)slots[row], position = entry_position(mine[row]);
            word key = decode_key(decoder, entry_rank(mine[row]));

            if (slots[row] < key_count)
                keys[slot] = key;
            if (payload_bytes) {
                uint64_t item =
                    load_slice(payload + pinned(position) * payload_bytes, payload_bytes);

                if (slots[row] < count)
                    store_slice(payloads + (uint64_t)slot * payload_bytes, payload_bytes, item);
            } else if (records && slots[row] < count) {
                ((uint16_t *)memory->staging)[slot] = (uint16_t)position;
            }
        }
    }
}

/* Without FOUND_FALL, each entry is in its slot already. */
DEVICE void write_tile(const sort_args *args, tile_memory *memory, const tile_job *job,
                       uint32_t found, int payload_shift, int first_chunk)
{
    const char *payload = (const char *)memory->staging + usw_max(payload_shift, 0);
    if (payload_shift < 0)
        write_entries(args, memory, job, found, payload, 0, first_chunk);
    else if (KEY_BITS == 32 || sole_payload(args)->bytes == 4)
        write_entries(args, memory, job, found, payload, 4, first_chunk);
    else
        write_entries(args, memory, job, found, payload, 8, first_chunk);
}

DEVICE void move_slice(const sort_args *args, tile_memory *memory, const sort_plane *plane,
                       const tile_job *job, const thread_run *run, uint32_t offset, int bytes)
{
    enum { IN_FLIGHT = 4 };
    const char *staged = stage_slice(args, plane, job, run, offset, bytes, memory->work.slices);
    await_copies();
    sync_block();
    const uint16_t *positions = (const uint16_t *)memory->staging;
    char *to = pinned_pointer(plane->at[job->to] + job->begin * plane->bytes + offset);
    int count = job->count;
    NO_UNROLL for (int first = thread_index(); first < count; first += IN_FLIGHT * SORT_THREADS)
    {
        UNROLL for (int i = 0, slot = first; i < IN_FLIGHT; i++, slot += SORT_THREADS)
        {
            int position = slot < count ? positions[slot] : NOT_WRITTEN;
            uint64_t item = load_slice(staged + usw_min(position, (int)TILE) * bytes, bytes);

            if (position != NOT_WRITTEN)
                store_slice(to + (uint64_t)(uint32_t)slot * plane->bytes, bytes, item);
        }
    }
}

DEVICE void drop_gaps(const sort_args *args, tile_memory *memory, const tile_job *job,
                      const thread_run *run)
{
    int start = run->entering;
    sync_block();
    NO_UNROLL for (int i = 0; i < RUN && run_begin() + i < job->count; i++)
    {
        start = start_at(run, i, start);
        int64_t head = job->begin + start;
        if (!(args->map.first_bits[head >> 5] >> (head & 31) & 1))
            ((uint16_t *)memory->staging)[run_begin() + i] = NOT_WRITTEN;
    }
}

DEVICE void move_the_rest(const sort_args *args, tile_memory *memory, const tile_job *job,
                          const thread_run *run, uint32_t found)
{
    if (found & FOUND_GAP)
        drop_gaps(args, memory, job, run);
    NO_UNROLL for (int which = decodes_keys(args, job, found); which < 3; which++)
    {
        const sort_plane *plane = which == 0   ? &args->keys
                                  : which == 1 ? &args->values
                                               : &args->indices;
        NO_UNROLL for (uint32_t offset = 0; plane->at[job->to] && offset < plane->bytes;
                       offset += plane->slice)
        {
            sync_block();
            switch (plane->slice) {
            case 1: move_slice(args, memory, plane, job, run, offset, 1); break;
            case 2: move_slice(args, memory, plane, job, run, offset, 2); break;
            case 4: move_slice(args, memory, plane, job, run, offset, 4); break;
            default: move_slice(args, memory, plane, job, run, offset, 8);
            }
        }
    }
}

#endif
