/* From Python's arrays to images, without a copy. */
#include "module.h"

#include <string.h>

#include "dlpack.h"

enum {
    MAX_RANK = 5,
    LAYOUT_COUNT = 12
};

static const char *const layouts[LAYOUT_COUNT] = {"hw",  "hwc",  "nhwc", "chw",  "nhw",   "nchw",
                                                  "dhw", "dhwc", "cdhw", "ndhw", "ndhwc", "ncdhw"};

typedef struct axes {
    int32_t rank;
    int64_t lengths[MAX_RANK], strides[MAX_RANK];
} axes;

static bool fail(PyObject *type, const char *message) {
    PyErr_SetString(type, message);
    return false;
}

static bool fail_type(void) {
    return fail(PyExc_TypeError,
                "the samples must be uint8, uint16, int16, int32, uint32, float16, float32 or float64, in "
                "this machine's byte order; convert the array to one of those first");
}

static bool fail_read_only(void) {
    return fail(PyExc_ValueError, "out is read-only");
}

static bool set_rank(int rank, axes *found) {
    found->rank = rank;
    if (rank < 2 || rank > MAX_RANK)
        PyErr_Format(PyExc_ValueError, "an image has 2, 3 or 4 axes, not %d", rank);
    return rank >= 2 && rank <= MAX_RANK;
}

/* Wrapping around is harmless: the library refuses the lengths that could. */
static int64_t times(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a * (uint64_t)b);
}

static void pack_strides(axes *found, int64_t size) {
    for (int32_t i = found->rank - 1; i >= 0; i--) {
        found->strides[i] = size;
        size = times(size, found->lengths[i]);
    }
}

static bool read_format(const char *format, pxf_type *type) {
    static const char *const codes[] = {[PXF_U8] = "B",  [PXF_U16] = "H", [PXF_F32] = "f", [PXF_F16] = "e",
                                        [PXF_I16] = "h", [PXF_I32] = "i", [PXF_U32] = "I", [PXF_F64] = "d"};
    const char own_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>';
    format += *format == '@' || *format == '=' || *format == own_order;
    for (*type = PXF_U8; *type <= PXF_F64; ++*type)
        if (strcmp(format, codes[*type]) == 0)
            return true;
    return fail_type();
}

static bool read_buffer(PyObject *exporter, bool writable, pxf_py_array *array, axes *found) {
    const Py_buffer *buffer = &array->buffer;
    if (PyObject_GetBuffer(exporter, &array->buffer, PyBUF_RECORDS_RO) != 0 ||
        !read_format(buffer->format ? buffer->format : "B", &array->image.shape.type) || !set_rank(buffer->ndim, found))
        return false;
    array->image.data = buffer->buf;
    for (int32_t i = 0; i < found->rank; i++) {
        found->lengths[i] = buffer->shape[i];
        found->strides[i] = buffer->strides ? buffer->strides[i] : 0;
    }
    if (!buffer->strides)
        pack_strides(found, buffer->itemsize);
    return !(writable && buffer->readonly) || fail_read_only();
}

static bool read_tensor(const dlpack_tensor *tensor, pxf_py_array *array, axes *found) {
    pxf_image *image = &array->image;
    if (tensor->device_type == DLPACK_CUDA || tensor->device_type == DLPACK_CUDA_MANAGED) {
        image->memory = PXF_MEMORY_CUDA;
        array->gpu = tensor->device_number;
    } else if (tensor->device_type != DLPACK_HOST && tensor->device_type != DLPACK_CUDA_PINNED_HOST) {
        return fail(PyExc_TypeError, "the array must be in host memory or on a CUDA device");
    }
    pxf_type type = PXF_U8;
    while (type <= PXF_F64 && (tensor->type_code != dlpack_code_of(type) || tensor->bits != 8 * pxf_type_size(type)))
        type++;
    if (type > PXF_F64 || tensor->lanes != 1)
        return fail_type();
    image->shape.type = type;
    const int64_t size = (int64_t)pxf_type_size(type);
    if (!set_rank(tensor->rank, found))
        return false;
    image->data = (void *)((uintptr_t)tensor->data + tensor->byte_offset);
    for (int32_t i = 0; i < found->rank; i++) {
        found->lengths[i] = tensor->lengths[i];
        found->strides[i] = tensor->steps ? times(tensor->steps[i], size) : 0;
    }
    if (!tensor->steps)
        pack_strides(found, size);
    return true;
}

/* The capsule is only looked into, so it frees the tensor itself when it goes. */
static bool read_capsule(PyObject *capsule, bool writable, pxf_py_array *array, axes *found) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        return read_tensor(PyCapsule_GetPointer(capsule, "dltensor"), array, found);
    if (!PyCapsule_IsValid(capsule, "dltensor_versioned"))
        return fail(PyExc_TypeError, "__dlpack__ gave a capsule that holds no tensor, or one that has been used");
    const dlpack_versioned *managed = PyCapsule_GetPointer(capsule, "dltensor_versioned");
    if (managed->major != 1)
        return fail(PyExc_TypeError, "__dlpack__ gave a major version of DLPack other than 1");
    if (writable && managed->flags & (DLPACK_READ_ONLY | DLPACK_COPIED))
        return fail_read_only();
    return read_tensor(&managed->tensor, array, found);
}

