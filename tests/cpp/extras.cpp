/* What <upsweep.hpp> has that CUB has not: its operators, types and errors.
 *
 * usage: extras cpu|sim|gpu */
#define CUDA_API_PER_THREAD_DEFAULT_STREAM /* as nvcc --default-stream per-thread does */

#include <functional>
#include <stdexcept>

#include <upsweep.hpp>
#include <upsweep/graph.h>

#include "support.hpp"

namespace cub = upsweep::cub;
namespace muda = upsweep::muda;
using std::vector;

USW_OPERATOR(compose, (struct { int scale, shift; }),
             (out->scale = a->scale * b->scale; out->shift = a->shift * b->scale + b->shift;));
USW_EQUALITY(same_tens, (int), (return *a / 10 == *b / 10;));

template <class Call> static void expect_throw(Call call, const char *words)
{
    try {
        call();
    } catch (const upsweep::error &thrown) {
        CHECK(thrown.status() == USW_INVALID && strstr(thrown.what(), words));
        return;
    }
    CHECK(!"an error was thrown");
}

static void chained_and_widened()
{
    array<uint8_t> in({200, 200, 200});
    array<int> out({0, 0, 0});
    muda::DeviceScan(host.queue).ExclusiveSum(in.at, out.at, 3).InclusiveSum(out.at, 3).wait();
    CHECK(out.read() == vector<int>({0, 200, 600}));
    muda::DeviceScan(host.queue).ExclusiveScan(in.at, out.at, std::plus<>(), 'a', 3).wait();
    CHECK(out.read() == vector<int>({97, 297, 497}));
}

static void users_operator_and_equality()
{
    array<compose_item> maps({{2, 1}, {3, 1}, {1, 5}});
    array<int> keys({11, 15, 21});
    usw_graph *graph;
    OK(usw_graph_create(&graph));
    muda::DeviceScan(usw_record(graph))
        .InclusiveScanByKey(keys.at, maps.at, maps.at, compose, 3, same_tens);
    OK(usw_graph_launch(graph, host.queue));
    usw_graph_destroy(graph);
    CHECK(maps.read()[1].shift == 4 && maps.read()[2].shift == 5);
    muda::DeviceScan(host.queue).ExclusiveScan(maps.at, &compose, compose_item{1, 1}, 3).wait();
    CHECK(maps.read()[2].scale == 12 && maps.read()[2].shift == 22);

    muda::DeviceScan scan(host.queue);
    expect_throw([&] { scan.InclusiveScan(keys.at, compose, 3); }, "USW_OPERATOR whose item");
    expect_throw([&] { scan.InclusiveSumByKey(maps.at, keys.at, keys.at, 3, same_tens); },
                 "USW_EQUALITY whose key");
}

static void enums_as_keys()
{
    enum class colour : char { red, green };
    array<colour> keys({colour::red, colour::red, colour::green});
    array<float> items({1, 2, 3});
    muda::DeviceScan(host.queue).InclusiveSumByKey(keys.at, items.at, items.at, 3).wait();
    CHECK(items.read() == vector<float>({1, 3, 3}));
}

/* Not a DoubleBuffer, but shaped like one. */
struct halves {
    int *both;

    int *Current()
    {
        return both;
    }
    int *Alternate()
    {
        return both + 4;
    }
};

static void double_buffer_replayed()
{
    array<int> keys(vector<int>(8));
    array<long> bounds({1, 4});
    halves buffer{keys.at};
    usw_graph *graph;
    OK(usw_graph_create(&graph));
    muda::DeviceSegmentedRadixSort(usw_record(graph))
        .SortKeys(buffer, 4, 1, bounds.at, bounds.at + 1);
    for (int first : {9, 8}) {
        keys.write({first, 3, first, -1});
        OK(usw_graph_launch(graph, host.queue));
        vector<int> found = keys.read();
        CHECK(found[0] == first && found[1] == -1 && found[2] == 3 && found[3] == first);
    }
    usw_graph_destroy(graph);
}

