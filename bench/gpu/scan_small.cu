/* Scans so small that their fixed cost counts, beside the best of CUB's. Each is timed when
 * replayed from a graph and when called directly, with the library's scratch and with the caller's.
 */
#include <algorithm>

#include "scan_case.h"
#include "shapes.h"

struct timing {
    std::string name;
    bench_timer time;
};

static const timing TIMINGS[] = {{"replayed", bench_time_on_device}, {"direct", bench_time}};
static const char *const SCRATCH_KINDS[] = {"own", "caller's"};

struct small_case : scan_case {
    cub_scan segmented_peer; /* or NULL */
    const int32_t *begins, *ends;
    int count;
};

static std::string full_name(const timing &way, const std::string &name, const char *scratch)
{
    return way.name + " " + name + "/" + scratch;
}

static bool is_wanted(const std::string &name)
{
    for (const timing &way : TIMINGS)
        for (const char *scratch : SCRATCH_KINDS)
            if (bench_wants(full_name(way, name, scratch)))
                return true;
    return false;
}

static void try_peer(const small_case &test, const timing &way, cub_scan peer, const char *name,
                     bench_result &result)
{
    cub_scan_call call = {
        nullptr,      0,           test.args.in, test.args.out, test.segment_of, (int)test.args.n,
        bench.stream, test.begins, test.count,   test.ends};
    if (peer && !bench.alone)
        result.add_peer(time_peer(peer, call, way.time), name);
}

template <class In, class Out = In, class Step = plus_step<Out>>
static void measure_every_way(small_case test, Step step = {})
{
    if (!is_wanted(test.name))
        return;
    scan_arrays<In, Out> arrays(test);
    size_t bytes;
    usw_offsets_args counts = counts_of(test.args);
    MUST(test.as_offsets ? usw_offsets_scratch(bench.queue, &counts, &bytes)
                         : usw_scan_scratch(bench.queue, &test.args, &bytes));
    device_array<char> callers(bytes);
    double copy = test.args.n > 2 << 20 ? arrays.time_copy(test) : 0;
    for (const timing &way : TIMINGS) {
        bench_result result = {"", 0, copy};
        for (const char *scratch : SCRATCH_KINDS) {
            result.name = full_name(way, test.name, scratch);
            if (!bench_wants(result.name))
                continue;
            if (result.peer == 0) {
                try_peer(test, way, test.peer, test.segment_of ? "by key" : "DeviceScan", result);
                try_peer(test, way, test.segmented_peer, "DeviceSegmentedScan", result);
            }
            test.args.scratch =
                scratch == SCRATCH_KINDS[0] ? usw_scratch{} : usw_scratch{callers, bytes};
            arrays.poison_output();
            result.ours = way.time([&] { run_case(test); });
            MUST(usw_sync(bench.queue));
            result.correct = count_wrong(test, arrays.in, arrays.out, step) == 0;
            bench_report(result);
        }
    }
}

static void measure_whole(const std::string &group, int64_t n)
{
    std::string size = "/" + std::to_string(n);
    measure_every_way<uint32_t>(
        {{group + "/i32" + size, sum_of(n, USW_I32), cub_sum<uint32_t, uint32_t>}});
    measure_every_way<float>({{group + "/f32" + size, sum_of(n, USW_F32), cub_sum<float, float>}});
    measure_every_way<uint64_t>(
        {{group + "/i64" + size, sum_of(n, USW_I64), cub_sum<uint64_t, uint64_t>}});
}

static void measure_forms(int64_t n)
{
    std::string size = "/" + std::to_string(n);
    small_case test = {{"whole/counts" + size, sum_of(n, USW_I32), cub_sum<uint32_t, uint32_t>}};
    test.args.exclusive = test.as_offsets = true;
    measure_every_way<uint32_t>(test);
    test = {{"whole/unaligned" + size, sum_of(n, USW_F32), cub_sum<float, float>}};
    test.in_skew = 1;
    test.out_skew = 3;
    measure_every_way<float>(test);
    test = {{"whole/max" + size, sum_of(n, USW_F32), cub_max<float>}};
    test.args.op = USW_MAX;
    measure_every_way<float>(test,
                             [] __device__(float a, float b, int64_t) { return fmaxf(a, b); });
    measure_every_way<int32_t, uint64_t>(
        {{"whole/i32 to i64" + size, sum_of(n, USW_I32, USW_I64), cub_sum<uint32_t, uint64_t>}});
    measure_every_way<uint8_t>({{"whole/i8" + size, sum_of(n, USW_I8), cub_sum<uint8_t, uint8_t>}});
    measure_every_way<double>({{"whole/f64" + size, sum_of(n, USW_F64), cub_sum<double, double>}});
    /* CUB needs iterators for this, so it has no peer. */
    test = {{"other/reverse" + size, sum_of(n, USW_F32)}};
    test.args.reverse = true;
    measure_every_way<float>(test);
}

