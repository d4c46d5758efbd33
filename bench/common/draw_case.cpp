/* Random cases that the library must accept. */
#include <upsweep/math.h>

#include "cases.h"
#include "dice.h"

enum { MOST_REPLAYED_VALUES = 1 << 23 };

static int64_t draw_length(length_law law, double mean, int64_t i)
{
    double unit = random_unit(10, i);
    switch (law) {
    case UNIFORM_LENGTHS: return (int64_t)(unit * (2 * mean + 1));
    case EXPONENTIAL: return llround(-mean * log(unit));
    case LOGNORMAL: return llround(mean * exp(1.2 * random_normal(11, i) - 0.72));
    case PARETO: return 1 + (int64_t)fmin(mean / 8 * pow(unit, -1 / 1.1), INT32_MAX);
    default: return unit < 0.1 ? (int64_t)(200 * unit * mean) : 0;
    }
}

shape_recipe recipe_of(const cut_spec &spec)
{
    if (spec.law == EQUAL_LENGTHS)
        return equal_rows(spec.mean, spec.n);
    return {"", spec.n, 0, [=](int64_t i) { return draw_length(spec.law, (double)spec.mean, i); }};
}

static usw_type draw_type(dice &roll, usw_type first, usw_type last)
{
    return (usw_type)(first + roll.below(last - first + 1));
}

static int64_t draw_size(dice &roll, const case_range &range)
{
    return roll.log_uniform(range.least_values, range.most_values);
}

static int draw_skew(dice &roll)
{
    return roll.percent(30) ? 1 + roll.below(7) : 0;
}

static route draw_route(dice &roll)
{
    return roll.percent(85) ? THROUGH_C : roll.one_of({THROUGH_CUB, THROUGH_MUDA});
}

/* The wrappers take no `live`, and are instantiated for `int` offsets and keys. */
static void draw_cut(dice &roll, cut_spec &spec, int64_t n, usw_cut cut, route through)
{
    spec.cut = cut;
    if (cut != USW_WHOLE && cut != USW_BY_ROWS)
        spec.law = (length_law)roll.below(LAWS);
    /* Most real segments are short, however long the array. */
    int64_t longest = roll.percent(50) ? usw_min(n, 5000) : n;
    spec.mean = cut == USW_WHOLE ? n : roll.log_uniform(2, longest);
    spec.n = spec.law == EQUAL_LENGTHS ? usw_round_down(n, spec.mean) : n;
    spec.shuffled = cut == USW_BY_RANGES && roll.percent(50);
    spec.gaps = cut == USW_BY_RANGES && roll.percent(40);
    spec.type = USW_I32;
    if (through != THROUGH_C)
        return;
    if (roll.percent(50))
        spec.type = cut == USW_BY_KEYS ? draw_type(roll, USW_I8, USW_F64)
                                       : draw_type(roll, USW_I32, USW_U64);
    if (roll.percent(10))
        spec.live = usw_div_ceil(spec.n * (10 + roll.below(90)), 100);
}

static void draw_manner(dice &roll, call_spec &spec, int64_t columns = 1)
{
    spec.in_skew = draw_skew(roll);
    spec.out_skew = draw_skew(roll);
    spec.callers_scratch = spec.through == THROUGH_C && roll.percent(25);
    spec.replayed = roll.percent(50) && spec.n * columns <= MOST_REPLAYED_VALUES;
}

/* Only conversions that keep every sum exact, so that results can be compared for equality. */
static usw_type draw_wider(dice &roll, usw_type type)
{
    std::vector<usw_type> wider;
    for (usw_type to : {USW_I16, USW_I32, USW_U32, USW_I64, USW_U64, USW_F32, USW_F64}) {
        bool exact = is_float(to)
                         ? is_float(type) || (to == USW_F64 && bytes_of(type) <= 2)
                         : !is_float(type) && (is_signed_integer(to) || !is_signed_integer(type));
        if (exact && bytes_of(to) > bytes_of(type))
            wider.push_back(to);
    }
    return wider.empty() ? type : wider[roll.below((int)wider.size())];
}

/* Complex types and decay are rare, as NVRTC takes a second over each. */
static void draw_arithmetic(dice &roll, const case_range &range, scan_spec &spec)
{
    if (spec.decay) {
        spec.in_type = draw_type(roll, USW_F16, USW_F64);
    } else if (roll.percent(2)) {
        spec.in_type = draw_type(roll, USW_C64, USW_C128);
    } else {
        spec.in_type = roll.percent(40) ? roll.one_of({USW_I32, USW_I64, USW_F32, USW_F64})
                                        : draw_type(roll, USW_BOOL, USW_F64);
        spec.op =
            roll.percent(70) ? USW_SUM : range.other_ops[roll.below((int)range.other_ops.size())];
    }
    spec.out_type = roll.percent(25) ? draw_wider(roll, spec.in_type) : spec.in_type;
}

