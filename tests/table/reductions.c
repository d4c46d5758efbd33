/* Generated calls of usw_reduce. */
#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include <upsweep/math.h>

#include "cuda/reduce/tuning.h"
#include "reference/user_code.h"
#include "scan_items.h"
#include "table.h"

typedef enum { NO_INDICES, INDICES, LOCAL_INDICES, ONLY_INDICES } indices;

typedef struct {
    setting with;
    algebra of;
    int64_t columns;
    bool has_init;
    indices indices;
} reduce_case;

static usw_reduce_args make_arrays(trial *test, const reduce_case *each, const cut_arrays *cut,
                                   int64_t columns)
{
    const algebra *of = &each->of;
    int64_t results = cut->segment_count * columns;
    usw_reduce_args args = {.n = cut->n,
                            .type = of->type,
                            .out_type = of->out_type,
                            .op = of->op,
                            .custom = of->custom,
                            .map = of->map,
                            .columns = each->columns,
                            .local_indices = each->indices == LOCAL_INDICES,
                            .segments = cut->segments,
                            .live = cut->live};
    if (of->map != MATRIX_OF_INDEX)
        args.in = new_array(test, form_of(of, "in", of->map ? USW_I16 : of->type, false),
                            cut->n * columns);
    if (of->map == SQUARE_PLUS_INDEX)
        args.map_data =
            array_of(test, (array_form){.name = "map_data", .type = USW_I64}, 1, &(int64_t){-7});
    if (each->indices != ONLY_INDICES)
        args.out = new_array(test, form_of(of, "out", out_type_of(of), true), results);
    if (each->indices) {
        args.index_type = (usw_type)(USW_I32 + random_below(&test->random, 4));
        args.indices_out =
            new_array(test, (array_form){.name = "indices_out", EXACT, args.index_type}, results);
    }
    return args;
}

static void run_reduce(trial *test, const void *details)
{
    const reduce_case *each = details;
    cut_arrays cut = make_cut(test, &each->with, INPUT);
    int64_t columns = each->columns ? each->columns : 1;
    alignas(16) char init[USW_MAX_ITEM_BYTES];
    fill_scan_items(&test->random, init, &each->of, (item_layout){STARTS, 1, 1, false});
    usw_reduce_args args = make_arrays(test, each, &cut, columns);
    args.init.at = each->has_init ? init : NULL;
    bool falls = random_below(&test->random, 2);
    for (int round = 0; round <= each->with.replayed; round++) {
        if (round)
            change_cut(test, &each->with, &cut);
        if (args.in)
            fill_scan_items(&test->random, (void *)args.in, &each->of,
                            (item_layout){ITEMS, cut.n, columns, falls});
        check_call(test, (any_call){.reduce = &args});
    }
}

/* Drops what the interface rules out, so that callers can cross fields freely. */
static void add_reduce(table *all, reduce_case each)
{
    algebra *of = &each.of;
    each.with.in_place = false;
    if (!of->custom && !of->out_type)
        of->out_type = of->type;
    if (of->custom || (of->op != USW_MIN && of->op != USW_MAX))
        each.indices = NO_INDICES;
    if (each.columns > 1) {
        each.with.n = (each.with.n + each.columns - 1) / each.columns;
        each.with.length = each.with.length > each.with.n + 1 ? each.with.n + 1 : each.with.length;
    }
    static const char *const index_names[] = {"", "indices", "local_indices", "only_indices"};
    test_case *added = add_case(all, run_reduce, &each, sizeof each);
    describe_algebra(added, of);
    describe_setting(added, &each.with);
    if (each.columns)
        describe(added, "columns=%" PRId64, each.columns);
    DESCRIBE_FLAG(added, each, has_init);
    describe_flag(added, each.indices, index_names[each.indices]);
}

/* Around the sizes of a run, a group of runs, a block's share and a tile. */
static void add_lengths(table *all)
{
    static const int64_t edges[] = {1,
                                    REDUCE_FAN_IN,
                                    REDUCE_FAN_IN * REDUCE_FAN_IN,
                                    REDUCE_SNAP_BYTES / 4,
                                    REDUCE_ONE_BLOCK_BYTES / 4,
                                    REDUCE_SHARED_BYTES / 4};
    begin_group(all, "reduce/lengths");
    for (int i = 0; i < COUNT_OF(edges); i++)
        for (usw_cut cut = USW_WHOLE; cut <= USW_BY_ROWS; cut++)
            for (int64_t length = edges[i] - 1; length <= edges[i] + 1; length++) {
                setting with = {
                    .n = cut ? all->scan_items / 2 : length, cut, EQUAL, length ? length : 2};
                algebra sum = {.type = USW_F32}, greatest = {.op = USW_MAX, USW_I16};
                add_reduce(all,
                           (reduce_case){with, length % 2 ? sum : greatest, .indices = INDICES});
            }
    for (length_mix mix = 0; mix < LENGTH_MIXES; mix++)
        for (int i = 0; i < 6; i++) {
            static const int64_t columns[] = {0, 0, 0, 3, 64, 100};
            setting with = {.n = all->scan_items,
                            i == 2 ? USW_BY_RANGES : USW_BY_OFFSETS,
                            mix,
                            i % 2 ? 5 : 3000};
            with.n = mix == EMPTY_RUNS ? with.n / 4 : with.n;
            with.margins = with.skewed = (mix + i) % 2;
            with.cut_type = mix % 2 ? USW_I64 : USW_U32;
            add_reduce(all, (reduce_case){with, {.type = USW_I32}, columns[i]});
        }
    /* Shares of several tiles, and a look-back past a whole group. */
    int64_t large = all->on == ON_GPU
                        ? INT64_C(2) * REDUCE_WAVES * REDUCE_MOST_SMS * REDUCE_SM_BYTES / 4
                        : 8 * all->scan_items;
    add_reduce(all, (reduce_case){{.n = large}, {.type = USW_U32}});
}

