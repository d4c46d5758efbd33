/* Random cases that nothing was tuned for, and the worst of them; or, with --growth, a few forms at
 * ten times the benchmarks' size. */
#include <algorithm>

#include "calls.h"
#include "recipes.h"

enum {
    WORST = 10,
    /* A shorter copy is bound by its launch, or stays in the L2 cache. */
    MEMORY_BOUND_US = 25,
    GROWTH = 10,
};

static int failures;

/* Reports the case. If it fails, the result has no time. */
static sweep_result attempt(int64_t number, const any_spec &spec)
{
    std::string name = (std::holds_alternative<scan_spec>(spec) ? "scan/" : "sort/") +
                       std::to_string(number) + " " +
                       std::visit([](const auto &one) { return describe(one); }, spec);
    sweep_result result = {};
    if (!bench_wants(name))
        return result;
    try {
        result = std::visit([](const auto &one) { return run(one); }, spec);
        result.name = name;
        bench_report(result);
    } catch (const std::exception &error) {
        printf("%s  FAILED: %s\n", name.c_str(), error.what());
        failures++;
    }
    return result;
}

/* `ratio` is 0 for a result that does not count. */
template <class Ratio> static void print_worst(const std::string &title, Ratio ratio)
{
    std::vector<bench_result> worst = bench_results();
    std::sort(worst.begin(), worst.end(),
              [&](const auto &a, const auto &b) { return ratio(a) > ratio(b); });
    printf("\nWorst %s\n", title.c_str());
    for (size_t i = 0; i < WORST && i < worst.size() && ratio(worst[i]) > 0; i++)
        printf("%7.2f %10.1f us  %s\n", ratio(worst[i]), worst[i].ours, worst[i].name.c_str());
}

static void sweep(uint64_t seed, int64_t first, int64_t end)
{
    for (int64_t number = first; number < end; number++) {
        attempt(number, draw_case(seed, number));
        if (cudaDeviceSynchronize() != cudaSuccess) {
            puts("The sweep ends here, as a fault in a kernel fails every later call.");
            break;
        }
    }
    print_worst("times over the best peer's", [](const bench_result &result) {
        return result.peer > 0 ? result.ours / result.peer : 0;
    });
    /* A sort is always further from a copy than a scan is. */
    for (std::string group : {"scan", "sort"})
        print_worst(group + " times over a copy's, where memory is the limit",
                    [&](const bench_result &result) {
                        bool counts =
                            result.copy >= MEMORY_BOUND_US && result.name.rfind(group, 0) == 0;
                        return counts ? result.ours / result.copy : 0;
                    });
}

static std::vector<any_spec> growth_forms(int64_t n)
{
    cut_spec whole = {n, USW_WHOLE, EQUAL_LENGTHS, n},
             rows = {n, USW_BY_ROWS, EQUAL_LENGTHS, 1 << 17};
    cut_spec offsets = {n, USW_BY_OFFSETS, LOGNORMAL, 500, USW_I32};
    cut_spec ranges = {n, USW_BY_RANGES, UNIFORM_LENGTHS, 1000, USW_I64, true};
    cut_spec keys = {n, USW_BY_KEYS, UNIFORM_LENGTHS, 1000, USW_I32};
    cut_spec columns = {n / 1024, USW_WHOLE, EQUAL_LENGTHS, n / 1024};
    return {scan_spec{whole, USW_F32, USW_F32},
            scan_spec{whole, USW_U8, USW_I64},
            scan_spec{offsets, USW_F32, USW_F32},
            scan_spec{ranges, USW_I32, USW_I32, USW_MAX},
            scan_spec{keys, USW_F32, USW_F32},
            scan_spec{columns, USW_F32, USW_F32, USW_SUM, 1024},
            sort_spec{whole, USW_U32, UNIFORM, 4},
            sort_spec{offsets, USW_U32, UNIFORM, 4},
            sort_spec{rows, USW_F32, NORMAL, 0, USW_I32},
            sort_spec{ranges, USW_U64, UNIFORM}};
}

static void measure_growth()
{
    bench.alone = true;
    std::vector<any_spec> small = growth_forms(SHAPE_ITEMS),
                          large = growth_forms((int64_t)GROWTH * SHAPE_ITEMS);
    std::vector<std::pair<sweep_result, sweep_result>> pairs;
    for (size_t i = 0; i < small.size() && usw_trim(bench.queue) == USW_OK; i++)
        pairs.push_back({attempt((int64_t)i, small[i]), attempt((int64_t)i, large[i])});
    printf("\nWith %d times the items\n%7s %8s %14s\n", GROWTH, "time", "scratch", "its bytes");
    for (const auto &[from, to] : pairs)
        if (from.ours > 0 && to.ours > 0)
            printf("%7.2f %8.2f %14zu  %s\n", to.ours / from.ours,
                   (double)to.scratch_bytes / (double)from.scratch_bytes, to.scratch_bytes,
                   to.name.c_str());
}

int main(int argc, char **argv)
{
    int64_t seed = 1, cases = 450, only = -1, growth = 0;
    bench.name_width = 100;
    bench_start(argc, argv,
                {{"seed", "draw other cases (1)", true, &seed},
                 {"cases", "how many to draw (450)", true, &cases},
                 {"only", "run just the case of this number", true, &only},
                 {"growth", "instead, compare a few forms at 2^26 items and ten times that", false,
                  &growth}});
    if (growth)
        measure_growth();
    else
        sweep(seed, only < 0 ? 0 : only, only < 0 ? cases : only + 1);
    int status = bench_finish();
    if (failures > 0)
        printf("%d more were refused or failed.\n", failures);
    return failures > 0 ? EXIT_FAILURE : status;
}
