/* One sort of the sweep, timed and checked. */
#include "calls.h"
#include "keys.h"
#include "layout.h"
#include "sort_peers.h"

struct sort_arrays {
    items keys, keys_out, indices;
    items values, values_out; /* as bytes */
};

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

/* What CUB sorts. To it, indices are values. */
struct peer_arrays {
    item_store store;
    int value_bytes;
    items ranks, values;

    peer_arrays(const sort_spec &spec, items keys)
        : value_bytes(spec.value_bytes + bytes_of(spec.index_type)),
          ranks(take_words(bytes_of(keys.type), spec.n)), values(take_words(value_bytes, spec.n))
    {
        fill_peer_input(spec, keys, ranks, values);
    }
    items take_words(int bytes, int64_t n)
    {
        return store.take(bytes == 8 ? USW_U64 : bytes == 2 ? USW_U16 : USW_U32, n);
    }
};

using cub_sort = cudaError_t (*)(cub_sort_call &);

static double time_whole(cub_sort sort, const sort_spec &spec, const peer_arrays &in,
                         const peer_memory &memory)
{
    cub_sort_call call = {memory.scratch,  memory.scratch_bytes, in.ranks.at, in.values.at,
                          memory.keys_out, memory.values_out,    (int)spec.n};
    call.end_bit = compared_bits(spec);
    call.stream = bench.stream;
    return sort ? timer_of(spec)([&] { MUST(sort(call)); }) : 0;
}

template <class Key, class Value>
static void race_segmented(const sort_spec &spec, const peer_arrays &in, const shape &cut,
                           peer_memory &memory, bench_result &result)
{
    sort_race<Key, Value> race(memory, cut, in.values.at);
    race.key_bits = compared_bits(spec);
    race.timer = timer_of(spec);
    auto best = race.run((const Key *)in.ranks.at, UNIFORM);
    result.add_peer(best.time, best.name);
}

static void race_sorts(const sort_spec &spec, items keys, const shape &cut, bench_result &result)
{
    using u16 = uint16_t;
    using u32 = uint32_t;
    using u64 = uint64_t;
    static const struct {
        int key_bytes, value_bytes;
        cub_sort radix, merge;
        decltype(&race_segmented<u32, u32>) segmented;
    } PEERS[] = {
        {2, 4, cub_radix_sort<u16, u32>, nullptr, race_segmented<u16, u32>},
        {4, 0, cub_radix_sort<u32, no_value>, cub_merge_sort<u32, no_value>,
         race_segmented<u32, no_value>},
        {4, 4, cub_radix_sort<u32, u32>, cub_merge_sort<u32, u32>, race_segmented<u32, u32>},
        {4, 8, cub_radix_sort<u32, u64>, nullptr, race_segmented<u32, u64>},
        {8, 0, cub_radix_sort<u64, no_value>, cub_merge_sort<u64, no_value>,
         race_segmented<u64, no_value>},
        {8, 4, cub_radix_sort<u64, u32>, cub_merge_sort<u64, u32>, nullptr},
        {8, 8, cub_radix_sort<u64, u64>, nullptr, race_segmented<u64, u64>}};
    if (bench.alone || spec.gaps || spec.live)
        return;
    static peer_memory memory;
    peer_arrays in(spec, keys);
    for (const auto &peer : PEERS) {
        if (peer.key_bytes != bytes_of(spec.key_type) || peer.value_bytes != in.value_bytes)
            continue;
        if (cut.count == 1) {
            result.add_peer(time_whole(peer.radix, spec, in, memory), "DeviceRadixSort");
            if (spec.n <= MOST_MERGED)
                result.add_peer(time_whole(peer.merge, spec, in, memory), "DeviceMergeSort");
        } else if (peer.segmented) {
            peer.segmented(spec, in, cut, memory, result);
        }
    }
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

bench_result run(const sort_spec &spec)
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

    bench_result result = {};
    usw_sort_args args = arguments(spec, arrays, on);
    work call = call_of(spec, args, store);
    call();

    sort_arrays order = {arrays.keys, {}, store.take(USW_I32, spec.n)};
    args = arguments(spec, order, on);
    args.value_bytes = 0;
    args.local_indices = false;
    or_throw(usw_sort(bench.queue, args));
    or_throw(usw_sync(bench.queue));
    result.correct = is_right(spec, arrays, order.indices, on.within);

    result.ours = time_ours(spec, call);
    race_sorts(spec, arrays.keys, on.cut, result);
    size_t per_item =
        bytes_of(spec.key_type) * (spec.no_keys_out ? 1 : 2) + 2 * size + bytes_of(spec.index_type);
    result.copy = bench_time_copy(on.covered * per_item + on.bytes_read);
    return result;
}
