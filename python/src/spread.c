/* _spread, the backward pass of a sum by offsets. */
#include "call.h"

#include "cuda/backend.h"

static usw_status call_spread(usw_queue queue, const void *job, int64_t Py_UNUSED(piece))
{
    return cuda_spread(queue, job);
}

PyObject *python__spread(py_call *call)
{
    array x;
    begin(call, &x, call->given.x, "x");
    read_axis(call, &x, 0);
    read_segments(call);
    const int64_t count = call->segments.count;
    const int64_t size = call->given.length ? PyLong_AsLongLong(call->given.length) : -1;
    if (x.device == HOST || x.item_bytes < 2 || size < 0 || call->segments.cut != USW_BY_OFFSETS ||
        count != call->length)
        refuse(
            call, PyExc_ValueError,
            "_spread needs a length, and on a GPU offsets and a float for each of their segments");
    spread_job job = {.from = input(call, &x, &call->shape, x.type),
                      .lines = call->lines,
                      .row_bytes = call->columns * x.item_bytes,
                      .cut = source_of_segments(CALL_REDUCE, &call->segments, size, call->live)};
    py_shape shape = call->shape;
    shape.sides[call->axis] = size;
    result spread;
    read_out(call, &spread, NULL, NULL, &x, &shape);
    job.to = output(call, &spread, &x, x.type, false);
    if (size_of(&shape))
        run(call, call_spread, &job, 1);
    return deliver(call, &spread);
}
