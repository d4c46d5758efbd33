/* Builds a sparse matrix's compressed rows (CSR), with each row sorted by column.
 *
 * usw_offsets turns the rows' lengths into offsets, the entries are dealt into their rows, and one
 * usw_sort orders every row. The sort is stable, so repeated entries keep the file's order. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include <upsweep/math.h>

#include "matrix_market.h"
#include "queue.h"

static const char USAGE[] =
    "usage: csr [IN.mtx [OUT.mtx]]\n"
    "Builds CSR with sorted rows from a Matrix Market coordinate file, or from a generated graph.\n"
    "OUT.mtx gets every entry, in row order.\n";

/* In host memory. */
typedef struct {
    int64_t *offsets;
    int32_t *columns;
    double *values;
} csr;

/* An R-MAT graph: each edge falls into one quadrant of the matrix, again and again, with the
 * Graph 500 odds. The degrees then follow a power law. */
static matrix power_law_graph(int levels, int mean_degree)
{
    matrix graph = {1 << levels, 1 << levels, (int64_t)mean_degree << levels, NULL};
    graph.entries = host_array(graph.count, sizeof *graph.entries);
    srand48(1);
    for (int64_t i = 0; i < graph.count; i++) {
        matrix_entry *edge = &graph.entries[i];
        for (int level = 0; level < levels; level++) {
            double draw = drand48();
            int quadrant = (draw > 0.57) + (draw > 0.76) + (draw > 0.95);
            edge->row = 2 * edge->row + quadrant / 2;
            edge->column = 2 * edge->column + quadrant % 2;
        }
        edge->value = drand48();
    }
    return graph;
}

/* A few bytes of file can declare billions of rows, and each needs its offset. */
static bool fits_in_memory(const matrix *input)
{
    enum { BYTES_PER_ROW = 32, BYTES_PER_ENTRY = 72 };
    double needed = (double)input->rows * BYTES_PER_ROW + (double)input->count * BYTES_PER_ENTRY;
    double present = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (needed > present)
        fprintf(stderr, "%d rows and %" PRId64 " entries need %.1f GB, but this machine has %.1f\n",
                input->rows, input->count, needed / 1e9, present / 1e9);
    return needed <= present;
}

