/* The methods of DeviceSelect, DevicePartition and DeviceRunLengthEncode, as calls of usw_select
 * and usw_runs where those can do them. Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_SELECT_HPP
#define UPSWEEP_CPP_SELECT_HPP

#include <upsweep/cpp/compiled/select.hpp>

namespace upsweep::detail
{

template <class Count>
constexpr bool points_to_count = are_contiguous<Count> &&kind_of<item_of<Count>> == kind::integer;

template <class In, class Out>
constexpr bool are_c_keys = are_contiguous<In> &&points_to<Out, item_of<In>> &&
                            type_of_key<item_of<In>>() != USW_NO_TYPE;

/* CUB's outputs need room only for the result, but a recording must know their sizes. */
template <class Args, class Count>
usw_status compact(const target &on, Args args, Count count, int64_t n)
{
    args.n = n;
    args.result_fits = on.queue.kind != USW_QUEUE_RECORD;
    return with_result<int64_t>(on, unwrap(count), [&](const target &within, int64_t *found) {
        args.count = found;
        return within.submit(args);
    });
}

template <class In, class Out> usw_runs_args runs_of(In keys, Out keys_out)
{
    usw_runs_args args{};
    args.keys = unwrap(keys);
    args.keys_out = unwrap(keys_out);
    args.key_type = type_of_key<item_of<In>>();
    return args;
}

enum placing { apart, in_place, partitioned };

template <placing way> struct select_if {
    template <class In, class Out, class Count, class Test>
    usw_status operator()(const target &on, In in, Out out, Count count, int64_t n,
                          const Test &test) const
    {
        static_assert(way != in_place || stays_in_tile<value_of<In>>,
                      "Upsweep selects in place only items of up to 64 bytes. Give the call an "
                      "output of its own, or call ::cub.");
        keep_rule<Test, unwrapped<Out>, unwrapped<Count>, way == partitioned> rule = {
            {unwrap(count)}, test, unwrap(out), n};
        return compile_select(on, unwrap(in), rule, n);
    }
};

template <placing way> struct select_flagged {
    template <class In, class Out, class Count, class Flags, class Test>
    usw_status operator()(const target &on, In in, Out out, Count count, int64_t n, Flags flags,
                          [[maybe_unused]] const Test &test) const
    {
        using Item = item_of<In>;
        if constexpr (way != partitioned && std::is_same_v<Test, is_set> && are_contiguous<In> &&
                      points_to<Out, Item> && std::is_trivially_copyable_v<Item> &&
                      point_to_numbers<Flags> && kind_of<item_of<Flags>> != kind::complex &&
                      points_to_count<Count>) {
            usw_select_args args{};
            args.in = unwrap(in);
            args.out = unwrap(out);
            args.item_bytes = sizeof(Item);
            args.flags = unwrap(flags);
            args.flag_type = type_of<item_of<Flags>>();
            return compact(on, args, count, n);
        } else {
            return select_if<way>()(on, in, out, count, n,
                                    by_flag<unwrapped<Flags>, Test>{unwrap(flags), test});
        }
    }
};

struct unique {
    template <class In, class Out, class Count>
    usw_status operator()(const target &on, In in, Out out, Count count, int64_t n) const
    {
        if constexpr (are_c_keys<In, Out> && points_to_count<Count>)
            return compact(on, runs_of(in, out), count, n);
        else
            return select_if<apart>()(on, in, out, count, n, starts_run<>());
    }

    template <class Keys, class Values, class KeysOut, class ValuesOut, class Count, class Equal>
    usw_status operator()(const target &on, Keys keys, Values values, KeysOut keys_out,
                          ValuesOut values_out, Count count, int64_t n, const Equal &equal) const
    {
        unique_pairs_rule<Equal, unwrapped<KeysOut>, unwrapped<Values>, unwrapped<ValuesOut>,
                          unwrapped<Count>>
            rule = {{{unwrap(count)}, {equal}, unwrap(keys_out), n},
                    unwrap(values),
                    unwrap(values_out)};
        return compile_select(on, unwrap(keys), rule, n);
    }
};

