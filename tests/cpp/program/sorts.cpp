/* Each form of the three sort classes. */
#include "program.hpp"

/* CUB's order of floats, in which the zeros tie and a NaN goes by its sign. */
static uint32_t ordered_key(float key, int begin_bit, int end_bit)
{
    uint32_t bits = 0;
    if (key != 0)
        memcpy(&bits, &key, sizeof bits);
    bits = bits >> 31 ? ~bits : bits | 1U << 31;
    return bits << (32 - end_bit) >> (32 - end_bit) >> begin_bit;
}

enum sorter { WHOLE, RADIX, COMPARING };

struct sort_case {
    std::vector<float> keys = random_items<float>(200), sorted_keys;
    std::vector<int> values = random_items<int>(N), sorted_values;
    std::vector<int> bounds = random_items<int>(N);
    array<float> key_in{keys}, key_out{keys};
    array<int> value_in{values}, value_out{values}, offsets{bounds}, ends{bounds};
    lib::DoubleBuffer<float> key_buffer{key_in.at, key_out.at};
    lib::DoubleBuffer<int> value_buffer{value_in.at, value_out.at};

    sort_case(sorter by, bool descending, int begin_bit = 0, int end_bit = 32)
    {
        /* CUB's DeviceSegmentedSort has no fixed place for a NaN. */
        float nan = by == COMPARING ? INFINITY : NAN;
        const float special[] = {nan, -nan, 0.0F, -0.0F, -INFINITY, -7};
        int segments = by == WHOLE ? 1 : SEGMENTS;
        for (float &key : keys)
            key = key < std::size(special) ? special[(int)key] : key;
        bounds[0] = 0, bounds[1] = N;
        std::sort(bounds.begin(), bounds.begin() + segments + 1);
        key_in.write(keys);
        offsets.write(bounds);
        ends.write({bounds.begin() + 1, bounds.end()});

        std::vector<int> order(N);
        std::iota(order.begin(), order.end(), 0);
        for (int i = 0; i < segments; i++)
            std::stable_sort(order.begin() + bounds[i], order.begin() + bounds[i + 1],
                             [&](int a, int b) {
                                 return ordered_key(keys[descending ? b : a], begin_bit, end_bit) <
                                        ordered_key(keys[descending ? a : b], begin_bit, end_bit);
                             });
        for (int from : order) {
            sorted_keys.push_back(keys[from]);
            sorted_values.push_back(values[from]);
        }
    }
    const array<float> &current_keys()
    {
        return key_buffer.Current() == key_in.at ? key_in : key_out;
    }
    const array<int> &current_values()
    {
        return value_buffer.Current() == value_in.at ? value_in : value_out;
    }
};

#define SORT(method, ...) CALL(DeviceSegmentedRadixSort, method, __VA_ARGS__)

static void sorts_of_pointers()
{
    sort_case a(RADIX, false), b(RADIX, true, 19, 26), c(RADIX, false, 20), d(RADIX, true);
    SORT(SortKeys, a.key_in.at, a.key_out.at, N, SEGMENTS, a.offsets.at, a.offsets.at + 1);
    EXPECT(a.key_out, a.sorted_keys);
    SORT(SortKeysDescending, b.key_in.at, b.key_out.at, N, SEGMENTS, b.offsets.at, b.ends.at, 19,
         26);
    EXPECT(b.key_out, b.sorted_keys);
    SORT(SortPairs, c.key_in.at, c.key_out.at, c.value_in.at, c.value_out.at, N, SEGMENTS,
         c.offsets.at, c.ends.at, 20);
    EXPECT(c.key_out, c.sorted_keys);
    EXPECT(c.value_out, c.sorted_values);
    SORT(SortPairsDescending, d.key_in.at, d.key_out.at, d.value_in.at, d.value_out.at, N, SEGMENTS,
         d.offsets.at, d.offsets.at + 1);
    EXPECT(d.key_out, d.sorted_keys);
    EXPECT(d.value_out, d.sorted_values);
    EXPECT(d.key_in, d.keys);
}

