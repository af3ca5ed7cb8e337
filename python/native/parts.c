/* A pipeline's steps, for an image that is in parts. A region is (x, y, width, height). */
#include "meanings.h"

#include <stdlib.h>

typedef struct planned {
    pxf_program *program;
    pxf_steps *steps;
} planned;

static void destroy_planned(void *object) {
    planned *self = object;
    pxf_steps_destroy(self->steps);
    pxf_program_destroy(self->program);
    free(self);
}

static const pxf_py_kind steps_kind = {"pixfuse.steps", destroy_planned};

static int to_steps(PyObject *capsule, void *steps) {
    const planned *self = pxf_py_unwrap(&steps_kind, capsule);
    if (self)
        *(const pxf_steps **)steps = self->steps;
    return self != NULL;
}

static int to_region(PyObject *tuple, void *region) {
    long long x, y, width, height;
    if (!PyArg_ParseTuple(tuple, "LLLL", &x, &y, &width, &height))
        return 0;
    *(pxf_region *)region = (pxf_region){x, y, width, height};
    return 1;
}

static PyObject *region_tuple(pxf_region region) {
    return Py_BuildValue("(LLLL)", (long long)region.x, (long long)region.y, (long long)region.width,
                         (long long)region.height);
}

/* Each value is a float, or the shape of an image. The program never runs, so it never reads their samples. */
static bool set_parameters(pxf_program *program, PyObject *values) {
    static double sample;
    PyObject *key, *value;
    for (Py_ssize_t position = 0; PyDict_Next(values, &position, &key, &value);) {
        const char *name = PyUnicode_AsUTF8AndSize(key, NULL);
        pxf_image image = {.data = &sample};
        pxf_error error;
        if (!name || (!PyFloat_Check(value) && !pxf_py_to_shape(value, &image.shape)))
            return false;
        if ((PyFloat_Check(value) ? pxf_program_set_number(program, name, PyFloat_AsDouble(value), &error)
                                  : pxf_program_set_image(program, name, &image, &error)) != PXF_OK)
            return pxf_py_raise(&error);
    }
    return true;
}

static bool bind_steps(planned *self, const pxf_shape *input, PyObject *meaning) {
    pxf_py_meaning held = {0};
    const pxf_plan *plan;
    pxf_error error;
    pxf_status status = PXF_ERROR_ARGUMENT;
    if (pxf_py_acquire_meaning(meaning, NULL, &held))
        PXF_WITHOUT_GIL(status = pxf_program_bind(self->program, input, held.meaning, &plan, &error));
    pxf_py_release_meaning(&held);
    return (status == PXF_OK && pxf_steps_create(plan, &self->steps, &error) == PXF_OK) || pxf_py_raise(&error);
}

/* The caller keeps the pipeline alive as long as it uses the steps. */
static PyObject *create_steps(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *device_capsule, *pipeline_capsule, *meaning, *values;
    pxf_shape input;
    if (!PyArg_ParseTuple(args, "OOO&OO!", &device_capsule, &pipeline_capsule, pxf_py_to_shape, &input, &meaning,
                          &PyDict_Type, &values))
        return NULL;
    pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, device_capsule);
    const pxf_pipeline *pipeline = device ? pxf_py_unwrap(&pxf_py_pipeline_kind, pipeline_capsule) : NULL;
    if (!pipeline)
        return NULL;
    planned *self = calloc(1, sizeof *self);
    PyObject *capsule = self ? pxf_py_wrap(&steps_kind, self, device_capsule, false) : PyErr_NoMemory();
    if (!self || !capsule)
        return NULL;
    pxf_error error;
    if (pxf_program_create(device, pipeline, &self->program, &error) != PXF_OK)
        pxf_py_raise(&error);
    else if (set_parameters(self->program, values) && bind_steps(self, &input, meaning))
        return capsule;
    Py_DECREF(capsule);
    return NULL;
}

/* (number, shape, a view of its contents or None), or None. */
static PyObject *image_tuple(const pxf_step_image *image) {
    if (image->number < 0)
        return Py_NewRef(Py_None);
    PyObject *contents =
        image->contents
            ? PyMemoryView_FromMemory((char *)image->contents, (Py_ssize_t)pxf_shape_bytes(&image->shape), PyBUF_READ)
            : Py_NewRef(Py_None);
    return Py_BuildValue("(iNN)", image->number, pxf_py_shape_tuple(&image->shape), contents);
}

