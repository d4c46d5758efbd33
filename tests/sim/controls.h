/* What a test can set and watch in the simulated driver, while no other thread is calling it. */
#ifndef UPSWEEP_SIM_CONTROLS_H
#define UPSWEEP_SIM_CONTROLS_H

#include <cuda.h>
#include <stdbool.h>

typedef struct {
    int driver_version, devices;
    int architecture, built_for; /* of the chip and of the kernels: 90 for 9.0 */
    int shared_bytes_per_block;
    size_t memory_bytes;
    bool lacks_pools;
    long time_ms;     /* unless it is 0, what the clock says in a test that links to sim_clock */
    int failing_call; /* counts down with each call, and the one that reaches 0 fails */
    CUresult failure;
    _Atomic(bool) busy; /* no work seems to end, so events and waits do not */
} sim_settings;

typedef struct {
    long allocations, waits, clearings, launches, early_launches, instantiations; /* so far */
    long handles;             /* alive: events, pools... */
    long calls, mappings;     /* of the driver so far, and how often a pool has grown */
    long compilations;        /* by the stand-in for NVRTC, cached ones included */
    size_t device_bytes;      /* all that pools have reserved included */
    size_t last_shared_bytes; /* what each block of the last launch asked for */
} sim_counters;

extern sim_settings sim_set;
extern sim_counters sim_count;

#endif
