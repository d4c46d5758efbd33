/* CUB's top-k calls, on rows of floats with their local indices. Their results are not sorted, and
 * their ties are not repeatable. */
#ifndef UPSWEEP_BENCH_TOP_K_PEERS_H
#define UPSWEEP_BENCH_TOP_K_PEERS_H

#include "harness.h"

/* Adds DeviceTopK and DeviceBatchedTopK to the result's peers, if this CUB has them. The second is
 * compiled for bounds on the length, and for a few shapes exactly. */
void race_cub_top_k(const usw_top_k_args &args, bench_timer timer, bench_result &result);

#endif
