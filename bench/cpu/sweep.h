/* Cases drawn at random, to find what the chosen ones miss. */
#ifndef UPSWEEP_BENCH_CPU_SWEEP_H
#define UPSWEEP_BENCH_CPU_SWEEP_H

#include "timing.h"

/* The choices of one case. */
struct dice {
    uint64_t seed, rolls = 0;

    int below(int limit)
    {
        return (int)(random_bits(seed, rolls++) % limit);
    }
    bool one_in(int chances)
    {
        return below(chances) == 0;
    }
    /* Every order of magnitude is as likely. */
    int64_t size(int64_t least, int64_t most)
    {
        return (int64_t)(least * pow((most + 1.0) / least, random_unit(seed, rolls++)));
    }
};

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
