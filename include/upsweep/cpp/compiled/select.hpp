/* Selections and runs of any iterators, as rules for the library's compaction. Part of
 * <upsweep.hpp>.
 *
 * A rule says which items are kept, and writes them. It has:
 *
 *   ways                          1 if it writes only those, 2 with the others, 3 with a second way
 *   earlier                       how many items before a row it looks at
 *   reads_items                   false if `way` reads other arrays instead
 *   measures                      whether it uses `previous`, and `other` as the last of those
 *   way(row)                      0 to reject a row, 1 to keep it, or 2 for the second way
 *   fetch(row, previous)          reads what will be written; `previous` is the last kept index
 *   write(way, place, fetched)    `place` counts the earlier items that went the same way
 *   conclude(row, kept, other)    gets the last row; with three ways, `other` is the second count
 *   prefetch(first, count, fetch) */
#ifndef UPSWEEP_CPP_COMPILED_SELECT_HPP
#define UPSWEEP_CPP_COMPILED_SELECT_HPP

#include <upsweep/cpp/compiled/scan.hpp>

namespace upsweep::detail
{

/* A tile has such items before any later tile writes, which lets a call work in place. Larger ones
 * are read again. */
template <class Item>
constexpr bool stays_in_tile = sizeof(Item) <= USW_MAX_ITEM_BYTES && alignof(Item) <= 16;

template <class In> struct tile_row {
    In &in;
    const value_of<In> *at;
    int64_t index;
    int earlier; /* there are at least this many items before it */

    __device__ value_of<In> item(int back = 0) const
    {
        if constexpr (stays_in_tile<value_of<In>>)
            return at[-back];
        else
            return item_at(in, index - back);
    }
};

template <class In, class Rule> struct select_stages {
    static constexpr bool stays = stays_in_tile<value_of<In>>, copies = stays && are_contiguous<In>,
                          tests_early = !stays || !Rule::reads_items, measures = Rule::measures;
    static constexpr int ways = Rule::ways, earlier = Rule::earlier;
    using key = std::conditional_t<stays, value_of<In>, char>;
    using row = tile_row<In>;
    using cargo = decltype(std::declval<Rule &>().fetch(std::declval<row>(), 0));
    In in;
    Rule rule;

    __device__ key load([[maybe_unused]] int64_t index)
    {
        if constexpr (stays)
            return item_at(in, index);
        else
            return 0;
    }
    __device__ row row_at(const void *at, int64_t index, int known)
    {
        return {in, static_cast<const value_of<In> *>(at), index, known};
    }
    template <class Fetch> __device__ void prefetch(int64_t first, int count, Fetch fetch)
    {
        if (stays)
            visit_sources(in, first, count, fetch);
        rule.prefetch(first, count, fetch);
    }
};

/* The library plans any rule as runs of keys. `args` may have their values. */
template <class In, class Rule>
usw_status compile_select(const target &on, In in, const Rule &rule, int64_t n,
                          usw_runs_args args = {})
{
    using Stages = select_stages<In, Rule>;
    args.n = n;
    if constexpr (Stages::copies)
        args.keys = in;
    return with_kernel<kernels::compact_kernel>(on, Stages{in, rule}, [&](usw_compiled *compiled) {
        usw_equality equality = {"rule", shape_of<typename Stages::key>, "", nullptr, compiled};
        usw_runs_args whole = args;
        whole.equality = &equality;
        return on.submit(whole);
    });
}

/* The tests of a row. */

template <class Test> struct by_item {
    static constexpr int earlier = 0;
    static constexpr bool reads_items = true;
    Test test;

    template <class Row> __device__ bool operator()(Row row)
    {
        auto item = row.item();
        return bool(test(item));
    }
};

struct is_set {
    template <class Flag> __device__ bool operator()(Flag &flag) const
    {
        return static_cast<bool>(flag);
    }
};

template <class Flags, class Test = is_set> struct by_flag {
    static constexpr int earlier = 0;
    static constexpr bool reads_items = false;
    Flags flags;
    Test test;

    template <class Row> __device__ bool operator()(Row row)
    {
        value_of<Flags> flag = item_at(flags, row.index);
        return bool(test(flag));
    }
};

template <class Equal = cub::Equality> struct starts_run {
    static constexpr int earlier = 1;
    static constexpr bool reads_items = true;
    Equal equal;

    /* Of the item that lies `back` before the row's. */
    template <class Row> __device__ bool operator()(Row row, int back = 0)
    {
        if (row.earlier <= back)
            return true;
        auto before = row.item(back + 1), item = row.item(back);
        return !equal(before, item);
    }
};

/* The rules. */

template <class Count> struct counting_rule {
    static constexpr int ways = 1, earlier = 0;
    static constexpr bool reads_items = true, measures = false;
    Count count;

    template <class Row> __device__ auto fetch(Row row, int64_t) -> decltype(row.item())
    {
        return row.item();
    }
    template <class Row> __device__ void conclude(Row, int64_t kept, int64_t)
    {
        *count = output_of<Count, int64_t>(kept);
    }
    template <class Fetch> __device__ void prefetch(int64_t, int, Fetch)
    {
    }
};

/* A partition also writes the other items, backwards from the end. */
template <class Test, class Out, class Count, bool partitions>
struct keep_rule : counting_rule<Count> {
    static constexpr int ways = 1 + partitions, earlier = Test::earlier;
    static constexpr bool reads_items = Test::reads_items;
    Test test;
    Out out;
    int64_t n;

