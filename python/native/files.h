/* What reading and writing files share. */
#ifndef PXF_PYTHON_FILES_H
#define PXF_PYTHON_FILES_H

#include "module.h"

/* Converters for "O&", to a pxf_file_options * and a pxf_reader *. None is a NULL reader. */
int pxf_py_to_options(PyObject *capsule, void *options);
int pxf_py_to_reader(PyObject *capsule, void *reader);

#endif
