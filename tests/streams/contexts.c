/* Which context a call runs in, and contexts that end. */
#include <pthread.h>

#include "support.h"

#ifndef SIMULATED
#include <cuda_runtime_api.h>
#endif

static void *call_without_a_context(void *job)
{
    OK(enqueue(job, NULL));
    OK(usw_sync(usw_cuda(NULL)));
    CHECK(current_context() == NULL);
    return NULL;
}

static void thread_with_no_context(void)
{
    int devices;
    CU(cuDeviceGetCount, &devices);
    CUcontext last;
    CU(cuDevicePrimaryCtxRetain, &last, devices - 1);
    CU(cuCtxPushCurrent, last);
    work job = make_work(SORT, SMALL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, call_without_a_context, &job) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
    expect_result(&job, NULL);
    CU(cuCtxPopCurrent, &last);

    if (devices > 1)
        REFUSED(enqueue(&job, NULL), USW_INVALID, "cannot reach");
    free_work(&job);
}

static void stream_of_another_context(void)
{
    CUcontext ours = current_context(), other;
    CU(cuCtxCreate_v4, &other, NULL, 0, 0);
    CUstream stream = new_stream();
    work job = make_work(SORT, SMALL);
    CU(cuCtxPopCurrent, &other);
    OK(enqueue(&job, stream));
    OK(usw_sync(usw_cuda(stream)));
    CHECK(current_context() == ours);
    CU(cuCtxPushCurrent, other);
    expect_result(&job, stream);
    free_work(&job);
    CU(cuCtxDestroy, other);
    CHECK(current_context() == ours);
    run_new_work(SORT, SMALL, NULL);
}

static void reset_device(void)
{
#ifdef SIMULATED
    CU(cuDevicePrimaryCtxReset, 0);
#else
    CHECK(cudaDeviceReset() == cudaSuccess);
#endif
}

static void calls_after_a_reset(void)
{
    size_t settled = 0;
    for (int round = 0; round < 2; round++) {
        reset_device();
        if (round)
            OK(usw_sync(usw_cuda(NULL)));
        use_primary_context();
        for (int kind = 0; kind < WORK_KINDS; kind++)
            run_new_work(kind, LARGE / 4, NULL);
        CHECK(free_memory() + MEMORY_SLACK / 2 >= settled);
        settled = free_memory();
    }
}

#ifndef SIMULATED
static void callers_pending_error(void)
{
    CHECK(cudaSetDevice(-1) == cudaErrorInvalidDevice);
    run_new_work(SORT, SMALL, NULL);
    CHECK(cudaGetLastError() == cudaErrorInvalidDevice);
}
#endif

void test_contexts(void)
{
    RUN(thread_with_no_context);
    RUN(stream_of_another_context);
#ifndef SIMULATED
    RUN(callers_pending_error);
#endif
    RUN(calls_after_a_reset);
}
