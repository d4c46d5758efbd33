/* What any program that measures or compares on a GPU needs. */
#ifndef UPSWEEP_BENCH_GPU_H
#define UPSWEEP_BENCH_GPU_H

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include <cuda_runtime.h>
#include <upsweep.h>

enum { EXIT_NO_GPU = 77 };

static inline void must_succeed(bool succeeded, const char *call, const char *why)
{
    if (succeeded)
        return;
    fprintf(stderr, "%s: %s\n", call, why);
    exit(EXIT_FAILURE);
}

static inline void must_succeed(cudaError_t error, const char *call)
{
    must_succeed(error == cudaSuccess, call, cudaGetErrorString(error));
}

static inline void must_succeed(usw_status status, const char *call)
{
    must_succeed(status == USW_OK, call, status == USW_OK ? "" : usw_error());
}

/* Ends the program if a call to CUDA or to Upsweep fails. */
#define MUST(call) must_succeed(call, #call)

/* Ends the program if there is no GPU. */
static inline cudaStream_t open_stream()
{
    cudaStream_t stream;
    int devices;
    cudaError_t error = cudaGetDeviceCount(&devices);
    if (error != cudaSuccess) {
        printf("Skipped, as there is no GPU: %s.\n", cudaGetErrorString(error));
        exit(EXIT_NO_GPU);
    }
    MUST(cudaStreamCreate(&stream));
    return stream;
}

/* Device memory that is freed with its scope, and converts to a pointer. */
template <class T> struct device_array {
    T *at = nullptr;

    explicit device_array(size_t count)
    {
        MUST(cudaMalloc((void **)&at, count * sizeof(T)));
    }
    device_array(const device_array &) = delete;
    device_array &operator=(const device_array &) = delete;
    ~device_array()
    {
        cudaFree(at);
    }
    operator T *() const
    {
        return at;
    }
};

/* SplitMix64: the index-th number of a seeded sequence. */
static inline __host__ __device__ uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t z = (seed << 40 ^ index) * 0x9e3779b97f4a7c15 + 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* Strictly between 0 and 1. */
static inline __host__ __device__ double random_unit(uint64_t seed, uint64_t index)
{
    return ((double)(random_bits(seed, index) >> 12) + 0.5) * 0x1p-52;
}

static inline __host__ __device__ double random_normal(uint64_t seed, uint64_t index)
{
    return sqrt(-2 * log(random_unit(seed, 2 * index))) *
           cos(2 * M_PI * random_unit(seed, 2 * index + 1));
}

#endif
