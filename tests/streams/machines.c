/* Machines that are unfit in some way. Each trial needs a library that has not yet been used, so it
 * runs in a child process. */
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "cuda/sort/args.h"
#include "support.h"

static void cpu_calls_do_not_start_cuda(void)
{
    int items[] = {1, 2}, devices;
    OK(usw_inclusive_sum(usw_cpu(1), items, items, 2));
    OK(usw_sync_all());
    OK(usw_trim_all());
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
    usw_info info = usw_describe();
    CHECK(!info.has_gpu && strstr(info.gpu, "compute capability 7.5"));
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

/* As an A100 has, whose multiprocessors would be half idle with full tiles. */
static void room_for_two_light_tiles(void)
{
    enum { RESERVED_BYTES = 1024, LIGHT_BYTES = TILE_SHARED_BYTES(LIGHT_TILE, 4) };
    sim_set.shared_bytes_per_block = 2 * LIGHT_BYTES + RESERVED_BYTES;
    start_device();
    work job = make_work(SORT, LIGHT_TILE * LOCAL_TILES * 2);
    run_work(&job, NULL);
    CHECK(sim_count.last_shared_bytes == LIGHT_BYTES);

    /* The size that a query gives is enough on any chip. */
    job.scratch.bytes = scratch_bytes(&job);
    job.scratch.data = device_bytes(job.scratch.bytes);
    run_work(&job, NULL);
    free_device(job.scratch.data);
    free_work(&job);
}

static void earlier_kernel_crashed(void)
{
    start_then_fail_with(CUDA_ERROR_ILLEGAL_ADDRESS);
    REFUSED(usw_sync(usw_cuda(NULL)), USW_DEVICE_ERROR, "any earlier kernel");
}

/* As a slice of a virtual GPU may be. */
static void no_memory_pools(void)
{
    sim_set.lacks_pools = true;
    start_device();
    test_graphs();
    test_idle_memory();
    test_contexts();

    work job = make_work(SORT, LARGE);
    run_work(&job, NULL);
    sim_counters before = sim_count;
    OK(enqueue(&job, NULL));
    CHECK(sim_count.allocations == before.allocations && sim_count.waits == before.waits);
    void *lent;
    OK(usw_alloc(usw_cuda(NULL), 100, &lent));
    OK(usw_free(usw_cuda(NULL), lent));
    CHECK(sim_count.device_bytes == before.device_bytes);

    /* A graph's scratch then ends with the context, and must not be freed again. */
    CUgraph graph = capture_work(&job, new_stream());
    free_work(&job);
    CU(cuDevicePrimaryCtxReset, 0);
    CU(cuGraphDestroy, graph);
    use_primary_context();
    run_new_work(SORT, LARGE, NULL);
}

/* Containers do this to a process that may not trace others. */
static void process_vm_readv_is_blocked(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_process_vm_readv, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)};
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                &(struct sock_fprog){sizeof rules / sizeof *rules, rules}) == 0);
    start_device();
    char text[] = "host", back[sizeof text] = "", *on_device = device_bytes(sizeof text);
    OK(usw_copy(usw_cuda(NULL), on_device, text + 1, sizeof text - 1));
    OK(usw_copy(usw_cuda(NULL), back, on_device, sizeof text - 1));
    OK(usw_sync(usw_cuda(NULL)));
    CHECK(strcmp(back, "ost") == 0);
    REFUSED(usw_copy(usw_cuda(NULL), on_device, pointer(4096), 1), USW_INVALID, "from");
    free_device(on_device);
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
    CHECK(in_child(room_for_two_light_tiles) == 0);
    CHECK(in_child(no_memory_pools) == 0);
    CHECK(in_child(process_vm_readv_is_blocked) == 0);
    CHECK(in_child(earlier_kernel_crashed) == 0);
}
