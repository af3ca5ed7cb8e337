/* Meanings as Python's values.
 *
 * A meaning is (bands, classes, white, the palette's bytes or None, nodata or None, mask channels, ground or None),
 * where ground is the six numbers of the transform and then the system. Axes are a tuple of
 * (name, length, spacing, unit or None, a tuple of labels or None). */
#ifndef PXF_PYTHON_MEANINGS_H
#define PXF_PYTHON_MEANINGS_H

#include "module.h"

enum {
    PXF_PY_MOST_AXES = 8
};

/* It points into the values that it was made from. Start from {0}. */
typedef struct pxf_py_meaning {
    pxf_meaning *meaning; /* NULL for None */
    pxf_axis axes[PXF_PY_MOST_AXES];
} pxf_py_meaning;

/* `axes` may be NULL. Release the meaning whether or not this succeeds. */
bool pxf_py_acquire_meaning(PyObject *tuple, PyObject *axes, pxf_py_meaning *held);
/* After that, makes it the meaning of volumes of so many slices, unless that is 0. */
bool pxf_py_set_depth(pxf_py_meaning *held, int64_t depth);
void pxf_py_release_meaning(pxf_py_meaning *held);

/* From a tuple of (name, meaning or None), for the program's images. */
bool pxf_py_set_meanings(pxf_program *program, PyObject *pairs);

PyObject *pxf_py_meaning_tuple(const pxf_meaning *meaning);
PyObject *pxf_py_axes_list(const pxf_meaning *meaning);
/* Text from a file, which need not be valid UTF-8. None for NULL. */
PyObject *pxf_py_text(const char *text);

#endif
