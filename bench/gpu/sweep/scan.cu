/* One scan or reduction of the sweep, timed and checked. */
#include "calls.h"
#include "layout.h"
#include "reduce_peers.h"
#include "scan_case.h"

static const int64_t INIT = 1;

/* DeviceSegmentedScan gives each segment a block, so it crawls beyond these. */
enum { MOST_PEER_SEGMENTS = 1 << 18, LONGEST_PEER_MEAN = 1 << 19 };

struct swept_arrays {
    items in, out, inits, totals, decay;
};

/* Floats are differences of small whole numbers, and factors are 0 or 1, so that every result is
 * exact even in `bf16`. */
static void fill(const scan_spec &spec, swept_arrays arrays, int64_t segments)
{
    for_each_index(spec.n * spec.columns, [=] __device__(int64_t i) {
        int64_t whole = spec.as_offsets ? random_bits(7, i) % 8 : random_value<int64_t>(i, 0);
        if (is_float(spec.in_type))
            arrays.in.set_float(i, __half2float(random_value<__half>(i, spec.columns)));
        else
            arrays.in.set(i, spec.in_type == USW_BOOL ? whole & 1 : whole);
        if (spec.decay)
            arrays.decay.set(i, random_bits(8, i) % 1000 != 0);
    });
    if (spec.inits)
        for_each_index(segments * spec.columns,
                       [=] __device__(int64_t i) { arrays.inits.set(i, random_bits(9, i) % 100); });
}

static __device__ int64_t step(const scan_spec &spec, const swept_arrays &arrays, int64_t before,
                               int64_t i)
{
    int64_t value = arrays.in.get(i);
    if (spec.op == USW_SUM)
        return wrapped((uint64_t)before * (spec.decay ? arrays.decay.get(i) : 1) + value,
                       spec.out_type);
    bool greater = spec.out_type == USW_U64 ? (uint64_t)value > (uint64_t)before : value > before;
    return greater == (spec.op == USW_MAX) ? value : before;
}

/* Each output must follow from the one before it, or from its segment's initial value. */
static bool is_right(const scan_spec &spec, swept_arrays arrays, bounds within)
{
    return 0 == sum_over_indices(spec.n * spec.columns, [=] __device__(int64_t i) {
               int64_t row = i / spec.columns, segment = within.segment_of[row];
               if (!within.covers(row))
                   return false;
               bool top = row == within.begin(segment), bottom = row == within.end(segment) - 1;
               bool first = spec.reverse ? bottom : top, last = spec.reverse ? top : bottom;
               int64_t earlier = spec.reverse ? i + spec.columns : i - spec.columns;
               int64_t slot = within.slot_of(segment) * spec.columns + i % spec.columns,
                       before = spec.init ? INIT : 0;
               if (!first && spec.exclusive)
                   before = step(spec, arrays, arrays.out.get(earlier), earlier);
               else if (!first)
                   before = arrays.out.get(earlier);
               else if (spec.inits)
                   before = arrays.inits.get(slot);
               bool bare = first && !spec.init && !spec.inits;
               int64_t after = bare ? arrays.in.get(i) : step(spec, arrays, before, i);
               return arrays.out.get(i) != (spec.exclusive ? before : after) ||
                      (last && arrays.totals.at && arrays.totals.get(slot) != after);
           });
}

