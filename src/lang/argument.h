/* Giving an argument its value, from text, numbers or an image. */
#ifndef PXF_LANG_ARGUMENT_H
#define PXF_LANG_ARGUMENT_H

#include "core/text.h"
#include "lang/parameter.h"
#include "ops/op.h"

/* What the words of a text refer to. */
typedef struct pxf_scope {
    const char *beside;              /* the text's own file, beside which others are found; or NULL */
    const pxf_file_options *options; /* for those, or NULL */
    pxf_parameters *parameters;      /* which new ones join */
} pxf_scope;

bool pxf_arg_takes_image(const pxf_arg *arg);
bool pxf_arg_takes_matrix(const pxf_arg *arg);

/* These add to the values of an argument that repeats, and otherwise expect a `value` that is not given yet. Release it
 * whether or not they succeed. */

/* On failure `word` narrows to the culprit. */
pxf_status pxf_value_parse(const pxf_arg *arg, pxf_word *word, const pxf_scope *scope, pxf_value *value,
                           pxf_error *error);
pxf_status pxf_value_set(const pxf_arg *arg, const double *numbers, size_t rows, size_t columns, pxf_value *value,
                         pxf_error *error);
pxf_status pxf_value_set_image(const pxf_arg *arg, const pxf_image *image, pxf_value *value, pxf_error *error);

/* Adds an operand that is the number 0 so far. */
pxf_status pxf_value_add_operand(const pxf_arg *arg, pxf_value *value, pxf_operand **operand, pxf_error *error);

/* Replaces the parameters in a shallow copy of a value by their numbers, which it checks. Give the copy back whether or
 * not this succeeds. */
pxf_status pxf_value_resolve(const pxf_arg *arg, const pxf_parameters *parameters, pxf_value *copy, pxf_error *error);
void pxf_value_release_resolved(const pxf_value *original, pxf_value *copy);

void pxf_value_release(pxf_value *value);
/* -0 is not 0 here, since the two can give different results, and a parameter is only itself. */
bool pxf_same_number(double a, double b);
bool pxf_value_equal(const pxf_value *a, const pxf_value *b);

#endif
