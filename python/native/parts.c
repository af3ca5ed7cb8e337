/* A pipeline's steps, for an image that is in parts. A box is (x, y, width, height, z, depth). */
#include "meanings.h"

#include <stdlib.h>

typedef struct planned {
    pxf_program *program;
    const pxf_plan *plan;
    pxf_steps *steps;
} planned;

static void destroy_planned(void *object) {
    planned *self = object;
    pxf_steps_destroy(self->steps);
    pxf_program_destroy(self->program);
    free(self);
}

static const pxf_py_kind steps_kind = {"pixfuse.steps", destroy_planned};

int pxf_py_to_steps(PyObject *capsule, void *steps) {
    const planned *self = pxf_py_unwrap(&steps_kind, capsule);
    if (self)
        *(const pxf_steps **)steps = self->steps;
    return self != NULL;
}

typedef struct box {
    pxf_region region;
    pxf_slab slab;
} box;

static int to_box(PyObject *tuple, void *found) {
    long long x, y, width, height, z, depth;
    if (!PyArg_ParseTuple(tuple, "LLLLLL", &x, &y, &width, &height, &z, &depth))
        return 0;
    *(box *)found = (box){{x, y, width, height}, {z, depth}};
    return 1;
}

static PyObject *box_tuple(box part) {
    return Py_BuildValue("(LLLLLL)", (long long)part.region.x, (long long)part.region.y, (long long)part.region.width,
                         (long long)part.region.height, (long long)part.slab.z, (long long)part.slab.depth);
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

static bool bind_steps(planned *self, const pxf_shape *input, PyObject *meaning, int64_t depth) {
    pxf_py_meaning held = {0};
    pxf_error error;
    pxf_status status = PXF_ERROR_ARGUMENT;
    if (pxf_py_acquire_meaning(meaning, NULL, &held) && pxf_py_set_depth(&held, depth))
        PXF_WITHOUT_GIL(status = pxf_program_bind(self->program, input, held.meaning, &self->plan, &error));
    pxf_py_release_meaning(&held);
    return (status == PXF_OK && pxf_steps_create(self->plan, &self->steps, &error) == PXF_OK) || pxf_py_raise(&error);
}

/* The caller keeps the pipeline alive as long as it uses the steps. */
static PyObject *create_steps(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *device_capsule, *pipeline_capsule, *meaning, *values, *meanings;
    pxf_shape input;
    long long depth;
    if (!PyArg_ParseTuple(args, "OOO&OO!LO!", &device_capsule, &pipeline_capsule, pxf_py_to_shape, &input, &meaning,
                          &PyDict_Type, &values, &depth, &PyTuple_Type, &meanings))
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
    else if (set_parameters(self->program, values) && pxf_py_set_meanings(self->program, meanings) &&
             bind_steps(self, &input, meaning, depth))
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
    if (!pxf_py_to_steps(capsule, (void *)&steps))
        return NULL;
    PyObject *list = PyList_New(0);
    const pxf_step_info *step;
    for (size_t i = 0; list && (step = pxf_step_at(steps, i)); i++)
        pxf_py_append(&list,
                      Py_BuildValue("(NiinNnNNN)", pxf_py_text(step->stages), (int)step->dependence, step->sweeps,
                                    (Py_ssize_t)step->tally_length, PyBool_FromLong(step->spans_slices),
                                    (Py_ssize_t)step->total_bytes, image_tuple(&step->source), image_tuple(&step->side),
                                    image_tuple(&step->target)));
    return list;
}

static PyObject *result_depth(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const planned *self = pxf_py_unwrap(&steps_kind, capsule);
    return self ? PyLong_FromLongLong(pxf_plan_output_meaning(self->plan)->depth) : NULL;
}

static PyObject *result_meaning(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const planned *self = pxf_py_unwrap(&steps_kind, capsule);
    return self ? pxf_py_meaning_tuple(pxf_plan_output_meaning(self->plan)) : NULL;
}

static PyObject *step_regions(PyObject *module, PyObject *args) {
    (void)module;
    const pxf_steps *steps;
    Py_ssize_t step;
    box wanted, read, written;
    pxf_error error;
    if (!PyArg_ParseTuple(args, "O&nO&", pxf_py_to_steps, &steps, &step, to_box, &wanted))
        return NULL;
    if (pxf_step_regions(steps, (size_t)step, &wanted.region, &read.region, &written.region, &error) != PXF_OK ||
        pxf_step_slabs(steps, (size_t)step, &wanted.slab, &read.slab, &written.slab, &error) != PXF_OK)
        return pxf_py_raise(&error);
    return Py_BuildValue("(NN)", box_tuple(read), box_tuple(written));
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
    box wanted;
    PyObject *source, *side, *target, *result = NULL;
    Py_buffer tally;
    if (!PyArg_ParseTuple(args, "O&nO&OOy*O", pxf_py_to_steps, &steps, &step, to_box, &wanted, &source, &side, &tally,
                          &target))
        return NULL;
    pxf_py_array from = {0}, beside = {0}, to = {0};
    if (fits_step(&tally, steps, step) && pxf_py_acquire(source, false, &from) &&
        (side == Py_None || pxf_py_acquire(side, false, &beside)) && pxf_py_acquire(target, true, &to)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_step_run_slab(steps, (size_t)step, &wanted.region, &wanted.slab, &from.image,
                                                   &beside.image, tally.buf, &to.image, &error));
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
    if (!PyArg_ParseTuple(args, "O&niOw*", pxf_py_to_steps, &steps, &step, &sweep, &source, &tally))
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
    if (!PyArg_ParseTuple(args, "O&nw*y*", pxf_py_to_steps, &steps, &step, &tally, &other))
        return NULL;
    PyObject *result = NULL;
    pxf_error error;
    if (fits_step(&tally, steps, step) && fits_step(&other, steps, step))
        result = pxf_py_none_or_raise(pxf_step_merge(steps, (size_t)step, tally.buf, other.buf, &error), &error);
    PyBuffer_Release(&tally);
    PyBuffer_Release(&other);
    return result;
}

static bool holds_totals(const Py_buffer *totals, const pxf_steps *steps, Py_ssize_t step, const pxf_shape *slab) {
    const pxf_step_info *info = pxf_step_at(steps, (size_t)step);
    const bool holds = info && (double)totals->len >= (double)slab->width * (double)slab->height * slab->channels *
                                                          (double)info->total_bytes;
    if (!holds)
        PyErr_SetString(PyExc_ValueError, "the totals are too few for the slab");
    return holds;
}

static PyObject *accumulate_step(PyObject *Py_UNUSED(module), PyObject *args) {
    const pxf_steps *steps;
    Py_ssize_t step;
    long long z;
    PyObject *source, *target, *result = NULL;
    Py_buffer totals;
    if (!PyArg_ParseTuple(args, "O&nOLw*O", pxf_py_to_steps, &steps, &step, &source, &z, &totals, &target))
        return NULL;
    pxf_py_array slab = {0}, to = {0};
    if (pxf_py_acquire(source, false, &slab) && holds_totals(&totals, steps, step, &slab.image.shape) &&
        (target == Py_None || pxf_py_acquire(target, true, &to))) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status =
                            pxf_step_accumulate(steps, (size_t)step, &slab.image, z, totals.buf, &to.image, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    pxf_py_release(&slab);
    pxf_py_release(&to);
    PyBuffer_Release(&totals);
    return result;
}

PyMethodDef pxf_py_part_functions[] = {{"create_steps", create_steps, METH_VARARGS, NULL},
                                       {"list_steps", list_steps, METH_O, NULL},
                                       {"result_depth", result_depth, METH_O, NULL},
                                       {"result_meaning", result_meaning, METH_O, NULL},
                                       {"accumulate_step", accumulate_step, METH_VARARGS, NULL},
                                       {"step_regions", step_regions, METH_VARARGS, NULL},
                                       {"run_step", run_step, METH_VARARGS, NULL},
                                       {"gather_step", gather_step, METH_VARARGS, NULL},
                                       {"merge_tallies", merge_tallies, METH_VARARGS, NULL},
                                       {0}};
