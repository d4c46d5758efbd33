/* A back end as the tests see it: a queue and its memory. A GPU, real or simulated, is reached only
 * through the driver's own interface. A driver call that fails ends the program. */
#ifndef UPSWEEP_TESTS_MACHINE_H
#define UPSWEEP_TESTS_MACHINE_H

#include <upsweep.h>

typedef enum { ON_CPU, ON_SIMULATOR, ON_GPU } back_end;

/* Each thread has its own. */
typedef struct {
    back_end on;
    usw_queue queue;
    char *slab; /* allocating on a real GPU is slow, so small arrays are cut from this */
    size_t slab_used;
} machine;

/* Handles and device addresses are pointer-sized, so the tests need no CUDA header. */
#define TRY_DRIVER(name, parameters, ...) ((int(*) parameters)entry_point(#name))(__VA_ARGS__)
#define DRIVER(name, parameters, ...) require(#name, TRY_DRIVER(name, parameters, __VA_ARGS__))

void *entry_point(const char *name);
void require(const char *name, int result);

/* False if there is no GPU. */
bool start_driver(void);

machine open_machine(back_end on);
/* For "cpu", "sim" or "gpu". With no GPU, it ends the program as skipped. */
machine open_named_machine(const char *name);
/* From then on each array has an allocation of its own. */
void drop_slab(machine *host);
void close_machine(machine *host);

/* Aligned to 256 bytes. A test frees all of its arrays together. */
char *machine_allocate(machine *host, size_t bytes);
void machine_free(machine *host, char *memory);
void upload(const machine *host, void *to, const void *from, size_t bytes);
void download(const machine *host, void *to, const void *from, size_t bytes);

void begin_capture(const machine *host);
void *end_capture(const machine *host);
void launch_graph(const machine *host, void *graph);
void destroy_graph(void *graph);

#endif
