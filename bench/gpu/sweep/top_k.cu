/* One top-k of the sweep, timed and checked. */
#include "calls.h"
#include "keys.h"
#include "layout.h"
#include "top_k_peers.h"

static void fill(const keys_spec &spec, items keys)
{
    for_each_index(spec.n, [=] __device__(int64_t i) { set_key(spec, keys, i); });
}

/* The results must be the start of each segment's stable sort. */
static bool is_right(const top_k_spec &spec, items keys, items keys_out, items indices,
                     const layout &on)
{
    item_store store;
    items order = store.take(USW_I32, spec.n);
    usw_sort_args args = {keys.at, nullptr, spec.n, spec.key_type};
    args.indices_out = order.at;
    args.index_type = order.type;
    args.descending = spec.descending;
    args.segments = on.segments;
    args.live = on.live;
    or_throw(usw_sort(bench.queue, args));
    bounds within = on.within;
    return 0 == sum_over_indices(on.cut.count * spec.k, [=] __device__(int64_t i) {
               int64_t segment = i / spec.k, begin = within.begin(segment),
                       place = begin + i % spec.k;
               int64_t slot = within.slot_of(segment) * spec.k + i % spec.k;
               if (place >= within.end(segment))
                   return indices.get(slot) != -1;
               int64_t from = order.get(place);
               return indices.get(slot) != from - (spec.local_indices ? begin : 0) ||
                      keys_out.bits(slot) != keys.bits(from);
           });
}

bench_result run(const top_k_spec &spec)
{
    layout on(spec);
    item_store store;
    int64_t slots = on.cut.count * spec.k;
    items keys = store.take(spec.key_type, spec.n, spec.in_skew);
    items keys_out = store.take(spec.key_type, slots, spec.out_skew);
    items indices = store.take(spec.index_type, slots, spec.out_skew);
    fill(spec, keys);
    usw_top_k_args args = {keys.at,       keys_out.at,     spec.n,
                           spec.key_type, spec.k,          !spec.descending,
                           indices.at,    spec.index_type, spec.local_indices,
                           on.segments,   on.live};

    bench_result result = {};
    result.ours = time_ours(spec, call_of(spec, args, store));
    result.correct = is_right(spec, keys, keys_out, indices, on);
    bool has_rows = spec.cut == USW_WHOLE || spec.cut == USW_BY_ROWS;
    args.segments = usw_by_rows(spec.mean);
    if (!bench.alone && has_rows && !spec.live && spec.key_type == USW_F32)
        race_cub_top_k(args, timer_of(spec), result);
    result.copy = bench_time_copy((on.covered + slots) * bytes_of(spec.key_type) +
                                  slots * bytes_of(spec.index_type) + on.bytes_read);
    return result;
}
