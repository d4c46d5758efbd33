/* Fatal errors and seeded random numbers, for any program that measures or compares. */
#ifndef UPSWEEP_BENCH_BASICS_H
#define UPSWEEP_BENCH_BASICS_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <upsweep.h>

#ifdef __CUDACC__
#define ANYWHERE static inline __host__ __device__
#else
#define ANYWHERE static inline
#endif

static inline void must_succeed(bool succeeded, const char *call, const char *why)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s: %s\n", call, why);
    exit(EXIT_FAILURE);
}

static inline void must_succeed(usw_status status, const char *call)
{
    must_succeed(status == USW_OK, call, status == USW_OK ? "" : usw_error());
}

/* Ends the program if a call to CUDA or to Upsweep fails. */
#define MUST(call) must_succeed(call, #call)

/* SplitMix64: the index-th number of a seeded sequence. */
ANYWHERE uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t z = (seed << 40 ^ index) * 0x9e3779b97f4a7c15 + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Strictly between 0 and 1. */
ANYWHERE double random_unit(uint64_t seed, uint64_t index)
{
    return ((double)(random_bits(seed, index) >> 12) + 0.5) * 0x1p-52;
}

ANYWHERE double random_normal(uint64_t seed, uint64_t index)
{
    return sqrt(-2 * log(random_unit(seed, 2 * index))) *
           cos(2 * M_PI * random_unit(seed, 2 * index + 1));
}

#endif
