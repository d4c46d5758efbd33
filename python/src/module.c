/* upsweep._core: the C calls, on bare addresses. _core.pyi gives each function's arguments. */
#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <upsweep.h>

#include "calls.h"
#include "layout.h"

/* These two are converters for PyArg_ParseTuple's "O&". */
static int to_address(PyObject *number, void *address)
{
    *(void **)address = PyLong_AsVoidPtr(number);
    return *(void **)address || !PyErr_Occurred();
}

int to_queue(PyObject *stream, void *queue)
{
    void *handle = NULL;
    if (stream != Py_None && !to_address(stream, &handle))
        return 0;
    *(usw_queue *)queue = stream == Py_None ? usw_cpu(0) : usw_cuda(handle);
    return 1;
}

/* Their format units, and their arguments, for the parts that the calls share. */
#define ADDRESS(field) to_address, &(field)
#define CALL_FORMAT "O&(O&n)"
#define CALL(queue, args) to_queue, &(queue), ADDRESS((args).scratch.data), &(args).scratch.bytes
#define SEGMENTS_FORMAT "(iiO&O&LLO&)(O&i)"
#define SEGMENTS(args)                                                                             \
    &(args).segments.cut, &(args).segments.type, ADDRESS((args).segments.begins),                  \
        ADDRESS((args).segments.ends), &(args).segments.count, &(args).segments.length,            \
        ADDRESS((args).segments.keys), ADDRESS((args).live.at), &(args).live.type

PyObject *raise_status(usw_status status)
{
    PyObject *kind = PyExc_RuntimeError;
    if (status == USW_INVALID || status == USW_COMPILE_ERROR)
        kind = PyExc_ValueError;
    else if (status == USW_OVERFLOW)
        kind = PyExc_OverflowError;
    else if (status == USW_NO_MEMORY)
        kind = PyExc_MemoryError;
    return PyErr_Format(kind, "%s", usw_error());
}

/* A scratch with a size but no address is the most that the library may allocate by itself. True
 * if the call needs more than that; otherwise the scratch is left as the call takes it. */
static bool lacks_scratch(usw_scratch *scratch, size_t needed)
{
    if (scratch->data)
        return false;
    size_t most = scratch->bytes;
    scratch->bytes = 0;
    return needed > most;
}

/* Makes the call and returns 0, or returns the bytes of scratch to come back with. A GPU call lets
 * other threads run too, since it may compile a kernel or find the launch queue full. */
#define RETURN_CALL(call, queue, args)                                                             \
    size_t needed = 0;                                                                             \
    usw_status status = call##_scratch(queue, &(args), &needed);                                   \
    if (status == USW_OK && lacks_scratch(&(args).scratch, needed))                                \
        return PyLong_FromSize_t(needed);                                                          \
    PyThreadState *thread = PyEval_SaveThread();                                                   \
    status = status == USW_OK ? call(queue, &(args)) : status;                                     \
    PyEval_RestoreThread(thread);                                                                  \
    return status == USW_OK ? PyLong_FromLong(0) : raise_status(status)

static PyObject *scan(PyObject *Py_UNUSED(module), PyObject *given)
{
    usw_queue queue;
    usw_scan_args args = {0};
    usw_operator custom = {.name = "Operator"};
    int exclusive, reverse;
    Py_ssize_t init_bytes;
    if (!PyArg_ParseTuple(
            given, CALL_FORMAT SEGMENTS_FORMAT "O&iO&iLLi(zznn)pp(z#i)O&O&O&", CALL(queue, args),
            SEGMENTS(args), ADDRESS(args.in), &args.type, ADDRESS(args.out), &args.out_type,
            &args.n, &args.columns, &args.op, &custom.body, &custom.item.text, &custom.item.bytes,
            &custom.item.alignment, &exclusive, &reverse, &args.init.at, &init_bytes,
            &args.init.type, ADDRESS(args.inits), ADDRESS(args.totals), ADDRESS(args.decay)))
        return NULL;
    args.custom = custom.body ? &custom : NULL;
    args.exclusive = exclusive;
    args.reverse = reverse;
    RETURN_CALL(usw_scan, queue, args);
}

