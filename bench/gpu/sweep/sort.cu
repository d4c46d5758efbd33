/* One sort of the sweep, timed and checked. */
#include "calls.h"
#include "layout.h"
#include "sort_peers.h"

struct sort_arrays {
    items keys, keys_out, indices;
    items values, values_out; /* as bytes */
};

/* A narrow key is the end of a 32-bit one that shows its kind. A real one is a fraction, and never
 * NaN or -0, so it orders as its bits do. */
static __device__ void set_key(const sort_spec &spec, items keys, int64_t i)
{
    int bits = 8 * bytes_of(keys.type);
    bool ramp = spec.kind == SORTED || spec.kind == REVERSED;
    uint64_t word = bits == 64 ? make_key<uint64_t>(spec.kind, i, spec.n)
                               : make_key<uint32_t>(spec.kind, i, spec.n);
    if (spec.kind == NORMAL) {
        double real = random_normal(5, i);
        keys.set_float(i, fabs(real) < 1e-6 ? 1e-6 : real);
    } else if (is_float(keys.type)) {
        keys.set_float(i, (double)word * (bits == 64 ? 0x1p-64 : 0x1p-32));
    } else {
        if (bits < 32 && (ramp || spec.kind == LOG_UNIFORM))
            word >>= 32 - bits;
        keys.set(i, word ^ (uint64_t)(ramp && is_signed_integer(keys.type)) << (bits - 1));
    }
}

static void fill(const sort_spec &spec, sort_arrays arrays)
{
    for_each_index(spec.n, [=] __device__(int64_t i) { set_key(spec, arrays.keys, i); });
    for_each_index(spec.n * spec.value_bytes,
                   [=] __device__(int64_t i) { arrays.values.set(i, random_bits(8, i)); });
}

ANYWHERE int compared_bits(const sort_spec &spec)
{
    return spec.bits.given ? spec.bits.end - spec.bits.begin : 8 * bytes_of(spec.key_type);
}

/* A word of the compared bits alone, which rises in the order that is asked for. */
static __device__ uint64_t rank_of(const sort_spec &spec, items keys, int64_t i)
{
    int spare = 64 - 8 * bytes_of(keys.type);
    uint64_t word = ordered(keys.bits(i) << spare, is_float(keys.type) ? NORMAL : UNIFORM);
    word ^= (uint64_t)is_signed_integer(keys.type) << 63;
    word = (spec.descending ? ~word : word) >> (spare + spec.bits.begin);
    return word & UINT64_MAX >> (64 - compared_bits(spec));
}

/* `order` comes from a call of its own, as short values cannot say where they were. Strictly rising
 * (key, position) pairs from the right segment are the one stable order, and every output must
 * agree with it. */
static bool is_right(const sort_spec &spec, sort_arrays arrays, items order, bounds within)
{
    return 0 == sum_over_indices(spec.n, [=] __device__(int64_t i) {
               if (!within.covers(i))
                   return false;
               int64_t segment = within.segment_of[i], begin = within.begin(segment),
                       from = order.get(i);
               int64_t earlier = i > begin ? order.get(i - 1) : from;
               if (usw_min(from, earlier) < begin || usw_max(from, earlier) >= within.end(segment))
                   return true;
               uint64_t low = rank_of(spec, arrays.keys, earlier),
                        high = rank_of(spec, arrays.keys, from);
               bool wrong = i > begin && (low > high || (low == high && earlier >= from));
               if (arrays.keys_out.at)
                   wrong |= arrays.keys_out.bits(i) != arrays.keys.bits(from);
               if (arrays.indices.at)
                   wrong |= arrays.indices.get(i) != from - (spec.local_indices ? begin : 0);
               for (int64_t byte = 0, size = spec.value_bytes; byte < size; byte++)
                   wrong |= arrays.values_out.bits(i * size + byte) !=
                            arrays.values.bits(from * size + byte);
               return wrong;
           });
}

static void fill_peer_input(const sort_spec &spec, items keys, items ranks, items values)
{
    for_each_index(spec.n, [=] __device__(int64_t i) {
        ranks.set(i, rank_of(spec, keys, i));
        values.set(i, i);
    });
}

