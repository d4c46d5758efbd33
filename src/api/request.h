/* A checked call, and the one place where it meets a queue. */
#ifndef UPSWEEP_API_REQUEST_H
#define UPSWEEP_API_REQUEST_H

#include "base/job.h"
#include "base/status.h"

/* A plain value that does not point into the caller's arguments, so it can be kept and run later.
 */
typedef struct {
    call_name call;
    union {
        scan_job scan;
        sort_job sort;
    };
    footprint arrays;
} request;

/* The checks let this pass only where the call has nothing to write. */
static inline bool lacks_bounds(const usw_segments *segments)
{
    return (segments->cut == USW_BY_OFFSETS || segments->cut == USW_BY_RANGES) && !segments->begins;
}

/* What the handle of a recording queue points to. */
typedef struct recorder {
    usw_status (*keep)(struct recorder *self, const request *work);
} recorder;

usw_status check_queue(usw_queue queue);
/* The same, for a call that cannot be recorded. */
usw_status check_running_queue(usw_queue queue, const char *call);
usw_status check_scratch_size(usw_queue queue, const request *work);
/* Checks the queue and the caller's scratch, and hands the job to the queue's back end. */
usw_status submit(usw_queue queue, const request *work);
/* The same checks, and those of the back end, but nothing runs. */
usw_status validate(usw_queue queue, const request *work);
usw_status measure_scratch(usw_queue queue, const request *work, size_t *bytes);

#endif
