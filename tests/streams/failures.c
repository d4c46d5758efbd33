/* What only a simulated driver can be made to do. Each trial needs a library that has not yet been
 * used, so it runs in a child process, where LeakSanitizer has the last word. */
#include <stdio.h>
#include <stdlib.h>

#include "support.h"

enum { NOTHING_FAILED = 3 };

static int failing_allocation;

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);

static bool allocation_fails(void)
{
    return failing_allocation > 0 && --failing_allocation == 0;
}

void *__wrap_malloc(size_t bytes)
{
    return allocation_fails() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return allocation_fails() ? NULL : __real_calloc(count, bytes);
}

static void no_device(void)
{
    sim_set.devices = 0;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "CUDA_VISIBLE_DEVICES");
}

static void old_driver(void)
{
    sim_set.driver_version = 11080;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "supports CUDA 11.8");
}

static void old_chip(void)
{
    sim_set.architecture = 75;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "compute capability 7.5");
}

static void chip_without_kernels(void)
{
    sim_set.architecture = 80;
    REFUSED(usw_preload(usw_cuda(NULL)), USW_NO_DEVICE, "UPSWEEP_CUDA_ARCHITECTURES");
}

/* Such code does not wait for the kernel before it, even on a chip that could. */
static void older_code_never_starts_early(void)
{
    sim_set.built_for = 80;
    start_device();
    run_new_work(SORT, SMALL, NULL);
    CHECK(sim_count.launches > 0 && sim_count.early_launches == 0);
}

static void earlier_kernel_crashed(void)
{
    start_device();
    OK(usw_sync(usw_cuda(NULL)));
    sim_set.failure = CUDA_ERROR_ILLEGAL_ADDRESS;
    sim_set.failing_call = 1;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_DEVICE_ERROR, "any earlier kernel");
}

typedef enum { DIRECT, CAPTURED, NO_CONTEXT, SCENARIOS } scenario;

static struct {
    scenario scenario;
    int *countdown, nth;
} plan;

/* Only the library's calls count down. */
static usw_status call_while_failing(const work *job, CUstream stream, int *remaining)
{
    *plan.countdown = *remaining;
    usw_status status = enqueue(job, stream);
    if (status == USW_OK && plan.scenario != CAPTURED)
        status = usw_sync(usw_cuda(stream));
    if (status == USW_OK && plan.scenario == DIRECT)
        status = usw_trim(usw_cuda(stream));
    *remaining = *plan.countdown;
    *plan.countdown = 0;
    return status;
}

static void fail_one_call(void)
{
    start_device();
    CUstream stream = plan.scenario == NO_CONTEXT ? NULL : new_stream();
    const work_kind kinds[] = {[DIRECT] = SORT, [CAPTURED] = COMPILED_XOR, [NO_CONTEXT] = SUM_32};
    work job = make_work(kinds[plan.scenario], 4 * SMALL);
    sim_counters before = sim_count;
    if (plan.scenario == CAPTURED)
        CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    if (plan.scenario == NO_CONTEXT)
        CU(cuCtxSetCurrent, NULL);
    CUcontext context = current_context();

    int remaining = plan.nth;
    usw_status status = call_while_failing(&job, stream, &remaining);
    if (remaining)
        _Exit(status == USW_OK ? NOTHING_FAILED : EXIT_FAILURE);
    CHECK(status != USW_OK && *usw_error());
    CHECK(plan.countdown != &failing_allocation || status == USW_NO_MEMORY);
    CHECK(current_context() == context);
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CU(cuThreadExchangeStreamCaptureMode, &mode);
    CHECK(mode == CU_STREAM_CAPTURE_MODE_GLOBAL);

    if (plan.scenario == CAPTURED) {
        CUgraph graph;
        OK(enqueue(&job, stream));
        CU(cuStreamEndCapture, stream, &graph);
        launch_once(graph, stream);
        expect_result(&job, stream);
        CU(cuGraphDestroy, graph);
    } else {
        use_primary_context();
        run_work(&job, stream);
    }
    OK(usw_trim(usw_cuda(stream)));
    CHECK(sim_count.device_bytes == before.device_bytes);
    /* The pool, and either the stream's event or the side stream. */
    CHECK(sim_count.handles == before.handles + 2);
    free_work(&job);
}

static void fail_each_in_turn(const char *what, int *countdown)
{
    plan.countdown = countdown;
    for (plan.scenario = 0; plan.scenario < SCENARIOS; plan.scenario++) {
        int outcome = 0;
        for (plan.nth = 0; outcome == 0;) {
            plan.nth++;
            outcome = in_child(fail_one_call);
        }
        printf("%s, scenario %d: stopped at %d\n", what, plan.scenario, plan.nth);
        (void)fflush(stdout);
        CHECK(outcome == NOTHING_FAILED && plan.nth > 1);
    }
}

void test_failures(void)
{
    CHECK(in_child(no_device) == 0);
    CHECK(in_child(old_driver) == 0);
    CHECK(in_child(old_chip) == 0);
    CHECK(in_child(chip_without_kernels) == 0);
    CHECK(in_child(older_code_never_starts_early) == 0);
    CHECK(in_child(earlier_kernel_crashed) == 0);
    fail_each_in_turn("driver calls", &sim_set.failing_call);
    fail_each_in_turn("host allocations", &failing_allocation);
}
