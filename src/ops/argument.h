/* Giving an argument its value, from text, numbers or an image, and showing it. */
#ifndef PXF_OPS_ARGUMENT_H
#define PXF_OPS_ARGUMENT_H

#include "core/text.h"
#include "ops/op.h"

/* How the files are read that a text names. Either may be NULL. */
typedef struct pxf_file_access {
    const char *beside; /* the text's own file */
    const pxf_file_options *options;
} pxf_file_access;

bool pxf_arg_takes_image(const pxf_arg *arg);

/* These add to the values of an argument that repeats, and otherwise expect a `value` that is not given yet. Release it
 * whether or not they succeed. */

/* On failure `word` narrows to the culprit. */
pxf_status pxf_value_parse(const pxf_arg *arg, pxf_word *word, const pxf_file_access *files, pxf_value *value,
                           pxf_error *error);
pxf_status pxf_value_set(const pxf_arg *arg, const double *numbers, size_t rows, size_t columns, pxf_value *value,
                         pxf_error *error);
pxf_status pxf_value_set_image(const pxf_arg *arg, const pxf_image *image, pxf_value *value, pxf_error *error);

/* Adds an operand that is the number 0 so far. */
pxf_status pxf_value_add_operand(const pxf_arg *arg, pxf_value *value, pxf_operand **operand, pxf_error *error);

void pxf_value_release(pxf_value *value);
bool pxf_value_equal(const pxf_value *a, const pxf_value *b);

/* As in a pipeline's text, except that a picture or a large matrix shows only its size. */
void pxf_value_describe(const pxf_arg *arg, const pxf_value *value, pxf_text *text);

#endif
