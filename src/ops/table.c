/* Walking and searching the table of operations. */
#include "ops/op.h"

static const pxf_op_family *const families[] = {
    &pxf_tone_ops,       &pxf_light_ops,      &pxf_channel_ops,   &pxf_type_ops,
    &pxf_stack_ops,      &pxf_nodata_ops,     &pxf_colour_ops,    &pxf_histogram_ops,
    &pxf_local_tone_ops, &pxf_binarise_ops,   &pxf_document_ops,  &pxf_window_ops,
    &pxf_weight_ops,     &pxf_rank_ops,       &pxf_object_ops,    &pxf_arithmetic_ops,
    &pxf_load_ops,       &pxf_resize_ops,     &pxf_thumbnail_ops, &pxf_move_ops,
    &pxf_warp_ops,       &pxf_projection_ops, &pxf_transform_ops, &pxf_frequency_filter_ops};

static const pxf_op *op_at(size_t index) {
    for (size_t i = 0; i < PXF_COUNT(families); i++) {
        if (index < families[i]->count)
            return &families[i]->ops[index];
        index -= families[i]->count;
    }
    return NULL;
}

static const char *op_name_at(const void *unused, size_t index) {
    (void)unused;
    const pxf_op *op = op_at(index);
    return op ? op->info.name : NULL;
}

size_t pxf_op_arg_count(const pxf_op *op) {
    size_t count = 0;
    while (op->args[count].name)
        count++;
    return count;
}

const pxf_arg_info *pxf_op_arg(const pxf_op *op, size_t index) {
    static const pxf_arg_info when = {.name = "when", PXF_ANY_NUMBER, PXF_DEFAULT(1), .help = "0 skips the stage"};
    return index == PXF_WHEN ? &when : &op->args[index];
}

/* The row's own keys, and then when=. */
static const char *key_at(const void *op, size_t index) {
    const size_t count = pxf_op_arg_count(op);
    return index > count ? NULL : pxf_op_arg(op, index < count ? index : PXF_WHEN)->name;
}

pxf_status pxf_op_lookup(pxf_word name, const pxf_op **op, pxf_error *error) {
    size_t index;
    PXF_TRY(pxf_word_find(name, "stage", op_name_at, NULL, &index, error));
    *op = op_at(index);
    return PXF_OK;
}

pxf_status pxf_op_lookup_arg(const pxf_op *op, pxf_word key, size_t *index, pxf_error *error) {
    PXF_TRY(pxf_word_find(key, "argument", key_at, op, index, error));
    *index = *index < pxf_op_arg_count(op) ? *index : PXF_WHEN;
    return PXF_OK;
}

const pxf_op_info *pxf_op_at(size_t index) {
    const pxf_op *op = op_at(index);
    return op ? &op->info : NULL;
}

const pxf_arg_info *pxf_op_arg_at(const pxf_op_info *op, size_t index) {
    const pxf_op *row = (const pxf_op *)op;
    return row && index < pxf_op_arg_count(row) ? &row->args[index] : NULL;
}

pxf_status pxf_op_find(const char *name, const pxf_op_info **op, pxf_error *error) {
    if (!name || !op)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_op_find was given NULL");
    *op = NULL;
    const pxf_op *row;
    PXF_TRY(pxf_op_lookup(pxf_word_of(name), &row, error));
    *op = &row->info;
    return PXF_OK;
}
