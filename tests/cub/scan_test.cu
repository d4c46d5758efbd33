/* Random scans, compared bit for bit with cub::DeviceScan. */
#include <cub/device/device_scan.cuh>

#include "compare.h"

enum { CASES_PER_FORM = 16, SIZE_LEVELS = 22 };

enum scan_form { INCLUSIVE, EXCLUSIVE, INCLUSIVE_BY_KEY, EXCLUSIVE_BY_KEY };

/* CUB's float sums change from run to run unless every partial sum is exact, so floats are -1, 0
 * or 1. Unsigned sums wrap. */
template <class T> static T random_item(dice &roll)
{
    return std::is_floating_point_v<T> ? (T)(roll.below(3) - 1) : (T)roll.bits();
}

template <class T, class Op, scan_form form>
static cudaError_t cub_scan(void *scratch, size_t &bytes, const int32_t *keys, const T *in, T *out,
                            T init, int n, cudaStream_t stream)
{
    using scan = cub::DeviceScan;
    cuda::std::equal_to<> equal;
    if constexpr (form == INCLUSIVE)
        return scan::InclusiveScan(scratch, bytes, in, out, Op(), n, stream);
    else if constexpr (form == EXCLUSIVE)
        return scan::ExclusiveScan(scratch, bytes, in, out, Op(), init, n, stream);
    else if constexpr (form == INCLUSIVE_BY_KEY)
        return scan::InclusiveScanByKey(scratch, bytes, keys, in, out, Op(), n, equal, stream);
    else
        return scan::ExclusiveScanByKey(scratch, bytes, keys, in, out, Op(), init, n, equal,
                                        stream);
}

template <class T, class Op, scan_form form>
static bool agrees(cudaStream_t stream, usw_op op, uint64_t seed)
{
    dice roll = {seed};
    int n = 1 + roll.size(SIZE_LEVELS) + (seed % 8 == 0 ? 1 << 22 : 0);
    int mean_run = 1 + roll.size(SIZE_LEVELS);
    T init = random_item<T>(roll);
    std::vector<T> items(n);
    std::vector<int32_t> host_keys(n);
    for (int i = 0; i < n; i++) {
        items[i] = random_item<T>(roll);
        host_keys[i] = i > 0 && roll.below(mean_run) != 0 ? host_keys[i - 1] : roll.below(4);
    }
    uploaded<T> in(items), ours(items), cubs(items);
    uploaded<int32_t> keys(host_keys);

    size_t bytes = 0;
    MUST((cub_scan<T, Op, form>(nullptr, bytes, keys, in, cubs, init, n, stream)));
    device_array<char> scratch(bytes);
    MUST((cub_scan<T, Op, form>(scratch, bytes, keys, in, cubs, init, n, stream)));

    usw_scan_args args = {};
    args.in = roll.below(2) ? ours.at : in.at;
    args.out = ours;
    args.n = n;
    args.type = usw_type_of(in.at);
    args.op = op;
    args.exclusive = form == EXCLUSIVE || form == EXCLUSIVE_BY_KEY;
    if (args.exclusive)
        args.init = {&init, args.type};
    if (form == INCLUSIVE_BY_KEY || form == EXCLUSIVE_BY_KEY)
        args.segments = usw_by_keys(keys, USW_I32);
    MUST(usw_scan(usw_cuda(stream), args));
    MUST(usw_sync(usw_cuda(stream)));

    if (same_bits(ours, cubs, "results"))
        return true;
    printf("  seed %d: type %d, operator %d, form %d\n", (int)seed, args.type, op, form);
    return false;
}

static int cases, failures;

template <class T, class Op, scan_form... forms> static void compare(cudaStream_t stream, usw_op op)
{
    for (int i = 0; i < CASES_PER_FORM; i++)
        ((failures += !agrees<T, Op, forms>(stream, op, cases++)), ...);
}

int main()
{
    using sum = cuda::std::plus<>;
    cudaStream_t stream = open_stream();
    compare<uint32_t, sum, INCLUSIVE, EXCLUSIVE, INCLUSIVE_BY_KEY, EXCLUSIVE_BY_KEY>(stream,
                                                                                     USW_SUM);
    compare<uint64_t, sum, INCLUSIVE, EXCLUSIVE>(stream, USW_SUM);
    compare<float, sum, INCLUSIVE, EXCLUSIVE_BY_KEY>(stream, USW_SUM);
    compare<double, sum, EXCLUSIVE>(stream, USW_SUM);
    compare<int32_t, cuda::maximum<>, INCLUSIVE, INCLUSIVE_BY_KEY>(stream, USW_MAX);
    compare<int64_t, cuda::minimum<>, EXCLUSIVE>(stream, USW_MIN);
    printf("%d of %d scans differ from CUB's.\n", failures, cases);
    return failures != 0;
}
