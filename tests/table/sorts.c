/* Generated sorts. */
#include <string.h>

#include "cuda/segments/map.h"
#include "cuda/sort/partition/sampling.h"
#include "sort_keys.h"
#include "table.h"

typedef enum { NO_SPARES, SPARES_APART, SPARES_ARE_INPUTS, KEYS_SPARE_ONLY } spares;

typedef struct {
    setting with;
    usw_type type;
    key_pattern keys;
    size_t value_bytes;
    usw_type index_type;
    bool local_indices, no_keys_out, descending, nan_by_bits, nan_last, defeats_sampling;
    usw_bits bits;
    spares spares;
} sort_case;

typedef struct {
    void *in, *out, *spare;
} sorted_arrays;

static sorted_arrays make_arrays(trial *test, const sort_case *each, bool are_keys, int64_t n)
{
    array_form form = {.type = are_keys ? each->type : USW_NO_TYPE};
    form.bytes = are_keys ? 0 : each->value_bytes;
    bool wanted = !are_keys || !each->no_keys_out, in_place = wanted && each->with.in_place;
    bool in_is_spare = each->spares == SPARES_ARE_INPUTS && !in_place;
    sorted_arrays made = {0};
    form.name = are_keys ? "keys" : "values";
    form.role = in_place ? EXACT : in_is_spare ? JUNK : INPUT;
    made.in = new_array(test, form, n);
    form.name = are_keys ? "keys_out" : "values_out";
    form.role = EXACT;
    if (wanted)
        made.out = in_place ? made.in : new_array(test, form, n);
    form.name = are_keys ? "keys_spare" : "values_spare";
    form.role = JUNK;
    if (each->spares && (are_keys || each->spares != KEYS_SPARE_ONLY))
        made.spare = in_is_spare ? made.in : new_array(test, form, n);
    return made;
}

/* A value opens with its position, which makes a failure easy to read. */
static void fill_values(uint64_t *random, char *values, size_t bytes, int64_t n)
{
    for (int64_t i = 0; i < n; i++)
        for (size_t at = 0; at < bytes; at += 4) {
            uint64_t word = at ? next_random(random) : (uint64_t)i;
            memcpy(values + i * bytes + at, &word, bytes - at < 4 ? bytes - at : 4);
        }
}

/* Makes every key that a GPU may sample from a whole array very small, so that nearly all the
 * others fall into one bucket. */
static void defeat_sampling(const trial *test, void *keys, usw_type type, int64_t n)
{
    uint64_t seed = seed_of_keys(twin_of(test, keys));
    for (int sample = 0; sample < MOST_SMALL_SAMPLES && n <= SMALL_ROWS_ITEMS; sample++)
        set_bits(keys, TYPES[type].bytes, small_sample(seed, (int)n, MOST_SMALL_SAMPLES, sample),
                 (uint64_t)sample);
    for (int bits = 0; n > SMALL_ROWS_ITEMS && 1 << bits <= MOST_SAMPLES; bits++)
        for (int sample = 0; sample < 1 << bits; sample++)
            set_bits(keys, TYPES[type].bytes, sampled_item(seed, 0, n, bits, sample),
                     (uint64_t)sample);
}

static void run_sort(trial *test, const void *details)
{
    const sort_case *each = details;
    cut_arrays cut = make_cut(test, &each->with, INPUT);
    sorted_arrays keys = make_arrays(test, each, true, cut.n), values = {0};
    if (each->value_bytes)
        values = make_arrays(test, each, false, cut.n);
    array_form indices = {.name = "indices_out", EXACT, each->index_type};
    usw_sort_args args = {.keys = keys.in,
                          .keys_out = keys.out,
                          .keys_spare = keys.spare,
                          .n = cut.n,
                          .key_type = each->type,
                          .values = values.in,
                          .values_out = values.out,
                          .values_spare = values.spare,
                          .value_bytes = each->value_bytes,
                          .indices_out = each->index_type ? new_array(test, indices, cut.n) : NULL,
                          .index_type = each->index_type,
                          .local_indices = each->local_indices,
                          .descending = each->descending,
                          .nan_by_bits = each->nan_by_bits,
                          .nan_last = each->nan_last,
                          .bits = each->bits,
                          .segments = cut.segments,
                          .live = cut.live};
    for (int round = 0; round <= each->with.replayed; round++) {
        if (round)
            change_cut(test, &each->with, &cut);
        fill_sort_keys(&test->random, keys.in, each->type, each->keys, cut.n);
        if (each->defeats_sampling)
            defeat_sampling(test, keys.in, each->type, cut.n);
        if (values.in)
            fill_values(&test->random, values.in, each->value_bytes, cut.n);
        check_call(test, (any_call){.sort = &args});
    }
}

