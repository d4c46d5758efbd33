/* What any program that measures or compares on a GPU needs. */
#ifndef UPSWEEP_BENCH_GPU_H
#define UPSWEEP_BENCH_GPU_H

#include <cuda_runtime.h>

#include "../common/basics.h"

enum { EXIT_NO_GPU = 77 };

static inline void must_succeed(cudaError_t error, const char *call)
{
    must_succeed(error == cudaSuccess, call, cudaGetErrorString(error));
}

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
    /* The driver clears memory that it gets back, which slows whatever is being timed meanwhile. */
    cudaMemPool_t pool;
    uint64_t kept = UINT64_MAX;
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    MUST(cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept));
    return stream;
}

/* Device memory that is freed with its scope, and converts to a pointer. */
template <class T> struct device_array {
    T *at = nullptr;

    explicit device_array(size_t count)
    {
        MUST(cudaMallocAsync((void **)&at, count * sizeof(T), nullptr));
    }
    device_array(const device_array &) = delete;
    device_array &operator=(const device_array &) = delete;
    ~device_array()
    {
        cudaFreeAsync(at, nullptr);
    }
    operator T *() const
    {
        return at;
    }
};

#endif
