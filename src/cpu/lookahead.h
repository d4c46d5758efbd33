/* Arrays that will be needed soon. A loop that computes on cached data prefetches them as it goes,
 * so that memory works while it does. */
#ifndef UPSWEEP_CPU_LOOKAHEAD_H
#define UPSWEEP_CPU_LOOKAHEAD_H

#include <stddef.h>

enum { CACHE_LINE = 64, MAX_LOOKAHEADS = 6, MAX_LOOKAHEAD_ITEM_BYTES = 16 };

typedef struct {
    int count;
    struct {
        const char *at;
        size_t item_bytes;
    } arrays[MAX_LOOKAHEADS];
} lookahead;

static inline void look_ahead_to(lookahead *ahead, const void *array, size_t item_bytes)
{
    if (!array || item_bytes > MAX_LOOKAHEAD_ITEM_BYTES)
        return;
    ahead->arrays[ahead->count].at = array;
    ahead->arrays[ahead->count++].item_bytes = item_bytes;
}

/* Fetches CACHE_LINE items of each array into the L2 cache. They need not exist. */
static inline __attribute__((always_inline)) void fetch_ahead(const lookahead *ahead, size_t first)
{
    for (int i = 0; i < ahead->count; i++) {
        size_t lines = ahead->arrays[i].item_bytes;
        const char *at = ahead->arrays[i].at + first * lines;
        if (lines == 4)
            for (size_t line = 0; line < 4; line++)
                __builtin_prefetch(at + line * CACHE_LINE, 0, 2);
        else
            for (size_t line = 0; line < lines; line++)
                __builtin_prefetch(at + line * CACHE_LINE, 0, 2);
    }
}

#endif