static void measure_keys(int64_t n, int64_t length)
{
    std::string label = "/" + std::to_string(n) + " by " + std::to_string(length);
    device_array<uint32_t> array(n);
    uint32_t *keys = array;
    for_each_index(n, [=] __device__(int64_t i) { keys[i] = (uint32_t)(i / length); });
    small_case test = {{"keys/f32" + label, sum_of(n, USW_F32), cub_sum_by_key<float>, keys}};
    test.args.segments = usw_by_keys(keys, USW_U32);
    measure_every_way<float>(test);
    test.name = "other/real keys" + label;
    test.args.segments.type = USW_F32; /* equal bits are equal keys, as none is a NaN or -0 */
    measure_every_way<float>(test);
    test.args.segments.type = USW_U32;
    test.name = "keys/i64" + label;
    test.args.type = test.args.out_type = USW_I64;
    test.peer = cub_sum_by_key<uint64_t>;
    measure_every_way<uint64_t>(test);
}

/* Ranges are the same segments, shuffled. The scan by key gets its keys ready-made. */
static void measure_segments(int64_t n, int64_t mean)
{
    std::string label = "/" + std::to_string(n) + " by " + std::to_string(mean);
    if (is_wanted("rows" + label)) {
        shape cut(equal_rows(mean, n));
        small_case test = {
            {"rows" + label, sum_of(cut.n, USW_F32), cub_sum_by_key<float>, cut.segment_of},
            cub_segmented_sum<float>,
            cut.offsets,
            cut.offsets + 1,
            (int)cut.count};
        test.args.segments = usw_by_rows(mean);
        measure_every_way<float>(test);
    }
    if (!is_wanted("offsets" + label) && !is_wanted("ranges" + label))
        return;
    shape cut({"", n, 0, [=](int64_t i) { return (int64_t)(random_bits(1, i) % (2 * mean + 1)); }});
    int64_t count = cut.count;
    const int32_t *offsets = cut.offsets;
    small_case test = {
        {"offsets" + label, sum_of(n, USW_F32), cub_sum_by_key<float>, cut.segment_of},
        cub_segmented_sum<float>,
        offsets,
        offsets + 1,
        (int)count};
    test.args.segments = cut.by_offsets();
    measure_every_way<float>(test);

    device_array<int32_t> array(2 * count);
    int32_t *bounds = array;
    for_each_index(count, [=] __device__(int64_t i) {
        int64_t segment = i * 2654435761 % count; /* a prime above any count visits each once */
        bounds[i] = offsets[segment];
        bounds[count + i] = offsets[segment + 1];
    });
    test.name = "ranges" + label;
    test.begins = bounds;
    test.ends = bounds + count;
    test.args.segments = usw_by_ranges(test.begins, test.ends, USW_I32, count);
    measure_every_way<float>(test);
}

int main(int argc, char **argv)
{
    bench.name_width = 48;
    bench_start(argc, argv);
    for (int64_t n : {100, 1000, 4000, 16000, 65536, 250000, 500000, 1 << 20, 2000000}) {
        measure_whole("whole", n);
        measure_keys(n, 10);
    }
    for (int64_t n : {1000, 65536, 1 << 20}) {
        measure_forms(n);
        measure_keys(n, 1000);
    }
    for (int64_t n : {1000, 16000, 65536, 250000, 1 << 20})
        for (int64_t mean : {8, 100, 1000, 10000})
            if (mean < n)
                measure_segments(n, mean);
    for (int64_t n : {3000000, 1 << 22, 6000000, 1 << 23, 12000000, 1 << 24})
        measure_whole("middle", n);
    for (const timing &way : TIMINGS)
        for (std::string scratch : SCRATCH_KINDS) {
            std::string title =
                way.name + " with the " + (scratch == "own" ? "library's" : scratch) + " scratch: ";
            bench_summarize(title + "whole and by key",
                            "^" + way.name + " (whole|keys)/.*/" + scratch);
            bench_summarize(title + "offsets and ranges",
                            "^" + way.name + " (offsets|ranges)/.*/" + scratch);
            bench_summarize(title + "2 to 16 million", "^" + way.name + " middle/.*/" + scratch);
        }
    return bench_finish();
}
