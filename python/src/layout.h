/* Where an array lies in memory, from the buffer protocol or a DLPack capsule. */
#ifndef UPSWEEP_PYTHON_LAYOUT_H
#define UPSWEEP_PYTHON_LAYOUT_H

#include <Python.h>
#include <stdbool.h>
#include <stdint.h>
#include <upsweep/types.h>

#include "dlpack.h"

enum { MAX_DIMENSIONS = 64, HOST = -1 };

/* It owns nothing: the memory lasts as long as the object that it was read from. */
typedef struct {
    void *data;
    int64_t size, item_bytes;
    int device;    /* a GPU's number, or HOST */
    bool dense;    /* in C order, with no gaps */
    bool writable; /* and not broadcast */
    int dimensions;
    int64_t shape[MAX_DIMENSIONS];
} layout;

/* False, with an exception set, if `source` is neither kind of export. */
bool read_layout(PyObject *source, layout *array);
/* The same for an array whose class has this exchange table. Complex items get USW_NO_TYPE. */
bool read_exchanged(const dlpack_exchange *table, PyObject *source, layout *array, usw_type *type);

#endif
