/* Memory on a CUDA device or the CPU that is pixfuse's own, and lending it through DLPack. */
#include "module.h"

#include <stdlib.h>

#include "dlpack.h"

enum {
    /* Memory is allocated as an image with such rows, since one row could not hold it all. */
    ROW_BYTES = 4096,
    MOST_BYTES_IN_A_COPY = 1 << 30,
    MAX_RANK = 4
};

typedef struct held_memory {
    pxf_device *device;
    pxf_image image;
} held_memory;

static void free_memory(void *object) {
    held_memory *held = object;
    pxf_device_synchronize(held->device, NULL, NULL);
    pxf_image_free(held->device, &held->image);
    free(held);
}

static const pxf_py_kind memory_kind = {"pixfuse.memory", free_memory};

static PyObject *allocate(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule;
    long long bytes;
    pxf_device *device =
        PyArg_ParseTuple(args, "OL", &capsule, &bytes) ? pxf_py_unwrap(&pxf_py_device_kind, capsule) : NULL;
    if (!device)
        return NULL;
    held_memory *held = malloc(sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    held->device = device;
    const pxf_shape rows = pxf_shape_of(ROW_BYTES, bytes / ROW_BYTES + 1, 1, PXF_U8);
    pxf_error error;
    pxf_status status;
    PXF_WITHOUT_GIL(status = pxf_image_alloc(device, &rows, &held->image, &error));
    if (status == PXF_OK)
        return pxf_py_wrap(&memory_kind, held, capsule, false);
    free(held);
    return pxf_py_raise(&error);
}

static pxf_status copy_out(const held_memory *held, int64_t offset, const Py_buffer *target, pxf_error *error) {
    pxf_status status = PXF_OK;
    for (int64_t done = 0; status == PXF_OK && done < target->len; done += MOST_BYTES_IN_A_COPY) {
        const int64_t left = target->len - done;
        const pxf_shape row = pxf_shape_of(left < MOST_BYTES_IN_A_COPY ? left : MOST_BYTES_IN_A_COPY, 1, 1, PXF_U8);
        const pxf_image to = pxf_image_wrap(&row, (char *)target->buf + done);
        pxf_image from = pxf_image_wrap(&row, (char *)held->image.data + offset + done);
        from.memory = held->image.memory;
        status = pxf_image_copy(held->device, &from, &to, error);
    }
    return status;
}

/* Fills a gapless host array with the bytes from an offset on. */
static PyObject *download(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *capsule, *result = NULL;
    long long offset;
    Py_buffer target;
    if (!PyArg_ParseTuple(args, "OLw*", &capsule, &offset, &target))
        return NULL;
    const held_memory *held = pxf_py_unwrap(&memory_kind, capsule);
    if (held) {
        pxf_error error;
        pxf_status status;
        PXF_WITHOUT_GIL(status = copy_out(held, offset, &target, &error));
        result = pxf_py_none_or_raise(status, &error);
    }
    PyBuffer_Release(&target);
    return result;
}

typedef struct loan {
    dlpack_managed managed;
    int64_t lengths[MAX_RANK], steps[MAX_RANK];
} loan;

/* A borrower may call this on any thread, and after Python has ended. */
static void end_loan(dlpack_managed *managed) {
    if (Py_IsInitialized()) {
        const PyGILState_STATE state = PyGILState_Ensure();
        Py_DecRef(managed->manager);
        PyGILState_Release(state);
    }
    free(managed);
}

/* A borrower renames the capsule, and ends the loan itself. */
static void drop_capsule(PyObject *capsule) {
    if (PyCapsule_IsValid(capsule, "dltensor"))
        end_loan(PyCapsule_GetPointer(capsule, "dltensor"));
}

/* Takes the memory, the CUDA device or -1, the offset, the type, and the lengths one by one. The array is gapless. */
static PyObject *lend(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *owner;
    int gpu, type;
    long long offset, lengths[MAX_RANK] = {0};
    const held_memory *held = PyArg_ParseTuple(args, "OiLiL|LLL", &owner, &gpu, &offset, &type, &lengths[0],
                                               &lengths[1], &lengths[2], &lengths[3])
                                  ? pxf_py_unwrap(&memory_kind, owner)
                                  : NULL;
    if (!held)
        return NULL;
    loan *made = malloc(sizeof *made);
    if (!made)
        return PyErr_NoMemory();
    int32_t rank = 0;
    while (rank < MAX_RANK && lengths[rank])
        rank++;
    int64_t step = 1;
    for (int32_t i = rank - 1; i >= 0; step *= lengths[i--]) {
        made->lengths[i] = lengths[i];
        made->steps[i] = step;
    }
    const dlpack_tensor tensor = {.data = (char *)held->image.data + offset,
                                  .device_type = gpu < 0 ? DLPACK_HOST : DLPACK_CUDA,
                                  .device_number = gpu < 0 ? 0 : gpu,
                                  .rank = rank,
                                  .type_code = dlpack_code_of((pxf_type)type),
                                  .bits = (uint8_t)(8 * pxf_type_size((pxf_type)type)),
                                  .lanes = 1,
                                  .lengths = made->lengths,
                                  .steps = made->steps};
    made->managed = (dlpack_managed){tensor, Py_NewRef(owner), end_loan};
    PyObject *capsule = PyCapsule_New(made, "dltensor", drop_capsule);
    if (!capsule)
        end_loan(&made->managed);
    return capsule;
}

PyMethodDef pxf_py_memory_functions[] = {{"allocate", allocate, METH_VARARGS, NULL},
                                         {"download", download, METH_VARARGS, NULL},
                                         {"lend", lend, METH_VARARGS, NULL},
                                         {0}};