/* As an argsort of rows does: the keys are sorted where they are, and the indices apart. */
static void keys_sorted_in_place()
{
    const vector<float> scores = {2, 9, 2, -1, 5, 7};
    array<float> keys(scores);
    array<int> columns({0, 1, 2, 0, 1, 2}), order(vector<int>(6)), offsets({0, 3, 6});
    muda::DeviceSegmentedSort(host.queue)
        .SortPairsDescending(keys.at, keys.at, columns.at, order.at, 6, 2, offsets.at,
                             offsets.at + 1)
        .wait();
    CHECK(order.read() == vector<int>({1, 0, 2, 2, 1, 0}));
    keys.write(scores);
    muda::DeviceRadixSort(host.queue).SortPairs(keys.at, keys.at, columns.at, order.at, 3).wait();
    CHECK(order.read() == vector<int>({0, 2, 1, 2, 1, 0}));
    CHECK(keys.read() == vector<float>({2, 2, 9, -1, 5, 7}));
}

static void errors_are_thrown()
{
    array<int> items({3, 2, 1}), offsets({0, 9});
    expect_throw([&] { muda::DeviceScan(host.queue).InclusiveSum(items.at, -1); }, "n is -1");
    expect_throw(
        [&] {
            muda::DeviceSegmentedRadixSort(host.queue)
                .SortKeys(items.at, items.at, 3, 1, offsets.at, offsets.at + 1)
                .wait();
        },
        "the offset at index 1");
}

static void offsets_fall_only_at_the_ends()
{
    for (int n : {12, 30000}) {
        array<int> items{vector<int>(n)}, offsets(vector<int>(6));
        auto sort = [&](const vector<int> &bounds) {
            items.write({3, 2, 1, 0});
            offsets.write(bounds);
            muda::DeviceSegmentedSort(host.queue)
                .SortKeys(items.at, items.at, n, 5, offsets.at, offsets.at + 1)
                .wait();
        };
        sort({n + 9, 1, 3, 3, -5, -7});
        CHECK(items.read()[0] == 3 && items.read()[1] == 1 && items.read()[3] == 0);
        sort({-1, -1, -1, -2, -2, -2});
        CHECK(items.read()[0] == 3 && items.read()[1] == 2);
        expect_throw([&] { sort({9, 0, 4, 2, 6, 0}); }, "the offset at index 3");
        expect_throw([&] { sort({9, 0, 4, n + 1, 0, 0}); }, "the offset at index 3");
        expect_throw([&] { sort({9, -1, 4, 8, 0, 0}); }, "the offset at index 1");
        CHECK(items.read()[0] == 3 && items.read()[1] == 2);
    }
}

static usw_status throwing_step(const usw_step_call *call)
{
    int *items = static_cast<int *>(call->writes[0]), way = *static_cast<int *>(call->data);
    if (way == 1)
        throw std::bad_alloc();
    if (way == 2)
        throw std::runtime_error("out of luck");
    if (way == 3)
        throw 3;
    muda::DeviceScan(call->queue).InclusiveSum(items, way == 0 ? -1 : 3);
    return USW_OK;
}

static void steps_may_throw()
{
    array<int> items({1, 2, 3});
    int way = 0;
    usw_step_args step = {};
    step.on_cpu = step.on_cuda = throwing_step;
    step.writes[0] = {items.at, 3 * sizeof(int)};
    step.data = &way;
    usw_graph *graph;
    OK(usw_graph_create(&graph));
    OK(usw_step(usw_record(graph), step));
    for (const char *words : {"n is -1", "bad_alloc", "out of luck", "threw something"}) {
        usw_status status = way == 1 ? USW_NO_MEMORY : USW_INVALID;
        REFUSED(usw_graph_launch(graph, host.queue), status, words);
        REFUSED(usw_step(host.queue, &step), status, words);
        way++;
    }
    OK(usw_graph_launch(graph, host.queue));
    usw_graph_destroy(graph);
    CHECK(items.read() == vector<int>({1, 3, 6}));
}

/* This program has no CUDA runtime, so it stands in for the call that sets the last error. */
static cudaError_t last_error;

