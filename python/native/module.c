/* The module pixfuse._native, its exceptions, and signals. */
#include "module.h"

#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

PyObject *pxf_py_device_error;
static PyObject *pipeline_error;

bool pxf_py_handle_signals(void *thread_state) {
    /* Only the main thread runs handlers. Another that asked for the GIL while Python exits would be ended in mid-call.
     */
    if (syscall(SYS_gettid) != getpid())
        return false;
    PyEval_RestoreThread(thread_state);
    const bool raised = PyErr_CheckSignals() != 0;
    PyEval_SaveThread();
    return raised;
}

static PyObject *exception_type(pxf_status status) {
    switch (status) {
    case PXF_ERROR_PIPELINE:
        return pipeline_error;
    case PXF_ERROR_FILE:
        return PyExc_OSError;
    case PXF_ERROR_DEVICE:
        return pxf_py_device_error;
    case PXF_ERROR_MEMORY:
        return PyExc_MemoryError;
    default:
        return PyExc_ValueError;
    }
}

static bool set_word(PyObject *exception, const pxf_error *error) {
    PyObject *span = Py_BuildValue("(ii)", error->offset, error->offset + error->length);
    const bool done = span && PyObject_SetAttrString(exception, "span", span) == 0;
    Py_XDECREF(span);
    return done;
}

PyObject *pxf_py_exception(const pxf_error *error) {
    /* A path in it need not be UTF-8. */
    PyObject *message = PyUnicode_DecodeUTF8(error->message, (Py_ssize_t)strlen(error->message), "replace");
    PyObject *type = exception_type(error->status);
    PyObject *exception = message ? PyObject_CallFunctionObjArgs(type, message, NULL) : NULL;
    if (exception && type == pipeline_error && error->length != 0 && !set_word(exception, error))
        Py_CLEAR(exception);
    Py_XDECREF(message);
    return exception;
}

PyObject *pxf_py_raise(const pxf_error *error) {
    PyObject *exception = PyErr_Occurred() ? NULL : pxf_py_exception(error);
    if (exception)
        PyErr_SetObject(exception_type(error->status), exception);
    Py_XDECREF(exception);
    return NULL;
}

PyObject *pxf_py_none_or_raise(pxf_status status, const pxf_error *error) {
    return status == PXF_OK && !PyErr_Occurred() ? Py_NewRef(Py_None) : pxf_py_raise(error);
}

void pxf_py_append(PyObject **list, PyObject *item) {
    if (!item || PyList_Append(*list, item) != 0)
        Py_CLEAR(*list);
    Py_XDECREF(item);
}

bool pxf_py_put(PyObject *dict, size_t index, PyObject *item) {
    PyObject *key = item ? PyLong_FromSize_t(index) : NULL;
    const bool done = key && PyDict_SetItem(dict, key, item) == 0;
    Py_XDECREF(key);
    Py_XDECREF(item);
    return done;
}

static bool fill_module(PyObject *module) {
    PyMethodDef *const tables[] = {pxf_py_array_functions,   pxf_py_batch_functions,   pxf_py_item_functions,
                                   pxf_py_memory_functions,  pxf_py_device_functions,  pxf_py_file_functions,
                                   pxf_py_job_functions,     pxf_py_part_functions,    pxf_py_pipeline_functions,
                                   pxf_py_program_functions, pxf_py_reading_functions, pxf_py_measure_functions,
                                   pxf_py_seam_functions};
    for (size_t i = 0; i < sizeof tables / sizeof(PyMethodDef *); i++)
        if (PyModule_AddFunctions(module, tables[i]) != 0)
            return false;
    pipeline_error = PyErr_NewExceptionWithDoc(
        "pixfuse.PipelineError",
        "The pipeline is wrong, in itself or for this image.\n\n"
        "`span` is None, or the start and end of the offending word among the UTF-8 bytes of its text.",
        PyExc_ValueError, NULL);
    if (!pipeline_error || PyObject_SetAttrString(pipeline_error, "span", Py_None) != 0)
        return false;
    pxf_py_device_error = PyErr_NewExceptionWithDoc("pixfuse.DeviceError",
                                                    "A device is missing, has failed, or cannot do what was asked.",
                                                    PyExc_RuntimeError, NULL);
    return pxf_py_device_error && PyModule_AddObjectRef(module, "PipelineError", pipeline_error) == 0 &&
           PyModule_AddObjectRef(module, "DeviceError", pxf_py_device_error) == 0 &&
           PyModule_AddStringConstant(module, "version", pxf_version()) == 0 && pxf_py_watch_forks();
}

PyMODINIT_FUNC PyInit__native(void);

PyMODINIT_FUNC PyInit__native(void) {
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "pixfuse._native", .m_size = -1};
    PyObject *module = PyModule_Create(&definition);
    if (module && !fill_module(module))
        Py_CLEAR(module);
    return module;
}