static void add_sort(table *all, sort_case each)
{
    static const char *const spare_names[] = {"", "apart", "inputs", "keys_only"};
    each.type = each.type ? each.type : USW_U32;
    test_case *added = add_case(all, run_sort, &each, sizeof each);
    describe(added, "key=%s pattern=%s value_bytes=%zu", TYPES[each.type].name,
             KEY_PATTERN_NAMES[each.keys], each.value_bytes);
    describe_setting(added, &each.with);
    if (each.index_type)
        describe(added, "indices=%s", TYPES[each.index_type].name);
    if (each.bits.given)
        describe(added, "bits=%d..%d", each.bits.begin, each.bits.end);
    if (each.spares)
        describe(added, "spares=%s", spare_names[each.spares]);
    DESCRIBE_FLAG(added, each, local_indices);
    DESCRIBE_FLAG(added, each, no_keys_out);
    DESCRIBE_FLAG(added, each, descending);
    DESCRIBE_FLAG(added, each, nan_by_bits);
    DESCRIBE_FLAG(added, each, nan_last);
    DESCRIBE_FLAG(added, each, defeats_sampling);
}

static setting by_offsets(int64_t n, length_mix mix, int64_t length)
{
    return (setting){.n = n, .cut = USW_BY_OFFSETS, .mix = mix, .length = length};
}

/* Segments of every size class that fits, in one call. */
static setting all_classes(const table *all)
{
    return by_offsets(all->sort_items, ANY_SCALE, all->sort_items / 2);
}

static void add_thresholds(table *all)
{
    begin_group(all, "sort/sizes");
    for (int64_t n = 0; n <= 3; n++)
        add_sort(all, (sort_case){.with = {.n = n}, .value_bytes = 4});
    for (int i = 0; i < all->sort.count; i++) {
        int64_t length = all->sort.at[i], some = all->sort_items / 4;
        bool cheap = length <= all->sort_items;
        for (int64_t n = length - 1; n <= length + 1; n++) {
            setting rows = {.n = some, .cut = USW_BY_ROWS, .length = n};
            add_sort(all, (sort_case){.with = by_offsets(rows.n + n, EQUAL, n), .value_bytes = 4});
            add_sort(all, (sort_case){.with = {.n = n, .in_place = true}, USW_F64, NORMAL});
            if (cheap)
                add_sort(all, (sort_case){.with = rows, USW_F32, SPECIAL, .index_type = USW_I32});
        }
        setting around = by_offsets(some + (cheap ? 6 : 2) * length, AROUND, length);
        add_sort(all, (sort_case){.with = around, USW_I64, EXTREMES, .value_bytes = 8});
    }
}

/* Where a GPU stops checking segments in one block, with each type of index. */
static void add_few_segments(table *all)
{
    begin_group(all, "sort/few");
    for (int i = 0; i < 48; i++) {
        int step = i % 3 - 1;
        const setting shapes[] = {by_offsets(SHORT_SEGMENT + step, UP_TO, 1 + i),
                                  by_offsets(FEW_OFFSETS + step, EQUAL, 1),
                                  by_offsets(3 * (FEW_OFFSETS + step), EQUAL, 3),
                                  by_offsets((1 << SMALL_SORT_BITS) + step, UP_TO, 200)};
        setting with = shapes[i / 12];
        with.cut = i < 24 ? USW_BY_OFFSETS : USW_BY_RANGES;
        with.cut_type = (usw_type)(USW_I32 + i % 4);
        with.live = i < 12 ? (liveness)(i % 6) : ALL_LIVE;
        with.margins = i < 12 && i % 5 < 2;
        add_sort(all, (sort_case){.with = with, i % 5 ? USW_U32 : USW_F64, .value_bytes = 4});
    }
}

