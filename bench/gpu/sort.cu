/* usw_sort beside the best of CUB's sorts. A case is named form/shape/keys. */
#include <map>
#include <memory>

#include "sort_peers.h"

/* The values are the items' positions, so that a result can be traced to the input. */
struct sort_memory {
    device_array<uint64_t> keys{SHAPE_ITEMS}, keys_out{SHAPE_ITEMS};
    device_array<uint64_t> values{SHAPE_ITEMS}, values_out{SHAPE_ITEMS};
    std::unique_ptr<peer_memory> peers{bench.alone ? nullptr : new peer_memory};
};

struct sort_form {
    const char *name;
    void (*measure)(const sort_form &, const shape_recipe &, const shape &, sort_memory &);
    bool argsort; /* of float rows: only indices come out, counted from the row's start */
    int bits;     /* if not 0, only this many low bits count, of uniform keys in rows */
};

/* What a kernel needs to judge a result. */
template <class Key, class Value> struct outcome {
    static constexpr bool PAIRS = !std::is_same_v<Value, no_value>;

    const Key *keys, *keys_out; /* no `keys_out` for an argsort */
    const Value *values_out;
    const uint32_t *segment_of;
    int64_t n, row_length;
    key_kind kind;
    Key mask;

    __device__ uint64_t source(int64_t i) const
    {
        if constexpr (PAIRS)
            return values_out[i] + (keys_out ? 0 : segment_of[i] * row_length);
        else
            return i;
    }
    __device__ Key key(int64_t i) const
    {
        return ordered(keys_out ? keys_out[i] : keys[source(i) % n], kind) & mask;
    }
};

/* With positions for values, strictly rising (key, position) pairs drawn from the right segment
 * are the one stable order. Keys alone must rise, and keep each segment's sum of hashes. */
template <class Key, class Value> static bool is_stably_sorted(outcome<Key, Value> got)
{
    constexpr bool PAIRS = got.PAIRS;
    uint64_t faults = sum_over_indices(got.n, [=] __device__(int64_t i) {
        uint64_t from = got.source(i);
        if (from >= (uint64_t)got.n || got.segment_of[from] != got.segment_of[i] ||
            (PAIRS && (ordered(got.keys[from], got.kind) & got.mask) != got.key(i)))
            return true;
        if (i == 0 || got.segment_of[i - 1] != got.segment_of[i])
            return false;
        return got.key(i - 1) > got.key(i) ||
               (got.key(i - 1) == got.key(i) && got.source(i - 1) >= from);
    });
    if (PAIRS || faults != 0)
        return faults == 0;
    return 0 == sum_over_indices(got.n, [=] __device__(int64_t i) {
               uint64_t salt = random_bits(8, got.segment_of[i]);
               return random_bits(0, salt + got.keys[i]) - random_bits(0, salt + got.keys_out[i]);
           });
}

template <class Key, class Value>
static bool equals_peer(outcome<Key, Value> got, const sort_race<Key, Value> &race)
{
    /* A joined key's low bits, which come first in memory, are the key itself. */
    int stride =
        race.output_is_joined ? sizeof(typename sort_race<Key, Value>::Joined) / sizeof(Key) : 1;
    const Key *keys = (const Key *)race.memory.keys_out.at;
    outcome<Key, Value> want = got;
    want.keys_out = keys;
    want.values_out = (const Value *)race.memory.values_out.at;
    return 0 == sum_over_indices(got.n, [=] __device__(int64_t i) {
               return got.key(i) != (keys[stride * i] & got.mask) ||
                      got.source(i) != want.source(i);
           });
}

template <class Key> static void fill_keys(Key *keys, int64_t n, key_kind kind)
{
    for_each_index(n, [=] __device__(int64_t i) { keys[i] = make_key<Key>(kind, i, n); });
}

template <class Value> static void fill_positions(Value *values, int64_t n)
{
    for_each_index(n, [=] __device__(int64_t i) { values[i] = (Value)i; });
}

/* The empty name if the form does not take that shape or those keys, or the filter drops it. */
static std::string case_name(const sort_form &form, const shape_recipe &recipe, int kind)
{
    if ((form.argsort || form.bits) &&
        (kind != (form.argsort ? NORMAL : UNIFORM) || recipe.row_length == 0))
        return "";
    std::string name = std::string(form.name) + "/" + recipe.name + "/" + KEY_NAMES[kind];
    return bench_wants(name) ? name : "";
}

static bool wants_any(const sort_form &form, const shape_recipe &recipe)
{
    for (int kind = 0; kind < KEY_KINDS; kind++)
        if (!case_name(form, recipe, kind).empty())
            return true;
    return false;
}

static usw_sort_args arguments(const sort_form &form, const shape &cut, sort_memory &memory,
                               size_t value_bytes)
{
    usw_sort_args args = {};
    args.keys = memory.keys;
    args.n = cut.n;
    if (cut.count > 1)
        args.segments = form.argsort || form.bits ? usw_by_rows(cut.row_length) : cut.by_offsets();
    if (form.bits)
        args.bits = usw_bit_range(0, form.bits);
    if (form.argsort) {
        args.indices_out = memory.values_out;
        args.index_type = USW_I32;
        args.local_indices = true;
        return args;
    }
    args.keys_out = memory.keys_out;
    if (value_bytes > 0) {
        args.values = memory.values;
        args.values_out = memory.values_out;
        args.value_bytes = value_bytes;
    }
    return args;
}

