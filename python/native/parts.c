/* A histogram stage on an image that is in parts. */
#include "module.h"

static PyObject *take_step(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule, *source, *target = NULL, *result = NULL;
    int step;
    Py_buffer tally;
    if (!PyArg_ParseTuple(args, "OiOw*|O", &capsule, &step, &source, &tally, &target))
        return NULL;
    const pxf_pipeline *stage = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    pxf_py_array part = {0}, mapped = {0};
    if (stage && pxf_py_acquire(source, false, &part) && (!target || pxf_py_acquire(target, true, &mapped))) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_histogram_part(stage, (pxf_part_step)step, &part.image, tally.buf,
                                                    (size_t)tally.len / sizeof(int64_t), target ? &mapped.image : NULL,
                                                    &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&part);
    pxf_py_release(&mapped);
    PyBuffer_Release(&tally);
    return result;
}

PyMethodDef pxf_py_part_functions[] = {{"histogram_part", take_step, METH_VARARGS, NULL}, {0}};
