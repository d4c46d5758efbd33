#include "cpu/team.h"

#include <omp.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <upsweep/math.h>

#include "cpu/tuning.h"

/* Some microseconds: longer than a running thread keeps another waiting. */
enum { SPINS_BEFORE_YIELD = 1 << 13 };

/* In a forked child libgomp would wait for ever for its parent's threads. */
static bool forked;

static void note_fork(void)
{
    forked = true;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, note_fork);
}

int threads_wanted(int request)
{
    return usw_min(request ? request : omp_get_max_threads(), CPU_MAX_THREADS);
}

int threads_usable(int request)
{
    if (forked || omp_get_active_level() >= omp_get_max_active_levels())
        return 1;
    return threads_wanted(request);
}

void share_out(int threads, int64_t count, team_task *task, void *context)
{
    if (threads == 1 || count <= 1) {
        for (int64_t index = 0; index < count; index++)
            task(context, 0, index);
        return;
    }
    _Atomic int64_t taken = 0;
#pragma omp parallel num_threads(threads)
    {
        /* Each starts with its own number, so that one pass after another finds its data cached. */
        int worker = omp_get_thread_num();
        for (int64_t index = worker; index < count; index = omp_get_num_threads() + taken++)
            task(context, worker, index);
    }
}

int await_flag(const atomic_int *flag)
{
    for (int spins = 0;;) {
        int value = atomic_load_explicit(flag, memory_order_acquire);
        if (value)
            return value;
        if (spins < SPINS_BEFORE_YIELD)
            spins++;
        else
            sched_yield();
    }
}

void lower_to(_Atomic int64_t *least, int64_t value)
{
    int64_t seen = *least;
    while (value < seen && !atomic_compare_exchange_weak(least, &seen, value))
        continue;
}
