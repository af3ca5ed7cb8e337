#include "io/stack/stack.h"

#include "io/writer.h"

void pxf_stack_free(pxf_stack *stack) {
    *stack = (pxf_stack){0};
}

static void describe_plain(pxf_stack *stack, int64_t pages, const pxf_shape *shape) {
    stack->axis_count = 0;
    if (pages > 1)
        stack->axes[stack->axis_count++] = (pxf_axis){.name = 'I', .length = pages};
    stack->axes[stack->axis_count++] = (pxf_axis){.name = 'Y', .length = shape->height};
    stack->axes[stack->axis_count++] = (pxf_axis){.name = 'X', .length = shape->width};
}

pxf_status pxf_stack_describe_page(pxf_reader *reader, pxf_error *error) {
    (void)error;
    describe_plain(&reader->stack, reader->page_count, &reader->info.shape);
    return PXF_OK;
}

pxf_status pxf_stack_derive(pxf_writer *writer, pxf_error *error) {
    (void)error;
    describe_plain(&writer->stack, writer->pages, &writer->shape);
    return PXF_OK;
}

int64_t pxf_stack_next_page(const pxf_writer *writer) {
    return writer->page;
}

pxf_status pxf_stack_tag_file(pxf_writer *writer, pxf_tags *tags, pxf_error *error) {
    (void)writer, (void)tags, (void)error;
    return PXF_OK;
}

const char *const *pxf_stack_channel_names(const pxf_reader *reader, int64_t *count) {
    (void)reader;
    *count = 0;
    return NULL;
}

bool pxf_stack_is_private(const pxf_stack *stack) {
    (void)stack;
    return false;
}
