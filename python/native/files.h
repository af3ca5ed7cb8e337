/* What reading and writing files share. */
#ifndef PXF_PYTHON_FILES_H
#define PXF_PYTHON_FILES_H

#include "module.h"

/* Converters for "O&", to a pxf_file_options * and a pxf_reader *. None is a NULL reader. */
int pxf_py_to_options(PyObject *capsule, void *options);
int pxf_py_to_reader(PyObject *capsule, void *reader);

extern const pxf_py_kind pxf_py_runner_kind;

/* (the device's name, the result's shape, the reported values, a warning or None) */
PyObject *pxf_py_report_tuple(const pxf_runner_report *report);

#endif
