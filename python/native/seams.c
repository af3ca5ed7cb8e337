/* A step that depends on objects, for an image that is in parts. Seams and outcomes are bytes. */
#define PY_SSIZE_T_CLEAN
#include "module.h"

#include <stdlib.h>

static int to_blob(PyObject *bytes, void *blob) {
    char *start;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(bytes, &start, &size) != 0)
        return 0;
    *(pxf_blob *)blob = (pxf_blob){start, (size_t)size};
    return 1;
}

static PyObject *find_seams(PyObject *Py_UNUSED(module), PyObject *args) {
    const pxf_steps *steps;
    Py_ssize_t step;
    PyObject *source, *result = NULL;
    long long x, y, z;
    if (!PyArg_ParseTuple(args, "O&nOLLL", pxf_py_to_steps, &steps, &step, &source, &x, &y, &z))
        return NULL;
    pxf_py_array part = {0};
    if (pxf_py_acquire(source, false, &part)) {
        pxf_blob seams;
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_step_find_seams(steps, (size_t)step, &part.image, x, y, z, &seams, &error));
        result = status == PXF_OK ? pxf_py_take_blob(seams) : pxf_py_raise(&error);
    }
    pxf_py_release(&part);
    return result;
}

/* `blobs` has room for the outcomes after the seams. */
static PyObject *join_blobs(const pxf_steps *steps, size_t step, pxf_blob *blobs, size_t count) {
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_step_join_seams(steps, step, blobs, count, blobs + count, &error));
    PyObject *list = status == PXF_OK ? PyList_New(0) : pxf_py_raise(&error);
    for (size_t i = count; i < 2 * count; i++) {
        if (list)
            pxf_py_append(&list, pxf_py_take_blob(blobs[i]));
        else
            free(blobs[i].bytes);
    }
    return list;
}

static PyObject *join_seams(PyObject *Py_UNUSED(module), PyObject *args) {
    const pxf_steps *steps;
    Py_ssize_t step;
    PyObject *seams;
    if (!PyArg_ParseTuple(args, "O&nO!", pxf_py_to_steps, &steps, &step, &PyTuple_Type, &seams))
        return NULL;
    const Py_ssize_t count = PyTuple_Size(seams);
    pxf_blob *blobs = PyMem_Calloc(2 * (size_t)count, sizeof *blobs);
    if (!blobs)
        return PyErr_NoMemory();
    Py_ssize_t taken = 0;
    while (taken < count && to_blob(PyTuple_GetItem(seams, taken), &blobs[taken]))
        taken++;
    PyObject *outcomes = taken == count ? join_blobs(steps, (size_t)step, blobs, (size_t)count) : NULL;
    PyMem_Free(blobs);
    return outcomes;
}

static PyObject *map_objects(PyObject *Py_UNUSED(module), PyObject *args) {
    const pxf_steps *steps;
    Py_ssize_t step;
    pxf_blob outcome;
    PyObject *source, *target, *result = NULL;
    if (!PyArg_ParseTuple(args, "O&nO&OO", pxf_py_to_steps, &steps, &step, to_blob, &outcome, &source, &target))
        return NULL;
    pxf_py_array from = {0}, to = {0};
    if (pxf_py_acquire(source, false, &from) && pxf_py_acquire(target, true, &to)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_step_map_objects(steps, (size_t)step, &outcome, &from.image, &to.image, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&from);
    pxf_py_release(&to);
    return result;
}

PyMethodDef pxf_py_seam_functions[] = {{"find_seams", find_seams, METH_VARARGS, NULL},
                                       {"join_seams", join_seams, METH_VARARGS, NULL},
                                       {"map_objects", map_objects, METH_VARARGS, NULL},
                                       {0}};
