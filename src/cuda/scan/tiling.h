/* How a scan is cut into tiles. It depends only on sizes and types, never on the device. */
#ifndef UPSWEEP_CUDA_SCAN_TILING_H
#define UPSWEEP_CUDA_SCAN_TILING_H

#include "base/job.h"
#include "cuda/scan/args.h"

scan_tiling choose_tiling(const scan_job *job);
/* Replaces a tiling that is `buffered`. */
scan_tiling tile_buffered_walk(const scan_job *job);
/* How many threads walk each row, for a tiling that is `by_rows`. */
int row_team_threads(const scan_job *job);
/* At least the bands of this job, and of any of its form with fewer items. */
int64_t most_bands_up_to(const scan_job *job);
/* What the kernel reads for each value, its decay included. */
int scan_input_bytes(const scan_job *job);
/* No conversion is needed. A bool always needs one, as any byte but 0 is true. */
bool scan_has_same_bits(usw_type from, usw_type to);
/* Returns the bytes in all. */
size_t lay_out_shared(const scan_job *job, const scan_tiling *tiling, bool light,
                      scan_shared_layout *layout);
/* The 64-bit words of one tile's state, for one column. */
int scan_state_words(const scan_job *job);

static inline bool gathers(const usw_operator *custom)
{
    return is_compiled(custom) && custom->compiled->gathers;
}

#endif
