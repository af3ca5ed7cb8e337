/* From Python's paths, encoded files and arrays to the items of a batch, without a copy. */
#include "items.h"

#include "files.h"

static void destroy_items(void *object) {
    pxf_py_items *items = object;
    for (pxf_py_item *item = items->list; item < items->list + items->count; item++) {
        Py_XDECREF(item->path);
        pxf_py_release(&item->array);
        if (item->said)
            pxf_py_release_meaning(item->said);
        PyMem_Free(item->said);
    }
    PyMem_Free(items);
}

static const pxf_py_kind items_kind = {"pixfuse.items", destroy_items};

int pxf_py_to_items(PyObject *capsule, void *items) {
    return (*(const pxf_py_items **)items = pxf_py_unwrap(&items_kind, capsule)) != NULL;
}

/* `fields` is an array's triple, and then its meaning or None. */
static bool acquire_image(PyObject *fields, pxf_py_item *item) {
    PyObject *meaning = PyTuple_GetItem(fields, 3);
    if (!meaning || !pxf_py_acquire(fields, false, &item->array))
        return false;
    if (item->array.has_depth)
        return PyErr_Format(PyExc_ValueError, "a batch takes no volumes; call the pipeline on each") != NULL;
    if (item->array.image.shape.batch != 1)
        return PyErr_Format(PyExc_ValueError, "this is a batch of %lld images, where one image is needed",
                            (long long)item->array.image.shape.batch) != NULL;
    if (meaning == Py_None)
        return true;
    item->said = PyMem_Calloc(1, sizeof *item->said);
    return item->said ? pxf_py_acquire_meaning(meaning, NULL, item->said) : PyErr_NoMemory() != NULL;
}

static bool acquire_item(PyObject *given, pxf_py_item *item) {
    item->array.gpu = -1;
    if (PyTuple_CheckExact(given))
        return item->is_image = acquire_image(given, item);
    /* NumPy's strings have a buffer too. */
    if (PyObject_CheckBuffer(given) && !PyUnicode_Check(given))
        return item->is_content = PyObject_GetBuffer(given, &item->array.buffer, PyBUF_SIMPLE) == 0;
    item->name = PyUnicode_FSConverter(given, (void *)&item->path) ? PyBytes_AsString(item->path) : NULL;
    return item->name != NULL;
}

/* Moves the exception that is set into `errors`, unless it is one such as KeyboardInterrupt. */
static bool keep_exception(PyObject *errors, size_t index) {
    if (!PyErr_ExceptionMatches(PyExc_Exception))
        return false;
    PyObject *type, *exception, *traceback;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return pxf_py_put(errors, index, exception);
}

static bool are_alike(const pxf_py_item *a, const pxf_py_item *b) {
    return a->array.layout == b->array.layout && a->array.gpu == b->array.gpu &&
           a->array.image.shape.channels == b->array.image.shape.channels;
}

/* A kind is (index, layout or None for a file, channels, CUDA device or -1). Only its first item in a row is listed. */
static bool acquire_all(PyObject *given, pxf_py_items *items, PyObject **kinds, PyObject *errors) {
    const pxf_py_item *last = NULL;
    for (size_t i = 0; *kinds && i < items->count; i++) {
        PyObject *each = PyTuple_GetItem(given, (Py_ssize_t)i);
        pxf_py_item *item = &items->list[i];
        if (each == Py_None)
            continue;
        if (!acquire_item(each, item)) {
            if (!keep_exception(errors, i))
                return false;
        } else if (!last || !are_alike(last, item)) {
            last = item;
            pxf_py_append(kinds, Py_BuildValue("(nzii)", (Py_ssize_t)i, item->array.layout,
                                               item->array.image.shape.channels, item->array.gpu));
        }
    }
    return *kinds != NULL;
}

/* Takes a tuple, in which None is passed over, and a dict that gets the exceptions of those that are refused. Gives the
 * items and their kinds. */
static PyObject *gather_items(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *given, *errors;
    if (!PyArg_ParseTuple(args, "O!O!", &PyTuple_Type, &given, &PyDict_Type, &errors))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(given);
    pxf_py_items *items = PyMem_Calloc(1, sizeof *items + count * sizeof(pxf_py_item));
    if (!items)
        return PyErr_NoMemory();
    items->count = count;
    PyObject *capsule = pxf_py_wrap(&items_kind, items, given, false);
    PyObject *kinds = capsule ? PyList_New(0) : NULL;
    PyObject *result = kinds && acquire_all(given, items, &kinds, errors) ? PyTuple_Pack(2, capsule, kinds) : NULL;
    Py_XDECREF(kinds);
    Py_XDECREF(capsule);
    return result;
}

static int tags_of(const pxf_py_item *item, const pxf_file_options *options) {
    pxf_reader *reader = NULL;
    if (item->path)
        pxf_reader_open(item->name, options, &reader, NULL);
    else if (item->is_content)
        pxf_reader_open_memory(item->array.buffer.buf, (size_t)item->array.buffer.len, options, &reader, NULL);
    const pxf_meaning *meaning = reader ? pxf_reader_get_info(reader)->meaning : NULL;
    const int found = meaning ? !pxf_reader_is_srgb(reader) + 2 * (meaning->has_nodata || meaning->mask_channels) : 0;
    pxf_reader_close(reader);
    return found;
}

static void find_tags(const pxf_py_items *items, const pxf_file_options *options, char *flags) {
    for (size_t i = 0; i < items->count; i++)
        flags[i] = (char)tags_of(&items->list[i], options);
}

/* A byte for each item: 1 for a file that names another colour space than sRGB, plus 2 if it has missing data. */
static PyObject *find_tagged(PyObject *Py_UNUSED(module), PyObject *args) {
    const pxf_py_items *items;
    pxf_file_options *options;
    if (!PyArg_ParseTuple(args, "O&O&", pxf_py_to_items, &items, pxf_py_to_options, &options))
        return NULL;
    PyObject *flags = PyBytes_FromStringAndSize(NULL, (Py_ssize_t)items->count);
    char *room = flags ? PyBytes_AsString(flags) : NULL;
    if (room)
        PXF_WITHOUT_GIL(find_tags(items, options, room));
    if (PyErr_Occurred())
        Py_CLEAR(flags);
    return flags;
}

PyMethodDef pxf_py_item_functions[] = {
    {"find_tagged", find_tagged, METH_VARARGS, NULL}, {"gather_items", gather_items, METH_VARARGS, NULL}, {0}};
