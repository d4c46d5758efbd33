/* What is particular to the CPU back end: its threads, its memory and its instruction sets. */
#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

static void scan_and_sort(int threads, uint64_t seed)
{
    uint64_t *items = allocate(ITEMS, sizeof *items), *sums = allocate(ITEMS, sizeof *sums);
    for (int i = 0; i < ITEMS; i++)
        items[i] = scramble(seed * ITEMS + i) % 100000;
    CHECK(usw_inclusive_sum(usw_cpu(threads), items, sums, ITEMS) == USW_OK);
    for (uint64_t i = 0, sum = 0; i < ITEMS; i++) {
        sum += items[i];
        CHECK(sums[i] == sum);
    }
    expect_stable_sort(threads, items, ITEMS);
    free(items);
    free(sums);
}

/* The threads make unequal numbers of calls, so the library must not bind to their team. */
static void call_from_region(int levels)
{
    omp_set_max_active_levels(levels);
#pragma omp parallel num_threads(3)
    for (int call = 0; call < omp_get_thread_num(); call++)
        scan_and_sort(3, 2 * omp_get_thread_num() + call);
}

static void inside_region(void)
{
    call_from_region(1);
}

static void inside_nested_region(void)
{
    call_from_region(2);
}

static void *call_and_trim(void *seed)
{
    for (int threads = 1; threads <= 2; threads++) {
        scan_and_sort(threads, *(int *)seed);
        CHECK(usw_trim(usw_cpu(0)) == USW_OK);
    }
    return NULL;
}

static void many_callers(void)
{
    enum { CALLERS = 8 };
    pthread_t callers[CALLERS];
    int seeds[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        seeds[i] = i;
        CHECK(pthread_create(&callers[i], NULL, call_and_trim, &seeds[i]) == 0);
    }
    for (int i = 0; i < CALLERS; i++)
        CHECK(pthread_join(callers[i], NULL) == 0);
}

static void more_threads_than_cores(void)
{
    for (int seed = 0; seed < 4; seed++)
        scan_and_sort(8 * omp_get_num_procs() + seed, seed);
}

static void forked_child(void)
{
    scan_and_sort(4, 0);
    pid_t child = fork();
    if (child == 0) {
        alarm(100); /* a stalled child must not outlive the test */
        scan_and_sort(4, 1);
        exit(EXIT_SUCCESS);
    }
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child && status == 0);
    scan_and_sort(4, 2);
}

static void out_of_memory(void)
{
    enum { KEYS = 1 << 22 };
    uint32_t *keys = allocate(KEYS, sizeof *keys);
    for (int i = 0; i < KEYS; i++)
        keys[i] = KEYS - i;
    usw_sort_args sort = {.keys = keys, .keys_out = keys, .n = KEYS, .key_type = USW_U32};
    usw_scan_args scan = {.in = keys, .out = keys, .n = KEYS, .type = USW_U32};

    struct rlimit usual;
    CHECK(getrlimit(RLIMIT_DATA, &usual) == 0);
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){4096, usual.rlim_max}) == 0);
    usw_status sorted = usw_sort(usw_cpu(1), &sort), scanned = usw_scan(usw_cpu(16), &scan);
    CHECK(setrlimit(RLIMIT_DATA, &usual) == 0);

    CHECK(sorted == USW_NO_MEMORY && scanned == USW_NO_MEMORY && strstr(usw_error(), "bytes"));
    for (uint32_t i = 0; i < KEYS; i++)
        CHECK(keys[i] == KEYS - i);
    CHECK(usw_sort(usw_cpu(0), &sort) == USW_OK);
    for (uint32_t i = 0; i < KEYS; i++)
        CHECK(keys[i] == i + 1);
    free(keys);
}

static void text_only(void)
{
    const usw_type_text word = {"int", sizeof(int), alignof(int)};
    const usw_operator add = {.name = "add", .item = word, .body = "*out = *a + *b;"};
    const usw_map copy = {.name = "copy", .input = word, .item = word, .body = "*out = *in;"};
    const usw_equality equal = {.name = "equal", .key = word, .body = "return *a == *b;"};
    int in[] = {1, 2}, out[] = {7, 7};
    const struct {
        usw_scan_args args;
        const char *advice;
    } cases[] = {{{.custom = &add}, "USW_OPERATOR"},
                 {{.map = &copy, .out_type = USW_I32}, "USW_MAP"},
                 {{.type = USW_I32, .segments = usw_by_equal_keys(in, &equal)}, "USW_EQUALITY"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        usw_scan_args args = cases[i].args;
        args.in = in;
        args.out = out;
        args.n = 2;
        CHECK(usw_scan(usw_cpu(0), &args) == USW_INVALID && strstr(usw_error(), cases[i].advice));
        CHECK(out[0] == 7 && out[1] == 7);
    }
}

static void unknown_instruction_set(void)
{
    int items[] = {2, 1};
    usw_sort_args sort = {.keys = items, .keys_out = items, .n = 2, .key_type = USW_I32};
    CHECK(setenv("UPSWEEP_ISA", "mmx", 1) == 0);
    CHECK(usw_inclusive_sum(usw_cpu(0), items, items, 2) == USW_INVALID);
    CHECK(usw_sort(usw_cpu(0), &sort) == USW_INVALID && strstr(usw_error(), "\"mmx\""));
    CHECK(items[0] == 2 && items[1] == 1);
    CHECK(setenv("UPSWEEP_ISA", "plain", 1) == 0);
    CHECK(usw_sort(usw_cpu(0), &sort) == USW_OK && items[0] == 1);
    CHECK(!strcmp(usw_describe().instruction_set, "plain"));
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } cases[] = {{"inside_region", inside_region},
                 {"inside_nested_region", inside_nested_region},
                 {"many_callers", many_callers},
                 {"more_threads_than_cores", more_threads_than_cores},
                 {"forked_child", forked_child},
                 {"out_of_memory", out_of_memory},
                 {"same_bits", same_bits},
                 {"float_modes", float_modes},
                 {"accuracy", accuracy},
                 {"nested_ties", nested_ties},
                 {"crowded_reals", crowded_reals},
                 {"initial_value_comes_last", initial_value_comes_last},
                 {"flooded_keys", flooded_keys},
                 {"many_ranges", many_ranges},
                 {"column_bands", column_bands},
                 {"narrow_columns", narrow_columns},
                 {"stale_scratch", stale_scratch},
                 {"text_only", text_only},
                 {"unknown_instruction_set", unknown_instruction_set}};
    for (size_t i = 0; argc == 2 && i < sizeof cases / sizeof *cases; i++)
        if (!strcmp(argv[1], cases[i].name)) {
            cases[i].run();
            return EXIT_SUCCESS;
        }
    fprintf(stderr, "usage: %s CASE\n", argv[0]);
    return EXIT_FAILURE;
}
