/* Plans, workspaces and runs. */
#include "meanings.h"

static void destroy_plan(void *plan) {
    pxf_plan_destroy(plan);
}

static void destroy_workspace(void *workspace) {
    pxf_workspace_destroy(workspace);
}

static const pxf_py_kind plan_kind = {"pixfuse.plan", destroy_plan};
static const pxf_py_kind workspace_kind = {"pixfuse.workspace", destroy_workspace};

static long long reach(const pxf_plan *plan, pxf_plan_property one_side, pxf_plan_property other_side) {
    const int64_t one = pxf_plan_get(plan, one_side), other = pxf_plan_get(plan, other_side);
    return one > other ? one : other;
}

static PyObject *create_plan(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *device_capsule, *pipeline_capsule, *fields;
    pxf_shape input;
    if (!PyArg_ParseTuple(args, "OOO&O", &device_capsule, &pipeline_capsule, pxf_py_to_shape, &input, &fields))
        return NULL;
    pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, device_capsule);
    const pxf_pipeline *pipeline = device ? pxf_py_unwrap(&pxf_py_pipeline_kind, pipeline_capsule) : NULL;
    pxf_py_meaning held = {0};
    if (!pipeline || !pxf_py_acquire_meaning(fields, NULL, &held)) {
        pxf_py_release_meaning(&held);
        return NULL;
    }
    pxf_plan *plan;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_plan_create_with(device, pipeline, &input, held.meaning, &plan, &error));
    pxf_py_release_meaning(&held);
    PyObject *capsule = status == PXF_OK ? pxf_py_wrap(&plan_kind, plan, device_capsule, false) : pxf_py_raise(&error);
    if (!capsule)
        return NULL;
    const pxf_shape output = pxf_plan_output_shape(plan);
    return Py_BuildValue(
        "(NNNL(LL))", capsule, pxf_py_shape_tuple(&output), pxf_py_meaning_tuple(pxf_plan_output_meaning(plan)),
        (long long)pxf_plan_get(plan, PXF_PLAN_SCRATCH_BYTES), reach(plan, PXF_PLAN_HALO_TOP, PXF_PLAN_HALO_BOTTOM),
        reach(plan, PXF_PLAN_HALO_LEFT, PXF_PLAN_HALO_RIGHT));
}

static PyObject *create_workspace(PyObject *module, PyObject *plan_capsule) {
    (void)module;
    const pxf_plan *plan = pxf_py_unwrap(&plan_kind, plan_capsule);
    if (!plan)
        return NULL;
    pxf_workspace *workspace;
    pxf_error error;
    if (pxf_workspace_create(plan, &workspace, &error) != PXF_OK)
        return pxf_py_raise(&error);
    return pxf_py_wrap(&workspace_kind, workspace, plan_capsule, false);
}

static PyObject *run(PyObject *module, PyObject *args) {
    (void)module;
    PyObject *capsule, *source, *target, *result = NULL;
    unsigned long long stream;
    if (!PyArg_ParseTuple(args, "OOOK", &capsule, &source, &target, &stream))
        return NULL;
    pxf_workspace *workspace = pxf_py_unwrap(&workspace_kind, capsule);
    pxf_py_array input = {0}, output = {0};
    if (workspace && pxf_py_acquire(source, false, &input) && pxf_py_acquire(target, true, &output)) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = pxf_run(workspace, &input.image, &output.image, (void *)(uintptr_t)stream, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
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

static PyObject *get_values(PyObject *module, PyObject *capsule) {
    (void)module;
    pxf_workspace *workspace = pxf_py_unwrap(&workspace_kind, capsule);
    if (!workspace)
        return NULL;
    const pxf_reported_value *values;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_workspace_get_values(workspace, &values, &error));
    return status == PXF_OK ? pxf_py_values_list(values) : pxf_py_raise(&error);
}

PyMethodDef pxf_py_plan_functions[] = {{"create_plan", create_plan, METH_VARARGS, NULL},
                                       {"create_workspace", create_workspace, METH_O, NULL},
                                       {"run", run, METH_VARARGS, NULL},
                                       {"get_values", get_values, METH_O, NULL},
                                       {0}};
