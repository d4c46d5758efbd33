/* Cases drawn at random, to find what the chosen ones miss. */
#ifndef UPSWEEP_BENCH_CPU_SWEEP_H
#define UPSWEEP_BENCH_CPU_SWEEP_H

#include "dice.h"
#include "timing.h"

/* An array that starts `skew` items past the allocator's alignment. */
template <class T> struct skewed {
    std::vector<T> room;
    T *at;

    skewed(int64_t n, int skew) : room(n + skew), at(room.data() + skew)
    {
    }
};

/* One segment, equal ones or ragged ones, of about n items in all. */
shape_recipe random_shape(dice &roll, int64_t n);

void sweep_scan(const std::string &prefix, dice roll);
void sweep_sort(const std::string &prefix, dice roll);

#endif
