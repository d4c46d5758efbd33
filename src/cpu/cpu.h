/* The CPU back end. */
#ifndef UPSWEEP_CPU_CPU_H
#define UPSWEEP_CPU_CPU_H

#include "base/job.h"

usw_status cpu_scan(int threads, const scan_job *job);
usw_status cpu_sort(int threads, const sort_job *job);
size_t cpu_scan_scratch(int threads, const scan_job *job);
size_t cpu_sort_scratch(int threads, const sort_job *job);
/* Refuses a user's operator, map or equality that has only text. */
usw_status check_cpu_loops(const scan_job *job);
usw_status cpu_trim(void);
usw_status cpu_alloc(size_t bytes, void **memory);
usw_status cpu_free(void *memory);
/* The instruction set in use: "avx512", "avx2", "neon" or "plain". */
const char *cpu_instruction_set(void);

#endif
