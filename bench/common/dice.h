/* The random choices of one case of a sweep. */
#ifndef UPSWEEP_BENCH_DICE_H
#define UPSWEEP_BENCH_DICE_H

#include <initializer_list>

#include "basics.h"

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
    bool percent(int chance)
    {
        return below(100) < chance;
    }
    template <class T> T one_of(std::initializer_list<T> choices)
    {
        return choices.begin()[below((int)choices.size())];
    }
    /* Every order of magnitude is as likely. */
    int64_t log_uniform(int64_t least, int64_t most)
    {
        return (int64_t)(least * pow((most + 1.0) / least, random_unit(seed, rolls++)));
    }
};

#endif
