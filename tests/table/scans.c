/* Which scans the table generates. */
#include "cuda/scan/tuning.h"
#include "cuda/segments/map.h"
#include "reference/user_code.h"
#include "scan_case.h"

static setting cut_into(usw_cut cut, int64_t n, length_mix mix, int64_t length)
{
    return (setting){.n = n, .cut = cut, .mix = mix, .length = length};
}

static void add_flat(table *all)
{
    static const usw_type types[] = {USW_I32, USW_F32, USW_U64, USW_F64, USW_U8, USW_I16};
    begin_group(all, "scan/flat");
    for (int t = 0; t < COUNT_OF(types); t++) {
        thresholds tiles = scan_thresholds(all, TYPES[types[t]].bytes);
        for (int i = -1; i < tiles.count; i++)
            for (int step = -1; step <= 1; step++) {
                int turn = all->in_group;
                setting with = {.n = (i < 0 ? 1 : tiles.at[i]) + step, .in_place = turn % 5 < 2};
                with.skewed = turn % 7 < 3;
                if (with.n <= 8 * all->scan_items || t == step + 1)
                    add_scan(all, (scan_case){.with = with, {.type = types[t]}, turn % 2});
            }
    }
}

static void add_segment_shapes(table *all)
{
    int64_t n = all->scan_items;
    begin_group(all, "scan/segments");
    for (usw_cut cut = USW_BY_OFFSETS; cut <= USW_BY_KEYS; cut++) {
        for (int i = -1; i < all->scan.count && (i < 0 || all->scan.at[i] <= n); i++)
            for (int step = -1; step <= 1; step++) {
                int turn = all->in_group;
                int64_t length = (i < 0 ? 2 : all->scan.at[i]) + step;
                add_scan(all, (scan_case){.with = cut_into(cut, n / 4 + 2 * length, EQUAL, length),
                                          {.type = turn % 4 < 2 ? USW_I32 : USW_F32},
                                          .exclusive = turn % 2,
                                          .reverse = turn % 5 == 0,
                                          .totals = TOTALS});
            }
        for (length_mix mix = UP_TO; mix < LENGTH_MIXES && cut != USW_BY_ROWS; mix++) {
            setting with = cut_into(cut, n, mix, mix == ANY_SCALE || mix == EMPTY_RUNS ? n / 2 : 5);
            add_scan(all, (scan_case){.with = with, .starts = INITS, .totals = TOTALS});
            with.margins = with.in_place = true;
            with.cut_type = (usw_type)(USW_I32 + mix % 4);
            add_scan(all, (scan_case){.with = with, {.type = USW_F64}, true, mix % 2});
        }
    }
    add_scan(all, (scan_case){.with = cut_into(USW_BY_OFFSETS, 0, EMPTY_RUNS, n),
                              {.op = USW_MIN},
                              .totals = TOTALS});
    begin_group(all, "scan/keys");
    for (usw_type type = USW_BOOL; type <= USW_C128; type++) {
        setting with = cut_into(USW_BY_KEYS, n, ANY_SCALE, n / 4);
        with.cut_type = type;
        with.skewed = type % 3 == 0;
        add_scan(all, (scan_case){.with = with, .exclusive = type % 2, .reverse = type % 4 < 2});
        if (type >= USW_I8 && type <= USW_U64)
            add_scan(all, (scan_case){.with = with, {.type = type}, type % 2, type % 4 < 2, true});
    }
}