static void sorts_of_double_buffers()
{
    sort_case a(RADIX, false, 19, 26), b(RADIX, true), c(RADIX, false), d(RADIX, true, 20);
    SORT(SortKeys, a.key_buffer, N, SEGMENTS, a.offsets.at, a.ends.at, 19, 26);
    EXPECT(a.current_keys(), a.sorted_keys);
    SORT(SortKeysDescending, b.key_buffer, N, SEGMENTS, b.offsets.at, b.offsets.at + 1);
    EXPECT(b.current_keys(), b.sorted_keys);
    SORT(SortPairs, c.key_buffer, c.value_buffer, N, SEGMENTS, c.offsets.at, c.offsets.at + 1);
    EXPECT(c.current_keys(), c.sorted_keys);
    EXPECT(c.current_values(), c.sorted_values);
    SORT(SortPairsDescending, d.key_buffer, d.value_buffer, N, SEGMENTS, d.offsets.at, d.ends.at,
         20);
    EXPECT(d.current_keys(), d.sorted_keys);
    EXPECT(d.current_values(), d.sorted_values);
}

static void whole_sorts()
{
    sort_case a(WHOLE, false), b(WHOLE, true), c(WHOLE, false, 19, 26), d(WHOLE, true);
    CALL(DeviceRadixSort, SortKeys, a.key_in.at, a.key_out.at, N);
    EXPECT(a.key_out, a.sorted_keys);
    CALL(DeviceRadixSort, SortKeysDescending, b.key_in.at, b.key_out.at, size_t(N), 0);
    EXPECT(b.key_out, b.sorted_keys);
    CALL(DeviceRadixSort, SortPairs, c.key_in.at, c.key_out.at, c.value_in.at, c.value_out.at, N,
         19, 26);
    EXPECT(c.value_out, c.sorted_values);
    CALL(DeviceRadixSort, SortPairsDescending, d.key_in.at, d.key_out.at, d.value_in.at,
         d.value_out.at, N);
    EXPECT(d.value_out, d.sorted_values);

    size_t n = N;
    CALL(DeviceRadixSort, SortKeys, a.key_buffer, n, 0, 32);
    EXPECT(a.current_keys(), a.sorted_keys);
    CALL(DeviceRadixSort, SortKeysDescending, b.key_buffer, N);
    EXPECT(b.current_keys(), b.sorted_keys);
    CALL(DeviceRadixSort, SortPairs, c.key_buffer, c.value_buffer, N, 19, 26);
    EXPECT(c.current_values(), c.sorted_values);
    CALL(DeviceRadixSort, SortPairsDescending, d.key_buffer, d.value_buffer, N);
    EXPECT(d.current_keys(), d.sorted_keys);
    EXPECT(d.current_values(), d.sorted_values);
}

#define COMPARE(method, of, ...)                                                                   \
    CALL(DeviceSegmentedSort, method, __VA_ARGS__, N, SEGMENTS, (of).offsets.at, (of).ends.at)

/* CUB's plain forms promise no order of ties, but are its stable ones. */
static void comparing_sorts()
{
    sort_case a(COMPARING, false), b(COMPARING, true), c(COMPARING, false), d(COMPARING, true);
    COMPARE(SortKeys, a, a.key_in.at, a.key_out.at);
    EXPECT(a.key_out, a.sorted_keys);
    COMPARE(StableSortKeysDescending, b, b.key_in.at, b.key_out.at);
    EXPECT(b.key_out, b.sorted_keys);
    COMPARE(StableSortPairs, c, c.key_in.at, c.key_out.at, c.value_in.at, c.value_out.at);
    EXPECT(c.value_out, c.sorted_values);
    COMPARE(SortPairsDescending, d, d.key_in.at, d.key_out.at, d.value_in.at, d.value_out.at);
    EXPECT(d.value_out, d.sorted_values);

    COMPARE(StableSortKeys, a, a.key_buffer);
    EXPECT(a.current_keys(), a.sorted_keys);
    COMPARE(SortKeysDescending, b, b.key_buffer);
    EXPECT(b.current_keys(), b.sorted_keys);
    COMPARE(SortPairs, c, c.key_buffer, c.value_buffer);
    EXPECT(c.current_values(), c.sorted_values);
    COMPARE(StableSortPairsDescending, d, d.key_buffer, d.value_buffer);
    EXPECT(d.current_values(), d.sorted_values);
}

static void bits_past_the_key()
{
    sort_case a(RADIX, false), b(WHOLE, false, 20);
    SORT(SortPairs, a.key_in.at, a.key_out.at, a.value_in.at, a.value_out.at, N, SEGMENTS,
         a.offsets.at, a.offsets.at + 1, 0, 64);
    EXPECT(a.value_out, a.sorted_values);
    CALL(DeviceRadixSort, SortKeys, b.key_in.at, b.key_out.at, N, 20, 64);
    EXPECT(b.key_out, b.sorted_keys);
}

/* As a splat rasteriser does: a tile's number above a depth's bits, and a size that was asked of
 * other arrays. */