static void add_shapes(table *all)
{
    int64_t n = all->sort_items;
    const setting shapes[] = {by_offsets(n, EQUAL, 1),      by_offsets(n, EQUAL, 2),
                              by_offsets(n, EQUAL, 100),    by_offsets(n, EQUAL, 1000),
                              by_offsets(n, UP_TO, 1),      by_offsets(n, UP_TO, 64),
                              by_offsets(n, UP_TO, 2000),   by_offsets(n, PARETO, 0),
                              by_offsets(n, LOGNORMAL, 0),  by_offsets(n, EMPTY_RUNS, n),
                              by_offsets(0, EMPTY_RUNS, n), by_offsets(n, ONE_GIANT, 3),
                              by_offsets(n, EQUAL, n),      all_classes(all)};
    begin_group(all, "sort/shapes");
    for (int i = 0; i < COUNT_OF(shapes); i++) {
        setting with = shapes[i];
        add_sort(all, (sort_case){.with = with, .value_bytes = 4});
        with.margins = with.in_place = true;
        with.cut_type = (usw_type)(USW_I32 + i % 4);
        add_sort(all, (sort_case){.with = with, USW_U64, FEW, .value_bytes = 4});
        with.cut = USW_BY_RANGES;
        with.in_place = i % 2;
        add_sort(all, (sort_case){.with = with, USW_F32, NORMAL, .value_bytes = 8});
    }
}

/* Each pattern meets each method: short segments, those that fill a tile, and long ones. */
static void add_patterns(table *all)
{
    static const usw_type types[] = {USW_U32, USW_F32, USW_I64, USW_F64};
    begin_group(all, "sort/keys");
    for (key_pattern keys = 0; keys < KEY_PATTERNS; keys++) {
        for (int i = 0; i < all->sort.count; i++) {
            int64_t length = all->sort.at[i] + (i == all->sort.count - 1);
            int64_t n = length > all->sort_items / 8 ? length : all->sort_items / 8;
            if (length > 8 * all->sort_items && keys % 4 != 1)
                continue;
            add_sort(all, (sort_case){.with = by_offsets(n, EQUAL, length),
                                      types[(keys + i) % 4],
                                      keys,
                                      .value_bytes = 4,
                                      .descending = (keys + i) % 3 == 0});
        }
        add_sort(all, (sort_case){.with = by_offsets(LIGHT_TILE * ONE_WAVE_TILES, ANY_SCALE,
                                                     LIGHT_TILE * ONE_WAVE_TILES / 2),
                                  types[keys % 2],
                                  keys,
                                  .index_type = USW_I64});
        for (int t = 0; t < 3; t++)
            add_sort(all,
                     (sort_case){.with = t % 2 ? (setting){.n = all->sort_items} : all_classes(all),
                                 types[(t + keys % 2) % 4],
                                 keys,
                                 .value_bytes = 4});
    }
}

static void add_key_types(table *all)
{
    begin_group(all, "sort/types");
    setting with = all_classes(all);
    with.n /= 2;
    for (usw_type type = USW_BOOL; type <= USW_F64; type++) {
        int width = 8 * (int)TYPES[type].bytes;
        const usw_bits ranges[] = {usw_bit_range(0, width), usw_bit_range(3, width - 2),
                                   usw_bit_range(width - 1, width), usw_bit_range(0, 5),
                                   usw_bit_range(width, width)};
        for (int down = 0; down < 2; down++) {
            sort_case each = {.with = with, type, UNIFORM, .descending = down};
            add_sort(all, each);
            each.value_bytes = 4;
            each.keys = SPECIAL;
            add_sort(all, each);
            each.nan_by_bits = true;
            if (TYPES[type].is == REAL)
                add_sort(all, each);
            each.nan_by_bits = false;
            each.nan_last = true;
            if (TYPES[type].is == REAL)
                add_sort(all, each);
            each.nan_last = false;
            each.bits = ranges[(2 * type + down) % COUNT_OF(ranges)];
            add_sort(all, each);
            each.keys = INNER_BITS;
            each.bits = ranges[1];
            each.value_bytes = (type + down) % 3 ? 4 : 0;
            add_sort(all, each);
        }
    }
}