/* Every field beside every other, in every form. */
static void add_fields(table *all)
{
    begin_group(all, "scan/fields");
    for (usw_cut cut = USW_WHOLE; cut <= USW_BY_KEYS; cut++)
        for (int i = 0; i < 48; i++) {
            scan_case each = {.with = cut_into(cut, all->scan_items / 4, ANY_SCALE, 0)};
            each.with.length = i % 5 ? each.with.n / 3 : 7;
            each.exclusive = i % 2;
            each.reverse = i / 2 % 2;
            each.starts = (starts)(i / 4 % 3);
            each.totals = (totals)(i / 12);
            each.with.live = i % 7 <= LIVE_PAST_N ? (liveness)(i % 7) : LIVE_SOME;
            each.with.replayed = i % 3 == 0 && each.with.live <= LIVE_N;
            each.with.callers_scratch = i % 5 < 2;
            add_scan(all, each);
        }
    static const int64_t column_counts[] = {1, 2, 3, 31, 32, 33, 257, 1025, 5000};
    begin_group(all, "scan/columns");
    for (int i = 0; i < 6 * COUNT_OF(column_counts); i++) {
        static const usw_cut cuts[] = {USW_WHOLE, USW_BY_ROWS, USW_BY_OFFSETS};
        scan_case each = {.with = cut_into(cuts[i % 3], all->scan_items, ANY_SCALE, 0)};
        each.columns = column_counts[i / 6];
        each.with.length = i % 2 ? 5 : each.with.n / each.columns / 2 + 1;
        each.of.type = i % 2 ? USW_F32 : USW_I64;
        each.exclusive = i % 4 < 2;
        each.reverse = i % 5 < 2;
        each.with.in_place = i % 7 < 2;
        each.starts = i % 2 ? NO_INIT : INITS;
        each.totals = TOTALS;
        add_scan(all, each);
    }
    begin_group(all, "scan/faults");
    for (int i = 0; i < 24; i++) {
        int64_t n = i < 12 ? all->scan_items : 4 * FEW_SEGMENTS;
        setting with = cut_into(i % 2 ? USW_BY_RANGES : USW_BY_OFFSETS, n, UP_TO, 9);
        with.damage = (damage)(1 + i % 3);
        with.in_place = i % 12 >= 6;
        add_scan(all, (scan_case){.with = with, .totals = TOTALS});
    }
    for (int i = 0; i < 8; i++) {
        setting with = cut_into(USW_BY_OFFSETS, i < 4 ? 8 * SCAN_FEW_OFFSETS : 100, UP_TO, 9);
        with.covers = with.in_place = true;
        with.margins = i % 2;
        with.live = i % 4 < 2 ? ALL_LIVE : LIVE_SOME;
        add_scan(all, (scan_case){.with = with, .totals = TOTALS});
    }
    /* Where a GPU stops sparing the launches that check segments. */
    begin_group(all, "scan/few");
    for (int i = 0; i < 12; i++) {
        int64_t count = (i < 6 ? SCAN_FEW_OFFSETS : FEW_SEGMENTS) + i % 3 - 1;
        setting with = cut_into(i < 6 ? USW_BY_OFFSETS : USW_BY_RANGES, 4 * count, EQUAL, 4);
        with.cut_type = (usw_type)(USW_I32 + i % 4);
        add_scan(all, (scan_case){.with = with, .reverse = i % 2, .totals = TOTALS});
    }
}

/* So many short columns that a GPU gives one to each thread, or several if they are aligned. */
static void add_wide(table *all)
{
    const algebra kinds[] = {{.type = USW_U8, .out_type = USW_I64},
                             {.type = USW_F16, .out_type = USW_F32},
                             {.type = USW_I32, .out_type = USW_F64},
                             {.type = USW_F32, .decay = true},
                             {.type = USW_I8, .op = USW_MAX},
                             {.type = USW_BF16},
                             {.type = USW_F32},
                             {.type = USW_I64},
                             {.custom = MATRIX_2X2}};
    begin_group(all, "scan/wide");
    for (int i = 0; i < 4 * COUNT_OF(kinds); i++) {
        int64_t columns = 4 * SCAN_WALK_COLUMNS + 4 * (i % 5) + (i % 8 == 3);
        setting with = {
            .n = columns * (2 + i % 9), .live = (liveness)(i % 3), .skewed = i % 8 == 7};
        add_scan(all, (scan_case){with, kinds[i / 4], .exclusive = i % 2 == 0, .reverse = i % 4 < 2,
                                  .totals = TOTALS, .columns = columns});
    }
}

/* Columns that a GPU walks down for longer than one stretch of a float sum: few enough that they
 * come through shared memory, and more. */