    template <class Row> __device__ int way(Row row)
    {
        return test(row);
    }
    template <class Item> __device__ void write(int way, int64_t place, Item &item)
    {
        out[way ? place : n - 1 - place] = item;
    }
    template <class Fetch> __device__ void prefetch(int64_t first, int rows, Fetch fetch)
    {
        if constexpr (!reads_items)
            visit_sources(test.flags, first, rows, fetch);
    }
};

template <class First, class Second> struct fetched_pair {
    First first;
    Second second;
};

template <class Equal, class Keys, class Values, class ValuesOut, class Count>
struct unique_pairs_rule : keep_rule<starts_run<Equal>, Keys, Count, false> {
    Values values;
    ValuesOut values_out;

    template <class Row>
    __device__ auto fetch(Row row, int64_t) -> fetched_pair<decltype(row.item()), value_of<Values>>
    {
        return {row.item(), item_at(values, row.index)};
    }
    template <class Pair> __device__ void write(int, int64_t place, Pair &pair)
    {
        this->out[place] = pair.first;
        values_out[place] = pair.second;
    }
};

template <class First, class Second, class Rest, class Counts, class IsFirst, class IsSecond>
struct three_way_rule : counting_rule<Counts> {
    static constexpr int ways = 3;
    First first;
    Second second;
    Rest rest;
    IsFirst is_first;
    IsSecond is_second;

    template <class Row> __device__ int way(Row row)
    {
        auto item = row.item();
        return is_first(item) ? 1 : is_second(item) ? 2 : 0;
    }
    template <class Item> __device__ void write(int way, int64_t place, Item &item)
    {
        if (way == 1)
            first[place] = item;
        else if (way == 2)
            second[place] = item;
        else
            rest[place] = item;
    }
    template <class Row> __device__ void conclude(Row, int64_t firsts, int64_t seconds)
    {
        this->count[0] = output_of<Counts, int64_t>(firsts);
        this->count[1] = output_of<Counts, int64_t>(seconds);
    }
};

struct no_lengths {
};

/* Each run's start ends the one before it, whose last key is written, as CUB does, and its length.
 */
template <class KeysOut, class Lengths, class Count> struct runs_rule : counting_rule<Count> {
    static constexpr int earlier = 1;
    static constexpr bool measures = !std::is_same_v<Lengths, no_lengths>;
    KeysOut keys_out;
    Lengths lengths;

    template <class Row> __device__ int way(Row row)
    {
        return starts_run<>()(row);
    }
    template <class Row>
    __device__ auto fetch(Row row, int64_t previous) -> fetched_pair<decltype(row.item()), int64_t>
    {
        return {row.item(row.earlier > 0), row.index - previous};
    }
    template <class Pair> __device__ void write(int, int64_t place, const Pair &ended)
    {
        if (place == 0)
            return;
        keys_out[place - 1] = ended.first;
        if constexpr (measures)
            lengths[place - 1] = output_of<Lengths, int64_t>(ended.second);
    }
    template <class Row> __device__ void conclude(Row last, int64_t runs, int64_t start)
    {
        if (runs)
            write(1, runs, decltype(fetch(last, 0)){last.item(), last.index + 1 - start});
        counting_rule<Count>::conclude(last, runs, 0);
    }
};

/* Keeps the second item of each run that has several, and the item after that run. So these two
 * take turns. */
template <class Offsets, class Lengths, class Count> struct long_runs_rule : counting_rule<Count> {
    static constexpr int earlier = 2;
    static constexpr bool measures = true;
    using edge = fetched_pair<int64_t, int64_t>;
    Offsets offsets;
    Lengths lengths;

    template <class Row> __device__ int way(Row row)
    {
        return starts_run<>()(row) != starts_run<>()(row, 1);
    }
    template <class Row> __device__ edge fetch(Row row, int64_t previous)
    {
        return {row.index, previous};
    }
    __device__ void write(int, int64_t place, edge at)
    {
        if (place & 1)
            lengths[place >> 1] = output_of<Lengths, int64_t>(at.first + 1 - at.second);
        else
            offsets[place >> 1] = output_of<Offsets, int64_t>(at.first - 1);
    }
    template <class Row> __device__ void conclude(Row last, int64_t edges, int64_t previous)
    {
        if (edges & 1)
            write(1, edges, {last.index + 1, previous});
        counting_rule<Count>::conclude(last, (edges + 1) / 2, 0);
    }
};

template <class Total, class Values, class ValuesOut, class Op>
struct run_value_stages : scan_stages<Total, Values, ValuesOut, Op, no_init> {
    template <class Fetch> __device__ void prefetch(int64_t first, int count, Fetch fetch)
    {
        visit_sources(this->in, first, count, fetch);
    }
};

/* A second kernel combines the values of the runs that the rule finds. */
template <class Total, class Keys, class Rule, class Values, class ValuesOut, class Op>
usw_status compile_runs(const target &on, Keys keys, const Rule &rule, Values values,
                        ValuesOut values_out, const Op &op, int64_t n)
{
    using Stages = run_value_stages<Total, Values, ValuesOut, Op>;
    Stages stages = {{values, values_out, op, {}}};
    return with_kernel<kernels::runs_kernel>(on, stages, [&](usw_compiled *compiled) {
        usw_operator custom = operator_for<Total>(compiled);
        usw_runs_args args{};
        args.custom = &custom;
        if constexpr (!Stages::loads)
            args.values = values;
        return compile_select(on, keys, rule, n, args);
    });
}

} // namespace upsweep::detail

#endif