struct three_way {
    template <class In, class First, class Second, class Rest, class Counts, class IsFirst,
              class IsSecond>
    usw_status operator()(const target &on, In in, First first, Second second, Rest rest,
                          Counts counts, int64_t n, const IsFirst &is_first,
                          const IsSecond &is_second) const
    {
        three_way_rule<unwrapped<First>, unwrapped<Second>, unwrapped<Rest>, unwrapped<Counts>,
                       IsFirst, IsSecond>
            rule = {{unwrap(counts)}, unwrap(first), unwrap(second),
                    unwrap(rest),     is_first,      is_second};
        return compile_select(on, unwrap(in), rule, n);
    }
};

template <class Op, class In, class Out> constexpr bool is_built_in_without_cast()
{
    if constexpr (is_built_in<Op, In, In, Out>())
        return std::is_same_v<state_for<accumulator<Op, In, In>, Op, In, Out>, Out>;
    else
        return false;
}

struct reduce_by_key {
    template <class Keys, class KeysOut, class Values, class ValuesOut, class Count, class Op>
    usw_status operator()(const target &on, Keys keys, KeysOut keys_out, Values values,
                          ValuesOut values_out, Count count, [[maybe_unused]] const Op &op,
                          int64_t n) const
    {
        if constexpr (are_c_keys<Keys, KeysOut> && points_to_count<Count> &&
                      are_contiguous<Values, ValuesOut> &&
                      is_built_in_without_cast<Op, item_of<Values>, item_of<ValuesOut>>()) {
            usw_runs_args args = runs_of(keys, keys_out);
            args.values = unwrap(values);
            args.values_out = unwrap(values_out);
            args.type = type_of<item_of<Values>>();
            args.out_type = type_of<item_of<ValuesOut>>();
            args.op = static_cast<usw_op>(operator_of<Op>());
            return compact(on, args, count, n);
        } else {
            using Total = result_of<Op, value_of<Values>, value_of<Values>>;
            runs_rule<unwrapped<KeysOut>, no_lengths, unwrapped<Count>> rule = {
                {unwrap(count)}, unwrap(keys_out), {}};
            return compile_runs<Total>(on, unwrap(keys), rule, unwrap(values), unwrap(values_out),
                                       op, n);
        }
    }
};

struct encode {
    template <class In, class Out, class Lengths, class Count>
    usw_status operator()(const target &on, In in, Out out, Lengths lengths, Count count,
                          int64_t n) const
    {
        if constexpr (are_c_keys<In, Out> && points_to_indices<Lengths> && points_to_count<Count>) {
            usw_runs_args args = runs_of(in, out);
            args.lengths_out = unwrap(lengths);
            args.index_type = sizeof(item_of<Lengths>) == 8 ? USW_I64 : type_of<item_of<Lengths>>();
            return compact(on, args, count, n);
        } else {
            runs_rule<unwrapped<Out>, unwrapped<Lengths>, unwrapped<Count>> rule = {
                {unwrap(count)}, unwrap(out), unwrap(lengths)};
            return compile_select(on, unwrap(in), rule, n);
        }
    }
};

struct find_long_runs {
    template <class In, class Offsets, class Lengths, class Count>
    usw_status operator()(const target &on, In in, Offsets offsets, Lengths lengths, Count count,
                          int n) const
    {
        long_runs_rule<unwrapped<Offsets>, unwrapped<Lengths>, unwrapped<Count>> rule = {
            {unwrap(count)}, unwrap(offsets), unwrap(lengths)};
        return compile_select(on, unwrap(in), rule, n);
    }
};

/* Tells a form that works in place from one with an output, where a stream of 0 would fit both. */
template <class T>
using unless_number = std::enable_if_t<!std::is_arithmetic_v<T> && !std::is_enum_v<T>, int>;

