/* Reading and writing files, and taking them through a pipeline. Paths are bytes. */
#include "module.h"

#include <string.h>

static void destroy_options(void *options) {
    pxf_file_options_destroy(options);
}

static void close_reader(void *reader) {
    pxf_reader_close(reader);
}

static void destroy_runner(void *runner) {
    pxf_runner_destroy(runner);
}

static const pxf_py_kind options_kind = {"pixfuse.file_options", destroy_options};
static const pxf_py_kind reader_kind = {"pixfuse.reader", close_reader};
static const pxf_py_kind runner_kind = {"pixfuse.runner", destroy_runner};

static int to_options(PyObject *capsule, void *options) {
    return (*(pxf_file_options **)options = pxf_py_unwrap(&options_kind, capsule)) != NULL;
}

static int to_reader(PyObject *capsule, void *reader) {
    return (*(pxf_reader **)reader = pxf_py_unwrap(&reader_kind, capsule)) != NULL;
}

static PyObject *create_options(PyObject *module, PyObject *args, PyObject *keywords) {
    (void)module;
    static char *names[] = {"format", "compression", "quality", "max_pixels", "strip", "raw", NULL};
    const char *format = NULL, *compression = NULL;
    PyObject *quality = Py_None, *max_pixels = Py_None;
    int strip = 0, raw = 0, percent = 0;
    long long pixels = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$zzOOpp", names, &format, &compression, &quality, &max_pixels,
                                     &strip, &raw) ||
        (quality != Py_None && !PyArg_Parse(quality, "i", &percent)) ||
        (max_pixels != Py_None && !PyArg_Parse(max_pixels, "L", &pixels)))
        return NULL;
    pxf_file_options *options = NULL;
    pxf_error error;
    if (pxf_file_options_create(&options, &error) || (format && pxf_file_options_set_format(options, format, &error)) ||
        (compression && pxf_file_options_set_compression(options, compression, &error)) ||
        (quality != Py_None && pxf_file_options_set_quality(options, percent, &error)) ||
        (max_pixels != Py_None && pxf_file_options_set_max_pixels(options, pixels, &error)) ||
        pxf_file_options_set_strip(options, strip, &error) || pxf_file_options_set_raw(options, raw, &error)) {
        pxf_file_options_destroy(options);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&options_kind, options, NULL, false);
}

static PyObject *open_reader(PyObject *module, PyObject *args) {
    (void)module;
    const char *path;
    pxf_file_options *options;
    long long page;
    if (!PyArg_ParseTuple(args, "yO&L", &path, to_options, &options, &page))
        return NULL;
    pxf_reader *reader = NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_reader_open(path, options, &reader, &error));
    if (status == PXF_OK && page != 0)
        PXF_WITHOUT_GIL(status = pxf_reader_start_page(reader, page, &error));
    if (status != PXF_OK) {
        pxf_reader_close(reader);
        return pxf_py_raise(&error);
    }
    const pxf_file_info info = *pxf_reader_get_info(reader);
    PyObject *capsule = pxf_py_wrap(&reader_kind, reader, NULL, false);
    return capsule ? Py_BuildValue("(NNL)", capsule, pxf_py_shape_tuple(&info.shape), (long long)info.pages) : NULL;
}

static PyObject *read_rows(PyObject *module, PyObject *args) {
    (void)module;
    pxf_reader *reader;
    PyObject *target, *result = NULL;
    pxf_py_array rows = {0};
    if (PyArg_ParseTuple(args, "O&O", to_reader, &reader, &target) && pxf_py_acquire(target, true, &rows)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_reader_read(reader, &rows.image, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&rows);
    return result;
}

static PyObject *write_file(PyObject *module, PyObject *args) {
    (void)module;
    const char *path;
    pxf_file_options *options;
    pxf_reader *origin = NULL;
    PyObject *source, *result = NULL;
    pxf_py_array array = {0};
    if (PyArg_ParseTuple(args, "yOO&|O&", &path, &source, to_options, &options, to_reader, &origin) &&
        pxf_py_acquire(source, false, &array)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_file_write(path, &array.image, origin, options, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&array);
    return result;
}

static PyObject *is_image(PyObject *module, PyObject *args) {
    (void)module;
    const char *path;
    return PyArg_ParseTuple(args, "y", &path) ? PyBool_FromLong(pxf_file_is_image(path)) : NULL;
}

static PyObject *create_runner(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule;
    const char *device;
    int threads;
    long long memory = 0;
    if (!PyArg_ParseTuple(args, "Osi|L", &capsule, &device, &threads, &memory))
        return NULL;
    const bool uses_driver = strcmp(device, "cpu") != 0;
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    if (!pipeline || (uses_driver && !pxf_py_start_drivers()))
        return NULL;
    pxf_runner *runner;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_runner_create(pipeline, device, threads, &runner, &error));
    if (status != PXF_OK)
        return pxf_py_raise(&error);
    if (pxf_runner_set_memory(runner, memory, &error) != PXF_OK) {
        pxf_runner_destroy(runner);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&runner_kind, runner, capsule, uses_driver);
}

static PyObject *process_file(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule;
    const char *input, *output;
    pxf_file_options *options;
    if (!PyArg_ParseTuple(args, "OyyO&", &capsule, &input, &output, to_options, &options))
        return NULL;
    pxf_runner *runner = pxf_py_unwrap(&runner_kind, capsule);
    if (!runner)
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_runner_process(runner, input, output, options, &error));
    if (status != PXF_OK)
        return pxf_py_raise(&error);
    const pxf_runner_report *report = pxf_runner_get_report(runner);
    return Py_BuildValue("(sNN)", report->device->name, pxf_py_shape_tuple(&report->output),
                         pxf_py_values_list(report->values));
}

PyMethodDef pxf_py_file_functions[] = {
    {"create_options", (PyCFunction)(void (*)(void))create_options, METH_VARARGS | METH_KEYWORDS, NULL},
    {"open_reader", open_reader, METH_VARARGS, NULL},
    {"read_rows", read_rows, METH_VARARGS, NULL},
    {"write_file", write_file, METH_VARARGS, NULL},
    {"is_image", is_image, METH_VARARGS, NULL},
    {"create_runner", create_runner, METH_VARARGS, NULL},
    {"process_file", process_file, METH_VARARGS, NULL},
    {0}};