static void draw_any_scan(dice &roll, const case_range &range, scan_spec &spec)
{
    spec.decay = roll.percent(3);
    draw_arithmetic(roll, range, spec);
    usw_cut cut = (usw_cut)roll.below(USW_BY_KEYS + 1);
    int64_t values = draw_size(roll, range);
    if (cut != USW_BY_KEYS && cut != USW_BY_RANGES) {
        if (roll.percent(25))
            spec.columns = roll.log_uniform(2, values / 2);
        spec.inits = roll.percent(20);
        spec.totals = roll.percent(35);
        spec.totals_alone = spec.totals && roll.percent(50);
    }
    draw_cut(roll, spec, values / spec.columns, cut, THROUGH_C);
    spec.reverse = roll.percent(20);
    /* The check knows no identity but 0. */
    spec.init = !spec.inits && (roll.percent(10) || (spec.exclusive && spec.op != USW_SUM));
    spec.in_place = spec.in_type == spec.out_type && !spec.totals_alone && roll.percent(20);
}

static scan_spec draw_scan(dice &roll, const case_range &range)
{
    scan_spec spec = {};
    spec.through = draw_route(roll);
    spec.exclusive = roll.percent(40);
    if (spec.through != THROUGH_C) {
        spec.in_type = spec.out_type = roll.one_of({USW_I32, USW_I64, USW_F32, USW_F64});
        spec.in_place = roll.percent(20);
        usw_cut cut = roll.one_of({USW_WHOLE, USW_BY_KEYS});
        draw_cut(roll, spec, draw_size(roll, range), cut, spec.through);
    } else if (roll.percent(10)) {
        spec.as_offsets = spec.exclusive = true;
        spec.tallies = roll.percent(40);
        spec.in_type = draw_type(roll, USW_BOOL, USW_U64);
        spec.out_type = draw_type(roll, bytes_of(spec.in_type) == 8 ? USW_I64 : USW_I32, USW_U64);
        draw_cut(roll, spec, draw_size(roll, range), USW_WHOLE, THROUGH_C);
    } else {
        draw_any_scan(roll, range, spec);
    }
    draw_manner(roll, spec, spec.columns);
    if (spec.in_place)
        spec.out_skew = spec.in_skew;
    return spec;
}

static reduce_spec draw_reduce(dice &roll, const case_range &range)
{
    reduce_spec spec = {};
    spec.through = draw_route(roll);
    spec.totals = spec.totals_alone = true;
    usw_cut cut = (usw_cut)roll.below(USW_BY_KEYS);
    int64_t values = draw_size(roll, range);
    if (spec.through == THROUGH_C) {
        draw_arithmetic(roll, range, spec);
        if (cut != USW_BY_RANGES && roll.percent(20))
            spec.columns = roll.log_uniform(2, values / 2);
        if (spec.op != USW_SUM && roll.percent(40))
            spec.index_type = roll.one_of({USW_I32, USW_I64});
        spec.init = !spec.index_type && roll.percent(10);
    } else {
        spec.in_type = spec.out_type = USW_F32;
        cut = roll.one_of({USW_WHOLE, USW_BY_OFFSETS});
    }
    draw_cut(roll, spec, values / spec.columns, cut, spec.through);
    draw_manner(roll, spec, spec.columns);
    return spec;
}

static select_spec draw_select(dice &roll, const case_range &range)
{
    select_spec spec = {};
    spec.through = draw_route(roll);
    spec.item_bytes = roll.one_of({4, 4, 8});
    spec.flag_type = USW_BOOL;
    spec.index_type = roll.one_of({USW_I32, USW_I64});
    usw_cut cut = USW_WHOLE;
    if (spec.through == THROUGH_C && roll.percent(40)) {
        spec.item_bytes = roll.percent(50) ? roll.one_of({1, 2, 12, 16}) : 1 + roll.below(40);
        spec.flag_type = roll.one_of({USW_BOOL, USW_U8, USW_I32, USW_F32});
        spec.indices = roll.percent(30);
        spec.rejected = roll.percent(20);
        cut = roll.one_of({USW_WHOLE, USW_BY_OFFSETS, USW_BY_ROWS});
    }
    draw_cut(roll, spec, draw_size(roll, range), cut, spec.through);
    spec.kept_percent = roll.percent(30) ? roll.one_of({1, 5, 95, 100}) : roll.below(101);
    spec.streak = roll.percent(30) ? roll.log_uniform(2, spec.n / 4 + 2) : 1;
    draw_manner(roll, spec);
    return spec;
}

static runs_spec draw_runs(dice &roll, const case_range &range)
{
    enum { UNIQUE, ENCODE, BY_KEY, ANY };
    runs_spec spec = {};
    spec.through = draw_route(roll);
    int form = roll.below(spec.through == THROUGH_C ? ANY + 1 : ANY);
    draw_cut(roll, spec, draw_size(roll, range), USW_BY_KEYS, spec.through);
    spec.index_type = USW_I32;
    spec.lengths = form == ENCODE;
    spec.value_type = form == BY_KEY ? USW_F32 : USW_NO_TYPE;
    if (form == ANY) {
        spec.index_type = roll.one_of({USW_I32, USW_I64});
        spec.offsets = roll.percent(60);
        spec.lengths = roll.percent(30);
        spec.value_type = roll.one_of({USW_NO_TYPE, USW_I32, USW_I64, USW_BF16, USW_F64});
    }
    draw_manner(roll, spec);
    return spec;
}

