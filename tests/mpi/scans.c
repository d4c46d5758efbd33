/* Scans and offsets against the serial reference, and the promises about floats. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "reference/user_code.h"
#include "table/scan_items.h"
#include "world.h"

/* Runs are from one item to several shares long. A key's `room` never counts. */
static usw_segments draw_keys(world *ranks, bool by_equality)
{
    uint64_t *random = &ranks->test.random;
    int64_t n = ranks->starts[ranks->size];
    const int64_t lengths[] = {2, 40, ranks->items, 4 * ranks->items};
    int64_t longest = PICK(random, lengths);
    array_form form = {"keys", EXACT, USW_I32, by_equality ? sizeof(place) : 0};
    void *keys = new_whole(ranks, form, SHARED);
    int16_t key = 0;
    for (int64_t i = 0, end = 0, rank = 0; i < n; i++) {
        while (ranks->starts[rank] < i)
            rank++;
        if (i >= end || (i == ranks->starts[rank] && random_below(random, 4) == 0)) {
            key = (int16_t)((key + 1) % 3);
            end = i + 1 + random_below(random, longest);
        }
        if (by_equality)
            ((place *)keys)[i] = (place){7, (int16_t)i, key};
        else
            ((int32_t *)keys)[i] = key;
    }
    return by_equality ? usw_by_equal_keys(keys, SAME_BUILDING) : usw_by_keys(keys, USW_I32);
}

static void *draw_items(world *ranks, array_form form, const algebra *of, item_layout layout)
{
    void *items = new_whole(ranks, form, layout.use == STARTS ? COPIED : SHARED);
    fill_scan_items(&ranks->test.random, items, of, layout);
    return items;
}

static void check_scan(world *ranks, const algebra *of, bool by_key, bool by_equality)
{
    uint64_t *random = &ranks->test.random;
    int64_t n = share_out_items(ranks, (sharing)random_below(random, SHARINGS));
    uint64_t flags = next_random(random);
    ranks->with_live = flags % 5 == 0;
    usw_scan_args args = {.n = n,
                          .type = of->type,
                          .out_type = of->out_type,
                          .op = of->op,
                          .custom = of->custom,
                          .exclusive = flags >> 8 & 1,
                          .reverse = flags >> 9 & 1};
    size_t custom_bytes = of->custom ? of->custom->item.bytes : 0;
    array_form out = {"out", of->out_type >= USW_F16 ? VALUES : EXACT, of->out_type, custom_bytes,
                      0,     of->op == USW_LOGSUMEXP ? 1e-9 : 0};
    bool in_place = of->type == of->out_type && flags >> 10 & 1;
    array_form in = in_place ? out : (array_form){"in", EXACT, of->type, custom_bytes};
    args.in = draw_items(ranks, in, of, (item_layout){ITEMS, n, 1, args.reverse});
    args.out = in_place ? (void *)args.in : new_whole(ranks, out, SHARED);
    if (of->decay)
        args.decay = draw_items(ranks, out, of, (item_layout){FACTORS, n, 1, args.reverse});
    void *init = draw_items(ranks, out, of, (item_layout){STARTS, 1, 1});
    if (flags >> 11 & 1 || (args.custom && args.exclusive))
        *(by_key || flags >> 12 & 1 ? &args.init.at : &args.inits) = init;
    if (by_key) {
        args.segments = draw_keys(ranks, by_equality);
        if (!by_equality && of->out_type == USW_I32 && flags >> 13 & 1)
            args.out = (void *)args.segments.keys;
    } else if (flags >> 13 & 1) {
        out.name = "totals";
        args.totals = args.inits ? init : new_whole(ranks, out, COPIED);
        args.out = flags >> 14 & 3 ? args.out : NULL;
    }
    check_spread(ranks, (any_call){.scan = &args});
}

static void built_in_operators(world *ranks, int turn)
{
    static const algebra built_in[] = {{USW_SUM, USW_I32, USW_I32}, {USW_SUM, USW_U8, USW_I64},
                                       {USW_SUM, USW_F32, USW_F32}, {USW_SUM, USW_F16, USW_F32},
                                       {USW_SUM, USW_F64, USW_F64}, {USW_SUM, USW_BOOL, USW_BOOL},
                                       {USW_MIN, USW_I16, USW_I16}, {USW_MAX, USW_BF16, USW_BF16}};
    check_scan(ranks, &built_in[turn / 2 % COUNT_OF(built_in)], turn % 2, false);
}

/* A CUDA queue compiles a kernel for each of these, so it gets only the first few. */
static void compiled_operators(world *ranks, int turn)
{
    const algebra compiled[] = {
        {.custom = SEALED_AFFINE},       {USW_SUM, USW_F64, USW_F64, .decay = true},
        {.custom = MATRIX_4X4},          {USW_SUM, USW_U32, USW_U32, .decay = true},
        {USW_PRODUCT, USW_C64, USW_C64}, {USW_SUM, USW_C128, USW_C128},
        {USW_XOR, USW_U64, USW_U64},     {USW_LOGSUMEXP, USW_F64, USW_F64}};
    check_scan(ranks, &compiled[turn / 16], turn % 2 && (turn < 16 || !ranks->uses_cuda), true);
}

