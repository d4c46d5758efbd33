#include "api/request.h"

#include <upsweep/math.h>

#include "cpu/cpu.h"
#include "cuda/backend.h"

usw_status check_queue(usw_queue queue)
{
    if (queue.kind == USW_QUEUE_RECORD)
        return queue.handle
                   ? USW_OK
                   : fail(USW_INVALID,
                          "usw_record's graph is NULL, but must come from usw_graph_create");
    if (queue.kind != USW_QUEUE_CPU && queue.kind != USW_QUEUE_CUDA)
        return fail(
            USW_INVALID,
            "queue.kind is %d, but a queue must come from usw_cpu or usw_cuda (or usw_record)",
            (int)queue.kind);
    if (queue.threads < 0)
        return fail(USW_INVALID, "queue.threads is %d, but must be 0 (the default) or more",
                    queue.threads);
    return USW_OK;
}

usw_status check_running_queue(usw_queue queue, const char *call)
{
    if (queue.kind == USW_QUEUE_RECORD)
        return fail(USW_INVALID, "the queue records, but %s needs one from usw_cpu or usw_cuda",
                    call);
    return check_queue(queue);
}

/* Never 0, so that a caller's allocation is never NULL, which means the library's own scratch. */
static size_t scratch_needed(usw_queue queue, const request *work)
{
    size_t bytes;
    if (queue.kind == USW_QUEUE_CPU)
        bytes = work->call == CALL_SORT ? cpu_sort_scratch(queue.threads, &work->sort)
                                        : cpu_scan_scratch(queue.threads, &work->scan);
    else
        bytes = work->call == CALL_SORT ? cuda_sort_scratch(&work->sort)
                                        : cuda_scan_scratch(&work->scan);
    return bytes ? bytes : 1;
}

usw_status measure_scratch(usw_queue queue, const request *work, size_t *bytes)
{
    TRY(check_queue(queue));
    if (!bytes)
        return fail(USW_INVALID, "bytes is NULL, but must point to where the size goes");
    /* A graph may be launched on either kind of queue. */
    *bytes = queue.kind == USW_QUEUE_RECORD
                 ? usw_max(scratch_needed(usw_cpu(0), work), scratch_needed(usw_cuda(NULL), work))
                 : scratch_needed(queue, work);
    return USW_OK;
}

usw_status check_scratch_size(usw_queue queue, const request *work)
{
    usw_scratch given = work->call == CALL_SORT ? work->sort.scratch : work->scan.scratch;
    size_t needed = given.data ? scratch_needed(queue, work) : 0;
    if (given.bytes < needed)
        return fail(USW_INVALID, "scratch.bytes is %zu, but this call needs %zu (see %s_scratch)",
                    given.bytes, needed, call_text(work->call));
    return USW_OK;
}

/* With no items there may still be totals to write, or offsets and `live` to check, so what counts
 * is whether the call has any array but its scratch. */
static bool has_no_effect(const request *work)
{
    bool sorts = work->call == CALL_SORT;
    const void *scratch = sorts ? work->sort.scratch.data : work->scan.scratch.data;
    return work->arrays.count == (scratch != NULL) ||
           lacks_bounds(sorts ? &work->sort.segments : &work->scan.segments);
}

usw_status submit(usw_queue queue, const request *work)
{
    TRY(check_queue(queue));
    if (queue.kind == USW_QUEUE_RECORD) {
        recorder *graph = queue.handle;
        return has_no_effect(work) ? USW_OK : graph->keep(graph, work);
    }
    TRY(check_scratch_size(queue, work));
    if (has_no_effect(work))
        return USW_OK;
    if (queue.kind == USW_QUEUE_CUDA)
        return work->call == CALL_SORT ? cuda_sort(queue.handle, &work->sort, &work->arrays)
                                       : cuda_scan(queue.handle, &work->scan, &work->arrays);
    TRY(cuda_check_host_reach(&work->arrays));
    return work->call == CALL_SORT ? cpu_sort(queue.threads, &work->sort)
                                   : cpu_scan(queue.threads, &work->scan);
}

usw_status validate(usw_queue queue, const request *work)
{
    TRY(check_running_queue(queue, "validation"));
    TRY(check_scratch_size(queue, work));
    if (has_no_effect(work))
        return USW_OK;
    bool scans = work->call != CALL_SORT;
    if (queue.kind == USW_QUEUE_CUDA)
        return scans ? cuda_validate_scan(queue.handle, &work->scan, &work->arrays)
                     : cuda_validate_sort(queue.handle, &work->sort, &work->arrays);
    TRY(cuda_check_host_reach(&work->arrays));
    return scans ? check_cpu_loops(&work->scan) : USW_OK;
}
