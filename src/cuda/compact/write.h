/* Writes a tile's share of each output. Threads take consecutive places in the output, and look in
 * the list for what goes there. So writes are coalesced, and the work follows the number kept. */
#ifndef UPSWEEP_CUDA_COMPACT_WRITE_H
#define UPSWEEP_CUDA_COMPACT_WRITE_H

#include "cuda/compact/mark.h"

#include "cuda/block/hints.h"

DEVICE vector16 load_piece(const char *at, int bytes)
{
    uint64_t slice = bytes == 16 ? 0 : load_slice(at, bytes);
    vector16 piece = {{(uint32_t)slice, (uint32_t)(slice >> 32), 0, 0}};
    return bytes == 16 ? *(const vector16 *)(const void *)at : piece;
}

DEVICE void store_piece(char *at, int bytes, vector16 piece)
{
    if (bytes == 16)
        *(vector16 *)(void *)at = piece;
    else
        store_slice(at, bytes, (uint64_t)piece.word[1] << 32 | piece.word[0]);
}

/* Where one slice of each item comes from and goes to. */
typedef struct {
    char *to;
    const char *from;
    uint32_t to_pitch, from_pitch;
} slice_path;

/* Moves the slice of the items at every `step`-th place from `place` on. The last two arguments are
 * constants. Past the count it loads row 0, which takes fewer instructions than not to. */
DEVICE void move_slices(slice_path path, const uint16_t *list, int place, int count, int step,
                        int bytes, int batch)
{
    NO_UNROLL for (; place < count; place += batch * step)
    {
        vector16 pieces[COMPACT_MOVE_BATCH];
        UNROLL for (int i = 0; i < batch; i++)
        {
            uint32_t row = pinned(i * step < count - place ? list[place + i * step] : 0);
            pieces[i] = load_piece(path.from + (uint64_t)row * path.from_pitch, bytes);
        }
        char *to = pinned_pointer(path.to + (uint64_t)(uint32_t)place * path.to_pitch);
        UNROLL for (int i = 0; i < batch; i++)
        {
            if (i * step < count - place)
                store_piece(to + (uint64_t)(uint32_t)(i * step) * path.to_pitch, bytes, pieces[i]);
        }
    }
}

/* This thread's first place in an output of `bytes` each, such that warps write whole lines. */
DEVICE int first_place(const char *to, int bytes)
{
    return (int)((unsigned)(thread_index() - skew_in_line(to) / bytes) % COMPACT_THREADS);
}

/* An item that is one slice has a loop in which every stride is a constant. */
DEVICE void move_items_as(const compact_args *args, row_strip items, char *to, const uint16_t *list,
                          int count, int bytes)
{
    int batch = COMPACT_MOVE_BATCH / (bytes > 8 ? 4 : bytes > 4 ? 2 : 1);
    if (args->item_bytes == bytes && bytes < 16) {
        slice_path path = {to, items.first, (uint32_t)bytes, (uint32_t)bytes};
        move_slices(path, list, first_place(to, bytes), count, COMPACT_THREADS, bytes, batch);
        return;
    }
    row_cover cover = cover_rows(items.bytes / bytes, COMPACT_THREADS);
    NO_UNROLL for (int at = cover.piece * bytes; at < items.bytes; at += cover.pieces * bytes)
    {
        slice_path path = {to + at, items.first + at, (uint32_t)args->item_bytes,
                           (uint32_t)items.pitch};
        move_slices(path, list, cover.row, count, cover.rows, bytes, bytes <= 4 ? 3 : 2);
    }
}

/* Writes the `count` listed items from place `first` of `array` on. */
DEVICE void move_items(const compact_args *args, const compact_tile *tile, char *array,
                       int64_t first, const uint16_t *list, int count)
{
    char *to = array + first * args->item_bytes + tile->strip * args->tiling.strip_bytes;
    row_strip items = tile_items(args, tile);
    if (args->slice_bytes == 4)
        move_items_as(args, items, to, list, count, 4);
    else if (args->slice_bytes == 8)
        move_items_as(args, items, to, list, count, 8);
    else if (args->slice_bytes == 16)
        move_items_as(args, items, to, list, count, 16);
    else if (args->slice_bytes == 2)
        move_items_as(args, items, to, list, count, 2);
    else
        move_items_as(args, items, to, list, count, 1);
}

/* How many of `count` places from `first` on lie below `room`. */
DEVICE int places_within(int64_t first, int count, int64_t room)
{
    return (int)usw_max(usw_min(room - first, count), 0);
}

