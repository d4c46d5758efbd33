/* A scan of any iterators with any functor. Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_COMPILED_SCAN_HPP
#define UPSWEEP_CPP_COMPILED_SCAN_HPP

#include <upsweep/cpp/accumulator.hpp>
#include <upsweep/cpp/compiled/launch.hpp>

namespace upsweep::detail
{

struct no_init {
};
/* An exclusive sum starts from a zero of the input's type. */
struct zero_init : no_init {
};
struct no_keys {
};

template <class Keys, class Equal> struct keyed {
    Keys keys;
    Equal equal;
};

template <class T> constexpr bool is_future = is_called<T>("FutureValue");
template <class T, class Iterator>
inline constexpr bool is_future<without_cub::FutureValue<T, Iterator>> = true;

/* The type of the initial value. Without one, CUB takes the input's. */
template <class Init, class In> auto find_start()
{
    if constexpr (is_future<Init>)
        return std::remove_cv<typename Init::value_type>();
    else
        return std::conditional<std::is_base_of_v<no_init, Init>, In, Init>();
}

template <class Init, class In> using start_of = typename decltype(find_start<Init, In>())::type;

template <class Stages>
usw_status run_scan(const target &on, usw_scan_args args, const Stages &stages)
{
    using State = typename Stages::state;
    if constexpr (!Stages::loads)
        args.in = stages.in;
    return with_kernel<kernels::scan_kernel>(on, stages, [&](usw_compiled *compiled) {
        compiled->gathers = Stages::gathers;
        usw_operator op = operator_for<State>(compiled);
        usw_map map = {"iterator", shape_of<State>, shape_of<State>, "", nullptr};
        usw_scan_args whole = args;
        whole.custom = &op;
        whole.map = Stages::loads ? &map : nullptr;
        return on.submit(whole);
    });
}

template <class State, class In, class Out, class Op, class Init> struct scan_stages {
    using state = State;
    using key = char;
    static constexpr usw_cut cut = USW_WHOLE;
    /* An array of states travels by the kernel's bulk copies. */
    static constexpr bool loads = !points_to<In, State>, stores = !points_to<Out, State>;
    static constexpr bool gathers = sources<In>::gathers;

    In in;
    Out out;
    Op op;
    Init start;

    __device__ State init()
    {
        if constexpr (std::is_same_v<Init, no_init>)
            return State();
        else if constexpr (std::is_same_v<Init, zero_init>)
            return State(value_of<In>());
        else
            return State(start_of<Init, void>(start));
    }
    __device__ State load(int64_t index)
    {
        return State(item_at(in, index));
    }
    __device__ State combine(State a, State b)
    {
        return op(a, b);
    }
    __device__ void store(int64_t index, State result)
    {
        out[index] = result;
    }
    __device__ bool same(const key *)
    {
        return true;
    }
    template <class Fetch> __device__ void prefetch(int64_t first, int count, Fetch fetch)
    {
        if (loads)
            visit_sources(in, first, count, fetch);
    }
};

/* The kernel compares keys in memory, where it can save those that the output overwrites. Any other
 * keys it takes for bytes from address 0, so that a key's address is its index. */
template <class Stages, class Keys, class Equal> struct keyed_stages : Stages {
    static constexpr bool in_memory =
        are_contiguous<Keys> && sizeof(value_of<Keys>) <= USW_MAX_ITEM_BYTES;
    static constexpr usw_cut cut = USW_BY_KEYS;
    using key = std::conditional_t<in_memory, value_of<Keys>, char>;

    Keys keys;
    Equal equal;

    __device__ bool same(const key *at)
    {
        if constexpr (in_memory)
            return equal(at[-1], at[0]);
        else
            return equal(item_at(keys, intptr_t(at) - 1), item_at(keys, intptr_t(at)));
    }
    template <class Fetch> __device__ void prefetch(int64_t first, int count, Fetch fetch)
    {
        Stages::prefetch(first, count, fetch);
        if (!in_memory)
            visit_sources(keys, first, count, fetch);
    }
};

template <class Stages>
usw_status scan_by(const target &on, const usw_scan_args &args, const Stages &stages, no_keys)
{
    return run_scan(on, args, stages);
}

template <class Stages, class Keys, class Equal>
usw_status scan_by(const target &on, usw_scan_args args, const Stages &stages,
                   const keyed<Keys, Equal> &by)
{
    static_assert(!is_user_code<usw_equality, Equal>,
                  "A USW_EQUALITY goes with pointers alone. Beside an iterator or a functor, write "
                  "it as a functor too.");
    using Keyed = keyed_stages<Stages, unwrapped<Keys>, Equal>;
    usw_equality equality = {"functor", shape_of<typename Keyed::key>, "", nullptr, nullptr};
    args.segments = usw_by_equal_keys(nullptr, &equality);
    if constexpr (Keyed::in_memory)
        args.segments.keys = unwrap(by.keys);
    return run_scan(on, args, Keyed{stages, unwrap(by.keys), by.equal});
}

template <class In, class Out, class Op, class Init, class By>
usw_status compile_scan(const target &on, usw_scan_args args, In in, Out out, const Op &op,
                        const Init &init, const By &by)
{
    using State = result_of<Op, start_of<Init, value_of<In>>, value_of<In>>;
    using Stages = scan_stages<State, In, Out, Op, Init>;
    if (args.n == 0)
        return USW_OK;
    const char unread[sizeof(State)] = {}; /* the kernel asks the stages instead */
    if (!std::is_same_v<Init, no_init>)
        args.init.at = unread;
    if constexpr (!Stages::stores)
        args.out = out;
    return scan_by(on, args, Stages{in, out, op, init}, by);
}

} // namespace upsweep::detail

#endif
