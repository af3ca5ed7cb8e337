/* Numbers as text, the same in every locale. */
#ifndef PXF_CORE_NUMBER_H
#define PXF_CORE_NUMBER_H

#include <pixfuse/base.h>

/* Leaves room to multiply any number by a type's max. */
#define PXF_MAX_NUMBER 1e300

/* Takes decimal numbers such as -2, .5 and 1e-3, up to PXF_MAX_NUMBER in magnitude, that fill all `length` bytes. */
bool pxf_number_parse(const char *text, size_t length, double *number);

typedef struct pxf_number_text {
    char chars[40];
} pxf_number_text;

pxf_number_text pxf_number_rounded(double number, int digits);

/* Gives back what a person would have typed. */
static inline pxf_number_text pxf_number_format(double number) {
    return pxf_number_rounded(number, 15);
}

#endif
