/* Scans against a plain loop, OpenMP's inscan and oneTBB. */
#include <cmath>
#include <type_traits>

#include "scan_peers.h"

enum { FORM_ITEMS = 1 << 22 };

USW_OPERATOR(compose, (struct { float scale, shift; }),
             (out->scale = a->scale * b->scale; out->shift = a->shift * b->scale + b->shift;));

static std::string size_name(int64_t n)
{
    return n & (n - 1) ? std::to_string(n) : "2^" + std::to_string(__builtin_ctzll(n));
}

template <class T> static void bench_sums(const char *type_name, usw_type type)
{
    for (int64_t n : {1 << 10, 1 << 12, 1 << 14, 50001, 1 << 16, 1 << 18, 700001, 1 << 20, 1 << 22,
                      10000019, 1 << 26}) {
        std::string group = n <= 1 << 20 ? "cached/" : n < 1 << 26 ? "middle/" : "large/";
        std::string name = group + type_name + "/" + size_name(n);
        if (!bench_wants(name))
            continue;
        std::vector<T> in = small_numbers<T>(n), out(n), theirs(n);
        usw_scan_args args = {.in = in.data(), .out = out.data(), .n = n, .type = type};
        race(
            name, [&] { MUST(usw_scan(bench.queue, &args)); }, n * sizeof(T),
            sum_peers(in.data(), theirs.data(), n), [&] { return out == theirs; });
    }
}

template <class T> static void keyed_loop(const int32_t *keys, const T *in, T *out, int64_t n)
{
    T sum = 0;
    for (int64_t i = 0; i < n; i++)
        out[i] = sum = i > 0 && keys[i] == keys[i - 1] ? sum + in[i] : in[i];
}

/* The loops get all the threads, and are told where to split the keys. */
template <class T>
static void bench_segments(const char *type_name, usw_type type, const shape_recipe &shape)
{
    std::string suffix = std::string(type_name) + "/" + shape.name;
    if (!bench_wants("segmented/" + suffix) && !bench_wants("keyed/" + suffix))
        return;
    int64_t n = shape.n;
    std::vector<int32_t> offsets = offsets_of(shape), keys(n);
    int64_t count = (int64_t)offsets.size() - 1;
    for (int64_t segment = 0; segment < count; segment++)
        std::fill(keys.begin() + offsets[segment], keys.begin() + offsets[segment + 1], segment);
    std::vector<T> in = small_numbers<T>(n), out(n), theirs(n);
    usw_scan_args args = {.in = in.data(), .out = out.data(), .n = n, .type = type};
    auto ours = [&] { MUST(usw_scan(bench.queue, &args)); };
    auto check = [&] { return out == theirs; };

    auto by_offsets = [&](int64_t first, int64_t last) {
        for (const int32_t *at = &offsets[first], *end = &offsets[last]; at < end; at++)
            plain_sums(&in[at[0]], &theirs[at[0]], at[1] - at[0]);
    };
    args.segments = usw_by_offsets(offsets.data(), USW_I32, count);
    if (bench_wants("segmented/" + suffix))
        race("segmented/" + suffix, ours, n * sizeof(T) + 4 * count,
             {{"loop", [&] { in_segment_shares(offsets, by_offsets); }}}, check);

    auto by_keys = [&](int64_t first, int64_t last) {
        int64_t at = offsets[first];
        keyed_loop(keys.data() + at, in.data() + at, theirs.data() + at, offsets[last] - at);
    };
    args.segments = usw_by_keys(keys.data(), USW_I32);
    std::fill(out.begin(), out.end(), T(0));
    if (bench_wants("keyed/" + suffix))
        race("keyed/" + suffix, ours, n * (sizeof(T) + 2),
             {{"loop", [&] { in_segment_shares(offsets, by_keys); }}}, check);
}

/* Another form of scan, against the serial loop that one would write for it. */
template <class In, class Out = In, class Loop>
static void bench_form(const std::string &form, usw_scan_args args, Loop loop)
{
    if (!bench_wants("forms/" + form))
        return;
    int64_t columns = args.columns ? args.columns : 1, values = FORM_ITEMS / columns * columns;
    std::vector<In> in = small_numbers<In>(values);
    std::vector<Out> out(values), theirs(values);
    args.in = in.data();
    args.out = out.data();
    args.n = values / columns;
    race(
        "forms/" + form, [&] { MUST(usw_scan(bench.queue, &args)); },
        values * (sizeof(In) + sizeof(Out)) / 2,
        {{"loop", [&] { loop(in.data(), theirs.data(), values); }}}, [&] { return out == theirs; });
}

template <class T> static void running_max(const T *in, T *out, int64_t n)
{
    T best = in[0];
    for (int64_t i = 0; i < n; i++)
        out[i] = best = best > in[i] || best != best ? best : in[i];
}

