/* The commonest scan, checked here because Python would take longer than the scan. Anything else,
 * mistakes included, gives False with nothing written, and is left to the full checks. */
#include "calls.h"

#include <string.h>

#include "layout.h"

/* Both functions' arguments end with these. */
enum { AXIS, OP, EXCLUSIVE, REVERSE, OPTIONS };

/* Sets the counts for a scan along `axis`, or of the flattened array if that is None. */
static bool fit_axis(const layout *in, const layout *out, PyObject *axis, usw_scan_args *args)
{
    args->n = in->size;
    if (axis == Py_None)
        return out->dimensions == 1 && out->size == in->size;
    int overflow = !PyLong_CheckExact(axis);
    long along = overflow ? 0 : PyLong_AsLongAndOverflow(axis, &overflow);
    if (overflow || along < -in->dimensions || along >= in->dimensions ||
        out->dimensions != in->dimensions ||
        memcmp(in->shape, out->shape, in->dimensions * sizeof *in->shape) != 0)
        return false;
    along += along < 0 ? in->dimensions : 0;
    args->columns = 1;
    for (long i = along + 1; i < in->dimensions; i++)
        args->columns *= in->shape[i];
    args->n /= args->columns;
    if (args->n != in->shape[along])
        args->segments = usw_by_rows(in->shape[along]);
    return true;
}

static PyObject *scan_if_plain(usw_queue queue, const layout *in, usw_type type, const layout *out,
                               usw_type out_type, PyObject *const options[OPTIONS])
{
    usw_scan_args args = {.in = in->data,
                          .out = out->data,
                          .type = type,
                          .out_type = out_type,
                          .op = (usw_op)PyLong_AsLong(options[OP]),
                          .exclusive = options[EXCLUSIVE] == Py_True,
                          .reverse = options[REVERSE] == Py_True};
    /* NumPy sums integers into floats in a type wide enough for both, which may be neither's. */
    bool same_family = type && out_type && (type <= USW_U64) == (out_type <= USW_U64);
    if (!same_family || !in->dense || !out->dense || !out->writable || in->device != out->device ||
        in->size == 0 || in->size > MOST_PLAIN_ITEMS || !fit_axis(in, out, options[AXIS], &args))
        Py_RETURN_FALSE;

    PyThreadState *thread = PyEval_SaveThread();
    usw_status status = usw_scan(queue, &args);
    PyEval_RestoreThread(thread);
    if (status != USW_OK && status != USW_INVALID)
        return raise_status(status);
    return PyBool_FromLong(status == USW_OK);
}

static PyObject *decline(void)
{
    PyErr_Clear();
    Py_RETURN_FALSE;
}

PyObject *plain_scan(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count)
{
    enum { STREAM, IN, TYPE, OUT, OUT_TYPE, FIRST_OPTION };
    usw_queue queue;
    layout in, out;
    if (count != FIRST_OPTION + OPTIONS || !to_queue(given[STREAM], &queue) ||
        !read_layout(given[IN], &in) || !read_layout(given[OUT], &out))
        return decline();
    return scan_if_plain(queue, &in, (usw_type)PyLong_AsLong(given[TYPE]), &out,
                         (usw_type)PyLong_AsLong(given[OUT_TYPE]), given + FIRST_OPTION);
}

/* The exchange table gives the layouts, the types and the stream without a Python call. */
PyObject *plain_tensor_scan(PyObject *Py_UNUSED(module), PyObject *const *given, Py_ssize_t count)
{
    enum { TABLE, CURRENT_DEVICE, IN, OUT, FIRST_OPTION };
    if (count != FIRST_OPTION + OPTIONS)
        return decline();
    const dlpack_exchange *table = PyCapsule_GetPointer(given[TABLE], "dlpack_exchange_api");
    layout in, out;
    usw_type type, out_type;
    void *stream = NULL;
    if (!table || table->major != DLPACK_MAJOR || !table->view ||
        !read_exchanged(table, given[IN], &in, &type) ||
        !read_exchanged(table, given[OUT], &out, &out_type) ||
        in.device != PyLong_AsLong(given[CURRENT_DEVICE]) ||
        (in.device != HOST && table->current_stream(DLPACK_CUDA, in.device, &stream) != 0))
        return decline();
    usw_queue queue = in.device == HOST ? usw_cpu(0) : usw_cuda(stream);
    return scan_if_plain(queue, &in, type, &out, out_type, given + FIRST_OPTION);
}
