/* A compaction by a C++ caller's rule, which says where each item goes and writes it there; see
 * upsweep/cpp/compiled/kernels.cuh. The tile is laid out as for runs: its items stay in shared
 * memory, behind a few of the earlier ones. */
#ifndef UPSWEEP_CUDA_COMPACT_RULE_H
#define UPSWEEP_CUDA_COMPACT_RULE_H

#include "cuda/compact/write.h"

/* Loads that a thread has in flight, and rows that it then tests, or writes, at once. */
enum {
    GATHER_BATCH =
        sizeof(user_key) > 16 ? 1 : COMPACT_GATHER_BYTES / (sizeof(user_key) > 4 ? 16 : 4),
    TEST_BATCH = sizeof(user_key) > 16 ? 1 : COMPACT_TEST_BYTES / (sizeof(user_key) > 4 ? 8 : 4),
    RULE_BATCH = sizeof(user_key) > 16 ? 1 : COMPACT_MOVE_BATCH / 2
};

DEVICE user_row row_of_tile(const compact_args *args, const compact_tile *tile, const char *items,
                            int row)
{
    return user_row_at((const user_key *)(const void *)items + row, first_row(args, tile) + row,
                       tile->band ? COMPACT_EARLIER_ITEMS : row);
}

/* A byte for each row, which the list replaces. */
DEVICE uint8_t *early_ways(void)
{
    return (uint8_t *)tile_list();
}

/* Reads all that comes through iterators, with neighbouring threads on neighbouring rows: the
 * items, or where a test reads more than those, its verdicts. In place of a row past the end it
 * reads the last, so that no load waits behind a branch. */
DEVICE void gather_tile(const compact_args *args, const compact_tile *tile, const char *marks)
{
    user_key *items = (user_key *)(void *)marks;
    int64_t first = first_row(args, tile);
    int earlier = thread_index() + 1;
    if (USER_GATHERS && tile->band && earlier <= USER_EARLIER)
        items[-earlier] = user_load(first - earlier);
    NO_UNROLL for (int row = thread_index(); row < tile->to; row += GATHER_BATCH * COMPACT_THREADS)
    {
        user_key read[GATHER_BATCH];
        uint8_t ways[GATHER_BATCH];
        UNROLL for (int i = 0; i < GATHER_BATCH; i++)
        {
            int at = usw_min(row + i * COMPACT_THREADS, tile->to - 1);
            if (USER_GATHERS)
                read[i] = user_load(first + at);
            if (USER_TESTS_EARLY)
                ways[i] = (uint8_t)user_way(row_of_tile(args, tile, marks, at));
        }
        UNROLL for (int i = 0; i < GATHER_BATCH; i++)
        {
            int at = row + i * COMPACT_THREADS;
            if (USER_GATHERS && at < tile->to)
                items[at] = read[i];
            if (USER_TESTS_EARLY && at < tile->to)
                early_ways()[at] = ways[i];
        }
    }
}

/* A bit for each row that is kept, and for each that goes the second way. */
typedef struct {
    uint32_t kept, second;
} row_ways;

/* Adds the bits of `batch` rows, a constant, from row `done` of this thread's run on. Each has at
 * least `earlier` items before it. */
DEVICE void test_rows(const compact_args *args, const compact_tile *tile, const char *marks,
                      int done, int batch, int earlier, row_ways *ways)
{
    int row = thread_index() * args->tiling.run + done;
    row_ways found = {0, 0};
    UNROLL for (int i = 0; i < batch; i++)
    {
        int way = USER_TESTS_EARLY
                      ? early_ways()[row + i]
                      : user_way(user_row_at((const user_key *)(const void *)marks + row + i,
                                             first_row(args, tile) + row + i, earlier));
        found.kept |= way == KEPT ? 1U << i : 0;
        found.second |= HAS_SECOND_WAY && way == SECOND_WAY ? 1U << i : 0;
    }
    ways->kept |= found.kept << done;
    ways->second |= found.second << done;
}

/* For this thread's rows that are `inside` the array. Whole batches need no branch between their
 * loads, so the array's first rows and what is left of a run go one by one. */
DEVICE row_ways test_by_rule(const compact_args *args, const compact_tile *tile, const char *marks,
                             uint32_t inside)
{
    int first = thread_index() * args->tiling.run, count = count_bits(inside), done = 0;
    row_ways ways = {0, 0};
    if (USER_TESTS_EARLY && !HAS_SECOND_WAY) {
        ways.kept = inside ? test_flag_bytes((const char *)early_ways() + first) & inside : 0;
        return ways;
    }
    NO_UNROLL for (; !tile->band && first + done < USER_EARLIER && done < count; done++)
    {
        test_rows(args, tile, marks, done, 1, first + done, &ways);
    }
    NO_UNROLL for (; done + TEST_BATCH <= count; done += TEST_BATCH)
    {
        test_rows(args, tile, marks, done, TEST_BATCH, COMPACT_EARLIER_ITEMS, &ways);
    }
    NO_UNROLL for (; TEST_BATCH > 1 && done < count; done++)
    {
        test_rows(args, tile, marks, done, 1, COMPACT_EARLIER_ITEMS, &ways);
    }
    return ways;
}

/* Writes `count` listed rows from place `before` of their way's output on. `last` is the index of
 * the item at the place before that. */
DEVICE void write_way(const compact_args *args, const compact_tile *tile, const char *marks,
                      int way, const uint16_t *list, int count, int64_t before, int64_t last)
{
    int place = (int)((unsigned)(thread_index() - (int)before % WARP) % COMPACT_THREADS);
    NO_UNROLL for (; place < count; place += RULE_BATCH * COMPACT_THREADS)
    {
        user_cargo cargo[RULE_BATCH];
        UNROLL for (int i = 0; i < RULE_BATCH; i++)
        {
            int at = usw_min(place + i * COMPACT_THREADS, count - 1);
            cargo[i] =
                user_fetch(row_of_tile(args, tile, marks, list[at]),
                           USER_MEASURES && at ? first_row(args, tile) + list[at - 1] : last);
        }
        UNROLL for (int i = 0; i < RULE_BATCH; i++)
        {
            if (place + i * COMPACT_THREADS < count)
                user_write(way, before + place + i * COMPACT_THREADS, &cargo[i]);
        }
    }
}

DEVICE void write_by_rule(const compact_args *args, const compact_tile *tile, const char *marks,
                          item earlier, int kept, int seconds)
{
    const uint16_t *list = tile_list();
    int64_t first = first_row(args, tile), before = (int64_t)earlier.count,
            other = (int64_t)earlier.other;
    write_way(args, tile, marks, KEPT, list, kept, before, other);
    if (HAS_SECOND_WAY)
        write_way(args, tile, marks, SECOND_WAY, list + kept, seconds, other, 0);
    if (USER_WAYS > 1)
        write_way(args, tile, marks, REJECTED, list + kept + seconds, tile->to - kept - seconds,
                  first - before - (HAS_SECOND_WAY ? other : 0), 0);
    if (tile->is_last && thread_index() == 0)
        user_conclude(row_of_tile(args, tile, marks, tile->to - 1), before + kept,
                      !HAS_SECOND_WAY && kept ? first + list[kept - 1] : other + seconds);
}

#endif
