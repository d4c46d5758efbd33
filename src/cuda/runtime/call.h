/* One library call on a stream: what the scan and the sort need of the driver. */
#ifndef UPSWEEP_CUDA_RUNTIME_CALL_H
#define UPSWEEP_CUDA_RUNTIME_CALL_H

#include "base/algorithm.h"
#include "base/arena.h"
#include "cuda/block/control.h"

/* Scratch has two parts. `plain` may hold anything. `marked` starts as zeros and afterwards holds
 * only what kernels left there under the rules of control.h; it opens with a stream_control. */
typedef struct {
    arena marked, plain;
    bool just_cleared; /* by work on the stream, which a kernel must await before it reads `marked`
                        */
} cuda_scratch;

/* The caller's scratch that a layout needs, at any alignment. */
size_t cuda_scratch_bytes(const cuda_scratch *counted);

enum { MAX_DEFINITIONS = 6, MAX_USER_TEXTS = 8, MAX_FORMS = 3, FORM_DEFINITIONS = 3 };

/* The last definitions of kernels that do the same work on arrays of different shapes. */
typedef struct {
    int first_definition, count;
    const char *each[MAX_FORMS][FORM_DEFINITIONS];
} kernel_forms;

/* A kernel is a source file plus definitions. Those in cuda/kernels.cmake are built in, and NVRTC
 * compiles any other on first use. */
typedef struct {
    const char *source;                       /* such as "scan/scan.cu" */
    const char *entry;                        /* the name given to KERNEL */
    const char *definitions[MAX_DEFINITIONS]; /* "NAME=value", in the table's order; then NULL */
    /* The source's `#include "NAME"` yields `text`, so a user's text is never spliced. */
    struct {
        const char *name, *text;
    } user_texts[MAX_USER_TEXTS];
    /* If this kernel has to be compiled, so are those, meanwhile. Then no new shape waits again. */
    const kernel_forms *forms;
    usw_compiled *compiled; /* if it is set, it replaces all the above */
    /* If not 0, this launch needs only so much of the shared memory, and the rest is L1 cache. */
    int shared_percent;
} kernel_recipe;

typedef struct {
    int64_t blocks;
    int threads;
    size_t shared_bytes;
} launch_shape;

/* Turns a layout that was only counted into empty arenas over real memory. Once per call. */
usw_status cuda_take_scratch(cuda_call *call, usw_scratch callers, cuda_scratch *scratch);
/* Loads a kernel without launching it. A call with several launches loads them all first. */
usw_status cuda_load(cuda_call *call, const kernel_recipe *kernel);
/* The kernel may start before the previous one ends, so it opens with await_previous_kernel(). */
usw_status cuda_launch(cuda_call *call, const kernel_recipe *kernel, launch_shape shape,
                       const void *arguments);
/* `at` is aligned to 16 bytes. */
usw_status cuda_zero(cuda_call *call, void *at, size_t bytes);

fault_record *cuda_fault_record(const cuda_call *call);
int cuda_multiprocessors(const cuda_call *call);
/* How many blocks that ask for so much the shared memory of a multiprocessor holds. */
int cuda_blocks_that_fit(const cuda_call *call, size_t shared_bytes);
size_t cuda_shared_bytes_per_block(const cuda_call *call);
/* A recipe's `shared_percent` that leaves room for so many such blocks on a multiprocessor. */
int cuda_shared_percent(const cuda_call *call, int blocks, size_t shared_bytes);

#endif
