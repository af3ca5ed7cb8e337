/* Binding and running programs. A pipeline's parameters come in their own order: the numbers as packed doubles, and the
 * images as a tuple of arrays. */
#include "meanings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct held_program {
    pxf_program *program;
    const pxf_pipeline *pipeline;
    size_t image_count;
    pxf_py_array images[]; /* acquired only during a call */
} held_program;

static void destroy_program(void *object) {
    held_program *held = object;
    pxf_program_destroy(held->program);
    free(held);
}

static const pxf_py_kind program_kind = {"pixfuse.program", destroy_program};

static PyObject *create_program(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *device_capsule, *pipeline_capsule;
    if (!PyArg_ParseTuple(args, "OO", &device_capsule, &pipeline_capsule))
        return NULL;
    pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, device_capsule);
    const pxf_pipeline *pipeline = device ? pxf_py_unwrap(&pxf_py_pipeline_kind, pipeline_capsule) : NULL;
    if (!pipeline)
        return NULL;
    size_t count = 0;
    for (size_t i = 0; pxf_pipeline_parameter_at(pipeline, i); i++)
        count += pxf_pipeline_parameter_at(pipeline, i)->is_image;
    held_program *held = calloc(1, sizeof *held + count * sizeof(pxf_py_array));
    if (!held)
        return PyErr_NoMemory();
    held->pipeline = pipeline;
    held->image_count = count;
    pxf_error error;
    if (pxf_program_create(device, pipeline, &held->program, &error) != PXF_OK) {
        free(held);
        return pxf_py_raise(&error);
    }
    return pxf_py_wrap(&program_kind, held, args, strcmp(pxf_device_get_info(device)->name, "cpu") != 0);
}

static bool set_numbers(const held_program *held, const char *packed, Py_ssize_t bytes) {
    for (size_t i = 0; bytes >= (Py_ssize_t)sizeof(double); i++) {
        const pxf_parameter_info *parameter = pxf_pipeline_parameter_at(held->pipeline, i);
        if (parameter && parameter->is_image)
            continue;
        double number;
        memcpy(&number, packed, sizeof number);
        packed += sizeof number;
        bytes -= (Py_ssize_t)sizeof number;
        pxf_error error;
        if (pxf_program_set_number(held->program, parameter ? parameter->name : NULL, number, &error) != PXF_OK) {
            error.status = PXF_ERROR_PIPELINE; /* as for any other number that does not suit its stage */
            return pxf_py_raise(&error) != NULL;
        }
    }
    return true;
}

/* Release the images whether or not this succeeds. */
static bool set_images(held_program *held, PyObject *arrays) {
    for (size_t i = 0, taken = 0; taken < held->image_count; i++) {
        const pxf_parameter_info *parameter = pxf_pipeline_parameter_at(held->pipeline, i);
        if (!parameter->is_image)
            continue;
        PyObject *triple = PyTuple_GetItem(arrays, (Py_ssize_t)taken);
        pxf_py_array *array = &held->images[taken++];
        *array = (pxf_py_array){0};
        if (!triple || !pxf_py_acquire(triple, false, array))
            return false;
        pxf_error error;
        if (pxf_program_set_image(held->program, parameter->name, &array->image, &error) != PXF_OK)
            return pxf_py_raise(&error) != NULL;
    }
    return true;
}

static void release_images(held_program *held) {
    for (size_t i = 0; i < held->image_count; i++)
        pxf_py_release(&held->images[i]);
}

static PyObject *describe_plan(const pxf_plan *plan, bool has_meaning) {
    const pxf_shape output = pxf_plan_output_shape(plan);
    has_meaning |= pxf_plan_output_meaning(plan)->has_nodata || pxf_plan_output_meaning(plan)->mask_channels;
    double m[6];
    if (!pxf_plan_output_transform(plan, m))
        m[0] = m[1] = m[2] = m[3] = m[4] = m[5] = NAN;
    return Py_BuildValue("(NNL(dddddd)L)", pxf_py_shape_tuple(&output),
                         has_meaning ? pxf_py_meaning_tuple(pxf_plan_output_meaning(plan)) : Py_NewRef(Py_None),
                         (long long)pxf_plan_get(plan, PXF_PLAN_SCRATCH_BYTES), m[0], m[1], m[2], m[3], m[4], m[5],
                         (long long)pxf_plan_output_meaning(plan)->depth);
}

static PyObject *bind(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *fields, *numbers, *images, *meanings = NULL, *result = NULL;
    pxf_shape input;
    long long depth = 0;
    if (!PyArg_ParseTuple(args, "OO&OSO|LO!", &capsule, pxf_py_to_shape, &input, &fields, &numbers, &images, &depth,
                          &PyTuple_Type, &meanings))
        return NULL;
    held_program *held = pxf_py_unwrap(&program_kind, capsule);
    if (!held || !set_numbers(held, PyBytes_AsString(numbers), PyBytes_Size(numbers)) ||
        (meanings && !pxf_py_set_meanings(held->program, meanings)))
        return NULL;
    pxf_py_meaning given = {0};
    if (set_images(held, images) && pxf_py_acquire_meaning(fields, NULL, &given) && pxf_py_set_depth(&given, depth)) {
        const pxf_plan *plan;
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_program_bind(held->program, &input, given.meaning, &plan, &error));
        result = status == PXF_OK && !PyErr_Occurred() ? describe_plan(plan, fields != Py_None) : pxf_py_raise(&error);
    }
    pxf_py_release_meaning(&given);
    release_images(held);
    return result;
}

