/* The stage that starts from another image. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ops/lowering.h"

/* The position of the stack's page along the axis of that name, or -1 unless it has one of that length. */
static int64_t position_on(const pxf_meaning *stack, char name, int64_t length) {
    int64_t rest = stack->page;
    for (int32_t i = stack->axis_count - 2; i-- > 0; rest /= stack->axes[i].length)
        if (stack->axes[i].name == name && stack->axes[i].length == length)
            return rest % length;
    return -1;
}

/* The loaded page at the same position on each of its axes, or -1 if the input lacks one of them. */
static int64_t page_by_axes(const pxf_meaning *input, const pxf_meaning *loaded) {
    int64_t page = 0;
    for (const pxf_axis *axis = loaded->axes; axis < loaded->axes + loaded->axis_count - 2; axis++) {
        const int64_t position = axis->length == 1 ? 0 : position_on(input, axis->name, axis->length);
        if (position < 0)
            return -1;
        page = page * axis->length + position;
    }
    return page;
}

/* Of several loaded pages, the one that goes with the input's; or -1. */
static int64_t matching_page(const pxf_meaning *input, const pxf_meaning *loaded) {
    const int64_t pages = pxf_meaning_pages(loaded), named = page_by_axes(input, loaded);
    if (pages == pxf_meaning_pages(input))
        return named >= 0 ? named : input->page;
    /* ImageJ calls any plain stack Z, so one page for each channel goes before that name. */
    const int64_t channel = position_on(input, 'C', pages);
    return channel >= 0 ? channel : named;
}

/* The same for a slice of the input. A volume that is no part of a stack goes with as many pages in their order. */
static int64_t page_for_slice(const pxf_meaning *input, const pxf_meaning *loaded, int64_t slice) {
    if (!input)
        return -1;
    if (!input->axis_count)
        return input->depth == pxf_meaning_pages(loaded) ? slice : -1;
    pxf_meaning at_slice = *input;
    at_slice.page = input->slice_pages ? input->slice_pages[slice] : input->page;
    return matching_page(&at_slice, loaded);
}

/* Where the slices go with different pages of the file, gives the image node that has just been made those pages. */
static pxf_status take_slices(pxf_lowering *stage, const pxf_value *file, pxf_error *error) {
    const pxf_meaning *input = stage->graph->request->meaning;
    bool differ = false;
    for (int64_t i = 1; i < input->depth; i++)
        differ |= page_for_slice(input, file->meaning, i) != page_for_slice(input, file->meaning, 0);
    if (!differ)
        return PXF_OK;
    if (stage->lineage.changes.meaning.depth != input->depth)
        return pxf_fail_at(error, file->span,
                           "%s has a page for each of the input's slices, which an earlier stage has changed; load it "
                           "before that stage",
                           file->path);
    pxf_node *node = &stage->graph->nodes[stage->graph->node_count - 1];
    node->slices = (const void **)calloc((size_t)node->shape.batch, sizeof *node->slices);
    if (!node->slices)
        return pxf_fail_memory(error, "a plan");
    for (int64_t i = 0; i < node->shape.batch; i++)
        node->slices[i] = pxf_image_row(&file->image, page_for_slice(input, file->meaning, i % input->depth), 0);
    return PXF_OK;
}

static pxf_status lower_parameter(pxf_lowering *stage, const pxf_value *file, const pxf_parameter *parameter,
                                  pxf_error *error) {
    const pxf_shape *shape = &parameter->image.shape;
    PXF_TRY(pxf_meaning_check(&parameter->meaning, shape, error));
    if (shape->batch != 1 && shape->batch != stage->shape.batch)
        return pxf_fail_at(error, file->span,
                           "$%s is a batch of %" PRId64 " and the input of %" PRId64
                           "; it needs as many images, or one",
                           parameter->info.name, shape->batch, stage->shape.batch);
    return pxf_lower_image(
        stage, (pxf_node){.shape = *shape, .given_image = PXF_FIRST_OPERAND_BUFFER + parameter->image_number}, error);
}

static pxf_status lower_load(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    const int64_t depth = stage->lineage.changes.meaning.depth;
    const pxf_parameter *parameter =
        args[0].has_parameters ? &stage->graph->request->parameters->list[pxf_parameter_in(args[0].number)] : NULL;
    stage->lineage = (pxf_lineage){pxf_no_changes(parameter ? &parameter->meaning : args[0].meaning), .linearised = 0};
    stage->lineage.changes.meaning.depth = depth;
    memset(stage->lineage.changes.channels, -1, sizeof stage->lineage.changes.channels);
    if (parameter)
        return lower_parameter(stage, &args[0], parameter, error);
    const pxf_meaning *input = stage->graph->request->meaning;
    pxf_image image = args[0].image;
    const int64_t page = image.shape.batch == 1 ? 0 : page_for_slice(input, args[0].meaning, 0);
    if (page < 0)
        return pxf_fail_at(error, args[0].span,
                           "%s has %" PRId64 " pages and the input %" PRId64
                           "; it needs one, one for each of the input's, or one for each channel of a hyperstack. "
                           "'pixfuse run \"\" FILE --pages 0' takes one out",
                           args[0].path, image.shape.batch, input ? pxf_meaning_pages(input) : 1);
    image.data = (char *)image.data + page * image.stride_batch;
    stage->graph->depends_on_page |= image.shape.batch > 1;
    PXF_TRY(pxf_lower_image(stage, (pxf_node){.shape = image.shape, .contents = image.data}, error));
    return image.shape.batch > 1 ? take_slices(stage, &args[0], error) : PXF_OK;
}

static const pxf_op ops[] = {
    {.info = {.name = "load",
              .family = "arithmetic",
              .summary = "Start an operand from another image",
              .details =
                  "The image in FILE, with its own type, channels and alpha. It must be the first stage of an "
                  "operand, or of the pipeline, whose input it then replaces. The file is read once, with the "
                  "pipeline, and serves every image of a batch. A file of several pages goes with an input of as "
                  "many page by page, or with a hyperstack channel by channel. From C and Python, $name stands for an "
                  "image that comes with each run.",
              .example = "div (load flat.png) scale=30000",
              .starts = true},
     .args = {{.name = "file",
               .accepts = "an image file",
               .help = "the image; a pipeline in a file finds it beside itself",
               .positional = true,
               .kind = PXF_ARG_IMAGE}},
     .effects = 0,
     .missing = PXF_MISSING_BY_LOWERING,
     .lower = lower_load},
};

const pxf_op_family pxf_load_ops = {ops, PXF_COUNT(ops)};
