/* Gives each CUDA block of the manual the names that it uses, and checks what it did. */
#include <algorithm>
#include <initializer_list>
#include <upsweep.hpp>
#include <upsweep/graph.h>

#include "checks.h"

#define CUDA(call) CHECK((call) == cudaSuccess)

static const int n = 4, blocks = 1, threads = n;
static cudaStream_t stream;

template <class T> static T *array_of(std::initializer_list<T> items)
{
    T *array;
    CUDA(cudaMallocHost(&array, n * sizeof(T)));
    std::copy(items.begin(), items.end(), array);
    return array;
}

template <class T> static bool holds(const T *array, std::initializer_list<T> items)
{
    OK(usw_sync(usw_cuda(stream)));
    return std::equal(items.begin(), items.end(), array);
}

#include "docs_README_1_definitions.inc"

#include "docs_README_1.inc"

static void switch_project()
{
    float *in = array_of<float>({3, 1, 4, 2}), *out = array_of<float>({9, 9, 9, 9});
    size_t temp_bytes;
    void *temp;
    CUDA(myproject::sort(nullptr, temp_bytes, in, out, n));
    CUDA(cudaMalloc(&temp, temp_bytes));
    CUDA(myproject::sort(temp, temp_bytes, in, out, n));
    CUDA(cudaDeviceSynchronize());
    CHECK(holds<float>(out, {1, 2, 3, 4}));
}

static void capture()
{
    int *counts = array_of({2, 0, 3, 1}), *starts = array_of({9, 9, 9, 9});
    cudaGraph_t graph;
#include "docs_streams_1.inc"
    CHECK(holds(starts, {9, 9, 9, 9}));
    cudaGraphExec_t executable;
    CUDA(cudaGraphInstantiate(&executable, graph, 0));
    CUDA(cudaGraphLaunch(executable, stream));
    CHECK(holds(starts, {0, 2, 2, 5}));
}

static void migrate()
{
    int *in = array_of({2, 0, 3, 1}), *out = array_of({9, 9, 9, 9});
    size_t temp_bytes = 1 << 20;
    void *temp;
    CUDA(cudaMalloc(&temp, temp_bytes));
#include "docs_migrating_1.inc"
    CHECK(holds(out, {0, 2, 2, 5}));
}

static __global__ void scale_kernel(const float *in, float *out, float factor)
{
    out[threadIdx.x] = in[threadIdx.x] * factor;
}

#include "docs_graphs_1_definitions.inc"

static void step()
{
    float *in = array_of<float>({1, 2, 3, 4}), *out = array_of<float>({9, 9, 9, 9}), factor = 2;
    size_t bytes = n * sizeof(float);
    usw_queue queue = usw_cuda(stream);
#include "docs_graphs_1.inc"
    CHECK(holds<float>(out, {2, 4, 6, 8}));
}

int main()
{
    if (!usw_describe().has_gpu)
        return SKIPPED;
    CUDA(cudaStreamCreate(&stream));
    switch_project();
    capture();
    migrate();
    step();
}
