/* A queue and its memory, for the examples: the GPU if there is one, and otherwise the CPU.
 * Any failure ends the program with its message. */
#ifndef UPSWEEP_EXAMPLES_QUEUE_H
#define UPSWEEP_EXAMPLES_QUEUE_H

#include <upsweep.h>

/* Also prints which it chose, and why. */
usw_queue choose_queue(void);
void must(usw_status status);
/* Prints whether an example's result matched its plain loop, and returns the exit status. */
int verdict(bool right);

/* Zeroed host memory, for free(). */
void *host_array(int64_t count, size_t item_bytes);

/* Memory that the queue can reach, filled from `host` unless that is NULL. */
void *queue_array(usw_queue queue, const void *host, size_t bytes);
/* Waits for the queue, then copies to the host. */
void queue_read(usw_queue queue, void *host, const void *array, size_t bytes);
void queue_free(usw_queue queue, void *array);

#endif
