#include "particles_step.h"

#ifdef WITH_CUDA
#define IF_CUDA(callback) callback
#else
#define IF_CUDA(callback) NULL
#endif

/* A callback takes its arrays from the call, so that it follows a rebind. */
static usw_status count_on_cpu(const usw_step_call *call)
{
    const grid_size *size = call->data;
    const point *positions = call->reads[0];
    ticket *tickets = call->writes[0];
    int *counts = call->writes[1];
    for (int i = 0; i < size->particles; i++) {
        int cell = cell_of(positions[i], size->side);
        tickets[i] = (ticket){cell, counts[cell]++};
    }
    return USW_OK;
}

static usw_status scatter_on_cpu(const usw_step_call *call)
{
    const grid_size *size = call->data;
    const ticket *tickets = call->reads[0];
    const int *starts = call->reads[1];
    unsigned *members = call->writes[0];
    for (int i = 0; i < size->particles; i++)
        members[starts[tickets[i].cell] + tickets[i].arrival] = i;
    return USW_OK;
}

usw_status bin_particles(usw_queue queue, const grid *cells)
{
    grid_size size = cells->size;
    int n = size.particles, count = cell_count(size);
    usw_array positions = {cells->positions, n * sizeof(point)};
    usw_array tickets = {cells->tickets, n * sizeof(ticket)};
    usw_array counts = {cells->counts, count * sizeof(int)};
    usw_array starts = {cells->starts, (count + 1) * sizeof(int)};
    usw_array members = {cells->members, n * sizeof(unsigned)};

    usw_step_args tally = {.name = "count",
                           .on_cpu = count_on_cpu,
                           .on_cuda = IF_CUDA(count_on_cuda),
                           .reads = {positions},
                           .writes = {tickets, counts},
                           .data = &size,
                           .data_bytes = sizeof size};
    usw_offsets_args cut = {
        .counts = cells->counts, .offsets = cells->starts, .n = count, .type = USW_I32};
    usw_step_args scatter = {.name = "scatter",
                             .on_cpu = scatter_on_cpu,
                             .on_cuda = IF_CUDA(scatter_on_cuda),
                             .reads = {tickets, starts},
                             .writes = {members},
                             .data = &size,
                             .data_bytes = sizeof size};
    /* On a GPU particles arrive in any order. Sorted, they give the same forces on every run. */
    usw_sort_args sort = {.keys = cells->members,
                          .keys_out = cells->members,
                          .n = n,
                          .key_type = USW_U32,
                          .segments = usw_by_offsets(cells->starts, USW_I32, count)};

    usw_status status = usw_fill(queue, cells->counts, 0, counts.bytes);
    status = status ? status : usw_step(queue, &tally);
    status = status ? status : usw_offsets(queue, &cut);
    status = status ? status : usw_step(queue, &scatter);
    return status ? status : usw_sort(queue, &sort);
}
