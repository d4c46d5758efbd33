/* What the module's files share. */
#ifndef UPSWEEP_PYTHON_CALLS_H
#define UPSWEEP_PYTHON_CALLS_H

#include <Python.h>
#include <upsweep.h>

/* A stream's address, or None for the CPU, to a usw_queue. 0 with an exception set if neither. */
int to_queue(PyObject *stream, void *queue);
PyObject *raise_status(usw_status status);

/* Past this a scan's scratch may be large, and the cost of the full checks is lost in its time. */
enum { MOST_PLAIN_ITEMS = 1 << 24 };

PyObject *plain_scan(PyObject *module, PyObject *const *given, Py_ssize_t count);
PyObject *plain_tensor_scan(PyObject *module, PyObject *const *given, Py_ssize_t count);

#endif
