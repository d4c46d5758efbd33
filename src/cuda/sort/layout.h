/* A sort's tiles, passes and scratch. They never depend on the keys or the offsets. */
#ifndef UPSWEEP_CUDA_SORT_LAYOUT_H
#define UPSWEEP_CUDA_SORT_LAYOUT_H

#include "cuda/runtime/call.h"
#include "cuda/sort/args.h"

typedef struct {
    sort_args args;
    stream_control *control;
    bool may_count;       /* a small sort is quickest by comparison counting */
    bool shares_segments; /* in a small sort, several blocks may read one segment */
    int radix_passes;     /* of the long segments, in place of all other passes */
    /* Upper bounds. The first two are 0 if no segment can be longer than a tile. */
    int64_t long_segments, long_tiles, jobs;
} sort_layout;

/* With empty arenas this only counts bytes. `prefers_light` asks for light tiles wherever they cost
 * no further pass. */
sort_layout lay_out_sort(cuda_scratch *scratch, const sort_job *job, bool prefers_light);
/* The most scratch that this job, or a smaller one of its form, needs without that preference. */
size_t most_sort_scratch(const void *request);

#endif
