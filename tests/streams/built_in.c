/* What the manual says is built in must run without NVRTC. */
#include "support.h"

enum { N = 600, COLUMNS = 3, ITEM_BYTES = 8, FORMS = 5 };

static char *in, *out;
static int32_t *offsets;

static usw_segments segments_of(int form)
{
    const usw_segments forms[FORMS] = {{0},
                                       usw_by_rows(N / 2),
                                       usw_by_offsets(offsets, USW_I32, 2),
                                       usw_by_ranges(offsets, offsets + 1, USW_I32, 2),
                                       usw_by_keys(in, USW_I32)};
    return forms[form];
}

static void scan_every_way(usw_type type, usw_op op, const void *decay)
{
    for (int form = 0; form < FORMS; form++)
        for (int way = 0; way < 3; way++) {
            usw_scan_args args = {.in = in,
                                  .out = out,
                                  .n = N,
                                  .type = type,
                                  .out_type = type,
                                  .op = op,
                                  .decay = decay,
                                  .segments = segments_of(form)};
            bool is_numbered =
                args.segments.cut != USW_BY_KEYS && args.segments.cut != USW_BY_RANGES;
            if (way == 1) {
                args.exclusive = args.reverse = true;
                args.inits = is_numbered ? in : NULL;
                args.totals = is_numbered ? out + N * ITEM_BYTES : NULL;
                args.live = (usw_scalar){offsets + 2, USW_I32};
            }
            if (way == 2 && is_numbered)
                args.columns = COLUMNS;
            OK(usw_scan(usw_cuda(NULL), &args));
        }
}

static void sort_every_way(usw_type type)
{
    for (int form = 0; form < FORMS - 1; form++)
        for (int way = 0; way < 3; way++) {
            usw_sort_args args = {.keys = in,
                                  .keys_out = out,
                                  .n = N,
                                  .key_type = type,
                                  .segments = segments_of(form)};
            if (way == 1) {
                args.indices_out = out + N * ITEM_BYTES;
                args.index_type = USW_I64;
            }
            if (way == 2)
                args.bits = usw_bit_range(0, 3);
            OK(usw_sort(usw_cuda(NULL), &args));
        }
}

static void reduce_every_way(usw_type type, usw_op op)
{
    for (int form = 0; form < FORMS - 1; form++)
        for (int way = 0; way < (op == USW_MIN || op == USW_MAX ? 4 : 2); way++) {
            usw_reduce_args args = {.in = in,
                                    .out = out,
                                    .n = N,
                                    .type = type,
                                    .out_type = type,
                                    .op = op,
                                    .columns = way % 2 ? COLUMNS : 1,
                                    .indices_out = way >= 2 ? out + N * ITEM_BYTES : NULL,
                                    .index_type = USW_I64,
                                    .segments = segments_of(form)};
            OK(usw_reduce(usw_cuda(NULL), &args));
        }
    usw_runs_args runs = {.keys = in,
                          .n = N,
                          .key_type = type,
                          .values = in,
                          .values_out = out,
                          .type = type,
                          .out_type = type,
                          .op = op};
    OK(usw_runs(usw_cuda(NULL), &runs));
}

static void reduce_with_every_operator(usw_type type)
{
    static const usw_op bitwise[] = {USW_AND, USW_OR, USW_XOR};
    reduce_every_way(type, USW_SUM);
    reduce_every_way(type, USW_PRODUCT);
    reduce_every_way(type, USW_MIN);
    reduce_every_way(type, USW_MAX);
    if (type >= USW_F16)
        reduce_every_way(type, USW_LOGSUMEXP);
    for (int i = 0; i < 3 && type < USW_F16; i++)
        reduce_every_way(type, bitwise[i]);
}

void test_built_in_forms(void)
{
    static const usw_type types[] = {USW_I8,  USW_U8,  USW_I16, USW_U16,  USW_I32, USW_U32,
                                     USW_I64, USW_U64, USW_F16, USW_BF16, USW_F32, USW_F64};
    size_t bytes = (size_t)N * COLUMNS * ITEM_BYTES;
    in = device_bytes(bytes);
    out = device_bytes(bytes);
    offsets = device_bytes(3 * sizeof *offsets);
    OK(usw_fill(usw_cuda(NULL), in, 0, bytes));
    copy_bytes(offsets, (int32_t[]){0, 7, N}, 3 * sizeof *offsets, NULL);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        scan_every_way(types[i], USW_SUM, NULL);
        scan_every_way(types[i], USW_MIN, NULL);
        scan_every_way(types[i], USW_MAX, NULL);
        if (types[i] >= USW_F16 && types[i] != USW_F64) {
            scan_every_way(types[i], USW_PRODUCT, NULL);
            scan_every_way(types[i], USW_LOGSUMEXP, NULL);
            scan_every_way(types[i], USW_SUM, in);
        }
        sort_every_way(types[i]);
        reduce_with_every_operator(types[i]);
    }
    OK(usw_scan(usw_cuda(NULL), &(usw_scan_args){in, out, N, USW_U8, .out_type = USW_I64}));
    OK(usw_scan(usw_cuda(NULL), &(usw_scan_args){in, out, N, USW_BF16, .out_type = USW_F32}));
    OK(usw_offsets(usw_cuda(NULL), &(usw_offsets_args){in, out, N, .type = USW_I32}));
    OK(usw_offsets(usw_cuda(NULL), &(usw_offsets_args){in, out, N, USW_U8, .out_type = USW_I64}));
    OK(usw_sync(usw_cuda(NULL)));
    CHECK(sim_count.compilations == 0);
    run_new_work(COMPILED_XOR, SMALL, NULL);
    CHECK(sim_count.compilations == 2);
    scan_every_way(USW_U32, USW_XOR, NULL);
    /* Any other recurrence has a kernel for a whole array, one for segments and one for columns.
     * The first call compiles them all. */
    OK(usw_scan(usw_cuda(NULL), &(usw_scan_args){in, out, N, USW_F64, .decay = in}));
    CHECK(sim_count.compilations == 5);
    scan_every_way(USW_F64, USW_SUM, in);
    OK(usw_sync(usw_cuda(NULL)));
    CHECK(sim_count.compilations == 5);
}
