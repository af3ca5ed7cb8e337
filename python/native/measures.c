/* Measurers, and their tables. */
#define PY_SSIZE_T_CLEAN
#include "meanings.h"

#include <stdlib.h>

static void destroy_measurer(void *measurer) {
    pxf_measurer_destroy(measurer);
}

static void destroy_table(void *table) {
    pxf_measurements_destroy(table);
}

static const pxf_py_kind measurer_kind = {"pixfuse.measurer", destroy_measurer};
static const pxf_py_kind table_kind = {"pixfuse.measurements", destroy_table};

static int to_measurer(PyObject *capsule, void *measurer) {
    *(pxf_measurer **)measurer = pxf_py_unwrap(&measurer_kind, capsule);
    return *(pxf_measurer **)measurer != NULL;
}

static PyObject *create_measurer(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *device_capsule, *image_fields;
    pxf_shape labels, image;
    int is_volume, mask_channels;
    if (!PyArg_ParseTuple(args, "OO&Opi", &device_capsule, pxf_py_to_shape, &labels, &image_fields, &is_volume,
                          &mask_channels))
        return NULL;
    pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, device_capsule);
    if (!device || (image_fields != Py_None && !pxf_py_to_shape(image_fields, &image)))
        return NULL;
    pxf_meaning *of_labels = NULL, *of_image = NULL;
    pxf_measurer *measurer = NULL;
    pxf_error error;
    if (pxf_meaning_create(&of_labels, &error) == PXF_OK && pxf_meaning_create(&of_image, &error) == PXF_OK) {
        of_labels->depth = is_volume ? labels.batch : 0;
        of_image->mask_channels = mask_channels;
        (void)pxf_measurer_create(device, &labels, of_labels, image_fields == Py_None ? NULL : &image, of_image,
                                  &measurer, &error);
    }
    pxf_meaning_destroy(of_labels);
    pxf_meaning_destroy(of_image);
    return measurer ? pxf_py_wrap(&measurer_kind, measurer, device_capsule, false) : pxf_py_raise(&error);
}

/* The image or the volume that is number `index` along the array's n. */
static bool acquire_one(PyObject *triple, int64_t index, pxf_py_array *array) {
    if (!pxf_py_acquire(triple, false, array))
        return false;
    if (!array->has_depth)
        pxf_py_take_as_volumes(array);
    if (index < 0 || index >= array->volumes) {
        PyErr_SetString(PyExc_ValueError, "the labels and the image must have as many images");
        return false;
    }
    array->image.offset += index * array->stride_volume;
    return true;
}

static PyObject *measure_part(PyObject *Py_UNUSED(module), PyObject *args) {
    pxf_measurer *measurer;
    PyObject *labels_triple, *image_triple, *handle, *result = NULL;
    long long index, x, y, z;
    if (!PyArg_ParseTuple(args, "O&OOL(LLL)O", to_measurer, &measurer, &labels_triple, &image_triple, &index, &z, &y,
                          &x, &handle))
        return NULL;
    void *stream = PyLong_AsVoidPtr(handle);
    const bool has_image = image_triple != Py_None;
    pxf_py_array labels = {0}, image = {0};
    if (!PyErr_Occurred() && acquire_one(labels_triple, index, &labels) &&
        (!has_image || acquire_one(image_triple, index, &image))) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_measurer_add(measurer, &labels.image, has_image ? &image.image : NULL, x, y, z,
                                                  stream, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&labels);
    pxf_py_release(&image);
    return result;
}

static PyObject *save_measurer(PyObject *Py_UNUSED(module), PyObject *capsule) {
    pxf_measurer *measurer;
    pxf_blob saved;
    pxf_error error;
    if (!to_measurer(capsule, (void *)&measurer))
        return NULL;
    return pxf_measurer_save(measurer, &saved.bytes, &saved.size, &error) == PXF_OK ? pxf_py_take_blob(saved)
                                                                                    : pxf_py_raise(&error);
}

static PyObject *merge_measurer(PyObject *Py_UNUSED(module), PyObject *args) {
    pxf_measurer *measurer;
    const char *bytes;
    Py_ssize_t size;
    if (!PyArg_ParseTuple(args, "O&y#", to_measurer, &measurer, &bytes, &size))
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_measurer_merge(measurer, bytes, (size_t)size, &error));
    return pxf_py_none_or_raise(status, &error);
}

/* (the owner of the table's memory, its rows, [(name, whether it has integers, the address of its values), ...]) */
static PyObject *finish_measurer(PyObject *Py_UNUSED(module), PyObject *args) {
    pxf_measurer *measurer;
    pxf_pixel_size pixel = {0};
    if (!PyArg_ParseTuple(args, "O&|ddds", to_measurer, &measurer, &pixel.width, &pixel.height, &pixel.depth,
                          &pixel.unit))
        return NULL;
    pixel.area = pixel.width * pixel.height;
    pxf_measurements *table;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_measurer_finish(measurer, pixel.unit ? &pixel : NULL, &table, &error));
    PyObject *owner = status == PXF_OK ? pxf_py_wrap(&table_kind, table, NULL, false) : pxf_py_raise(&error);
    if (!owner)
        return NULL;
    PyObject *columns = PyList_New(0);
    const pxf_column *column;
    for (size_t i = 0; columns && (column = pxf_measurements_column_at(table, i)); i++)
        pxf_py_append(&columns, Py_BuildValue("(sNN)", column->name, PyBool_FromLong(column->integers != NULL),
                                              PyLong_FromVoidPtr(column->integers ? (void *)column->integers
                                                                                  : (void *)column->numbers)));
    return Py_BuildValue("(NLN)", owner, (long long)table->rows, columns);
}

PyObject *pxf_py_take_blob(pxf_blob blob) {
    PyObject *bytes = PyBytes_FromStringAndSize(blob.bytes, (Py_ssize_t)blob.size);
    free(blob.bytes);
    return bytes;
}

PyMethodDef pxf_py_measure_functions[] = {
    {"create_measurer", create_measurer, METH_VARARGS, NULL}, {"measure_part", measure_part, METH_VARARGS, NULL},
    {"save_measurer", save_measurer, METH_O, NULL},           {"merge_measurer", merge_measurer, METH_VARARGS, NULL},
    {"finish_measurer", finish_measurer, METH_VARARGS, NULL}, {0}};
