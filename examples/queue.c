#include "queue.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <upsweep/math.h>

static _Noreturn void quit(const char *why)
{
    fprintf(stderr, "error: %s\n", why);
    exit(EXIT_FAILURE);
}

#ifdef WITH_CUDA
#include <cuda_runtime_api.h>

static void cuda_must(cudaError_t error)
{
    if (error != cudaSuccess)
        quit(cudaGetErrorString(error));
}
#else
/* Without a toolkit the library reports no GPU, so no queue gets this far. */
#define cuda_must(call) abort()
#endif

usw_queue choose_queue(void)
{
    usw_info info = usw_describe();
    if (info.has_gpu) {
        printf("Running on the GPU: %s.\n", info.gpu);
        return usw_cuda(NULL);
    }
    printf("Running on the CPU (%s). No GPU: %s\n", info.instruction_set, info.gpu);
    return usw_cpu(0);
}

void must(usw_status status)
{
    if (status != USW_OK)
        quit(usw_error());
}

int verdict(bool right)
{
    puts(right ? "A plain loop agrees." : "WRONG: a plain loop disagrees.");
    return right ? EXIT_SUCCESS : EXIT_FAILURE;
}

void *host_array(int64_t count, size_t item_bytes)
{
    void *array = calloc((size_t)usw_max(count, 1), item_bytes);
    if (!array)
        quit("out of memory");
    return array;
}

void *queue_array(usw_queue queue, const void *host, size_t bytes)
{
    void *array = NULL;
    if (queue.kind == USW_QUEUE_CPU) {
        array = host_array((int64_t)bytes, 1);
        return host ? memcpy(array, host, bytes) : array;
    }
    cuda_must(cudaMalloc(&array, bytes));
    if (host)
        cuda_must(cudaMemcpy(array, host, bytes, cudaMemcpyHostToDevice));
    return array;
}

void queue_read(usw_queue queue, void *host, const void *array, size_t bytes)
{
    must(usw_sync(queue));
    if (queue.kind == USW_QUEUE_CPU)
        memcpy(host, array, bytes);
    else
        cuda_must(cudaMemcpy(host, array, bytes, cudaMemcpyDeviceToHost));
}

void queue_free(usw_queue queue, void *array)
{
    if (queue.kind == USW_QUEUE_CPU)
        free(array);
    else
        cuda_must(cudaFree(array));
}
