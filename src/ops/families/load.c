/* The stage that starts from another image. */
#include "ops/lowering.h"

static pxf_status lower_load(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    return pxf_lower_constant(stage, &args[0].image, error);
}

static const pxf_op ops[] = {
    {.info = {.name = "load",
              .family = "arithmetic",
              .summary = "Start an operand from another image",
              .details = "The image in FILE, with its own type, channels and alpha. It must be the first stage of an "
                         "operand, or of the pipeline, whose input it then replaces. The file is read once, with the "
                         "pipeline, and serves every image of a batch.",
              .example = "div (load flat.png) scale=30000"},
     .args = {{.info = {.name = "file",
                        .accepts = "an image file",
                        .help = "the image; a pipeline in a file finds it beside itself",
                        .positional = true},
               .kind = PXF_ARG_IMAGE}},
     .starts = true,
     .lower = lower_load},
};

const pxf_op_family pxf_load_ops = {ops, PXF_COUNT(ops)};
