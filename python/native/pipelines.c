/* Parsing pipelines, and what their trees and the table of operations say. */
#include "module.h"

#include <string.h>

static void destroy_pipeline(void *pipeline) {
    pxf_pipeline_destroy(pipeline);
}

const pxf_py_kind pxf_py_pipeline_kind = {"pixfuse.pipeline", destroy_pipeline};

/* Takes the text, and a tuple of (name, array). */
static PyObject *parse(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *text;
    PyObject *pairs, *triple;
    if (!PyArg_ParseTuple(args, "yO!", &text, &PyTuple_Type, &pairs))
        return NULL;
    const size_t count = (size_t)PyTuple_Size(pairs);
    const char **names = (const char **)PyMem_Calloc(count, sizeof *names);
    pxf_image *images = PyMem_Calloc(count, sizeof *images);
    pxf_py_array *arrays = PyMem_Calloc(count, sizeof *arrays);
    bool ready = (names && images && arrays) || PyErr_NoMemory();
    for (size_t i = 0; ready && names && images && arrays && i < count; i++) {
        ready = PyArg_ParseTuple(PyTuple_GetItem(pairs, (Py_ssize_t)i), "sO", &names[i], &triple) &&
                pxf_py_acquire(triple, false, &arrays[i]);
        images[i] = arrays[i].image;
    }
    pxf_pipeline *pipeline = NULL;
    pxf_error error;
    if (ready)
        PXF_WITHOUT_GIL(ready = pxf_pipeline_parse_with(text, NULL, names, images, count, &pipeline, &error) == PXF_OK);
    for (size_t i = 0; arrays && i < count; i++)
        pxf_py_release(&arrays[i]);
    PyMem_Free((void *)names);
    PyMem_Free(images);
    PyMem_Free(arrays);
    return ready ? pxf_py_wrap(&pxf_py_pipeline_kind, pipeline, NULL, false) : pxf_py_raise(&error);
}

static PyObject *load(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *path;
    if (!PyArg_ParseTuple(args, "y", &path))
        return NULL;
    pxf_pipeline *pipeline;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_pipeline_load(path, NULL, &pipeline, &error));
    if (status != PXF_OK)
        return pxf_py_raise(&error);
    PyObject *capsule = pxf_py_wrap(&pxf_py_pipeline_kind, pipeline, NULL, false);
    return capsule ? Py_BuildValue("(Ny)", capsule, pxf_pipeline_text(pipeline)) : NULL;
}

static PyObject *list_parameters(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    PyObject *list = pipeline ? PyList_New(0) : NULL;
    const pxf_parameter_info *parameter;
    for (size_t i = 0; list && (parameter = pxf_pipeline_parameter_at(pipeline, i)); i++)
        pxf_py_append(&list, Py_BuildValue("(sN)", parameter->name, PyBool_FromLong(parameter->is_image)));
    return list;
}

static bool add_references(void *context, const pxf_tree_node *node) {
    PyObject **list = (PyObject **)context;
    if (node->parameter || (!node->path && node->kind != PXF_TREE_IMAGE))
        return node->kind == PXF_TREE_NUMBERS || pxf_tree_visit_children(node, add_references, context);
    const pxf_text_span word = node->value;
    pxf_py_append(list, Py_BuildValue("(iiy)", word.offset, word.offset + word.length, node->path));
    return *list != NULL;
}

/* The start, the end, and the path or None, of each word that names a file or an array. */
static PyObject *list_references(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    PyObject *list = pipeline ? PyList_New(0) : NULL;
    if (list)
        pxf_tree_visit_stages(pipeline, add_references, (void *)&list);
    return list;
}

static bool lacks_thumbnail(void *context, const pxf_tree_node *node) {
    return strcmp(node->op->name, "thumbnail") != 0 && pxf_tree_visit_children(node, lacks_thumbnail, context);
}

/* Whether a file is converted to sRGB as it is read for this pipeline. */
static PyObject *wants_srgb(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_pipeline *pipeline = pxf_py_unwrap(&pxf_py_pipeline_kind, capsule);
    return pipeline ? PyBool_FromLong(!pxf_tree_visit_stages(pipeline, lacks_thumbnail, NULL)) : NULL;
}

/* Each stage's name, with those of its arguments that no parameter may stand for. One that repeats has no name. */
static PyObject *list_fixed_arguments(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    PyObject *list = PyList_New(0);
    const pxf_op_info *op;
    const pxf_arg_info *arg;
    for (size_t i = 0; list && (op = pxf_op_at(i)); i++) {
        PyObject *names = PyList_New(0);
        for (size_t j = 0; names && (arg = pxf_op_arg_at(op, j)); j++)
            if (arg->kind == PXF_ARG_CHOICE || arg->kind == PXF_ARG_PICTURE || arg->sets_channels)
                pxf_py_append(&names, PyUnicode_FromString(arg->repeats ? "" : arg->name));
        pxf_py_append(&list, Py_BuildValue("(sN)", op->name, names));
    }
    return list;
}

PyMethodDef pxf_py_pipeline_functions[] = {{"parse", parse, METH_VARARGS, NULL},
                                           {"load", load, METH_VARARGS, NULL},
                                           {"list_parameters", list_parameters, METH_O, NULL},
                                           {"wants_srgb", wants_srgb, METH_O, NULL},
                                           {"list_references", list_references, METH_O, NULL},
                                           {"list_fixed_arguments", list_fixed_arguments, METH_NOARGS, NULL},
                                           {0}};