static void bench_types_and_operators()
{
    bench_form<uint8_t>("u8", {.type = USW_U8, .out_type = USW_U8}, plain_sums<uint8_t, uint8_t>);
    bench_form<int16_t>("i16", {.type = USW_I16, .out_type = USW_I16},
                        plain_sums<int16_t, int16_t>);
    bench_form<uint8_t, int64_t>("u8-to-i64", {.type = USW_U8, .out_type = USW_I64},
                                 plain_sums<uint8_t, int64_t>);
    bench_form<float, double>("f32-to-f64", {.type = USW_F32, .out_type = USW_F64},
                              plain_sums<float, double>);
    bench_form<int32_t>("max-i32", {.type = USW_I32, .op = USW_MAX}, running_max<int32_t>);
    bench_form<int64_t>("max-i64", {.type = USW_I64, .op = USW_MAX}, running_max<int64_t>);
    bench_form<float>("max-f32", {.type = USW_F32, .op = USW_MAX}, running_max<float>);
    bench_form<float>(
        "exclusive", {.type = USW_F32, .exclusive = true},
        [](const float *in, float *out, int64_t n) { plain_sums(in, out + 1, n - 1); });
    bench_form<float>("reverse", {.type = USW_F32, .reverse = true},
                      [](const float *in, float *out, int64_t n) {
                          for (float sum = 0; n-- > 0;)
                              out[n] = sum += in[n];
                      });
}

static void bench_recurrences()
{
    /* Signs keep every product exact. */
    auto sign = [](int64_t i) { return random_bits(9, i) % 2 ? 1.0F : -1.0F; };
    std::vector<float> decay = tabulate<float>(FORM_ITEMS, sign);
    bench_form<float>("decay", {.type = USW_F32, .decay = decay.data()},
                      [&](const float *in, float *out, int64_t n) {
                          float value = 0;
                          for (int64_t i = 0; i < n; i++)
                              out[i] = value = decay[i] * value + in[i];
                      });
    if (!bench_wants("forms/user-operator"))
        return;
    std::vector<compose_item> in = tabulate<compose_item>(FORM_ITEMS, [&](int64_t i) {
        return compose_item{decay[i], sign(FORM_ITEMS + i)};
    });
    std::vector<compose_item> out(FORM_ITEMS), theirs(FORM_ITEMS);
    usw_scan_args args = {.in = in.data(), .out = out.data(), .n = FORM_ITEMS, .custom = &compose};
    auto loop = [&] {
        compose_item sum = {1, 0};
        for (int64_t i = 0; i < FORM_ITEMS; i++)
            theirs[i] = sum = {sum.scale * in[i].scale, sum.shift * in[i].scale + in[i].shift};
    };
    auto same = [](compose_item a, compose_item b) {
        return a.scale == b.scale && a.shift == b.shift;
    };
    race(
        "forms/user-operator", [&] { MUST(usw_scan(bench.queue, &args)); },
        FORM_ITEMS * sizeof(compose_item), {{"loop", loop}},
        [&] { return std::equal(out.begin(), out.end(), theirs.begin(), same); });
}

static void bench_columns()
{
    for (int64_t columns : {2, 3, 16, 100, 4096})
        bench_form<float>("columns-" + std::to_string(columns),
                          {.type = USW_F32, .columns = columns},
                          [=](const float *in, float *out, int64_t n) {
                              std::copy(in, in + columns, out);
                              for (int64_t i = columns; i < n; i++)
                                  out[i] = out[i - columns] + in[i];
                          });
}

static void bench_offsets()
{
    if (!bench_wants("forms/offsets"))
        return;
    std::vector<int32_t> counts =
        tabulate<int32_t>(FORM_ITEMS, [](int64_t i) { return random_bits(8, i) % 64; });
    std::vector<int64_t> out(FORM_ITEMS + 1), theirs(FORM_ITEMS + 1);
    usw_offsets_args args = {counts.data(), out.data(), FORM_ITEMS, USW_I32, USW_I64};
    race(
        "forms/offsets", [&] { MUST(usw_offsets(bench.queue, &args)); }, 6 * FORM_ITEMS,
        {{"loop", [&] { plain_sums(counts.data(), &theirs[1], FORM_ITEMS); }}},
        [&] { return out == theirs; });
}

void bench_scans()
{
    bench_sums<int32_t>("i32", USW_I32);
    bench_sums<float>("f32", USW_F32);
    bench_sums<int64_t>("i64", USW_I64);
    bench_sums<double>("f64", USW_F64);
    for (const shape_recipe &shape : large_shapes(FORM_ITEMS)) {
        bench_segments<int32_t>("i32", USW_I32, shape);
        bench_segments<float>("f32", USW_F32, shape);
    }
    bench_types_and_operators();
    bench_recurrences();
    bench_columns();
    bench_offsets();
}
