/* The CUDA back end. Without a toolkit, absent.c stands in and refuses every call. */
#ifndef UPSWEEP_CUDA_BACKEND_H
#define UPSWEEP_CUDA_BACKEND_H

#include "base/job.h"

usw_status cuda_scan(void *stream, const scan_job *job, const footprint *arrays);
usw_status cuda_sort(void *stream, const sort_job *job, const footprint *arrays);
/* These need no device. */
size_t cuda_scan_scratch(const scan_job *job);
size_t cuda_sort_scratch(const sort_job *job);

usw_status cuda_sync(void *stream);
usw_status cuda_check(void *stream);
usw_status cuda_preload(void *stream);
usw_status cuda_trim(void *stream);

/* The name of the current context's device, or else of device 0. Starts no context. */
usw_status cuda_describe(char *name, size_t bytes);
/* For a CPU queue: refuses an array in device memory. Never starts CUDA. */
usw_status cuda_check_host_reach(const footprint *arrays);

#endif
