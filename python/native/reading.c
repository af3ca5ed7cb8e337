/* Reading files, and what they say. Paths are bytes. */
#include "files.h"
#include "meanings.h"

typedef struct open_file {
    pxf_reader *reader;
    Py_buffer content; /* of a file in memory */
} open_file;

static void close_file(void *object) {
    open_file *file = object;
    pxf_reader_close(file->reader);
    PyBuffer_Release(&file->content);
    PyMem_Free(file);
}

static const pxf_py_kind reader_kind = {"pixfuse.reader", close_file};

int pxf_py_to_reader(PyObject *capsule, void *reader) {
    const open_file *file = capsule == Py_None ? NULL : pxf_py_unwrap(&reader_kind, capsule);
    *(pxf_reader **)reader = file ? file->reader : NULL;
    return file || capsule == Py_None;
}

/* Takes a path or None, the content in place of a path, and the options. */
static PyObject *open_reader(PyObject *Py_UNUSED(module), PyObject *args) {
    open_file *file = PyMem_Calloc(1, sizeof *file);
    if (!file)
        return PyErr_NoMemory();
    const char *path = NULL;
    PyObject *name;
    pxf_file_options *options;
    pxf_error error;
    pxf_status status = PXF_ERROR_ARGUMENT;
    if (PyArg_ParseTuple(args, "Oy*O&", &name, &file->content, pxf_py_to_options, &options) &&
        (name == Py_None || PyArg_Parse(name, "y", &path)))
        PXF_WITHOUT_GIL(status = path ? pxf_reader_open(path, options, &file->reader, &error)
                                      : pxf_reader_open_memory(file->content.buf, (size_t)file->content.len, options,
                                                               &file->reader, &error));
    if (status == PXF_OK && !PyErr_Occurred())
        return pxf_py_wrap(&reader_kind, file, NULL, false);
    close_file(file);
    return pxf_py_raise(&error);
}

static PyObject *start_page(PyObject *Py_UNUSED(module), PyObject *args) {
    pxf_reader *reader;
    long long page;
    if (!PyArg_ParseTuple(args, "O&L", pxf_py_to_reader, &reader, &page))
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_reader_start_page(reader, page, &error));
    return pxf_py_none_or_raise(status, &error);
}

static const pxf_file_info *info_of(PyObject *capsule) {
    const open_file *file = pxf_py_unwrap(&reader_kind, capsule);
    return file ? pxf_reader_get_info(file->reader) : NULL;
}

static PyObject *get_page(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_file_info *info = info_of(capsule);
    return info ? Py_BuildValue("(NNLN)", pxf_py_shape_tuple(&info->shape), pxf_py_meaning_tuple(info->meaning),
                                (long long)info->pages, pxf_py_text(info->warning))
                : NULL;
}

/* Whether the page is georeferenced, and whether it is in sRGB. */
static PyObject *get_tagging(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const open_file *file = pxf_py_unwrap(&reader_kind, capsule);
    return file ? Py_BuildValue("(NN)", PyBool_FromLong(pxf_reader_get_info(file->reader)->is_georeferenced),
                                PyBool_FromLong(pxf_reader_is_srgb(file->reader)))
                : NULL;
}

static PyObject *get_axes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_file_info *info = info_of(capsule);
    return info ? pxf_py_axes_list(info->meaning) : NULL;
}

static PyObject *read_rows(PyObject *Py_UNUSED(module), PyObject *args) {
    pxf_reader *reader;
    PyObject *target, *result = NULL;
    pxf_py_array rows = {0};
    if (PyArg_ParseTuple(args, "O&O", pxf_py_to_reader, &reader, &target) && pxf_py_acquire(target, true, &rows)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_reader_read(reader, &rows.image, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&rows);
    return result;
}

static PyObject *item_of(const pxf_file_property *property, int64_t index) {
    switch (property->kind) {
    case PXF_PROPERTY_TEXT:
        return pxf_py_text(property->texts[index]);
    case PXF_PROPERTY_INTEGER:
        return PyLong_FromDouble(property->numbers[index]);
    case PXF_PROPERTY_BOOL:
        return PyBool_FromLong(property->numbers[index] != 0);
    default:
        return PyFloat_FromDouble(property->numbers[index]);
    }
}

static PyObject *value_of(const pxf_file_property *property) {
    if (!property->is_list)
        return property->count ? item_of(property, 0) : Py_NewRef(Py_None);
    PyObject *list = PyList_New(0);
    for (int64_t i = 0; list && i < property->count; i++)
        pxf_py_append(&list, item_of(property, i));
    return list;
}

static void add_property(void *context, const pxf_file_property *property) {
    PyObject **list = (PyObject **)context;
    if (*list)
        pxf_py_append(list, Py_BuildValue("(sN)", property->name, value_of(property)));
}

static PyObject *list_properties(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const open_file *file = pxf_py_unwrap(&reader_kind, capsule);
    PyObject *list = file ? PyList_New(0) : NULL;
    pxf_error error;
    if (!list || pxf_reader_describe(file->reader, add_property, (void *)&list, &error) == PXF_OK)
        return list;
    Py_XDECREF(list);
    return pxf_py_raise(&error);
}

PyMethodDef pxf_py_reading_functions[] = {{"open_reader", open_reader, METH_VARARGS, NULL},
                                          {"start_page", start_page, METH_VARARGS, NULL},
                                          {"get_page", get_page, METH_O, NULL},
                                          {"get_tagging", get_tagging, METH_O, NULL},
                                          {"get_axes", get_axes, METH_O, NULL},
                                          {"read_rows", read_rows, METH_VARARGS, NULL},
                                          {"list_properties", list_properties, METH_O, NULL},
                                          {0}};
