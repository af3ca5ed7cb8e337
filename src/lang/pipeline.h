/* What a pipeline holds: its stages as they were given, before any image is known. */
#ifndef PXF_LANG_PIPELINE_H
#define PXF_LANG_PIPELINE_H

#include "core/text.h"
#include "io/options.h"
#include "ops/op.h"

enum {
    PXF_MAX_STAGES = 1000,
    PXF_MAX_FILTERS = 4000, /* iterations multiply them, and planning takes their number squared */
    PXF_MAX_NESTING = 16    /* of parentheses */
};

typedef struct pxf_stage {
    const pxf_op *op;
    pxf_text_span span;   /* of its name */
    pxf_text_span extent; /* from there to the end of its last argument */
    pxf_value args[PXF_MAX_ARGS];
} pxf_stage;

struct pxf_pipeline {
    char *text;
    char *path;                /* the file that the text came from, or NULL */
    pxf_file_options options;  /* for the files that later calls name; unset in an operand */
    pxf_parameters parameters; /* also those of its operands, which have none of their own */
    pxf_stage *stages;
    int32_t stage_count;
};

static inline pxf_status pxf_fail_stage_count(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_PIPELINE, "a pipeline may have at most %d stages", PXF_MAX_STAGES);
}

pxf_status pxf_pipeline_append(pxf_pipeline *pipeline, pxf_word name, pxf_error *error);

/* Reads all of `text` as what follows key=. Release `value` whether or not this succeeds. */
pxf_status pxf_setting_parse(const pxf_arg_info *arg, const char *text, const pxf_scope *scope, pxf_value *value,
                             pxf_error *error);

/* Checks that the required arguments are there and, unless some are parameters still, that they agree with each other.
 */
pxf_status pxf_stage_check(const pxf_stage *stage, pxf_error *error);
bool pxf_stage_equal(const pxf_stage *a, const pxf_stage *b);
bool pxf_stage_has_parameters(const pxf_stage *stage);
/* As in a pipeline's text, except that a picture or a large matrix shows only its size. */
void pxf_stage_describe(const pxf_stage *stage, const pxf_parameters *parameters, pxf_text *text);

/* Completes a failure with the name of `stage`, which may be NULL, and with the file and line. An error that points at
 * no word yet comes to point at the stage. Returns `status`, and does nothing if that is PXF_OK. */
pxf_status pxf_pipeline_blame(const pxf_pipeline *pipeline, const pxf_stage *stage, pxf_status status,
                              pxf_error *error);

#endif
