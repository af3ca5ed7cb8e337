/* The items of a batch, with their memory held. */
#ifndef PXF_PYTHON_ITEMS_H
#define PXF_PYTHON_ITEMS_H

#include "meanings.h"

/* One that was refused is none of the three. */
typedef struct pxf_py_item {
    PyObject *path;   /* bytes, or NULL */
    const char *name; /* its characters, which need no GIL */
    bool is_content, is_image;
    pxf_py_array array;   /* its buffer also holds a file's content */
    pxf_py_meaning *said; /* or NULL */
} pxf_py_item;

typedef struct pxf_py_items {
    size_t count;
    pxf_py_item list[];
} pxf_py_items;

/* A converter for "O&", to a const pxf_py_items *. */
int pxf_py_to_items(PyObject *capsule, void *items);

#endif
