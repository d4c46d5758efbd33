/* One program for every overload. It is built against cub:: (WITH_CUB) and against upsweep::cub::,
 * and the two must print the same digests. Each result is also checked against a plain loop, and
 * Upsweep's build repeats every call in MUDA's styles.
 *
 * usage: program cpu|sim|gpu */
#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>

#include "support.hpp"

#ifdef WITH_CUB
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
namespace lib = cub;
namespace ops = cuda::std;
using minimum = cuda::minimum<>;
using maximum = cuda::maximum<>;
#else
#include <upsweep.hpp>
#include <upsweep/graph.h>
namespace lib = upsweep::cub;
namespace ops = std;
using minimum = lib::Min;
using maximum = lib::Max;
#endif

constexpr int N = 2500, SEGMENTS = 40;
enum style { TWO_PHASE, OWN_SCRATCH, CALLERS_SCRATCH, RECORDED };

static style now;

template <class Call> static void in_two_phases(Call call)
{
    size_t bytes = 0;
    call(nullptr, bytes);
    array<char> temp(std::vector<char>(bytes, -1));
    call(temp.at, bytes);
    finish();
}

#define CALL_IN_TWO_PHASES(Class, method, ...)                                                     \
    in_two_phases([&](void *temp, size_t &bytes) {                                                 \
        CHECK(lib::Class::method(temp, bytes, __VA_ARGS__) == cudaSuccess);                        \
    })

#ifdef WITH_CUB
#define CALL CALL_IN_TWO_PHASES
#else
template <class Call> static void on_queue(Call call)
{
    usw_graph *graph;
    OK(usw_graph_create(&graph));
    call(now == RECORDED ? usw_record(graph) : host.queue);
    OK(usw_graph_launch(graph, host.queue));
    usw_graph_destroy(graph);
    finish();
}

#define CALL(Class, method, ...)                                                                   \
    if (now == TWO_PHASE)                                                                          \
        CALL_IN_TWO_PHASES(Class, method, __VA_ARGS__);                                            \
    else if (now == CALLERS_SCRATCH)                                                               \
        in_two_phases([&](void *temp, size_t &bytes) {                                             \
            upsweep::muda::Class(host.queue).method(temp, bytes, __VA_ARGS__);                     \
        });                                                                                        \
    else                                                                                           \
        on_queue([&](usw_queue queue) { upsweep::muda::Class(queue).method(__VA_ARGS__); })
#endif

template <class T>
static void expect(int line, const array<T> &found, const std::vector<T> &expected)
{
    std::vector<T> items = found.read();
    uint64_t digest = 0;
    for (size_t i = 0; i < items.size() * sizeof(T); i++)
        digest = digest * 1000003 + ((const unsigned char *)items.data())[i];
    if (now == TWO_PHASE)
        printf("line %d: %016llx\n", line, (unsigned long long)digest);
    if (memcmp((const void *)items.data(), (const void *)expected.data(),
               items.size() * sizeof(T)) != 0)
        check_failed("the result is the plain loop's", __FILE__, line);
}

#define EXPECT(found, expected) expect(__LINE__, found, expected)

template <class T> static std::vector<T> random_items(int below)
{
    std::vector<T> items(N);
    for (T &item : items)
        item = T(lrand48() % below);
    return items;
}

/* Exclusive if there is an `init`, unless told otherwise. */
template <class T, class Op>
static std::vector<T> scanned(std::vector<T> items, Op op, const T *init = nullptr,
                              const std::vector<short> &keys = {}, bool inclusive = false)
{
    T sum{};
    for (int i = 0; i < N; i++) {
        bool first = i == 0 || (!keys.empty() && keys[i] != keys[i - 1]);
        T before = first && init ? *init : sum;
        sum = first && !init ? items[i] : op(before, items[i]);
        items[i] = init && !inclusive ? before : sum;
    }
    return items;
}

static const auto plus = [](auto a, auto b) { return a + b; };
static const auto least = [](auto a, auto b) { return std::min(a, b); };
static const auto greatest = [](auto a, auto b) { return std::max(a, b); };

