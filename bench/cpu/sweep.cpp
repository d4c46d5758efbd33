#include "sweep.h"

#include <algorithm>

enum { SWEEP_CASES = 200, WORST_CASES = 10 };

shape_recipe random_shape(dice &roll, int64_t n)
{
    int64_t length = roll.log_uniform(2, n / 2);
    uint64_t seed = roll.below(1 << 20);
    switch (roll.below(4)) {
    case 0: return {"whole", n, n, [=](int64_t) { return n; }};
    case 1: return equal_rows(length, n);
    case 2:
        return {"0.." + std::to_string(2 * length), n, 0,
                [=](int64_t i) { return (int64_t)(random_bits(seed, i) % (2 * length + 1)); }};
    default:
        return {"about-" + std::to_string(length), n, 0,
                [=](int64_t i) { return (int64_t)(length * exp(random_normal(seed, i))); }};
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

void bench_sweep(uint64_t seed)
{
    bench.name_width = 76;
    size_t earlier = bench_results().size();
    for (int i = 0; i < SWEEP_CASES; i++)
        sweep_scan("sweep-scan/" + std::to_string(i), {2 * (seed * SWEEP_CASES + i)});
    list_worst({bench_results().begin() + earlier, bench_results().end()});
    earlier = bench_results().size();
    for (int i = 0; i < SWEEP_CASES; i++)
        sweep_sort("sweep-sort/" + std::to_string(i), {2 * (seed * SWEEP_CASES + i) + 1});
    list_worst({bench_results().begin() + earlier, bench_results().end()});
}
