/* The files and the --set values of python -m pixfuse.dask, by the command's rules. Paths are bytes. */
#include "files.h"

/* The strings in a tuple of bytes, which must outlive them. Release the array with PyMem_Free. */
static const char **strings_of(PyObject *tuple) {
    const char **strings = (const char **)PyMem_Calloc((size_t)PyTuple_Size(tuple), sizeof *strings);
    if (!strings)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; strings && i < PyTuple_Size(tuple); i++)
        if (!PyArg_Parse(PyTuple_GetItem(tuple, i), "y", &strings[i])) {
            PyMem_Free((void *)strings);
            return NULL;
        }
    return strings;
}

static void keep_notice(void *context, const char *message) {
    PyObject **notices = (PyObject **)context;
    if (*notices)
        pxf_py_append(notices, PyUnicode_FromString(message));
}

/* A folder that cannot be made fails its job later, when the output is written. */
static PyObject *prepare_each(pxf_jobs *jobs) {
    PyObject *list = PyList_New(0);
    const pxf_job *job;
    for (size_t i = 0; list && (job = pxf_jobs_at(jobs, i)); i++) {
        if (job->is_skipped)
            continue;
        pxf_jobs_make_folders(jobs, i, NULL);
        pxf_py_append(&list, Py_BuildValue("(yy)", job->input, job->output));
    }
    return list;
}

/* Makes the outputs' folders too. Gives the jobs that are left to do, the notices, whether pages are split, and
 * whether an input folder failed. */
static PyObject *prepare_jobs(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *names, *capsule, *result = NULL;
    const char *output, *extension;
    pxf_file_options *options;
    int skip_existing, in_place;
    if (!PyArg_ParseTuple(args, "O!yzOO&pp", &PyTuple_Type, &names, &output, &extension, &capsule, pxf_py_to_options,
                          &options, &skip_existing, &in_place))
        return NULL;
    const unsigned flags = (skip_existing ? PXF_JOBS_SKIP_EXISTING : 0) | (in_place ? PXF_JOBS_IN_PLACE : 0);
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    const char **inputs = pipeline ? strings_of(names) : NULL;
    PyObject *notices = inputs ? PyList_New(0) : NULL;
    pxf_jobs *jobs = NULL;
    pxf_error error;
    if (notices && (pxf_jobs_create(inputs, (size_t)PyTuple_Size(names), output, extension, flags, pipeline, options,
                                    keep_notice, (void *)&notices, &jobs, &error) ||
                    (flags && pxf_jobs_remove_leftovers(jobs, &error))))
        pxf_py_raise(&error);
    else if (notices)
        result = Py_BuildValue("(NOOO)", prepare_each(jobs), notices, jobs->splits_pages ? Py_True : Py_False,
                               jobs->folder_failed ? Py_True : Py_False);
    pxf_jobs_destroy(jobs);
    Py_XDECREF(notices);
    PyMem_Free((void *)inputs);
    return result;
}

static PyObject *apply_settings(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule, *words;
    if (!PyArg_ParseTuple(args, "OO!", &capsule, &PyTuple_Type, &words))
        return NULL;
    pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    const char **settings = pipeline ? strings_of(words) : NULL;
    if (!settings)
        return NULL;
    pxf_error error;
    const pxf_status status = pxf_jobs_set_parameters(pipeline, settings, (size_t)PyTuple_Size(words), false, &error);
    PyMem_Free((void *)settings);
    return pxf_py_none_or_raise(status, &error);
}

PyMethodDef pxf_py_job_functions[] = {
    {"prepare_jobs", prepare_jobs, METH_VARARGS, NULL}, {"apply_settings", apply_settings, METH_VARARGS, NULL}, {0}};
