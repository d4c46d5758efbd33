/* Compiled as C and as C++. Before MPI_Init a call is refused, so this needs no ranks. */
#include <string.h>
#include <upsweep/mpi.h>

static usw_sort_args args;

int main(void)
{
#ifdef __cplusplus
    usw_status status = usw_mpi_sort(usw_cpu(1), MPI_COMM_WORLD, args);
#else
    usw_status status = usw_mpi_sort(usw_cpu(1), MPI_COMM_WORLD, &args);
#endif
    return status != USW_INVALID || !strstr(usw_error(), "MPI is not running");
}