static void operator_with_only_text(world *ranks, int turn)
{
    (void)turn;
    int64_t n = share_out_items(ranks, SOME_EMPTY);
    const algebra of = {.custom = SEALED_AFFINE};
    array_form form = {"items", EXACT, .bytes = of.custom->item.bytes};
    void *items = draw_items(ranks, form, &of, (item_layout){ITEMS, n, 1});
    usw_operator custom = *of.custom;
    if (ranks->test.host->on != ON_CPU)
        custom = (usw_operator){custom.name, custom.item, custom.body};
    usw_scan_args args = {.in = items, .out = items, .n = n, .custom = &custom};
    args.totals = new_whole(ranks, form, COPIED);
    EXPECT(&ranks->test, run_spread(ranks, (any_call){.scan = &args}) == USW_OK);
    args.custom = of.custom;
    reference_scan(&args);
    compare_shares(ranks);
}

static float *sums_of(world *ranks, const usw_scan_args *args)
{
    EXPECT(&ranks->test, run_spread(ranks, (any_call){.scan = args}) == USW_OK);
    return gather(ranks, args->out);
}

/* Half the items are 0, and so are all those beside a boundary, where the least slip then shows. */
static void float_promises(world *ranks, int turn)
{
    trial *test = &ranks->test;
    int64_t n = share_out_items(ranks, turn % 3 ? UNEVEN : SOME_EMPTY);
    float *in = new_whole(ranks, (array_form){"in", EXACT, USW_F32}, SHARED);
    for (int64_t i = 0; i < n; i++)
        in[i] = random_below(&test->random, 2) ? 0 : (float)random_fraction(&test->random);
    for (int rank = 0; rank <= ranks->size; rank++)
        in[ranks->starts[rank]] = in[ranks->starts[rank] - (ranks->starts[rank] > 0)] = 0;
    usw_scan_args args = {
        .in = in,
        .out = new_whole(ranks, (array_form){"out", VALUES, USW_F32, 0, 0, 1e-5}, SHARED),
        .n = n,
        .type = USW_F32,
        .reverse = turn & 1,
        .init.at = turn & 2 ? &(float){0.1F} : NULL};
    if (turn & 4)
        args.segments = draw_keys(ranks, false);
    const int32_t *keys = args.segments.keys;
    float *inclusive = sums_of(ranks, &args), *again = sums_of(ranks, &args);
    EXPECT(test, memcmp((void *)inclusive, (void *)again, n * sizeof *again) == 0);
    check_spread(ranks, (any_call){.scan = &args});
    args.exclusive = true;
    float *exclusive = sums_of(ranks, &args);
    for (int64_t step = 1; step < n; step++) {
        int64_t at = args.reverse ? n - 1 - step : step, before = args.reverse ? at + 1 : at - 1;
        if (keys && keys[at] != keys[before])
            continue;
        if (exclusive[at] != inclusive[before])
            complain(test, "exclusive[%" PRId64 "] is not the inclusive sum before it", at);
        if (in[at] == 0 ? inclusive[at] != inclusive[before] : inclusive[at] < inclusive[before])
            complain(test, "the sum falls, or moves at a zero, at %" PRId64, at);
    }
    free(inclusive);
    free(again);
    free(exclusive);
}

static void offsets_are_global(world *ranks, int turn)
{
    static const usw_type types[][2] = {
        {USW_I32, USW_I32}, {USW_BOOL, USW_U32}, {USW_U32, USW_I64}, {USW_U64, USW_U64}};
    usw_type type = types[turn % 4][0], out_type = types[turn % 4][1];
    int64_t n = share_out_items(ranks, (sharing)(turn % SHARINGS));
    ranks->with_live = turn % 3 == 0;
    array_form tally = {"total or nonzero", EXACT, USW_I64};
    void *offsets = new_whole(ranks, (array_form){"offsets", EXACT, out_type}, SHARED_AND_ONE);
    void *counts = type == out_type && turn & 4
                       ? offsets
                       : new_whole(ranks, (array_form){"counts", EXACT, type}, SHARED);
    int64_t limit = type == USW_BOOL ? 2 : out_type == USW_I32 ? 100 : UINT32_MAX;
    for (int64_t i = 0; i < n; i++)
        set_bits(counts, TYPES[type].bytes, i,
                 random_below(&ranks->test.random, 2) * random_below(&ranks->test.random, limit));
    usw_offsets_args args = {.counts = counts,
                             .offsets = turn % 7 == 6 ? NULL : offsets,
                             .n = n,
                             .type = type,
                             .out_type = out_type,
                             .total = turn % 7 > 1 ? new_whole(ranks, tally, COPIED) : NULL,
                             .nonzero = turn % 7 > 0 ? new_whole(ranks, tally, COPIED) : NULL};
    check_spread(ranks, (any_call){.offsets = &args});
}

void test_scans(world *ranks)
{
    RUN_TURNS(ranks, built_in_operators, ranks->uses_cuda ? 64 : 320);
    RUN_TURNS(ranks, compiled_operators, 16 * (ranks->uses_cuda ? 2 : 8));
    RUN_TURNS(ranks, operator_with_only_text, 3);
    RUN_TURNS(ranks, float_promises, ranks->uses_cuda ? 16 : 64);
    RUN_TURNS(ranks, offsets_are_global, 20);
}
