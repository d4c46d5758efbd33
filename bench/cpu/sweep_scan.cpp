/* A random scan, against the loop that one would write for it. */
#include <algorithm>
#include <limits>

#include "scan_peers.h"
#include "sweep.h"

enum { LEAST_VALUES = 1 << 8, MOST_VALUES = 1 << 23, MOST_COLUMNS = 3000 };

enum segment_form { AS_SHAPED, BY_RANGES, BY_KEYS };

/* All of a case but its types. */
struct scan_case {
    std::string name;
    usw_scan_args args;
    shape_recipe shape;
    segment_form form;
    bool with_totals;
    int skews[2];
    std::vector<int32_t> offsets, keys;

    void cut()
    {
        offsets = offsets_of(shape);
        int64_t count = (int64_t)offsets.size() - 1;
        if (form == BY_KEYS) {
            for (int64_t segment = 0; segment < count; segment++)
                keys.resize(offsets[segment + 1], (int32_t)segment);
            args.segments = usw_by_keys(keys.data(), USW_I32);
        } else if (form == BY_RANGES) {
            args.segments = usw_by_ranges(&offsets[0], &offsets[1], USW_I32, count);
        } else if (!shape.row_length) {
            args.segments = usw_by_offsets(offsets.data(), USW_I32, count);
        } else if (count > 1) {
            args.segments = usw_by_rows(shape.row_length);
        }
    }
};

template <usw_op OP, class T> static T combine(T a, T b)
{
    if constexpr (OP == USW_SUM)
        return a + b;
    else if constexpr (OP == USW_PRODUCT)
        return a * b;
    else if constexpr (OP == USW_XOR)
        return a ^ b;
    else
        return (OP == USW_MAX ? a > b : a < b) || a != a ? a : b;
}

template <usw_op OP, class T> static T identity()
{
    typedef std::numeric_limits<T> limits;
    if (OP == USW_MAX)
        return limits::has_infinity ? -limits::infinity() : limits::min();
    if (OP == USW_MIN)
        return limits::has_infinity ? limits::infinity() : limits::max();
    return OP == USW_PRODUCT;
}

/* Scans the segments [first, last). STEP is -1 in reverse. */
template <usw_op OP, bool EXCLUSIVE, int STEP, class In, class Out>
static void loop(const scan_case &job, const In *in, Out *out, Out *totals, Out init, int64_t first,
                 int64_t last)
{
    auto take = [=](Out &sum, int64_t at) {
        Out before = sum;
        sum = combine<OP>(sum, (Out)in[at]);
        out[at] = EXCLUSIVE ? before : sum;
    };
    auto each = [](int64_t begin, int64_t end, auto body) {
        for (int64_t i = 0; i < end - begin; i++)
            body(STEP > 0 ? begin + i : end - 1 - i);
    };
    const int32_t *offsets = job.offsets.data(), *keys = job.keys.data();
    const int64_t columns = job.args.columns;
    if (job.form == BY_KEYS) {
        Out sum = init;
        int32_t key = -1;
        each(offsets[first], offsets[last], [&](int64_t at) {
            sum = keys[at] == key ? sum : init;
            key = keys[at];
            take(sum, at);
        });
    } else if (columns == 1) {
        for (int64_t segment = first; segment < last; segment++) {
            Out sum = init;
            each(offsets[segment], offsets[segment + 1], [&](int64_t at) { take(sum, at); });
            if (totals)
                totals[segment] = sum;
        }
    } else {
        Out sums[MOST_COLUMNS];
        for (int64_t segment = first; segment < last; segment++) {
            std::fill_n(sums, columns, init);
            each(offsets[segment], offsets[segment + 1], [&](int64_t row) {
                for (int64_t column = 0; column < columns; column++)
                    take(sums[column], row * columns + column);
            });
            if (totals)
                std::copy_n(sums, columns, totals + segment * columns);
        }
    }
}

