/* The same calls with iterators and functors, through CUB and through upsweep::cub. */
#include "harness.h"
#include "iterator_calls.h"

struct outcome {
    double time;
    uint64_t digest;
};

static outcome measure(const iterator_call &call, const call_arrays &arrays)
{
    int *out = arrays.out, *second_out = arrays.second_out, *count = arrays.count;
    for_each_index(arrays.n, [=] __device__(int64_t i) { out[i] = second_out[i] = *count = 0; });
    size_t bytes = 0;
    MUST(call.run(nullptr, bytes, arrays));
    device_array<char> temp(bytes);
    double time = bench_time_on_device([&] { MUST(call.run(temp, bytes, arrays)); });
    return {time, sum_over_indices(arrays.n, [=] __device__(int64_t i) {
                return (uint64_t)(2 * i + 1) *
                       ((uint64_t)out[i] + 3 * (uint64_t)second_out[i] + *count);
            })};
}

int main(int argc, char **argv)
{
    int64_t power = 27;
    bench_start(argc, argv, {{"power", "the calls have 2 to this power items", true, &power}});
    int n = 1 << power;
    device_array<int> items(n), order(n), far_order(n), keys(n), out(n), second_out(n), count(2);
    for_each_index(n, [n, items = items.at, order = order.at, far = far_order.at,
                       keys = keys.at] __device__(int64_t i) {
        uint64_t random = (uint64_t)i * 0x9e3779b97f4a7c15;
        random = (random ^ random >> 31) * 0xbf58476d1ce4e5b9 >> 32;
        items[i] = (int)(random % 1000);
        order[i] = (int)((i ^ (random >> 20)) % n);
        far[i] = (int)(random % n);
        keys[i] = (int)(i / 13 - i / 71);
    });
    call_arrays arrays = {n, items, order, far_order, keys, out, second_out, count, bench.stream};
    std::vector<iterator_call> ours = calls_of_upsweep(), peers = calls_of_cub();
    for (size_t i = 0; i < ours.size(); i++) {
        if (!bench_wants(ours[i].name))
            continue;
        outcome own = measure(ours[i], arrays), peer = measure(peers[i], arrays);
        bench_report({ours[i].name, own.time, 0, peer.time, "CUB", own.digest == peer.digest});
    }
    bench_summarize("all", ".");
    return bench_finish();
}