/* Teams of every size, and offsets that they must hand over: uneven, or bad. */
static void add_teams(table *all)
{
    static const algebra algebras[] = {{.op = USW_MAX, USW_I8},
                                       {.type = USW_F32},
                                       {.op = USW_MIN, USW_BF16},
                                       {.type = USW_U8, USW_I64},
                                       {.type = USW_I16, USW_F64}};
    begin_group(all, "reduce/teams");
    for (int64_t length = 1; length < REDUCE_TEAM_BYTES; length += 1 + length)
        for (int i = 0; i < 6; i++) {
            int turn = all->in_group;
            algebra of = algebras[length > REDUCE_TEAM_BYTES / 4 ? 0 : turn % COUNT_OF(algebras)];
            setting with = {.n = i ? usw_min(300 * length, usw_max(length, REDUCE_TEAM_BYTES / 8))
                                   : length,
                            i == 0   ? USW_WHOLE
                            : i == 1 ? USW_BY_ROWS
                                     : USW_BY_OFFSETS,
                            i == 3 ? ONE_GIANT : UP_TO,
                            length,
                            .skewed = turn % 2};
            with.margins = i > 1 && turn % 4 == 0;
            with.cut_type = (usw_type)(USW_I32 + turn / 3 % 4);
            with.damage = i == 5 ? (damage)(FALLING + turn / 6 % 3) : SOUND;
            add_reduce(all,
                       (reduce_case){with, of, 0, turn % 7 == 0,
                                     of.type == USW_I8 ? NO_INDICES : (indices)(1 + turn % 3)});
        }
}

/* Ranges for a team, a block and several blocks. They are so few that each block checks them, or
 * that each looks for a long one, or else more. */
static void add_ranges(table *all)
{
    static const algebra algebras[] = {
        {.type = USW_F32}, {.op = USW_MIN, USW_BF16}, {.type = USW_U8, USW_I64}};
    static const int64_t counts[] = {3, REDUCE_CHECKED_RANGES, REDUCE_FEW_SEGMENTS * 3 / 4,
                                     REDUCE_FEW_SEGMENTS * 8};
    begin_group(all, "reduce/ranges");
    for (int c = 0; c < COUNT_OF(counts); c++)
        for (int64_t length = 2; length < 16 * REDUCE_LONG_SEGMENT; length *= 7)
            for (int i = 0; i < 4; i++) {
                int turn = all->in_group;
                setting with = {.n = usw_min(counts[c] * length / 2, 40 * REDUCE_LONG_SEGMENT),
                                USW_BY_RANGES,
                                i % 2 ? ANY_SCALE : UP_TO,
                                length,
                                (usw_type)(USW_I32 + turn / 3 % 4)};
                with.damage = i == 3 ? (damage)(FALLING + turn / 4 % 2) : SOUND;
                with.live = turn % 5 ? ALL_LIVE : LIVE_SOME;
                with.live_count = turn % 7 ? ALL_LIVE : LIVE_SOME;
                with.replayed = i == 2 && turn % 8 == 2;
                with.callers_scratch = turn / 4 % 2;
                add_reduce(all, (reduce_case){with, algebras[turn % COUNT_OF(algebras)], 0,
                                              turn % 11 == 0, (indices)(turn / 3 % 4)});
            }
}

static void add_widths(table *all)
{
    static const int64_t widths[] = {
        2, 7, 32, REDUCE_MOST_WIDTH + 1, 256, 1001, REDUCE_WALK_COLUMNS + 3};
    static const algebra algebras[] = {
        {.type = USW_F32}, {.op = USW_MIN, USW_BF16}, {.type = USW_U8, USW_I64}};
    begin_group(all, "reduce/columns");
    for (int w = 0; w < COUNT_OF(widths); w++)
        for (usw_cut cut = USW_WHOLE; cut <= USW_BY_ROWS; cut++)
            for (int a = 0; a < COUNT_OF(algebras); a++) {
                int turn = all->in_group;
                setting with = {.n = all->scan_items, cut, UP_TO, a ? 9 : 700, .skewed = turn % 2};
                with.live = turn % 5 ? ALL_LIVE : LIVE_SOME;
                add_reduce(all, (reduce_case){with, algebras[a], widths[w], turn % 4 == 0,
                                              (indices)(1 + w % 3)});
            }
}