static void sort_by_tile_and_depth()
{
    std::vector<uint64_t> keys = random_items<uint64_t>(1 << 30);
    for (uint64_t &key : keys)
        key |= uint64_t(lrand48() % 40) << 32;
    std::vector<uint32_t> order(N);
    std::iota(order.begin(), order.end(), 0);
    array<uint64_t> in(keys), out(keys);
    array<uint32_t> splats(order), sorted(order);
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return keys[a] < keys[b]; });

    size_t bytes = 0;
    CHECK(lib::DeviceRadixSort::SortPairs(nullptr, bytes, in.at, in.at, splats.at, splats.at, N) ==
          cudaSuccess);
    array<char> temp(std::vector<char>(bytes, -1));
    CHECK(lib::DeviceRadixSort::SortPairs(temp.at, bytes, in.at, out.at, splats.at, sorted.at, N, 0,
                                          38) == cudaSuccess);
    finish();
    EXPECT(sorted, order);
}

/* CUB reads no segments when there are no items, and its own tests rely on that. */
static void segments_of_no_items()
{
    array<int> begins({0, 5, 2}), keys({3, 1, 2});
    const int on_the_stack[] = {7, 7, 7};
    SORT(SortKeys, keys.at, keys.at, 0, 3, begins.at, +on_the_stack);
    CALL(DeviceSegmentedSort, SortKeys, keys.at, keys.at, 0, 2, begins.at, begins.at + 1);
    EXPECT(keys, (std::vector<int>{3, 1, 2}));
}

/* Segments that end before they begin are empty. Here they lead and trail, around `rising` others,
 * which cut up a part of `n` keys. */
template <class Offset> static void falling_offsets(int n, int rising, int leading, int trailing)
{
    std::vector<int> keys = random_items<int>(1000), sorted(N, -1);
    std::vector<Offset> offsets = random_items<Offset>(n + 1);
    offsets.resize(rising + 1);
    std::sort(offsets.begin(), offsets.end());
    for (int i = 0; i < rising; i++)
        std::partial_sort_copy(keys.begin() + offsets[i], keys.begin() + offsets[i + 1],
                               sorted.begin() + offsets[i], sorted.begin() + offsets[i + 1]);
    offsets.insert(offsets.begin(), leading, n);
    offsets.insert(offsets.end(), trailing, 0);
    array<int> in(keys), out(std::vector<int>(N, -1));
    array<Offset> begins(offsets);
    SORT(SortKeys, in.at, out.at, n, int(offsets.size() - 1), begins.at, begins.at + 1);
    EXPECT(out, sorted);
}

/* The stream's place, spelled-out template arguments, and a size asked before anything is known. */
static void sorts_on_a_stream()
{
    auto stream = (cudaStream_t)host.queue.handle;
    sort_case a(RADIX, false), b(COMPARING, false), c(WHOLE, false, 0, 20);
    CALL_IN_TWO_PHASES(DeviceSegmentedRadixSort, SortKeys<float>, a.key_in.at, a.key_out.at, N,
                       SEGMENTS, a.offsets.at, a.ends.at, 0, 32, stream);
    EXPECT(a.key_out, a.sorted_keys);
    CALL_IN_TWO_PHASES(DeviceSegmentedSort, SortKeys<float>, b.key_buffer, N, SEGMENTS,
                       b.offsets.at, b.ends.at, stream);
    EXPECT(b.current_keys(), b.sorted_keys);

    size_t bytes = 0;
    CHECK((lib::DeviceRadixSort::SortPairs<float, int>(nullptr, bytes, nullptr, nullptr, nullptr,
                                                       nullptr, 2 * N)) == cudaSuccess);
    array<char> temp(std::vector<char>(bytes, -1));
    CHECK((lib::DeviceRadixSort::SortPairs<float, int, int>(
              temp.at, bytes, c.key_in.at, c.key_out.at, c.value_in.at, c.value_out.at, N, 0, 20,
              stream)) == cudaSuccess);
    finish();
    EXPECT(c.value_out, c.sorted_values);
}

void sorts()
{
    sorts_of_pointers();
    sorts_of_double_buffers();
    whole_sorts();
    comparing_sorts();
    bits_past_the_key();
    segments_of_no_items();
    for (int n : {8, 100, N}) {
        falling_offsets<int>(n, 2, 0, 2);
        falling_offsets<int>(n, 0, 1, 1);
        falling_offsets<long>(n, 31, 33, 0);
        falling_offsets<int>(n, 700, 70, 3000);
    }
    if (now == TWO_PHASE) {
        sorts_on_a_stream();
        sort_by_tile_and_depth();
    }
}
