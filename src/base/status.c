#include "base/status.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

static _Thread_local char last_message[MESSAGE_BYTES];
static _Thread_local unsigned failures;

const char *usw_error(void)
{
    return last_message;
}

void set_error(const char *format, ...)
{
    /* Built aside, so that a message can quote the one before it. */
    char text[sizeof last_message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    memcpy(last_message, text, strlen(text) + 1);
    failures++;
}

unsigned failures_so_far(void)
{
    return failures;
}

usw_status usw_fail(usw_status status, const char *message)
{
    return fail(status, "%s", message ? message : "no reason was given");
}

usw_status fail_with(const fault *found)
{
    const char *call = call_text(found->call),
               *sign = found->value < 0 && found->type != USW_U64 ? "-" : "";
    uint64_t size = *sign ? -(uint64_t)found->value : (uint64_t)found->value;
    switch (found->kind) {
    case FAULT_NONE: break;
    case FAULT_OFFSET:
        return fail(USW_INVALID,
                    "%s: the offset at index %" PRId64 " is %s%" PRIu64
                    ", but offsets must not fall and must lie in [0, %" PRId64 "]",
                    call, found->index, sign, size, found->n);
    case FAULT_RANGE:
        return fail(USW_INVALID,
                    "%s: the range at index %" PRId64 " reaches %s%" PRIu64
                    ", but ranges must lie in [0, %" PRId64 "]",
                    call, found->index, sign, size, found->n);
    case FAULT_OVERLAP:
        return fail(USW_INVALID,
                    "%s: the item at index %" PRId64
                    " lies in two ranges, but ranges must not overlap",
                    call, found->index);
    case FAULT_LIVE:
        return fail(USW_INVALID,
                    "%s: live is %s%" PRIu64 ", but must lie in [0, %" PRId64 "], and was clamped",
                    call, sign, size, found->n);
    case FAULT_NEGATIVE_COUNT:
        return fail(USW_INVALID,
                    "%s: the count at index %" PRId64 " is negative, but counts must be 0 or more",
                    call, found->index);
    case FAULT_OVERFLOW:
        return fail(USW_OVERFLOW,
                    "%s: the offset at index %" PRId64 " does not fit out_type; use a wider one",
                    call, found->index);
    }
    return USW_OK;
}

const char *call_text(call_name call)
{
    static const char *const names[] = {"usw_scan", "usw_offsets", "usw_sort"};
    return names[call];
}

const char *type_name(usw_type type)
{
    static const char *const names[] = {"USW_NO_TYPE", "USW_BOOL", "USW_I8",  "USW_U8",
                                        "USW_I16",     "USW_U16",  "USW_I32", "USW_U32",
                                        "USW_I64",     "USW_U64",  "USW_F16", "USW_BF16",
                                        "USW_F32",     "USW_F64",  "USW_C64", "USW_C128"};
    return (unsigned)type <= USW_C128 ? names[type] : "an unknown type";
}
