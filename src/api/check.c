#include "api/check.h"

usw_status check_compiled(const usw_compiled *compiled)
{
    if (!compiled || strcmp(compiled->version, USW_VERSION) == 0)
        return USW_OK;
    return fail(USW_INVALID,
                "the call was compiled with the headers of Upsweep %s, but the library is %s, "
                "so it must be compiled again",
                compiled->version, USW_VERSION);
}

usw_status check_user_type(const char *field, const usw_type_text *type, const char *body)
{
    if (!type->text || !body)
        return fail(USW_INVALID, "%s has no text, but must come from a macro of upsweep/operator.h",
                    field);
    if (type->bytes == 0 || type->bytes > USW_MAX_ITEM_BYTES)
        return fail(USW_INVALID, "%s has %zu bytes, but must have 1 to %d", field, type->bytes,
                    USW_MAX_ITEM_BYTES);
    if (type->alignment == 0 || (type->alignment & (type->alignment - 1)) ||
        (type->bytes & (type->alignment - 1)))
        return fail(
            USW_INVALID,
            "%s is aligned to %zu, but that must be a power of two that divides its %zu bytes",
            field, type->alignment, type->bytes);
    return USW_OK;
}

usw_status check_indices_fit(usw_type type, int64_t greatest)
{
    TRY(check_index_type("index_type", type));
    if (type_bytes(type) == 4 && greatest > (type == USW_I32 ? INT32_MAX : UINT32_MAX))
        return fail(USW_INVALID, "index_type is %s, but indices up to %" PRId64 " need USW_I64",
                    type_name(type), greatest);
    return USW_OK;
}

usw_status check_item_bytes(const char *field, size_t bytes, bool needed, int64_t n)
{
    /* Keeps every sum of array sizes, and so the scratch, far from wrapping. */
    const size_t most = (size_t)1 << 56;
    size_t all;
    if ((needed && bytes == 0) || bytes > most || __builtin_mul_overflow(bytes, (size_t)n, &all) ||
        all > most)
        return fail(USW_INVALID, "%s is %zu, but must be at least 1, and n of them at most 2^56",
                    field, bytes);
    return USW_OK;
}

usw_status refuse_array(array bad)
{
    const void *at = start_of(bad);
    size_t bytes = (size_t)bad.count * bad.item.bytes;
    if (!at)
        return fail(USW_INVALID, "%s is NULL, but must point to %zu bytes", bad.field, bytes);
    if ((uintptr_t)at & (bad.item.alignment - 1))
        return fail(USW_INVALID, "%s is %p, but must be aligned to %zu bytes", bad.field, at,
                    bad.item.alignment);
    return fail(USW_INVALID, "%s is %p, but its %zu bytes must end inside the address space",
                bad.field, at, bytes);
}

usw_status refuse_overlap(const span *output, const span *other)
{
    return fail(USW_INVALID,
                "%s (%zu bytes at %p) overlaps %s (%zu bytes at %p), but an output must overlap "
                "nothing, or be exactly its own input with items of the same size",
                output->field, output->bytes, output->at, other->field, other->bytes, other->at);
}

void *or_placeholder(const void *at)
{
    static alignas(USW_MAX_ITEM_BYTES) char placeholder[USW_MAX_ITEM_BYTES];
    return at ? (void *)at : placeholder;
}
