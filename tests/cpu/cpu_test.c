/* What is particular to the CPU back end: its threads, its memory and its instruction sets. */
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

/* Keys that rise, with the indices of equal ones rising too, can only be the stable order. */
static void expect_stable_sort(int threads, const uint64_t *keys, int64_t n)
{
    uint64_t *sorted = allocate(n, sizeof *sorted);
    uint32_t *order = allocate(n, sizeof *order);
    CHECK(usw_sort(usw_cpu(threads), &(usw_sort_args){.keys = keys,
                                                      .keys_out = sorted,
                                                      .n = n,
                                                      .key_type = USW_U64,
                                                      .indices_out = order,
                                                      .index_type = USW_U32}) == USW_OK);
    for (int64_t i = 0; i < n; i++) {
        CHECK(order[i] < n && sorted[i] == keys[order[i]]);
        CHECK(i == 0 || sorted[i - 1] < sorted[i] ||
              (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
    }
    free(sorted);
    free(order);
}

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

/* The worst case: outliers at every scale, so that each round of a tile, and each level of
 * partitions, peels off only a few keys. */
static void nested_ties(void)
{
    static const int sizes[] = {100, CPU_TILE_ITEMS, CPU_TILE_ITEMS + 100,
                                10 * CPU_TEAM_SORT_ITEMS};
    for (size_t size = 0; size < sizeof sizes / sizeof *sizes; size++) {
        int n = sizes[size];
        uint64_t *keys = allocate(n, sizeof *keys);
        for (int i = 0; i < n; i++)
            keys[i] = i < 60 ? UINT64_MAX >> i : scramble(i) % 16;
        expect_stable_sort(1, keys, n);
        expect_stable_sort(3, keys, n);
        free(keys);
    }
}

/* Doubles that are scaled by value, up to where their range overflows or vanishes. */
static void crowded_reals(void)
{
    static const double outliers[] = {1, 0x1p-1074, 0x1p1023, INFINITY};
    static const double sizes[] = {1, 0x1p-1060, 0x1p1022};
    enum { N = 16 * CPU_TILE_ITEMS };
    double *keys = allocate(N, sizeof *keys), *sorted = allocate(N, sizeof *sorted);
    int32_t *order = allocate(N, sizeof *order);
    for (int form = 0; form < 4 * 3 * 2 * 2; form++) {
        int length = form % 2 ? N : CPU_TILE_ITEMS;
        double direction = form / 2 % 2 ? -1 : 1, outlier = outliers[form / 4 % 4];
        for (int i = 0; i < N; i++)
            keys[i] = i % 1000 < 2 ? (i % 2 ? outlier : -outlier)
                                   : ((double)(scramble(i) % 20001) / 10000 - 1) * sizes[form / 16];
        CHECK(usw_sort(usw_cpu(2), &(usw_sort_args){.keys = keys,
                                                    .keys_out = sorted,
                                                    .n = N,
                                                    .key_type = USW_F64,
                                                    .indices_out = order,
                                                    .index_type = USW_I32,
                                                    .descending = direction < 0,
                                                    .segments = usw_by_rows(length)}) == USW_OK);
        for (int i = 0; i < N; i++) {
            CHECK(order[i] / length == i / length && sorted[i] == keys[order[i]]);
            CHECK(i % length == 0 || direction * sorted[i - 1] < direction * sorted[i] ||
                  (sorted[i - 1] == sorted[i] && order[i - 1] < order[i]));
        }
    }
    free(keys);
    free(sorted);
    free(order);
}

/* Keys alone must come out as they do with indices, where a few values flood them. Other keys may
 * tie with those: in some stretches of the array, and not in others. */
static void flooded_keys(void)
{
    enum { N = 40 * CPU_TILE_ITEMS };
    static const float floods[] = {0.0F, -0.0F, NAN, 0.5F};
    static const int lengths[] = {N, 2 * CPU_TILE_ITEMS, CPU_TALLY_ITEMS}, values[] = {1, 16, 33};
    float *keys = allocate(N, sizeof *keys), *alone = allocate(2 * N, sizeof *alone);
    float *expected = allocate(N, sizeof *expected);
    int32_t *order = allocate(N, sizeof *order);
    for (int form = 0; form < 4 * 3 * 3 * 8; form++) {
        float flood = floods[form % 4];
        uint64_t choices = scramble(form), rarity = choices & 1 ? 10 : 3;
        for (int i = 0; i < N; i++) {
            uint64_t value = scramble(i + N) % values[form / 4 % 3];
            keys[i] = choices & 2 && i % 5003 == 0               ? -flood
                      : choices & 4 && scramble(i) % rarity == 0 ? (float)(i % 999 - 499.5)
                      : value                                    ? (float)value - 7.25F
                                                                 : flood;
        }
        usw_sort_args args = {.keys = keys,
                              .keys_out = expected,
                              .n = N,
                              .key_type = USW_F32,
                              .indices_out = order,
                              .index_type = USW_I32,
                              .descending = choices & 8,
                              .bits = choices & 48 ? (usw_bits){0} : usw_bit_range(20, 31),
                              .segments = usw_by_rows(lengths[form / 12 % 3])};
        CHECK(usw_sort(usw_cpu(1), &args) == USW_OK);
        args.keys = memcpy(alone, keys, N * sizeof *keys);
        args.keys_out = choices & 64 ? alone : alone + N;
        args.keys_spare = !(choices & 64) && choices & 128 ? alone : NULL;
        args.indices_out = NULL;
        args.index_type = USW_NO_TYPE;
        CHECK(usw_sort(usw_cpu(choices & 256 ? 3 : 1), &args) == USW_OK);
        CHECK(same_bytes(args.keys_out, expected, N * sizeof *alone));
    }
    free(keys);
    free(alone);
    free(expected);
    free(order);
}

/* Enough ranges for threads to share their check, which must find what one thread does. */
static void many_ranges(void)
{
    enum { RANGES = 2 * CPU_CHECK_ITEMS, LENGTH = 3, N = (LENGTH + 1) * RANGES };
    int32_t *begins = allocate(RANGES, sizeof *begins), *ends = allocate(RANGES, sizeof *ends);
    int32_t *ones = allocate(N, sizeof *ones), *out = allocate(N, sizeof *out);
    for (int i = 0; i < N; i++)
        ones[i] = 1;
    usw_scan_args args = {.in = ones, .out = out, .n = N, .type = USW_I32};
    args.segments = usw_by_ranges(begins, ends, USW_I32, RANGES);
    for (int64_t stride = 1; stride < RANGES; stride += RANGES / 2) { /* in order, and not */
        for (int i = 0; i < RANGES; i++) {
            begins[i] = (int32_t)(i * stride % RANGES * (LENGTH + 1) + 1);
            ends[i] = begins[i] + LENGTH;
        }
        memset(out, 0, N * sizeof *out);
        CHECK(usw_scan(usw_cpu(5), &args) == USW_OK);
        for (int i = 0; i < N; i++)
            CHECK(out[i] == i % (LENGTH + 1));
        /* Each fault comes before those that are there already. */
        int32_t faults[][2] = {{N - 2, N - 1},
                               {begins[RANGES - 1] - 40, begins[RANGES - 1] - 39},
                               {1, 2},
                               {5, N + 1},
                               {-1, 3}};
        for (int fault = 0; fault < 5; fault++) {
            int index = RANGES - 2 - fault * (RANGES / 6);
            begins[index] = faults[fault][0];
            ends[index] = faults[fault][1];
            char expected[256];
            CHECK(usw_scan(usw_cpu(1), &args) == USW_INVALID);
            snprintf(expected, sizeof expected, "%s", usw_error());
            CHECK(usw_scan(usw_cpu(5), &args) == USW_INVALID && !strcmp(usw_error(), expected));
        }
    }
    free(begins);
    free(ends);
    free(ones);
    free(out);
}

static void expect_column_sums(int columns, int form)
{
    enum { ROWS = 120 };
    bool exclusive = form & 1, in_place = form & 2, with_init = form & 4, with_totals = form & 8;
    int length = form & 16 ? ROWS : 5;
    float *in = allocate(ROWS * columns, sizeof *in), *out = allocate(ROWS * columns, sizeof *out);
    float *totals = allocate(ROWS / length * columns, sizeof *totals), init = with_init ? 7 : 0;
    for (int i = 0; i < ROWS * columns; i++)
        out[i] = in[i] = (float)(scramble(i) % 100);
    OK(usw_scan(usw_cpu(form & 32 ? 3 : 1), &(usw_scan_args){.in = in_place ? out : in,
                                                             .out = out,
                                                             .n = ROWS,
                                                             .type = USW_F32,
                                                             .exclusive = exclusive,
                                                             .init.at = with_init ? &init : NULL,
                                                             .totals = with_totals ? totals : NULL,
                                                             .segments = usw_by_rows(length),
                                                             .columns = columns}));
    for (int line = 0; line < ROWS / length * columns; line++) {
        float sum = init;
        for (int i = 0, at = line / columns * length * columns + line % columns; i < length;
             i++, at += columns) {
            CHECK(out[at] == (exclusive ? sum : sum + in[at]));
            sum += in[at];
        }
        CHECK(!with_totals || totals[line] == sum);
    }
    free(in);
    free(out);
    free(totals);
}

/* Every way in which a row can end within a vector, in the first band and in a later one. */
static void column_bands(void)
{
    enum { BAND = CPU_BAND_BYTES / sizeof(float), MOST = 34 };
    for (int form = 0; form < 64; form++)
        for (int columns = 2; columns <= BAND + MOST;
             columns += columns == MOST ? BAND - MOST - 1 : 1)
            expect_column_sums(columns, form);
}

/* The same bits are a huge u64 and a negative i64. */
static void huge_indices(void)
{
    const uint64_t bounds[] = {0, 1ULL << 63, 2, UINT64_MAX};
    const struct {
        usw_segments segments;
        usw_scalar live;
        const char *words; /* NULL if nothing is wrong */
        bool writes;
    } cases[] = {
        {usw_by_offsets(bounds, USW_U64, 1), .words = "index 1 is 9223372036854775808,"},
        {usw_by_offsets(bounds, USW_I64, 1), .words = "index 1 is -9223372036854775808,"},
        {usw_by_ranges(bounds, bounds + 3, USW_U64, 1), .words = "reaches 18446744073709551615,"},
        {usw_by_ranges(bounds, bounds + 3, USW_I64, 1), .words = NULL},
        {usw_by_ranges(bounds + 1, bounds + 3, USW_U64, 1),
         .words = "reaches 9223372036854775808,"},
        {usw_by_ranges(bounds + 1, bounds + 2, USW_U64, 1), .words = NULL},
        {usw_by_ranges(bounds + 3, bounds + 2, USW_I64, 1), .words = "reaches -1,"},
        {.live = {bounds + 3, USW_U64}, .words = "live is 18446744073709551615,", .writes = true},
        {.live = {bounds + 3, USW_I64}, .words = "live is -1,"}};
    for (size_t i = 0; i < 2 * (sizeof cases / sizeof *cases); i++) {
        int items[] = {2, 1};
        usw_scan_args scan = {.in = items, .out = items, .n = 2, .type = USW_I32};
        usw_sort_args sort = {.keys = items, .keys_out = items, .n = 2, .key_type = USW_I32};
        scan.segments = sort.segments = cases[i / 2].segments;
        scan.live = sort.live = cases[i / 2].live;
        usw_status status = i % 2 ? usw_sort(usw_cpu(1), &sort) : usw_scan(usw_cpu(1), &scan);
        const char *words = cases[i / 2].words;
        CHECK(words ? status == USW_INVALID && strstr(usw_error(), words) : status == USW_OK);
        CHECK((items[1] != 1) == cases[i / 2].writes);
    }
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
                 {"huge_indices", huge_indices},
                 {"column_bands", column_bands},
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
