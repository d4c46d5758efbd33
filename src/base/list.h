/* Arrays that grow. */
#ifndef UPSWEEP_BASE_LIST_H
#define UPSWEEP_BASE_LIST_H

#include <stdlib.h>
#include <string.h>

#include "base/status.h"

static inline size_t room_for(size_t count)
{
    return count < 2 ? count : (size_t)2 << (63 - __builtin_clzll(count - 1));
}

/* Lets an array of `count` items take `more`, which is not 0. `list` is the address of its pointer.
 * The room is the next power of two, so it need not be stored. A failure leaves the array as it
 * was. */
static inline usw_status make_room(void *list, size_t count, size_t more, size_t item_bytes)
{
    void *items;
    memcpy((void *)&items, list, sizeof items);
    if (items && count + more <= room_for(count))
        return USW_OK;
    size_t bytes = room_for(count + more) * item_bytes;
    if (!(items = realloc(items, bytes)))
        return no_host_memory(bytes);
    memcpy(list, (void *)&items, sizeof items);
    return USW_OK;
}

#endif
