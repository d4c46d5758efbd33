/* A call of the library, through C or the C++ wrappers. */
#ifndef UPSWEEP_BENCH_SWEEP_CALLS_H
#define UPSWEEP_BENCH_SWEEP_CALLS_H

#include <stdexcept>

#include "items.h"

inline void or_throw(usw_status status)
{
    if (status != USW_OK)
        throw std::runtime_error(usw_error());
}

/* The wrappers take only what draw.cpp gives them. CUB's form keeps its scratch in `store`. */
std::function<void()> call_through(route through, const usw_scan_args &args, item_store &store);
std::function<void()> call_through(route through, const usw_sort_args &args, item_store &store);

#endif
