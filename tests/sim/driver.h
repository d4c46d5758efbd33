/* What the parts of the simulated driver share. Work runs at once, inside the call that enqueues
 * it, unless the stream is being captured. */
#ifndef UPSWEEP_SIM_DRIVER_H
#define UPSWEEP_SIM_DRIVER_H

#include <stdint.h>

#include "sim/controls.h"
#include "sim/threads.h"

enum { MAX_DEVICES = 2, MAX_ARGUMENT_BYTES = 4096 };

struct CUstream_st {
    struct CUstream_st *next;
    CUcontext context; /* NULL once destroyed */
    unsigned long long id;
    bool blocking;
    CUgraph capture;
    CUstreamCaptureMode mode;
    bool invalidated;
};

struct CUctx_st {
    unsigned long long id; /* 0 once it has ended */
    CUdevice device;
    int references;
    CUcontext primary; /* of a green context, whose memory belongs to that */
    CUresult failure;  /* of a kernel; it stays until the context ends */
    struct CUstream_st legacy;
    struct CUevent_st *events;
    CUgraph executables;
};

typedef struct {
    enum { RUN_GRID, FILL, COPY } kind;
    sim_grid grid;
    void *to;
    const void *from;
    size_t bytes;
    unsigned char byte;
} operation;

#define TRY_CU(call)                                                                               \
    do {                                                                                           \
        CUresult tried = (call);                                                                   \
        if (tried != CUDA_SUCCESS)                                                                 \
            return tried;                                                                          \
    } while (0)

int lock_driver(void);
void unlock_driver(const int *held);
CUresult admit_call(void);

/* Holds the driver's lock until the function returns. */
#define LOCK() __attribute__((cleanup(unlock_driver), unused)) const int held = lock_driver()
/* The same, for a call that a test can make fail. Calls that only undo something cannot. */
#define ENTER()                                                                                    \
    LOCK();                                                                                        \
    TRY_CU(admit_call())

static inline void *host_pointer(CUdeviceptr address)
{
    return (void *)address; /* NOLINT(performance-no-int-to-ptr): device memory is host memory */
}

void *new_object(size_t bytes);
unsigned long long new_id(void);

CUresult current_context(CUcontext *context);
/* Turns the default streams' handles into streams. */
CUresult resolve_stream(CUstream *stream);
/* Refuses, and ends every capture, if this thread may not make an unsafe call now. */
CUresult check_unsafe_call(void);
CUresult submit(CUstream stream, const operation *work);
void free_context_memory(CUcontext context);

extern CUstream all_streams;

#endif
