/* The CUDA back end of a build without the toolkit. */
#include "base/status.h"
#include "cuda/backend.h"

static usw_status refuse(const void *stream)
{
    (void)stream;
    return fail(USW_NO_DEVICE, "Upsweep was built without the CUDA toolkit: rebuild it with nvcc "
                               "on the PATH, or use usw_cpu()");
}

usw_status cuda_scan(void *stream, const scan_job *job, const footprint *arrays)
{
    (void)job, (void)arrays;
    return refuse(stream);
}

usw_status cuda_sort(void *stream, const sort_job *job, const footprint *arrays)
{
    (void)job, (void)arrays;
    return refuse(stream);
}

/* A size is never 0, and the call that follows gives the reason for its refusal. */
size_t cuda_scan_scratch(const scan_job *job)
{
    (void)job;
    return 1;
}

size_t cuda_sort_scratch(const sort_job *job)
{
    (void)job;
    return 1;
}

usw_status cuda_step(void *stream, const char *name, const footprint *arrays,
                     usw_status (*enqueue)(const void *job), const void *job)
{
    (void)name, (void)arrays, (void)enqueue, (void)job;
    return refuse(stream);
}

usw_status cuda_copy(void *stream, void *to, const void *from, size_t bytes)
{
    (void)to, (void)from, (void)bytes;
    return refuse(stream);
}

usw_status cuda_fill(void *stream, void *to, unsigned char byte, size_t bytes)
{
    (void)to, (void)byte, (void)bytes;
    return refuse(stream);
}

usw_status cuda_launch_steps(void *stream, const step_list *steps, cuda_replay *replay)
{
    (void)steps, (void)replay;
    return refuse(stream);
}

void cuda_forget_replay(cuda_replay *replay)
{
    (void)replay;
}

usw_status cuda_sync(void *stream)
{
    return refuse(stream);
}

usw_status cuda_check(void *stream)
{
    return refuse(stream);
}

usw_status cuda_preload(void *stream)
{
    return refuse(stream);
}

usw_status cuda_trim(void *stream)
{
    return refuse(stream);
}

usw_status cuda_alloc(void *stream, size_t bytes, void **memory)
{
    (void)bytes, (void)memory;
    return refuse(stream);
}

usw_status cuda_free(void *stream, void *memory)
{
    (void)memory;
    return refuse(stream);
}

usw_status cuda_validate_scan(void *stream, const scan_job *scan, const footprint *arrays)
{
    return cuda_scan(stream, scan, arrays);
}

usw_status cuda_validate_sort(void *stream, const sort_job *job, const footprint *arrays)
{
    return cuda_sort(stream, job, arrays);
}

usw_status cuda_describe(char *name, size_t bytes)
{
    (void)bytes;
    return refuse(name);
}

usw_status cuda_check_host_reach(const footprint *arrays)
{
    (void)arrays;
    return USW_OK;
}

usw_status cuda_check_device_reach(void *stream, const footprint *arrays)
{
    (void)arrays;
    return refuse(stream);
}