cudaError_t cudaRuntimeGetVersion(int *runtimeVersion)
{
    return last_error = runtimeVersion ? cudaSuccess : cudaErrorInvalidValue;
}

static void errors_are_returned()
{
    using sort = cub::DeviceSegmentedRadixSort;
    array<int> items({3, 2, 1}), offsets({0, 9});
    int *none = nullptr;
    size_t bytes = 0;
    CHECK(sort::SortKeys(nullptr, bytes, none, none, 3, 1, none, none) == cudaSuccess);
    array<char> temp{vector<char>(bytes)};
    CHECK(sort::SortKeys(temp.at, bytes, items.at, items.at, 3, 1, offsets.at, offsets.at + 1, 0,
                         32, 0, true) == cudaErrorInvalidValue);
    CHECK(strstr(usw_error(), "the offset at index 1"));

    CHECK(cub::DeviceScan::InclusiveSum(NULL, bytes, none, 0, 0) == cudaSuccess && bytes > 0);
    CHECK(cub::DeviceScan::InclusiveScan(temp.at, bytes, none, cub::Sum(), 0, 0, true) ==
          cudaSuccess);
    bytes = 0;
    last_error = cudaSuccess;
    CHECK(cub::DeviceScan::InclusiveSum(temp.at, bytes, items.at, 3) == cudaErrorInvalidValue);
    CHECK(last_error == cudaErrorInvalidValue);
    CHECK(strstr(usw_error(), "scratch.bytes is 0") && items.read() == vector<int>({3, 2, 1}));
    muda::DeviceScan().InclusiveSum(items.at, 3).wait();
    muda::DeviceScan((cudaStream_t)host.queue.handle).InclusiveSum(items.at, 3).wait();
    CHECK(items.read() == vector<int>({3, 8, 14}));
}

static void debug_synchronous_leaves_other_faults()
{
    auto stream = (cudaStream_t)host.queue.handle;
    array<int> items({3, 2, 1}), offsets({0, 9});
    array<char> temp{vector<char>(1 << 20)};
    size_t bytes = temp.count;
    muda::DeviceSegmentedSort earlier(stream);
    earlier.SortKeys(items.at, items.at, 3, 1, offsets.at, offsets.at + 1);
    last_error = cudaSuccess;
    CHECK(cub::DeviceScan::InclusiveSum(temp.at, bytes, items.at, 3, stream, true) == cudaSuccess);
    CHECK(last_error == cudaSuccess && items.read() == vector<int>({3, 5, 6}));
    expect_throw([&] { earlier.wait(); }, "the offset at index 1");
}

/* This ruins the context, so nothing can be freed afterwards. */
[[noreturn]] static void end_with_assertion()
{
    array<int> items({3, 2, 1}), offsets({0, 9});
    array<char> temp{vector<char>(1 << 20)};
    size_t bytes = temp.count;
    CHECK(cub::DeviceSegmentedRadixSort::SortKeys(temp.at, bytes, items.at, items.at, 3, 1,
                                                  offsets.at, offsets.at + 1, 0, 32,
                                                  (cudaStream_t)host.queue.handle) == cudaSuccess);
    CHECK(TRY_DRIVER(cuStreamSynchronize, (void *), host.queue.handle) == cudaErrorAssert);
    (void)fflush(stdout);
    (void)fputs("That assertion was expected.\n", stderr);
    _Exit(EXIT_SUCCESS);
}

/* NOLINTNEXTLINE(bugprone-exception-escape): one that escapes fails the test. */
int main(int argc, char **argv)
{
    start(argc, argv);
    CHECK(usw_cuda(nullptr).handle == cudaStreamPerThread);
    chained_and_widened();
    users_operator_and_equality();
    enums_as_keys();
    double_buffer_replayed();
    keys_sorted_in_place();
    errors_are_thrown();
    offsets_fall_only_at_the_ends();
    steps_may_throw();
    if (host.on != ON_CPU) {
        errors_are_returned();
        debug_synchronous_leaves_other_faults();
        end_with_assertion();
    }
    close_machine(&host);
}
