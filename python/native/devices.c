/* Listing and opening devices. */
#include "module.h"

#include <string.h>

static void close_device(void *device) {
    pxf_device_close(device);
}

const pxf_py_kind pxf_py_device_kind = {"pixfuse.device", close_device};

static PyObject *open_device(PyObject *Py_UNUSED(module), PyObject *args) {
    const char *name;
    int threads;
    if (!PyArg_ParseTuple(args, "si;the device must be a name, such as 'cpu' or 'cuda:0'", &name, &threads))
        return NULL;
    if (strcmp(name, "cpu") != 0 && !pxf_py_start_drivers())
        return NULL;
    pxf_device *device;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_device_open(name, threads, &device, &error));
    if (status != PXF_OK)
        return pxf_py_raise(&error);
    return pxf_py_wrap(&pxf_py_device_kind, device, NULL, strcmp(pxf_device_get_info(device)->name, "cpu") != 0);
}

static PyObject *name_of(PyObject *Py_UNUSED(module), PyObject *capsule) {
    const pxf_device *device = pxf_py_unwrap(&pxf_py_device_kind, capsule);
    return device ? PyUnicode_FromString(pxf_device_get_info(device)->name) : NULL;
}

static PyObject *synchronize(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    unsigned long long stream;
    pxf_device *device =
        PyArg_ParseTuple(args, "OK", &capsule, &stream) ? pxf_py_unwrap(&pxf_py_device_kind, capsule) : NULL;
    if (!device)
        return NULL;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_device_synchronize(device, (void *)(uintptr_t)stream, &error));
    return pxf_py_none_or_raise(status, &error);
}

static PyObject *list_devices(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    if (!pxf_py_start_drivers())
        return NULL;
    pxf_device_list *devices;
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_device_list_create(&devices, &error));
    if (status != PXF_OK)
        return pxf_py_raise(&error);
    PyObject *list = PyList_New(0);
    const pxf_device_info *info;
    for (size_t i = 0; list && (info = pxf_device_list_at(devices, i)); i++)
        pxf_py_append(&list,
                      Py_BuildValue("(sssNiLz)", info->name, info->model, info->detail, PyBool_FromLong(info->is_gpu),
                                    info->compute_units, (long long)info->memory_bytes, info->problem));
    pxf_device_list_destroy(devices);
    return list;
}

/* The processors that may be used and the bytes that are free. Unlike list_devices, it starts no GPU driver. */
static PyObject *host_resources(PyObject *Py_UNUSED(module), PyObject *Py_UNUSED(args)) {
    pxf_device *cpu;
    pxf_error error;
    if (pxf_device_open("cpu", 0, &cpu, &error) != PXF_OK)
        return pxf_py_raise(&error);
    const int processors = pxf_device_get_info(cpu)->compute_units;
    pxf_device_close(cpu);
    return Py_BuildValue("(iL)", processors, (long long)pxf_available_bytes());
}

PyMethodDef pxf_py_device_functions[] = {
    {"open_device", open_device, METH_VARARGS, NULL},      {"name_of", name_of, METH_O, NULL},
    {"synchronize", synchronize, METH_VARARGS, NULL},      {"list_devices", list_devices, METH_NOARGS, NULL},
    {"host_resources", host_resources, METH_NOARGS, NULL}, {0}};