static void scans()
{
    const std::vector<int> items = random_items<int>(1000);
    const int zero = 0, init = 500;
    array<int> in(items), out(items), future(std::vector<int>{init});
    const int *from = in.at;
    size_t n = N;

    CALL(DeviceScan, ExclusiveSum, from, out.at, N);
    EXPECT(out, scanned(items, plus, &zero));
    CALL(DeviceScan, InclusiveSum, in.at, out.at, n);
    EXPECT(out, scanned(items, plus));
    CALL(DeviceScan, ExclusiveScan, from, out.at, minimum(), init, N);
    EXPECT(out, scanned(items, least, &init));
    CALL(DeviceScan, ExclusiveScan, from, out.at, ops::plus<>(), lib::FutureValue<int>(future.at),
         N);
    EXPECT(out, scanned(items, plus, &init));
    CALL(DeviceScan, InclusiveScan, from, out.at, maximum(), N);
    EXPECT(out, scanned(items, greatest));
    CALL(DeviceScan, InclusiveScanInit, from, out.at, ops::plus<int>(), init, N);
    EXPECT(out, scanned(items, plus, &init, {}, true));

    out.write(items);
    CALL(DeviceScan, ExclusiveSum, out.at, n);
    EXPECT(out, scanned(items, plus, &zero));
    out.write(items);
    CALL(DeviceScan, InclusiveSum, out.at, n);
    EXPECT(out, scanned(items, plus));
    out.write(items);
    CALL(DeviceScan, ExclusiveScan, out.at, minimum(), init, N);
    EXPECT(out, scanned(items, least, &init));
    out.write(items);
    CALL(DeviceScan, ExclusiveScan, out.at, ops::plus<>(), lib::FutureValue<int>(future.at), N);
    EXPECT(out, scanned(items, plus, &init));
    out.write(items);
    CALL(DeviceScan, InclusiveScan, out.at, maximum(), N);
    EXPECT(out, scanned(items, greatest));
}

static void scans_by_key()
{
    const std::vector<double> items = random_items<double>(1000);
    std::vector<short> runs = random_items<short>(7);
    for (short &key : runs)
        key = key == 0;
    const double zero = 0, init = 500;
    array<double> in(items), out(items);
    array<short> keys(runs);

    CALL(DeviceScan, ExclusiveSumByKey, keys.at, in.at, out.at, N);
    EXPECT(out, scanned(items, plus, &zero, runs));
    CALL(DeviceScan, InclusiveSumByKey, keys.at, in.at, out.at, N, ops::equal_to<>());
    EXPECT(out, scanned<double>(items, plus, nullptr, runs));
    CALL(DeviceScan, ExclusiveScanByKey, keys.at, in.at, out.at, maximum(), init, N);
    EXPECT(out, scanned(items, greatest, &init, runs));
    CALL(DeviceScan, InclusiveScanByKey, keys.at, in.at, in.at, minimum(), N);
    EXPECT(in, scanned<double>(items, least, nullptr, runs));
}

/* CUB's order of floats, in which the zeros tie and a NaN goes by its sign. */
static uint32_t rank_of(float key, int begin_bit, int end_bit)
{
    uint32_t bits = 0;
    if (key != 0)
        memcpy(&bits, &key, sizeof bits);
    bits = bits >> 31 ? ~bits : bits | 1U << 31;
    return bits << (32 - end_bit) >> (32 - end_bit) >> begin_bit;
}

struct sort_case {
    std::vector<float> keys = random_items<float>(200), sorted_keys;
    std::vector<int> values = random_items<int>(N), sorted_values;
    std::vector<int> cuts = random_items<int>(N);
    array<float> key_in{keys}, key_out{keys};
    array<int> value_in{values}, value_out{values}, offsets{cuts}, ends{cuts};
    lib::DoubleBuffer<float> key_buffer{key_in.at, key_out.at};
    lib::DoubleBuffer<int> value_buffer{value_in.at, value_out.at};

    explicit sort_case(bool descending, int begin_bit = 0, int end_bit = 32)
    {
        const float special[] = {NAN, -NAN, 0.0F, -0.0F, -INFINITY, -7};
        for (float &key : keys)
            key = key < std::size(special) ? special[(int)key] : key;
        cuts[0] = 0, cuts[1] = N;
        std::sort(cuts.begin(), cuts.begin() + SEGMENTS + 1);
        key_in.write(keys);
        offsets.write(cuts);
        ends.write({cuts.begin() + 1, cuts.end()});

        std::vector<int> order(N);
        std::iota(order.begin(), order.end(), 0);
        for (int i = 0; i < SEGMENTS; i++)
            std::stable_sort(order.begin() + cuts[i], order.begin() + cuts[i + 1],
                             [&](int a, int b) {
                                 return rank_of(keys[descending ? b : a], begin_bit, end_bit) <
                                        rank_of(keys[descending ? a : b], begin_bit, end_bit);
                             });
        for (int from : order) {
            sorted_keys.push_back(keys[from]);
            sorted_values.push_back(values[from]);
        }
    }
    const array<float> &current_keys()
    {
        return key_buffer.Current() == key_in.at ? key_in : key_out;
    }
    const array<int> &current_values()
    {
        return value_buffer.Current() == value_in.at ? value_in : value_out;
    }
};

