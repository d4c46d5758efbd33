/* Each rank has a different number of a graph's edges. They are sorted by weight across the ranks,
 * and then summed, to find the weighted median: the edge at which half of all weight is reached.
 *
 *     mpirun -n 4 mpi_edges */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include <upsweep/mpi.h>

#include "queue.h"

enum { HEAVIEST = 1000 };

static int64_t edges_before(int64_t rank)
{
    return 10000 * rank * (rank + 1);
}

static uint32_t weight_of(int64_t edge)
{
    return 1 + (uint32_t)(edge * 2654435761 % 1000003) % HEAVIEST;
}

/* The same by counting, on one machine. */
static uint32_t plain_median(int64_t edges)
{
    int64_t by_weight[HEAVIEST + 1] = {0}, total = 0, so_far = 0;
    for (int64_t edge = 0; edge < edges; edge++) {
        by_weight[weight_of(edge)] += weight_of(edge);
        total += weight_of(edge);
    }
    uint32_t weight = 0;
    while (2 * so_far < total)
        so_far += by_weight[++weight];
    return weight;
}

int main(int argc, char **argv)
{
    int rank, size;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    usw_queue queue = choose_queue();

    int64_t first = edges_before(rank), n = edges_before(rank + 1) - first;
    uint32_t *host_weights = host_array(n, sizeof *host_weights);
    for (int64_t i = 0; i < n; i++)
        host_weights[i] = weight_of(first + i);
    uint32_t *weights = queue_array(queue, host_weights, n * sizeof *weights);
    int64_t *edges = queue_array(queue, NULL, n * sizeof *edges);
    int64_t *sums = queue_array(queue, NULL, (n + 1) * sizeof *sums);

    must(usw_mpi_sort(queue, MPI_COMM_WORLD,
                      &(usw_sort_args){.keys = weights,
                                       .keys_out = weights,
                                       .n = n,
                                       .key_type = USW_U32,
                                       .indices_out = edges,
                                       .index_type = USW_I64}));
    must(usw_mpi_scan(queue, MPI_COMM_WORLD,
                      &(usw_scan_args){.in = weights,
                                       .out = sums,
                                       .n = n,
                                       .type = USW_U32,
                                       .out_type = USW_I64,
                                       .totals = sums + n}));

    int64_t *host_sums = host_array(n + 1, sizeof *host_sums);
    queue_read(queue, host_sums, sums, (n + 1) * sizeof *sums);
    queue_read(queue, host_weights, weights, n * sizeof *weights);
    int64_t total = host_sums[n];
    uint32_t median = 0;
    for (int64_t i = 0, edge; i < n; i++)
        if (2 * host_sums[i] >= total && 2 * (host_sums[i] - host_weights[i]) < total) {
            queue_read(queue, &edge, edges + i, sizeof edge);
            median = weight_of(edge);
            printf("Rank %d has the median: edge %" PRId64 ", of weight %" PRIu32 ".\n", rank, edge,
                   median);
        }
    MPI_Allreduce(MPI_IN_PLACE, &median, 1, MPI_UINT32_T, MPI_MAX, MPI_COMM_WORLD);

    queue_free(queue, weights);
    queue_free(queue, edges);
    queue_free(queue, sums);
    free(host_weights);
    free(host_sums);
    MPI_Finalize();
    return rank == 0 ? verdict(median == plain_median(edges_before(size))) : EXIT_SUCCESS;
}
