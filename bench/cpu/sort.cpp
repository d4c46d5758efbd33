/* Sorts against Highway's VQSort and std::stable_sort. */
#include "sort_keys.h"
#include "sort_peers.h"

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
