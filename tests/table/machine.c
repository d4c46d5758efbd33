#include "machine.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "checks.h"
#include "reference/reference.h"

enum { SLAB_BYTES = 128 << 20, STREAM_NON_BLOCKING = 1, CAPTURE_THREAD_LOCAL = 1 };

static void *driver, *context;

void *entry_point(const char *name)
{
    void *found = dlsym(driver, name);
    if (!found) {
        printf("the driver has no %s\n", name);
        abort();
    }
    return found;
}

void require(const char *name, int result)
{
    if (result) {
        printf("%s gave CUDA error %d\n", name, result);
        abort();
    }
}

bool start_driver(void)
{
    int device;
    driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver || TRY_DRIVER(cuInit, (unsigned), 0) ||
        TRY_DRIVER(cuDeviceGet, (int *, int), &device, 0))
        return false;
    DRIVER(cuDevicePrimaryCtxRetain, (void **, int), &context, device);
    return true;
}

machine open_machine(back_end on)
{
    if (on == ON_CPU)
        return (machine){.on = on, .queue = usw_cpu(0)};
    void *stream;
    DRIVER(cuCtxSetCurrent, (void *), context);
    DRIVER(cuStreamCreate, (void **, unsigned), &stream, STREAM_NON_BLOCKING);
    machine opened = {.on = on, .queue = usw_cuda(stream)};
    if (on == ON_GPU)
        opened.slab = machine_allocate(&opened, SLAB_BYTES);
    return opened;
}

machine open_named_machine(const char *name)
{
    back_end on = name[0] == 'c' ? ON_CPU : name[0] == 's' ? ON_SIMULATOR : ON_GPU;
    if (on != ON_CPU && !start_driver()) {
        puts("skipped: there is no GPU");
        exit(on == ON_GPU ? SKIPPED : EXIT_FAILURE);
    }
    return open_machine(on);
}

void drop_slab(machine *host)
{
    if (host->slab)
        DRIVER(cuMemFree_v2, (void *), host->slab);
    host->slab = NULL;
}

void close_machine(machine *host)
{
    drop_slab(host);
    if (host->on != ON_CPU)
        DRIVER(cuStreamDestroy_v2, (void *), host->queue.handle);
}

char *machine_allocate(machine *host, size_t bytes)
{
    if (host->on == ON_CPU)
        return allocate(1, bytes);
    char *memory;
    if (host->slab && host->slab_used + bytes < SLAB_BYTES) {
        memory = host->slab + host->slab_used;
        host->slab_used += (bytes / 256 + 1) * 256;
    } else {
        DRIVER(cuMemAlloc_v2, (char **, size_t), &memory, bytes ? bytes : 1);
    }
    return memory;
}

void machine_free(machine *host, char *memory)
{
    if (host->on == ON_CPU)
        free(memory);
    else if (host->slab && (uintptr_t)memory - (uintptr_t)host->slab < SLAB_BYTES)
        host->slab_used = 0;
    else
        DRIVER(cuMemFree_v2, (void *), memory);
}

static void copy(const machine *host, const char *how, void *to, const void *from, size_t bytes)
{
    if (host->on == ON_CPU) {
        memcpy(to, from, bytes);
    } else if (bytes) {
        int (*enqueue)(void *, const void *, size_t, void *) = entry_point(how);
        require(how, enqueue(to, from, bytes, host->queue.handle));
        DRIVER(cuStreamSynchronize, (void *), host->queue.handle);
    }
}

void upload(const machine *host, void *to, const void *from, size_t bytes)
{
    copy(host, "cuMemcpyHtoDAsync_v2", to, from, bytes);
}

void download(const machine *host, void *to, const void *from, size_t bytes)
{
    copy(host, "cuMemcpyDtoHAsync_v2", to, from, bytes);
}

void begin_capture(const machine *host)
{
    DRIVER(cuStreamBeginCapture_v2, (void *, int), host->queue.handle, CAPTURE_THREAD_LOCAL);
}

void *end_capture(const machine *host)
{
    void *recorded, *executable;
    DRIVER(cuStreamEndCapture, (void *, void **), host->queue.handle, &recorded);
    DRIVER(cuGraphInstantiateWithFlags, (void **, void *, unsigned long long), &executable,
           recorded, 0);
    DRIVER(cuGraphDestroy, (void *), recorded);
    return executable;
}

void launch_graph(const machine *host, void *graph)
{
    DRIVER(cuGraphLaunch, (void *, void *), graph, host->queue.handle);
}

void destroy_graph(void *graph)
{
    DRIVER(cuGraphExecDestroy, (void *), graph);
}
