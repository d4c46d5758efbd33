/* Writes a tile.
 *
 * Keys that their ranks give back, and one payload of a word or less, are written as the slots are
 * found. Anything else is moved afterwards, a slice of every item at a time. Each array is read
 * whole before any of it is written, so a tile may overwrite its own input. */
#ifndef UPSWEEP_KERNELS_SORT_WRITE_H
#define UPSWEEP_KERNELS_SORT_WRITE_H

#include "cuda/kernels/sort_rank.h"
#include "cuda/kernels/sort_stage.h"
#include "cuda/kernels/sort_survey.h"

enum { NOT_WRITTEN = 0xffff };

DEVICE bool decodes_keys(const tile_job *job, uint32_t found)
{
    return job->to[KEYS] && !(found & (FOUND_HIDDEN_KEY | FOUND_GAP));
}

DEVICE bool moves_later(const sort_args *args, const tile_job *job, uint32_t found)
{
    return args->payload_bytes < 0 || found & FOUND_GAP ||
           (job->to[KEYS] && !decodes_keys(job, found));
}

/* The keys are in registers, so the staging area is free. */
DEVICE void stage_payload(const sort_args *args, tile_memory *memory, const thread_run *run,
                          uint32_t found)
{
    if (moves_later(args, &memory->job, found)) {
        NO_UNROLL for (int plane = VALUES; plane < PLANES; plane++)
            prefetch_plane(args, memory, plane);
    } else if (args->payload_bytes == 4) {
        stage_slice(args, memory, run, args->payload, 4, 0, 4, memory->staging);
    } else if (KEY_BITS == 64 && args->payload_bytes == 8) {
        stage_slice(args, memory, run, args->payload, 8, 0, 8, memory->staging);
    }
}

DEVICE int take_chunk(tile_memory *memory, int lane)
{
    return (int)warp_read(lane == 0 ? atomic_count(&memory->chunks_taken) : 0, 0);
}

/* Narrow keys are decoded in a word's high bits. */
DEVICE int bits_below_key(const sort_args *args, bool whole_words)
{
    return whole_words || KEY_BITS == 64 ? 0 : KEY_BITS - 8 * (int)args->planes[KEYS].bytes;
}

DEVICE void write_key(const sort_args *args, bool whole_words, key_decoder decoder, word rank,
                      void *keys, uint32_t slot)
{
    int below = bits_below_key(args, whole_words);
    word key = decode_key(decoder, whole_words ? rank : rank << (below + args->first_bit));
    if (below == 0)
        ((word *)keys)[slot] = key;
    else if (below == 16)
        ((uint16_t *)keys)[slot] = (uint16_t)(key >> 16);
    else
        ((uint8_t *)keys)[slot] = (uint8_t)(key >> 24);
}

/* Warps take chunks of entries as they become free. `payload_bytes` and `whole_words`, which says
 * that a rank has every bit of a word, are constants. */
DEVICE void write_entries(const sort_args *args, tile_memory *memory, uint32_t found,
                          int payload_bytes, bool whole_words, int chunk)
{
    const tile_job *job = &memory->job;
    const entry_list *list = &memory->work.entries;
    int below = bits_below_key(args, whole_words);
    key_decoder decoder = make_decoder((word)args->order.sign << below,
                                       (word)(args->order.flip & args->order.mask) << below);
    int count = job->count, entries = padded_count(count), lane = lane_index();
    int key_count = decodes_keys(job, found) ? count : 0;
    int recorded_count = moves_later(args, job, found) ? count : 0;
    char *keys = pinned_pointer(job->to[KEYS]);
    char *payloads = pinned_pointer(job->to[args->payload]);
    shared_address staged =
        address_in_shared((char *)memory->staging + staging_shift(job, args->payload, true));
    NO_UNROLL for (; chunk * CHUNK_ROWS * WARP < entries; chunk = take_chunk(memory, lane))
    {
        entry mine[CHUNK_ROWS];
        int slots[CHUNK_ROWS];
        UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
        {
            slots[row] = usw_min((chunk * CHUNK_ROWS + row) * WARP + lane, entries);
            mine[row] = load_entry(list, slots[row]);
        }
        if (found & FOUND_CROWDING)
            rank_in_crowded_bins(list, mine, slots);
        else if (found & FOUND_FALL)
            rank_in_sparse_bins(list, entries, mine, slots);
        UNROLL for (int row = 0; row < CHUNK_ROWS; row++)
        {
            uint32_t slot = (uint32_t)slots[row], position = entry_position(mine[row]);
            if (slots[row] < key_count)
                write_key(args, whole_words, decoder, entry_rank(mine[row]), keys, slot);
            if (payload_bytes && slots[row] < count)
                store_slice(
                    payloads + (uint64_t)slot * payload_bytes, payload_bytes,
                    load_slice(shared_pointer(staged + position * payload_bytes), payload_bytes));
            if (!payload_bytes && slots[row] < recorded_count)
                ((uint16_t *)memory->staging)[slot] = (uint16_t)position;
        }
    }
}

