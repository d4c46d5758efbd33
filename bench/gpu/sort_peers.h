/* Races CUB's sorts against each other on one shape.
 *
 * Each is given its best case: scratch is allocated beforehand, and floats are mapped to unsigned
 * words and joined to their segment's number outside the timing. */
#ifndef UPSWEEP_BENCH_SORT_PEERS_H
#define UPSWEEP_BENCH_SORT_PEERS_H

#include <algorithm>
#include <type_traits>

#include <upsweep/math.h>

#include "shapes.h"
#include "sort_keys.h"
#include "sorts.h"

/* A peer this many times behind the best is not run again on the shape. */
constexpr double HOPELESS = 10;
/* A single call within this factor of the best earns a full timing. */
constexpr double CONTENDING = 1.15;
/* What a single call may lose to the host, through no fault of the peer. */
constexpr double NOISE_US = 300;
/* A probe is this many times smaller than the shape. As it is only a guess, it rules a peer out
 * only where trying would take longer than PATIENCE_US. */
enum { PROBE_SCALE = 64, PATIENCE_US = 50000 };

/* Enough for 128-bit keys with 64-bit values. */
struct peer_memory {
    const size_t scratch_bytes = (size_t)32 * SHAPE_ITEMS;
    device_array<char> scratch{scratch_bytes};
    device_array<__uint128_t> joined{SHAPE_ITEMS}, keys_out{SHAPE_ITEMS};
    device_array<uint64_t> keys{SHAPE_ITEMS}, values_out{SHAPE_ITEMS};
};

/* The segmented sorts crawl on millions of tiny segments, or on one huge one. This is a part of
 * whichever the shape has, or nothing (n is 0) if it has neither. */
static shape_recipe probe_of(const shape &whole)
{
    int64_t longest = 0, n = 0;
    auto clipped = [&whole](int64_t i) { return usw_min(whole.length(i), 1024); };
    if (whole.count >= 1 << 19) {
        for (int64_t i = 0; i < whole.count / PROBE_SCALE; i++)
            n += clipped(i);
        return {"", n, 0, clipped};
    }
    for (int64_t i = 0; i < whole.count; i++)
        longest = usw_max(longest, whole.length(i));
    return longest >= 1 << 23 ? equal_rows(longest / PROBE_SCALE, longest / PROBE_SCALE)
                              : shape_recipe{};
}

template <class Key> Key low_mask(int bits)
{
    return bits < 64 ? (Key)(((uint64_t)1 << bits) - 1) : (Key)-1;
}

template <class Key, class Value> struct sort_race {
    using Joined = std::conditional_t<sizeof(Key) <= 4, uint64_t, __uint128_t>;

    struct peer {
        const char *name;
        cudaError_t (*sort)(cub_sort_call &);
        bool segmented, joins;
        double time; /* on the latest keys; 0 before the first */
    };

    peer_memory &memory;
    const shape &cut;
    const void *values;
    std::vector<peer> peers;
    int key_bits = 8 * sizeof(Key); /* any above these are cleared */
    bench_timer timer = bench_time;
    bool output_is_joined = false; /* the layout of the keys that the last peer left in `memory` */

    sort_race(peer_memory &memory_, const shape &cut_, const void *values_)
        : memory(memory_), cut(cut_), values(values_)
    {
        bool joins = cut.count > 1;
        peers = {{"DeviceRadixSort",
                  joins ? cub_radix_sort<Joined, Value> : cub_radix_sort<Key, Value>, false, joins},
                 {"DeviceSegmentedSort", cub_segmented_sort<Key, Value>, true},
                 {"DeviceSegmentedRadixSort", cub_segmented_radix_sort<Key, Value>, true}};
    }

    void prepare(const Key *keys, key_kind kind)
    {
        Key *plain = (Key *)memory.keys.at;
        Joined *joined = (Joined *)memory.joined.at;
        const uint32_t *segment_of = cut.segment_of;
        int shift = key_bits;
        Key mask = low_mask<Key>(key_bits);
        for_each_index(cut.n, [=] __device__(int64_t i) {
            plain[i] = ordered(keys[i], kind) & mask;
            joined[i] = (Joined)segment_of[i] << shift | plain[i];
        });
    }

    std::function<void()> call_of(const peer &runner, const shape &on) const
    {
        cub_sort_call call = {};
        call.keys = runner.joins ? (void *)memory.joined : (void *)memory.keys;
        call.keys_out = memory.keys_out;
        call.values = values;
        call.values_out = memory.values_out;
        call.n = (int)on.n;
        call.count = (int)on.count;
        call.begins = on.offsets;
        call.ends = on.offsets + 1;
        call.end_bit = key_bits + (runner.joins ? 64 - __builtin_clzl(on.count - 1) : 0);
        call.stream = bench.stream;
        MUST(runner.sort(call));
        must_succeed(call.scratch_bytes <= memory.scratch_bytes, runner.name, "too little scratch");
        call.scratch = memory.scratch;
        return [call, sort = runner.sort]() mutable { MUST(sort(call)); };
    }

    /* The first meeting with a shape, which also loads the peer's kernels. */
    double try_out(const peer &runner, double best) const
    {
        shape_recipe recipe = runner.segmented ? probe_of(cut) : shape_recipe{};
        if (recipe.n > 0) {
            shape probe(recipe);
            std::function<void()> call = call_of(runner, probe);
            call();
            double guess = PROBE_SCALE * bench_time_once(call);
            if (guess > usw_max(HOPELESS * best, PATIENCE_US))
                return INFINITY;
        }
        std::function<void()> call = call_of(runner, cut);
        call();
        return bench_time_once(call);
    }

    /* Returns the fastest, and leaves a peer's result in `memory`. */
    peer run(const Key *keys, key_kind kind)
    {
        prepare(keys, kind);
        double best = INFINITY;
        for (peer &runner : peers) {
            runner.time =
                runner.time == 0 ? try_out(runner, best) : bench_time_once(call_of(runner, cut));
            best = usw_min(best, runner.time);
        }
        auto hopeless = [=](const peer &runner) {
            return runner.time > HOPELESS * best + NOISE_US;
        };
        peers.erase(std::remove_if(peers.begin(), peers.end(), hopeless), peers.end());

        peer winner = {nullptr, nullptr, false, false, INFINITY};
        for (peer &runner : peers) {
            if (runner.time > CONTENDING * best + NOISE_US)
                continue;
            bool waits =
                runner.sort == cub_segmented_sort<Key, Value> && cut.count > MOST_CAPTURED_SEGMENTS;
            runner.time = (waits ? bench_time : timer)(call_of(runner, cut));
            output_is_joined = runner.joins;
            if (runner.time < winner.time)
                winner = runner;
        }
        return winner;
    }
};

#endif