static bool choose_layout(const char *given, int32_t rank, const char **layout) {
    static const char *const choices[] = {
        [2] = "hw", [3] = "hwc, chw, nhw or dhw", [4] = "nhwc, nchw, dhwc, cdhw or ndhw", [5] = "ndhwc or ncdhw"};
    if (!given && rank == MAX_RANK)
        return fail(PyExc_ValueError,
                    "an image has 2, 3 or 4 axes, not 5; for volumes give layout=\"ndhwc\" or \"ncdhw\"");
    for (size_t i = 0; i < LAYOUT_COUNT; i++) {
        *layout = layouts[i];
        if (strlen(*layout) == (size_t)rank && (!given || strcmp(given, *layout) == 0))
            return true;
    }
    PyErr_Format(PyExc_ValueError, "the layout of an array with %d axes is %s, not '%.20s'", rank, choices[rank],
                 given);
    return false;
}

static int64_t take_axis(const axes *found, const char *layout, char name, int64_t *stride) {
    const char *at = strchr(layout, name);
    *stride = at ? found->strides[at - layout] : 0;
    return at ? found->lengths[at - layout] : 1;
}

static bool set_alpha(PyObject *alpha, pxf_shape *shape) {
    shape->has_alpha = alpha != Py_None;
    shape->alpha = 0;
    if (!shape->has_alpha)
        return true;
    if (PyBool_Check(alpha) || !PyIndex_Check(alpha))
        return fail(PyExc_TypeError, "alpha must be the index of a channel");
    const Py_ssize_t index = PyNumber_AsSsize_t(alpha, NULL);
    if (index < -shape->channels || index >= shape->channels)
        PyErr_Format(PyExc_ValueError, "alpha is %zd, but the image has %d channels", index, shape->channels);
    shape->alpha = (int32_t)(index < 0 ? index + shape->channels : index);
    return !PyErr_Occurred();
}

/* An axis of length 1 may have any stride, or be missing. The fast paths look for the strides of a gapless image. */
static void tidy_strides(pxf_image *image) {
    const pxf_shape *shape = &image->shape;
    if (shape->channels == 1)
        image->stride_channel = (int64_t)pxf_type_size(shape->type);
    if (shape->width == 1)
        image->stride_x = times((int64_t)pxf_type_size(shape->type), shape->channels);
    if (shape->height == 1)
        image->stride_y = times(image->stride_x, shape->width);
    if (shape->batch == 1)
        image->stride_batch = times(image->stride_y, shape->height);
}

static bool read_array(PyObject *exporter, bool writable, pxf_py_array *array, axes *found) {
    array->gpu = -1;
    return (PyCapsule_CheckExact(exporter) ? read_capsule : read_buffer)(exporter, writable, array, found);
}

bool pxf_py_acquire(PyObject *triple, bool writable, pxf_py_array *array) {
    /* Every call comes here three times, so it does without PyArg_ParseTuple. */
    PyObject *alpha = PyTuple_GetItem(triple, 2);
    if (!alpha)
        return false;
    PyObject *exporter = PyTuple_GetItem(triple, 0), *name = PyTuple_GetItem(triple, 1);
    if (name != Py_None && !PyUnicode_Check(name))
        return fail(PyExc_TypeError, "the layout must be a string");
    const char *layout = name == Py_None ? NULL : PyUnicode_AsUTF8AndSize(name, NULL);
    axes found = {0};
    if ((name != Py_None && !layout) || !read_array(exporter, writable, array, &found) ||
        !choose_layout(layout, found.rank, &array->layout))
        return false;
    pxf_image *image = &array->image;
    array->has_depth = strchr(array->layout, 'd');
    array->volumes = array->has_depth ? take_axis(&found, array->layout, 'n', &array->stride_volume) : 1;
    image->shape.batch = take_axis(&found, array->layout, array->has_depth ? 'd' : 'n', &image->stride_batch);
    image->shape.height = take_axis(&found, array->layout, 'h', &image->stride_y);
    image->shape.width = take_axis(&found, array->layout, 'w', &image->stride_x);
    const int64_t channels = take_axis(&found, array->layout, 'c', &image->stride_channel);
    image->shape.channels = (int32_t)(channels < INT32_MAX ? channels : INT32_MAX);
    tidy_strides(image);
    return set_alpha(alpha, &image->shape);
}

