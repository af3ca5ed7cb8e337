#define PY_SSIZE_T_CLEAN
#include "meanings.h"

#include <string.h>

enum {
    PALETTE_ENTRY_BYTES = 4 * sizeof(uint16_t)
};

static bool acquire_axis(PyObject *tuple, pxf_axis *axis) {
    int name;
    long long length;
    PyObject *labels;
    if (!PyArg_ParseTuple(tuple, "CLdzO", &name, &length, &axis->spacing, &axis->unit, &labels))
        return false;
    axis->name = (char)name;
    axis->length = length;
    if (labels == Py_None)
        return true;
    const char **texts = (const char **)PyMem_Calloc((size_t)length, sizeof *texts);
    axis->labels = texts;
    if (!texts)
        PyErr_NoMemory();
    for (Py_ssize_t i = 0; texts && i < length; i++) {
        PyObject *label = PyTuple_GetItem(labels, i);
        if (!label || !PyArg_Parse(label, "s", &texts[i]))
            return false;
    }
    return texts != NULL;
}

bool pxf_py_acquire_meaning(PyObject *tuple, PyObject *axes, pxf_py_meaning *held) {
    if (tuple == Py_None)
        return true;
    pxf_error error;
    if (pxf_meaning_create(&held->meaning, &error) != PXF_OK)
        return pxf_py_raise(&error) != NULL;
    pxf_meaning *meaning = held->meaning;
    int bands, classes;
    const char *palette;
    Py_ssize_t palette_bytes;
    PyObject *nodata, *ground;
    double *t = meaning->ground.transform;
    if (!PyArg_ParseTuple(tuple, "ppdz#OiO", &bands, &classes, &meaning->white, &palette, &palette_bytes, &nodata,
                          &meaning->mask_channels, &ground) ||
        (nodata != Py_None && !PyArg_Parse(nodata, "d", &meaning->nodata)) ||
        (ground != Py_None &&
         !PyArg_ParseTuple(ground, "ddddddi", t, t + 1, t + 2, t + 3, t + 4, t + 5, &meaning->ground.system)))
        return false;
    meaning->has_nodata = nodata != Py_None;
    meaning->bands = bands;
    meaning->classes = classes;
    meaning->palette = (const void *)palette;
    meaning->palette_size = (int32_t)(palette_bytes / PALETTE_ENTRY_BYTES);
    meaning->axes = held->axes;
    for (; axes && meaning->axis_count < PyTuple_Size(axes) && meaning->axis_count < PXF_PY_MOST_AXES;
         meaning->axis_count++)
        if (!acquire_axis(PyTuple_GetItem(axes, meaning->axis_count), &held->axes[meaning->axis_count]))
            return false;
    return true;
}

bool pxf_py_set_depth(pxf_py_meaning *held, int64_t depth) {
    pxf_error error;
    if (depth && !held->meaning && pxf_meaning_create(&held->meaning, &error) != PXF_OK)
        return pxf_py_raise(&error) != NULL;
    if (held->meaning)
        held->meaning->depth = depth;
    return true;
}

void pxf_py_release_meaning(pxf_py_meaning *held) {
    for (int i = 0; i < PXF_PY_MOST_AXES; i++)
        PyMem_Free((void *)held->axes[i].labels);
    pxf_meaning_destroy(held->meaning);
}

bool pxf_py_set_meanings(pxf_program *program, PyObject *pairs) {
    bool done = true;
    for (Py_ssize_t i = 0; done && i < PyTuple_Size(pairs); i++) {
        const char *name;
        PyObject *fields;
        pxf_py_meaning held = {0};
        pxf_error error;
        done = PyArg_ParseTuple(PyTuple_GetItem(pairs, i), "sO", &name, &fields) &&
               pxf_py_acquire_meaning(fields, NULL, &held) &&
               (pxf_program_set_meaning(program, name, held.meaning, &error) == PXF_OK || pxf_py_raise(&error));
        pxf_py_release_meaning(&held);
    }
    return done;
}

static PyObject *ground_tuple(const pxf_ground *ground) {
    const double *t = ground->transform;
    return t[0] * t[4] == t[1] * t[3] ? Py_NewRef(Py_None)
                                      : Py_BuildValue("(ddddddi)", t[0], t[1], t[2], t[3], t[4], t[5], ground->system);
}

PyObject *pxf_py_meaning_tuple(const pxf_meaning *meaning) {
    return Py_BuildValue("(NNdy#NiN)", PyBool_FromLong(meaning->bands), PyBool_FromLong(meaning->classes),
                         meaning->white, meaning->palette, (Py_ssize_t)meaning->palette_size * PALETTE_ENTRY_BYTES,
                         meaning->has_nodata ? PyFloat_FromDouble(meaning->nodata) : Py_NewRef(Py_None),
                         meaning->mask_channels, ground_tuple(&meaning->ground));
}

PyObject *pxf_py_text(const char *text) {
    return text ? PyUnicode_DecodeUTF8(text, (Py_ssize_t)strlen(text), "replace") : Py_NewRef(Py_None);
}

static PyObject *labels_list(const pxf_axis *axis) {
    PyObject *list = axis->labels ? PyList_New(0) : Py_NewRef(Py_None);
    for (int64_t i = 0; list && axis->labels && i < axis->length; i++)
        pxf_py_append(&list, pxf_py_text(axis->labels[i]));
    return list;
}

PyObject *pxf_py_axes_list(const pxf_meaning *meaning) {
    PyObject *list = PyList_New(0);
    for (int32_t i = 0; list && i < meaning->axis_count; i++) {
        const pxf_axis *axis = &meaning->axes[i];
        pxf_py_append(&list, Py_BuildValue("(CLdNN)", axis->name, (long long)axis->length, axis->spacing,
                                           pxf_py_text(axis->unit), labels_list(axis)));
    }
    return list;
}
