#include "lang/value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "core/image.h"
#include "lang/pipeline.h"

bool pxf_arg_takes_image(const pxf_arg_info *arg) {
    return arg->kind == PXF_ARG_PICTURE || arg->kind == PXF_ARG_IMAGE;
}

bool pxf_arg_takes_matrix(const pxf_arg_info *arg) {
    return arg->kind == PXF_ARG_VECTOR || arg->kind == PXF_ARG_NUMBERS || arg->kind == PXF_ARG_MATRIX;
}

static pxf_status refuse(const pxf_arg_info *arg, const char *given, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_PIPELINE, "%s must be %s, not %s", arg->name, arg->accepts, given);
}

static pxf_status refuse_parameter(const pxf_arg_info *arg, const char *rest, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_PIPELINE, "%s cannot be a parameter%s", arg->name, rest);
}

static pxf_status check_number(const pxf_arg_info *arg, const pxf_value *value, double number, pxf_error *error) {
    if (arg->is_scale && value->is_percent)
        return number > 0 ? PXF_OK
                          : pxf_fail(error, PXF_ERROR_PIPELINE, "%s must be above 0%%, not %s%%", arg->name,
                                     pxf_number_format(number).chars);
    const bool in_range = number >= arg->low && number <= arg->high;
    const double excess = in_range && arg->step > 0 ? fmod(number - arg->low, arg->step) : 0;
    if (excess != 0 && arg->step == 2)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%s must be odd, so that the window has a centre, not %s; try %d or %d", arg->name,
                        pxf_number_format(number).chars, (int)(number - excess), (int)(number - excess) + 2);
    return in_range && excess == 0 ? PXF_OK : refuse(arg, pxf_number_format(number).chars, error);
}

static pxf_status check_room(const pxf_arg_info *arg, int32_t count, pxf_error *error) {
    if (count == PXF_MAX_CHANNELS)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s takes at most %d values", arg->name, PXF_MAX_CHANNELS);
    return PXF_OK;
}

pxf_status pxf_value_add_operand(const pxf_arg_info *arg, pxf_value *value, pxf_operand **operand, pxf_error *error) {
    value->given = true;
    PXF_TRY(check_room(arg, value->operand_count, error));
    pxf_operand *grown = realloc(value->operands, ((size_t)value->operand_count + 1) * sizeof *grown);
    if (!grown)
        return pxf_fail_memory(error, "a pipeline");
    value->operands = grown;
    *operand = &grown[value->operand_count++];
    **operand = (pxf_operand){.span = value->span};
    return PXF_OK;
}

static pxf_status append_operand(const pxf_arg_info *arg, double number, pxf_value *value, pxf_error *error) {
    pxf_operand *operand;
    PXF_TRY(pxf_value_add_operand(arg, value, &operand, error));
    operand->number = number;
    return PXF_OK;
}

static pxf_status append_number(const pxf_arg_info *arg, double number, pxf_number_matrix *list, pxf_error *error) {
    PXF_TRY(check_room(arg, list->columns, error));
    if (!list->values)
        list->values = malloc(PXF_MAX_CHANNELS * sizeof *list->values);
    if (!list->values)
        return pxf_fail_memory(error, "a pipeline");
    list->rows = 1;
    list->values[list->columns++] = number;
    return PXF_OK;
}

static size_t most_parts(const pxf_arg_info *arg) {
    return arg->kind == PXF_ARG_PAIR ? 2U + arg->takes_z : 1U;
}

static pxf_status set_numbers(const pxf_arg_info *arg, const double *numbers, size_t count, pxf_value *value,
                              pxf_error *error) {
    if (!arg->repeats && count > most_parts(arg))
        return refuse(arg, "a matrix", error);
    if (arg->may_be_nan && !value->has_parameters && isnan(numbers[0])) {
        value->number = value->second = pxf_parameter_reference(PXF_NO_PARAMETER);
        return PXF_OK;
    }
    for (size_t i = 0; i < count; i++) {
        if (!value->has_parameters || pxf_parameter_in(numbers[i]) == PXF_NO_PARAMETER)
            PXF_TRY(check_number(arg, value, numbers[i], error));
        if (arg->kind == PXF_ARG_OPERAND || arg->repeats)
            PXF_TRY(append_operand(arg, numbers[i], value, error));
        if (arg->kind != PXF_ARG_OPERAND && arg->repeats)
            PXF_TRY(append_number(arg, numbers[i], &value->matrix, error));
    }
    value->number = numbers[0];
    value->has_z = arg->takes_z && count == PXF_MOST_PARTS;
    value->second = numbers[count - 1 - value->has_z];
    value->third = value->has_z ? numbers[count - 1] : 0;
    return PXF_OK;
}