static PyObject *list_steps(PyObject *module, PyObject *capsule) {
    (void)module;
    const pxf_steps *steps;
    if (!to_steps(capsule, (void *)&steps))
        return NULL;
    PyObject *list = PyList_New(0);
    const pxf_step_info *step;
    for (size_t i = 0; list && (step = pxf_step_at(steps, i)); i++)
        pxf_py_append(&list, Py_BuildValue("(NiinNNN)", pxf_py_text(step->stages), (int)step->dependence, step->sweeps,
                                           (Py_ssize_t)step->tally_length, image_tuple(&step->source),
                                           image_tuple(&step->side), image_tuple(&step->target)));
    return list;
}

static PyObject *step_regions(PyObject *module, PyObject *args) {
    (void)module;
    const pxf_steps *steps;
    Py_ssize_t step;
    pxf_region wanted, read, written;
    pxf_error error;
    if (!PyArg_ParseTuple(args, "O&nO&", to_steps, &steps, &step, to_region, &wanted))
        return NULL;
    if (pxf_step_regions(steps, (size_t)step, &wanted, &read, &written, &error) != PXF_OK)
        return pxf_py_raise(&error);
    return Py_BuildValue("(NN)", region_tuple(read), region_tuple(written));
}

static bool fits_step(const Py_buffer *tally, const pxf_steps *steps, Py_ssize_t step) {
    const pxf_step_info *info = pxf_step_at(steps, (size_t)step);
    const bool fits = info && (size_t)tally->len == info->tally_length * sizeof(int64_t);
    if (!fits)
        PyErr_SetString(PyExc_ValueError, "the tally is not of the step's length");
    return fits;
}

static PyObject *run_step(PyObject *module, PyObject *args) {
    (void)module;
    const pxf_steps *steps;
    Py_ssize_t step;
    pxf_region wanted;
    PyObject *source, *side, *target, *result = NULL;
    Py_buffer tally;
    if (!PyArg_ParseTuple(args, "O&nO&OOy*O", to_steps, &steps, &step, to_region, &wanted, &source, &side, &tally,
                          &target))
        return NULL;
    pxf_py_array from = {0}, beside = {0}, to = {0};
    if (fits_step(&tally, steps, step) && pxf_py_acquire(source, false, &from) &&
        (side == Py_None || pxf_py_acquire(side, false, &beside)) && pxf_py_acquire(target, true, &to)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_step_run(steps, (size_t)step, &wanted, &from.image, &beside.image, tally.buf,
                                              &to.image, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&from);
    pxf_py_release(&beside);
    pxf_py_release(&to);
    PyBuffer_Release(&tally);
    return result;
}

static PyObject *gather_step(PyObject *module, PyObject *args) {
    (void)module;
    const pxf_steps *steps;
    Py_ssize_t step;
    int sweep;
    PyObject *source, *result = NULL;
    Py_buffer tally;
    if (!PyArg_ParseTuple(args, "O&niOw*", to_steps, &steps, &step, &sweep, &source, &tally))
        return NULL;
    pxf_py_array part = {0};
    if (fits_step(&tally, steps, step) && pxf_py_acquire(source, false, &part)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_step_gather(steps, (size_t)step, sweep, &part.image, tally.buf, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&part);
    PyBuffer_Release(&tally);
    return result;
}

static PyObject *merge_tallies(PyObject *module, PyObject *args) {
    (void)module;
    const pxf_steps *steps;
    Py_ssize_t step;
    Py_buffer tally, other;
    if (!PyArg_ParseTuple(args, "O&nw*y*", to_steps, &steps, &step, &tally, &other))
        return NULL;
    PyObject *result = NULL;
    pxf_error error;
    if (fits_step(&tally, steps, step) && fits_step(&other, steps, step))
        result = pxf_py_none_or_raise(pxf_step_merge(steps, (size_t)step, tally.buf, other.buf, &error), &error);
    PyBuffer_Release(&tally);
    PyBuffer_Release(&other);
    return result;
}

PyMethodDef pxf_py_part_functions[] = {{"create_steps", create_steps, METH_VARARGS, NULL},
                                       {"list_steps", list_steps, METH_O, NULL},
                                       {"step_regions", step_regions, METH_VARARGS, NULL},
                                       {"run_step", run_step, METH_VARARGS, NULL},
                                       {"gather_step", gather_step, METH_VARARGS, NULL},
                                       {"merge_tallies", merge_tallies, METH_VARARGS, NULL},
                                       {0}};
