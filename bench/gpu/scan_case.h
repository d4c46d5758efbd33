/* One timed and checked scan. */
#ifndef UPSWEEP_BENCH_SCAN_CASE_H
#define UPSWEEP_BENCH_SCAN_CASE_H

#include <type_traits>

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include "harness.h"
#include "scan_peers.h"

using cub_scan = cudaError_t (*)(cub_scan_call &);

struct scan_case {
    std::string name;
    usw_scan_args args;         /* `measure` supplies `in` and `out` */
    cub_scan peer;              /* or NULL */
    const uint32_t *segment_of; /* for each row, unless there is one segment */
    size_t other_bytes;         /* that the call must move besides `in` and `out` */
    int in_skew, out_skew;      /* items by which the arrays miss their allocations' alignment */
    bool as_offsets;            /* the call is usw_offsets */
};

/* Reals are differences of whole numbers, so every stretch has an exact sum however it is grouped,
 * and results can be compared for equality. */
template <class T> __device__ T random_value(int64_t index, int64_t stride)
{
    if constexpr (std::is_integral_v<T>) {
        return (T)random_bits(7, index);
    } else if constexpr (std::is_aggregate_v<T>) {
        return T::random(index);
    } else {
        int bits = sizeof(T) == 2 ? 7 : 23;
        auto level = [=](int64_t at) { return (int)(random_bits(7, at) >> (64 - bits)); };
        return (T)(float)(level(index + stride) - level(index));
    }
}

template <class T> void fill_with_counts(T *array, int64_t n)
{
    for_each_index(n, [=] __device__(int64_t i) { array[i] = (T)(float)(random_bits(7, i) % 8); });
}

/* Their products never leave the range. */
template <class T> void fill_with_signs(T *array, int64_t n)
{
    for_each_index(
        n, [=] __device__(int64_t i) { array[i] = (T)(random_bits(7, i) % 2 ? 1.0F : -1.0F); });
}

template <class T> struct plus_step {
    __device__ T operator()(T before, T value, int64_t) const
    {
        return before + value;
    }
};

/* 0 if this CUB lacks the call. */
inline double time_peer(cub_scan peer, cub_scan_call call, bench_timer timer = bench_time)
{
    return bench_time_two_phase(timer, [&](void *scratch, size_t &bytes) {
        call.scratch = scratch;
        cudaError_t error = peer(call);
        bytes = call.scratch_bytes;
        return error;
    });
}

inline double time_peer(cub_scan peer, const void *in, void *out, const uint32_t *keys, int64_t n)
{
    return time_peer(peer, {nullptr, 0, in, out, keys, (int)n, bench.stream});
}

/* Each output must follow by `step` from the one before it, or start a segment. */
template <class In, class Out, class Step>
uint64_t count_wrong(const scan_case &test, const In *in, const Out *out, Step step)
{
    const usw_scan_args &args = test.args;
    int64_t n = args.n, columns = args.columns ? args.columns : 1, back = args.reverse ? 1 : -1;
    const uint32_t *segment_of = test.segment_of;
    auto inits = (const Out *)args.inits, totals = (const Out *)args.totals;
    bool exclusive = args.exclusive;
    return sum_over_indices(n * columns, [=] __device__(int64_t i) -> uint64_t {
        int64_t row = i / columns, earlier = i + back * columns;
        uint32_t segment = segment_of ? segment_of[row] : 0;
        auto apart = [=](int64_t other) {
            return other < 0 || other == n || (segment_of && segment_of[other] != segment);
        };
        Out expected;
        if (!apart(row + back))
            expected = step(out[earlier], (Out)in[exclusive ? earlier : i], i);
        else if (exclusive)
            expected = inits ? inits[segment] : Out();
        else
            expected = inits ? step(inits[segment], (Out)in[i], i) : (Out)in[i];
        if (totals && apart(row - back) &&
            !(totals[segment] == (exclusive ? step(expected, (Out)in[i], i) : expected)))
            return 1;
        return !(out[i] == expected);
    });
}

/* A case's input and output, which its `args` then point to. */
template <class In, class Out> struct scan_arrays {
    int64_t values;
    device_array<In> inputs;
    device_array<Out> outputs;
    In *in;
    Out *out;

    explicit scan_arrays(scan_case &test)
        : values(test.args.n * (test.args.columns ? test.args.columns : 1)),
          inputs(values + test.in_skew), outputs(values + test.out_skew + test.as_offsets),
          in(inputs + test.in_skew), out(outputs + test.out_skew)
    {
        fill(test);
        test.args.in = in;
        test.args.out = out;
    }
    /* Apart from the constructor, where nvcc allows no device lambda. */
    void fill(const scan_case &test)
    {
        In *to = in;
        int64_t columns = values / test.args.n;
        for_each_index(values, [=] __device__(int64_t i) { to[i] = random_value<In>(i, columns); });
        if constexpr (!std::is_aggregate_v<In>) {
            if (test.as_offsets || test.args.decay)
                fill_with_counts(in, values);
            if (test.args.op == USW_PRODUCT)
                fill_with_signs(in, values);
        }
    }
    void poison_output() const
    {
        MUST(cudaMemsetAsync(out, 0xff, values * sizeof(Out), bench.stream));
    }
    double time_copy(const scan_case &test) const
    {
        return bench_time_copy(values * (sizeof(In) + sizeof(Out)) + test.other_bytes);
    }
};

inline usw_scan_args sum_of(int64_t n, usw_type type, usw_type out_type = USW_NO_TYPE)
{
    return {nullptr, nullptr, n, type, out_type ? out_type : type};
}

inline usw_offsets_args counts_of(const usw_scan_args &args)
{
    usw_offsets_args counts = {args.in, args.out, args.n, args.type, args.out_type};
    counts.scratch = args.scratch;
    return counts;
}

inline void run_case(const scan_case &test)
{
    usw_offsets_args counts = counts_of(test.args);
    MUST(test.as_offsets ? usw_offsets(bench.queue, &counts) : usw_scan(bench.queue, &test.args));
}

template <class In, class Out = In, class Step = plus_step<Out>>
void measure(scan_case test, Step step = {})
{
    if (!bench_wants(test.name))
        return;
    scan_arrays<In, Out> arrays(test);
    bench_result result = {test.name};
    result.peer_name = test.segment_of ? "CUB by key" : "CUB";
    if (test.peer && !bench.alone)
        result.peer = time_peer(test.peer, arrays.in, arrays.out, test.segment_of, test.args.n);
    arrays.poison_output();
    result.ours = bench_time([&] { run_case(test); });
    MUST(usw_sync(bench.queue));
    result.correct = count_wrong(test, arrays.in, arrays.out, step) == 0;
    result.copy = arrays.time_copy(test);
    bench_report(result);
}

/* Prints how far float sums stray from a long double sum, beside CUB's. */
void compare_float_errors();

#endif