static pxf_status check_orientation(const pxf_arg_info *arg, const pxf_number_matrix *matrix, pxf_error *error) {
    if (arg->kind != PXF_ARG_MATRIX && matrix->rows > 1 && matrix->columns > 1)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s must be one row or one column, not %d rows of %d values",
                        arg->name, matrix->rows, matrix->columns);
    return PXF_OK;
}

static pxf_status set_matrix(const pxf_arg_info *arg, const double *numbers, size_t rows, size_t columns,
                             pxf_number_matrix *matrix, pxf_error *error) {
    *matrix = (pxf_number_matrix){malloc(rows * columns * sizeof *numbers), (int32_t)rows, (int32_t)columns};
    if (!matrix->values)
        return pxf_fail_memory(error, "a matrix");
    for (size_t i = 0; i < rows * columns; i++) {
        if (!(fabs(numbers[i]) <= PXF_MAX_NUMBER))
            return pxf_fail(error, PXF_ERROR_PIPELINE, "%s cannot hold %s, its value at index %zu", arg->name,
                            pxf_number_format(numbers[i]).chars, i);
        matrix->values[i] = numbers[i];
    }
    return check_orientation(arg, matrix, error);
}

/* Checks the matrix of a value with a number for each channel. As an operand it is one that has no pipeline. */
static pxf_status accept_channels(const pxf_arg_info *arg, pxf_value *value, pxf_error *error) {
    for (int32_t i = 0; i < pxf_value_channels(value); i++) {
        PXF_TRY(check_room(arg, i, error));
        if (pxf_parameter_in(value->matrix.values[i]) == PXF_NO_PARAMETER)
            PXF_TRY(check_number(arg, value, value->matrix.values[i], error));
    }
    return arg->kind == PXF_ARG_OPERAND ? append_operand(arg, 0, value, error) : PXF_OK;
}

pxf_status pxf_value_set(const pxf_arg_info *arg, const double *numbers, size_t rows, size_t columns, pxf_value *value,
                         pxf_error *error) {
    PXF_TRY(pxf_matrix_check_size(rows, columns, error));
    value->given = true;
    if (arg->kind == PXF_ARG_CHOICE || pxf_arg_takes_image(arg))
        return refuse(arg, "a number", error);
    if (pxf_arg_takes_matrix(arg))
        return set_matrix(arg, numbers, rows, columns, &value->matrix, error);
    if (!arg->per_channel || rows * columns == 1)
        return set_numbers(arg, numbers, rows * columns, value, error);
    PXF_TRY(set_matrix(arg, numbers, rows, columns, &value->matrix, error));
    return accept_channels(arg, value, error);
}

/* An image stands for (load FILE). */
static pxf_status append_loaded(const pxf_arg_info *arg, const pxf_image *image, pxf_value *value, pxf_error *error) {
    pxf_operand *operand;
    PXF_TRY(pxf_value_add_operand(arg, value, &operand, error));
    operand->pipeline = calloc(1, sizeof *operand->pipeline);
    if (!operand->pipeline)
        return pxf_fail_memory(error, "a pipeline");
    PXF_TRY(pxf_pipeline_append(operand->pipeline, pxf_word_of("load"), error));
    pxf_value *file = &operand->pipeline->stages[0].args[0];
    file->given = true;
    return pxf_image_duplicate(image, &file->image, error);
}

pxf_status pxf_value_set_image(const pxf_arg_info *arg, const pxf_image *image, pxf_value *value, pxf_error *error) {
    value->given = true;
    if (arg->kind == PXF_ARG_OPERAND)
        return append_loaded(arg, image, value, error);
    if (!pxf_arg_takes_image(arg))
        return refuse(arg, "an image", error);
    if (arg->kind == PXF_ARG_IMAGE)
        return pxf_image_duplicate(image, &value->image, error);
    return pxf_picture_copy(image, &value->picture, error);
}

