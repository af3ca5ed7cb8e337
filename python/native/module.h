/* What the files of the extension share. It uses Python's stable ABI and pixfuse's public headers, and holds no policy:
 * the Python modules beside it choose devices, allocate results and keep programs. */
#ifndef PXF_PYTHON_MODULE_H
#define PXF_PYTHON_MODULE_H

#include <Python.h>

#include <pixfuse/pixfuse.h>

/* Python's signal handlers still run during a long call. If one raises, as that of Ctrl-C does, the call fails, and
 * pxf_py_raise leaves that exception in place. */
#define PXF_WITHOUT_GIL(statement)                                     \
    do {                                                               \
        PyThreadState *waiting_state = PyEval_SaveThread();            \
        pxf_set_interrupt_check(pxf_py_handle_signals, waiting_state); \
        statement;                                                     \
        pxf_set_interrupt_check(NULL, NULL);                           \
        PyEval_RestoreThread(waiting_state);                           \
    } while (0)

bool pxf_py_handle_signals(void *thread_state);

/* Each ends with an empty row. */
extern PyMethodDef pxf_py_array_functions[], pxf_py_batch_functions[], pxf_py_item_functions[],
    pxf_py_memory_functions[], pxf_py_device_functions[], pxf_py_file_functions[], pxf_py_job_functions[],
    pxf_py_part_functions[], pxf_py_pipeline_functions[], pxf_py_program_functions[], pxf_py_reading_functions[],
    pxf_py_measure_functions[], pxf_py_seam_functions[];

extern PyObject *pxf_py_device_error;

/* The exception that stands for the error, without raising it. */
PyObject *pxf_py_exception(const pxf_error *error);
/* Sets that exception, unless one is set, and returns NULL. */
PyObject *pxf_py_raise(const pxf_error *error);
PyObject *pxf_py_none_or_raise(pxf_status status, const pxf_error *error);
/* Appends `item`, which is NULL if it could not be made, and releases it. A failure clears `*list`. */
void pxf_py_append(PyObject **list, PyObject *item);
/* Sets dict[index] to such an item, and releases it. */
bool pxf_py_put(PyObject *dict, size_t index, PyObject *item);

typedef struct pxf_py_kind {
    const char *name;
    void (*destroy)(void *object);
} pxf_py_kind;

extern const pxf_py_kind pxf_py_device_kind, pxf_py_pipeline_kind;

/* A capsule that owns `object`, even if this fails, and keeps `parent`, which may be NULL, alive. If that is a capsule
 * which uses a GPU driver, this one does too. */
PyObject *pxf_py_wrap(const pxf_py_kind *kind, void *object, PyObject *parent, bool uses_driver);
/* NULL, with an exception, for another kind, or for a GPU's object in a fork's child. */
void *pxf_py_unwrap(const pxf_py_kind *kind, PyObject *capsule);
/* Comes before any call that may start a GPU driver. False, with an exception, where a fork has broken the drivers. */
bool pxf_py_start_drivers(void);
bool pxf_py_watch_forks(void);

/* A shape is (batch, height, width, channels, type, alpha or None). */
PyObject *pxf_py_shape_tuple(const pxf_shape *shape);
/* A converter for "O&". */
int pxf_py_to_shape(PyObject *tuple, void *shape);

/* Another, from a capsule to a const pxf_steps *. */
int pxf_py_to_steps(PyObject *capsule, void *steps);
/* Its bytes, which it frees even if this fails. */
PyObject *pxf_py_take_blob(pxf_blob blob);

/* An array's memory, from the buffer protocol or a DLPack capsule. Start from {0}. */
typedef struct pxf_py_array {
    pxf_image image; /* where the layout has d, the first volume, whose slices are its batch */
    const char *layout;
    bool has_depth;
    int64_t volumes, stride_volume; /* along the n of such a layout; otherwise 1 */
    int32_t gpu;                    /* the CUDA device's number, or -1 */
    Py_buffer buffer;
} pxf_py_array;

/* `triple` is (the exporter or capsule, the layout or None, alpha or None), and outlives the array. Release the array
 * whether or not this succeeds. */
bool pxf_py_acquire(PyObject *triple, bool writable, pxf_py_array *array);
/* Makes each image of a batch stand for a volume, as the projections of those do. */
void pxf_py_take_as_volumes(pxf_py_array *array);
void pxf_py_release(pxf_py_array *array);

/* The addresses of an image's first byte, and of the one after its last. */
typedef struct pxf_py_span {
    unsigned long long low, high;
} pxf_py_span;

pxf_py_span pxf_py_span_of(const pxf_image *image);
pxf_py_span pxf_py_span_of_volumes(const pxf_py_array *array);

/* [(name, channels, [number, ...]), ...] */
PyObject *pxf_py_values_list(const pxf_reported_value *values);

#endif
