/* Random cases of every call, which nothing was tuned for, and the worst of them. */
#include <algorithm>
#include <chrono>

#include "calls.h"

enum {
    WORST = 10,
    /* A shorter copy is bound by its launch, or stays in the L2 cache. */
    MEMORY_BOUND_US = 25,
    LEAST_LARGE_VALUES = 1 << 20,
};

struct outcome : bench_result {
    std::string call;
    bool is_large;
};

static std::vector<outcome> outcomes;
static int failures;

template <class Spec> static int64_t values_of(const Spec &spec)
{
    if constexpr (std::is_base_of_v<scan_spec, Spec>)
        return spec.n * spec.columns;
    else
        return spec.n;
}

static void attempt(int64_t number, const any_spec &spec)
{
    std::string call = CALL_NAMES[spec.index()], name = call + "/" + std::to_string(number) + " ";
    try {
        name += std::visit([](const auto &one) { return describe(one); }, spec);
        if (!bench_wants(name))
            return;
        outcome result = std::visit(
            [&](const auto &one) {
                return outcome{run(one), call, values_of(one) >= LEAST_LARGE_VALUES};
            },
            spec);
        result.name = name;
        bench_report(result);
        outcomes.push_back(result);
    } catch (const std::exception &error) {
        printf("%s  FAILED: %s\n", name.c_str(), error.what());
        failures++;
    }
}

/* `ratio` is 0 for a result that does not count. */
template <class Ratio> static void print_worst(const std::string &title, Ratio ratio)
{
    std::vector<outcome> worst = outcomes;
    std::sort(worst.begin(), worst.end(),
              [&](const auto &a, const auto &b) { return ratio(a) > ratio(b); });
    printf("\nWorst %s\n", title.c_str());
    for (size_t i = 0; i < WORST && i < worst.size() && ratio(worst[i]) > 0; i++)
        printf("%7.2f %10.1f us  %s\n", ratio(worst[i]), worst[i].ours, worst[i].name.c_str());
}

static void print_worst_cases()
{
    print_worst("times over the best peer's", [](const outcome &result) {
        return result.peer > 0 ? result.ours / result.peer : 0;
    });
    /* A sort is always further from a copy than the other calls are. */
    for (bool of_sorts : {false, true})
        print_worst(std::string(of_sorts ? "sorts' and top-k's" : "other") +
                        " times over a copy's, where memory is the limit",
                    [&](const outcome &result) {
                        bool sorts = result.call == "sort" || result.call == "top-k";
                        return result.copy >= MEMORY_BOUND_US && sorts == of_sorts
                                   ? result.ours / result.copy
                                   : 0;
                    });
}

/* Of the cases whose names hold `word`. */
static void print_standing(const char *title, const std::string &word, bool is_large)
{
    spread speed_up;
    int lost = 0;
    for (const outcome &result : outcomes)
        if (result.peer > 0 && result.is_large == is_large &&
            result.name.find(word) != std::string::npos) {
            speed_up.add(result.peer / result.ours, result.name);
            lost += result.peer < result.ours;
        }
    if (speed_up.count > 0)
        printf("%-8s %-11s %5d %9.2f %5d (%2.0f%%) %6.2f  %s\n", title,
               is_large ? "larger" : "under 2^20", speed_up.count, speed_up.mean(), lost,
               100.0 * lost / speed_up.count, speed_up.least, speed_up.least_name.c_str());
}

static void print_standings()
{
    printf("\nThe cases that have a peer. A speed-up is a geometric mean.\n%-8s %-11s %5s %9s %11s "
           "%6s\n",
           "call", "items", "cases", "speed-up", "peer wins", "worst");
    for (bool is_large : {false, true}) {
        for (const char *call : CALL_NAMES)
            print_standing(call, call + std::string("/"), is_large);
        print_standing("C++", " upsweep::", is_large);
        print_standing("replayed", " replayed", is_large);
        print_standing("all", "", is_large);
    }
}

int main(int argc, char **argv)
{
    int64_t seed = 1, cases = 500, only = -1, seconds = INT32_MAX;
    bench.name_width = 110;
    bench_start(argc, argv,
                {{"seed", "draw other cases (1)", true, &seed},
                 {"cases", "how many to draw (500)", true, &cases},
                 {"only", "run just the case of this number", true, &only},
                 {"seconds", "start no case after this many", true, &seconds}});
    auto start = std::chrono::steady_clock::now();
    for (int64_t number = only < 0 ? 0 : only; number < (only < 0 ? cases : only + 1); number++) {
        if (std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count() >
            seconds)
            break;
        attempt(number, draw_case(seed, number));
        if (cudaDeviceSynchronize() != cudaSuccess) {
            puts("The sweep ends here, as a fault in a kernel fails every later call.");
            break;
        }
    }
    int status = bench_finish();
    if (failures > 0)
        printf("%d more were refused or failed.\n", failures);
    print_worst_cases();
    print_standings();
    return failures > 0 ? EXIT_FAILURE : status;
}
