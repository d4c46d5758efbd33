/* Carves scratch. An arena with no memory only counts, so one function both sizes and carves. */
#ifndef UPSWEEP_BASE_ARENA_H
#define UPSWEEP_BASE_ARENA_H

#include <stddef.h>
#include <stdint.h>

enum { ARENA_ALIGNMENT = 256 };

typedef struct {
    char *base; /* aligned to ARENA_ALIGNMENT, or NULL */
    size_t used;
} arena;

static inline void *arena_take(arena *from, int64_t count, size_t item_bytes)
{
    size_t start = from->used;
    from->used += ((size_t)count * item_bytes + ARENA_ALIGNMENT - 1) & -(size_t)ARENA_ALIGNMENT;
    return from->base ? from->base + start : NULL;
}

/* An arena over memory of any alignment, which has ARENA_ALIGNMENT bytes to spare. */
static inline arena arena_over(void *memory)
{
    return (arena){.base = (char *)memory + (-(uintptr_t)memory & (ARENA_ALIGNMENT - 1))};
}

#endif
