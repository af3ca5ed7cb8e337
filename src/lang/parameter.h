/* Parameters: the names that stand in a pipeline for numbers and images, and the values that they are given. */
#ifndef PXF_LANG_PARAMETER_H
#define PXF_LANG_PARAMETER_H

#include <pixfuse/meaning.h>
#include <pixfuse/pipeline.h>

#include "lang/word.h"

enum {
    PXF_MAX_PARAMETERS = 1000,
    PXF_NO_PARAMETER = -1
};

typedef struct pxf_parameter {
    pxf_parameter_info info;
    int32_t image_number; /* among the parameters that are images, from 0 */
    bool is_set;
    double number;
    pxf_image image;
    pxf_meaning meaning; /* of that, without a palette or axes */
} pxf_parameter;

/* Start from {0}. */
typedef struct pxf_parameters {
    pxf_parameter *list;
    int32_t count, image_count;
} pxf_parameters;

/* A parameter may stand wherever a double does: alone, in a pair, in a matrix. It is kept there as a NaN, with the
 * parameter's index as its payload. An argument that really is NaN has PXF_NO_PARAMETER there. This gives that index,
 * or PXF_NO_PARAMETER. */
int32_t pxf_parameter_in(double number);

/* The length of the $name or ${name} that `word` starts with, or 0. */
size_t pxf_parameter_length(pxf_word word);

static inline bool pxf_is_parameter(pxf_word word) {
    return word.length > 0 && pxf_parameter_length(word) == word.length;
}

/* Takes a word that is a parameter, adds the parameter if it is new, and gives the NaN that stands for it. */
pxf_status pxf_parameters_use(pxf_parameters *parameters, pxf_word word, bool is_image, double *reference,
                              pxf_error *error);
/* The NaN that stands for the parameter at `index`. */
double pxf_parameter_reference(int32_t index);
/* Forgets each parameter whose entry in `places` is 0, and replaces the other entries by the new indices. */
void pxf_parameters_compact(pxf_parameters *parameters, int32_t *places);
void pxf_parameters_free(pxf_parameters *parameters);

/* Fails, naming the others, unless there is one of that name and kind. */
pxf_status pxf_parameters_find(const pxf_parameters *parameters, const char *name, bool is_image,
                               pxf_parameter **parameter, pxf_error *error);
pxf_status pxf_parameters_set_number(pxf_parameters *parameters, const char *name, double value, pxf_error *error);

#endif
