#include "cuda/pointers.h"

#include "cuda/driver.h"

typedef struct {
    unsigned type; /* a CUmemorytype, or 0 for memory that CUDA does not know */
    CUdeviceptr seen_at, start;
    size_t bytes;
} allocation;

static usw_status ask(CUdeviceptr at, unsigned count, CUpointer_attribute *names, void **values)
{
    return driver_status(driver.cuPointerGetAttributes(count, names, values, at),
                         "describing an array");
}

static usw_status find_allocation(CUdeviceptr at, allocation *found)
{
    CUpointer_attribute names[] = {
        CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
        CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE};
    *found = (allocation){0};
    return ask(at, 4, names,
               (void *[]){&found->type, &found->seen_at, &found->start, &found->bytes});
}

/* Mappings from the virtual-memory API, and host registrations, may join up into one array. */
static usw_status may_continue(CUdeviceptr at, bool *may)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
                                   CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
    unsigned type = 0;
    CUcontext context = NULL;
    CUmemoryPool pool = NULL;
    TRY(ask(at, 3, names, (void *[]){&type, (void *)&context, (void *)&pool}));
    *may = type == CU_MEMORYTYPE_HOST || (!context && !pool);
    return USW_OK;
}

static usw_status check_array(const span *array, int device)
{
    CUdeviceptr at = (CUdeviceptr)array->at;
    allocation found;
    TRY(find_allocation(at, &found));
    if (!found.type)
        return fail(USW_INVALID,
                    "`%s` (%p) is not device, managed or pinned memory, which a CUDA queue needs; "
                    "ordinary host memory goes with usw_cpu()",
                    array->field, array->at);
    if (found.seen_at != at)
        return fail(USW_INVALID,
                    "`%s` (%p) is memory that the stream's GPU, number %d, cannot reach at that "
                    "address; use a stream of the array's own device, or enable peer access",
                    array->field, array->at, device);

    for (;;) {
        CUdeviceptr end = found.start + found.bytes;
        if (array->bytes <= end - at)
            return USW_OK;
        bool continues;
        TRY(may_continue(end - 1, &continues));
        if (continues)
            TRY(find_allocation(end, &found));
        if (!continues || found.seen_at != end || found.start + found.bytes <= end)
            return fail(USW_INVALID,
                        "`%s` needs %zu bytes, but its allocation ends %llu bytes after %p",
                        array->field, array->bytes, end - at, array->at);
    }
}

usw_status check_arrays(const footprint *arrays, int device)
{
    for (int i = 0; i < arrays->count; i++)
        TRY(check_array(&arrays->spans[i], device));
    return USW_OK;
}

usw_status find_device(const footprint *arrays, int *device)
{
    CUpointer_attribute names[] = {CU_POINTER_ATTRIBUTE_MEMORY_TYPE,
                                   CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
    for (int i = 0; i < arrays->count; i++) {
        unsigned type = 0;
        int ordinal = 0;
        TRY(ask((CUdeviceptr)arrays->spans[i].at, 2, names, (void *[]){&type, &ordinal}));
        if (type == CU_MEMORYTYPE_DEVICE) {
            *device = ordinal;
            break;
        }
    }
    return USW_OK;
}
