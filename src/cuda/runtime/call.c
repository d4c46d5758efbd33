#include "cuda/runtime/call.h"

#include <limits.h>
#include <nvtx3/nvToolsExt.h>

#include <upsweep/math.h>

#include "cuda/backend.h"
#include "cuda/clear/args.h"
#include "cuda/jit/loader.h"
#include "cuda/runtime/faults.h"
#include "cuda/runtime/pointers.h"
#include "cuda/runtime/reserve.h"
#include "cuda/runtime/scratch.h"

/* The driver adds this to each block's shared memory. */
enum { RESERVED_SHARED_BYTES = 1024 };

struct cuda_call {
    entered_stream entered;
    stream_state *state; /* NULL during capture: such a call shares nothing with the stream */
    fault_record *record;
};

static bool can_meet_fault(const cuda_algorithm *algorithm, const common_job *job)
{
    return job->live.at || is_listed(&job->segments) ||
           (algorithm->has_own_faults && algorithm->has_own_faults(job));
}

static usw_status enqueue_in_turn(cuda_call *call, cuda_action *enqueue, const void *job)
{
    const entered_stream *entered = &call->entered;
    TRY(hold_stream(entered, &call->state));
    if (!call->record)
        call->record = call->state->record;
    usw_status status = return_stream_scratch(entered, call->state, enqueue(call, job));
    return release_stream(entered, call->state, status);
}

static usw_status run_entered(cuda_call *call, usw_fault_mode faults,
                              const cuda_algorithm *algorithm, const void *job)
{
    cuda_action *enqueue = algorithm->enqueue;
    const entered_stream *entered = &call->entered;
    fault_records *records = entered->context->records;
    if (entered->capture) {
        call->record = faults == USW_FAULTS_DEFERRED ? &records->replayed : &records->asserting;
        return enqueue(call, job);
    }
    if (faults == USW_FAULTS_ASSERTED)
        call->record = &records->asserting;
    if (!driver.sync_every_call &&
        !(faults == USW_FAULTS_AWAITED && can_meet_fault(algorithm, job)))
        return enqueue_in_turn(call, enqueue, job);

    /* Even a call that failed is waited for, since some of its kernels may have the record. */
    fault_record *own = borrow_record(entered->context);
    if (!call->record)
        call->record = own;
    usw_status status = await_stream(entered, enqueue_in_turn(call, enqueue, job));
    return return_record(entered->context, own, status);
}

usw_status cuda_run(usw_queue queue, call_name name, const footprint *arrays,
                    const cuda_algorithm *algorithm, const void *job)
{
    nvtxRangePushA(call_text(name));
    cuda_call call = {0};
    usw_status status = enter_stream(queue.handle, arrays, &call.entered);
    if (status == USW_OK)
        status = check_arrays(arrays, &call.entered);
    if (status == USW_OK)
        status = run_entered(&call, queue.faults, algorithm, job);
    status = leave_stream(&call.entered, status);
    nvtxRangePop();
    return status;
}

usw_status cuda_validate(usw_queue queue, const footprint *arrays, const cuda_algorithm *algorithm,
                         const void *job)
{
    cuda_call call = {0};
    usw_status status = enter_stream(queue.handle, arrays, &call.entered);
    if (status == USW_OK)
        status = check_arrays(arrays, &call.entered);
    if (status == USW_OK && algorithm->load)
        status = algorithm->load(&call, job);
    return leave_stream(&call.entered, status);
}

size_t cuda_scratch_bytes(const cuda_scratch *counted)
{
    return counted->marked.used + counted->plain.used + ARENA_ALIGNMENT;
}

static usw_status take_callers_scratch(cuda_call *call, void *data, cuda_scratch *scratch)
{
    arena *marked = &scratch->marked;
    scratch->plain.base = arena_over(data).base + marked->used;
    TRY(take_reserved(&call->entered, call->state, data, marked));
    if (marked->base)
        return USW_OK;
    marked->base = arena_over(data).base;
    scratch->just_cleared = true;
    return cuda_zero(call, marked->base, marked->used);
}

usw_status cuda_take_scratch(cuda_call *call, usw_scratch callers, cuda_scratch *scratch)
{
    if (callers.data) {
        TRY(take_callers_scratch(call, callers.data, scratch));
    } else if (call->state) {
        TRY(take_stream_scratch(&call->entered, call->state, scratch));
    } else {
        TRY(take_graph_scratch(&call->entered, scratch));
    }
    scratch->marked.used = scratch->plain.used = 0;
    return USW_OK;
}

usw_status cuda_load(cuda_call *call, const kernel_recipe *kernel)
{
    return load_kernel(call->entered.context, kernel, &(kernel_function){0});
}

usw_status cuda_launch(cuda_call *call, const kernel_recipe *kernel, launch_shape shape,
                       const void *arguments)
{
    if (shape.blocks > INT_MAX)
        return fail(USW_INVALID, "the call needs %lld blocks, but a GPU launches at most %d",
                    (long long)shape.blocks, INT_MAX);
    kernel_function loaded;
    TRY(load_kernel(call->entered.context, kernel, &loaded));
    if (kernel->compiled)
        arguments = kernel->compiled->parameter(kernel->compiled, arguments);
    CUlaunchAttribute attributes[2];
    unsigned count = 0;
    if (loaded.awaits_previous_kernel)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                                .value.programmaticStreamSerializationAllowed = 1};
    if (kernel->shared_percent)
        attributes[count++] =
            (CUlaunchAttribute){.id = CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
                                .value.sharedMemCarveout = (unsigned)kernel->shared_percent};
    CUlaunchConfig config = {.gridDimX = (unsigned)shape.blocks,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = (unsigned)shape.threads,
                             .blockDimY = 1,
                             .blockDimZ = 1,
                             .sharedMemBytes = (unsigned)shape.shared_bytes,
                             .hStream = call->entered.stream,
                             .attrs = attributes,
                             .numAttrs = count};
    return driver_status(
        driver.cuLaunchKernelEx(&config, loaded.function, (void *[]){(void *)arguments}, NULL),
        "launching a kernel");
}

usw_status cuda_zero(cuda_call *call, void *at, size_t bytes)
{
    kernel_recipe kernel = {.source = "clear/clear.cu", .entry = "clear_bytes"};
    launch_shape shape = {(int64_t)usw_div_ceil(bytes, CLEAR_BLOCK_BYTES), CLEAR_THREADS, 0};
    return bytes ? cuda_launch(call, &kernel, shape, &(clear_args){at, (int64_t)bytes}) : USW_OK;
}

fault_record *cuda_fault_record(const cuda_call *call)
{
    return call->record;
}

int cuda_multiprocessors(const cuda_call *call)
{
    return call->entered.context->multiprocessors;
}

int cuda_blocks_that_fit(const cuda_call *call, size_t shared_bytes)
{
    return (int)((cuda_shared_bytes_per_block(call) + RESERVED_SHARED_BYTES) /
                 (shared_bytes + RESERVED_SHARED_BYTES));
}

size_t cuda_shared_bytes_per_block(const cuda_call *call)
{
    return (size_t)call->entered.context->shared_bytes_per_block;
}

int cuda_shared_percent(const cuda_call *call, int blocks, size_t shared_bytes)
{
    size_t needed = (size_t)blocks * (shared_bytes + RESERVED_SHARED_BYTES);
    return (int)usw_min(usw_div_ceil(100 * needed, cuda_shared_bytes_per_block(call)), 100);
}