static void add_long_columns(table *all)
{
    const algebra kinds[] = {{.type = USW_F32},
                             {.type = USW_U8},
                             {.type = USW_F64, .op = USW_MIN},
                             {.type = USW_F16},
                             {.type = USW_F32, .decay = true},
                             {.type = USW_BF16, .decay = true, .decay_type = USW_F32},
                             {.type = USW_BF16, .decay = true, .state_type = USW_F32},
                             {.type = USW_F16,
                              .decay = true,
                              .decay_type = USW_F32,
                              .decay_form = USW_DECAY_PER_COLUMN}};
    begin_group(all, "scan/long columns");
    for (int i = 0; i < 2 * COUNT_OF(kinds); i++) {
        int64_t length = SCAN_SERIAL_ROWS + SCAN_BUFFERED_LEAST_ROWS / 4 + i;
        int64_t columns = (i == 6 ? SCAN_WALK_COLUMNS : SCAN_BUFFERED_CHAINS) / 3 + 15;
        columns +=
            32 - columns % 16 + (i == 6); /* rows that are no whole vectors are not buffered */
        setting with = cut_into(USW_BY_ROWS, 3 * length * columns, EQUAL, length);
        with.live = (liveness)(i % 3);
        with.skewed = i % 5 == 3;
        with.in_place = i % 4 == 1;
        add_scan(all,
                 (scan_case){with, kinds[i / 2], .exclusive = i % 3 == 2, .reverse = i % 2,
                             .starts = (starts)(i / 3 % 3), .totals = TOTALS, .columns = columns});
    }
}

/* Enough rows of a recurrence for a GPU to give each a team, in whole steps and not. */
static void add_many_rows(table *all)
{
    const algebra kinds[] = {{.type = USW_F32, .decay = true},
                             {.type = USW_BF16, .decay = true},
                             {.type = USW_F32, .decay = true, .decay_form = USW_DECAY_CONSTANT}};
    begin_group(all, "scan/many rows");
    for (int i = 0; i < 4 * COUNT_OF(kinds); i++) {
        const int64_t lengths[] = {16, 136, 520, 8 * SCAN_ROW_THREADS, 64 * SCAN_ROW_THREADS + 8};
        int64_t length = lengths[i % 7 % 5], rows = SCAN_WALK_ROWS + i;
        setting with = cut_into(USW_BY_ROWS, rows * length, EQUAL, length);
        with.skewed = i % 5 == 3;
        with.in_place = i % 4 == 1;
        add_scan(all, (scan_case){with, kinds[i / 4], .exclusive = i % 3 == 2, .reverse = i % 2,
                                  .starts = (starts)(i % 3), .totals = TOTALS});
    }
}

/* The others go through a compiler on a GPU, which takes a while for each. */
static bool is_built_in(algebra of)
{
    return !of.decay && TYPES[of.out_type].is != COMPLEX &&
           (of.op == USW_SUM || of.op == USW_MIN || of.op == USW_MAX);
}

static void add_algebras(table *all)
{
    begin_group(all, "scan/types");
    for (usw_op op = USW_SUM; op <= USW_LOGSUMEXP + 1; op++)
        for (usw_type type = USW_BOOL; type <= USW_C128; type++)
            for (usw_type out = USW_BOOL; out <= USW_C128; out++) {
                bool decay = op > USW_LOGSUMEXP;
                algebra of = {.op = decay ? USW_SUM : op, type, out, decay};
                if (!is_allowed(of) || (all->on != ON_CPU && !is_built_in(of)))
                    continue;
                for (int form = 0; form < (type == out ? 3 : 1); form++) {
                    int turn = all->in_group;
                    scan_case each = {
                        .with = {.n = all->scan_items / 6}, of, turn % 2, turn % 5 < 2};
                    if (form == 1 || (type != out && turn % 3 == 0))
                        each.with =
                            cut_into(USW_BY_OFFSETS, each.with.n, ANY_SCALE, each.with.n / 2);
                    each.columns = form == 2 ? 5 : 0;
                    each.starts = turn % 7 < 2 ? ONE_INIT : NO_INIT;
                    each.totals = TOTALS;
                    add_scan(all, each);
                }
            }
}

