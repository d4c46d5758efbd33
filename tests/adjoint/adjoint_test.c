/* A recurrence's backward pass against a serial loop: adjoint_test sim|gpu. Every value is a small
 * integer, and stays one, so the results are exact in every type. */
#include "algebra/convert.h"
#include "api/adjoint.h"
#include "checks.h"
#include "cuda/scan/tuning.h"
#include "reference/reference.h"
#include "table/machine.h"

enum { IN, DECAY, STATES, INITS, STARTS, OUT, DECAY_OUT, TOTALS, ARRAYS };

typedef struct {
    usw_cut cut;
    int64_t segments, length, columns; /* with offsets, that is the mean length */
} shape;

static int64_t below(int64_t limit)
{
    static unsigned short seed[3];
    return nrand48(seed) % limit;
}

static void walk_column(const scan_adjoint_args *args, double *const at[], int64_t begin,
                        int64_t end, int64_t chain)
{
    int64_t step = args->reverse ? -args->columns : args->columns;
    int64_t index = (args->reverse ? end - 1 : begin) * args->columns + chain % args->columns;
    double carried = args->inits ? at[INITS][chain] : 0,
           start = args->starts ? at[STARTS][chain] : 0;
    for (int64_t left = end - begin; left > 0; left--, index += step) {
        double added_first = args->exclusive ? 0 : at[IN][index];
        at[OUT][index] = added_first + carried;
        at[DECAY_OUT][index] = at[OUT][index] * (args->exclusive ? at[STATES][index]
                                                 : left > 1      ? at[STATES][index + step]
                                                                 : start);
        carried = at[OUT][index] * at[DECAY][index] + at[IN][index] - added_first;
    }
    at[TOTALS][chain] = carried;
}

/* A decay of 0 now and then keeps the sums small, and is rare enough to let them cross tiles. */
static double draw(int array)
{
    if (array == DECAY)
        return below(12) ? 2 * (double)below(2) - 1 : 0;
    return (double)below(array == STATES || array == STARTS ? 5 : 3) - 1;
}

static void check_adjoint(machine *host, shape of, usw_type type, usw_type state, int flags)
{
    int64_t n = of.segments * of.length, *offsets = allocate(of.segments + 1, sizeof *offsets);
    for (int64_t i = 0; i <= of.segments; i++) {
        bool moves = of.cut == USW_BY_OFFSETS && i % of.segments;
        offsets[i] = i * of.length - (moves ? (i % 3 ? below(of.length) : 0) : 0);
        offsets[i] = moves && i % 5 == 0 ? offsets[i - 1] : offsets[i];
    }
    char *cuts = machine_allocate(host, ((size_t)of.segments + 1) * sizeof *offsets);
    upload(host, cuts, offsets, ((size_t)of.segments + 1) * sizeof *offsets);

    double *right[ARRAYS];
    char *memory[ARRAYS], *at[ARRAYS],
        *bytes = allocate((n + of.segments) * of.columns, sizeof(double));
    int64_t counts[ARRAYS];
    usw_type types[ARRAYS];
    for (int a = 0; a < ARRAYS; a++) {
        bool per_segment = a == INITS || a == STARTS || a == TOTALS;
        counts[a] = (per_segment ? of.segments : n) * of.columns;
        types[a] = per_segment ? state : type;
        right[a] = allocate(counts[a], sizeof(double));
        for (int64_t i = 0; i < counts[a]; i++) {
            right[a][i] = a < OUT ? draw(a) : 99;
            convert_item(bytes, types[a], i, right[a], USW_F64, i);
        }
        size_t size = (size_t)type_bytes(types[a]), skew = flags % 3 == 2 ? size : 0;
        memory[a] = machine_allocate(host, (size_t)counts[a] * size + skew);
        upload(host, at[a] = memory[a] + skew, bytes, (size_t)counts[a] * size);
    }
    scan_adjoint_args args = {.in = at[IN],
                              .decay = at[DECAY],
                              .states = at[STATES],
                              .out = flags % 5 == 4 ? NULL : at[OUT],
                              .decay_out = at[DECAY_OUT],
                              .inits = flags & 2 ? at[INITS] : NULL,
                              .starts = flags & 4 ? at[STARTS] : NULL,
                              .totals = flags & 6 ? at[TOTALS] : NULL,
                              .n = n,
                              .columns = of.columns,
                              .type = type,
                              .state_type = state,
                              .reverse = flags & 1,
                              .exclusive = flags & 8};
    if (of.cut != USW_WHOLE)
        args.segments = of.cut == USW_BY_ROWS ? usw_by_rows(of.length)
                                              : usw_by_offsets(cuts, USW_I64, of.segments);
    OK(scan_adjoint(host->queue, &args));
    OK(usw_sync(host->queue));

    for (int64_t chain = 0; chain < counts[TOTALS]; chain++)
        walk_column(&args, right, offsets[chain / of.columns], offsets[chain / of.columns + 1],
                    chain);
    for (int a = args.out ? OUT : DECAY_OUT; a < (args.totals ? ARRAYS : TOTALS); a++) {
        download(host, bytes, at[a], (size_t)(counts[a] * type_bytes(types[a])));
        for (int64_t i = 0; i < counts[a]; i++)
            CHECK(read_f64(bytes, types[a], i) == right[a][i]);
    }
    for (int a = 0; a < ARRAYS; a++) {
        machine_free(host, memory[a]);
        free(right[a]);
    }
    machine_free(host, cuts);
    free(offsets);
    free(bytes);
}

int main(int count, char **words)
{
    CHECK(count == 2);
    machine host = open_named_machine(words[1]);
    const int64_t long_row = 30 * SCAN_THREADS * SCAN_RUN_BYTES / 64;
    const int64_t walked = SCAN_BUFFERED_LEAST_ROWS + 3,
                  wide = SCAN_BUFFERED_CHAINS / 3 + 8 - SCAN_BUFFERED_CHAINS / 3 % 8;
    const shape shapes[] = {{USW_WHOLE, 1, 1, 1},
                            {USW_WHOLE, 1, 0, 2},
                            {USW_WHOLE, 1, long_row, 1},
                            {USW_WHOLE, 1, long_row / 8, 70},
                            {USW_BY_ROWS, 3, long_row / 2, 1},
                            {USW_BY_ROWS, 40, 7, 5},
                            {USW_BY_ROWS, SCAN_WALK_ROWS + 5, 24, 1},
                            {USW_BY_ROWS, SCAN_WALK_ROWS + 3, 264, 1},
                            {USW_BY_ROWS, SCAN_WALK_ROWS, 64 * SCAN_ROW_THREADS + 8, 1},
                            {USW_BY_ROWS, 3, walked, wide},
                            {USW_BY_OFFSETS, long_row / 9, 9, 1},
                            {USW_BY_OFFSETS, 12, 50, 33}};
    const usw_type types[][2] = {{USW_F32, USW_F32},
                                 {USW_BF16, USW_BF16},
                                 {USW_BF16, USW_F32},
                                 {USW_F16, USW_F32},
                                 {USW_F16, USW_F16}};
    int flags = 0;
    for (size_t t = 0; t < sizeof types / sizeof *types; t++)
        for (size_t s = 0; s < sizeof shapes / sizeof *shapes; s++)
            for (int turn = 0; turn < 2; turn++, flags = (flags + 1) % 23)
                check_adjoint(&host, shapes[s], types[t][0], types[t][1], flags);
    REFUSED(scan_adjoint(usw_cpu(1), &(scan_adjoint_args){0}), USW_INVALID, "needs a CUDA queue");
    close_machine(&host);
    return 0;
}
