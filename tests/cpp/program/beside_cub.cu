/* What a program takes from CUB and Thrust themselves, after the one line that switches it. */
#include <thrust/device_vector.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/reverse_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include "program.hpp"

template <cub::Category> struct own_key {
    uint16_t bits;
};

#define DECLARE_KEY(category)                                                                      \
    template <> struct cuda::std::numeric_limits<own_key<cub::category>> {                         \
        static constexpr bool is_specialized = true;                                               \
    };                                                                                             \
    template <>                                                                                    \
    struct cub::NumericTraits<own_key<cub::category>>                                              \
        : BaseTraits<category, true, uint16_t, own_key<category>> {                                \
    }
template <> inline constexpr bool cuda::is_floating_point_v<own_key<cub::FLOATING_POINT>> = true;
DECLARE_KEY(UNSIGNED_INTEGER);
DECLARE_KEY(SIGNED_INTEGER);
DECLARE_KEY(FLOATING_POINT);

namespace project
{
namespace cub = lib;

static void contiguous_iterators()
{
    const std::vector<int> items = random_items<int>(1000);
    array<int> in(items), out(items), keys{std::vector<int>(N)}, future(std::vector<int>{7});
    thrust::device_ptr<const int> from(in.at);
    thrust::device_vector<int>::iterator to(thrust::device_pointer_cast(out.at));
    std::vector<int> sums(N);

    std::inclusive_scan(items.begin(), items.end(), sums.begin());
    CALL(DeviceScan, InclusiveSumByKey, thrust::device_pointer_cast(keys.at), from, to, N);
    EXPECT(out, sums);

    std::exclusive_scan(items.begin(), items.end(), sums.begin(), 7);
    out.write(items);
    CALL(DeviceScan, ExclusiveScan, to, ops::plus<>(), ::cub::FutureValue<int>(future.at), N);
    EXPECT(out, sums);

    array<int> offsets(std::vector<int>{0, N});
    thrust::device_vector<int>::const_iterator begins(thrust::device_pointer_cast(offsets.at));
    std::vector<int> sorted = items;
    std::sort(sorted.begin(), sorted.end());
    CALL(DeviceSegmentedRadixSort, SortKeys, in.at, out.at, N, 1, begins, begins + 1);
    EXPECT(out, sorted);
}

template <cub::Category category> static void sort_own_keys(const std::vector<uint16_t> &sorted)
{
    using key = own_key<category>;
    array<uint16_t> in(std::vector<uint16_t>{0xfc01, 2, 0x8001, 0x7fff, 0xbf80}), out(in.read());
    CALL(DeviceRadixSort, SortKeys, (key *)in.at, (key *)out.at, 5);
    EXPECT(out, sorted);
}

struct product {
    template <class T> __host__ __device__ T operator()(const T &a, const T &b) const
    {
        return a * b;
    }
};

/* As the backward pass of a volume renderer does. */
static void scan_rays_backwards()
{
    array<int64_t> rays(std::vector<int64_t>{0, 0, 0, 4, 4});
    array<float> in(std::vector<float>{2, 3, 5, 7, 11}), out(in.read());
    auto backwards = [](auto &items) { return thrust::make_reverse_iterator(items.at + 5); };
    CALL(DeviceScan, ExclusiveScanByKey, backwards(rays), backwards(in), backwards(out), product(),
         1.0f, int64_t(5));
    EXPECT(out, (std::vector<float>{15, 5, 1, 11, 1}));
}

/* Adds the bits of 16-bit floats, so any trip through `float` shows as a changed NaN. */
struct add_bits {
    __host__ __device__ __half operator()(__half a, __half b) const
    {
        return __half_raw{uint16_t(__half_raw(a).x + __half_raw(b).x)};
    }
};

static void scan_two_byte_items()
{
    std::vector<uint16_t> bits(700001);
    for (uint16_t &each : bits)
        each = uint16_t(lrand48());
    array<uint16_t> in(bits), out(bits);
    std::inclusive_scan(bits.begin(), bits.end(), bits.begin(), std::plus<uint16_t>(), uint16_t(7));
    CALL(DeviceScan, InclusiveScanInit, (__half *)in.at, (__half *)out.at, add_bits(),
         __half(__half_raw{7}), int(bits.size()));
    EXPECT(out, bits);
}

/* MUDA's compute graph captures each call by itself, as a child graph, and replaces that when an
 * array moves. */
static void scan_in_a_child_graph()
{
    const int n = 300000;
    array<int> first(std::vector<int>(n, 1)), second(std::vector<int>(n, 2));
    size_t bytes = 0;
    CHECK(!cub::DeviceScan::ExclusiveSum(nullptr, bytes, first.at, n));
    array<char> temp(std::vector<char>(bytes, -1));
    auto stream = (cudaStream_t)host.queue.handle;
    cudaGraph_t parent;
    cudaGraphNode_t node;
    cudaGraphExec_t ready = nullptr;
    CHECK(!cudaGraphCreate(&parent, 0));
    for (array<int> *data : {&first, &second}) {
        std::vector<int> sums = data->read();
        std::exclusive_scan(sums.begin(), sums.end(), sums.begin(), 0);
        cudaGraph_t child;
        CHECK(!cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
        CHECK(!cub::DeviceScan::ExclusiveSum(temp.at, bytes, data->at, n, stream));
        CHECK(!cudaStreamEndCapture(stream, &child));
        if (ready) {
            CHECK(!cudaGraphExecChildGraphNodeSetParams(ready, node, child));
        } else {
            CHECK(!cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, child));
            CHECK(!cudaGraphInstantiate(&ready, parent));
        }
        CHECK(!cudaGraphDestroy(child));
        CHECK(!cudaGraphLaunch(ready, stream));
        finish();
        EXPECT(*data, sums);
    }
    CHECK(!cudaGraphExecDestroy(ready) && !cudaGraphDestroy(parent));
}

/* The first two segments and the last two have three items each. */
struct sparse_offset {
    int count;

