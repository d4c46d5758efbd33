#include "sweep.h"

#include <algorithm>

enum { SWEEP_CASES = 200, WORST_CASES = 10 };

void simplify(call_spec &spec)
{
    spec.callers_scratch = spec.replayed = false;
    spec.type = USW_I32;
    spec.shuffled = spec.gaps = false;
    spec.live = 0;
}

usw_segments segments_of(const cut_spec &spec, const std::vector<int32_t> &offsets)
{
    int64_t count = (int64_t)offsets.size() - 1;
    switch (spec.cut) {
    case USW_BY_OFFSETS: return usw_by_offsets(offsets.data(), USW_I32, count);
    case USW_BY_RANGES: return usw_by_ranges(&offsets[0], &offsets[1], USW_I32, count);
    case USW_BY_ROWS: return usw_by_rows(spec.mean);
    default: return {};
    }
}

static void list_worst(std::vector<bench_result> results)
{
    if (results.empty() || bench.alone)
        return;
    std::sort(results.begin(), results.end(), [](const bench_result &a, const bench_result &b) {
        return a.peer / a.ours < b.peer / b.ours;
    });
    results.resize(std::min<size_t>(results.size(), WORST_CASES));
    printf("\nThe least speed-ups of those:\n");
    for (const bench_result &result : results)
        printf("%6.2f  %-18s %s\n", result.peer / result.ours, result.peer_name,
               result.name.c_str());
}

template <class Spec> static void sweep_group(const char *group, uint64_t seed, int64_t most_values)
{
    const case_range range = {1 << 8, most_values, {USW_PRODUCT, USW_MIN, USW_MAX, USW_XOR}};
    size_t earlier = bench_results().size();
    for (int64_t number = 0, taken = 0; taken < SWEEP_CASES; number++) {
        any_spec spec = draw_case(seed, number, range);
        if (const Spec *wanted = std::get_if<Spec>(&spec))
            taken += sweep(group + std::to_string(number) + " ", *wanted);
    }
    list_worst({bench_results().begin() + earlier, bench_results().end()});
}

void bench_sweep(uint64_t seed)
{
    bench.name_width = 96;
    sweep_group<scan_spec>("sweep-scan/", seed, 1 << 23);
    sweep_group<sort_spec>("sweep-sort/", seed, 1 << 22);
}