static void add_outputs(table *all)
{
    static const size_t value_sizes[] = {1, 2, 3, 8, 12, 16, 40, 257};
    static const usw_type index_types[] = {USW_I32, USW_U32, USW_I64};
    begin_group(all, "sort/outputs");
    for (int in_place = 0; in_place < 2; in_place++) {
        setting with = all_classes(all);
        with.in_place = in_place;
        with.margins = true;
        for (int i = 0; i < COUNT_OF(value_sizes); i++) {
            with.skewed = (i + in_place) % 2;
            add_sort(all, (sort_case){.with = with, .value_bytes = value_sizes[i]});
        }
        for (int i = 0; i < 6; i++)
            add_sort(all, (sort_case){.with = with,
                                      i % 2 ? USW_F32 : USW_U64,
                                      i < 3 ? FEW : NORMAL,
                                      .value_bytes = i % 3 ? 0 : 4,
                                      .index_type = index_types[i / 2],
                                      .local_indices = i % 2 != in_place,
                                      .no_keys_out = i > 1});
        add_sort(all, (sort_case){.with = with, .value_bytes = 4, .no_keys_out = true});
        with.callers_scratch = true;
        for (spares mode = NO_SPARES; mode <= KEYS_SPARE_ONLY; mode++)
            for (int whole = 0; whole < 2; whole++) {
                with.cut = whole ? USW_WHOLE : USW_BY_OFFSETS;
                with.replayed = mode == SPARES_ARE_INPUTS;
                add_sort(all, (sort_case){.with = with, .value_bytes = 4, .spares = mode});
            }
    }
}

static void add_defeated_sampling(table *all)
{
    static const int64_t sizes[] = {SMALL_ROWS_ITEMS, SMALL_ROWS_ITEMS + 9,
                                    (LOCAL_TILES + 9) * FULL_TILE};
    static const size_t value_sizes[] = {4, 0, 12, 8};
    begin_group(all, "sort/defeated");
    for (int i = 0; i < 24 && all->on != ON_CPU; i++) {
        sort_case each = {{.n = sizes[i % 3], .in_place = i % 5 < 2},
                          i % 2 ? USW_U64 : USW_U32,
                          i % 7 ? UNIFORM : FEW,
                          value_sizes[i / 6],
                          .defeats_sampling = true};
        each.index_type = i % 4 == 2 ? USW_I64 : USW_NO_TYPE;
        each.no_keys_out = i % 8 == 2;
        each.spares = (spares)(i / 2 % 4);
        add_sort(all, each);
    }
}

/* Few bits in long segments, which a GPU sorts by radix passes. The last may not be able to write
 * the output. */
static void add_few_bits(table *all)
{
    static const usw_type types[] = {USW_U8, USW_I16, USW_BF16, USW_U32, USW_F32, USW_I64, USW_F64};
    static const size_t value_sizes[] = {0, 4, 8, 4, 1, 6, 12, 0, 2};
    static const key_pattern patterns[] = {UNIFORM, SPECIAL, FEW, UNIFORM};
    begin_group(all, "sort/digits");
    for (int i = 0; i < 90; i++) {
        int64_t n = i % 5 ? all->sort_items / (1 + i % 3) : FULL_TILE * LOCAL_TILES + 1;
        int64_t length = (2 + i % 13) * (i % 4 ? FULL_TILE : LIGHT_TILE) + i % 3 - 1;
        sort_case each = {.with = {.n = n,
                                   i % 2   ? USW_BY_ROWS
                                   : i % 6 ? USW_WHOLE
                                           : USW_BY_OFFSETS,
                                   ANY_SCALE,
                                   length},
                          types[i % COUNT_OF(types)],
                          patterns[i / 2 % COUNT_OF(patterns)],
                          value_sizes[i % COUNT_OF(value_sizes)],
                          i % 11 < 3 ? (usw_type)(USW_I32 + i % 11) : USW_NO_TYPE,
                          .descending = i % 8 > 4,
                          .spares = (spares)(i / 3 % 4)};
        int width = 8 * (int)TYPES[each.type].bytes, bits = i % (BUCKET_BITS * (i % 5 ? 2 : 4) + 1);
        int begin = i % 3 * (width - bits) / 2;
        if (bits < width && (width > 16 || i % 2))
            each.bits = usw_bit_range(begin, begin + bits);
        each.local_indices = each.index_type && i % 4 == 1;
        each.no_keys_out = each.index_type && i % 3 == 0;
        each.with.in_place = i % 17 < 6;
        each.with.skewed = each.with.callers_scratch = i % 19 < 5;
        each.with.live = i % 10 < 2 ? LIVE_SOME : ALL_LIVE;
        each.with.replayed = i % 20 < 2;
        add_sort(all, each);
    }
}

