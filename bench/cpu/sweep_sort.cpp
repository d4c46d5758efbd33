/* A random sort, against VQSort and std::stable_sort. */
#include "sort_keys.h"
#include "sort_peers.h"
#include "sweep.h"

enum { MOST_VALUES_BYTES = 1 << 26 };

/* The common sizes are constants, as they would be in a user's program. */
static inline void copy_value(char *to, const char *from, size_t bytes)
{
    switch (bytes) {
    case 1: memcpy(to, from, 1); break;
    case 2: memcpy(to, from, 2); break;
    case 4: memcpy(to, from, 4); break;
    case 8: memcpy(to, from, 8); break;
    case 16: memcpy(to, from, 16); break;
    default: memcpy(to, from, bytes);
    }
}

template <class Key> struct sorted_arrays {
    skewed<Key> keys;
    skewed<char> values;
    std::vector<int64_t> indices;

    explicit sorted_arrays(const sort_spec &job)
        : keys(job.n, job.out_skew),
          values(job.n * job.value_bytes, job.out_skew * job.value_bytes),
          indices(job.index_type ? job.n : 0)
    {
    }
};

/* `Key` is unsigned, whatever its bits stand for. */
template <class Key>
static std::vector<contender> peers_for(const sort_spec &job, const std::vector<int32_t> &offsets,
                                        const sorted_arrays<Key> &in, sorted_arrays<Key> &out)
{
    typedef std::conditional_t<sizeof(Key) == 1, uint16_t, Key> lone; /* VQSort takes no bytes */
    typedef std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t> wide;
    typedef std::make_signed_t<Key> with_sign;
    const usw_type type = job.key_type;
    const Key sign = (Key)1 << (8 * sizeof(Key) - 1), real = is_float(type) ? sign - 1 : 0;
    const bool is_signed = real || is_signed_integer(type);
    const Key flip = (is_signed ? sign : 0) ^ (job.descending ? -1 : 0);
    auto fold = [=](Key key) { return (Key)(key ^ ((with_sign)key < 0 ? real : 0)); };
    auto rank = [=, keys = in.keys.at](int64_t i) { return (Key)(fold(keys[i]) ^ flip); };
    auto put_key = [=, keys = out.keys.at](int64_t i, Key word) { keys[i] = fold(word ^ flip); };
    auto put = [=, from = in.values.at, to = out.values.at, bytes = (size_t)job.value_bytes,
                indices = out.indices.data()](int64_t i, Key word, uint32_t position) {
        put_key(i, word);
        if (bytes)
            copy_value(to + i * bytes, from + position * bytes, bytes);
        if (indices)
            indices[i] = position;
    };

    std::vector<contender> peers;
    if (!job.value_bytes && !job.index_type) {
        add_peer(peers, "VQSort",
                 [=, &offsets] { sort_segments<lone>(offsets, vqsort, rank, put_key); });
        return peers;
    }
    typedef decltype(packed(wide(), 0)) word;
    add_peer(peers, "VQSort", [=, &offsets] {
        sort_segments<word>(
            offsets, vqsort, [=](int64_t i) { return packed((wide)rank(i), i); },
            [=](int64_t i, word item) { put(i, key_of(item), position_of(item)); });
    });
    add_peer(peers, "std::stable_sort", [=, &offsets] {
        sort_segments<pair_of<wide>>(
            offsets, stable_sort,
            [=](int64_t i) {
                return pair_of<wide>{rank(i), (uint32_t)i};
            },
            [=](int64_t i, pair_of<wide> item) { put(i, item.key, item.value); });
    });
    return peers;
}

template <class Key> static void run(const std::string &name, const sort_spec &job)
{
    usw_sort_args args = {.n = job.n,
                          .key_type = job.key_type,
                          .value_bytes = (size_t)job.value_bytes,
                          .index_type = job.index_type,
                          .descending = job.descending};
    std::vector<int32_t> offsets = offsets_of(recipe_of(job));
    sorted_arrays<Key> in(job), ours(job), theirs(job);
    for (int64_t i = 0; i < args.n; i++) {
        if constexpr (sizeof(Key) >= 4)
            in.keys.at[i] = make_key<Key>(job.kind, i, args.n);
        else
            in.keys.at[i] = make_key<uint32_t>(job.kind, i, args.n) >> (32 - 8 * sizeof(Key));
    }
    for (size_t i = 0; i < args.n * args.value_bytes; i++)
        in.values.at[i] = (char)(i % 251);
    args.keys = in.keys.at;
    args.keys_out = ours.keys.at;
    args.values = args.value_bytes ? in.values.at : nullptr;
    args.values_out = args.value_bytes ? ours.values.at : nullptr;
    args.indices_out = ours.indices.data();
    args.segments = segments_of(job, offsets);
    race(
        name, [&] { MUST(usw_sort(bench.queue, &args)); },
        args.n * (sizeof(Key) + args.value_bytes) + 4 * ours.indices.size(),
        peers_for(job, offsets, in, theirs),
        [&] {
            return ours.keys.room == theirs.keys.room && ours.values.room == theirs.values.room &&
                   ours.indices == theirs.indices;
        });
}

bool sweep(const std::string &prefix, sort_spec spec)
{
    const int bytes = bytes_of(spec.key_type);
    if (spec.through != THROUGH_C || spec.source || spec.key_type == USW_I8 ||
        (is_float(spec.key_type) && bytes < 4) || spec.n * spec.value_bytes > MOST_VALUES_BYTES)
        return false;
    simplify(spec);
    spec.kind = is_float(spec.key_type) ? NORMAL : spec.kind; /* the peers know no NaN */
    spec.index_type = spec.index_type ? USW_I64 : USW_NO_TYPE;
    spec.local_indices = spec.no_keys_out = spec.bits.given = false;
    spec.in_skew = spec.out_skew;
    std::string name = prefix + describe(spec);
    if (bench_wants(name))
        (bytes == 1   ? run<uint8_t>
         : bytes == 2 ? run<uint16_t>
         : bytes == 4 ? run<uint32_t>
                      : run<uint64_t>)(name, spec);
    return true;
}
