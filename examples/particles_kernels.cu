/* The particle step's own kernels: ordinary CUDA, launched on the stream that a step is handed. */
#include <upsweep/math.h>

#include "particles_step.h"

constexpr int THREADS = 256;

static __global__ void count(grid_size size, const point *positions, ticket *tickets, int *counts)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i >= size.particles)
        return;
    int cell = cell_of(positions[i], size.side);
    tickets[i] = {cell, atomicAdd(&counts[cell], 1)};
}

static __global__ void scatter(int n, const ticket *tickets, const int *starts, unsigned *members)
{
    int i = blockIdx.x * THREADS + threadIdx.x;
    if (i < n)
        members[starts[tickets[i].cell] + tickets[i].arrival] = i;
}

static usw_status launch_status()
{
    cudaError_t error = cudaGetLastError();
    return error == cudaSuccess ? USW_OK : usw_fail(USW_DEVICE_ERROR, cudaGetErrorString(error));
}

usw_status count_on_cuda(const usw_step_call *call)
{
    grid_size size = *(const grid_size *)call->data;
    count<<<usw_div_ceil(size.particles, THREADS), THREADS, 0, (cudaStream_t)call->stream>>>(
        size, (const point *)call->reads[0], (ticket *)call->writes[0], (int *)call->writes[1]);
    return launch_status();
}

usw_status scatter_on_cuda(const usw_step_call *call)
{
    int n = ((const grid_size *)call->data)->particles;
    scatter<<<usw_div_ceil(n, THREADS), THREADS, 0, (cudaStream_t)call->stream>>>(
        n, (const ticket *)call->reads[0], (const int *)call->reads[1],
        (unsigned *)call->writes[0]);
    return launch_status();
}
