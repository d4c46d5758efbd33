/* The other ways to sum an array: a plain loop, OpenMP's inscan and oneTBB. */
#ifndef UPSWEEP_BENCH_CPU_SCAN_PEERS_H
#define UPSWEEP_BENCH_CPU_SCAN_PEERS_H

#include <tbb/blocked_range.h>
#include <tbb/parallel_scan.h>

#include "timing.h"

/* Small integers of both signs, whose float sums are exact, so every result has one right value. */
template <class T> static std::vector<T> small_numbers(int64_t n)
{
    return tabulate<T>(n, [](int64_t i) { return (T)((int)(random_bits(8, i) % 15) - 7); });
}

template <class T> static T vector_sums(const T *in, T *out, int64_t n, T sum)
{
#pragma omp simd reduction(inscan, + : sum)
    for (int64_t i = 0; i < n; i++) {
        sum += in[i];
#pragma omp scan inclusive(sum)
        out[i] = sum;
    }
    return sum;
}

/* Not a template, because clang 14 crashes on a parallel scan in one. */
/* clang-format off */
#define OPENMP_SUMS(T)                                                                             \
    static inline void openmp_sums(const T *in, T *out, int64_t n)                                 \
    {                                                                                              \
        T sum = 0;                                                                                 \
        _Pragma("omp parallel for simd reduction(inscan, + : sum)")                                \
        for (int64_t i = 0; i < n; i++) {                                                          \
            sum += in[i];                                                                          \
            _Pragma("omp scan inclusive(sum)")                                                     \
            out[i] = sum;                                                                          \
        }                                                                                          \
    }
/* clang-format on */
OPENMP_SUMS(int32_t)
OPENMP_SUMS(int64_t)
OPENMP_SUMS(float)
OPENMP_SUMS(double)

template <class T> static void tbb_sums(const T *in, T *out, int64_t n)
{
    auto body = [=](const tbb::blocked_range<int64_t> &range, T sum, bool last_pass) {
        int64_t begin = range.begin(), end = range.end();
        if (last_pass)
            return vector_sums(in + begin, out + begin, end - begin, sum);
#pragma omp simd reduction(+ : sum)
        for (int64_t i = begin; i < end; i++)
            sum += in[i];
        return sum;
    };
    tbb::parallel_scan(tbb::blocked_range<int64_t>(0, n, 1 << 14), T(0), body, std::plus<T>());
}

template <class In, class Out> static void plain_sums(const In *in, Out *out, int64_t n)
{
    Out sum = 0;
    for (int64_t i = 0; i < n; i++)
        out[i] = sum += in[i];
}

template <class T> static std::vector<contender> sum_peers(const T *in, T *out, int64_t n)
{
    return {{"loop", [=] { plain_sums(in, out, n); }},
            {"simd inscan", [=] { vector_sums(in, out, n, T(0)); }},
            {"parallel inscan", [=] { openmp_sums(in, out, n); }},
            {"oneTBB", [=] { tbb_sums(in, out, n); }, true}};
}

#endif
