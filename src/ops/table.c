/* Walking and searching the table of operations. */
#include "ops/op.h"

static const pxf_op_family *const families[] = {
    &pxf_tone_ops,     &pxf_light_ops,  &pxf_channel_ops, &pxf_stack_ops,     &pxf_histogram_ops,
    &pxf_binarise_ops, &pxf_window_ops, &pxf_weight_ops,  &pxf_rank_ops,      &pxf_arithmetic_ops,
    &pxf_load_ops,     &pxf_resize_ops, &pxf_move_ops,    &pxf_transform_ops, &pxf_frequency_filter_ops};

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

static const char *arg_name_at(const void *op, size_t index) {
    return index < PXF_MAX_ARGS ? ((const pxf_op *)op)->args[index].info.name : NULL;
}

size_t pxf_op_arg_count(const pxf_op *op) {
    size_t count = 0;
    while (arg_name_at(op, count))
        count++;
    return count;
}

const pxf_arg *pxf_op_arg(const pxf_op *op, size_t index) {
    static const pxf_arg when = {.info = {.name = "when", .default_text = "1", .help = "0 skips the stage"},
                                 PXF_ANY_NUMBER};
    return index == PXF_WHEN ? &when : &op->args[index];
}

pxf_status pxf_op_lookup(pxf_word name, const pxf_op **op, pxf_error *error) {
    size_t index;
    PXF_TRY(pxf_word_find(name, "stage", op_name_at, NULL, &index, error));
    *op = op_at(index);
    return PXF_OK;
}

pxf_status pxf_op_lookup_arg(const pxf_op *op, pxf_word key, size_t *index, pxf_error *error) {
    *index = PXF_WHEN;
    return pxf_word_is(key, "when") ? PXF_OK : pxf_word_find(key, "argument", arg_name_at, op, index, error);
}

const pxf_op_info *pxf_op_at(size_t index) {
    const pxf_op *op = op_at(index);
    return op ? &op->info : NULL;
}

const pxf_arg_info *pxf_op_arg_at(const pxf_op_info *op, size_t index) {
    const pxf_op *row = (const pxf_op *)op;
    return row && arg_name_at(row, index) ? &row->args[index].info : NULL;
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