template <class In, class Out, usw_op OP> static void run(scan_case &job)
{
    job.cut();
    usw_scan_args args = job.args;
    int64_t values = args.n * args.columns;
    size_t starts = job.with_totals ? (job.offsets.size() - 1) * args.columns : 0;
    skewed<In> in(values, job.skews[0]);
    skewed<Out> out(values, job.skews[1]), theirs(values, job.skews[1]);
    std::vector<Out> totals(starts), their_totals(starts);
    std::vector<In> numbers = small_numbers<In>(values);
    for (int64_t i = 0; i < values; i++) /* signs keep every product exact */
        in.at[i] = OP != USW_PRODUCT ? numbers[i] : numbers[i] > 0 ? 1 : -1;
    Out init = args.init.type ? 3 : identity<OP, Out>();
    args.in = in.at;
    args.out = out.at;
    args.init.at = args.init.type ? &init : nullptr;
    args.totals = starts ? totals.data() : nullptr;

    auto *serial =
        args.exclusive
            ? (args.reverse ? loop<OP, true, -1, In, Out> : loop<OP, true, 1, In, Out>)
            : (args.reverse ? loop<OP, false, -1, In, Out> : loop<OP, false, 1, In, Out>);
    std::vector<contender> peers;
    if constexpr (OP == USW_SUM && std::is_same_v<In, Out> && sizeof(In) >= 4)
        if (!args.segments.cut && args.columns == 1 && !args.exclusive && !args.reverse &&
            !args.init.at && !args.totals)
            peers = sum_peers(in.at, theirs.at, values);
    add_peer(peers, "loop", [&] {
        in_segment_shares(job.offsets, [&](int64_t first, int64_t last) {
            serial(job, in.at, theirs.at, starts ? their_totals.data() : nullptr, init, first,
                   last);
        });
    });
    race(
        job.name, [&] { MUST(usw_scan(bench.queue, &args)); },
        values * (sizeof(In) + sizeof(Out)) / 2, peers,
        [&] { return out.room == theirs.room && totals == their_totals; });
}

template <class In, class Out> static void run_op(scan_case &job)
{
    switch (job.args.op) {
    case USW_SUM: return run<In, Out, USW_SUM>(job);
    case USW_PRODUCT: return run<In, Out, USW_PRODUCT>(job);
    case USW_MAX: return run<In, Out, USW_MAX>(job);
    default: return run < In, Out, std::is_integral_v<Out> ? USW_XOR : USW_MIN > (job);
    }
}

void sweep_scan(const std::string &prefix, dice roll)
{
    static const struct {
        const char *name;
        usw_type in, out;
        void (*run)(scan_case &);
    } types[] = {{"u8", USW_U8, USW_U8, run_op<uint8_t, uint8_t>},
                 {"i16", USW_I16, USW_I16, run_op<int16_t, int16_t>},
                 {"i32", USW_I32, USW_I32, run_op<int32_t, int32_t>},
                 {"i64", USW_I64, USW_I64, run_op<int64_t, int64_t>},
                 {"f32", USW_F32, USW_F32, run_op<float, float>},
                 {"f64", USW_F64, USW_F64, run_op<double, double>},
                 {"i8-to-i32", USW_I8, USW_I32, run_op<int8_t, int32_t>},
                 {"i32-to-i64", USW_I32, USW_I64, run_op<int32_t, int64_t>},
                 {"i16-to-f64", USW_I16, USW_F64, run_op<int16_t, double>}};
    static const char *const op_names[] = {"sum", "product", "min", "max", "and", "or", "xor"};
    const auto &type = types[roll.below(std::size(types))];
    const usw_op ops[] = {USW_SUM,     USW_SUM, USW_SUM,
                          USW_PRODUCT, USW_MAX, type.out <= USW_U64 ? USW_XOR : USW_MIN};

    scan_case job = {.args = {.type = type.in, .out_type = type.out}};
    usw_scan_args &args = job.args;
    args.op = ops[roll.below(std::size(ops))];
    args.exclusive = roll.one_in(3);
    args.reverse = roll.one_in(5);
    args.init.type = roll.one_in(4) ? type.out : USW_NO_TYPE;
    int64_t values = roll.log_uniform(LEAST_VALUES, MOST_VALUES);
    args.columns =
        roll.one_in(5) ? roll.log_uniform(2, std::min<int64_t>(values / 8, MOST_COLUMNS)) : 1;
    job.shape = random_shape(roll, values / args.columns);
    args.n = job.shape.n;
    if (args.columns == 1 && job.shape.row_length < args.n && roll.one_in(3))
        job.form = roll.one_in(3) ? BY_RANGES : BY_KEYS;
    job.with_totals = job.form == AS_SHAPED && roll.one_in(5);
    for (int &skew : job.skews)
        skew = roll.one_in(2) ? roll.below(16) : 0;

    job.name = prefix + "/" + type.name + "/" + op_names[args.op] + "/" + std::to_string(args.n) +
               (args.columns > 1 ? "x" + std::to_string(args.columns) : "") + "/" + job.shape.name;
    for (auto [has, word] : {std::pair{job.form == BY_KEYS, ",keys"},
                             {job.form == BY_RANGES, ",ranges"},
                             {args.exclusive, ",exclusive"},
                             {args.reverse, ",reverse"},
                             {args.init.type != USW_NO_TYPE, ",init"},
                             {job.with_totals, ",totals"}})
        job.name += has ? word : "";
    if (bench_wants(job.name))
        type.run(job);
}
