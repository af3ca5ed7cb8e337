/* Binding and running batches. The caller holds the items from start_batch until the batch has run. */
#include <stdlib.h>
#include <string.h>

#include "files.h"
#include "items.h"

typedef struct held_batch {
    pxf_batch *batch;
    pxf_device *device;
    void *stream;
    size_t count;
} held_batch;

static void destroy_batch(void *object) {
    held_batch *held = object;
    pxf_device_synchronize(held->device, held->stream, NULL);
    pxf_batch_destroy(held->batch);
    free(held);
}

static const pxf_py_kind batch_kind = {"pixfuse.batch", destroy_batch};

static int to_batch(PyObject *capsule, void *held) {
    return (*(held_batch **)held = pxf_py_unwrap(&batch_kind, capsule)) != NULL;
}

/* Takes the device, the pipeline, the threads, the stream of all its runs, and what keeps that stream alive. */
static PyObject *create_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *device_capsule, *pipeline_capsule, *stream_owner;
    int threads;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "OOiKO", &device_capsule, &pipeline_capsule, &threads, &stream, &stream_owner))
        return NULL;
    pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, device_capsule);
    const pxf_pipeline *pipeline = device ? pxf_py_unwrap(&pxf_py_pipeline_kind, pipeline_capsule) : NULL;
    if (!pipeline)
        return NULL;
    held_batch *held = malloc(sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    *held = (held_batch){.device = device, .stream = (void *)(uintptr_t)stream};
    pxf_error error;
    if (pxf_batch_create(device, pipeline, threads, &held->batch, &error) != PXF_OK) {
        free(held);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&batch_kind, held, args, strcmp(pxf_device_get_info(device)->name, "cpu") != 0);
}

static pxf_status set_item(pxf_batch *batch, size_t index, const pxf_py_item *item, pxf_error *error) {
    if (item->path)
        return pxf_batch_set_path(batch, index, item->name, error);
    if (item->is_content)
        return pxf_batch_set_bytes(batch, index, item->array.buffer.buf, (size_t)item->array.buffer.len, error);
    if (item->is_image)
        return pxf_batch_set_image(batch, index, &item->array.image, item->said ? item->said->meaning : NULL, error);
    return PXF_OK;
}

static PyObject *start_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    held_batch *held;
    const pxf_py_items *items;
    pxf_file_options *options;
    if (!PyArg_ParseTuple(args, "O&O&O&", to_batch, &held, pxf_py_to_items, &items, pxf_py_to_options, &options))
        return NULL;
    pxf_error error;
    pxf_status status = pxf_batch_start(held->batch, items->count, options, &error);
    held->count = status == PXF_OK ? items->count : 0;
    for (size_t i = 0; status == PXF_OK && i < items->count; i++)
        status = set_item(held->batch, i, &items->list[i], &error);
    return pxf_py_none_or_raise(status, &error);
}

/* The numbers are an aligned, gapless array of doubles. */
static PyObject *set_batch_numbers(PyObject *Py_UNUSED(module), PyObject *args) {
    held_batch *held;
    const char *name;
    Py_buffer numbers;
    if (!PyArg_ParseTuple(args, "O&sy*", to_batch, &held, &name, &numbers))
        return NULL;
    pxf_error error;
    const pxf_status status =
        pxf_batch_set_numbers(held->batch, name, numbers.buf, (size_t)numbers.len / sizeof(double), &error);
    PyBuffer_Release(&numbers);
    return pxf_py_none_or_raise(status, &error);
}

static PyObject *set_batch_operands(PyObject *Py_UNUSED(module), PyObject *args) {
    held_batch *held;
    const char *name;
    const pxf_py_items *operands;
    if (!PyArg_ParseTuple(args, "O&sO&", to_batch, &held, &name, pxf_py_to_items, &operands))
        return NULL;
    pxf_image *images = PyMem_Calloc(operands->count, sizeof *images);
    if (!images)
        return PyErr_NoMemory();
    for (size_t i = 0; i < operands->count; i++)
        images[i] = operands->list[i].array.image;
    pxf_error error;
    const pxf_status status = pxf_batch_set_operands(held->batch, name, images, operands->count, &error);
    PyMem_Free(images);
    return pxf_py_none_or_raise(status, &error);
}

static PyObject *bind_batch(PyObject *Py_UNUSED(module), PyObject *capsule) {
    held_batch *held;
    if (!to_batch(capsule, (void *)&held))
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_batch_bind(held->batch, &error));
    return pxf_py_none_or_raise(status, &error);
}

static bool are_equal(const pxf_shape *a, const pxf_shape *b) {
    return a->width == b->width && a->height == b->height && a->batch == b->batch && a->channels == b->channels &&
           a->type == b->type && a->has_alpha == b->has_alpha && (!a->has_alpha || a->alpha == b->alpha);
}