template <class Style> struct select_methods {
    template <class In, class Flags, class Out, class Count, unless_number<Count> = 0>
    USW_METHOD_(Flagged, In in, Flags flags, Out out, Count count, int64_t n)
    {
        return USW_CALL_(select_flagged<apart>(), in, out, count, n, flags, is_set());
    }

    template <class Data, class Flags, class Count>
    USW_METHOD_(Flagged, Data data, Flags flags, Count count, int64_t n)
    {
        return USW_CALL_(select_flagged<in_place>(), data, data, count, n, flags, is_set());
    }

    template <class In, class Out, class Count, class Test>
    USW_METHOD_(If, In in, Out out, Count count, int64_t n, Test test)
    {
        return USW_CALL_(select_if<apart>(), in, out, count, n, by_item<Test>{test});
    }

    template <class Data, class Count, class Test>
    USW_METHOD_(If, Data data, Count count, int64_t n, Test test)
    {
        return USW_CALL_(select_if<in_place>(), data, data, count, n, by_item<Test>{test});
    }

    template <class In, class Flags, class Out, class Count, class Test>
    USW_METHOD_(FlaggedIf, In in, Flags flags, Out out, Count count, int64_t n, Test test)
    {
        return USW_CALL_(select_flagged<apart>(), in, out, count, n, flags, test);
    }

    template <class Data, class Flags, class Count, class Test>
    USW_METHOD_(FlaggedIf, Data data, Flags flags, Count count, int64_t n, Test test)
    {
        return USW_CALL_(select_flagged<in_place>(), data, data, count, n, flags, test);
    }

    template <class In, class Out, class Count>
    USW_METHOD_(Unique, In in, Out out, Count count, int64_t n)
    {
        return USW_CALL_(unique(), in, out, count, n);
    }

    template <class Keys, class Values, class KeysOut, class ValuesOut, class Count>
    USW_METHOD_(UniqueByKey, Keys keys, Values values, KeysOut keys_out, ValuesOut values_out,
                Count count, int64_t n)
    {
        return USW_CALL_(unique(), keys, values, keys_out, values_out, count, n, cub::Equality());
    }

    template <class Keys, class Values, class KeysOut, class ValuesOut, class Count, class Equal,
              unless_number<Equal> = 0,
              std::enable_if_t<!std::is_convertible_v<Equal, cudaStream_t>, int> = 0>
    USW_METHOD_(UniqueByKey, Keys keys, Values values, KeysOut keys_out, ValuesOut values_out,
                Count count, int64_t n, Equal equal)
    {
        return USW_CALL_(unique(), keys, values, keys_out, values_out, count, n, equal);
    }
};

template <class Style> struct partition_methods {
    template <class In, class Flags, class Out, class Count>
    USW_METHOD_(Flagged, In in, Flags flags, Out out, Count count, int64_t n)
    {
        return USW_CALL_(select_flagged<partitioned>(), in, out, count, n, flags, is_set());
    }

    template <class In, class Out, class Count, class Test>
    USW_METHOD_(If, In in, Out out, Count count, int64_t n, Test test)
    {
        return USW_CALL_(select_if<partitioned>(), in, out, count, n, by_item<Test>{test});
    }

    template <class In, class First, class Second, class Rest, class Counts, class IsFirst,
              class IsSecond>
    USW_METHOD_(If, In in, First first, Second second, Rest rest, Counts counts, int64_t n,
                IsFirst is_first, IsSecond is_second)
    {
        return USW_CALL_(three_way(), in, first, second, rest, counts, n, is_first, is_second);
    }
};

template <class Style> struct run_length_methods {
    template <class In, class Out, class Lengths, class Count>
    USW_METHOD_(Encode, In in, Out out, Lengths lengths, Count count, int64_t n)
    {
        return USW_CALL_(encode(), in, out, lengths, count, n);
    }

    template <class In, class Offsets, class Lengths, class Count>
    USW_METHOD_(NonTrivialRuns, In in, Offsets offsets, Lengths lengths, Count count, int n)
    {
        return USW_CALL_(find_long_runs(), in, offsets, lengths, count, n);
    }
};

} // namespace upsweep::detail

#endif