DEVICE void write_items(const compact_args *args, const compact_tile *tile, int64_t before,
                        int kept)
{
    NO_UNROLL for (int rejects = !args->out; rejects <= (args->rejected_out != NULL); rejects++)
    {
        int64_t first = rejects
                            ? first_row(args, tile) + tile->from - tile_notes()->all.begin - before
                            : before;
        int count =
            rejects ? tile->to - tile->from - kept : places_within(before, kept, args->capacity);
        if (count > 0)
            move_items(args, tile, rejects ? args->rejected_out : args->out, first,
                       tile_list() + (rejects ? kept : 0), count);
    }
}

/* For `count` places of the list, writes `base` plus the row, or else the way to the next. The last
 * two arguments are constants. */
DEVICE void write_rows(char *to, int count, int64_t base, bool of_lengths, int bytes)
{
    enum { BATCH = 4 };
    int place = first_place(to, bytes);
    const uint16_t *list = tile_list() + place;
    to += place * bytes;
    NO_UNROLL for (count -= place; count > 0; count -= BATCH * COMPACT_THREADS)
    {
        UNROLL for (int i = 0; i < BATCH * COMPACT_THREADS; i += COMPACT_THREADS)
        {
            if (i < count)
                store_slice(to + i * bytes, bytes,
                            (uint64_t)(of_lengths ? list[i + 1] - list[i] : base + list[i]));
        }
        list += BATCH * COMPACT_THREADS;
        to += BATCH * COMPACT_THREADS * bytes;
    }
}

/* A run's length is written by the tile in which the next run starts. `bytes` is a constant. */
DEVICE void write_indices_as(const compact_args *args, const compact_tile *tile, item earlier,
                             int kept, int bytes)
{
    int64_t first = first_row(args, tile), before = (int64_t)earlier.count;
    int count = places_within(before, kept + (args->finds_runs && tile->is_last),
                              args->capacity + args->finds_runs);
    if (args->indices_out)
        write_rows((char *)args->indices_out + before * bytes, count, first, false, bytes);
    if (!args->lengths_out)
        return;
    write_rows((char *)args->lengths_out + before * bytes, count - 1, 0, true, bytes);
    if (thread_index() == 0 && count > 0 && before > 0)
        write_bits(args->lengths_out, bytes, before - 1,
                   (uint64_t)first + tile_list()[0] - earlier.other);
}

DEVICE void write_indices(const compact_args *args, const compact_tile *tile, item before, int kept)
{
    if (args->index_bytes == 4)
        write_indices_as(args, tile, before, kept, 4);
    else
        write_indices_as(args, tile, before, kept, 8);
}

/* Adds this thread's flags to the tile's. `rank` is the number of those before them, and gives that
 * of any entry of the directory that starts in its run. A barrier follows. */
DEVICE void share_flags(const compact_args *args, uint32_t own, int rank)
{
    uint32_t first = (uint32_t)(thread_index() * args->tiling.run), to_entry = -first % RANK_ITEMS,
             *word = tile_notes()->flags + first / 32;
    uint64_t bits = (uint64_t)own << first % 32;
    atomic_or(word, (uint32_t)bits);
    atomic_or(word + 1, (uint32_t)(bits >> 32));
    if (to_entry < (uint32_t)args->tiling.run)
        tile_notes()->entry_ranks[(first + to_entry) / RANK_ITEMS] =
            (uint16_t)(rank + count_bits(own & ((1U << to_entry) - 1)));
}

DEVICE void write_ranks(const compact_args *args, const compact_tile *tile, int64_t before)
{
    int own = thread_index();
    if (own * RANK_ITEMS >= tile->to)
        return;
    const uint32_t *words = tile_notes()->flags + 2 * own;
    rank_entry entry = {(uint64_t)words[1] << 32 | words[0],
                        before + tile_notes()->entry_ranks[own]};
    args->ranks.entries[(uint64_t)first_row(args, tile) / RANK_ITEMS + own] = entry;
}

/* One thread calls this, with the number kept, or -1 if the segments or `live` are bad. */
DEVICE void conclude(const compact_args *args, int64_t count)
{
    if (args->ranks.summary) {
        rank_summary summary = {{0, 0}, count};
        if (count >= 0)
            summary.all = tile_notes()->all;
        *args->ranks.summary = summary;
    }
    if (HAS_RULE)
        return;
    if (args->count && count >= 0)
        *args->count = count;
    fault found = {count > args->capacity ? FAULT_CAPACITY : FAULT_NONE,
                   args->cut.source.call,
                   0,
                   count,
                   args->capacity,
                   USW_I64};
    item_extent none;
    if (count < 0 && !args->cut.map.validation)
        found = find_extent(&args->cut.source, false, &none);
    if (found.kind != FAULT_NONE)
        report_fault(args->cut.faults, found);
}

#endif