template <class Key, class Value>
static void race_cub(const sort_spec &spec, items keys, const shape &cut, peer_memory &memory,
                     bench_result &result)
{
    item_store store;
    items ranks = store.take(sizeof(Key) == 8   ? USW_U64
                             : sizeof(Key) == 4 ? USW_U32
                                                : USW_U16,
                             spec.n);
    items values = store.take(sizeof(Value) == 8 ? USW_U64 : USW_U32, spec.n);
    fill_peer_input(spec, keys, ranks, values);
    sort_race<Key, Value> race(memory, cut, values.at);
    race.key_bits = compared_bits(spec);
    auto best = race.run((const Key *)ranks.at, UNIFORM);
    result.peer = best.time;
    result.peer_name = best.name;
}

/* To CUB, indices are values. */
static void time_cub(const sort_spec &spec, items keys, const shape &cut, bench_result &result)
{
    static const struct {
        int key_bytes, value_bytes;
        void (*race)(const sort_spec &, items, const shape &, peer_memory &, bench_result &);
    } PEERS[] = {{2, 4, race_cub<uint16_t, uint32_t>}, {4, 0, race_cub<uint32_t, no_value>},
                 {4, 4, race_cub<uint32_t, uint32_t>}, {4, 8, race_cub<uint32_t, uint64_t>},
                 {8, 0, race_cub<uint64_t, no_value>}, {8, 8, race_cub<uint64_t, uint64_t>}};
    if (bench.alone || spec.gaps || spec.live)
        return;
    static peer_memory memory;
    for (const auto &peer : PEERS)
        if (peer.key_bytes == bytes_of(spec.key_type) &&
            peer.value_bytes == spec.value_bytes + bytes_of(spec.index_type))
            peer.race(spec, keys, cut, memory, result);
}

static usw_sort_args arguments(const sort_spec &spec, const sort_arrays &arrays, const layout &on)
{
    usw_sort_args args = {arrays.keys.at, arrays.keys_out.at, spec.n, spec.key_type};
    args.values = arrays.values.at;
    args.values_out = arrays.values_out.at;
    args.value_bytes = spec.value_bytes;
    args.indices_out = arrays.indices.at;
    args.index_type = arrays.indices.type;
    args.local_indices = spec.local_indices;
    args.descending = spec.descending;
    args.bits = spec.bits;
    args.segments = on.segments;
    args.live = on.live;
    return args;
}

sweep_result run(const sort_spec &spec)
{
    layout on(spec);
    item_store store;
    int size = spec.value_bytes;
    sort_arrays arrays = {store.take(spec.key_type, spec.n, spec.in_skew),
                          store.take(spec.key_type, spec.no_keys_out ? 0 : spec.n, spec.out_skew),
                          store.take(spec.index_type, spec.n, spec.out_skew),
                          store.take(USW_U8, spec.n * size, spec.in_skew * size),
                          store.take(USW_U8, spec.n * size, spec.out_skew * size)};
    fill(spec, arrays);

    sweep_result result = {};
    usw_sort_args args = arguments(spec, arrays, on);
    or_throw(usw_sort_scratch(bench.queue, args, &result.scratch_bytes));
    std::function<void()> call = call_through(spec.through, args, store);
    call();

    sort_arrays order = {arrays.keys, {}, store.take(USW_I32, spec.n)};
    args = arguments(spec, order, on);
    args.value_bytes = 0;
    args.local_indices = false;
    or_throw(usw_sort(bench.queue, args));
    or_throw(usw_sync(bench.queue));
    result.correct = is_right(spec, arrays, order.indices, on.within);

    result.ours = bench_time(call);
    or_throw(usw_sync(bench.queue));
    time_cub(spec, arrays.keys, on.cut, result);
    size_t per_item =
        bytes_of(spec.key_type) * (spec.no_keys_out ? 1 : 2) + 2 * size + bytes_of(spec.index_type);
    result.copy = bench_time_copy(on.covered * per_item + on.bytes_read);
    return result;
}