static bool same_file(const char *a, const char *b)
{
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && S_ISREG(first.st_mode) &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

static double seconds_when_idle(usw_queue queue)
{
    struct timespec now;
    must(usw_sync(queue));
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

/* Returns the offsets, in the queue's memory. */
static int64_t *find_offsets(usw_queue queue, const matrix *input)
{
    int64_t *lengths = host_array(input->rows, sizeof *lengths);
    for (int64_t i = 0; i < input->count; i++)
        lengths[input->entries[i].row]++;
    int64_t *counts = queue_array(queue, lengths, input->rows * sizeof *counts);
    int64_t *offsets = queue_array(queue, NULL, (input->rows + 1L) * sizeof *offsets);
    free(lengths);

    usw_offsets_args args = {
        .counts = counts, .offsets = offsets, .n = input->rows, .type = USW_I64};
    must(usw_offsets(queue, &args)); /* the first call also loads its kernels */
    double start = seconds_when_idle(queue);
    must(usw_offsets(queue, &args));
    printf("usw_offsets: %8.3f ms\n", 1e3 * (seconds_when_idle(queue) - start));
    queue_free(queue, counts);
    return offsets;
}

static void deal_into_rows(const matrix *input, csr *out)
{
    int64_t *filled = host_array(input->rows, sizeof *filled);
    for (int64_t i = 0; i < input->count; i++) {
        matrix_entry entry = input->entries[i];
        int64_t slot = out->offsets[entry.row] + filled[entry.row]++;
        out->columns[slot] = entry.column;
        out->values[slot] = entry.value;
    }
    free(filled);
}

static void sort_rows(usw_queue queue, const matrix *size, const int64_t *offsets, csr *rows)
{
    size_t column_bytes = size->count * sizeof(int32_t), value_bytes = size->count * sizeof(double);
    int32_t *columns = queue_array(queue, rows->columns, column_bytes);
    double *values = queue_array(queue, rows->values, value_bytes);
    usw_sort_args args = {.keys = columns,
                          .keys_out = queue_array(queue, NULL, column_bytes),
                          .n = size->count,
                          .key_type = USW_I32,
                          .values = values,
                          .values_out = queue_array(queue, NULL, value_bytes),
                          .value_bytes = sizeof(double),
                          .segments = usw_by_offsets(offsets, USW_I64, size->rows)};
    must(usw_sort(queue, &args)); /* the first call also loads kernels and allocates scratch */
    double start = seconds_when_idle(queue);
    must(usw_sort(queue, &args));
    double seconds = seconds_when_idle(queue) - start;
    printf("usw_sort:    %8.3f ms, %.0f million entries a second\n", 1e3 * seconds,
           (double)size->count / seconds / 1e6);

    queue_read(queue, rows->columns, args.keys_out, column_bytes);
    queue_read(queue, rows->values, args.values_out, value_bytes);
    queue_free(queue, columns);
    queue_free(queue, values);
    queue_free(queue, args.keys_out);
    queue_free(queue, args.values_out);
}

static csr build_csr(usw_queue queue, const matrix *input)
{
    csr rows = {host_array(input->rows + 1L, sizeof(int64_t)),
                host_array(input->count, sizeof(int32_t)),
                host_array(input->count, sizeof(double))};
    int64_t *offsets = find_offsets(queue, input);
    queue_read(queue, rows.offsets, offsets, (input->rows + 1L) * sizeof *offsets);
    deal_into_rows(input, &rows);
    sort_rows(queue, input, offsets, &rows);
    queue_free(queue, offsets);
    return rows;
}

static uint64_t hash_of(matrix_entry entry)
{
    uint64_t words[2], hash = 0;
    memcpy(words, &entry, sizeof words);
    for (int round = 0; round < 4; round++)
        hash = (hash ^ hash >> 29 ^ words[round % 2]) * 0x9e3779b97f4a7c15;
    return hash;
}

/* Columns must not fall within a row, and the entries' hashes must add up to the input's. */
static bool check(const matrix *input, const csr *rows)
{
    int64_t longest = 0, repeats = 0;
    uint64_t balance = 0;
    bool right = rows->offsets[0] == 0 && rows->offsets[input->rows] == input->count;
    for (int32_t row = 0; row < input->rows && right; row++) {
        int64_t begin = rows->offsets[row], end = rows->offsets[row + 1];
        longest = usw_max(longest, end - begin);
        for (int64_t i = begin; i < end; i++) {
            right &= i == begin || rows->columns[i - 1] <= rows->columns[i];
            repeats += i > begin && rows->columns[i - 1] == rows->columns[i];
            balance += hash_of((matrix_entry){row, rows->columns[i], rows->values[i]});
            balance -= hash_of(input->entries[i]);
        }
    }
    if (!right || balance != 0) {
        fprintf(stderr, "error: the result does not match the input\n");
        return false;
    }
    printf("Checked: every row is sorted and whole. The longest has %" PRId64 " entries.\n",
           longest);
    if (repeats > 0)
        printf("%" PRId64 " entries repeat a position; they are kept, not summed.\n", repeats);
    return true;
}

static bool convert(const matrix *input, const char *out_path)
{
    csr rows = build_csr(choose_queue(), input);
    bool done = check(input, &rows);
    if (done && out_path)
        done = matrix_save(out_path, input, rows.offsets, rows.columns, rows.values);
    free(rows.offsets);
    free(rows.columns);
    free(rows.values);
    return done;
}

int main(int argc, char **argv)
{
    const char *in_path = argc > 1 ? argv[1] : NULL, *out_path = argc > 2 ? argv[2] : NULL;
    if (in_path && (argc > 3 || in_path[0] == '-' || (out_path && out_path[0] == '-'))) {
        bool asked = strcmp(in_path, "--help") == 0 || strcmp(in_path, "-h") == 0;
        fputs(USAGE, asked ? stdout : stderr);
        return asked ? EXIT_SUCCESS : 2;
    }
    if (in_path && out_path && same_file(in_path, out_path)) {
        fprintf(stderr, "%s: this is the input too; name another file for the output\n", out_path);
        return EXIT_FAILURE;
    }

    matrix input;
    if (!in_path)
        input = power_law_graph(18, 16);
    else if (!matrix_load(in_path, &input))
        return EXIT_FAILURE;
    printf("%s: %d by %d, %" PRId64 " entries.\n", in_path ? in_path : "A power-law graph",
           input.rows, input.columns, input.count);
    bool done = fits_in_memory(&input) && convert(&input, out_path);
    free(input.entries);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
