/* Writing files, and taking them through a pipeline. Paths are bytes. */
#include "files.h"

#include <stdlib.h>
#include <string.h>

#include "meanings.h"

static void destroy_options(void *options) {
    pxf_file_options_destroy(options);
}

static void destroy_runner(void *runner) {
    pxf_runner_destroy(runner);
}

static const pxf_py_kind options_kind = {"pixfuse.file_options", destroy_options};
const pxf_py_kind pxf_py_runner_kind = {"pixfuse.runner", destroy_runner};

int pxf_py_to_options(PyObject *capsule, void *options) {
    return (*(pxf_file_options **)options = pxf_py_unwrap(&options_kind, capsule)) != NULL;
}

static PyObject *create_options(PyObject *Py_UNUSED(module), PyObject *args, PyObject *keywords) {
    static char *names[] = {"format", "compression", "quality",   "max_pixels", "strip", "raw",
                            "srgb",   "tolerant",    "predictor", "keep",       "pages", "split_pages",
                            "moved",  "axes",        "tiled",     "cog",        NULL};
    const char *format = NULL, *compression = NULL, *keep = NULL, *pages = NULL, *axes = NULL;
    PyObject *quality = Py_None, *max_pixels = Py_None;
    int strip = 0, raw = 0, srgb = 0, tolerant = 0, predictor = 0, split_pages = 0, moved = 0, tiled = 0, cog = 0,
        percent = 0;
    long long pixels = 0;
    if (!PyArg_ParseTupleAndKeywords(args, keywords, "|$zzOOpppppzzppzpp", names, &format, &compression, &quality,
                                     &max_pixels, &strip, &raw, &srgb, &tolerant, &predictor, &keep, &pages,
                                     &split_pages, &moved, &axes, &tiled, &cog) ||
        (quality != Py_None && !PyArg_Parse(quality, "i", &percent)) ||
        (max_pixels != Py_None && !PyArg_Parse(max_pixels, "L", &pixels)))
        return NULL;
    pxf_file_options *options = NULL;
    pxf_error error;
    if (pxf_file_options_create(&options, &error) || (format && pxf_file_options_set_format(options, format, &error)) ||
        (compression && pxf_file_options_set_compression(options, compression, &error)) ||
        (quality != Py_None && pxf_file_options_set_quality(options, percent, &error)) ||
        (max_pixels != Py_None && pxf_file_options_set_max_pixels(options, pixels, &error)) ||
        pxf_file_options_set_strip(options, strip, &error) || pxf_file_options_set_raw(options, raw, &error) ||
        pxf_file_options_set_srgb(options, srgb, &error) || pxf_file_options_set_tolerant(options, tolerant, &error) ||
        pxf_file_options_set_predictor(options, predictor, &error) ||
        pxf_file_options_set_tiled(options, tiled, &error) || pxf_file_options_set_cog(options, cog, &error) ||
        pxf_file_options_set_masks(options, true, &error) ||
        (keep && pxf_file_options_set_keep(options, keep, &error)) ||
        (pages && pxf_file_options_set_pages(options, pages, &error)) ||
        pxf_file_options_set_axes(options, axes, &error) ||
        pxf_file_options_set_split_pages(options, split_pages, &error) ||
        pxf_file_options_set_moved(options, moved, &error)) {
        pxf_file_options_destroy(options);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&options_kind, options, NULL, false);
}

static PyObject *output_format(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path, *format;
    pxf_file_options *options;
    pxf_error error;
    if (!PyArg_ParseTuple(args, "yO&", &path, pxf_py_to_options, &options))
        return NULL;
    return pxf_file_output_format(path, options, &format, &error) == PXF_OK ? PyUnicode_FromString(format)
                                                                            : pxf_py_raise(&error);
}

/* Gives the file's bytes if `path` is NULL. */
static PyObject *write_or_encode(const char *path, const pxf_image *image, const pxf_meaning *meaning,
                                 const pxf_reader *origin, const pxf_file_options *options) {
    void *bytes = NULL;
    size_t size = 0;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = path ? pxf_file_write_with(path, image, meaning, origin, options, &error)
                                  : pxf_file_encode(image, meaning, origin, options, &bytes, &size, &error));
    PyObject *result = status != PXF_OK || PyErr_Occurred() ? pxf_py_raise(&error)
                                                            : PyBytes_FromStringAndSize(bytes, (Py_ssize_t)size);
    free(bytes);
    return result;
}

static PyObject *write_file(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path = NULL;
    pxf_file_options *options;
    pxf_reader *origin;
    PyObject *name, *source, *fields, *axes, *result = NULL;
    pxf_py_array array = {0};
    pxf_py_meaning held = {0};
    if (PyArg_ParseTuple(args, "OOOO!O&O&", &name, &source, &fields, &PyTuple_Type, &axes, pxf_py_to_reader, &origin,
                         pxf_py_to_options, &options) &&
        (name == Py_None || PyArg_Parse(name, "y", &path)) && pxf_py_acquire(source, false, &array) &&
        pxf_py_acquire_meaning(fields, axes, &held))
        result = write_or_encode(path, &array.image, held.meaning, origin, options);
    pxf_py_release_meaning(&held);
    pxf_py_release(&array);
    return result;
}

static PyObject *create_runner(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    const char *device;
    int threads, skip_existing_pages = 0;
    long long memory = 0;
    if (!PyArg_ParseTuple(args, "Osi|Lp", &capsule, &device, &threads, &memory, &skip_existing_pages))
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
    if (pxf_runner_set_memory(runner, memory, &error) ||
        pxf_runner_set_skip_existing_pages(runner, skip_existing_pages, &error)) {
        pxf_runner_destroy(runner);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&pxf_py_runner_kind, runner, capsule, uses_driver);
}

PyObject *pxf_py_report_tuple(const pxf_runner_report *report) {
    return Py_BuildValue("(zNNN)", report->device ? report->device->name : NULL, pxf_py_shape_tuple(&report->output),
                         pxf_py_values_list(report->values), pxf_py_text(report->warning));
}

static PyObject *process_file(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    const char *input, *output;
    pxf_file_options *options;
    if (!PyArg_ParseTuple(args, "OyyO&", &capsule, &input, &output, pxf_py_to_options, &options))
        return NULL;
    pxf_runner *runner = pxf_py_unwrap(&pxf_py_runner_kind, capsule);
    if (!runner)
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_runner_process(runner, input, output, options, &error));
    return status == PXF_OK ? pxf_py_report_tuple(pxf_runner_get_report(runner)) : pxf_py_raise(&error);
}

PyMethodDef pxf_py_file_functions[] = {
    {"create_options", (PyCFunction)(void (*)(void))create_options, METH_VARARGS | METH_KEYWORDS, NULL},
    {"output_format", output_format, METH_VARARGS, NULL},
    {"write_file", write_file, METH_VARARGS, NULL},
    {"create_runner", create_runner, METH_VARARGS, NULL},
    {"process_file", process_file, METH_VARARGS, NULL},
    {0}};