/* Signs, a minimum for a maximum, and exclusive for inclusive make no odds to CUB's time. */
static cub_scan peer_of(const scan_spec &spec)
{
    enum form { SUM, EXTREME, BY_KEY, BY_WIDE_KEY };
    static const struct {
        usw_type in, out;
        cub_scan of[BY_WIDE_KEY + 1];
    } PEERS[] = {{USW_U8, USW_U8, {cub_sum<uint8_t, uint8_t>}},
                 {USW_U16, USW_U16, {cub_sum<uint16_t, uint16_t>}},
                 {USW_U8, USW_U64, {cub_sum<uint8_t, uint64_t>}},
                 {USW_U32, USW_U64, {cub_sum<uint32_t, uint64_t>}},
                 {USW_U32,
                  USW_U32,
                  {cub_sum<uint32_t, uint32_t>, cub_max<uint32_t>, cub_sum_by_key<uint32_t>,
                   cub_sum_by_key<uint32_t, uint64_t>}},
                 {USW_U64,
                  USW_U64,
                  {cub_sum<uint64_t, uint64_t>, cub_max<uint64_t>, cub_sum_by_key<uint64_t>}},
                 {USW_F32,
                  USW_F32,
                  {cub_sum<float, float>, cub_max<float>, cub_sum_by_key<float>,
                   cub_sum_by_key<float, uint64_t>}},
                 {USW_F64, USW_F64, {cub_sum<double, double>, nullptr, cub_sum_by_key<double>}}};
    int key_bytes = spec.cut == USW_BY_KEYS ? bytes_of(spec.type) : 4;
    form wanted = spec.cut == USW_WHOLE ? SUM : key_bytes == 4 ? BY_KEY : BY_WIDE_KEY;
    if (spec.reverse || spec.decay || spec.columns > 1 || spec.gaps || spec.live || key_bytes < 4 ||
        (spec.op != USW_SUM && wanted != SUM))
        return nullptr;
    auto unsigned_form = [](usw_type type) {
        return type == USW_BOOL ? USW_U8 : (usw_type)(type + is_signed_integer(type));
    };
    for (const auto &peer : PEERS)
        if (peer.in == unsigned_form(spec.in_type) && peer.out == unsigned_form(spec.out_type))
            return peer.of[spec.op == USW_SUM ? wanted : EXTREME];
    return nullptr;
}

/* CUB has no `inits`, so it is spared them, and `totals` too. Ranges are given to it in order. */
static void race_scans(const scan_spec &spec, const usw_scan_args &args, const layout &on,
                       bench_result &result)
{
    cub_scan peer = peer_of(spec);
    if (!peer || bench.alone)
        return;
    cub_scan_call call = {nullptr, 0, args.in, args.out};
    call.keys = spec.cut == USW_BY_KEYS ? on.segments.keys : on.cut.segment_of.at;
    call.n = (int)spec.n;
    call.stream = bench.stream;
    call.offsets = on.cut.offsets;
    call.ends = call.offsets + 1;
    call.count = (int)on.cut.count;
    result.add_peer(time_peer(peer, call, timer_of(spec)),
                    spec.cut == USW_WHOLE ? "CUB" : "CUB by key");
    if (spec.cut == USW_WHOLE || spec.cut == USW_BY_KEYS || call.count > MOST_PEER_SEGMENTS ||
        spec.mean > LONGEST_PEER_MEAN)
        return;
    peer = bytes_of(spec.in_type) == 4 ? cub_segmented_sum<float> : cub_segmented_sum<uint64_t>;
    result.add_peer(time_peer(peer, call, timer_of(spec)), "DeviceSegmentedScan");
}

static void race_reductions(const scan_spec &spec, usw_reduce_args args, const layout &on,
                            bench_result &result)
{
    if (spec.gaps || spec.decay || spec.reverse)
        return;
    item_store store;
    args.out = store.take(USW_U64, on.cut.count).at;
    if (spec.cut == USW_BY_ROWS)
        race(cub_reduce, args, spec, result);
    if (spec.cut != USW_WHOLE)
        args.segments = on.cut.by_offsets();
    race(cub_reduce, args, spec, result);
}

static usw_scan_args arguments(const scan_spec &spec, const swept_arrays &arrays, const layout &on)
{
    usw_scan_args args = {spec.in_place ? arrays.out.at : arrays.in.at,
                          spec.totals_alone ? nullptr : arrays.out.at,
                          spec.n,
                          spec.in_type,
                          spec.out_type,
                          spec.op};
    args.exclusive = spec.exclusive;
    args.reverse = spec.reverse;
    if (spec.init)
        args.init = {&INIT, USW_I64};
    args.inits = arrays.inits.at;
    args.totals = arrays.totals.at;
    args.decay = arrays.decay.at;
    args.segments = on.segments;
    args.columns = spec.columns > 1 ? spec.columns : 0;
    args.live = on.live;
    return args;
}

static usw_reduce_args reduction_of(const usw_scan_args &scan)
{
    usw_reduce_args args = {scan.in, scan.totals, scan.n, scan.type, scan.out_type, scan.op};
    args.init = scan.init;
    args.columns = scan.columns;
    args.segments = scan.segments;
    args.live = scan.live;
    return args;
}

