/* A random sort, against VQSort and std::stable_sort. */
#include "sort_keys.h"
#include "sort_peers.h"
#include "sweep.h"

enum { LEAST_KEYS = 1 << 8, MOST_VALUES_BYTES = 1 << 26 };

/* All of a case but the width of its keys. */
struct random_sort {
    std::string name;
    usw_sort_args args;
    shape_recipe shape;
    key_kind kind;
    int64_t distinct; /* if not 0, the keys are drawn from so many */
    int skew;
};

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

    explicit sorted_arrays(const random_sort &job)
        : keys(job.args.n, job.skew),
          values(job.args.n * job.args.value_bytes, job.skew * (int)job.args.value_bytes),
          indices(job.args.index_type ? job.args.n : 0)
    {
    }
};

/* `Key` is unsigned, whatever its bits stand for. */
template <class Key>
static std::vector<contender> peers_for(const random_sort &job, const std::vector<int32_t> &offsets,
                                        const sorted_arrays<Key> &in, sorted_arrays<Key> &out)
{
    typedef std::conditional_t<sizeof(Key) == 1, uint16_t, Key> lone; /* VQSort takes no bytes */
    typedef std::conditional_t<sizeof(Key) == 8, uint64_t, uint32_t> wide;
    typedef std::make_signed_t<Key> with_sign;
    const usw_type type = job.args.key_type;
    const Key sign = (Key)1 << (8 * sizeof(Key) - 1), real = type >= USW_F32 ? sign - 1 : 0;
    const bool is_signed = real || type == USW_I16 || type == USW_I32 || type == USW_I64;
    const Key flip = (is_signed ? sign : 0) ^ (job.args.descending ? -1 : 0);
    auto fold = [=](Key key) { return (Key)(key ^ ((with_sign)key < 0 ? real : 0)); };
    auto rank = [=, keys = in.keys.at](int64_t i) { return (Key)(fold(keys[i]) ^ flip); };
    auto put_key = [=, keys = out.keys.at](int64_t i, Key word) { keys[i] = fold(word ^ flip); };
    auto put = [=, from = in.values.at, to = out.values.at, bytes = job.args.value_bytes,
                indices = out.indices.data()](int64_t i, Key word, uint32_t position) {
        put_key(i, word);
        if (bytes)
            copy_value(to + i * bytes, from + position * bytes, bytes);
        if (indices)
            indices[i] = position;
    };

    std::vector<contender> peers;
    if (!job.args.value_bytes && !job.args.index_type) {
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

template <class Key> static void run(const random_sort &job)
{
    usw_sort_args args = job.args;
    std::vector<int32_t> offsets = offsets_of(job.shape);
    sorted_arrays<Key> in(job), ours(job), theirs(job);
    for (int64_t i = 0; i < args.n; i++) {
        int64_t index = job.distinct ? (int64_t)(random_bits(11, i) % job.distinct) : i;
        if constexpr (sizeof(Key) >= 4)
            in.keys.at[i] = make_key<Key>(job.kind, index, args.n);
        else
            in.keys.at[i] = make_key<uint32_t>(job.kind, index, args.n) >> (32 - 8 * sizeof(Key));
    }
    for (size_t i = 0; i < args.n * args.value_bytes; i++)
        in.values.at[i] = (char)(i % 251);
    args.keys = in.keys.at;
    args.keys_out = ours.keys.at;
    args.values = args.value_bytes ? in.values.at : nullptr;
    args.values_out = args.value_bytes ? ours.values.at : nullptr;
    args.indices_out = ours.indices.data();
    args.segments = job.shape.row_length
                        ? usw_by_rows(job.shape.row_length)
                        : usw_by_offsets(offsets.data(), USW_I32, (int64_t)offsets.size() - 1);
    race(
        job.name, [&] { MUST(usw_sort(bench.queue, &args)); },
        args.n * (sizeof(Key) + args.value_bytes) + 4 * ours.indices.size(),
        peers_for(job, offsets, in, theirs),
        [&] {
            return ours.keys.room == theirs.keys.room && ours.values.room == theirs.values.room &&
                   ours.indices == theirs.indices;
        });
}

void sweep_sort(const std::string &prefix, dice roll)
{
    static const struct {
        const char *name;
        usw_type type;
        void (*run)(const random_sort &);
    } types[] = {{"u8", USW_U8, run<uint8_t>},    {"i16", USW_I16, run<uint16_t>},
                 {"u32", USW_U32, run<uint32_t>}, {"i32", USW_I32, run<uint32_t>},
                 {"f32", USW_F32, run<uint32_t>}, {"u64", USW_U64, run<uint64_t>},
                 {"i64", USW_I64, run<uint64_t>}, {"f64", USW_F64, run<uint64_t>}};
    static const key_kind kinds[] = {UNIFORM, UNIFORM,  UNIFORM,    TWENTY_BITS,
                                     SORTED,  REVERSED, MOSTLY_ONE, LOG_UNIFORM};
    const auto &type = types[roll.below(std::size(types))];
    random_sort job = {.args = {.key_type = type.type}};
    usw_sort_args &args = job.args;
    job.kind = type.type >= USW_F32 ? NORMAL : kinds[roll.below(std::size(kinds))];
    if ((job.kind == UNIFORM || job.kind == NORMAL) && roll.one_in(3))
        job.distinct = roll.log_uniform(2, 2000);
    args.descending = roll.one_in(3);
    if (roll.one_in(2))
        args.value_bytes = roll.one_in(2) ? 4 << roll.below(2) : roll.log_uniform(1, 100);
    args.index_type = roll.one_in(5) ? USW_I64 : USW_NO_TYPE;
    int64_t most = std::min<int64_t>(SORT_ITEMS, MOST_VALUES_BYTES / (args.value_bytes + 1));
    job.shape = random_shape(roll, roll.log_uniform(LEAST_KEYS, most));
    args.n = job.shape.n;
    job.skew = roll.one_in(2) ? roll.below(16) : 0;

    job.name = prefix + "/" + type.name + "/" +
               (job.distinct ? std::to_string(job.distinct) + "-values" : KEY_NAMES[job.kind]) +
               "/" + std::to_string(args.n) + "/" + job.shape.name +
               (args.value_bytes ? ",values-" + std::to_string(args.value_bytes) : "") +
               (args.index_type ? ",indices" : "") + (args.descending ? ",descending" : "");
    if (bench_wants(job.name))
        type.run(job);
}