static PyObject *offsets(PyObject *Py_UNUSED(module), PyObject *given)
{
    usw_queue queue;
    usw_offsets_args args = {0};
    if (!PyArg_ParseTuple(given, CALL_FORMAT "O&iO&iL", CALL(queue, args), ADDRESS(args.counts),
                          &args.type, ADDRESS(args.offsets), &args.out_type, &args.n))
        return NULL;
    RETURN_CALL(usw_offsets, queue, args);
}

static PyObject *sort(PyObject *Py_UNUSED(module), PyObject *given)
{
    usw_queue queue;
    usw_sort_args args = {0};
    int descending, has_bits, begin_bit, end_bit;
    if (!PyArg_ParseTuple(given, CALL_FORMAT SEGMENTS_FORMAT "O&O&iLO&O&nO&ip(pii)",
                          CALL(queue, args), SEGMENTS(args), ADDRESS(args.keys),
                          ADDRESS(args.keys_out), &args.key_type, &args.n, ADDRESS(args.values),
                          ADDRESS(args.values_out), &args.value_bytes, ADDRESS(args.indices_out),
                          &args.index_type, &descending, &has_bits, &begin_bit, &end_bit))
        return NULL;
    args.local_indices = args.indices_out && args.segments.cut == USW_BY_ROWS;
    args.descending = descending;
    if (has_bits)
        args.bits = usw_bit_range(begin_bit, end_bit);
    RETURN_CALL(usw_sort, queue, args);
}

static PyObject *describe_array(PyObject *Py_UNUSED(module), PyObject *source)
{
    layout array;
    if (!read_layout(source, &array))
        return NULL;
    return Py_BuildValue("NLLiNN", PyLong_FromVoidPtr(array.data), (long long)array.size,
                         (long long)array.item_bytes, array.device, PyBool_FromLong(array.dense),
                         PyBool_FromLong(array.writable));
}

static PyObject *on_queue(usw_status (*act)(usw_queue), PyObject *stream)
{
    usw_queue queue;
    if (!to_queue(stream, &queue))
        return NULL;
    PyThreadState *thread = PyEval_SaveThread();
    usw_status status = act(queue);
    PyEval_RestoreThread(thread);
    return status == USW_OK ? Py_NewRef(Py_None) : raise_status(status);
}

static PyObject *wait_for(PyObject *Py_UNUSED(module), PyObject *stream)
{
    return on_queue(usw_sync, stream);
}

static PyObject *trim(PyObject *Py_UNUSED(module), PyObject *stream)
{
    return on_queue(usw_trim, stream);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(nothing))
{
    usw_info info = usw_describe();
    return Py_BuildValue("sNs", info.instruction_set, PyBool_FromLong(info.has_gpu), info.gpu);
}

static PyMethodDef functions[] = {
    {"scan", scan, METH_VARARGS, NULL},
    {"offsets", offsets, METH_VARARGS, NULL},
    {"sort", sort, METH_VARARGS, NULL},
    {"plain_scan", (PyCFunction)(void (*)(void))plain_scan, METH_FASTCALL, NULL},
    {"plain_tensor_scan", (PyCFunction)(void (*)(void))plain_tensor_scan, METH_FASTCALL, NULL},
    {"describe_array", describe_array, METH_O, NULL},
    {"wait_for", wait_for, METH_O, NULL},
    {"trim", trim, METH_O, NULL},
    {"describe", describe, METH_NOARGS, NULL},
    {0}};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "upsweep._core",
                                 .m_methods = functions};

PyMODINIT_FUNC PyInit__core(void)
{
    PyObject *module = PyModule_Create(&definition);
    if (module && (PyModule_AddStringConstant(module, "VERSION", USW_VERSION) < 0 ||
                   PyModule_AddIntMacro(module, MOST_PLAIN_ITEMS) < 0))
        Py_CLEAR(module);
    return module;
}