/* The scan runs in another type than its output's. */
static void add_casts(table *all)
{
    begin_group(all, "scan/casts");
    for (usw_type state = USW_BOOL; state <= USW_C128; state++)
        for (usw_type out = USW_BOOL; out <= USW_C128; out++) {
            int turn = all->in_group;
            algebra of = {turn % 3 == 1 && TYPES[state].is != COMPLEX ? USW_MAX : USW_SUM, state,
                          state};
            if (out == state ||
                (TYPES[state].is == COMPLEX && (TYPES[out].is != COMPLEX || all->on != ON_CPU)))
                continue;
            of.out_type = out;
            of.state_type = state;
            int64_t n = all->scan_items / 6;
            scan_case each = {cut_into((usw_cut)(turn % 5), n, ANY_SCALE, n / 3), of, turn % 2,
                              turn % 7 < 2};
            each.with.in_place = turn % 4 == 0;
            each.columns = turn % 11 < 3 ? 5 : 0;
            each.starts = (starts)(turn / 3 % 3);
            each.totals = TOTALS;
            add_scan(all, each);
        }
}

/* Gates and state that are wider than the values, and decay that many values share. */
static void add_gates(table *all)
{
    const algebra kinds[] = {{.type = USW_BF16, .decay_type = USW_F32},
                             {.type = USW_F16, .state_type = USW_F32},
                             {.type = USW_F32, .decay_type = USW_BF16},
                             {.type = USW_F32},
                             {.type = USW_F32, .decay_type = USW_F64},
                             {.type = USW_I16, .out_type = USW_I32, .decay_type = USW_I64},
                             {.type = USW_C64, .decay_type = USW_F32},
                             {.out_type = USW_I64, .map = SQUARE_PLUS_INDEX, .decay_type = USW_I8}};
    enum { IN_F32 = 4, SHAPES = 5 };
    begin_group(all, "scan/gates");
    for (int i = 0; i < 4 * SHAPES * COUNT_OF(kinds); i++) {
        int kind = i % COUNT_OF(kinds), shape = i / COUNT_OF(kinds) % SHAPES;
        if (all->on != ON_CPU && kind >= IN_F32 && shape != 1 + kind % 2)
            continue;
        int64_t n = all->scan_items / 4, wide = (shape - 2) * (shape - 2) * SCAN_WALK_COLUMNS + 4;
        scan_case each = {cut_into(shape == 1 ? USW_BY_OFFSETS : USW_WHOLE,
                                   shape > 2 ? 11 * wide : n, ANY_SCALE, n / 3),
                          kinds[kind], i / 3 % 2, i % 7 < 3};
        each.of.decay = true;
        each.of.decay_form = (usw_decay_form)(i / COUNT_OF(kinds) / SHAPES);
        each.columns = shape > 2 ? wide : shape == 2 ? 3 + i % 5 * 70 : 0;
        each.with.skewed = i % 5 == 0;
        each.with.in_place = i % 3 == 0;
        each.starts = (starts)(i / 5 % 3);
        each.totals = TOTALS;
        add_scan(all, each);
    }
}

typedef enum { FLAT = 1, SEGMENTED = 2, COLUMNS = 4, OWN_KEYS = 8 } forms;

typedef struct {
    algebra of;
    unsigned on_gpu; /* compiling takes a while, so there only these forms are run */
} compiled_kind;

enum { COMPILED_KINDS = 17 };

/* One of each kind that a GPU compiles on first use. */
static compiled_kind compiled_kind_at(int64_t index)
{
    const compiled_kind kinds[COMPILED_KINDS] = {
        {{.custom = MATRIX_2X2}, FLAT | SEGMENTED | COLUMNS},
        {{.custom = SEALED_AFFINE}, FLAT | SEGMENTED},
        {{.custom = MATRIX_4X4}, SEGMENTED},
        {{.custom = SHORT_AFFINE}, FLAT},
        {{.custom = BYTE_AFFINE}, SEGMENTED},
        {{.custom = MATRIX_2X2, .map = MATRIX_OF_INDEX}, FLAT},
        {{.out_type = USW_I64, .map = SQUARE_PLUS_INDEX}, SEGMENTED},
        {{.type = USW_F32, .decay = true}, FLAT | SEGMENTED | COLUMNS},
        {{.type = USW_BF16, .decay = true}, FLAT},
        {{.op = USW_PRODUCT, USW_I8, USW_I32}, FLAT},
        {{.op = USW_PRODUCT, USW_C64}, SEGMENTED},
        {{.op = USW_SUM, USW_F32, USW_C128}, FLAT},
        {{.op = USW_AND, USW_U64}, FLAT},
        {{.op = USW_OR, USW_BOOL}, FLAT},
        {{.op = USW_XOR, USW_U16}, SEGMENTED},
        {{.op = USW_LOGSUMEXP, USW_F32}, SEGMENTED},
        {{.op = USW_SUM, USW_I32}, OWN_KEYS},
    };
    return kinds[index];
}