static pxf_status parse_number(const pxf_arg_info *arg, pxf_word word, pxf_word whole, const pxf_scope *scope,
                               pxf_value *value, double *number, pxf_error *error) {
    if (arg->may_be_nan && word.length == 3 && strncasecmp(word.chars, "nan", 3) == 0) {
        *number = NAN;
        return PXF_OK;
    }
    if (!pxf_is_parameter(word))
        return pxf_number_parse(word.chars, word.length, number) ? PXF_OK
                                                                 : refuse(arg, pxf_word_quote(whole).chars, error);
    if (arg->sets_channels)
        return refuse_parameter(arg, ", since it decides the result's channels", error);
    value->has_parameters = true;
    return pxf_parameters_use(scope->parameters, word, false, number, error);
}

static bool is_percent(const pxf_arg_info *arg, pxf_word word) {
    return (arg->is_level || arg->is_scale) && word.length > 1 && word.chars[word.length - 1] == '%';
}

size_t pxf_split_numbers(const pxf_arg_info *arg, pxf_word word, pxf_word parts[PXF_MOST_PARTS]) {
    const bool has_percent = is_percent(arg, word);
    for (size_t count = 1;; count++) {
        const size_t name = pxf_parameter_length(word);
        const char *cross = count < most_parts(arg) ? memchr(word.chars + name, 'x', word.length - name) : NULL;
        pxf_word *part = &parts[count - 1];
        *part = (pxf_word){word.chars, cross ? (size_t)(cross - word.chars) : word.length};
        part->length -= has_percent && (!cross || is_percent(arg, *part));
        if (!cross)
            return count;
        word = (pxf_word){cross + 1, (size_t)(word.chars + word.length - cross - 1)};
    }
}

/* An x is a letter of a name, so $wx$h has no second part. */
static bool name_takes_cross(pxf_word part) {
    const size_t name = pxf_parameter_length(part);
    return name && part.chars[name - 1] == 'x' && name < part.length;
}

static pxf_status parse_numbers(const pxf_arg_info *arg, pxf_word word, const pxf_scope *scope, pxf_value *value,
                                pxf_error *error) {
    value->is_percent = is_percent(arg, word);
    pxf_word parts[PXF_MOST_PARTS];
    double numbers[PXF_MOST_PARTS];
    const size_t count = pxf_split_numbers(arg, word, parts);
    for (size_t i = 0; i < count; i++)
        if (arg->kind == PXF_ARG_PAIR && name_takes_cross(parts[i]))
            return pxf_fail(error, PXF_ERROR_PIPELINE, "a name before an x needs braces, as in ${w}x${h}");
    for (size_t i = 0; i < count; i++)
        PXF_TRY(parse_number(arg, parts[i], word, scope, value, &numbers[i], error));
    return set_numbers(arg, numbers, count, value, error);
}

static const char *choice_at(const void *arg, size_t index) {
    return ((const pxf_arg_info *)arg)->choices[index];
}

static pxf_status parse_choice(const pxf_arg_info *arg, pxf_word word, pxf_value *value, pxf_error *error) {
    if (pxf_is_parameter(word))
        return refuse_parameter(arg, ", since it is no number", error);
    size_t index;
    PXF_TRY(pxf_word_find(word, arg->name, choice_at, arg, &index, error));
    value->number = (double)index;
    value->is_choice = true;
    return PXF_OK;
}

