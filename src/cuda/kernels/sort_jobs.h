/* Describes a block's next job. One warp does it, while the others write the current one. */
#ifndef UPSWEEP_KERNELS_SORT_JOBS_H
#define UPSWEEP_KERNELS_SORT_JOBS_H

#include "cuda/kernels/sort_tile.h"

DEVICE void describe_stretch(tile_job *job, int64_t begin, int count)
{
    job->begin = job->source = begin;
    job->count = count;
    job->pieces = 1;
    job->run_items = job->shifts[0] = job->starts[0] = 0;
    job->starts[1] = (uint16_t)count;
}

DEVICE void describe_pack(const sort_args *args, int64_t end, uint32_t id, tile_job *job)
{
    short_pack pack = {(int64_t)id * args->pack_items, 0, 0, 0};
    if (args->cut == USW_BY_ROWS)
        pack.count = (int)usw_min(args->pack_items, end - pack.begin);
    else
        pack = args->short_packs[id];
    describe_stretch(job, pack.begin, pack.count);
    job->segment_begin = pack.begin;
    job->first_segment = pack.first_segment;
    job->end_segment = pack.end_segment;
    job->packed = true;
    job->from = IN_INPUT;
    job->to = IN_OUTPUT;
}

DEVICE void describe_pieces(const sort_args *args, const run_group *group, uint32_t id,
                            tile_job *job)
{
    const uint32_t *splits = args->splits + (int64_t)id * args->split_stride;
    enum { PER_LANE = (MAX_FAN_IN + WARP - 1) / WARP };
    uint32_t begins[PER_LANE], lengths[PER_LANE], total = 0;
    UNROLL for (int i = 0; i < PER_LANE; i++)
    {
        int run = lane_index() * PER_LANE + i;
        bool exists = run < group->runs;
        begins[i] = exists && group->rank > 0 ? splits[run] : 0;
        lengths[i] = exists && group->rank + TILE < group->items ? splits[args->split_stride + run]
                                                                 : (uint32_t)run_length(group, run);
    }
    UNROLL for (int i = 0; i < PER_LANE; i++) total += lengths[i] -= begins[i];
    uint32_t slot = warp_prefix_sum(total) - total;
    UNROLL for (int i = 0; i < PER_LANE; i++)
    {
        int run = lane_index() * PER_LANE + i;
        if (run < group->runs) {
            job->shifts[run] = (int32_t)(begins[i] - slot);
            slot += lengths[i];
            job->starts[run + 1] = (uint16_t)slot;
        }
    }
    if (lane_index() == 0) {
        job->source = group->begin;
        job->pieces = group->runs;
        job->run_items = group->run_items;
    }
}

DEVICE bool describe_long_tile(const sort_args *args, int64_t end, uint32_t id, tile_job *job)
{
    long_tile tile = find_long_tile(args, end, id);
    if (tile.plan.merges < args->pass)
        return false;
    if (lane_index() == 0) {
        int64_t skipped = (int64_t)tile.tile * TILE;
        describe_stretch(job, tile.begin + skipped,
                         (int)usw_min((int64_t)TILE, tile.length - skipped));
        job->segment_begin = tile.begin;
        job->packed = false;
        job->from = (uint8_t)buffer_after_pass(tile.plan, args->pass - 1);
        job->to = (uint8_t)buffer_after_pass(tile.plan, args->pass);
    }
    if (args->pass > 0) {
        run_group group = group_of_tile(&tile, args->pass);
        describe_pieces(args, &group, id, job);
    }
    return true;
}

/* False if the tile takes no part in this pass. */
DEVICE bool describe_job(const sort_args *args, const pass_work *work, uint32_t id, tile_job *job)
{
    if (id < work->long_tiles)
        return describe_long_tile(args, work->end, id, job);
    if (lane_index() == 0 && id - work->long_tiles < work->short_packs)
        describe_pack(args, work->end, id - work->long_tiles, job);
    else if (lane_index() == 0)
        job->count = 0;
    return true;
}

DEVICE int64_t piece_origin(const tile_job *job, int piece)
{
    return job->source + (int64_t)piece * job->run_items + job->shifts[piece];
}

/* Asks for what the job reads first. */
DEVICE void prefetch_job(const sort_args *args, const tile_job *job)
{
    sync_warp();
    if (job->count == 0)
        return;
    NO_UNROLL for (int piece = lane_index(); piece < job->pieces; piece += WARP)
    {
        int start = job->starts[piece];
        prefetch_l2(args->keys.at[job->from] +
                        (piece_origin(job, piece) + start) * args->keys.bytes,
                    (uint32_t)(job->starts[piece + 1] - start) * args->keys.bytes);
    }
    if (lane_index() == 0 && job->packed && args->cut == USW_BY_OFFSETS) {
        int bytes = type_bytes(args->offset_type);
        prefetch_l2((const char *)args->begins + job->first_segment * bytes,
                    (uint32_t)usw_min(job->end_segment - job->first_segment, (int64_t)TILE) *
                        bytes);
    }
}

#endif