static swept_arrays make_arrays(const scan_spec &spec, const layout &on, item_store &store)
{
    int64_t values = spec.n * spec.columns, slots = on.cut.count * spec.columns;
    swept_arrays arrays = {store.take(spec.in_type, values, spec.in_skew),
                           store.take(spec.out_type, values + spec.as_offsets, spec.out_skew),
                           store.take(spec.out_type, spec.inits * slots),
                           store.take(spec.out_type, spec.totals * slots),
                           store.take(spec.out_type, spec.decay * values, spec.in_skew)};
    fill(spec, arrays, on.cut.count);
    return arrays;
}

/* The check derives totals from the running values. */
static void add_running_values(usw_scan_args args, const swept_arrays &arrays)
{
    args.out = arrays.out.at;
    args.totals = nullptr;
    or_throw(usw_scan(bench.queue, args));
}

static size_t bytes_moved(const scan_spec &spec, const layout &on)
{
    size_t out_bytes = bytes_of(spec.out_type);
    size_t per_value = bytes_of(spec.in_type) + (!spec.totals_alone + spec.decay) * out_bytes;
    return spec.columns *
               (on.covered * per_value + (spec.inits + spec.totals) * on.cut.count * out_bytes) +
           on.bytes_read;
}

bench_result run(const scan_spec &spec)
{
    layout on(spec);
    item_store store;
    swept_arrays arrays = make_arrays(spec, on, store);
    auto reset = [&] {
        if (spec.in_place)
            MUST(cudaMemcpyAsync(arrays.out.at, arrays.in.at,
                                 spec.n * spec.columns * bytes_of(spec.in_type),
                                 cudaMemcpyDeviceToDevice, bench.stream));
    };

    usw_scan_args args = arguments(spec, arrays, on);
    work call = call_of(spec, args, store);
    if (spec.as_offsets) {
        usw_offsets_args counts = counts_of(args);
        counts.total = (int64_t *)store.take(USW_I64, spec.tallies).at;
        counts.nonzero = (int64_t *)store.take(USW_I64, spec.tallies).at;
        counts.live = args.live;
        call = call_of(spec, counts, store);
        arrays.totals = {spec.out_type, (char *)args.out + on.covered * bytes_of(spec.out_type)};
    }
    reset();
    call();
    if (spec.totals_alone)
        add_running_values(args, arrays);
    or_throw(usw_sync(bench.queue));
    bench_result result = {};
    result.correct = is_right(spec, arrays, on.within);
    result.ours = time_ours(spec, call);
    reset();
    if (spec.totals_alone)
        race_reductions(spec, reduction_of(args), on, result);
    else
        race_scans(spec, args, on, result);
    result.copy = bench_time_copy(bytes_moved(spec, on));
    return result;
}

/* The first extreme is where the running value reaches the total. */
static bool are_indices_right(const scan_spec &spec, swept_arrays arrays, items indices,
                              const layout &on)
{
    bounds within = on.within;
    return 0 == sum_over_indices(on.cut.count * spec.columns, [=] __device__(int64_t at) {
               int64_t segment = at / spec.columns,
                       slot = within.slot_of(segment) * spec.columns + at % spec.columns;
               int64_t row = indices.get(slot);
               int64_t begin = within.begin(segment), end = within.end(segment),
                       i = row * spec.columns + slot % spec.columns;
               if (begin >= end)
                   return row != -1;
               return row < begin || row >= end || arrays.out.get(i) != arrays.totals.get(slot) ||
                      (row > begin && arrays.out.get(i - spec.columns) == arrays.out.get(i));
           });
}

bench_result run(const reduce_spec &spec)
{
    layout on(spec);
    item_store store;
    swept_arrays arrays = make_arrays(spec, on, store);
    int64_t slots = on.cut.count * spec.columns;
    items indices = store.take(spec.index_type, slots);
    usw_scan_args scan = arguments(spec, arrays, on);
    usw_reduce_args args = reduction_of(scan);
    args.indices_out = indices.at;
    args.index_type = indices.type;

    bench_result result = {};
    result.ours = time_ours(spec, call_of(spec, args, store));
    add_running_values(scan, arrays);
    result.correct = is_right(spec, arrays, on.within) &&
                     (!indices.at || are_indices_right(spec, arrays, indices, on));
    race_reductions(spec, args, on, result);
    result.copy = bench_time_copy(bytes_moved(spec, on) + slots * bytes_of(indices.type));
    return result;
}
