/* One select or one search for runs of the sweep, timed and checked. */
#include "calls.h"
#include "layout.h"
#include "reduce_peers.h"

/* How many items before each one have a mark, and at last how many have in all. */
struct ranking {
    items ranks;
    int64_t count;

    template <class Marks> static ranking of(int64_t n, item_store &store, Marks marks)
    {
        items ranks = store.take(USW_I32, n + 1);
        for_each_index(n, [=] __device__(int64_t i) { ranks.set(i, marks(i)); });
        or_throw(usw_offsets(bench.queue, {ranks.at, ranks.at, n, USW_I32}));
        return {ranks, (int64_t)sum_over_indices(n, marks)};
    }
    __device__ bool marks(int64_t i) const
    {
        return ranks.get(i + 1) > ranks.get(i);
    }
};

struct select_arrays {
    items in, out, rejected; /* as bytes */
    items flags, indices, offsets, count;
};

static ranking fill(const select_spec &spec, select_arrays arrays, bounds within, item_store &store)
{
    for_each_index(spec.n * spec.item_bytes,
                   [=] __device__(int64_t i) { arrays.in.set(i, random_bits(8, i)); });
    for_each_index(spec.n, [=] __device__(int64_t i) {
        arrays.flags.set(i, (int)(random_bits(4, i / spec.streak) % 100) < spec.kept_percent);
    });
    return ranking::of(spec.n, store, [=] __device__(int64_t i) {
        return within.covers(i) && arrays.flags.get(i);
    });
}

static bool is_right(const select_spec &spec, select_arrays arrays, ranking kept, bounds within)
{
    return 0 == sum_over_indices(within.live, [=] __device__(int64_t i) {
               int64_t rank = kept.ranks.get(i), size = spec.item_bytes,
                       segment = within.segment_of[i];
               items to = kept.marks(i) ? arrays.out : arrays.rejected;
               int64_t place = kept.marks(i) ? rank : i - rank;
               bool wrong = arrays.count.get(0) != kept.count;
               for (int64_t byte = 0; to.at && byte < size; byte++)
                   wrong |= to.bits(place * size + byte) != arrays.in.bits(i * size + byte);
               if (arrays.indices.at && kept.marks(i))
                   wrong |= arrays.indices.get(rank) != i;
               if (arrays.offsets.at && i == within.begin(segment))
                   wrong |= arrays.offsets.get(segment) != rank;
               return wrong;
           });
}

bench_result run(const select_spec &spec)
{
    layout on(spec);
    item_store store;
    int size = spec.item_bytes;
    int64_t offsets = spec.cut == USW_WHOLE ? 0 : on.cut.count + 1;
    select_arrays arrays = {store.take(USW_U8, spec.n * size, spec.in_skew * size),
                            store.take(USW_U8, spec.n * size, spec.out_skew * size),
                            store.take(USW_U8, spec.rejected * spec.n * size),
                            store.take(spec.flag_type, spec.n, spec.in_skew),
                            store.take(spec.index_type, spec.indices * spec.n),
                            store.take(spec.index_type, offsets),
                            store.take(USW_I64, 1)};
    ranking kept = fill(spec, arrays, on.within, store);
    usw_select_args args = {arrays.in.at,      arrays.out.at,   spec.n,
                            (size_t)size,      arrays.flags.at, spec.flag_type,
                            arrays.indices.at, spec.index_type, arrays.rejected.at};
    args.count = (int64_t *)arrays.count.at;
    args.segment_offsets_out = arrays.offsets.at;
    args.segments = on.segments;
    args.live = on.live;

    bench_result result = {};
    result.ours = time_ours(spec, call_of(spec, args, store));
    result.correct = is_right(spec, arrays, kept, on.within);
    race(cub_select, args, spec, result);
    result.copy = bench_time_copy(
        on.covered * (bytes_of(spec.flag_type) + size) +
        (spec.rejected ? on.covered : kept.count) * size +
        (spec.indices * kept.count + offsets) * bytes_of(spec.index_type) + on.bytes_read);
    return result;
}

struct runs_arrays {
    items keys, keys_out, offsets, lengths, values, sums, count;
};

static ranking fill(const runs_spec &spec, runs_arrays arrays, bounds within, item_store &store)
{
    if (arrays.values.at)
        for_each_index(
            spec.n, [=] __device__(int64_t i) { arrays.values.set(i, height(i + 1) - height(i)); });
    return ranking::of(spec.n, store, [=] __device__(int64_t i) {
        return within.covers(i) && i == within.begin(within.segment_of[i]);
    });
}

static bool is_right(runs_arrays arrays, ranking heads, bounds within)
{
    return 0 == sum_over_indices(within.live, [=] __device__(int64_t i) {
               int64_t run = heads.ranks.get(i), end = within.end(within.segment_of[i]);
               return heads.marks(i) &&
                      (arrays.count.get(0) != heads.count ||
                       arrays.keys_out.bits(run) != arrays.keys.bits(i) ||
                       (arrays.offsets.at && arrays.offsets.get(run + 1) != end) ||
                       (arrays.lengths.at && arrays.lengths.get(run) != end - i) ||
                       (arrays.sums.at && arrays.sums.get(run) != height(end) - height(i)));
           });
}

bench_result run(const runs_spec &spec)
{
    layout on(spec);
    item_store store;
    runs_arrays arrays = {{spec.type, (void *)on.segments.keys},
                          store.take(spec.type, spec.n, spec.out_skew),
                          store.take(spec.index_type, spec.offsets * (spec.n + 1)),
                          store.take(spec.index_type, spec.lengths * spec.n),
                          store.take(spec.value_type, spec.n, spec.in_skew),
                          store.take(spec.value_type, spec.n, spec.out_skew),
                          store.take(USW_I64, 1)};
    ranking heads = fill(spec, arrays, on.within, store);
    usw_runs_args args = {arrays.keys.at,    arrays.keys_out.at, spec.n,         spec.type, nullptr,
                          arrays.offsets.at, arrays.lengths.at,  spec.index_type};
    args.count = (int64_t *)arrays.count.at;
    args.values = arrays.values.at;
    args.values_out = arrays.sums.at;
    args.type = args.out_type = spec.value_type;
    args.live = on.live;

    bench_result result = {};
    result.ours = time_ours(spec, call_of(spec, args, store));
    result.correct = is_right(arrays, heads, on.within);
    race(cub_runs, args, spec, result);
    result.copy = bench_time_copy(
        (on.covered + heads.count) * (bytes_of(spec.type) + bytes_of(spec.value_type)) +
        heads.count * (spec.offsets + spec.lengths) * bytes_of(spec.index_type));
    return result;
}
