/* What a compute graph hands a back end: steps, and the order that they must keep. */
#ifndef UPSWEEP_BASE_STEPS_H
#define UPSWEEP_BASE_STEPS_H

#include "base/job.h"

/* Step i waits for the steps earlier[first[i]] to earlier[first[i + 1] - 1]. */
typedef struct {
    size_t *first;
    int *earlier;
} step_order;

typedef struct {
    int count; /* at least 1 */
    step_order order;
    const footprint *some_arrays; /* picks the device, if neither stream nor thread does */
    void *owner;
    /* Refuses what can be refused before any step runs. */
    usw_status (*check)(void *owner, usw_queue queue);
    usw_status (*run)(void *owner, usw_queue queue, int index);
} step_list;

static inline usw_status run_in_order(const step_list *steps, usw_queue queue)
{
    usw_status status = steps->check(steps->owner, queue);
    for (int i = 0; i < steps->count && status == USW_OK; i++)
        status = steps->run(steps->owner, queue, i);
    return status;
}

#endif
