/* The other ways to sort segments: Highway's VQSort and std::stable_sort. */
#ifndef UPSWEEP_BENCH_CPU_SORT_PEERS_H
#define UPSWEEP_BENCH_CPU_SORT_PEERS_H

#include <algorithm>
#include <parallel/algorithm>

#include <hwy/contrib/sort/vqsort.h>

#include "timing.h"

enum { SORT_ITEMS = 1 << 22 };

template <class T> static void vqsort(T *items, size_t n)
{
    static thread_local hwy::Sorter sorter;
    sorter(items, n, hwy::SortAscending());
}

template <class Key> struct pair_of {
    Key key;
    uint32_t value;
    bool operator<(const pair_of &other) const
    {
        return key < other.key;
    }
};

template <class T> static void stable_sort(T *items, size_t n)
{
    std::stable_sort(items, items + n);
}

/* Sorts every segment with a serial peer: pack(i) makes an item, and unpack(i, item) stores one.
 * A segment that is too long for one thread is sorted in slices, which all of them then merge. */
template <class T, class Pack, class Unpack>
static void sort_segments(const std::vector<int32_t> &offsets, void (*sort)(T *, size_t), Pack pack,
                          Unpack unpack)
{
    static std::vector<T> slices(SORT_ITEMS), merged(SORT_ITEMS);
    int64_t threads = bench_threads(), fair = offsets.back() / threads;
    auto sort_into = [&](T *items, int64_t begin, int64_t end) {
        for (int64_t i = begin; i < end; i++)
            items[i - begin] = pack(i);
        sort(items, end - begin);
    };
    std::vector<int64_t> too_long;
    in_segment_shares(offsets, [&](int64_t first, int64_t last) {
        T *items = slices.data() + offsets[first];
        for (int64_t segment = first; segment < last; segment++) {
            int64_t begin = offsets[segment], end = offsets[segment + 1];
            if (end - begin > fair) {
#pragma omp critical
                too_long.push_back(segment);
                continue;
            }
            sort_into(items, begin, end);
            for (int64_t i = begin; i < end; i++)
                unpack(i, items[i - begin]);
        }
    });
    for (int64_t segment : too_long) {
        int64_t first = offsets[segment], n = offsets[segment + 1] - first;
        in_shares(n, [&](int64_t begin, int64_t end) {
            sort_into(&slices[begin], first + begin, first + end);
        });
        std::vector<std::pair<T *, T *>> runs;
        for (int64_t i = 0; i < threads; i++)
            runs.emplace_back(slices.data() + n * i / threads,
                              slices.data() + n * (i + 1) / threads);
        __gnu_parallel::stable_multiway_merge(runs.begin(), runs.end(), merged.data(), n,
                                              std::less<T>());
        in_shares(n, [&](int64_t begin, int64_t end) {
            for (int64_t i = begin; i < end; i++)
                unpack(first + i, merged[i]);
        });
    }
}

/* A key and its position in one word, which makes VQSort stable. */
static inline uint64_t packed(uint32_t key, int64_t position)
{
    return (uint64_t)key << 32 | position;
}

static inline hwy::uint128_t packed(uint64_t key, int64_t position)
{
    return {(uint64_t)position, key};
}

static inline uint32_t key_of(uint64_t word)
{
    return (uint32_t)(word >> 32);
}

static inline uint64_t key_of(hwy::uint128_t word)
{
    return word.hi;
}

static inline uint32_t position_of(uint64_t word)
{
    return (uint32_t)word;
}

static inline uint32_t position_of(hwy::uint128_t word)
{
    return (uint32_t)word.lo;
}

#endif