void pxf_py_take_as_volumes(pxf_py_array *array) {
    array->volumes = array->image.shape.batch;
    array->stride_volume = array->image.stride_batch;
    array->image.shape.batch = 1;
    tidy_strides(&array->image);
}

void pxf_py_release(pxf_py_array *array) {
    PyBuffer_Release(&array->buffer);
}

/* Takes over the items, of which any may be NULL. It is several times faster than Py_BuildValue. */
static PyObject *tuple_of(Py_ssize_t count, PyObject *const items[]) {
    PyObject *tuple = PyTuple_New(count);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (tuple && items[i]) {
            PyTuple_SetItem(tuple, i, items[i]);
        } else {
            Py_XDECREF(items[i]);
            Py_CLEAR(tuple);
        }
    }
    return tuple;
}

PyObject *pxf_py_shape_tuple(const pxf_shape *shape) {
    return tuple_of(6, (PyObject *[]){PyLong_FromLongLong(shape->batch), PyLong_FromLongLong(shape->height),
                                      PyLong_FromLongLong(shape->width), PyLong_FromLong(shape->channels),
                                      PyLong_FromLong(shape->type),
                                      shape->has_alpha ? PyLong_FromLong(shape->alpha) : Py_NewRef(Py_None)});
}

/* Each is made once, so that Python hashes it once. */
static PyObject *layout_name(const char *layout) {
    static PyObject *names[LAYOUT_COUNT];
    size_t i = 0;
    while (layouts[i] != layout)
        i++;
    names[i] = names[i] ? names[i] : PyUnicode_InternFromString(layout);
    return Py_XNewRef(names[i]);
}

int pxf_py_to_shape(PyObject *tuple, void *shape) {
    long long batch, height, width;
    int channels, type;
    PyObject *alpha;
    if (!PyArg_ParseTuple(tuple, "LLLiiO", &batch, &height, &width, &channels, &type, &alpha))
        return 0;
    *(pxf_shape *)shape = (pxf_shape){width, height, batch, channels, .type = (pxf_type)type};
    return set_alpha(alpha, shape);
}

static PyObject *describe(PyObject *Py_UNUSED(module), PyObject *triple) {
    pxf_py_array array = {0};
    PyObject *found = pxf_py_acquire(triple, false, &array)
                          ? tuple_of(3, (PyObject *[]){pxf_py_shape_tuple(&array.image.shape),
                                                       layout_name(array.layout), PyLong_FromLong(array.gpu)})
                          : NULL;
    pxf_py_release(&array);
    return found;
}

static pxf_py_span span_of(const pxf_image *image, const axes *found) {
    unsigned long long low = (uintptr_t)image->data, high = low + pxf_type_size(image->shape.type);
    for (int32_t i = 0; i < found->rank; i++) {
        const int64_t span = times(found->strides[i], found->lengths[i] - 1);
        *(span < 0 ? &low : &high) += (unsigned long long)span;
    }
    return (pxf_py_span){low, high};
}

pxf_py_span pxf_py_span_of(const pxf_image *image) {
    return pxf_py_span_of_volumes(&(pxf_py_array){.image = *image, .volumes = 1});
}

pxf_py_span pxf_py_span_of_volumes(const pxf_py_array *array) {
    const pxf_image *image = &array->image;
    const pxf_shape *shape = &image->shape;
    const axes all = {
        MAX_RANK,
        {array->volumes, shape->batch, shape->height, shape->width, shape->channels},
        {array->stride_volume, image->stride_batch, image->stride_y, image->stride_x, image->stride_channel}};
    return span_of(image, &all);
}

static PyObject *extent(PyObject *Py_UNUSED(module), PyObject *exporter) {
    pxf_py_array array = {0};
    axes found = {0};
    const bool is_read = read_array(exporter, false, &array, &found);
    const pxf_py_span span = is_read ? span_of(&array.image, &found) : (pxf_py_span){0};
    pxf_py_release(&array);
    return is_read ? Py_BuildValue("(KK)", span.low, span.high) : NULL;
}

/* (the length of each axis, the type, the CUDA device or -1), whatever the layout. */
static PyObject *survey(PyObject *Py_UNUSED(module), PyObject *exporter) {
    pxf_py_array array = {0};
    axes found = {0};
    const bool is_read = read_array(exporter, false, &array, &found);
    pxf_py_release(&array);
    if (!is_read)
        return NULL;
    PyObject *lengths[MAX_RANK] = {0};
    for (int32_t i = 0; i < found.rank; i++)
        lengths[i] = PyLong_FromLongLong(found.lengths[i]);
    return tuple_of(3, (PyObject *[]){tuple_of(found.rank, lengths), PyLong_FromLong(array.image.shape.type),
                                      PyLong_FromLong(array.gpu)});
}

PyMethodDef pxf_py_array_functions[] = {
    {"describe", describe, METH_O, NULL}, {"extent", extent, METH_O, NULL}, {"survey", survey, METH_O, NULL}, {0}};
