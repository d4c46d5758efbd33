/* The simulated driver's start, devices and entry points. */
#include "sim/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

sim_settings sim_set = {.driver_version = CUDA_VERSION,
                        .devices = MAX_DEVICES,
                        .architecture = 90,
                        .built_for = 90,
                        .shared_bytes_per_block = 227 << 10,
                        .memory_bytes = (size_t)4 << 30,
                        .failure = CUDA_ERROR_UNKNOWN};
sim_counters sim_count;

static pthread_mutex_t driver_lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static bool started;

int lock_driver(void)
{
    return pthread_mutex_lock(&driver_lock);
}

void unlock_driver(const int *held)
{
    (void)held;
    pthread_mutex_unlock(&driver_lock);
}

CUresult admit_call(void)
{
    sim_count.calls++;
    if (sim_set.failing_call > 0 && --sim_set.failing_call == 0)
        return sim_set.failure;
    return started ? CUDA_SUCCESS : CUDA_ERROR_NOT_INITIALIZED;
}

void *new_object(size_t bytes)
{
    void *object = calloc(1, bytes);
    if (!object)
        abort();
    return object;
}

unsigned long long new_id(void)
{
    static unsigned long long last;
    return ++last;
}

CUresult cuInit(unsigned Flags)
{
    LOCK();
    if (Flags || !sim_set.devices)
        return Flags ? CUDA_ERROR_INVALID_VALUE : CUDA_ERROR_NO_DEVICE;
    started = true;
    return admit_call();
}

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = sim_set.driver_version;
    return CUDA_SUCCESS;
}

/* Each function is here in one version only. */
CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus)
{
    (void)flags, (void)symbolStatus;
    static const char *const suffixes[] = {"", "_v2", "_v3", "_v4"};
    void *self = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
    *pfn = NULL;
    for (size_t i = 0; !*pfn && i < sizeof suffixes / sizeof *suffixes; i++) {
        char name[96];
        (void)snprintf(name, sizeof name, "%s%s", symbol, suffixes[i]);
        *pfn = dlsym(self, name);
    }
    return *pfn && cudaVersion <= sim_set.driver_version ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuGetErrorString(CUresult error, const char **pStr)
{
    *pStr = error == CUDA_ERROR_OUT_OF_MEMORY ? "out of memory" : "simulated error";
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *count)
{
    ENTER();
    *count = sim_set.devices;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    ENTER();
    *device = ordinal;
    return ordinal < sim_set.devices ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    ENTER();
    (void)snprintf(name, len, "Simulated GPU %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    ENTER();
    switch (attrib) {
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR: *pi = sim_set.architecture / 10; break;
    case CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR: *pi = sim_set.architecture % 10; break;
    case CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT: *pi = 2 + dev; break;
    case CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN:
        *pi = sim_set.shared_bytes_per_block;
        break;
    case CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED: *pi = !sim_set.lacks_pools; break;
    default: return CUDA_ERROR_NOT_SUPPORTED;
    }
    return CUDA_SUCCESS;
}
