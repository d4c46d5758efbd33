/* A reduction of any iterators with any functor. Part of <upsweep.hpp>.
 *
 * CUB's reductions need an operator that commutes, and so take the kernel of reduce/direct.h. */
#ifndef UPSWEEP_CPP_COMPILED_REDUCE_HPP
#define UPSWEEP_CPP_COMPILED_REDUCE_HPP

#include <upsweep/cpp/compiled/launch.hpp>

namespace upsweep::detail
{

/* A reduction has a `state`, `in`, make(item, index in its segment), combine(a, b), append(a, b)
 * for a `b` that comes later, and finish(segment, total or null). An item that has just been made
 * holds `loaded_bytes` in registers. */
template <class State, class In, class Out, class Op, class Init, class Transform>
struct reduction {
    using state = State;
    static constexpr size_t loaded_bytes = sizeof(State);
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
    __device__ State append(State a, State b)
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
    static constexpr size_t loaded_bytes = sizeof(Value);
    In in;
    Write write;
    Value if_empty;

    __device__ state make(value_of<In> item, int64_t in_segment)
    {
        return {Index(in_segment), Value(item)};
    }
    __device__ static bool beats(state &b, state &a)
    {
        if constexpr (greatest)
            return b.value > a.value;
        else
            return b.value < a.value;
    }
    __device__ state combine(state a, state b)
    {
        return beats(b, a) || (a.value == b.value && b.index < a.index) ? b : a;
    }
    __device__ state append(state a, state b)
    {
        return beats(b, a) ? b : a;
    }
    __device__ void finish(int64_t segment, state *best)
    {
        write(segment, best ? best->index : Index(1), best ? best->value : if_empty);
    }
};

template <class Reduction> struct whole_stages {
    using state = typename Reduction::state;
    static constexpr bool loads = true, has_segments = false;
    static constexpr int batch = Reduction::loaded_bytes <= 8    ? 16
                                 : Reduction::loaded_bytes <= 16 ? 8
                                                                 : 2;
    Reduction of;

    __device__ int64_t begin_of(int64_t)
    {
        return 0;
    }
    __device__ int64_t end_of(int64_t)
    {
        return 0;
    }
    __device__ state load(int64_t begin, int64_t index)
    {
        return of.make(item_at(of.in, begin + index), index);
    }
    __device__ state combine(state a, state b)
    {
        return of.combine(a, b);
    }
    __device__ state append(state a, state b)
    {
        return of.append(a, b);
    }
    __device__ void finish(int64_t segment, state *total)
    {
        of.finish(segment, total);
    }
};

/* The kernel takes each aligned vector of an array of numbers for one item. The few numbers outside
 * those join the total at the end. */
template <class Reduction> struct vector_stages : whole_stages<Reduction> {
    using state = typename Reduction::state;
    using number = value_of<decltype(Reduction::in)>;
    using whole_stages<Reduction>::of;
    static constexpr int batch = 4, ITEMS = 16 / sizeof(number);
    struct alignas(16) vector {
        number items[ITEMS];
    };
    int64_t first, end, n; /* the vectors have the items [first, end) */

    __device__ state load(int64_t, int64_t index)
    {
        vector read = reinterpret_cast<const vector *>(of.in + first)[index];
        index = first + index * ITEMS;
        state total = of.make(read.items[0], index);
        for (int i = 1; i < ITEMS; i++)
            total = of.append(total, of.make(read.items[i], index + i));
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

template <class Reduction, class Begins, class Ends>
struct segment_stages : whole_stages<Reduction> {
    static constexpr bool has_segments = true;
    Begins begins;
    Ends ends;

    __device__ int64_t begin_of(int64_t segment)
    {
        return int64_t(item_at(begins, segment));
    }
    __device__ int64_t end_of(int64_t segment)
    {
        return int64_t(item_at(ends, segment));
    }
};

template <class Stages>
usw_status run_reduction(const target &on, const usw_reduce_args &args, const Stages &stages)
{
    using State = typename Stages::state;
    return with_kernel<kernels::reduce_kernel>(on, stages, [&](usw_compiled *compiled) {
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
        return run_reduction(on, args, Stages{{of}, first, first + args.n * Stages::ITEMS, n});
    } else {
        return run_reduction(on, args, whole_stages<Reduction>{of});
    }
}

/* CUB's segments may overlap, and its call does not say how many items there are. */
template <class Reduction, class Begins, class Ends>
usw_status compile_reduction(const target &on, const Reduction &of, int64_t count, Begins begins,
                             Ends ends)
{
    if (count < 0 || count > USW_MAX_COUNT)
        return usw_fail(USW_INVALID, "a count of items or segments must be from 0 to 2^40");
    if (count == 0)
        return USW_OK;
    const int64_t unread = 0; /* the kernel asks the stages instead */
    usw_reduce_args args{};
    args.n = USW_MAX_COUNT;
    args.segments = usw_by_ranges(&unread, &unread, USW_I64, count);
    return run_reduction(on, args, segment_stages<Reduction, Begins, Ends>{{of}, begins, ends});
}

} // namespace upsweep::detail

#endif
