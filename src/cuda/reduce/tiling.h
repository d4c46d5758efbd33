/* How a reduction is cut into shares, tiles and teams. */
#ifndef UPSWEEP_CUDA_REDUCE_TILING_H
#define UPSWEEP_CUDA_REDUCE_TILING_H

#include "base/job.h"
#include "cuda/reduce/args.h"

/* `bytes` is the size of a value, and `item` that of what the kernel combines. A kernel that
 * `has_columns` may be given just one. More `sms` never give fewer bands. */
reduce_tiling choose_reduce_tiling(const scan_job *job, int bytes, int item, bool has_columns,
                                   int sms);
reduce_layout lay_out_reduce_shared(const reduce_tiling *tiling, int value_bytes, int item);

/* For direct.h: whether its blocks do without the segment pass, and the two dealings in `args`. */
bool checks_own_ranges(const scan_job *job);
void choose_dealing(const scan_job *job, int item, int sms, reduce_args *args);
/* The most words of states that this call or a smaller one can need for that, on any GPU. */
int64_t most_direct_words(const scan_job *job, int stride);

/* For the values of runs of keys. */
reduce_tiling choose_runs_tiling(int64_t n);
/* The most bands that up to `n` of those can have. */
int64_t most_runs_bands(int64_t n);

#endif
