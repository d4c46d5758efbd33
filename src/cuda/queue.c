/* The calls that act on a queue and enqueue nothing. */
#include "cuda/backend.h"
#include "cuda/loader.h"
#include "cuda/scratch.h"

static usw_status on_stream(void *stream, usw_status (*act)(const entered_stream *entered))
{
    entered_stream entered;
    usw_status status = enter_stream(stream, NULL, &entered);
    return leave_stream(&entered, status == USW_OK ? act(&entered) : status);
}

static usw_status preload(const entered_stream *entered)
{
    return load_built_in_kernels(entered->context);
}

static usw_status trim(const entered_stream *entered)
{
    if (entered->capture)
        return fail(USW_INVALID, "the stream is being captured, and usw_trim has to wait for it");
    TRY(trim_streams(entered->context));
    TRY(free_released_scratch());
    return driver_status(driver.cuMemPoolTrimTo(entered->context->pool, 0), "trimming the pool");
}

usw_status cuda_sync(void *stream)
{
    return on_stream(stream, await_stream);
}

usw_status cuda_check(void *stream)
{
    return on_stream(stream, take_fault);
}

usw_status cuda_preload(void *stream)
{
    return on_stream(stream, preload);
}

usw_status cuda_trim(void *stream)
{
    return on_stream(stream, trim);
}

usw_status cuda_describe(char *name, size_t bytes)
{
    TRY(open_driver());
    CUdevice device;
    if (driver.cuCtxGetDevice(&device) != CUDA_SUCCESS)
        device = 0;
    return driver_status(driver.cuDeviceGetName(name, (int)bytes, device), "naming the device");
}