/* Each result's shape, or None where it is not known. Equal neighbours are one object. */
static PyObject *batch_shapes(PyObject *Py_UNUSED(module), PyObject *capsule) {
    held_batch *held;
    PyObject *list = to_batch(capsule, (void *)&held) ? PyList_New(0) : NULL;
    pxf_shape last = {0};
    PyObject *fields = Py_None; /* borrowed from the list */
    for (size_t i = 0; list && i < held->count; i++) {
        const pxf_shape shape = pxf_batch_output_shape(held->batch, i);
        fields = are_equal(&shape, &last) ? Py_NewRef(fields)
                 : shape.width            ? pxf_py_shape_tuple(&shape)
                                          : Py_NewRef(Py_None);
        last = shape;
        pxf_py_append(&list, fields);
    }
    return list;
}

/* The exceptions and the warnings of the last bind or run, as two dicts by index. */
static PyObject *batch_problems(PyObject *Py_UNUSED(module), PyObject *capsule) {
    held_batch *held;
    PyObject *both = to_batch(capsule, (void *)&held) ? Py_BuildValue("({}{})") : NULL;
    for (size_t i = 0; both && i < held->count; i++) {
        const pxf_error *error = pxf_batch_item_error(held->batch, i);
        const char *warning = pxf_batch_item_warning(held->batch, i);
        if ((error && !pxf_py_put(PyTuple_GetItem(both, 0), i, pxf_py_exception(error))) ||
            (warning && !pxf_py_put(PyTuple_GetItem(both, 1), i, pxf_py_text(warning))))
            Py_CLEAR(both);
    }
    return both;
}

static bool overlaps(const pxf_py_items *items, const pxf_image *target) {
    const pxf_py_span span = pxf_py_span_of(target);
    for (const pxf_py_item *item = items->list; item < items->list + items->count; item++) {
        if (!item->is_image)
            continue;
        const pxf_py_span own = pxf_py_span_of(&item->array.image);
        if (own.low < span.high && span.low < own.high)
            return true;
    }
    return false;
}

/* Image `index` of an array. It has the alpha that binding has found, if the batch is bound. */
static pxf_image output_in(const held_batch *held, size_t index, pxf_image whole) {
    const pxf_shape bound = pxf_batch_output_shape(held->batch, index);
    whole.offset += whole.shape.batch > 1 ? (int64_t)index * whole.stride_batch : 0;
    whole.shape.batch = 1;
    if (bound.channels == whole.shape.channels) {
        whole.shape.has_alpha = bound.has_alpha;
        whole.shape.alpha = bound.alpha;
    }
    return whole;
}

/* `targets` is a list of arrays: one that holds all the results, or one or None for each. */
static bool find_outputs(const held_batch *held, const pxf_py_items *items, PyObject *targets, pxf_py_array *arrays,
                         pxf_image *outputs) {
    const size_t count = (size_t)PyList_Size(targets);
    for (size_t i = 0; i < count; i++) {
        PyObject *triple = PyList_GetItem(targets, (Py_ssize_t)i);
        if (triple != Py_None && !pxf_py_acquire(triple, true, &arrays[i]))
            return false;
    }
    if (count != held->count && (count != 1 || arrays[0].image.shape.batch != (int64_t)held->count))
        return PyErr_Format(PyExc_ValueError, "the outputs are not as many as the %zu items", held->count) != NULL;
    if (count == 1 && arrays[0].layout && overlaps(items, &arrays[0].image))
        return PyErr_Format(PyExc_ValueError, "out overlaps an item") != NULL;
    for (size_t i = 0; i < held->count; i++)
        outputs[i] = output_in(held, i, arrays[count == 1 ? 0 : i].image);
    return true;
}

static PyObject *run_batch(PyObject *Py_UNUSED(module), PyObject *args) {
    held_batch *held;
    const pxf_py_items *items;
    PyObject *targets, *result = NULL;
    if (!PyArg_ParseTuple(args, "O&O&O!", to_batch, &held, pxf_py_to_items, &items, &PyList_Type, &targets))
        return NULL;
    const size_t count = (size_t)PyList_Size(targets);
    pxf_py_array *arrays = PyMem_Calloc(count, sizeof *arrays);
    pxf_image *outputs = PyMem_Calloc(held->count, sizeof *outputs);
    if (!arrays || !outputs) {
        PyErr_NoMemory();
    } else if (find_outputs(held, items, targets, arrays, outputs)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_batch_run(held->batch, outputs, held->stream, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    for (size_t i = 0; arrays && i < count; i++)
        pxf_py_release(&arrays[i]);
    PyMem_Free(arrays);
    PyMem_Free(outputs);
    return result;
}

PyMethodDef pxf_py_batch_functions[] = {{"create_batch", create_batch, METH_VARARGS, NULL},
                                        {"start_batch", start_batch, METH_VARARGS, NULL},
                                        {"set_batch_numbers", set_batch_numbers, METH_VARARGS, NULL},
                                        {"set_batch_operands", set_batch_operands, METH_VARARGS, NULL},
                                        {"bind_batch", bind_batch, METH_O, NULL},
                                        {"batch_shapes", batch_shapes, METH_O, NULL},
                                        {"batch_problems", batch_problems, METH_O, NULL},
                                        {"run_batch", run_batch, METH_VARARGS, NULL},
                                        {0}};
