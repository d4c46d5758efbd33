/* Simulated capture and graphs. A graph is a list of operations, and so is its executable. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "sim/driver.h"

struct CUuserObject_st {
    void *data;
    CUhostFn destroy;
    unsigned references;
};

/* Either work, with a copy of its kernel's arguments, or a reference to a user object. */
typedef struct graph_entry {
    struct graph_entry *next;
    CUuserObject object;
    operation work;
    _Alignas(16) char arguments[];
} graph_entry;

struct CUgraph_st {
    graph_entry *first, **end;
    pthread_t capturing_thread;
};

static _Thread_local CUstreamCaptureMode thread_mode = CU_STREAM_CAPTURE_MODE_GLOBAL;

static void perform(const operation *work)
{
    if (work->kind == RUN_GRID)
        sim_run_grid(&work->grid);
    else if (work->kind == FILL)
        memset(work->to, work->byte, work->bytes);
    else if (work->bytes)
        memcpy(work->to, work->from, work->bytes);
}

static void append(CUgraph graph, CUuserObject object, const operation *work)
{
    size_t bytes = work->grid.kernel ? work->grid.kernel->argument_bytes : 0;
    graph_entry *entry = new_object(sizeof *entry + bytes);
    if ((entry->object = object))
        object->references++;
    else
        entry->work = *work;
    if (bytes)
        entry->work.grid.arguments = memcpy(entry->arguments, work->grid.arguments, bytes);
    *graph->end = entry;
    graph->end = &entry->next;
}

static CUgraph new_graph(void)
{
    CUgraph graph = new_object(sizeof *graph);
    graph->end = &graph->first;
    return graph;
}

static CUgraph append_all(CUgraph graph, CUgraph from)
{
    for (const graph_entry *entry = from->first; entry; entry = entry->next)
        append(graph, entry->object, &entry->work);
    return graph;
}

CUresult submit(CUstream stream, const operation *work)
{
    TRY_CU(resolve_stream(&stream));
    if (stream->invalidated)
        return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
    if (stream->capture)
        append(stream->capture, NULL, work);
    else
        perform(work);
    return CUDA_SUCCESS;
}

CUresult check_unsafe_call(void)
{
    CUresult result = CUDA_SUCCESS;
    for (CUstream stream = all_streams; stream; stream = stream->next) {
        if (!stream->capture || stream->mode == CU_STREAM_CAPTURE_MODE_RELAXED ||
            thread_mode == CU_STREAM_CAPTURE_MODE_RELAXED)
            continue;
        if (pthread_equal(stream->capture->capturing_thread, pthread_self()) ||
            (stream->mode == CU_STREAM_CAPTURE_MODE_GLOBAL && thread_mode == stream->mode)) {
            stream->invalidated = true;
            result = CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
        }
    }
    return result;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode previous = thread_mode;
    thread_mode = *mode;
    *mode = previous;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    ENTER();
    TRY_CU(resolve_stream(&hStream));
    if (hStream->capture || hStream == &hStream->context->legacy)
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    hStream->capture = new_graph();
    hStream->capture->capturing_thread = pthread_self();
    hStream->mode = mode;
    return CUDA_SUCCESS;
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    LOCK();
    TRY_CU(resolve_stream(&hStream));
    if (!(*phGraph = hStream->capture))
        return CUDA_ERROR_ILLEGAL_STATE;
    hStream->capture = NULL;
    if (!hStream->invalidated)
        return CUDA_SUCCESS;
    hStream->invalidated = false;
    cuGraphDestroy(*phGraph);
    *phGraph = NULL;
    return CUDA_ERROR_STREAM_CAPTURE_INVALIDATED;
}

CUresult cuStreamGetCaptureInfo_v3(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out,
                                   const CUgraphNode **dependencies_out,
                                   const CUgraphEdgeData **edgeData_out,
                                   size_t *numDependencies_out)
{
    ENTER();
    TRY_CU(resolve_stream(&hStream));
    if (id_out || dependencies_out || edgeData_out || numDependencies_out)
        return CUDA_ERROR_NOT_SUPPORTED;
    *captureStatus_out = hStream->invalidated ? CU_STREAM_CAPTURE_STATUS_INVALIDATED
                         : hStream->capture   ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                              : CU_STREAM_CAPTURE_STATUS_NONE;
    if (graph_out)
        *graph_out = hStream->capture;
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    ENTER();
    (void)flags;
    *phGraph = new_graph();
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *phGraphClone, CUgraph originalGraph)
{
    ENTER();
    *phGraphClone = append_all(new_graph(), originalGraph);
    return CUDA_SUCCESS;
}

/* A node can only depend on earlier ones, so the order of adding is always a valid order. */
CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph)
{
    ENTER();
    (void)dependencies, (void)numDependencies;
    *phGraphNode = (CUgraphNode)append_all(hGraph, childGraph)->end;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    (void)flags;
    return cuGraphClone((CUgraph *)phGraphExec, hGraph);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    ENTER();
    for (const graph_entry *entry = ((CUgraph)hGraphExec)->first; entry; entry = entry->next)
        if (!entry->object)
            TRY_CU(submit(hStream, &entry->work));
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    LOCK();
    for (graph_entry *entry = hGraph->first, *next; entry; entry = next) {
        next = entry->next;
        if (entry->object)
            cuUserObjectRelease(entry->object, 1);
        free(entry);
    }
    free(hGraph);
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return cuGraphDestroy((CUgraph)hGraphExec);
}

CUresult cuUserObjectCreate(CUuserObject *object_out, void *ptr, CUhostFn destroy,
                            unsigned initialRefcount, unsigned flags)
{
    ENTER();
    if (flags != CU_USER_OBJECT_NO_DESTRUCTOR_SYNC)
        return CUDA_ERROR_INVALID_VALUE;
    *object_out = new_object(sizeof **object_out);
    **object_out = (struct CUuserObject_st){ptr, destroy, initialRefcount};
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count)
{
    LOCK();
    if ((object->references -= count) == 0) {
        object->destroy(object->data);
        free(object);
    }
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    ENTER();
    append(graph, object, &(operation){0});
    if (flags & CU_GRAPH_USER_OBJECT_MOVE)
        object->references -= count;
    return CUDA_SUCCESS;
}