template <class Key, class Value>
static void measure(const sort_form &form, const shape_recipe &recipe, const shape &cut,
                    sort_memory &memory)
{
    size_t value_bytes = 0;
    if constexpr (outcome<Key, Value>::PAIRS) {
        value_bytes = sizeof(Value);
        fill_positions((Value *)memory.values.at, cut.n);
    }
    usw_sort_args args = arguments(form, cut, memory, value_bytes);
    size_t moved = cut.n * (sizeof(Key) + value_bytes) * (form.argsort ? 1 : 2);
    if (args.segments.cut == USW_BY_OFFSETS)
        moved += 2 * (cut.count + 1) * sizeof(int32_t);
    double copy = bench_time_copy(moved);
    std::unique_ptr<sort_race<Key, Value>> race;
    int bits = form.bits ? form.bits : 8 * sizeof(Key);
    if (!bench.alone) {
        race.reset(new sort_race<Key, Value>(*memory.peers, cut, memory.values));
        race->key_bits = bits;
    }

    for (int number = 0; number < KEY_KINDS; number++) {
        key_kind kind = (key_kind)number;
        bench_result result = {case_name(form, recipe, kind), 0, copy};
        if (result.name.empty())
            continue;
        Key *keys = (Key *)memory.keys.at;
        fill_keys(keys, cut.n, kind);
        MUST(cudaMemsetAsync(memory.keys_out, 0xa5, cut.n * sizeof(Key), bench.stream));
        MUST(cudaMemsetAsync(memory.values_out, 0xa5, cut.n * value_bytes, bench.stream));
        if (kind == NORMAL)
            args.key_type = sizeof(Key) == 4 ? USW_F32 : USW_F64;
        else
            args.key_type = sizeof(Key) == 2 ? USW_U16 : sizeof(Key) == 4 ? USW_U32 : USW_U64;
        result.ours = bench_time([&] { MUST(usw_sort(bench.queue, &args)); });
        MUST(usw_sync(bench.queue));

        outcome<Key, Value> got = {keys,
                                   (const Key *)args.keys_out,
                                   (const Value *)memory.values_out.at,
                                   cut.segment_of,
                                   cut.n,
                                   cut.row_length,
                                   kind,
                                   low_mask<Key>(bits)};
        result.correct = is_stably_sorted(got);
        if (race) {
            auto best = race->run(keys, kind);
            result.peer = best.time;
            result.peer_name = best.name;
            result.correct = result.correct && equals_peer(got, *race);
        }
        bench_report(result);
    }
}

/* How much longer the worst keys take than uniform ones of the same form and shape. */
static void summarize_worst_keys()
{
    std::map<std::string, double> times;
    for (const bench_result &result : bench_results())
        times[result.name] = result.ours;
    double worst = 0;
    std::string worst_name;
    for (const auto &[name, time] : times) {
        auto uniform = times.find(name.substr(0, name.rfind('/') + 1) + KEY_NAMES[UNIFORM]);
        if (uniform != times.end() && time / uniform->second > worst)
            worst = time / uniform->second, worst_name = name;
    }
    if (worst > 1)
        printf("\nThe worst keys take %.2f times as long as uniform ones (%s)\n", worst,
               worst_name.c_str());
}

static void measure_all(const std::vector<sort_form> &forms,
                        const std::vector<shape_recipe> &recipes, sort_memory &memory)
{
    for (const shape_recipe &recipe : recipes) {
        std::unique_ptr<shape> cut;
        for (const sort_form &form : forms) {
            if (!wants_any(form, recipe))
                continue;
            if (!cut)
                cut.reset(new shape(recipe));
            form.measure(form, recipe, *cut, memory);
        }
    }
}

static void measure_bit_ranges(sort_memory &memory)
{
    std::vector<shape_recipe> recipes;
    for (int length : {32, 1000, 16384, 131072, (int)SHAPE_ITEMS})
        recipes.push_back(equal_rows(length, SHAPE_ITEMS));
    for (int n : {20000, 200000, 2000000}) {
        recipes.push_back(equal_rows(n, n));
        recipes.back().name = "1x" + recipes.back().name;
    }
    measure_all({{"bits/pairs32:8", measure<uint32_t, uint32_t>, false, 8},
                 {"bits/pairs32:16", measure<uint32_t, uint32_t>, false, 16},
                 {"bits/pairs32:24", measure<uint32_t, uint32_t>, false, 24},
                 {"bits/pairs32:32", measure<uint32_t, uint32_t>, false, 32},
                 {"bits/keys32:16", measure<uint32_t, no_value>, false, 16},
                 {"bits/keys32:32", measure<uint32_t, no_value>, false, 32},
                 {"bits/pairs64:16", measure<uint64_t, uint64_t>, false, 16},
                 {"bits/pairs16:16", measure<uint16_t, uint32_t>, false, 16}},
                recipes, memory);
}

int main(int argc, char **argv)
{
    const std::vector<sort_form> forms = {{"pairs32", measure<uint32_t, uint32_t>, false},
                                          {"keys32", measure<uint32_t, no_value>, false},
                                          {"pairs64", measure<uint64_t, uint64_t>, false},
                                          {"argsort", measure<uint32_t, uint32_t>, true}};
    bench_start(argc, argv);
    sort_memory memory;
    measure_all(forms, large_shapes(), memory);
    measure_all(forms, small_shapes(), memory);
    measure_bit_ranges(memory);
    summarize_worst_keys();
    bench_summarize("pairs32, uniform keys", "^pairs32/.*/uniform$");
    bench_summarize("pairs32, uniform keys, segments of up to 4,096",
                    "^pairs32/([0-9]{1,4}|0\\.\\.[0-9]+)/uniform$");
    bench_summarize("16 rows of logits", "/16x128256/normal$");
    bench_summarize("64K items in short segments", "/64K:");
    return bench_finish();
}
