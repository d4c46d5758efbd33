/* Finds runs of equal keys, on the queue and by the scan's own rule: a sum of ones by key gives
 * each item its place in its run. */
#ifndef UPSWEEP_MPI_RUNS_H
#define UPSWEEP_MPI_RUNS_H

#include "group.h"

typedef struct {
    usw_queue queue;
    usw_segments segments;
    size_t key_bytes;
    int64_t window; /* the most keys that are looked at together */
    void *ones, *edges;
    uint32_t *places;
    usw_scratch scratch;
} run_finder;

usw_status plan_run_finder(run_finder *finder, const group *ranks, usw_segments segments,
                           int64_t n);
void lay_out_run_finder(run_finder *finder, group *ranks);

/* The length of the first run of n >= 1 keys, or of the last. */
usw_status measure_run(const run_finder *finder, int64_t n, bool last, int64_t *length);
/* For up to two keys a rank, in host memory: places[i] > 1 where key i continues a run. */
usw_status place_edges(const run_finder *finder, const void *keys, int64_t count, uint32_t *places);

#endif
