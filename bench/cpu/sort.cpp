/* Sorts against Highway's VQSort and std::stable_sort. */
#include <algorithm>
#include <parallel/algorithm>

#include <hwy/contrib/sort/vqsort.h>

#include "sort_keys.h"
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
static uint64_t packed(uint32_t key, int64_t position)
{
    return (uint64_t)key << 32 | position;
}

static hwy::uint128_t packed(uint64_t key, int64_t position)
{
    return {(uint64_t)position, key};
}

static uint32_t key_of(uint64_t word)
{
    return (uint32_t)(word >> 32);
}

static uint64_t key_of(hwy::uint128_t word)
{
    return word.hi;
}

static uint32_t position_of(uint64_t word)
{
    return (uint32_t)word;
}

static uint32_t position_of(hwy::uint128_t word)
{
    return (uint32_t)word.lo;
}

template <class Key> struct sort_case {
    key_kind kind;
    std::vector<int32_t> offsets;
    std::vector<Key> keys, our_keys, their_keys;
    std::vector<uint32_t> values, our_values, their_values;

    sort_case(const shape_recipe &shape, key_kind key_kind)
        : kind(key_kind), offsets(offsets_of(shape)),
          keys(tabulate<Key>(shape.n, [&](int64_t i) { return make_key<Key>(kind, i, shape.n); })),
          our_keys(shape.n), their_keys(shape.n),
          values(tabulate<uint32_t>(shape.n, [](int64_t i) { return random_bits(10, i); })),
          our_values(shape.n), their_values(shape.n)
    {
    }

    void run(const std::string &name, bool pairs, const contender &peer)
    {
        bool wide = sizeof(Key) == 8;
        usw_sort_args args = {
            .keys = keys.data(),
            .keys_out = our_keys.data(),
            .n = (int64_t)keys.size(),
            .key_type = kind == NORMAL ? (wide ? USW_F64 : USW_F32) : (wide ? USW_U64 : USW_U32),
            .values = pairs ? values.data() : nullptr,
            .values_out = pairs ? our_values.data() : nullptr,
            .value_bytes = sizeof(uint32_t),
            .segments = usw_by_offsets(offsets.data(), USW_I32, (int64_t)offsets.size() - 1)};
        race(
            name, [&] { MUST(usw_sort(bench.queue, &args)); },
            keys.size() * (sizeof(Key) + 4 * pairs), {peer},
            [&] { return our_keys == their_keys && our_values == their_values; });
    }

    /* The inverse of ordered(). */
    Key unordered(Key word) const
    {
        const Key sign = (Key)1 << (8 * sizeof(Key) - 1);
        return kind != NORMAL ? word : word & sign ? word ^ sign : ~word;
    }

    void pairs_by_vqsort()
    {
        typedef decltype(packed(Key(), 0)) word;
        sort_segments<word>(
            offsets, vqsort, [&](int64_t i) { return packed(ordered(keys[i], kind), i); },
            [&](int64_t i, word item) {
                their_keys[i] = unordered(key_of(item));
                their_values[i] = values[position_of(item)];
            });
    }

    void pairs_by_stable_sort()
    {
        sort_segments<pair_of<Key>>(
            offsets, stable_sort,
            [&](int64_t i) {
                return pair_of<Key>{ordered(keys[i], kind), values[i]};
            },
            [&](int64_t i, pair_of<Key> item) {
                their_keys[i] = unordered(item.key);
                their_values[i] = item.value;
            });
    }

    void keys_by_vqsort()
    {
        sort_segments<Key>(
            offsets, vqsort, [&](int64_t i) { return ordered(keys[i], kind); },
            [&](int64_t i, Key item) { their_keys[i] = unordered(item); });
    }
};

template <class Key>
static void bench_group(const char *group, const std::vector<key_kind> &kinds, bool pairs,
                        const char *peer_name, void (sort_case<Key>::*peer)())
{
    std::vector<shape_recipe> shapes = large_shapes(SORT_ITEMS);
    for (const shape_recipe &small : small_shapes())
        if (small.n <= SORT_ITEMS)
            shapes.push_back(small);
    for (key_kind kind : kinds)
        for (const shape_recipe &shape : shapes) {
            std::string name = std::string(group) + "/" + KEY_NAMES[kind] + "/" + shape.name;
            if (!bench_wants(name))
                continue;
            sort_case<Key> each(shape, kind);
            each.run(name, pairs, {peer_name, [&] { (each.*peer)(); }});
        }
}

void bench_sorts()
{
    typedef sort_case<uint32_t> narrow;
    typedef sort_case<uint64_t> wide;
    std::vector<key_kind> all, some = {UNIFORM, NORMAL};
    for (int kind = 0; kind < KEY_KINDS; kind++)
        all.push_back((key_kind)kind);
    bench_group<uint32_t>("pairs", all, true, "VQSort", &narrow::pairs_by_vqsort);
    bench_group<uint32_t>("stable", some, true, "std::stable_sort", &narrow::pairs_by_stable_sort);
    bench_group<uint32_t>("keys", all, false, "VQSort", &narrow::keys_by_vqsort);
    bench_group<uint64_t>("pairs64", some, true, "VQSort", &wide::pairs_by_vqsort);
    bench_group<uint64_t>("keys64", some, false, "VQSort", &wide::keys_by_vqsort);
}
