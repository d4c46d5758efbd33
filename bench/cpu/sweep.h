/* Cases drawn at random, to find what the chosen ones miss. */
#ifndef UPSWEEP_BENCH_CPU_SWEEP_H
#define UPSWEEP_BENCH_CPU_SWEEP_H

#include "cases.h"
#include "timing.h"

/* An array that starts `skew` items past the allocator's alignment. */
template <class T> struct skewed {
    std::vector<T> room;
    T *at;

    skewed(int64_t n, int skew) : room(n + skew), at(room.data() + skew)
    {
    }
};

/* Clears what no peer is compiled for. */
void simplify(call_spec &spec);
/* For any form but keys. */
usw_segments segments_of(const cut_spec &spec, const std::vector<int32_t> &offsets);

/* These say whether they have a peer for the case, and then run it if the filter lets it through.
 */
bool sweep(const std::string &prefix, scan_spec spec);
bool sweep(const std::string &prefix, sort_spec spec);

#endif
