/* Random sorts, compared bit for bit with cub::DeviceSegmentedRadixSort. */
#include <algorithm>
#include <numeric>

#include <upsweep/math.h>

#include "compare.h"
#include "key_types.h"
#include "sorts.h"

enum { CASES_PER_TYPE = 40, SIZE_LEVELS = 21, MAX_SEGMENTS = 20000 };

/* Keys are made as bit patterns. Read as floats, the edges are zeros, denormals and NaNs of both
 * signs; read as integers they are the limits. */
template <class Key> static std::vector<Key> random_keys(dice &roll, int n)
{
    enum { BITS = 8 * sizeof(Key) };
    const uint64_t sign = 1UL << (BITS - 1), edges[] = {0, 1, sign - 1, sign - 2};
    int style = roll.below(4);
    std::vector<Key> keys(n);
    for (Key &key : keys) {
        uint64_t bits = roll.bits();
        if (style == 1)
            bits = random_bits(roll.seed, bits % 5);
        else if (style == 2)
            bits >>= 64 - BITS + roll.below(BITS);
        else if (style == 3 && roll.below(2))
            bits = edges[roll.below(4)] | (bits & sign);
        memcpy((void *)&key, &bits, sizeof key);
    }
    return keys;
}

/* Rising offsets, which need not start at 0 or reach n. */
static std::vector<int32_t> random_offsets(dice &roll, int n)
{
    int levels = 1 + roll.below(SIZE_LEVELS + 2);
    std::vector<int32_t> offsets = {roll.below(2) ? 0 : roll.below(n)};
    while (offsets.back() < n && offsets.size() < MAX_SEGMENTS) {
        int end = offsets.back() + roll.size(levels);
        offsets.push_back(usw_min(end, n));
    }
    return offsets;
}

/* Shuffles the segments, and empties or shortens some to leave gaps. */
static void scramble(dice &roll, std::vector<int32_t> &begins, std::vector<int32_t> &ends)
{
    for (int i = 0; i < (int)begins.size(); i++) {
        if (roll.below(4) == 0)
            ends[i] -= roll.below(ends[i] - begins[i] + 1);
        int other = roll.below(i + 1);
        std::swap(begins[i], begins[other]);
        std::swap(ends[i], ends[other]);
    }
}

template <class Key> static bool agrees(cudaStream_t stream, usw_type type, uint64_t seed)
{
    enum { BITS = 8 * sizeof(Key) };
    dice roll = {seed};
    int n = 1 + roll.size(SIZE_LEVELS) + (seed % 4 == 0 ? 1 << 20 : 0);
    bool descending = roll.below(2), ranges = roll.below(2), in_place = roll.below(2);
    bool whole_key = roll.below(2);
    int begin_bit = whole_key ? 0 : roll.below(BITS);
    int end_bit = whole_key ? BITS : begin_bit + 1 + roll.below(BITS - begin_bit);

    std::vector<Key> host_keys = random_keys<Key>(roll, n);
    std::vector<int32_t> positions(n), host_offsets = random_offsets(roll, n);
    std::iota(positions.begin(), positions.end(), 0);
    std::vector<int32_t> host_begins(host_offsets.begin(), host_offsets.end() - 1);
    std::vector<int32_t> host_ends(host_offsets.begin() + 1, host_offsets.end());
    if (ranges)
        scramble(roll, host_begins, host_ends);
    int count = (int)host_begins.size();

    /* Outputs start as the input, so that what lies outside every segment compares too. */
    uploaded<Key> keys(host_keys), our_keys(host_keys), cub_keys(host_keys);
    uploaded<int32_t> values(positions), our_values(positions), cub_values(positions);
    uploaded<int32_t> offsets(host_offsets), begins(host_begins), ends(host_ends);

    auto cub_sort = descending ? cub_segmented_radix_sort<Key, int32_t, true>
                               : cub_segmented_radix_sort<Key, int32_t, false>;
    cub_sort_call call = {nullptr, 0,      keys, values,    cub_keys, cub_values, n,
                          count,   begins, ends, begin_bit, end_bit,  stream};
    MUST(cub_sort(call));
    device_array<char> scratch(call.scratch_bytes);
    call.scratch = scratch;
    MUST(cub_sort(call));

    usw_sort_args args = {};
    args.keys = in_place ? our_keys.at : keys.at;
    args.keys_out = our_keys;
    args.n = n;
    args.key_type = type;
    args.values = in_place ? our_values.at : values.at;
    args.values_out = our_values;
    args.value_bytes = sizeof(int32_t);
    args.descending = descending;
    args.nan_by_bits = true;
    if (!whole_key)
        args.bits = usw_bit_range(begin_bit, end_bit);
    args.segments = ranges ? usw_by_ranges(begins, ends, USW_I32, count)
                           : usw_by_offsets(offsets, USW_I32, count);
    MUST(usw_sort(usw_cuda(stream), args));
    MUST(usw_sync(usw_cuda(stream)));

    if (same_bits(our_keys, cub_keys, "keys") && same_bits(our_values, cub_values, "values"))
        return true;
    printf("  seed %d: type %d, %d %s, bits %d to %d%s%s\n", (int)seed, type, count,
           ranges ? "ranges" : "segments", begin_bit, end_bit, descending ? ", descending" : "",
           in_place ? ", in place" : "");
    return false;
}

int main()
{
    cudaStream_t stream = open_stream();
    int cases = 0, failures = 0;
#define COMPARE(Key, type)                                                                         \
    for (int i = 0; i < CASES_PER_TYPE; i++)                                                       \
        failures += !agrees<Key>(stream, type, cases++);
    EACH_KEY_TYPE(COMPARE)
    printf("%d of %d sorts differ from CUB's.\n", failures, cases);
    return failures != 0;
}
