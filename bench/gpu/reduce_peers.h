/* CUB's reductions and compactions, as the arguments of Upsweep's calls ask. Each is called as
 * CUB's own are: first with no scratch, to learn its size. cudaErrorNotSupported means that CUB has
 * no such call, or that it is not compiled in. Where only their size matters, one type stands for
 * others. */
#ifndef UPSWEEP_BENCH_REDUCE_PEERS_H
#define UPSWEEP_BENCH_REDUCE_PEERS_H

#include "harness.h"

/* Of the whole array, by rows or by 32-bit offsets. With `indices_out`, `out` needs room for a
 * key-value pair for each segment. */
cudaError_t cub_reduce(void *scratch, size_t &bytes, const usw_reduce_args &args);
cudaError_t cub_select(void *scratch, size_t &bytes, const usw_select_args &args);
/* Unique, run-length encoding or a sum by key, as the outputs ask. */
cudaError_t cub_runs(void *scratch, size_t &bytes, const usw_runs_args &args);

#endif