/* `name` may start with an @, and be in quotes after that. */
static pxf_status load_file(const pxf_arg_info *arg, pxf_word name, const pxf_scope *scope, pxf_value *value,
                            pxf_error *error) {
    const bool marked = name.chars[0] == '@';
    name = (pxf_word){name.chars + marked, name.length - marked};
    if (name.length >= 2 && strchr("\"'", name.chars[0]) && name.chars[name.length - 1] == name.chars[0])
        name = (pxf_word){name.chars + 1, name.length - 2};
    if (name.length == 0)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "a file's name must %s", marked ? "follow the @" : "not be empty");
    const char *beside = scope->beside;
    const char *slash = beside && name.chars[0] != '/' ? strrchr(beside, '/') : NULL;
    pxf_text path = {0};
    pxf_text_append(&path, "%.*s%.*s", slash ? (int)(slash + 1 - beside) : 0, slash ? beside : "", (int)name.length,
                    name.chars);
    pxf_status status;
    if (path.failed)
        status = pxf_fail_memory(error, "a file's name");
    else if (arg->kind == PXF_ARG_IMAGE)
        status = pxf_image_load(path.chars, scope->options, &value->image, &value->meaning, error);
    else if (arg->kind == PXF_ARG_PICTURE)
        status = pxf_picture_load(path.chars, scope->options, &value->picture, error);
    else
        status = pxf_matrix_load(path.chars, &value->matrix, error);
    value->path = path.chars;
    return status;
}

static pxf_status parse_matrix(const pxf_arg_info *arg, pxf_word *word, const pxf_scope *scope, pxf_value *value,
                               pxf_error *error) {
    const pxf_word whole = *word;
    double number = 0;
    if (whole.chars[0] == '@') {
        PXF_TRY(load_file(arg, whole, scope, value, error));
    } else if (whole.chars[0] == '[' && whole.chars[whole.length - 1] == ']') {
        PXF_TRY(pxf_matrix_parse(whole, scope->parameters, &value->matrix, word, error));
        for (int32_t i = 0; i < value->matrix.rows * value->matrix.columns; i++)
            value->has_parameters |= pxf_parameter_in(value->matrix.values[i]) != PXF_NO_PARAMETER;
    } else if (arg->kind == PXF_ARG_NUMBERS) {
        PXF_TRY(set_matrix(arg, &number, 1, 1, &value->matrix, error));
        PXF_TRY(parse_number(arg, whole, whole, scope, value, value->matrix.values, error));
    } else {
        return refuse(arg, pxf_word_quote(whole).chars, error);
    }
    *word = whole;
    return check_orientation(arg, &value->matrix, error);
}

pxf_status pxf_value_parse(const pxf_arg_info *arg, pxf_word *word, const pxf_scope *scope, pxf_value *value,
                           pxf_error *error) {
    value->given = true;
    if (arg->kind == PXF_ARG_CHOICE || (arg->choices && isalpha((unsigned char)word->chars[0])))
        return parse_choice(arg, *word, value, error);
    if (pxf_arg_takes_matrix(arg))
        return parse_matrix(arg, word, scope, value, error);
    if (arg->per_channel && word->chars[0] == '[') {
        PXF_TRY(parse_matrix(arg, word, scope, value, error));
        return accept_channels(arg, value, error);
    }
    if (!pxf_arg_takes_image(arg))
        return parse_numbers(arg, *word, scope, value, error);
    if (!pxf_is_parameter(*word))
        return load_file(arg, *word, scope, value, error);
    if (arg->kind == PXF_ARG_PICTURE)
        return refuse_parameter(arg, "; put a file's name that starts with $ in quotes", error);
    value->has_parameters = true;
    return pxf_parameters_use(scope->parameters, *word, true, &value->number, error);
}

static pxf_status resolve_number(const pxf_arg_info *arg, const pxf_parameters *parameters, const pxf_value *value,
                                 double *number, pxf_error *error) {
    const int32_t index = pxf_parameter_in(*number);
    if (index == PXF_NO_PARAMETER)
        return PXF_OK;
    const pxf_parameter *parameter = &parameters->list[index];
    if (!parameter->is_set)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "$%s has no %s", parameter->info.name,
                        parameter->info.is_image ? "image" : "value");
    if (parameter->info.is_image)
        return PXF_OK;
    *number = parameter->number;
    const pxf_status status = check_number(arg, value, *number, error);
    if (status != PXF_OK)
        pxf_error_prefix(error, "$%s: ", parameter->info.name);
    return status;
}

static void *copy_of(const void *from, size_t bytes) {
    void *copy = bytes ? malloc(bytes) : NULL;
    return copy ? memcpy(copy, from, bytes) : NULL;
}

