/* The checks that every call shares. Inline, because a small call is mostly these. */
#ifndef UPSWEEP_API_CHECK_H
#define UPSWEEP_API_CHECK_H

#include <inttypes.h>

#include "api/dispatch.h"

typedef struct {
    size_t bytes, alignment;
} item_shape;

typedef struct {
    const char *field;
    const void *pointer; /* the address of the job's pointer, which lies near the footprint */
    int64_t count;
    item_shape item;
} array;

static inline const void *start_of(array given)
{
    const void *at;
    memcpy((void *)&at, given.pointer, sizeof at);
    return at;
}

/* One bit for each span of a footprint. */
typedef unsigned span_set;

static inline item_shape shape_of_type(usw_type type)
{
    return (item_shape){(size_t)type_bytes(type), (size_t)type_bytes(part_type(type))};
}

/* That of a user's type, if there is one, or else of `type`. */
static inline item_shape shape_of(const usw_type_text *users, usw_type type)
{
    return users ? (item_shape){users->bytes, users->alignment} : shape_of_type(type);
}

static inline bool type_is_index(usw_type type)
{
    return type_is_integer(type) && type_bytes(type) >= 4;
}

static inline usw_status check_given(const void *args)
{
    return args ? USW_OK : fail(USW_INVALID, "args is NULL, but must point to the arguments");
}

static inline usw_status check_count(const char *field, int64_t count)
{
    if (count < 0 || count > USW_MAX_COUNT)
        return fail(USW_INVALID, "%s is %" PRId64 ", but must lie in [0, 2^40]", field, count);
    return USW_OK;
}

static inline usw_status refuse_type(const char *field, usw_type type, const char *allowed)
{
    if (!type_name(type))
        return fail(USW_INVALID, "%s is %d, but must be %s", field, (int)type, allowed);
    return fail(USW_INVALID, "%s is %s, but must be %s", field, type_name(type), allowed);
}

static inline usw_status check_type(const char *field, usw_type type)
{
    return type_bytes(type) ? USW_OK : refuse_type(field, type, "one of USW_BOOL to USW_C128");
}

static inline usw_status check_key_type(usw_type type)
{
    if (!type_bytes(type) || type_is_complex(type))
        return refuse_type("key_type", type, "USW_BOOL, an integer or a real type");
    return USW_OK;
}

static inline usw_status check_index_type(const char *field, usw_type type)
{
    return type_is_index(type) ? USW_OK : refuse_type(field, type, "a 32- or 64-bit integer type");
}

/* The same for an output whose entries go up to `greatest`. */
usw_status check_indices_fit(usw_type type, int64_t greatest);

/* For n items of any size, which may be 0 if they are not `needed`. */
usw_status check_item_bytes(const char *field, size_t bytes, bool needed, int64_t n);

/* A caller's kernel, if there is one, must come from this version's source. */
usw_status check_compiled(const usw_compiled *compiled);
/* Checks a type of a user's operator, map or equality, and that its text is there. */
usw_status check_user_type(const char *field, const usw_type_text *type, const char *body);

usw_status refuse_array(array bad);
usw_status refuse_overlap(const span *output, const span *other);

static inline usw_status add_span(footprint *arrays, array next, bool written)
{
    if (next.count == 0)
        return USW_OK;
    uintptr_t at = (uintptr_t)start_of(next);
    size_t bytes = (size_t)next.count * next.item.bytes;
    if (!at || (at & (next.item.alignment - 1)) || at + bytes < at)
        return refuse_array(next);
    arrays->spans[arrays->count++] =
        (span){.field = next.field,
               .at = start_of(next),
               .bytes = bytes,
               .pointer_offset = (int16_t)((const char *)next.pointer - (char *)arrays),
               .alignment = (uint8_t)next.item.alignment,
               .written = written};
    return USW_OK;
}

/* Every input is added before the first output. */
static inline usw_status add_input(footprint *arrays, array input)
{
    return add_span(arrays, input, false);
}

/* An input that an output with items of `output_bytes` may replace. It then joins `own`. */
static inline usw_status add_replaceable_input(footprint *arrays, array input, size_t output_bytes,
                                               span_set *own)
{
    if (input.count && input.item.bytes == output_bytes)
        *own |= 1U << arrays->count;
    return add_input(arrays, input);
}

/* An output overlaps nothing, or starts exactly at one of its `own` inputs. */
static inline usw_status add_output(footprint *arrays, array output, span_set own)
{
    int earlier = arrays->count;
    TRY(add_span(arrays, output, true));
    if (arrays->count == earlier)
        return USW_OK;
    const span *added = &arrays->spans[earlier];
    uintptr_t begin = (uintptr_t)added->at, end = begin + added->bytes;
    for (int i = 0; i < earlier; i++) {
        uintptr_t other = (uintptr_t)arrays->spans[i].at;
        bool meets = begin < other + arrays->spans[i].bytes && other < end;
        if (meets && !(other == begin && (own >> i & 1)))
            return refuse_overlap(added, &arrays->spans[i]);
    }
    return USW_OK;
}

static inline usw_status add_live(footprint *arrays, const usw_scalar *live)
{
    if (!live->at)
        return USW_OK;
    TRY(check_index_type("live.type", live->type));
    return add_input(arrays, (array){"live", &live->at, 1, shape_of_type(live->type)});
}

static inline usw_status add_scratch(footprint *arrays, const usw_scratch *scratch)
{
    return add_output(
        arrays, (array){"scratch", &scratch->data, scratch->bytes != 0, {scratch->bytes, 1}}, 0);
}

/* A size query may pass NULL for an array that the call will have. Back ends tell what a job has
 * from its pointers, so they get this address, of a few zero bytes. */
void *or_placeholder(const void *at);

/* Checks `given`, and fills in what job.h promises of a job's segments. */
usw_status resolve_segments(const usw_segments *given, int64_t n, usw_segments *segments);
/* The same, for every call but a sort. */
usw_status resolve_unpadded_segments(const usw_segments *given, int64_t n, usw_segments *segments);
/* Adds offsets or ranges, which may be NULL if there are no segments or they are not `needed`.
 * Keys are the scan's to add, because its output may replace them. */
usw_status add_segment_bounds(footprint *arrays, const usw_segments *segments, bool needed);

#endif
