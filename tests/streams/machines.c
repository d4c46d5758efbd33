/* Machines that are unfit in some way. Each trial needs a library that has not yet been used, so it
 * runs in a child process. */
#include "support.h"

static void cpu_calls_do_not_start_cuda(void)
{
    int items[] = {1, 2}, devices;
    OK(usw_inclusive_sum(usw_cpu(1), items, items, 2));
    CHECK(DRIVER(cuDeviceGetCount)(&devices) == CUDA_ERROR_NOT_INITIALIZED);
}

static void no_device(void)
{
    sim_set.devices = 0;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "CUDA_VISIBLE_DEVICES");
    usw_info info = usw_describe();
    CHECK(!info.has_gpu && strstr(info.gpu, "CUDA_VISIBLE_DEVICES"));
}

static void old_driver(void)
{
    sim_set.driver_version = 11080;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "supports CUDA 11.8");
    CHECK(strstr(usw_error(), "update the driver"));
}

static void old_chip(void)
{
    sim_set.architecture = 75;
    REFUSED(usw_sync(usw_cuda(NULL)), USW_NO_DEVICE, "compute capability 7.5");
    CHECK(strstr(usw_error(), "choose another GPU"));
}

static void chip_without_kernels(void)
{
    sim_set.architecture = 80;
    REFUSED(usw_preload(usw_cuda(NULL)), USW_NO_DEVICE, "UPSWEEP_CUDA_ARCHITECTURES");
}

static void start_then_fail_with(CUresult failure)
{
    start_device();
    OK(usw_sync(usw_cuda(NULL)));
    sim_set.failure = failure;
    sim_set.failing_call = 1;
}

static void ptx_newer_than_the_driver(void)
{
    start_then_fail_with(CUDA_ERROR_UNSUPPORTED_PTX_VERSION);
    REFUSED(usw_preload(usw_cuda(NULL)), USW_NO_DEVICE, "update the driver");
}

/* Such code does not wait for the kernel before it, even on a chip that could. */
static void older_code_never_starts_early(void)
{
    sim_set.built_for = 80;
    start_device();
    run_new_work(SORT, SMALL, NULL);
    CHECK(sim_count.launches > 0 && sim_count.early_launches == 0);
}

static void earlier_kernel_crashed(void)
{
    start_then_fail_with(CUDA_ERROR_ILLEGAL_ADDRESS);
    REFUSED(usw_sync(usw_cuda(NULL)), USW_DEVICE_ERROR, "any earlier kernel");
}

void test_machines(void)
{
    CHECK(in_child(cpu_calls_do_not_start_cuda) == 0);
    CHECK(in_child(no_device) == 0);
    CHECK(in_child(old_driver) == 0);
    CHECK(in_child(old_chip) == 0);
    CHECK(in_child(chip_without_kernels) == 0);
    CHECK(in_child(ptx_newer_than_the_driver) == 0);
    CHECK(in_child(older_code_never_starts_early) == 0);
    CHECK(in_child(earlier_kernel_crashed) == 0);
}