    __host__ __device__ int operator()(int index) const
    {
        return 3 * (cuda::std::min(index, 2) + cuda::std::max(index - (count - 2), 0));
    }
};

static void sort_more_segments_than_one_batch()
{
    const int count = (1 << 26) + 1;
    auto offsets =
        thrust::make_transform_iterator(thrust::make_counting_iterator(0), sparse_offset{count});
    array<int> in(std::vector<int>{12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1}), out(in.read());
    CALL(DeviceSegmentedRadixSort, SortKeys, in.at, out.at, 12, count, offsets, offsets + 1);
    EXPECT(out, (std::vector<int>{10, 11, 12, 7, 8, 9, 4, 5, 6, 1, 2, 3}));
}

static __global__ void sum_in_block(int *items)
{
    using scan = cub::BlockScan<int, 32>;
    __shared__ scan::TempStorage memory;
    scan(memory).InclusiveSum(items[threadIdx.x], items[threadIdx.x]);
}

static void the_rest_of_cub()
{
    static_assert(std::is_same_v<cub::DoubleBuffer<int>, ::cub::DoubleBuffer<int>>);
    static_assert(std::is_same_v<cub::FutureValue<int>, ::cub::FutureValue<int>>);
    array<int> items(std::vector<int>(32, 1)), total(std::vector<int>{0});
    sum_in_block<<<1, 32>>>(items.at);
    CALL_IN_TWO_PHASES(DeviceAdjacentDifference, SubtractLeftCopy, items.at + 6, total.at, 1);
    EXPECT(total, std::vector<int>{7});

    size_t too_few = 0;
    CHECK(cudaGetLastError() == cudaSuccess);
    CHECK(cub::DeviceScan::InclusiveSum(total.at, too_few, items.at, 32) == cudaErrorInvalidValue);
#ifndef WITH_CUB
    CHECK(cudaGetLastError() == cudaErrorInvalidValue);
#endif
}

} // namespace project

void beside_cub()
{
    project::contiguous_iterators();
    project::sort_own_keys<cub::UNSIGNED_INTEGER>({2, 0x7fff, 0x8001, 0xbf80, 0xfc01});
    project::sort_own_keys<cub::SIGNED_INTEGER>({0x8001, 0xbf80, 0xfc01, 2, 0x7fff});
    project::sort_own_keys<cub::FLOATING_POINT>({0xfc01, 0xbf80, 0x8001, 2, 0x7fff});
    if (host.on == ON_GPU && now == TWO_PHASE) {
        project::scan_rays_backwards();
        project::scan_two_byte_items();
        project::scan_in_a_child_graph();
        project::sort_more_segments_than_one_batch();
        project::the_rest_of_cub();
    }
}
