/* The particle step of the examples, replayed as a graph, beside the same step on CUB. Both use the
 * same kernels to count and to scatter. CUB gets its scratch beforehand, and its better sort. */
#include <cub/device/device_scan.cuh>

#include "harness.h"
#include "particles_step.h"
#include "sorts.h"

struct particle_arrays {
    device_array<point> positions, moved;
    device_array<ticket> tickets;
    device_array<int> counts, starts;
    device_array<unsigned> members, sorted;
    grid cells;

    /* CUB scans one count more, to get the last cell's end. */
    explicit particle_arrays(grid_size size)
        : positions(size.particles), moved(size.particles), tickets(size.particles),
          counts(cell_count(size) + 1), starts(cell_count(size) + 1), members(size.particles),
          sorted(size.particles), cells{size, positions, tickets, counts, starts, members}
    {
    }
};

static void place_particles(point *positions, int n, bool clustered)
{
    for_each_index(n, [=] __device__(int64_t i) {
        float at[3];
        for (int axis = 0; axis < 3; axis++) {
            double spread = clustered ? 0.5 + random_normal(axis, i) / 10 : random_unit(axis, i);
            at[axis] = fmin(fmax(spread, 0.0), 0.9999);
        }
        positions[i] = {at[0], at[1], at[2]};
    });
}

/* Members that each lie in their own cell, and rise within it, are all different. */
static bool is_binned(const grid &cells, const unsigned *members)
{
    auto is_misplaced = [=] __device__(int64_t i) -> uint64_t {
        if (members[i] >= (unsigned)cells.size.particles)
            return 1;
        int cell = cell_of(cells.positions[members[i]], cells.size.side);
        return i < cells.starts[cell] || i >= cells.starts[cell + 1] ||
               (i > cells.starts[cell] && members[i - 1] >= members[i]);
    };
    return sum_over_indices(cells.size.particles, is_misplaced) == 0;
}

static double time_on_cub(particle_arrays &arrays, cudaError_t (*sort_cells)(cub_sort_call &))
{
    grid cells = arrays.cells;
    int count = cell_count(cells.size), bits = 32 - __builtin_clz(cells.size.particles);
    cub_sort_call sort = {.keys = cells.members,
                          .keys_out = arrays.sorted,
                          .n = cells.size.particles,
                          .count = count,
                          .begins = cells.starts,
                          .ends = cells.starts + 1,
                          .end_bit = bits,
                          .stream = bench.stream};
    size_t scan_bytes;
    auto scan = [&](void *scratch) {
        MUST(cub::DeviceScan::ExclusiveSum(scratch, scan_bytes, cells.counts, cells.starts,
                                           count + 1, bench.stream));
    };
    scan(nullptr);
    MUST(sort_cells(sort));
    device_array<char> scratch(std::max(scan_bytes, sort.scratch_bytes));
    sort.scratch = scratch;

    usw_step_call tally = {
        bench.queue, bench.stream, {cells.positions}, {cells.tickets, cells.counts}, &cells.size};
    usw_step_call scatter = {
        bench.queue, bench.stream, {cells.tickets, cells.starts}, {cells.members}, &cells.size};
    double time = bench_time([&] {
        MUST(cudaMemsetAsync(cells.counts, 0, (count + 1) * sizeof(int), bench.stream));
        MUST(count_on_cuda(&tally));
        scan(scratch);
        MUST(scatter_on_cuda(&scatter));
        MUST(sort_cells(sort));
    });
    must_succeed(is_binned(cells, arrays.sorted), "CUB", "its result is wrong");
    return time;
}

static void measure(grid_size size, bool clustered)
{
    std::string name = "particles/" + std::to_string(size.particles) + "/" +
                       std::to_string(cell_count(size)) + (clustered ? "/clustered" : "/even");
    if (!bench_wants(name))
        return;
    particle_arrays arrays(size);
    place_particles(arrays.positions, size.particles, clustered);
    place_particles(arrays.moved, size.particles, clustered);
    usw_graph *graph;
    MUST(usw_graph_create(&graph));
    MUST(bin_particles(usw_record(graph), &arrays.cells));
    MUST(usw_graph_name(graph, "positions", arrays.positions, size.particles * sizeof(point)));

    auto replay = [&] { MUST(usw_graph_launch(graph, bench.queue)); };
    double replayed = bench_time(replay);
    MUST(usw_sync(bench.queue));
    bool correct = is_binned(arrays.cells, arrays.members);
    /* Positions, tickets twice, members three times; counts and starts three times each. */
    double copy = bench_time_copy(40 * (size_t)size.particles + 24 * (size_t)cell_count(size));
    if (bench.alone) {
        bench_report({name, replayed, copy, 0, "", correct});
    } else {
        double merge = time_on_cub(arrays, cub_segmented_sort<uint32_t, no_value>);
        double radix = time_on_cub(arrays, cub_segmented_radix_sort<uint32_t, no_value>);
        bench_report({name, replayed, copy, std::min(merge, radix),
                      merge < radix ? "DeviceSegmentedSort" : "DeviceSegmentedRadixSort", correct});
        double direct = bench_time([&] { MUST(bin_particles(bench.queue, &arrays.cells)); });
        int launches = 0;
        double rebound = bench_time([&] {
            point *next = launches++ % 2 ? arrays.positions : arrays.moved;
            MUST(usw_graph_rebind(graph, "positions", next));
            replay();
        });
        printf("    called directly %.1f; rebound for every launch %.1f; CUB's radix sort %.1f\n",
               direct, rebound, radix);
    }
    MUST(usw_sync(bench.queue));
    usw_graph_destroy(graph);
}

int main(int argc, char **argv)
{
    bench_start(argc, argv);
    const grid_size sizes[] = {
        {100000, 32}, {100000, 16}, {100000, 48}, {10000, 16}, {1000000, 64}};
    for (grid_size size : sizes)
        for (bool clustered : {false, true})
            measure(size, clustered);
    return bench_finish();
}
