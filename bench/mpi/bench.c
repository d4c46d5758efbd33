/* Calls across single-threaded CPU ranks, beside the work that the ranks would do alone.
 *
 * usage: mpirun -n RANKS bench_mpi [log2 of the items a rank]
 *
 * A time is the slowest rank's, and the median of runs that alternate with the baseline's. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#include <upsweep/mpi.h>

enum { SCAN_RUNS = 7, SORT_RUNS = 3 };

typedef struct {
    int rank, size;
    int64_t n;
    uint32_t *in, *out; /* of 2 n words: keys and then values, or wider items */
    usw_scan_args scan;
    usw_sort_args sort;
} bench;

static void must(bool succeeded, const char *why)
{
    if (succeeded)
        return;
    (void)fprintf(stderr, "error: %s\n", why);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    exit(EXIT_FAILURE);
}

static void scan_alone(const bench *run)
{
    must(usw_scan(usw_cpu(1), &run->scan) == USW_OK, usw_error());
}

static void scan_together(const bench *run)
{
    must(usw_mpi_scan(usw_cpu(1), MPI_COMM_WORLD, &run->scan) == USW_OK, usw_error());
}

static void sort_alone_and_swap(const bench *run)
{
    int count = (int)(2 * run->n / run->size);
    MPI_Alltoall(run->in, count, MPI_UINT32_T, run->out, count, MPI_UINT32_T, MPI_COMM_WORLD);
    must(usw_sort(usw_cpu(1), &run->sort) == USW_OK, usw_error());
}

static void sort_together(const bench *run)
{
    must(usw_mpi_sort(usw_cpu(1), MPI_COMM_WORLD, &run->sort) == USW_OK, usw_error());
}

static double time_once(const bench *run, void (*work)(const bench *run))
{
    MPI_Barrier(MPI_COMM_WORLD);
    double start = MPI_Wtime();
    work(run);
    double seconds = MPI_Wtime() - start;
    MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    return seconds;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static void compare(const bench *run, const char *name, void (*baseline)(const bench *run),
                    void (*ours)(const bench *run), int runs)
{
    double alone[SCAN_RUNS], together[SCAN_RUNS];
    for (int i = 0; i < runs; i++) {
        alone[i] = time_once(run, baseline);
        together[i] = time_once(run, ours);
    }
    qsort(alone, runs, sizeof *alone, compare_times);
    qsort(together, runs, sizeof *together, compare_times);
    if (run->rank == 0)
        printf("%-22s %5d %12.2f %12.2f %6.2f\n", name, run->size, 1e3 * alone[runs / 2],
               1e3 * together[runs / 2], together[runs / 2] / alone[runs / 2]);
}

/* The words also serve as small floats, which are normal ones. */
static void draw_words(const bench *run, uint32_t mask, uint32_t set)
{
    uint64_t state = (uint64_t)run->rank + 1;
    for (int64_t i = 0; i < 2 * run->n; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;
        run->in[i] = ((uint32_t)(state >> 32) & mask) | set;
    }
}

static void measure_scans(bench *run)
{
    static const struct {
        const char *name;
        usw_type type;
    } scans[] = {{"sum i32", USW_I32}, {"sum f32", USW_F32}, {"sum f64", USW_F64}};
    draw_words(run, 0x007fffff, 0x3f000000);
    for (size_t i = 0; i < sizeof scans / sizeof *scans; i++) {
        run->scan = (usw_scan_args){.in = run->in, .out = run->out, .n = run->n};
        run->scan.type = scans[i].type;
        compare(run, scans[i].name, scan_alone, scan_together, SCAN_RUNS);
    }
}

static double peak_bytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return 1024.0 * (double)usage.ru_maxrss;
}

/* This comes first, while the library has no scratch yet. */
static void measure_sort(const bench *run)
{
    size_t share = 2 * run->n * sizeof *run->in;
    draw_words(run, UINT32_MAX, 0);
    memcpy(run->out, run->in, share);
    double before = peak_bytes();
    compare(run, "sort u32 pairs", sort_alone_and_swap, sort_together, SORT_RUNS);
    double extra = peak_bytes() - before;
    MPI_Allreduce(MPI_IN_PLACE, &extra, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
    if (run->rank == 0)
        printf("  its extra memory is %.2f times a share\n", extra / (double)share);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    long power = argc > 1 ? strtol(argv[1], NULL, 10) : 24;
    must(power >= 1 && power <= 29, "the argument is the log2 of the items a rank, from 1 to 29");
    bench run = {.n = INT64_C(1) << power};
    MPI_Comm_rank(MPI_COMM_WORLD, &run.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &run.size);
    run.in = malloc(2 * run.n * sizeof *run.in);
    run.out = malloc(2 * run.n * sizeof *run.out);
    must(run.in && run.out, "out of memory");
    run.sort = (usw_sort_args){.keys = run.in,
                               .keys_out = run.out,
                               .n = run.n,
                               .key_type = USW_U32,
                               .values = run.in + run.n,
                               .values_out = run.out + run.n,
                               .value_bytes = sizeof *run.in};
    if (run.rank == 0)
        printf("%-22s %5s %12s %12s %6s\n", "case", "ranks", "alone, ms", "across, ms", "ratio");
    measure_sort(&run);
    measure_scans(&run);
    free(run.in);
    free(run.out);
    return MPI_Finalize();
}
