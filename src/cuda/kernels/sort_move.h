/* Moves keys, values and indices. Each is staged in shared memory in its old order, a slice of
 * every item at a time, and written from there. A tile may therefore overwrite its own input. */
#ifndef UPSWEEP_KERNELS_SORT_MOVE_H
#define UPSWEEP_KERNELS_SORT_MOVE_H

#include "cuda/kernels/sort_tile.h"

/* In this file `bytes` is a constant wherever it is an argument. */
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

DEVICE int64_t piece_origin(const tile_job *job, int piece)
{
    return job->source + (int64_t)piece * job->run_items + job->shifts[piece];
}

DEVICE void prefetch_plane(const sort_plane *plane, const tile_job *job)
{
    int piece = thread_index();
    if (job->count <= 0 || piece >= job->pieces || !plane->at[job->from] || plane->bytes > 64)
        return;
    int start = job->starts[piece];
    prefetch_l2(plane->at[job->from] + (piece_origin(job, piece) + start) * plane->bytes,
                (uint32_t)(job->starts[piece + 1] - start) * plane->bytes);
}

typedef struct {
    int piece, end;
    const char *origin; /* where the piece would have slot 0 */
} piece_walk;

DEVICE const char *walk_to(piece_walk *walk, const tile_job *job, const char *from, uint32_t stride,
                           int slot)
{
    if (slot >= walk->end) {
        NO_UNROLL while (slot >= walk->end) walk->end = job->starts[++walk->piece + 1];
        walk->origin = from + piece_origin(job, walk->piece) * stride;
    }
    return item_address(walk->origin, (uint32_t)slot, stride);
}

/* Each warp takes a stretch of slots, and walks along the pieces that fill them. */
DEVICE void stage_pieces(const tile_job *job, const char *from, uint32_t stride, int bytes,
                         char *staged)
{
    enum { IN_FLIGHT = 4 };
    int slot = warp_index() * STRIPES * WARP, end = usw_min(slot + STRIPES * WARP, job->count);
    uint32_t passed = 0;
    NO_UNROLL for (int piece = lane_index(); piece < job->pieces; piece += WARP) passed +=
        job->starts[piece + 1] <= slot;
    piece_walk walk = {(int)warp_sum(passed) - 1, 0, from};
    slot += lane_index();
    if (bytes >= 4) {
        NO_UNROLL for (; slot < end; slot += WARP)
            copy_async(staged + slot * bytes, walk_to(&walk, job, from, stride, slot), bytes);
        return;
    }
    NO_UNROLL for (; slot < end; slot += IN_FLIGHT * WARP)
    {
        uint64_t items[IN_FLIGHT];
        UNROLL for (int i = 0, at = slot; i < IN_FLIGHT; i++, at += WARP) items[i] =
            at < end ? load_slice(walk_to(&walk, job, from, stride, at), bytes) : 0;
        UNROLL for (int i = 0, at = slot; i < IN_FLIGHT; i++, at += WARP)
        {
            if (at < end)
                store_slice(staged + at * bytes, bytes, items[i]);
        }
    }
}

/* `from` and `staged` share their alignment. The ends that are not whole vectors go by slices. */
DEVICE void stage_stretch(const char *from, int total, int bytes, char *staged)
{
    int begin = usw_min((int)(-(uintptr_t)from & 15), total), end = begin + ((total - begin) & ~15);
    NO_UNROLL for (int at = begin + thread_index() * 16; at < end; at += SORT_THREADS * 16)
        copy_async(staged + at, from + at, 16);
    int at = thread_index() * bytes;
    at += at < begin ? 0 : end - begin;
    if (at < total && bytes >= 4)
        copy_async(staged + at, from + at, bytes);
    else if (at < total)
        store_slice(staged + at, bytes, load_slice(from + at, bytes));
}

DEVICE char *stage_sized(const sort_plane *plane, const tile_job *job, uint32_t offset, int bytes,
                         vector16 *buffer)
{
    const char *from = plane->at[job->from] + offset;
    char *staged = (char *)buffer;
    if (job->pieces == 1 && plane->bytes == (uint32_t)bytes) {
        from += piece_origin(job, 0) * bytes;
        staged += (uintptr_t)from & 15;
        stage_stretch(from, job->count * bytes, bytes, staged);
    } else {
        stage_pieces(job, from, plane->bytes, bytes, staged);
    }
    return staged;
}

/* Starts copying the slice at `offset` of each item, and returns where the first will be. */
DEVICE char *stage(const sort_plane *plane, const tile_job *job, uint32_t offset, vector16 *buffer)
{
    switch (plane->slice) {
    case 1: return stage_sized(plane, job, offset, 1, buffer);
    case 2: return stage_sized(plane, job, offset, 2, buffer);
    case 4: return stage_sized(plane, job, offset, 4, buffer);
    default: return stage_sized(plane, job, offset, 8, buffer);
    }
}

