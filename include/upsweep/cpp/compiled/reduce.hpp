/* A reduction of any iterators with any functor. Part of <upsweep.hpp>.
 *
 * CUB's reductions need an operator that commutes. So a segment's items are folded several to a
 * row as they are loaded, which keeps many coalesced loads in flight. The kernel combines the rows,
 * and hands each total to `finish`. */
#ifndef UPSWEEP_CPP_COMPILED_REDUCE_HPP
#define UPSWEEP_CPP_COMPILED_REDUCE_HPP

#include <upsweep/cpp/compiled/launch.hpp>

namespace upsweep::detail
{

/* A reduction has a `state`, `in`, make(item, index in its segment), combine(a, b), and
 * finish(segment, total or null). */
template <class State, class In, class Out, class Op, class Init, class Transform>
struct reduction {
    using state = State;
    In in;
    Out out;
    Op op;
    Init init;
    Transform transform;

    __device__ State make(value_of<In> item, int64_t)
    {
        return State(transform(static_cast<value_of<In> &&>(item)));
    }
    __device__ State combine(State a, State b)
    {
        return op(a, b);
    }
    __device__ void finish(int64_t segment, State *total)
    {
        if (total)
            out[segment] = op(init, *total);
        else
            out[segment] = init;
    }
};

/* Finds the first least or greatest item. With no item, CUB gives the index 1. */
template <class Index, class Value, bool greatest, class In, class Write> struct extreme_search {
    struct state {
        Index index;
        Value value;
    };
    In in;
    Write write;
    Value if_empty;

    __device__ state make(value_of<In> item, int64_t in_segment)
    {
        return {Index(in_segment), Value(item)};
    }
    __device__ state combine(state a, state b)
    {
        bool beats;
        if constexpr (greatest)
            beats = b.value > a.value;
        else
            beats = b.value < a.value;
        return beats || (a.value == b.value && b.index < a.index) ? b : a;
    }
    __device__ void finish(int64_t segment, state *best)
    {
        write(segment, best ? best->index : Index(1), best ? best->value : if_empty);
    }
};

template <class State>
constexpr int FOLDED_ITEMS = sizeof(State) <= 8    ? 16
                             : sizeof(State) <= 16 ? 8
                                                   : 2;

/* Folds the items at `first`, `first + step` and so on of a segment. Unless they all exist, it
 * loads the first again in place of those past the end, because a branch would keep the loads from
 * overlapping. */
template <bool all_exist, class Reduction>
__device__ typename Reduction::state fold_items(Reduction &of, int64_t begin, int64_t length,
                                                int64_t first, int64_t step)
{
    using State = typename Reduction::state;
    State total = of.make(item_at(of.in, begin + first), first), others[FOLDED_ITEMS<State> - 1];
    int64_t at = first;
    for (State &other : others) {
        at += step;
        int64_t loaded = all_exist || at < length ? at : first;
        other = of.make(item_at(of.in, begin + loaded), loaded);
    }
    for (State &other : others)
        if (all_exist || (first += step) < length)
            total = of.combine(total, other);
    return total;
}

template <class State> USW_ON_BOTH int64_t rows_for(int64_t length)
{
    return (length + FOLDED_ITEMS<State> - 1) / FOLDED_ITEMS<State>;
}

/* A warp's 32 rows cover consecutive items, so that each load is at a constant distance from the
 * first. The last few rows share what is left. */
template <class Reduction>
__device__ typename Reduction::state fold_row(Reduction &of, int64_t begin, int64_t length,
                                              int64_t row)
{
    using State = typename Reduction::state;
    int64_t start = (row & -32) * FOLDED_ITEMS<State>, first = start + (row & 31);
    if (length - start >= 32 * FOLDED_ITEMS<State>)
        return fold_items<true>(of, begin, length, first, 32);
    return fold_items<false>(of, begin, length, first, rows_for<State>(length - start));
}

struct item_span {
    int64_t begin, length;
};

template <class Reduction> struct reduce_stages {
    using state = typename Reduction::state;
    using span = item_span;
    static constexpr bool loads = true;
    Reduction of;

    __device__ state combine(state a, state b)
    {
        return of.combine(a, b);
    }
};

/* The library knows the size of a whole array, so its rows are single items. */
template <class Reduction> struct whole_stages : reduce_stages<Reduction> {
    static constexpr int batch = FOLDED_ITEMS<typename Reduction::state>;
    static constexpr bool has_segments = false;

    __device__ void finish(int64_t, typename Reduction::state *total)
    {
        this->of.finish(0, total);
    }
    __device__ item_span open(int64_t)
    {
        return {};
    }
    __device__ typename Reduction::state row(item_span, int64_t index)
    {
        return this->of.make(item_at(this->of.in, index), index);
    }
};

/* The rows of an array of numbers are its aligned vectors. The few items outside those join the
 * total at the end. */
template <class Reduction> struct vector_stages : whole_stages<Reduction> {
    using state = typename Reduction::state;
    using number = value_of<decltype(Reduction::in)>;
    using whole_stages<Reduction>::of;
    static constexpr int batch = 4, ITEMS = 16 / sizeof(number);
    struct alignas(16) vector {
        number items[ITEMS];
    };
    int64_t first, end, n; /* the vectors have the items [first, end) */

    __device__ state row(item_span, int64_t index)
    {
        vector read = reinterpret_cast<const vector *>(of.in + first)[index];
        index = first + index * ITEMS;
        state total = of.make(read.items[0], index);
        for (int i = 1; i < ITEMS; i++)
            total = of.combine(total, of.make(read.items[i], index + i));
        return total;
    }
    __device__ void finish(int64_t, state *of_vectors)
    {
        if (n == 0)
            return of.finish(0, nullptr);
        state total = of_vectors ? *of_vectors : of.make(of.in[0], 0);
        for (int64_t loose = !of_vectors; loose < n - (end - first); loose++) {
            int64_t index = loose < first ? loose : loose + (end - first);
            total = of.combine(total, of.make(of.in[index], index));
        }
        of.finish(0, &total);
    }
};

template <class State, class Begins, class Ends> struct segment_bounds {
    Begins begin_at;
    Ends end_at;
    int64_t first; /* the kernels count segments from this one */

    __device__ item_span open(int64_t segment)
    {
        segment += first;
        auto begin = int64_t(item_at(begin_at, segment)), end = int64_t(item_at(end_at, segment));
        return {begin, end > begin ? end - begin : 0};
    }
    __device__ int64_t rows(int64_t segment)
    {
        return rows_for<State>(open(segment).length);
    }
};

template <class Reduction, class Bounds> struct segment_stages : reduce_stages<Reduction>, Bounds {
    static constexpr int batch = 1;
    static constexpr bool has_segments = true;

    __device__ typename Reduction::state row(item_span items, int64_t index)
    {
        return fold_row(this->of, items.begin, items.length, index);
    }
    __device__ void finish(int64_t segment, typename Reduction::state *total)
    {
        this->of.finish(this->first + segment, total);
    }
};

template <class Stages>
usw_status run_reduction(const target &on, const usw_reduce_args &args, const Stages &stages,
                         usw_compiled *ranges)
{
    using State = typename Stages::state;
    return with_kernel<kernels::reduce_kernel>(on, stages, [&](usw_compiled *compiled) {
        compiled->ranges = ranges;
        usw_operator op = operator_for<State>(compiled);
        usw_map map = {"iterator", shape_of<State>, shape_of<State>, "", nullptr};
        usw_reduce_args whole = args;
        whole.custom = &op;
        whole.map = &map;
        return on.submit(whole);
    });
}

template <class Reduction>
usw_status compile_reduction(const target &on, const Reduction &of, int64_t n)
{
    usw_reduce_args args{};
    args.n = n;
    using In = decltype(of.in);
    if constexpr (point_to_numbers<In> && sizeof(value_of<In>) == alignof(value_of<In>) &&
                  sizeof(value_of<In>) < 16) {
        using Stages = vector_stages<Reduction>;
        int64_t first = usw_min(int64_t(-uintptr_t(of.in) % 16 / sizeof *of.in), n);
        /* A query's pointer may be aligned otherwise, and a bad count must reach the library. */
        if (!on.asks() && n >= 0 && n <= USW_MAX_COUNT)
            args.n = (n - first) / Stages::ITEMS;
        return run_reduction(on, args, Stages{{{of}}, first, first + args.n * Stages::ITEMS, n},
                             nullptr);
    } else {
        return run_reduction(on, args, whole_stages<Reduction>{{of}}, nullptr);
    }
}

/* Each segment takes scratch, so any more than this wait for the next launch. */
#ifdef USW_SIMULATES_NVCC
constexpr int64_t MOST_SEGMENTS = 150;
#else
constexpr int64_t MOST_SEGMENTS = 1 << 24;
#endif

/* CUB's segments may overlap, and its call does not say how many items there are. So their rows
 * are laid end to end, and the kernel finds on the GPU how many there are to share out. */
template <class Reduction, class Begins, class Ends>
usw_status compile_reduction(const target &on, const Reduction &of, int64_t count, Begins begin_at,
                             Ends end_at)
{
    using Bounds = segment_bounds<typename Reduction::state, Begins, Ends>;
    if (count < 0 || count > USW_MAX_COUNT)
        return usw_fail(USW_INVALID, "a count of items or segments must be from 0 to 2^40");
    const int64_t unread = 0; /* the kernels ask the stages instead */
    usw_reduce_args args{};
    args.n = USW_MAX_COUNT;
    usw_status status = USW_OK;
    for (int64_t first = 0; first < count && !status; first += MOST_SEGMENTS) {
        args.segments =
            usw_by_ranges(&unread, &unread, USW_I64, usw_min(count - first, MOST_SEGMENTS));
        Bounds bounds = {begin_at, end_at, first};
        status = with_kernel<kernels::ranges_kernel>(on, bounds, [&](usw_compiled *ranges) {
            return run_reduction(on, args, segment_stages<Reduction, Bounds>{{of}, bounds}, ranges);
        });
    }
    return status;
}

} // namespace upsweep::detail

#endif
