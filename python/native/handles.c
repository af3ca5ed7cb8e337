/* The library's objects as capsules. A GPU driver does not survive a fork, so in the child its objects are neither used
 * nor destroyed. */
#include "module.h"

#include <pthread.h>

typedef struct handle {
    const pxf_py_kind *kind;
    void *object;
    PyObject *parent;
    bool uses_driver;
} handle;

static bool drivers_started, drivers_inherited;

static void note_fork(void) {
    drivers_inherited = drivers_started;
}

bool pxf_py_watch_forks(void) {
    const bool watching = pthread_atfork(NULL, NULL, note_fork) == 0;
    if (!watching)
        PyErr_NoMemory();
    return watching;
}

bool pxf_py_start_drivers(void) {
    drivers_started = true;
    if (drivers_inherited)
        PyErr_SetString(pxf_py_device_error, "this process was forked after a GPU driver had started, so it can use "
                                             "only the device cpu; start it with the method 'spawn' instead");
    return !drivers_inherited;
}

static handle *handle_of(PyObject *capsule) {
    return PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
}

static void destroy_handle(PyObject *capsule) {
    handle *self = handle_of(capsule);
    /* Destroying a program waits for the runs that are still on the GPU. */
    if (!self->uses_driver)
        self->kind->destroy(self->object);
    else if (!drivers_inherited)
        PXF_WITHOUT_GIL(self->kind->destroy(self->object));
    Py_XDECREF(self->parent);
    PyMem_Free(self);
}

PyObject *pxf_py_wrap(const pxf_py_kind *kind, void *object, PyObject *parent, bool uses_driver) {
    handle *self = PyMem_Malloc(sizeof *self);
    PyObject *capsule = self ? PyCapsule_New(self, kind->name, destroy_handle) : NULL;
    if (!capsule) {
        PyMem_Free(self);
        kind->destroy(object);
        return PyErr_NoMemory();
    }
    *self = (handle){kind, object, Py_XNewRef(parent),
                     uses_driver || (parent && PyCapsule_CheckExact(parent) && handle_of(parent)->uses_driver)};
    return capsule;
}

void *pxf_py_unwrap(const pxf_py_kind *kind, PyObject *capsule) {
    const handle *self = PyCapsule_GetPointer(capsule, kind->name);
    return self && (!self->uses_driver || pxf_py_start_drivers()) ? self->object : NULL;
}