/* Keys alone in segments so short that a GPU sorts them in the registers of one to eight lanes. */
static void add_short_segments(table *all)
{
    static const usw_type types[] = {USW_U32, USW_F32, USW_I16, USW_I32, USW_U8};
    static const usw_cut cuts[] = {USW_BY_OFFSETS, USW_BY_ROWS, USW_BY_RANGES};
    begin_group(all, "sort/short");
    for (int i = 0; i < 45; i++) {
        setting with = by_offsets(all->sort_items / (i % 4 ? 1 : 8), i < 15 ? EQUAL : UP_TO,
                                  (8 << i / 3 % 5) + i % 3 - 1);
        with.cut = cuts[i / 15];
        with.in_place = i % 2;
        with.live = i % 7 ? ALL_LIVE : LIVE_SOME;
        add_sort(all, (sort_case){.with = with,
                                  types[i % 5],
                                  i % 4 == 1   ? EXTREMES
                                  : i % 5 == 1 ? NORMAL
                                               : UNIFORM,
                                  .descending = i % 8 > 4});
        with.cut = USW_BY_OFFSETS;
        add_sort(all, (sort_case){.with = with, USW_U32, INNER_BITS, .bits = usw_bit_range(3, 30)});
    }
}

static void add_changing_data(table *all)
{
    begin_group(all, "sort/live");
    for (usw_cut cut = USW_WHOLE; cut <= USW_BY_ROWS; cut++)
        for (liveness live = ALL_LIVE; live <= LIVE_PAST_N; live++) {
            setting with = all_classes(all);
            with.n /= 2;
            with.length = live % 2 ? with.n / 3 : 50;
            with.cut = cut;
            with.live = live;
            with.replayed = live <= LIVE_SOME;
            add_sort(all, (sort_case){.with = with, .value_bytes = 4});
        }
    begin_group(all, "sort/replay");
    const int64_t counts[] = {501, 65536, all->on == ON_GPU ? 1 << 24 : 1 << 17};
    for (int i = 0; i < COUNT_OF(counts) - (all->on == ON_SIMULATOR); i++) {
        int64_t length = i ? 1 : 20;
        setting with = by_offsets(counts[i] * length, EQUAL, length);
        with.replayed = true;
        add_sort(all, (sort_case){.with = with, .value_bytes = 4});
    }
    begin_group(all, "sort/faults");
    for (int i = 0; i < 54; i++) {
        setting with = i < 24 ? by_offsets(all->sort_items, UP_TO, i < 12 ? 3 : all->sort_items / 4)
                              : by_offsets(i < 30 ? 2 * COUNTED_ITEMS : COUNTED_ITEMS, UP_TO, 9);
        with.cut = i % 2 ? USW_BY_RANGES : USW_BY_OFFSETS;
        with.damage = (damage)(1 + i % 3);
        with.cut_type = (usw_type)(USW_I32 + i / 6 % 4);
        with.in_place = i % 4 < 2;
        add_sort(all, (sort_case){.with = with, .value_bytes = 4, .index_type = USW_I32});
    }
}

void add_sorts(table *all)
{
    add_thresholds(all);
    add_few_segments(all);
    add_shapes(all);
    add_patterns(all);
    add_key_types(all);
    add_outputs(all);
    add_defeated_sampling(all);
    add_few_bits(all);
    add_short_segments(all);
    add_changing_data(all);
}

void add_random_sorts(table *all, int count, uint64_t seed)
{
    static const size_t value_sizes[] = {0, 0, 4, 4, 4, 8, 1, 2, 6, 12, 16, 40};
    static const usw_type index_types[] = {0, 0, 0, USW_I32, USW_U32, USW_I64};
    uint64_t *random = &seed;
    begin_group(all, "sort/random");
    for (int i = 0; i < count; i++) {
        int64_t most = all->sort_items * (i % 16 ? 1 : 8);
        sort_case each = {.with = random_setting(random, &all->sort, most)};
        each.type = (usw_type)(USW_I8 + random_below(random, USW_F64 - USW_I8 + 1));
        each.keys = (key_pattern)random_below(random, KEY_PATTERNS);
        each.value_bytes = PICK(random, value_sizes);
        each.index_type = PICK(random, index_types);
        each.local_indices = each.index_type && random_below(random, 2);
        each.no_keys_out = (each.index_type || each.value_bytes) && !random_below(random, 3);
        each.descending = random_below(random, 2);
        each.nan_by_bits = !random_below(random, 3);
        each.spares = random_below(random, 2) ? NO_SPARES : (spares)random_below(random, 4);
        int end = (int)random_below(random, 8 * (int64_t)TYPES[each.type].bytes + 1);
        if (!random_below(random, 4))
            each.bits = usw_bit_range((int)random_below(random, end + 1), end);
        add_sort(all, each);
    }
}
