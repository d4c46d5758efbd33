/* Brings a tile's keys, or a slice of each of its values or indices, into shared memory. */
#ifndef UPSWEEP_KERNELS_SORT_STAGE_H
#define UPSWEEP_KERNELS_SORT_STAGE_H

#include "cuda/kernels/sort_jobs.h"

/* `bytes` is a constant wherever it is an argument. */
DEVICE uint64_t load_slice(const char *at, int bytes)
{
    switch (bytes) {
    case 1: return *(const uint8_t *)at;
    case 2: return *(const uint16_t *)at;
    case 4: return *(const uint32_t *)at;
    default: return *(const uint64_t *)at;
    }
}

DEVICE void store_slice(char *at, int bytes, uint64_t value)
{
    switch (bytes) {
    case 1: *(uint8_t *)at = (uint8_t)value; break;
    case 2: *(uint16_t *)at = (uint16_t)value; break;
    case 4: *(uint32_t *)at = (uint32_t)value; break;
    default: *(uint64_t *)at = value;
    }
}

/* A warp copies the slots [begin, end), whose slot 0 would be at `origin`. */
DEVICE void stage_slots(const char *origin, uint32_t stride, int bytes, int begin, int end,
                        char *staged)
{
    enum { ROWS = 4 };
    NO_UNROLL for (int slot = begin + lane_index(); slot < end; slot += ROWS * WARP)
    {
        const char *from = origin + (uint64_t)(uint32_t)slot * stride;
        uint64_t narrow[ROWS] = {0};
        UNROLL for (int i = 0; i < ROWS; i++)
        {
            if (i * WARP < end - slot && bytes >= 4)
                copy_async(staged + (slot + i * WARP) * bytes, from + (size_t)i * WARP * stride,
                           bytes);
            else if (i * WARP < end - slot)
                narrow[i] = load_slice(from + (size_t)i * WARP * stride, bytes);
        }
        UNROLL for (int i = 0; i < ROWS; i++)
        {
            if (i * WARP < end - slot && bytes < 4)
                store_slice(staged + (slot + i * WARP) * bytes, bytes, narrow[i]);
        }
    }
}

/* Each warp takes a stretch of slots, and walks along the pieces that fill them. */
DEVICE void stage_pieces(const tile_job *job, const char *from, uint32_t stride, int bytes,
                         char *staged)
{
    int slot = warp_index() * STRIPES * WARP, end = usw_min(slot + STRIPES * WARP, job->count);
    uint32_t passed = 0;
    NO_UNROLL for (int piece = lane_index(); piece < job->pieces; piece += WARP) passed +=
        job->starts[piece + 1] <= slot;
    int piece = (int)warp_sum(passed);
    int64_t run_bytes = (int64_t)job->run_items * stride;
    from += job->source * stride + piece * run_bytes;
    NO_UNROLL for (; slot < end; piece++, from += run_bytes)
    {
        int piece_end = usw_min((int)job->starts[piece + 1], end);
        stage_slots(pinned_pointer(from + (int64_t)job->shifts[piece] * (int32_t)stride), stride,
                    bytes, slot, piece_end, staged);
        slot = piece_end;
    }
}

/* `from` and `staged` share their alignment. The ends that are not whole vectors go by slices. */
DEVICE void stage_stretch(const char *from, int total, int bytes, char *staged)
{
    int begin = usw_min((int)(-(uintptr_t)from & 15), total), end = begin + ((total - begin) & ~15);
    int at = begin + thread_index() * 16;
    UNROLL for (int offset = 0; offset < TILE * bytes; offset += SORT_THREADS * 16)
    {
        if (offset < end - at)
            copy_async(staged + at + offset, from + at + offset, 16);
    }
    if (warp_index() > 0)
        return;
    at = thread_index() * bytes;
    at += at < begin ? 0 : end - begin;
    if (at < total && bytes >= 4)
        copy_async(staged + at, from + at, bytes);
    else if (at < total)
        store_slice(staged + at, bytes, load_slice(from + at, bytes));
}

/* Starts copying whole items, and returns where the first will be. */
DEVICE char *stage_items(const tile_job *job, const char *from, int bytes, vector16 *buffer)
{
    char *staged = (char *)buffer;
    if (job->pieces > 1) {
        stage_pieces(job, from, (uint32_t)bytes, bytes, staged);
        return staged;
    }
    from += piece_origin(job, 0) * bytes;
    staged += (uintptr_t)from & 15;
    stage_stretch(from, job->count * bytes, bytes, staged);
    return staged;
}

DEVICE char *stage_keys(const sort_args *args, const tile_job *job, vector16 *buffer)
{
    const char *from = args->keys.at[job->from];
    if (args->keys.bytes == sizeof(word) || KEY_BITS == 64)
        return stage_items(job, from, sizeof(word), buffer);
    return args->keys.bytes == 2 ? stage_items(job, from, 2, buffer)
                                 : stage_items(job, from, 1, buffer);
}

/* The first pass makes the indices. Later ones move them like values. */
DEVICE char *make_indices(const sort_args *args, const tile_job *job, const thread_run *run,
                          int bytes, vector16 *buffer)
{
    int64_t first = job->begin - (args->local_indices ? job->segment_begin : 0);
    bool restarts = args->local_indices && job->packed;
    uint32_t heads = restarts ? run->heads : 0;
    uint64_t index = (uint64_t)(restarts ? run_begin() - run->entering : first + run_begin());
    if (run->active) {
        UNROLL for (int i = 0; i < RUN; i++, index++)
        {
            index = heads >> i & 1 ? 0 : index;
            store_slice((char *)buffer + (run_begin() + i) * bytes, bytes, index);
        }
    }
    return (char *)buffer;
}

/* The slice at `offset` of each item. */
DEVICE char *stage_slice(const sort_args *args, const sort_plane *plane, const tile_job *job,
                         const thread_run *run, uint32_t offset, int bytes, vector16 *buffer)
{
    const char *from = plane->at[job->from];
    if (bytes >= 4 && !from)
        return make_indices(args, job, run, bytes, buffer);
    if (plane->bytes == (uint32_t)bytes)
        return stage_items(job, from, bytes, buffer);
    stage_pieces(job, from + offset, plane->bytes, bytes, (char *)buffer);
    return (char *)buffer;
}

#endif