static void add_algebras(table *all)
{
    begin_group(all, "reduce/algebra");
    for (usw_op op = USW_SUM; op <= USW_LOGSUMEXP; op++)
        for (usw_type type = USW_BOOL; type <= USW_C128; type++)
            for (usw_type out = USW_BOOL; out <= USW_C128; out++) {
                algebra of = {op, type, out};
                int turn = all->in_group;
                setting with = {.n = 4000, USW_BY_OFFSETS, ANY_SCALE, 3000, .live = LIVE_SOME};
                if (is_allowed(of))
                    add_reduce(all, (reduce_case){with, of, turn % 5 ? 0 : 3, turn % 3 == 0,
                                                  (indices)(turn % 4)});
            }
}

enum { USER_KINDS = 6 };

/* Each needs a kernel that a GPU compiles on first use. */
static algebra user_algebra(int64_t which)
{
    const algebra kinds[USER_KINDS] = {
        {.custom = MATRIX_2X2},
        {.custom = SEALED_AFFINE},
        {.custom = MATRIX_4X4},
        {.custom = MATRIX_2X2, .map = MATRIX_OF_INDEX},
        {.out_type = USW_I64, .map = SQUARE_PLUS_INDEX},
        {.op = USW_MIN, .out_type = USW_I64, .map = SQUARE_PLUS_INDEX}};
    return kinds[which];
}

static void add_compiled(table *all)
{
    begin_group(all, "reduce/compiled");
    for (int i = 0; i < 8; i++)
        for (int k = 0; k < USER_KINDS; k++) {
            int64_t n = all->scan_items / 8 + i;
            setting with = {.n = n, (usw_cut)(i % 4), i < 4 ? ANY_SCALE : UP_TO, i < 4 ? n / 3 : 4};
            with.skewed = i % 3 == 1;
            with.live = i > 4 ? LIVE_SOME : ALL_LIVE;
            add_reduce(all,
                       (reduce_case){with, user_algebra(k), k < 3 && i > 3 ? 3 + 20 * (i % 3) : 0,
                                     i % 3 == 0, INDICES});
        }
}

/* Sums that round: neither threads, alignment nor scratch may change a bit. */
static void run_repeats(trial *test, const void *details)
{
    const reduce_case *each = details;
    uint64_t seed = test->random;
    void *first = NULL;
    for (int variant = 0; variant < 4; variant++) {
        setting with = each->with;
        with.skewed = variant & 1;
        with.callers_scratch = variant & 2;
        with.threads = variant;
        end_trial(test);
        test->random = seed;
        cut_arrays cut = make_cut(test, &with, INPUT);
        usw_reduce_args args = make_arrays(test, each, &cut, each->columns);
        test->arrays[test->array_count - 1].form.tolerance = 2e-6;
        for (int64_t i = 0; args.in && i < cut.n * each->columns; i++)
            ((float *)args.in)[i] = (float)random_fraction(&test->random);
        check_call(test, (any_call){.reduce = &args});
        int64_t results = cut.segment_count * each->columns;
        first = first ? first : duplicate(result_of(test, args.out), results, sizeof(float));
        if (memcmp(first, result_of(test, args.out), results * sizeof(float)) != 0)
            complain(test, "the bits change in variant %d", variant);
    }
    free(first);
}

static void add_repeats(table *all)
{
    begin_group(all, "reduce/repeats");
    for (usw_cut cut = USW_WHOLE; cut <= USW_BY_ROWS; cut++)
        for (int64_t columns = 1; columns <= 81; columns *= 9) {
            int64_t n = 4 * all->scan_items / columns;
            reduce_case each = {{.n = n, cut, ANY_SCALE, n / 3}, {.type = USW_F32}, columns};
            test_case *added = add_case(all, run_repeats, &each, sizeof each);
            describe_setting(added, &each.with);
            describe(added, "columns=%" PRId64, columns);
        }
}

void add_reductions(table *all)
{
    add_compiled(all);
    add_lengths(all);
    add_teams(all);
    add_ranges(all);
    add_widths(all);
    add_algebras(all);
    add_repeats(all);
}

void add_random_reductions(table *all, int count, uint64_t seed, bool compiled)
{
    uint64_t *random = &seed;
    begin_group(all, "reduce/random");
    for (int i = 0; i < count; i++) {
        reduce_case each = {.with = random_setting(random, &all->scan, all->scan_items)};
        each.of = random_below(random, 6)
                      ? random_built_in(random)
                      : user_algebra(
                            compiled || all->on == ON_CPU ? random_below(random, USER_KINDS) : 0);
        each.has_init = !random_below(random, 3);
        each.indices = (indices)random_below(random, 4);
        if (!random_below(random, 3))
            each.columns = 1 + random_below(random, random_below(random, 2) ? 8 : 300);
        add_reduce(all, each);
    }
}
