/* Scans and sorts of one array that is spread over the ranks of a communicator, in rank order.
 *
 * The calls are collective, and return when the work is done. Each rank passes its own queue and
 * its own share, which may be empty. If a call fails, it fails on every rank, and usw_error() names
 * the rank at fault. Link with -lupsweep_mpi -lupsweep. */
#ifndef UPSWEEP_MPI_H
#define UPSWEEP_MPI_H

#include <mpi.h>
#include <upsweep.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Of the whole array, or by key. Runs of equal keys continue from rank to rank. */
USW_API usw_status usw_mpi_scan(usw_queue queue, MPI_Comm comm, const usw_scan_args *args);
/* Each rank gets n + 1 global offsets, the last of which is the next rank's first. */
USW_API usw_status usw_mpi_offsets(usw_queue queue, MPI_Comm comm, const usw_offsets_args *args);
/* Of the whole array. Each rank gets as many items as it gave, and indices are global. */
USW_API usw_status usw_mpi_sort(usw_queue queue, MPI_Comm comm, const usw_sort_args *args);

#ifdef __cplusplus
}

#define USW_MPI_BY_REFERENCE_(call)                                                                \
    inline usw_status usw_mpi_##call(usw_queue queue, MPI_Comm comm,                               \
                                     const usw_##call##_args &args)                                \
    {                                                                                              \
        return usw_mpi_##call(queue, comm, &args);                                                 \
    }
USW_MPI_BY_REFERENCE_(scan)
USW_MPI_BY_REFERENCE_(offsets)
USW_MPI_BY_REFERENCE_(sort)
#endif

#endif
