/* Pipelines, from text or from calls, and the table of operations that they are made of. */
#ifndef PIXFUSE_PIPELINE_H
#define PIXFUSE_PIPELINE_H

#include <pixfuse/image.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct pxf_pipeline pxf_pipeline;
/* Settings for reading and writing: see <pixfuse/file.h>. Wherever a call takes them, NULL means the defaults. */
typedef struct pxf_file_options pxf_file_options;

/* Parses "gray | gamma 0.4 | gaussian 2". A line break also separates stages, and # starts a comment. The empty text
 * is the pipeline that copies. Numbers are read the same way in every locale. */
PXF_API pxf_status pxf_pipeline_parse(const char *text, pxf_pipeline **pipeline, pxf_error *error);
/* The same, with `options` for the files of load and fftmask, and with `count` host images in place of files: where
 * those stages name names[i], they copy images[i]. */
PXF_API pxf_status pxf_pipeline_parse_with(const char *text, const pxf_file_options *options, const char *const *names,
                                           const pxf_image *images, size_t count, pxf_pipeline **pipeline,
                                           pxf_error *error);
/* Parses the text in a file. Messages name the file and the line, and files that it names are found beside it. */
PXF_API pxf_status pxf_pipeline_load(const char *path, const pxf_file_options *options, pxf_pipeline **pipeline,
                                     pxf_error *error);
/* The text that was parsed, which pxf_error.offset refers to. Stages added by calls are not in it. */
PXF_API const char *pxf_pipeline_text(const pxf_pipeline *pipeline);
/* The path of each file that the pipeline has read: its own, matrices, masks and loaded images. NULL past the last. */
PXF_API const char *pxf_pipeline_file_at(const pxf_pipeline *pipeline, size_t index);
PXF_API void pxf_pipeline_destroy(pxf_pipeline *pipeline);

/* Appends a stage. The calls below set the last stage's arguments by their names in the table of operations, and
 * pxf_plan_create reports any that are still missing. A call that fails leaves the pipeline as it was. */
PXF_API pxf_status pxf_pipeline_add(pxf_pipeline *pipeline, const char *operation, pxf_error *error);
PXF_API pxf_status pxf_pipeline_set_number(pxf_pipeline *pipeline, const char *key, double value, pxf_error *error);
/* `value` is written as in a pipeline's text: "wrap", "2x0.5", "[1 2 1]", "(gaussian 2)". A file that it names is read
 * with the options that the pipeline was parsed with. */
PXF_API pxf_status pxf_pipeline_set_text(pxf_pipeline *pipeline, const char *key, const char *value, pxf_error *error);
/* Copies rows * columns values, row by row. */
PXF_API pxf_status pxf_pipeline_set_matrix(pxf_pipeline *pipeline, const char *key, const double *values, size_t rows,
                                           size_t columns, pxf_error *error);
/* Copies one host image of any type and layout in place of a picture's file: the "file" of fftmask or load. As an
 * operand, such as the "b" of div, it stands for (load FILE). */
PXF_API pxf_status pxf_pipeline_set_image(pxf_pipeline *pipeline, const char *key, const pxf_image *image,
                                          pxf_error *error);

/* A name that the pipeline uses in place of a value: $name or ${name} for a number, or `load $name` for an image. Owned
 * by the pipeline, and the library may add fields at the end: use it through the pointer only. */
typedef struct pxf_parameter_info {
    const char *name; /* without the $ */
    bool is_image;
} pxf_parameter_info;

/* In the order of their first use. NULL past the last. It lasts until the pipeline is changed. */
PXF_API const pxf_parameter_info *pxf_pipeline_parameter_at(const pxf_pipeline *pipeline, size_t index);
/* Gives a number parameter its value for the plans, runners and programs that are made from now on. Whether it
 * suits its stages is found when the pipeline is planned. */
PXF_API pxf_status pxf_pipeline_set_parameter(pxf_pipeline *pipeline, const char *name, double value, pxf_error *error);

/* The two descriptions below are owned by the library, which may add fields at the end: use them through the
 * pointer only. They last as long as the library is loaded. */
typedef struct pxf_op_info {
    const char *name;    /* "gaussian" */
    const char *family;  /* "tone", "binarise", "windows", "arithmetic", "frequency" */
    const char *summary; /* one line */
    const char *details; /* the definition, in a paragraph */
    const char *example; /* a pipeline that uses it */
    bool starts;         /* it ignores its input and starts from another image, so no stage may come before it */
} pxf_op_info;

/* A parameter may stand for a PXF_ARG_IMAGE, and for any number unless the argument has `sets_channels`. */
typedef enum pxf_arg_kind {
    PXF_ARG_NUMBER = 0,
    PXF_ARG_PAIR = 1, /* XxY, or one number for both */
    PXF_ARG_CHOICE = 2,
    PXF_ARG_VECTOR = 3,  /* a matrix of one row or one column */
    PXF_ARG_NUMBERS = 4, /* such a vector, or one number */
    PXF_ARG_MATRIX = 5,
    PXF_ARG_PICTURE = 6, /* an image that is kept as shades of gray */
    PXF_ARG_IMAGE = 7,   /* one that is kept as it is */
    PXF_ARG_OPERAND = 8  /* a number, or a pipeline in parentheses */
} pxf_arg_kind;

typedef struct pxf_arg_info {
    const char *name;         /* the key in key=value, in lower case */
    const char *accepts;      /* for people: "a number above 0, up to 100" */
    const char *default_text; /* NULL if the argument is required */
    const char *help;
    bool positional; /* may be given without its key, in the table's order */
    bool repeats;    /* takes all the remaining positional values, up to 64 */
    bool is_level;   /* may also be a share of white, as "50%" */

    pxf_arg_kind kind;
    double low, high; /* the range of each number, both included */
    /* Unless it is 0, each number is `low` plus a multiple of this: 1 for whole numbers, and 2 for odd ones. */
    double step;
    double default_number;      /* if has_default_number; or the index of the default choice */
    const char *const *choices; /* ends with NULL. A pair may have them too, in place of its numbers */
    const char *needs_choice;   /* it may be given only if the argument before it has this choice; or NULL */
    bool has_default_number;    /* false also where the default depends on the image or on other arguments */
    bool is_cyclic;             /* an angle in degrees, which is the same after a whole turn */
    bool is_sample;             /* a level that an integer image must hold, so a share of white is rounded */
    bool sets_channels;         /* it decides the result's channels */
    bool stands_alone;          /* a first argument that is passed over if several values come by position */
    bool per_channel;           /* it may also be a number for each channel, as "[114 114 114]" */
    bool is_scale;              /* a size that may also be a share of the image's, as "50%": any number above 0 */
    bool takes_z;               /* a pair that may have a third number, as "3x3x3", for the slices of a volume */
    bool may_be_nan;            /* a number that may also be "nan" */
} pxf_arg_info;

/* NULL past the end. The arguments leave out when=, which every stage takes. */
PXF_API const pxf_op_info *pxf_op_at(size_t index);
PXF_API const pxf_arg_info *pxf_op_arg_at(const pxf_op_info *op, size_t index);
/* An unknown name is a PXF_ERROR_PIPELINE that suggests the nearest one. */
PXF_API pxf_status pxf_op_find(const char *name, const pxf_op_info **op, pxf_error *error);

#ifdef __cplusplus
}
#endif

#endif