DEVICE void write_by_payload(const sort_args *args, tile_memory *memory, uint32_t found,
                             bool whole_words, int first_chunk)
{
    if (args->payload_bytes == 0 || moves_later(args, &memory->job, found))
        write_entries(args, memory, found, 0, whole_words, first_chunk);
    else if (KEY_BITS == 32 || args->payload_bytes == 4)
        write_entries(args, memory, found, 4, whole_words, first_chunk);
    else
        write_entries(args, memory, found, 8, whole_words, first_chunk);
}

/* Without FOUND_FALL, each entry is in its slot already. */
DEVICE void write_tile(const sort_args *args, tile_memory *memory, uint32_t found, int first_chunk)
{
    if ((word)args->order.mask == WORD_MAX)
        write_by_payload(args, memory, found, true, first_chunk);
    else
        write_by_payload(args, memory, found, false, first_chunk);
}

/* A barrier after the tile was written. */
DEVICE void copy_samples(const tile_job *job)
{
    int slot = thread_index() * SAMPLE_SPACING + job->first_sample;
    if (job->samples && slot < job->count)
        job->samples[thread_index()] = ((const word *)job->to[KEYS])[slot];
}

DEVICE void move_slice(const sort_args *args, tile_memory *memory, const thread_run *run, int plane,
                       uint32_t offset, int bytes)
{
    enum { IN_FLIGHT = 4 };
    const tile_job *job = &memory->job;
    uint32_t stride = args->planes[plane].bytes;
    stage_slice(args, memory, run, plane, stride, offset, bytes, memory->work.slices);
    await_copies();
    sync_block();
    const char *staged =
        (const char *)memory->work.slices + staging_shift(job, plane, stride == (uint32_t)bytes);
    const uint16_t *positions = (const uint16_t *)memory->staging;
    char *to = pinned_pointer(job->to[plane] + offset);
    int count = job->count;
    NO_UNROLL for (int first = thread_index(); first < count; first += IN_FLIGHT * SORT_THREADS)
    {
        UNROLL for (int i = 0, slot = first; i < IN_FLIGHT; i++, slot += SORT_THREADS)
        {
            int position = slot < count ? positions[slot] : NOT_WRITTEN;
            uint64_t item = load_slice(staged + usw_min(position, (int)TILE) * bytes, bytes);
            if (position != NOT_WRITTEN)
                store_slice(to + (uint64_t)(uint32_t)slot * stride, bytes, item);
        }
    }
}

DEVICE void drop_gaps(const sort_args *args, tile_memory *memory, const thread_run *run)
{
    int start = run->entering;
    sync_block();
    NO_UNROLL for (int i = 0; i < RUN && run_begin() + i < memory->job.count; i++)
    {
        start = start_at(run, i, start);
        int64_t head = memory->job.begin + start;
        if (!(args->map.first_bits[head >> 5] >> (head & 31) & 1))
            ((uint16_t *)memory->staging)[run_begin() + i] = NOT_WRITTEN;
    }
}

DEVICE void move_the_rest(const sort_args *args, tile_memory *memory, const thread_run *run,
                          uint32_t found)
{
    if (found & FOUND_GAP)
        drop_gaps(args, memory, run);
    NO_UNROLL for (int plane = decodes_keys(&memory->job, found) ? VALUES : KEYS; plane < PLANES;
                   plane++)
    {
        uint32_t bytes = memory->job.to[plane] ? args->planes[plane].bytes : 0,
                 slice = args->planes[plane].slice;
        NO_UNROLL for (uint32_t offset = 0; offset < bytes; offset += slice)
        {
            sync_block();
            switch (slice) {
            case 1: move_slice(args, memory, run, plane, offset, 1); break;
            case 2: move_slice(args, memory, run, plane, offset, 2); break;
            case 4: move_slice(args, memory, run, plane, offset, 4); break;
            default: move_slice(args, memory, run, plane, offset, 8);
            }
        }
    }
}

#endif