static void add_compiled(table *all)
{
    begin_group(all, "scan/compiled");
    /* Neighbours need different kernels, so cases that run side by side compile side by side. */
    for (int i = 0; i < 8; i++)
        for (int k = 0; k < COMPILED_KINDS; k++)
            for (unsigned form = FLAT; form <= OWN_KEYS; form *= 2) {
                compiled_kind kind = compiled_kind_at(k);
                if (all->on != ON_CPU && !(kind.on_gpu & form))
                    continue;
                usw_cut cut = form == FLAT        ? USW_WHOLE
                              : form == OWN_KEYS  ? USW_BY_KEYS
                              : form == SEGMENTED ? (usw_cut)(USW_BY_OFFSETS + (i + i / 4) % 4)
                                                  : (i < 4 ? USW_WHOLE : USW_BY_OFFSETS);
                int64_t n = all->scan_items / 8 + i;
                scan_case each = {.with = cut_into(cut, n, ANY_SCALE, n / 3), kind.of};
                each.with.own_equality = form == OWN_KEYS;
                each.with.skewed = i % 3 == 1;
                each.with.in_place = i % 3 == 2;
                each.with.live = i == 5 ? LIVE_SOME : ALL_LIVE;
                each.columns = form == COLUMNS ? 3 + 20 * (i % 3) : 0;
                each.exclusive = i % 2;
                each.reverse = i / 2 % 2;
                each.starts = (starts)(i % 3);
                each.totals = TOTALS;
                add_scan(all, each);
            }
}

void add_scans(table *all)
{
    add_compiled(all);
    add_flat(all);
    add_segment_shapes(all);
    add_fields(all);
    add_wide(all);
    add_long_columns(all);
    add_many_rows(all);
    add_algebras(all);
    add_casts(all);
    add_gates(all);
}

static algebra random_algebra(uint64_t *random, back_end on, bool compiled)
{
    if (!random_below(random, compiled ? 3 : 6))
        return compiled_kind_at(compiled ? random_below(random, COMPILED_KINDS) : 0).of;
    for (;;) {
        algebra of = random_built_in(random);
        of.decay = !random_below(random, 3);
        if (is_allowed(of) && (on == ON_CPU || is_built_in(of)))
            return of;
    }
}

void add_random_scans(table *all, int count, uint64_t seed, bool compiled)
{
    uint64_t *random = &seed;
    compiled |= all->on == ON_CPU;
    begin_group(all, "scan/random");
    for (int i = 0; i < count; i++) {
        scan_case each = {.with = random_setting(random, &all->scan, all->scan_items)};
        each.of = random_algebra(random, all->on, compiled);
        if (!random_below(random, 5)) {
            each.with.cut = USW_BY_KEYS;
            each.with.cut_type = (usw_type)(1 + random_below(random, USW_C128));
            each.with.damage = SOUND;
            bool few_kernels = all->on == ON_CPU || each.of.custom || each.of.out_type == USW_I64;
            each.with.own_equality = compiled && few_kernels && !random_below(random, 3);
        }
        each.exclusive = random_below(random, 2);
        each.reverse = !random_below(random, 3);
        each.over_keys = !random_below(random, 3);
        each.starts = (starts)random_below(random, 3);
        each.totals = random_below(random, 2) ? NO_TOTALS : (totals)(1 + random_below(random, 3));
        if (!random_below(random, 4))
            each.columns = 1 + random_below(random, random_below(random, 2) ? 8 : 300);
        add_scan(all, each);
    }
}