pxf_status pxf_value_resolve(const pxf_arg_info *arg, const pxf_parameters *parameters, pxf_value *copy,
                             pxf_error *error) {
    const int32_t count = copy->matrix.rows * copy->matrix.columns;
    copy->matrix.values = copy_of(copy->matrix.values, (size_t)count * sizeof(double));
    copy->operands = copy_of(copy->operands, (size_t)copy->operand_count * sizeof(pxf_operand));
    if ((count && !copy->matrix.values) || (copy->operand_count && !copy->operands))
        return pxf_fail_memory(error, "a plan");
    pxf_status status = PXF_OK;
    for (int32_t i = 0; i < copy->operand_count; i++)
        PXF_TRY(pxf_error_at(error, copy->operands[i].span,
                             resolve_number(arg, parameters, copy, &copy->operands[i].number, error)));
    for (int32_t i = 0; status == PXF_OK && i < count; i++)
        status = resolve_number(arg, parameters, copy, &copy->matrix.values[i], error);
    if (status == PXF_OK)
        status = resolve_number(arg, parameters, copy, &copy->number, error);
    if (status == PXF_OK)
        status = resolve_number(arg, parameters, copy, &copy->second, error);
    if (status == PXF_OK)
        status = resolve_number(arg, parameters, copy, &copy->third, error);
    return pxf_error_at(error, copy->span, status);
}

void pxf_value_release_resolved(const pxf_value *original, pxf_value *copy) {
    if (copy->matrix.values != original->matrix.values)
        free(copy->matrix.values);
    if (copy->operands != original->operands)
        free(copy->operands);
}

void pxf_value_release(pxf_value *value) {
    free(value->matrix.values);
    free(value->picture.gray);
    free(value->image.data);
    free(value->meaning);
    free(value->path);
    for (int32_t i = 0; i < value->operand_count; i++)
        pxf_pipeline_destroy(value->operands[i].pipeline);
    free(value->operands);
    *value = (pxf_value){0};
}

static bool same_bytes(const void *a, const void *b, size_t count) {
    return count == 0 || memcmp(a, b, count) == 0;
}

bool pxf_same_number(double a, double b) {
    return same_bytes(&a, &b, sizeof a);
}

static bool same_operand(const pxf_operand *a, const pxf_operand *b) {
    if (!a->pipeline || !b->pipeline)
        return a->pipeline == b->pipeline && pxf_same_number(a->number, b->number);
    bool same = a->pipeline->stage_count == b->pipeline->stage_count;
    for (int32_t i = 0; same && i < a->pipeline->stage_count; i++)
        same = pxf_stage_equal(&a->pipeline->stages[i], &b->pipeline->stages[i]);
    return same;
}

bool pxf_value_equal(const pxf_value *a, const pxf_value *b) {
    const size_t values = (size_t)a->matrix.rows * (size_t)a->matrix.columns;
    const size_t pixels = (size_t)a->picture.width * (size_t)a->picture.height;
    /* Files of several pages may arrange the same ones differently. */
    bool same = a->given == b->given && a->is_percent == b->is_percent && pxf_meaning_equal(a->meaning, b->meaning) &&
                pxf_same_ground(a->meaning, b->meaning) && a->is_choice == b->is_choice &&
                (a->image.shape.batch < 2 || (a->path && b->path && strcmp(a->path, b->path) == 0)) &&
                pxf_same_number(a->number, b->number) && pxf_same_number(a->second, b->second) &&
                a->has_z == b->has_z && pxf_same_number(a->third, b->third) && a->matrix.rows == b->matrix.rows &&
                a->matrix.columns == b->matrix.columns && a->picture.width == b->picture.width &&
                a->picture.height == b->picture.height && a->operand_count == b->operand_count &&
                same_bytes(a->matrix.values, b->matrix.values, values * sizeof(double)) &&
                same_bytes(a->picture.gray, b->picture.gray, pixels * sizeof(float)) &&
                pxf_shape_equal(&a->image.shape, &b->image.shape) &&
                same_bytes(a->image.data, b->image.data, pxf_shape_bytes(&a->image.shape));
    for (int32_t i = 0; same && i < a->operand_count; i++)
        same = same_operand(&a->operands[i], &b->operands[i]);
    return same;
}
