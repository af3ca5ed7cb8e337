#include "allowance.h"

#include <inttypes.h>
#include <math.h>

#include "content.h"
#include "support/text.h"
#include "trial.h"

static char *last_transform(char *pipeline) {
    char *found = ref_is_transform(pipeline) ? pipeline : NULL;
    for (char *bar = strstr(pipeline, " | "); bar; bar = strstr(bar + 1, " | "))
        if (ref_is_transform(bar + 3))
            found = bar + 3;
    if (!found)
        STOP("'%s' has no transform", pipeline);
    return found;
}

static allowance allowance_of_stage(const char *stage, const pxf_image *input, const pxf_image *mask) {
    const ref_image from = image_to_reference(input), picture = mask ? image_to_reference(mask) : (ref_image){0};
    const ref_result result = ref_transform_stage(stage, &from, mask ? &picture : NULL);
    const pxf_shape shape = shape_of_format(result.exact.format, from.width, from.height, from.batch);
    const allowance allowed = {image_create(&shape), image_create(&shape)};
    for (int64_t i = 0, count = sample_count(&shape); i < count; i++) {
        const ref_range range = result.allowed[i];
        const bool is_any_integer = isnan(range.low) && shape.type != PXF_F32;
        sample_set(allowed.first.data, shape.type, i, is_any_integer ? 0 : range.low);
        sample_set(allowed.second.data, shape.type, i, is_any_integer ? ref_max(result.exact.format.type) : range.high);
    }
    free(from.samples);
    free(picture.samples);
    free(result.exact.samples);
    free(result.allowed);
    return allowed;
}

allowance allowance_create(const test_case *test, const char *pipeline, const pxf_image *input, const pxf_image *mask) {
    text stages = {0};
    text_append(&stages, "%s", pipeline);
    char *transform = last_transform(stages.chars), *after = strstr(transform, " | ");
    if (after)
        *after = '\0';
    pxf_image prepared = {0};
    if (transform != stages.chars) {
        transform[-3] = '\0';
        prepared = checked_result(test, stages.chars, input);
    }
    allowance allowed = allowance_of_stage(transform, prepared.data ? &prepared : input, mask);
    if (after) {
        const allowance before = allowed;
        allowed.first = checked_result(test, after + 3, &before.first);
        allowed.second = checked_result(test, after + 3, &before.second);
        allowance_destroy(&before);
    }
    free(prepared.data);
    free(stages.chars);
    return allowed;
}

void allowance_destroy(const allowance *allowed) {
    free(allowed->first.data);
    free(allowed->second.data);
}

bool allowance_settle(const allowance *allowed, const buffer *like, void *block) {
    const pxf_type type = like->view.shape.type;
    buffer result = *like;
    result.view.data = block;
    const pxf_image got = image_create(&like->view.shape);
    buffer_read(&result, &got);
    bool all_allowed = true;
    for (int64_t i = 0, count = sample_count(&got.shape); i < count; i++) {
        const double value = sample_get(got.data, type, i), first = sample_get(allowed->first.data, type, i),
                     second = sample_get(allowed->second.data, type, i);
        const bool is_allowed = isnan(first)
                                    ? !isnan(value) || ((const uint32_t *)got.data)[i] == 0x7FC00000
                                    : (first <= value && value <= second) || (second <= value && value <= first);
        if (is_allowed)
            sample_set(got.data, type, i, first);
        else if (all_allowed)
            print_error("sample %" PRId64 " is %.9g, not from %.9g to %.9g\n", i, value, first, second);
        all_allowed &= is_allowed;
    }
    buffer_write(&result, &got);
    free(got.data);
    return all_allowed;
}
