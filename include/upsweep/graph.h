/* Compute graphs: record calls once, and launch them many times.
 *
 * Recording is a kind of queue, so the same code runs directly or is recorded. The order between
 * steps follows from the bytes that each reads and writes. */
#ifndef UPSWEEP_GRAPH_H
#define UPSWEEP_GRAPH_H

#include <stdio.h>

#include <upsweep.h>

#ifdef __cplusplus
#include <upsweep/cpp/error.hpp>

extern "C" {
#endif

enum { USW_MAX_STEP_ARRAYS = 16, USW_MAX_NAME_BYTES = 255 };

typedef struct usw_graph usw_graph;

typedef struct {
    const void *at;
    size_t bytes;
} usw_array;

/* What a step's callback is handed. */
typedef struct {
    usw_queue queue; /* for library calls inside the step */
    void *stream;    /* on CUDA: where to enqueue, as a cudaStream_t or CUstream */
    /* The step's arrays, where they are bound now. */
    const void *reads[USW_MAX_STEP_ARRAYS];
    void *writes[USW_MAX_STEP_ARRAYS];
    void *data;
} usw_step_call;

/* To fail with a reason, return usw_fail(...) or a library call's status. */
typedef usw_status usw_step_function(const usw_step_call *call);
/* Calls a callback, and turns what it throws into a status. */
typedef usw_status usw_step_guard(usw_step_function *callback, const usw_step_call *call);

typedef struct {
    const char *name;
    usw_step_function *on_cpu;  /* does the work, at every launch */
    usw_step_function *on_cuda; /* enqueues it; a graph replays that without calling again */
    usw_array reads[USW_MAX_STEP_ARRAYS];
    usw_array writes[USW_MAX_STEP_ARRAYS]; /* these may be read too */
    void *data;
    size_t data_bytes; /* if not 0, a graph keeps its own copy of `data` */
} usw_step_args;

/* These run on any queue. */
#if !defined __cplusplus || !defined __cpp_exceptions
USW_API usw_status usw_step(usw_queue queue, const usw_step_args *args);
#endif
/* For a language with exceptions, which must not pass through the library. `guard` may be NULL. */
USW_API usw_status usw_guarded_step(usw_queue queue, const usw_step_args *args,
                                    usw_step_guard *guard);
USW_API usw_status usw_copy(usw_queue queue, void *to, const void *from, size_t bytes);
USW_API usw_status usw_fill(usw_queue queue, void *to, int byte, size_t bytes);

USW_API usw_status usw_graph_create(usw_graph **graph);
/* Launches that are under way still finish. `graph` may be NULL. */
USW_API void usw_graph_destroy(usw_graph *graph);
/* Calls on this queue are checked and added to the graph. Nothing runs. */
USW_API usw_queue usw_record(usw_graph *graph);

/* Names a buffer, for usw_graph_rebind and usw_graph_dot. Named buffers do not overlap. */
USW_API usw_status usw_graph_name(usw_graph *graph, const char *name, const void *buffer,
                                  size_t bytes);
/* Moves every array inside the named buffer to the same place inside `buffer`. Several rebinds take
 * effect together, so two buffers can be swapped. */
USW_API usw_status usw_graph_rebind(usw_graph *graph, const char *name, void *buffer);

/* One CUDA graph on a CUDA queue; the steps in order on a CPU queue. */
USW_API usw_status usw_graph_launch(usw_graph *graph, usw_queue queue);
/* Draws the steps, buffers and edges, in Graphviz's language. */
USW_API usw_status usw_graph_dot(const usw_graph *graph, FILE *file);

#ifdef __cplusplus
}

#ifdef __cpp_exceptions
inline usw_status usw_step(usw_queue queue, const usw_step_args *args)
{
    return usw_guarded_step(queue, args, upsweep::detail::catching);
}
#endif

/* Static, as files with and without exceptions may be linked together. */
static inline usw_status usw_step(usw_queue queue, const usw_step_args &args)
{
    return usw_step(queue, &args);
}
#endif

#endif
