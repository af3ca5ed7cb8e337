/* An argument's value, and giving it one from text, numbers or an image. */
#ifndef PXF_LANG_VALUE_H
#define PXF_LANG_VALUE_H

#include <pixfuse/tree.h>

#include "core/text.h"
#include "lang/matrix.h"
#include "lang/picture.h"

/* A number, or a pipeline that starts from its stage's input. */
typedef struct pxf_operand {
    pxf_text_span span;
    double number;
    pxf_pipeline *pipeline; /* NULL for a number. It has stages, but no text or path of its own */
} pxf_operand;

/* An argument's value in one stage. */
typedef struct pxf_value {
    bool given;
    bool is_percent;          /* a share of the image's size, or of white until the stage is lowered */
    bool has_parameters;      /* among its own numbers, or as its image, whose parameter is in `number` */
    bool is_choice;           /* `number` is the index of one */
    bool has_z;               /* a pair with a third number */
    pxf_text_span span;       /* of its last word, with the key */
    pxf_text_span key;        /* empty if it came by position */
    double number;            /* a number, the index of a choice, or a pair's X */
    double second;            /* a pair's Y */
    double third;             /* its Z, or 0 */
    pxf_number_matrix matrix; /* also the values of an argument that repeats, as a row, or those for each channel */
    pxf_picture picture;
    pxf_image image;       /* gapless, with a file's pages as its batch */
    pxf_meaning *meaning;  /* of that file, or NULL */
    char *path;            /* of the file that the value was read from, or NULL */
    pxf_operand *operands; /* also the values of an argument that repeats, for their spans */
    int32_t operand_count;
} pxf_value;

/* What the words of a text refer to. */
typedef struct pxf_scope {
    const char *beside;              /* the text's own file, beside which others are found; or NULL */
    const pxf_file_options *options; /* for those, or NULL */
    pxf_parameters *parameters;      /* which new ones join */
} pxf_scope;

bool pxf_arg_takes_image(const pxf_arg_info *arg);
bool pxf_arg_takes_matrix(const pxf_arg_info *arg);

/* Whether the value was given in brackets, or could have been. */
static inline bool pxf_value_is_matrix(const pxf_arg_info *arg, const pxf_value *value) {
    return pxf_arg_takes_matrix(arg) || (arg->per_channel && value->matrix.rows > 0);
}

/* These two are for an argument that is per_channel. One number stands for all. */
static inline int32_t pxf_value_channels(const pxf_value *value) {
    return value->matrix.values ? value->matrix.rows * value->matrix.columns : 1;
}

static inline double pxf_value_for_channel(const pxf_value *value, int32_t channel) {
    return value->matrix.values ? value->matrix.values[pxf_value_channels(value) > 1 ? channel : 0] : value->number;
}

enum {
    PXF_MOST_PARTS = 3
};

/* The number in a word without its %, or those of a pair without theirs. Returns how many. */
size_t pxf_split_numbers(const pxf_arg_info *arg, pxf_word word, pxf_word parts[PXF_MOST_PARTS]);

/* These add to the values of an argument that repeats, and otherwise expect a `value` that is not given yet. Release it
 * whether or not they succeed. */

/* On failure `word` narrows to the culprit. */
pxf_status pxf_value_parse(const pxf_arg_info *arg, pxf_word *word, const pxf_scope *scope, pxf_value *value,
                           pxf_error *error);
pxf_status pxf_value_set(const pxf_arg_info *arg, const double *numbers, size_t rows, size_t columns, pxf_value *value,
                         pxf_error *error);
pxf_status pxf_value_set_image(const pxf_arg_info *arg, const pxf_image *image, pxf_value *value, pxf_error *error);

/* Adds an operand that is the number 0 so far. */
pxf_status pxf_value_add_operand(const pxf_arg_info *arg, pxf_value *value, pxf_operand **operand, pxf_error *error);

/* Replaces the parameters in a shallow copy of a value by their numbers, which it checks. Give the copy back whether or
 * not this succeeds. */
pxf_status pxf_value_resolve(const pxf_arg_info *arg, const pxf_parameters *parameters, pxf_value *copy,
                             pxf_error *error);
void pxf_value_release_resolved(const pxf_value *original, pxf_value *copy);

void pxf_value_release(pxf_value *value);
/* -0 is not 0 here, since the two can give different results, and a parameter is only itself. */
bool pxf_same_number(double a, double b);
bool pxf_value_equal(const pxf_value *a, const pxf_value *b);

#endif
