/* Each driver call and each host allocation fails in turn. The trials run in child processes, where
 * LeakSanitizer has the last word. */
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <upsweep/graph.h>

#include "base/status.h"
#include "cuda/runtime/reserve.h"
#include "support.h"

enum { NOTHING_FAILED = 3 };

static int failing_allocation;

void *__real_malloc(size_t bytes);
void *__real_calloc(size_t count, size_t bytes);
void *__real_realloc(void *memory, size_t bytes);
char *__real_strdup(const char *text);
int __real_posix_memalign(void **memory, size_t alignment, size_t bytes);

static bool allocation_fails(void)
{
    static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER; /* compiles have threads */
    pthread_mutex_lock(&counting);
    bool fails = failing_allocation > 0 && --failing_allocation == 0;
    pthread_mutex_unlock(&counting);
    return fails;
}

void *__wrap_malloc(size_t bytes)
{
    return allocation_fails() ? NULL : __real_malloc(bytes);
}

void *__wrap_calloc(size_t count, size_t bytes)
{
    return allocation_fails() ? NULL : __real_calloc(count, bytes);
}

void *__wrap_realloc(void *memory, size_t bytes)
{
    return allocation_fails() ? NULL : __real_realloc(memory, bytes);
}

char *__wrap_strdup(const char *text)
{
    return allocation_fails() ? NULL : __real_strdup(text);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t bytes)
{
    return allocation_fails() ? ENOMEM : __real_posix_memalign(memory, alignment, bytes);
}

typedef enum { DIRECT, CAPTURED, NO_CONTEXT, SCENARIOS } scenario;

static struct {
    scenario scenario;
    int *countdown, nth, tolerated;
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

/* On a library that has not yet been used. */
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
    CHECK(sim_count.device_bytes == before.device_bytes + RESERVE_BYTES);
    /* The two pools, and either the stream's event or the side stream. */
    CHECK(sim_count.handles == before.handles + 3);
    free_work(&job);
}

/* Whether the call that gave `status` met the failure, and so must be made again. A failed update
 * of a graph is no error, since the library then instantiates it afresh. */
static bool met_failure(usw_status status, int *remaining)
{
    bool met = *remaining && !*plan.countdown, on_host = plan.countdown == &failing_allocation;
    *remaining = *plan.countdown;
    *plan.countdown = 0;
    CHECK(met || status == USW_OK);
    CHECK(!met || !on_host || status == USW_NO_MEMORY);
    CHECK(status == USW_OK || *usw_error());
    set_error("%s", "");
    plan.tolerated += met && status == USW_OK;
    return status != USW_OK;
}

#define SURVIVES(call)                                                                             \
    do                                                                                             \
        *plan.countdown = remaining;                                                               \
    while (met_failure(call, &remaining))

/* The rest of the interface, on memory that both processors reach. Returns what is left to count.
 */
static int tour(usw_queue queue, int32_t *words, int remaining)
{
    enum { N = 6, BYTES = N * sizeof *words };
    int32_t *counts = words, *offsets = counts + N, *keys = offsets + N, *sums = keys + N;
    int32_t *other_sums = sums + N;
    memcpy(counts, (int32_t[]){2, 0, 4}, 3 * sizeof *counts);
    memcpy(keys, (int32_t[]){5, 1, 9, 7, 8, 2}, BYTES);
    usw_segments segments = usw_by_offsets(offsets, USW_I32, 3);
    usw_offsets_args cut = {.counts = counts, .offsets = offsets, .n = 3, .type = USW_I32};
    usw_sort_args sort = {
        .keys = sums, .keys_out = sums, .n = N, .key_type = USW_I32, .segments = segments};
    usw_scan_args scan = {.in = sums, .out = sums, .n = N, .type = USW_I32, .segments = segments};

    usw_graph *graph;
    void *lent;
    FILE *drawing = fopen("/dev/null", "w");
    CHECK(drawing);
    SURVIVES(usw_preload(queue));
    SURVIVES(usw_alloc(queue, BYTES, &lent));
    SURVIVES(usw_fill(queue, sums, 0, 2 * (size_t)BYTES));
    SURVIVES(usw_scan_validate(queue, &scan));
    SURVIVES(usw_sort_validate(queue, &sort));
    SURVIVES(usw_graph_create(&graph));
    SURVIVES(usw_graph_name(graph, "sums", sums, BYTES));
    SURVIVES(usw_offsets(usw_record(graph), &cut));
    SURVIVES(usw_copy(usw_record(graph), sums, keys, BYTES));
    SURVIVES(usw_sort(usw_record(graph), &sort));
    SURVIVES(usw_scan(usw_record(graph), &scan));
    SURVIVES(usw_graph_launch(graph, queue));
    SURVIVES(usw_graph_rebind(graph, "sums", other_sums));
    SURVIVES(usw_graph_launch(graph, queue));
    SURVIVES(usw_graph_dot(graph, drawing));
    SURVIVES(usw_check(queue));
    SURVIVES(usw_sync(queue));
    CHECK(memcmp(sums, (int32_t[]){1, 6, 2, 9, 17, 26}, BYTES) == 0);
    CHECK(memcmp(other_sums, sums, BYTES) == 0 && fclose(drawing) == 0);
    usw_graph_destroy(graph);
    OK(usw_free(queue, lent));
    SURVIVES(usw_trim(queue));
    return remaining;
}

static void fail_along_the_tour(void)
{
    start_device();
    int32_t *words;
    CU(cuMemHostAlloc, (void **)&words, 256, 0);
    const usw_queue queues[] = {usw_cuda(new_stream()), usw_cpu(1)};
    bool on_host = plan.countdown == &failing_allocation;
    for (int i = 0; i < 1 + on_host; i++) {
        tour(queues[i], words, 0);
        sim_counters before = sim_count;
        for (plan.nth = 1; tour(queues[i], words, plan.nth) == 0; plan.nth++)
            CHECK(sim_count.device_bytes == before.device_bytes &&
                  sim_count.handles == before.handles);
        printf("tour %d: stopped at %d, %d tolerated\n", i, plan.nth, plan.tolerated);
        CHECK(plan.nth > 1 && plan.tolerated <= 1);
    }
    CU(cuMemFreeHost, words);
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
    CHECK(in_child(fail_along_the_tour) == 0);
}

void test_failures(void)
{
    fail_each_in_turn("driver calls", &sim_set.failing_call);
    fail_each_in_turn("host allocations", &failing_allocation);
}
