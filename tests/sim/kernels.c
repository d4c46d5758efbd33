/* Simulated loading and launching. An image is the path of a module, or one of this build's
 * fatbins, which stands for one. A library is the module's handle, and both a kernel and a function
 * are a sim_kernel in it. */
#include <dlfcn.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "sim/driver.h"

enum { DEFAULT_SHARED_BYTES = 48 << 10, MAX_THREADS = 1024 };

static sim_kernel *first_kernel(CUlibrary library)
{
    return *(sim_kernel **)dlsym(library, "sim_kernels");
}

/* A fatbin opens with its size, so this reads nothing past the end of another one. */
static bool file_holds(const char *path, const unsigned char *image)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    int byte;
    while ((byte = getc_unlocked(file)) == *image)
        image++;
    return fclose(file) == 0 && byte == EOF;
}

static void *open_module(const char *image)
{
    if (*image == '/')
        return dlopen(image, RTLD_NOW);
    glob_t fatbins = {0};
    glob(FATBIN_FOLDER "/*.fatbin", 0, NULL, &fatbins);
    void *module = NULL;
    for (size_t i = 0; !module && i < fatbins.gl_pathc; i++) {
        const char *name = strrchr(fatbins.gl_pathv[i], '/') + 1;
        char path[PATH_MAX];
        (void)snprintf(path, sizeof path, "%s/libshipped_%.*s.so", MODULE_FOLDER,
                       (int)strcspn(name, "."), name);
        if (file_holds(fatbins.gl_pathv[i], (const unsigned char *)image))
            module = dlopen(path, RTLD_NOW);
    }
    globfree(&fatbins);
    return module;
}

CUresult cuLibraryLoadData(CUlibrary *library, const void *code, CUjit_option *jitOptions,
                           void **jitOptionsValues, unsigned numJitOptions,
                           CUlibraryOption *libraryOptions, void **libraryOptionValues,
                           unsigned numLibraryOptions)
{
    ENTER();
    if (jitOptions || jitOptionsValues || numJitOptions || libraryOptions || libraryOptionValues ||
        numLibraryOptions)
        return CUDA_ERROR_NOT_SUPPORTED;
    if ((*library = open_module(code)))
        return CUDA_SUCCESS;
    const char *reason = dlerror();
    (void)fprintf(stderr, "simulator: %s\n", reason ? reason : "the image is not of this build");
    return CUDA_ERROR_INVALID_IMAGE;
}

CUresult cuLibraryGetKernel(CUkernel *pKernel, CUlibrary library, const char *name)
{
    ENTER();
    sim_kernel *kernel = first_kernel(library);
    while (kernel && strcmp(kernel->name, name) != 0)
        kernel = kernel->next;
    *pKernel = (CUkernel)kernel;
    return kernel ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuLibraryEnumerateKernels(CUkernel *kernels, unsigned numKernels, CUlibrary lib)
{
    ENTER();
    for (sim_kernel *kernel = first_kernel(lib); kernel && numKernels--; kernel = kernel->next)
        *kernels++ = (CUkernel)kernel;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetName(const char **name, CUkernel hfunc)
{
    ENTER();
    *name = ((sim_kernel *)hfunc)->name;
    return CUDA_SUCCESS;
}

CUresult cuKernelGetFunction(CUfunction *pFunc, CUkernel kernel)
{
    ENTER();
    CUcontext context;
    TRY_CU(current_context(&context));
    sim_count.waits++; /* loading may wait for the device */
    *pFunc = (CUfunction)kernel;
    return sim_set.built_for <= sim_set.architecture ? CUDA_SUCCESS : CUDA_ERROR_NO_BINARY_FOR_GPU;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    ENTER();
    *pi = attrib == CU_FUNC_ATTRIBUTE_PTX_VERSION ? sim_set.built_for : 0;
    return hfunc ? CUDA_SUCCESS : CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    ENTER();
    if (attrib == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) {
        if (value > sim_set.shared_bytes_per_block)
            return CUDA_ERROR_INVALID_VALUE;
        ((sim_kernel *)hfunc)->shared_limit = value;
    }
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    ENTER();
    const sim_kernel *kernel = (sim_kernel *)f;
    CUstream stream = config->hStream;
    CUcontext context;
    TRY_CU(resolve_stream(&stream));
    TRY_CU(current_context(&context));
    if (stream->context != context)
        return CUDA_ERROR_INVALID_HANDLE;

    bool starts_early = false;
    for (unsigned i = 0; i < config->numAttrs; i++)
        starts_early |=
            config->attrs[i].id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    sim_grid grid = {
        kernel,          (int)config->gridDimX, (int)config->blockDimX, config->sharedMemBytes,
        kernelParams[0], starts_early};
    size_t shared_limit = kernel->shared_limit ? kernel->shared_limit : DEFAULT_SHARED_BYTES;
    if (extra || grid.blocks < 1 || grid.threads < 1 || grid.threads > kernel->max_threads ||
        grid.threads > MAX_THREADS || grid.shared_bytes > shared_limit ||
        kernel->argument_bytes > MAX_ARGUMENT_BYTES)
        return CUDA_ERROR_INVALID_VALUE;
    sim_count.launches++;
    sim_count.last_shared_bytes = grid.shared_bytes;
    sim_count.early_launches += starts_early;
    return submit(config->hStream, &(operation){.kind = RUN_GRID, .grid = grid});
}