#define SORT(method, ...) CALL(DeviceSegmentedRadixSort, method, __VA_ARGS__)

static void sorts_of_pointers()
{
    sort_case a(false), b(true, 19, 26), c(false, 20), d(true);
    SORT(SortKeys, a.key_in.at, a.key_out.at, N, SEGMENTS, a.offsets.at, a.offsets.at + 1);
    EXPECT(a.key_out, a.sorted_keys);
    SORT(SortKeysDescending, b.key_in.at, b.key_out.at, N, SEGMENTS, b.offsets.at, b.ends.at, 19,
         26);
    EXPECT(b.key_out, b.sorted_keys);
    SORT(SortPairs, c.key_in.at, c.key_out.at, c.value_in.at, c.value_out.at, N, SEGMENTS,
         c.offsets.at, c.ends.at, 20);
    EXPECT(c.key_out, c.sorted_keys);
    EXPECT(c.value_out, c.sorted_values);
    SORT(SortPairsDescending, d.key_in.at, d.key_out.at, d.value_in.at, d.value_out.at, N, SEGMENTS,
         d.offsets.at, d.offsets.at + 1);
    EXPECT(d.key_out, d.sorted_keys);
    EXPECT(d.value_out, d.sorted_values);
    EXPECT(d.key_in, d.keys);
}

static void sorts_of_double_buffers()
{
    sort_case a(false, 19, 26), b(true), c(false), d(true, 20);
    SORT(SortKeys, a.key_buffer, N, SEGMENTS, a.offsets.at, a.ends.at, 19, 26);
    EXPECT(a.current_keys(), a.sorted_keys);
    SORT(SortKeysDescending, b.key_buffer, N, SEGMENTS, b.offsets.at, b.offsets.at + 1);
    EXPECT(b.current_keys(), b.sorted_keys);
    SORT(SortPairs, c.key_buffer, c.value_buffer, N, SEGMENTS, c.offsets.at, c.offsets.at + 1);
    EXPECT(c.current_keys(), c.sorted_keys);
    EXPECT(c.current_values(), c.sorted_values);
    SORT(SortPairsDescending, d.key_buffer, d.value_buffer, N, SEGMENTS, d.offsets.at, d.ends.at,
         20);
    EXPECT(d.current_keys(), d.sorted_keys);
    EXPECT(d.current_values(), d.sorted_values);
}

/* Where the stream stands among the arguments. */
static void on_a_stream()
{
    auto stream = (cudaStream_t)host.queue.handle;
    const std::vector<int> items = random_items<int>(1000);
    array<int> in(items), out(items);
    CALL_IN_TWO_PHASES(DeviceScan, InclusiveSum, (const int *)in.at, out.at, N, stream);
    CALL_IN_TWO_PHASES(DeviceScan, InclusiveScan, out.at, maximum(), N, stream);
    EXPECT(out, scanned(items, plus));
    sort_case a(false);
    CALL_IN_TWO_PHASES(DeviceSegmentedRadixSort, SortKeys, a.key_in.at, a.key_out.at, N, SEGMENTS,
                       a.offsets.at, a.ends.at, 0, 32, stream);
    EXPECT(a.key_out, a.sorted_keys);
}

/* NOLINTNEXTLINE(bugprone-exception-escape): one that escapes fails the test. */
int main(int argc, char **argv)
{
    start(argc, argv);
#ifdef WITH_CUB
    const style styles[] = {TWO_PHASE};
#else
    const style styles[] = {TWO_PHASE, OWN_SCRATCH, CALLERS_SCRATCH, RECORDED};
#endif
    for (style each : styles) {
        if ((now = each) == TWO_PHASE && host.on == ON_CPU)
            continue;
        srand48(1);
        scans();
        scans_by_key();
        sorts_of_pointers();
        sorts_of_double_buffers();
        if (now == TWO_PHASE)
            on_a_stream();
    }
    close_machine(&host);
}
