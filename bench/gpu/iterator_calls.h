/* Calls with iterators and functors. iterator_calls.cu is compiled once for each library. */
#ifndef UPSWEEP_BENCH_ITERATOR_CALLS_H
#define UPSWEEP_BENCH_ITERATOR_CALLS_H

#include <cuda_runtime.h>
#include <vector>

struct call_arrays {
    int n;
    const int *items;     /* random, below 1000 */
    const int *order;     /* a random index within 4096 of its own */
    const int *far_order; /* any random index */
    const int *keys;      /* runs of about 16 */
    int *out, *second_out, *count;
    cudaStream_t stream;
};

struct iterator_call {
    const char *name;
    cudaError_t (*run)(void *temp, size_t &bytes, const call_arrays &arrays);
};

std::vector<iterator_call> calls_of_cub();
std::vector<iterator_call> calls_of_upsweep();

#endif
