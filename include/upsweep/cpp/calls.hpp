/* From CUB's arguments to a call of the C interface. Part of <upsweep.hpp>. */
#ifndef UPSWEEP_CPP_CALLS_HPP
#define UPSWEEP_CPP_CALLS_HPP

#include <cuda_runtime_api.h>
#include <upsweep/cpp/types.hpp>

namespace upsweep::detail
{

/* Where a call runs. With `bytes` but no `scratch`, it only asks for the size. */
struct target {
    usw_queue queue;
    void *scratch;
    size_t *bytes;

    bool asks() const
    {
        return bytes && !scratch;
    }
    usw_scratch given() const
    {
        return {scratch, scratch ? *bytes : 0};
    }
};

/* Stream 0 means what it does to a kernel launch in the including file. */
inline usw_queue queue_of(cudaStream_t stream)
{
#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
    if (!stream)
        stream = cudaStreamPerThread;
#endif
    return usw_cuda(stream);
}

template <class Pointer> using item_of = std::remove_cv_t<std::remove_pointer_t<Pointer>>;

template <class... Arrays> constexpr bool are_pointers()
{
    constexpr bool all = (std::is_pointer_v<Arrays> && ...);
    static_assert(all, "Upsweep takes raw pointers, not iterators. For a transform or counting "
                       "iterator, give usw_scan a USW_MAP, which is written like a USW_OPERATOR.");
    return all;
}

/* An operator or an equality of Upsweep's may be given as itself or by its address. */
template <class Code, class T> constexpr bool is_user_code = std::is_same_v<item_of<T>, Code>;

template <class T> const auto *address_of(const T &code)
{
    if constexpr (std::is_pointer_v<T>)
        return code;
    else
        return &code;
}

struct no_init {
};
struct no_keys {
};

template <class Keys, class Equal> struct keyed {
    Keys keys;
    const Equal &equal;
};
template <class Keys, class Equal> keyed(Keys, const Equal &) -> keyed<Keys, Equal>;

/* The set_ functions that return a bool say whether the user's C type has the items' size. */

template <class In, class Out, class Op> bool set_operator(usw_scan_args &args, const Op &op)
{
    if constexpr (is_user_code<usw_operator, Op>) {
        static_assert(std::is_same_v<In, Out>, "With a USW_OPERATOR, the input and the output "
                                               "must both have the operator's item type.");
        args.custom = address_of(op);
        return args.custom && args.custom->item.bytes == sizeof(Out);
    } else {
        constexpr int known = operator_of<Op, Out>();
        constexpr usw_type from = type_of<In>(), to = type_of<Out>();
        static_assert(known != NO_OPERATOR,
                      "Upsweep cannot run this functor. Use plus, multiplies, minimum, maximum, "
                      "bit_and, bit_or or bit_xor, untyped or of the output's type, or define the "
                      "operator with USW_OPERATOR.");
        static_assert(known == NO_OPERATOR || (from != USW_NO_TYPE && to != USW_NO_TYPE),
                      "Upsweep's own operators take numbers. For any other item, define the "
                      "operator with USW_OPERATOR, and pass it to InclusiveScan or ExclusiveScan.");
        args.op = static_cast<usw_op>(known);
        args.type = from;
        args.out_type = to;
        return true;
    }
}

template <class Out> void set_init(usw_scan_args &, no_init)
{
}

template <class Out, class T> void set_init(usw_scan_args &args, const cub::FutureValue<T> &init)
{
    static_assert(std::is_same_v<std::remove_cv_t<T>, Out>,
                  "A FutureValue must have the output's type.");
    args.inits = init.at;
}

template <class Out, class Init> void set_init(usw_scan_args &args, const Init &init)
{
    constexpr usw_type type = std::is_same_v<Init, Out> ? USW_NO_TYPE : type_of<Init>();
    static_assert(std::is_same_v<Init, Out> || type != USW_NO_TYPE,
                  "An initial value must be a number, an item of the output, or an "
                  "upsweep::cub::FutureValue.");
    args.init = {&init, type};
}

inline bool set_keys(usw_scan_args &, no_keys)
{
    return true;
}

template <class Keys, class Equal> bool set_keys(usw_scan_args &args, keyed<Keys, Equal> by)
{
    using Key = item_of<Keys>;
    if constexpr (!are_pointers<Keys>()) {
        return false;
    } else if constexpr (is_user_code<usw_equality, Equal>) {
        args.segments = usw_by_equal_keys(by.keys, address_of(by.equal));
        return args.segments.equality && args.segments.equality->key.bytes == sizeof(Key);
    } else {
        using Stored = typename std::conditional_t<std::is_enum_v<Key>, std::underlying_type<Key>,
                                                   std::remove_cv<Key>>::type;
        constexpr usw_type type = type_of<Stored>();
        static_assert(is_plain_equality<Equal, Key>() && type != USW_NO_TYPE,
                      "Upsweep compares keys that are numbers or enums, with equal_to. Define any "
                      "other equality with USW_EQUALITY, which is written like a USW_OPERATOR.");
        args.segments = usw_by_keys(by.keys, type);
        return true;
    }
}

enum form { inclusive, exclusive };

template <class In, class Out, class Op, class Init, class Keys = no_keys>
usw_status scan(const target &on, form kind, In in, Out out, const Op &op, const Init &init,
                int64_t n, Keys keys = {})
{
    usw_scan_args args{};
    if constexpr (are_pointers<In, Out>()) {
        args.in = in;
        args.out = out;
        set_init<item_of<Out>>(args, init);
        if (!set_operator<item_of<In>, item_of<Out>>(args, op))
            return usw_fail(USW_INVALID, "the operator must be a USW_OPERATOR whose item has the "
                                         "size of the arrays' items");
    }
    if (!set_keys(args, keys))
        return usw_fail(USW_INVALID,
                        "the equality must be a USW_EQUALITY whose key has the size of the keys");
    args.n = n;
    args.exclusive = kind == exclusive;
    args.scratch = on.given();
    return on.asks() ? usw_scan_scratch(on.queue, args, on.bytes) : usw_scan(on.queue, args);
}

/* The keys or the values of a sort. */
template <class T> struct plane {
    const T *in;
    T *out, *spare;
};

template <class T> plane<T> from_to(const T *in, T *out)
{
    return {in, out, nullptr};
}

/* Sorted where it is, so that the selector stays, and a replay finds its input. */
template <class Buffer> plane<buffered<Buffer>> in_current(Buffer &buffer)
{
    return {buffer.Current(), buffer.Current(), buffer.Alternate()};
}

constexpr plane<void> no_values{};

enum order { ascending, descending };

template <class Begins, class Ends> usw_segments ranges_of(Begins begins, Ends ends, int64_t count)
{
    if constexpr (are_pointers<Begins, Ends>()) {
        using Index = item_of<Begins>;
        static_assert(std::is_same_v<Index, item_of<Ends>> && std::is_integral_v<Index> &&
                          (sizeof(Index) == 4 || sizeof(Index) == 8),
                      "Begin and end offsets must have one type, an integer of 32 or 64 bits.");
        return usw_by_ranges(begins, ends, type_of<Index>(), count);
    } else {
        return {};
    }
}

/* Ends that are the next begins are offsets, which sort faster. A size query may come before the
 * arrays do, so it covers both. */
inline usw_status sort_segments(const target &on, usw_sort_args &args)
{
    usw_segments ranges = args.segments;
    usw_segments offsets = usw_by_offsets(ranges.begins, ranges.type, ranges.count);
    if (!on.asks()) {
        uintptr_t index_bytes = ranges.type == USW_I32 || ranges.type == USW_U32 ? 4 : 8;
        if (ranges.count > 0 && (uintptr_t)ranges.ends - (uintptr_t)ranges.begins == index_bytes)
            args.segments = offsets;
        return usw_sort(on.queue, args);
    }
    size_t for_ranges = 0;
    usw_status status = usw_sort_scratch(on.queue, args, &for_ranges);
    args.segments = offsets;
    if (status == USW_OK && (status = usw_sort_scratch(on.queue, args, on.bytes)) == USW_OK &&
        *on.bytes < for_ranges)
        *on.bytes = for_ranges;
    return status;
}

template <class Key, class Value, class Begins, class Ends>
usw_status sort(const target &on, order way, plane<Key> keys, plane<Value> values, int64_t n,
                int64_t count, Begins begins, Ends ends, int begin_bit, int end_bit)
{
    constexpr usw_type key_type = type_of<Key>();
    static_assert(key_type != USW_NO_TYPE && key_type < USW_C64,
                  "Upsweep sorts keys that are integers or reals. Pack any other key into one.");
    usw_sort_args args{};
    args.keys = keys.in;
    args.keys_out = keys.out;
    args.keys_spare = keys.spare;
    args.key_type = key_type;
    if constexpr (!std::is_void_v<Value>) {
        args.values = values.in;
        args.values_out = values.out;
        args.values_spare = values.spare;
        args.value_bytes = sizeof(Value);
    }
    args.n = n;
    args.descending = way == descending;
    args.bits = usw_bit_range(begin_bit, end_bit);
    args.segments = ranges_of(begins, ends, count);
    args.scratch = on.given();
    return sort_segments(on, args);
}

} // namespace upsweep::detail

#endif
