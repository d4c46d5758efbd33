/* A case's call of the library, through C or the C++ wrappers, and its timing. */
#ifndef UPSWEEP_BENCH_SWEEP_CALLS_H
#define UPSWEEP_BENCH_SWEEP_CALLS_H

#include <stdexcept>

#include "items.h"

inline void or_throw(usw_status status)
{
    if (status != USW_OK)
        throw std::runtime_error(usw_error());
}

/* These leave the name empty, and throw if the library refuses the call or fails. */
bench_result run(const scan_spec &spec);
bench_result run(const sort_spec &spec);
bench_result run(const reduce_spec &spec);
bench_result run(const select_spec &spec);
bench_result run(const runs_spec &spec);
bench_result run(const top_k_spec &spec);

/* For the case's own call and for its peers. */
inline bench_timer timer_of(const call_spec &spec)
{
    return spec.replayed ? bench_time_on_device : bench_time;
}

using work = std::function<void()>;

/* The wrappers take only what draw_case.cpp gives them. A caller's scratch is kept in `store`. */
work call_of(const call_spec &spec, const usw_scan_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_offsets_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_sort_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_reduce_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_select_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_runs_args &args, item_store &store);
work call_of(const call_spec &spec, const usw_top_k_args &args, item_store &store);

inline double time_ours(const call_spec &spec, const work &call)
{
    double time = timer_of(spec)(call);
    or_throw(usw_sync(bench.queue));
    return time;
}

/* For the peers in reduce_peers.h. */
template <class Args>
void race(cudaError_t (*peer)(void *, size_t &, const Args &), const Args &args,
          const call_spec &spec, bench_result &result)
{
    auto call = [&](void *scratch, size_t &bytes) { return peer(scratch, bytes, args); };
    if (!bench.alone)
        result.add_peer(bench_time_two_phase(timer_of(spec), call), "CUB");
}

#endif
