/* Which memory each kind of queue takes. */
#include "support.h"

/* Scans in place at `memory`, which is filled and checked through `job`. */
static void expect_scan_in(void *memory, const work *job)
{
    work moved = *job;
    moved.in = moved.out = memory;
    copy_bytes(memory, job->in, job->out_bytes, NULL);
    run_work(&moved, NULL);
}

static usw_status scan_on_cpu(void *memory, int64_t n)
{
    return usw_scan(usw_cpu(1),
                    &(usw_scan_args){.in = memory, .out = memory, .n = n, .type = USW_U32});
}

static void managed_and_pinned_suit_both(void)
{
    work job = make_work(SUM_32, LARGE);
    CUdeviceptr managed;
    void *pinned;
    CU(cuMemAllocManaged, &managed, job.out_bytes, CU_MEM_ATTACH_GLOBAL);
    CU(cuMemHostAlloc, &pinned, job.out_bytes, 0);
    void *kinds[] = {pointer(managed), pinned};
    for (int i = 0; i < 2; i++) {
        expect_scan_in(kinds[i], &job);
        copy_bytes(kinds[i], job.in, job.out_bytes, NULL);
        OK(scan_on_cpu(kinds[i], job.n));
        CHECK(memcmp(kinds[i], job.expected, job.out_bytes) == 0);
    }
    CU(cuMemFree, managed);
    CU(cuMemFreeHost, pinned);
    free_work(&job);
}

static void memory_of_the_wrong_processor(void)
{
    work job = make_work(SUM_32, SMALL), on_host = job;
    on_host.in = job.expected;
    REFUSED(enqueue(&on_host, NULL), USW_INVALID, "usw_cpu()");
    CUgraph graph;
    CU(cuStreamBeginCapture, CU_STREAM_PER_THREAD, CU_STREAM_CAPTURE_MODE_GLOBAL);
    REFUSED(enqueue(&on_host, CU_STREAM_PER_THREAD), USW_INVALID, "usw_cpu()");
    CU(cuStreamEndCapture, CU_STREAM_PER_THREAD, &graph);
    CU(cuGraphDestroy, graph);
    REFUSED(scan_on_cpu(job.out, job.n), USW_INVALID, "usw_cuda()");
    run_work(&job, NULL);
    free_work(&job);
}

static void array_past_its_allocation(void)
{
    work job = make_work(SUM_32, SMALL), shifted = job;
    char *memory = device_bytes(job.out_bytes);
    expect_scan_in(memory, &job);
    shifted.out = memory + sizeof(uint32_t);
    REFUSED(enqueue(&shifted, NULL), USW_INVALID, "allocation ends");
    free_device(memory);
    free_work(&job);
}

#ifndef SIMULATED
/* As PyTorch's expandable segments do. */
static void array_over_two_mappings(void)
{
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {.type = CU_MEM_LOCATION_TYPE_DEVICE}};
    CUmemAccessDesc access = {kind.location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    size_t page;
    CUdeviceptr range;
    CU(cuMemGetAllocationGranularity, &page, &kind, CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    CU(cuMemAddressReserve, &range, 4 * page, 0, 0, 0);
    for (int i = 0; i < 2; i++) {
        CUmemGenericAllocationHandle backing;
        CU(cuMemCreate, &backing, page, &kind, 0);
        CU(cuMemMap, range + i * page, page, 0, backing, 0);
        CU(cuMemRelease, backing);
    }
    CU(cuMemSetAccess, range, 2 * page, &access, 1);

    work job = make_work(SUM_32, SMALL), unmapped = job;
    expect_scan_in(pointer(range + page - 64), &job);
    unmapped.out = pointer(range + 2 * page - 64);
    REFUSED(enqueue(&unmapped, NULL), USW_INVALID, "allocation ends");
    free_work(&job);
    CU(cuMemUnmap, range, 2 * page);
    CU(cuMemAddressFree, range, 4 * page);
}

/* In a capture such memory has an address but, until the graph runs, nothing behind it. */
static void stream_ordered_memory(void)
{
    CUstream stream = new_stream();
    work job = make_work(SUM_32, SMALL), moved = job;
    CUdeviceptr memory;
    CU(cuMemAllocAsync, &memory, job.out_bytes, NULL);
    expect_scan_in(pointer(memory), &job);
    CU(cuMemFreeAsync, memory, NULL);

    CUgraph graph;
    CU(cuStreamBeginCapture, stream, CU_STREAM_CAPTURE_MODE_GLOBAL);
    CU(cuMemAllocAsync, &memory, job.out_bytes, stream);
    CU(cuMemcpyAsync, memory, (CUdeviceptr)job.in, job.out_bytes, stream);
    moved.in = pointer(memory);
    OK(enqueue(&moved, stream));
    CU(cuStreamEndCapture, stream, &graph);
    launch_once(graph, stream);
    expect_result(&job, stream);
    run_work(&moved, stream);
    CU(cuMemFree, memory);
    CU(cuGraphDestroy, graph);
    free_work(&job);
    CU(cuStreamDestroy, stream);
}
#endif

void test_pointers(void)
{
    RUN(managed_and_pinned_suit_both);
    RUN(memory_of_the_wrong_processor);
    RUN(array_past_its_allocation);
#ifndef SIMULATED
    RUN(array_over_two_mappings);
    RUN(stream_ordered_memory);
#endif
}
