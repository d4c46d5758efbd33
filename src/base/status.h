/* Failures and their messages. */
#ifndef UPSWEEP_BASE_STATUS_H
#define UPSWEEP_BASE_STATUS_H

#include <upsweep.h>

#include "algebra/fault.h"

/* Sets this thread's message, and returns `status`. */
usw_status fail(usw_status status, const char *format, ...)
    __attribute__((cold, format(printf, 2, 3)));
/* The same for a fault in the data. FAULT_NONE gives USW_OK. */
usw_status fail_with(const fault *found);

const char *call_text(call_name call);
const char *type_name(usw_type type);

/* Leaves the calling function if `call` fails. */
#define TRY(call)                                                                                  \
    do {                                                                                           \
        usw_status tried = (call);                                                                 \
        if (tried != USW_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

#endif
