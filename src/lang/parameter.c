#include "lang/parameter.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/number.h"
#include "core/text.h"

typedef union number_bits {
    double number;
    uint64_t bits;
} number_bits;

#define QUIET_NAN UINT64_C(0x7FF8000000000000)

int32_t pxf_parameter_in(double number) {
    return isnan(number) ? (int32_t)(number_bits){number}.bits : PXF_NO_PARAMETER;
}

double pxf_parameter_reference(int32_t index) {
    return (number_bits){.bits = QUIET_NAN | (uint32_t)index}.number;
}

static bool is_in_name(char letter, bool is_first) {
    return letter == '_' || (isascii(letter) && (is_first ? isalpha(letter) : isalnum(letter)));
}

size_t pxf_parameter_length(pxf_word word) {
    if (word.length < 2 || word.chars[0] != '$')
        return 0;
    const size_t start = word.chars[1] == '{' ? 2 : 1;
    size_t end = start;
    while (end < word.length && is_in_name(word.chars[end], end == start))
        end++;
    if (end == start || start == 1)
        return end == start ? 0 : end;
    return end < word.length && word.chars[end] == '}' ? end + 1 : 0;
}

static pxf_parameter *find(const pxf_parameters *parameters, pxf_word name) {
    for (int32_t i = 0; i < parameters->count; i++) {
        const char *known = parameters->list[i].info.name;
        if (strncmp(known, name.chars, name.length) == 0 && !known[name.length])
            return &parameters->list[i];
    }
    return NULL;
}

static pxf_status add(pxf_parameters *parameters, pxf_word name, bool is_image, pxf_error *error) {
    if (parameters->count == PXF_MAX_PARAMETERS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a pipeline may have at most %d parameters", PXF_MAX_PARAMETERS);
    pxf_parameter *grown = realloc(parameters->list, ((size_t)parameters->count + 1) * sizeof *grown);
    parameters->list = grown ? grown : parameters->list;
    const char *copy = grown ? strndup(name.chars, name.length) : NULL;
    if (!copy)
        return pxf_fail_memory(error, "a pipeline");
    grown[parameters->count++] = (pxf_parameter){{copy, is_image}, .image_number = parameters->image_count};
    parameters->image_count += is_image;
    return PXF_OK;
}

pxf_status pxf_parameters_use(pxf_parameters *parameters, pxf_word word, bool is_image, double *reference,
                              pxf_error *error) {
    const size_t braces = word.chars[1] == '{';
    const pxf_word name = {word.chars + 1 + braces, word.length - 1 - 2 * braces};
    const pxf_parameter *known = find(parameters, name);
    if (known && known->info.is_image != is_image)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "$%s cannot be both a number and an image", known->info.name);
    *reference = pxf_parameter_reference(known ? (int32_t)(known - parameters->list) : parameters->count);
    return known ? PXF_OK : add(parameters, name, is_image, error);
}

void pxf_parameters_compact(pxf_parameters *parameters, int32_t *places) {
    const int32_t count = parameters->count;
    parameters->count = parameters->image_count = 0;
    for (int32_t i = 0; i < count; i++) {
        pxf_parameter parameter = parameters->list[i];
        if (!places[i]) {
            free((void *)parameter.info.name);
            continue;
        }
        parameter.image_number = parameters->image_count;
        parameters->image_count += parameter.info.is_image;
        places[i] = parameters->count;
        parameters->list[parameters->count++] = parameter;
    }
}

void pxf_parameters_free(pxf_parameters *parameters) {
    for (int32_t i = 0; i < parameters->count; i++)
        free((void *)parameters->list[i].info.name);
    free(parameters->list);
}

static pxf_status fail_unknown(const pxf_parameters *parameters, const char *name, pxf_error *error) {
    pxf_text known = {0};
    for (int32_t i = 0; i < parameters->count; i++)
        pxf_text_append(&known, "%s%s", i ? ", " : "", parameters->list[i].info.name);
    const pxf_status status = pxf_fail(error, PXF_ERROR_ARGUMENT, "the pipeline has no parameter %s; it has %s",
                                       pxf_word_quote(pxf_word_of(name)).chars, known.chars ? known.chars : "none");
    pxf_text_free(&known);
    return status;
}

pxf_status pxf_parameters_find(const pxf_parameters *parameters, const char *name, bool is_image,
                               pxf_parameter **parameter, pxf_error *error) {
    if (!name)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the name of a parameter is NULL");
    *parameter = find(parameters, pxf_word_of(name));
    if (!*parameter)
        return fail_unknown(parameters, name, error);
    if ((*parameter)->info.is_image != is_image)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "$%s takes %s", name,
                        is_image ? "a number, not an image" : "an image, not a number");
    return PXF_OK;
}

pxf_status pxf_parameters_set_number(pxf_parameters *parameters, const char *name, double value, pxf_error *error) {
    pxf_parameter *parameter;
    PXF_TRY(pxf_parameters_find(parameters, name, false, &parameter, error));
    if (!(fabs(value) <= PXF_MAX_NUMBER))
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "$%s must be a finite number up to 1e300, not %s", name,
                        pxf_number_format(value).chars);
    parameter->number = value;
    parameter->is_set = true;
    return PXF_OK;
}