static void draw_kind(dice &roll, keys_spec &spec, int normal_percent)
{
    spec.kind = is_float(spec.key_type) && roll.percent(normal_percent)
                    ? NORMAL
                    : (key_kind)roll.below(KEY_KINDS);
    if ((spec.kind == NORMAL && !is_float(spec.key_type)) ||
        (spec.kind == TWENTY_BITS && bytes_of(spec.key_type) < 4))
        spec.kind = UNIFORM;
}

/* Programs give these with the bits that they use, or with no range, and mostly with 32-bit values.
 */
static void draw_workload(dice &roll, sort_spec &spec)
{
    spec.source = (workload)(1 + roll.below(WORKLOADS - 1));
    bool is_wide = spec.source == SPLATS || spec.source == MATRIX_ENTRIES ||
                   (spec.source != EXPERTS && roll.percent(40));
    const int used_bits[WORKLOADS] = {0, 45, 24, 4 + roll.below(6), is_wide ? 63 : 30, 53};
    spec.key_type = is_wide ? USW_I64 : USW_U32;
    if (spec.source == EXPERTS || roll.percent(70))
        spec.bits = usw_bit_range(0, used_bits[spec.source]);
    spec.value_bytes = roll.percent(80) ? 4 : 0;
}

static void draw_sorted_arrays(dice &roll, sort_spec &spec)
{
    spec.key_type = roll.percent(40) ? roll.one_of({USW_U32, USW_F32, USW_I64})
                                     : draw_type(roll, USW_I8, USW_F64);
    if (roll.percent(50))
        spec.value_bytes = roll.percent(50) ? roll.one_of({4, 8}) : 1 + roll.below(40);
    if (roll.percent(spec.value_bytes ? 10 : 45)) {
        spec.index_type = roll.one_of({USW_I32, USW_U32, USW_I64});
        spec.local_indices = roll.percent(50);
        spec.no_keys_out = roll.percent(40);
    }
}

static void draw_any_sort(dice &roll, sort_spec &spec)
{
    if (spec.through == THROUGH_C) {
        draw_sorted_arrays(roll, spec);
    } else {
        spec.key_type = roll.one_of({USW_U32, USW_F32, USW_I64});
        spec.value_bytes = roll.one_of({0, 4, 8});
    }
    draw_kind(roll, spec, 30);
    spec.descending = roll.percent(35);
    if (roll.percent(15)) {
        int bits = 8 * bytes_of(spec.key_type), begin = roll.percent(50) ? 0 : roll.below(bits);
        spec.bits = usw_bit_range(begin, begin + 1 + roll.below(bits - begin));
    }
}

static sort_spec draw_sort(dice &roll, const case_range &range)
{
    sort_spec spec = {};
    spec.through = draw_route(roll);
    usw_cut cut = spec.through == THROUGH_C
                      ? (usw_cut)roll.below(USW_BY_KEYS)
                      : roll.one_of({USW_WHOLE, USW_BY_OFFSETS, USW_BY_RANGES});
    if (roll.percent(25)) {
        draw_workload(roll, spec);
        cut = roll.percent(70) ? USW_WHOLE : cut;
    } else {
        draw_any_sort(roll, spec);
    }
    draw_cut(roll, spec, draw_size(roll, range), cut, spec.through);
    draw_manner(roll, spec);
    return spec;
}

static top_k_spec draw_top_k(dice &roll, const case_range &range)
{
    enum { USUAL_K = 256, MOST_K = 10000 };
    top_k_spec spec = {};
    spec.key_type = roll.percent(70) ? USW_F32 : draw_type(roll, USW_I8, USW_F64);
    draw_kind(roll, spec, 50);
    usw_cut cut = roll.percent(60) ? USW_BY_ROWS : (usw_cut)roll.below(USW_BY_KEYS);
    draw_cut(roll, spec, draw_size(roll, range), cut, THROUGH_C);
    spec.k = roll.log_uniform(1, usw_min(spec.mean, roll.percent(70) ? USUAL_K : MOST_K));
    spec.descending = roll.percent(80);
    spec.index_type = roll.one_of({USW_I32, USW_I64});
    spec.local_indices = roll.percent(70);
    draw_manner(roll, spec);
    return spec;
}

any_spec draw_case(uint64_t seed, int64_t number, const case_range &range)
{
    dice roll = {0, random_bits(seed, number)};
    switch (number % 10) {
    case 6: return draw_reduce(roll, range);
    case 7: return draw_select(roll, range);
    case 8: return draw_runs(roll, range);
    case 9: return draw_top_k(roll, range);
    default: return number % 2 ? any_spec(draw_sort(roll, range)) : draw_scan(roll, range);
    }
}