/* An array of one volume serves them all. */
static pxf_image volume_of(const pxf_py_array *array, int64_t index) {
    pxf_image image = array->image;
    image.data = (char *)image.data + (array->volumes > 1 ? index * array->stride_volume : 0);
    return image;
}

/* The library sees one volume at a time, and so cannot check these. */
static bool check_volumes(const held_program *held, const pxf_py_array *input, const pxf_py_array *output) {
    const pxf_py_span from = pxf_py_span_of_volumes(input), to = pxf_py_span_of_volumes(output);
    const char *problem = input->volumes < 1 || output->volumes != input->volumes
                              ? "the image and the result must have as many volumes, and at least one"
                          : from.low < to.high && to.low < from.high ? "the input and the output overlap"
                                                                     : NULL;
    for (size_t i = 0; i < held->image_count; i++)
        if (held->images[i].volumes != 1 && held->images[i].volumes != input->volumes)
            problem = "an operand must have one volume, or as many as the image";
    if (problem)
        PyErr_SetString(PyExc_ValueError, problem);
    return !problem;
}

static pxf_status run_volume(const held_program *held, const pxf_py_array *input, const pxf_py_array *output,
                             int64_t index, void *stream, pxf_error *error) {
    for (size_t i = 0, taken = 0; index && taken < held->image_count; i++) {
        const pxf_parameter_info *parameter = pxf_pipeline_parameter_at(held->pipeline, i);
        if (!parameter->is_image)
            continue;
        const pxf_image operand = volume_of(&held->images[taken++], index);
        if (pxf_program_set_image(held->program, parameter->name, &operand, error) != PXF_OK)
            return error->status;
    }
    const pxf_image from = volume_of(input, index), to = volume_of(output, index);
    return pxf_program_run(held->program, &from, &to, stream, error);
}

/* Volumes go one by one, so their arrays may have any strides. `only` is one of them, or -1 for all. */
static PyObject *run_arrays(const held_program *held, const pxf_py_array *input, pxf_py_array *output, int64_t only,
                            void *stream) {
    if (input->has_depth && !output->has_depth)
        pxf_py_take_as_volumes(output);
    if (input->has_depth && !check_volumes(held, input, output))
        return NULL;
    const int64_t end = only >= 0 && only < input->volumes ? only + 1 : input->volumes;
    pxf_error error;
    pxf_status status = PXF_OK;
    PXF_WITHOUT_GIL(for (int64_t i = only < 0 ? 0 : only; status == PXF_OK && i < end; i++) status =
                        run_volume(held, input, output, i, stream, &error));
    return pxf_py_none_or_raise(status, &error);
}

/* Takes the program, the input, the output, the images, the stream and perhaps the one volume to run. A format for them
 * would slow a small call. */
static PyObject *run(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 5 && count != 6)
        return PyErr_Format(PyExc_TypeError, "run takes 5 or 6 arguments");
    const int64_t only = count == 6 ? PyLong_AsLongLong(args[5]) : -1;
    void *stream = PyLong_AsVoidPtr(args[4]);
    held_program *held = PyErr_Occurred() ? NULL : pxf_py_unwrap(&program_kind, args[0]);
    if (!held)
        return NULL;
    PyObject *result = NULL;
    pxf_py_array input = {0}, output = {0};
    if (pxf_py_acquire(args[1], false, &input) && pxf_py_acquire(args[2], true, &output) && set_images(held, args[3]))
        result = run_arrays(held, &input, &output, only, stream);
    release_images(held);
    pxf_py_release(&input);
    pxf_py_release(&output);
    return result;
}

PyObject *pxf_py_values_list(const pxf_reported_value *values) {
    PyObject *list = PyList_New(0);
    for (const pxf_reported_value *value = values; list && value; value = value->next) {
        PyObject *numbers = PyList_New(0);
        for (int64_t i = 0; numbers && i < value->images * value->channels; i++)
            pxf_py_append(&numbers, PyFloat_FromDouble(value->numbers[i]));
        pxf_py_append(&list, Py_BuildValue("(siN)", value->name, value->channels, numbers));
    }
    return list;
}

static PyObject *get_values(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const held_program *held = pxf_py_unwrap(&program_kind, capsule);
    if (!held)
        return NULL;
    const pxf_reported_value *values;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_workspace_get_values(pxf_program_workspace(held->program), &values, &error));
    return status == PXF_OK ? pxf_py_values_list(values) : pxf_py_raise(&error);
}

PyMethodDef pxf_py_program_functions[] = {{"create_program", create_program, METH_VARARGS, NULL},
                                          {"bind", bind, METH_VARARGS, NULL},
                                          {"run", (PyCFunction)(void (*)(void))run, METH_FASTCALL, NULL},
                                          {"get_values", get_values, METH_O, NULL},
                                          {0}};
