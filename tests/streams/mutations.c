/* Proves that the simulator notices a line missing from the real kernels. One run of some calls
 * lists the fences, barriers and waits that they pass. Each is then left out in a run of its own.
 */
#include <sys/mman.h>
#include <unistd.h>

#include "cuda/jit/embedded.h"
#include "cuda/sort/partition/sampling.h"
#include "sim/threads.h"
#include "support.h"

enum { MOST_SITES = 1024, SITE_BYTES = 256, HANG_SECONDS = 60 };

typedef struct {
    sim_step step;
    char name[SITE_BYTES];
} site;

/* Shared with the child that fills it. */
static struct {
    int count;
    site sites[MOST_SITES];
} * passed;

static const site *dropped;

static bool is_site(const site *known, sim_step step, const char *name)
{
    return known->step == step && strcmp(known->name, name) == 0;
}

static bool drops(sim_step step, const char *name)
{
    if (dropped)
        return is_site(dropped, step, name);
    for (int i = passed->count - 1; i >= 0; i--)
        if (is_site(&passed->sites[i], step, name))
            return false;
    CHECK(passed->count < MOST_SITES);
    site *added = &passed->sites[passed->count++];
    added->step = step;
    (void)snprintf(added->name, sizeof added->name, "%s", name);
    return false;
}

/* With no wait between them, and enough of them to use up the epochs. */
static void scans_back_to_back(void)
{
    work jobs[] = {make_work(SUM_32, LARGE), make_work(OFFSETS, LARGE / 2)};
    for (int i = 0; i < 10; i++)
        OK(enqueue(&jobs[i % 2], NULL));
    for (int i = 0; i < 2; i++) {
        expect_result(&jobs[i], NULL);
        free_work(&jobs[i]);
    }
}

/* The same for reductions, in teams and by shares. A scan's last item is the total. */
static void reductions_back_to_back(void)
{
    enum { CALLS = 20, FEW = 3000 };
    work job = make_work(SUM_32, LARGE);
    uint32_t sums[CALLS], *out = job.out;
    for (int i = 0; i < CALLS; i++)
        OK(usw_reduce(usw_cuda(NULL), &(usw_reduce_args){.in = job.in,
                                                         .out = out + i,
                                                         .n = i % 3 ? FEW : LARGE,
                                                         .type = USW_U32}));
    copy_bytes(sums, out, sizeof sums, NULL);
    for (int i = 0; i < CALLS; i++)
        CHECK(sums[i] == ((uint32_t *)job.expected)[(i % 3 ? FEW : LARGE) - 1]);
    free_work(&job);
}

/* One block finds each fault, and the last to finish reports it. */
static void faults_found_by_any_block(void)
{
    work sort = make_work(SORT, 2 * LARGE), counts = make_work(OFFSETS, LARGE / 2);
    sort.faults = counts.faults = USW_FAULTS_AWAITED;
    for (int i = 1; i < 8; i++) {
        char message[32];
        int index = (int)sort.segments * i / 8;
        (void)sprintf(message, "index %d ", index);
        int32_t good = swap_offset(&sort, index, -1);
        REFUSED(enqueue(&sort, NULL), USW_INVALID, message);
        swap_offset(&sort, index, good);

        int32_t *count = (int32_t *)counts.in + index;
        copy_bytes(count, &(int32_t){-1}, sizeof *count, NULL);
        REFUSED(enqueue(&counts, NULL), USW_INVALID, message);
        copy_bytes(count, &(int32_t){1}, sizeof *count, NULL);
    }
    free_work(&sort);
    free_work(&counts);
}

/* Every key that is sampled is 0, so the others fall into one bucket, which has to be merged. Each
 * block has a single tile, and so no other reason to have seen what the rest wrote. Many ranges,
 * all but the first empty, keep so few keys off the routes for small sorts. */
static void sort_with_an_overflow(void)
{
    enum { TILES = 3, N = TILES * LIGHT_TILE, RANGES = FEW_OFFSETS + 1 };
    static const int32_t bounds[2 * RANGES] = {[RANGES] = N};
    static uint32_t keys[N], sorted[N];
    uint32_t *on_device = device_bytes(sizeof keys);
    int32_t *begins = device_bytes(sizeof bounds);
    for (int i = 0; i < N; i++)
        keys[i] = N - i;
    int bits = sampling_of(TILES, true).sample_bits;
    for (int sample = 0; sample < 1 << bits; sample++)
        keys[sampled_item(seed_of_keys(on_device), 0, N, bits, sample)] = 0;
    copy_bytes(on_device, keys, sizeof keys, NULL);
    copy_bytes(begins, bounds, sizeof bounds, NULL);
    OK(usw_sort(usw_cuda(NULL), &(usw_sort_args){.keys = on_device,
                                                 .keys_out = on_device,
                                                 .n = N,
                                                 .key_type = USW_U32,
                                                 .segments = usw_by_ranges(begins, begins + RANGES,
                                                                           USW_I32, RANGES)}));
    copy_bytes(sorted, on_device, sizeof sorted, NULL);
    for (int from = 0, to = N - 1; from < N; from++)
        CHECK(!keys[from] || sorted[to--] == keys[from]);
    free_device(on_device);
    free_device(begins);
}

/* A new kernel's fences are proved once a call here reaches them. */
static void run_calls(void)
{
    if (dropped)
        CHECK(freopen("/dev/null", "w", stderr));
    alarm(HANG_SECONDS);
    sim_drops = drops;
    start_device();
    scans_back_to_back();
    faults_found_by_any_block();
    run_new_work(SORT, SMALL, NULL);
    run_new_work(SORT, LARGE, NULL);
    run_new_work(SORT, COUNTED_ITEMS, NULL);
    sort_with_an_overflow();
    reductions_back_to_back();
    run_new_work(SUM_BY_KEY, LARGE / 4, NULL);
    _Exit(EXIT_SUCCESS);
}

static int count_in_kernels(const char *text)
{
    int count = 0;
    for (const embedded_file *file = kernel_sources; file->name; file++)
        for (const char *at = file->bytes; (at = strstr(at, text)); at++)
            count++;
    return count;
}

void test_mutations(void)
{
    static const char *const steps[] = {"barrier at", "fence at", "wait in", "late admission in"};
    int tried[4] = {0}, noticed[4] = {0};
    passed = mmap(NULL, sizeof *passed, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(passed != MAP_FAILED && in_child(run_calls) == EXIT_SUCCESS);
    for (dropped = passed->sites; dropped < passed->sites + passed->count; dropped++) {
        /* These calls do not need every barrier that they pass, so a few are proof enough. */
        if (dropped->step == SIM_BARRIER && noticed[SIM_BARRIER] >= 5)
            continue;
        bool fails = in_child(run_calls) != EXIT_SUCCESS;
        printf("without the %s %s: %s\n", steps[dropped->step], dropped->name,
               fails ? "noticed" : "no difference");
        tried[dropped->step]++;
        noticed[dropped->step] += fails;
    }
    printf("the calls reach %d of %d fences\n", tried[SIM_FENCE],
           count_in_kernels("fence_device();"));
    CHECK(noticed[SIM_BARRIER] >= 5);
    CHECK(tried[SIM_FENCE] > 0 && noticed[SIM_FENCE] == tried[SIM_FENCE]);
    CHECK(tried[SIM_AWAIT] > 0 && noticed[SIM_AWAIT] == tried[SIM_AWAIT]);
    /* An early admission is harmless unless the next kernel goes early. */
    CHECK(noticed[SIM_LATE_ADMISSION] > 0 || !count_in_kernels("allow_early_access(true)"));
}
