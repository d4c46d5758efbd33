#include "layout.h"

#include <assert.h>

static_assert(sizeof(Py_ssize_t) == sizeof(int64_t), "both protocols' shapes are read alike");

/* `unit` is the stride of adjacent items. The stride of an axis of length 1 means nothing. */
static bool read_shape(layout *array, int dimensions, const int64_t *shape, const int64_t *strides,
                       int64_t unit)
{
    if (dimensions > MAX_DIMENSIONS) {
        PyErr_Format(PyExc_BufferError, "it has %d dimensions, and the limit is %d", dimensions,
                     MAX_DIMENSIONS);
        return false;
    }
    array->dimensions = dimensions;
    array->size = 1;
    array->dense = true;
    bool repeats = false;
    for (int i = dimensions - 1; i >= 0; i--) {
        array->dense &= !strides || shape[i] == 1 || strides[i] == array->size * unit;
        repeats |= strides && shape[i] > 1 && strides[i] == 0 && unit > 0;
        array->size *= array->shape[i] = shape[i];
    }
    /* PyTorch has tensors of zeros with no memory behind them. */
    array->dense = array->size == 0 || (array->dense && array->data);
    array->writable &= array->size == 0 || (!repeats && array->data);
    return true;
}

/* No format is asked for, because NumPy has none for bfloat16 or dates. */
static bool read_buffer(PyObject *source, layout *array)
{
    Py_buffer buffer;
    if (PyObject_GetBuffer(source, &buffer, PyBUF_STRIDES) < 0)
        return false;
    array->data = buffer.buf;
    array->item_bytes = buffer.itemsize;
    array->device = HOST;
    array->writable = !buffer.readonly;
    bool read = read_shape(array, buffer.ndim, buffer.shape, buffer.strides, buffer.itemsize);
    PyBuffer_Release(&buffer);
    return read;
}

static bool read_tensor(const dlpack_tensor *tensor, bool writable, layout *array)
{
    bool on_gpu = tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_MANAGED;
    if (!on_gpu && tensor->device_type != DLPACK_CPU && tensor->device_type != DLPACK_PINNED) {
        PyErr_SetString(PyExc_BufferError, "it is neither in host memory nor on a CUDA device");
        return false;
    }
    if (tensor->bits * tensor->lanes % 8) {
        PyErr_SetString(PyExc_BufferError, "its items are not whole bytes");
        return false;
    }
    array->data = tensor->data ? (char *)tensor->data + tensor->byte_offset : NULL;
    array->item_bytes = tensor->bits * tensor->lanes / 8;
    array->device = on_gpu ? tensor->device_id : HOST;
    array->writable = writable;
    return read_shape(array, tensor->dimensions, tensor->shape, tensor->strides, 1);
}

/* A capsule is only looked into, not consumed, so its own destructor releases the array. */
bool read_layout(PyObject *source, layout *array)
{
    if (!PyCapsule_CheckExact(source))
        return read_buffer(source, array);
    if (PyCapsule_IsValid(source, "dltensor"))
        return read_tensor(PyCapsule_GetPointer(source, "dltensor"), true, array);
    const dlpack_versioned *versioned = PyCapsule_GetPointer(source, "dltensor_versioned");
    if (!versioned)
        return false;
    if (versioned->major != DLPACK_MAJOR) {
        PyErr_Format(PyExc_BufferError, "it uses DLPack %u, not %d", versioned->major,
                     DLPACK_MAJOR);
        return false;
    }
    return read_tensor(&versioned->tensor, !(versioned->flags & DLPACK_READ_ONLY), array);
}

static usw_type real_or_integer_type(const dlpack_tensor *tensor)
{
    static const usw_type types[][4] = {[DLPACK_INT] = {USW_I8, USW_I16, USW_I32, USW_I64},
                                        [DLPACK_UINT] = {USW_U8, USW_U16, USW_U32, USW_U64},
                                        [DLPACK_FLOAT] = {USW_NO_TYPE, USW_F16, USW_F32, USW_F64},
                                        [DLPACK_BFLOAT] = {USW_NO_TYPE, USW_BF16},
                                        [DLPACK_BOOL] = {USW_BOOL}};
    for (int size = 0; size < 4 && tensor->type_code <= DLPACK_BOOL && tensor->lanes == 1; size++)
        if (tensor->bits == 8 << size)
            return types[tensor->type_code][size];
    return USW_NO_TYPE;
}

bool read_exchanged(const dlpack_exchange *table, PyObject *source, layout *array, usw_type *type)
{
    dlpack_tensor tensor;
    if (table->view(source, &tensor) != 0)
        return false;
    *type = real_or_integer_type(&tensor);
    return read_tensor(&tensor, true, array);
}