DEVICE void write_sized(const char *staged, const uint32_t moves[STRIPES], char *to,
                        uint32_t stride, int bytes)
{
    UNROLL for (int i = 0; i < STRIPES; i++)
    {
        uint32_t move = unhoisted(moves[i]);
        uint64_t item = load_slice(staged + unhoisted(move & 0xffff) * bytes, bytes);
        char *address = item_address(to, move >> 16, stride);
        if (move != NO_MOVE)
            store_slice(address, bytes, item);
    }
}

DEVICE void write_slice(const sort_plane *plane, const tile_job *job, uint32_t offset,
                        const char *staged, const uint32_t moves[STRIPES])
{
    char *to = plane->at[job->to] + job->begin * plane->bytes + offset;
    switch (plane->slice) {
    case 1: write_sized(staged, moves, to, plane->bytes, 1); break;
    case 2: write_sized(staged, moves, to, plane->bytes, 2); break;
    case 4: write_sized(staged, moves, to, plane->bytes, 4); break;
    default: write_sized(staged, moves, to, plane->bytes, 8);
    }
}

DEVICE void list_segment_starts(const thread_run *run, uint16_t *starts)
{
    int start = run->entering;
    UNROLL for (int i = 0; i < RUN; i++)
    {
        start = start_at(run, i, start);
        if (run->active)
            starts[run_begin() + i] = (uint16_t)start;
    }
    sync_block();
}

DEVICE void drop_gaps(const sort_args *args, const tile_job *job, const uint16_t *starts,
                      uint32_t moves[STRIPES])
{
    UNROLL for (int i = 0; i < STRIPES; i++)
    {
        if (moves[i] == NO_MOVE)
            continue;
        int64_t head = job->begin + starts[moves[i] >> 16];
        if (!(args->map.first_bits[head >> 5] >> (head & 31) & 1))
            moves[i] = NO_MOVE;
    }
}

/* The first pass makes the indices. Later ones move them like values. */
DEVICE void write_indices(const sort_args *args, const tile_job *job, const uint16_t *starts,
                          const uint32_t moves[STRIPES])
{
    char *to = args->indices.at[job->to] + job->begin * args->indices.bytes;
    int64_t first = job->begin - (args->local_indices ? job->segment_begin : 0);
    bool per_segment = args->local_indices && job->packed;
    UNROLL for (int i = 0; i < STRIPES; i++)
    {
        if (moves[i] == NO_MOVE)
            continue;
        uint32_t slot = moves[i] >> 16;
        int64_t index = first + ((moves[i] & 0xffff) - (per_segment ? starts[slot] : 0U));
        if (args->indices.bytes == 4)
            ((uint32_t *)to)[slot] = (uint32_t)index;
        else
            ((int64_t *)to)[slot] = index;
    }
}

/* The work area must be free. Leaves it in use: a barrier follows. */
DEVICE void move_tile(const sort_args *args, tile_memory *memory, const tile_job *job,
                      const thread_run *run, const char *staged_keys, uint32_t moves[STRIPES])
{
    bool has_gaps = job->packed && args->cut == USW_BY_RANGES;
    bool makes_indices = args->indices.bytes && args->pass == 0;
    bool needs_starts = has_gaps || (job->packed && args->local_indices);
    if (needs_starts)
        list_segment_starts(run, memory->work.segment_starts);
    if (has_gaps)
        drop_gaps(args, job, memory->work.segment_starts, moves);
    if (makes_indices)
        write_indices(args, job, memory->work.segment_starts, moves);
    if (needs_starts)
        sync_block();

    /* The keys are written while the first slice arrives. */
    bool keys_left = args->keys.at[job->to] != NULL;
    uint32_t total = args->values.bytes + (makes_indices ? 0 : args->indices.bytes);
    NO_UNROLL for (uint32_t done = 0; keys_left || done < total;)
    {
        bool in_values = done < args->values.bytes;
        const sort_plane *plane = in_values ? &args->values : &args->indices;
        uint32_t offset = in_values ? done : 0;
        if (done)
            sync_block();
        const char *staged = done < total ? stage(plane, job, offset, memory->work.slices) : NULL;
        if (keys_left)
            write_slice(&args->keys, job, 0, staged_keys, moves);
        keys_left = false;
        if (done == total)
            break;
        await_copies();
        sync_block();
        write_slice(plane, job, offset, staged, moves);
        done += plane->slice;
    }
}

#endif
