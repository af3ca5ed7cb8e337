/* Listing and running the files of pixfuse.run and python -m pixfuse.dask, by the command's rules. */
#include "files.h"

static void destroy_jobs(void *jobs) {
    pxf_jobs_destroy(jobs);
}

static const pxf_py_kind jobs_kind = {"pixfuse.jobs", destroy_jobs};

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

/* Makes the outputs' folders too. Gives the jobs that are left to do, the notices, whether pages are split,
 * whether an input folder failed, and the jobs for run_jobs. */
static PyObject *prepare_jobs(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *names, *capsule, *result = NULL;
    const char *output, *extension;
    pxf_file_options *options;
    int skip_existing, in_place, recursive = 0;
    if (!PyArg_ParseTuple(args, "O!yzOO&pp|p", &PyTuple_Type, &names, &output, &extension, &capsule, pxf_py_to_options,
                          &options, &skip_existing, &in_place, &recursive))
        return NULL;
    const unsigned flags = (skip_existing ? PXF_JOBS_SKIP_EXISTING : 0) | (in_place ? PXF_JOBS_IN_PLACE : 0) |
                           (recursive ? PXF_JOBS_RECURSIVE : 0);
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    const char **inputs = pipeline ? strings_of(names) : NULL;
    PyObject *notices = inputs ? PyList_New(0) : NULL;
    pxf_jobs *jobs = NULL;
    pxf_error error;
    if (notices && (pxf_jobs_create(inputs, (size_t)PyTuple_Size(names), output, extension, flags, pipeline, options,
                                    keep_notice, (void *)&notices, &jobs, &error) ||
                    ((skip_existing || in_place) && pxf_jobs_remove_leftovers(jobs, &error))))
        pxf_py_raise(&error);
    PyObject *owner = jobs ? pxf_py_wrap(&jobs_kind, jobs, args, false) : NULL;
    if (owner && notices && !PyErr_Occurred())
        result = Py_BuildValue("(NOOOO)", prepare_each(jobs), notices, jobs->splits_pages ? Py_True : Py_False,
                               jobs->folder_failed ? Py_True : Py_False, owner);
    Py_XDECREF(owner);
    Py_XDECREF(notices);
    PyMem_Free((void *)inputs);
    return result;
}

typedef struct outcomes {
    pxf_jobs *jobs;
    size_t next; /* no job before it is still to be reported */
    PyObject *written, *failed;
    bool has_failure;
} outcomes;

static void note_written(outcomes *all, const char *input, const char *output, const pxf_runner_report *report) {
    if (all->written)
        pxf_py_append(&all->written, Py_BuildValue("(NNN)", PyUnicode_DecodeFSDefault(input),
                                                   PyUnicode_DecodeFSDefault(output), pxf_py_report_tuple(report)));
}

/* On any of the runner's threads. On the caller's, a signal handler's exception may be waiting. */
static void note_file(void *context, size_t Py_UNUSED(number), const pxf_runner_report *report,
                      const pxf_error *failure) {
    outcomes *all = context;
    while (pxf_jobs_at(all->jobs, all->next)->is_skipped)
        all->next++;
    const pxf_job *job = pxf_jobs_at(all->jobs, all->next);
    /* A folder that cannot be made says more than the write that failed for lack of it. */
    pxf_error no_folder;
    if (failure && pxf_jobs_make_folders(all->jobs, all->next, &no_folder) != PXF_OK)
        failure = &no_folder;
    all->next++;
    all->has_failure |= failure != NULL;
    const PyGILState_STATE state = PyGILState_Ensure();
    for (const pxf_split_page *page = report->split_pages; page && !PyErr_Occurred(); page = page->next)
        if (page->report)
            note_written(all, job->input, page->path, page->report);
    if (!PyErr_Occurred() && failure && all->failed)
        pxf_py_append(&all->failed,
                      Py_BuildValue("(NN)", PyUnicode_DecodeFSDefault(job->input), pxf_py_exception(failure)));
    else if (!PyErr_Occurred() && !failure && !all->jobs->splits_pages)
        note_written(all, job->input, job->output, report);
    PyGILState_Release(state);
}

/* `paths` has room for each job's input and output. Folders that stay empty are removed again. */
static pxf_status process_all(pxf_runner *runner, const pxf_file_options *options, const char **paths, outcomes *all,
                              pxf_error *error) {
    const size_t listed = all->jobs->count;
    size_t count = 0;
    for (size_t i = 0; i < listed; i++) {
        const pxf_job *job = pxf_jobs_at(all->jobs, i);
        paths[count] = job->input;
        paths[listed + count] = job->output;
        count += !job->is_skipped;
    }
    const pxf_status status =
        pxf_runner_process_all(runner, count, paths, paths + listed, options, note_file, NULL, all, error);
    for (size_t i = listed; (all->has_failure || status != PXF_OK) && i-- > 0;)
        pxf_jobs_remove_folders(all->jobs, i);
    return status;
}

/* Gives a list of (input, output, report) and one of (input, exception). */
static PyObject *run_jobs(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *runner_capsule, *jobs_capsule, *result = NULL;
    pxf_file_options *options;
    if (!PyArg_ParseTuple(args, "OOO&", &runner_capsule, &jobs_capsule, pxf_py_to_options, &options))
        return NULL;
    pxf_runner *runner = pxf_py_unwrap(&pxf_py_runner_kind, runner_capsule);
    pxf_jobs *jobs = runner ? pxf_py_unwrap(&jobs_kind, jobs_capsule) : NULL;
    if (!jobs)
        return NULL;
    outcomes all = {.jobs = jobs, .written = PyList_New(0), .failed = PyList_New(0)};
    const char **paths = (const char **)PyMem_Calloc(2 * jobs->count, sizeof *paths);
    pxf_error error;
    pxf_status status = PXF_OK;
    if (paths && all.written && all.failed)
        PXF_WITHOUT_GIL(status = process_all(runner, options, paths, &all, &error));
    if (status != PXF_OK || PyErr_Occurred())
        pxf_py_raise(&error);
    else
        result = paths && all.written && all.failed ? PyTuple_Pack(2, all.written, all.failed) : PyErr_NoMemory();
    Py_XDECREF(all.written);
    Py_XDECREF(all.failed);
    PyMem_Free((void *)paths);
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

PyMethodDef pxf_py_job_functions[] = {{"prepare_jobs", prepare_jobs, METH_VARARGS, NULL},
                                      {"run_jobs", run_jobs, METH_VARARGS, NULL},
                                      {"apply_settings", apply_settings, METH_VARARGS, NULL},
                                      {0}};
