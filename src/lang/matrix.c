/* Matrices as text. Spreadsheets put semicolons between values and MATLAB puts them between rows, and half of the world
 * writes 0,5 for 0.5, so the text is surveyed for its habits before it is read. */
#include "lang/matrix.h"

#include <stdlib.h>
#include <string.h>

#include "core/number.h"
#include "lang/text_file.h"

/* A value and the gap that comes before it. */
typedef struct cell {
    pxf_word word;
    bool starts_line, after_blank;
    int32_t commas, semicolons; /* since the last value or line break */
} cell;

typedef struct reader {
    const char *start, *at, *end;
    bool bracketed;
    pxf_word culprit;
    pxf_parameters *parameters; /* NULL where there may be none */
} reader;

static bool is_one_of(char letter, const char *set) {
    return strchr(set, letter) != NULL;
}

static bool is_capital(char letter) {
    return letter >= 'A' && letter <= 'Z';
}

/* Taking a spreadsheet's #DIV/0! or #N/A for a comment would silently drop its row. */
static bool at_comment(const reader *text) {
    const char *at = text->at;
    return *at == '#' && !(text->end - at > 2 && is_capital(at[1]) && (is_capital(at[2]) || at[2] == '/'));
}

static void skip_gap(reader *text, cell *next) {
    bool comment = false;
    for (; text->at < text->end; text->at++) {
        const char letter = *text->at;
        if (is_one_of(letter, "\r\n")) {
            *next = (cell){.starts_line = true};
            comment = false;
        } else if (comment || at_comment(text)) {
            comment = true;
        } else if (is_one_of(letter, " \t,;")) {
            next->after_blank |= is_one_of(letter, " \t");
            next->commas += letter == ',';
            next->semicolons += letter == ';';
        } else {
            return;
        }
    }
}

static bool next_cell(reader *text, cell *next) {
    *next = (cell){.starts_line = text->at == text->start};
    skip_gap(text, next);
    const char *first = text->at;
    for (bool quoted = false; text->at < text->end; text->at++) {
        quoted ^= *text->at == '"';
        if (quoted ? is_one_of(*text->at, "\r\n") : is_one_of(*text->at, " \t,;\r\n") || at_comment(text))
            break;
    }
    next->word = (pxf_word){first, (size_t)(text->at - first)};
    return next->word.length > 0;
}

static bool after_bare_comma(const cell *value) {
    return value->commas == 1 && !value->semicolons && !value->after_blank && !value->starts_line;
}

/* Whether `value` reads as the digits after a decimal comma that follows `before`. */
static bool could_be_fraction(const cell *before, const cell *value) {
    return !after_bare_comma(before) && before->word.chars[0] != '$' &&
           !memchr(before->word.chars, '.', before->word.length) &&
           !memchr(value->word.chars, '.', value->word.length) && is_one_of(value->word.chars[0], "0123456789");
}

typedef struct habits {
    bool blanks, commas, semicolons; /* what comes between the values of a line */
    bool commas_separate;            /* some comma cannot be a decimal one */
    bool whole_parts;                /* some comma follows other than a 0 */
    bool padded;                     /* some comma is followed by a leading zero, as in 1,05 */
    pxf_word first_pair;             /* the first two values with only a comma between */
} habits;

static void note_bare_comma(habits *seen, const cell *before, const cell *value) {
    const char *first = before->word.chars;
    if (!seen->first_pair.chars)
        seen->first_pair = (pxf_word){first, (size_t)(value->word.chars - first) + value->word.length};
    seen->commas_separate |= !could_be_fraction(before, value);
    seen->whole_parts |= !pxf_word_is(before->word, "0") && !pxf_word_is(before->word, "-0");
    seen->padded |= value->word.length > 1 && value->word.chars[0] == '0';
}

static habits survey(reader text) {
    habits seen = {0};
    cell before = {.word = pxf_word_of("")}, value;
    for (; next_cell(&text, &value); before = value) {
        if (value.starts_line)
            continue;
        seen.semicolons |= value.semicolons > 0;
        seen.commas |= value.commas > 0;
        seen.blanks |= !value.semicolons && !value.commas;
        if (after_bare_comma(&value))
            note_bare_comma(&seen, &before, &value);
    }
    return seen;
}

static bool has_decimal_commas(const reader *text, const habits *seen) {
    if (!seen->first_pair.chars || seen->commas_separate)
        return false;
    return seen->blanks || seen->padded || (!text->bracketed && (seen->semicolons || !seen->whole_parts));
}

static const char *hint_for(pxf_word word) {
    if (word.length > 0 && word.chars[0] == '#')
        return "; if it is a comment, put a space after the #";
    if (word.length > 0 && is_one_of(word.chars[0], "-0123456789") && memchr(word.chars, '/', word.length))
        return "; for fractions, give whole numbers and divide=";
    if (memchr(word.chars, '[', word.length) || memchr(word.chars, ']', word.length))
        return "; a matrix has one pair of brackets, as in [1 2; 3 4]";
    return memchr(word.chars, ',', word.length) ? "; write decimals with a point" : "";
}

static pxf_word without_quotes(pxf_word word) {
    const bool quoted = word.length >= 2 && word.chars[0] == '"' && word.chars[word.length - 1] == '"';
    return quoted ? (pxf_word){word.chars + 1, word.length - 2} : word;
}

static pxf_status append_value(pxf_parameters *parameters, pxf_number_matrix *matrix, size_t count, pxf_word word,
                               pxf_error *error) {
    word = without_quotes(word);
    double number;
    if (parameters && pxf_is_parameter(word))
        PXF_TRY(pxf_parameters_use(parameters, word, false, &number, error));
    else if (!pxf_number_parse(word.chars, word.length, &number))
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s is not a number%s", pxf_word_quote(word).chars, hint_for(word));
    if ((count & (count - 1)) == 0) {
        double *grown = realloc(matrix->values, (count ? 2 * count : 1) * sizeof *grown);
        if (!grown)
            return pxf_fail_memory(error, "a matrix");
        matrix->values = grown;
    }
    matrix->values[count] = number;
    return PXF_OK;
}

/* Reads the row that starts with `value`, and leaves there the start of the next one, or an empty word. */
static pxf_status read_row(reader *text, bool semicolon_ends_row, cell *value, pxf_number_matrix *matrix,
                           pxf_error *error) {
    const char *first = value->word.chars;
    const size_t earlier = (size_t)matrix->rows * (size_t)matrix->columns;
    int32_t count = 0;
    do {
        text->culprit = value->word;
        if (value->commas + (semicolon_ends_row ? 0 : value->semicolons) > (value->starts_line ? 0 : 1))
            return pxf_fail(error, PXF_ERROR_PIPELINE, "there is an empty cell before %s; write 0 for no weight",
                            pxf_word_quote(value->word).chars);
        PXF_TRY(append_value(text->parameters, matrix, earlier + (size_t)count++, value->word, error));
        PXF_TRY(pxf_matrix_check_size((size_t)matrix->rows + 1, (size_t)count, error));
    } while (next_cell(text, value) && !value->starts_line && !(semicolon_ends_row && value->semicolons));

    text->culprit = (pxf_word){first, (size_t)(text->culprit.chars - first) + text->culprit.length};
    if (matrix->rows++ > 0 && count != matrix->columns)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "row %d has %d value%s, but the first row has %d", matrix->rows,
                        count, count == 1 ? "" : "s", matrix->columns);
    matrix->columns = count;
    return PXF_OK;
}

static pxf_status read_matrix(reader *text, pxf_number_matrix *matrix, pxf_error *error) {
    const habits seen = survey(*text);
    if (has_decimal_commas(text, &seen)) {
        text->culprit = seen.first_pair;
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "%s could be one number or two; write decimals with a point, and put spaces between values",
                        pxf_word_quote(seen.first_pair).chars);
    }
    cell value;
    if (!next_cell(text, &value))
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the matrix is empty");
    while (value.word.length > 0)
        PXF_TRY(read_row(text, text->bracketed || seen.blanks || seen.commas, &value, matrix, error));
    return PXF_OK;
}

static reader open_text(pxf_word text) {
    const char *first = text.chars, *end = text.chars + text.length;
    while (first < end && is_one_of(*first, " \t\r\n"))
        first++;
    while (first < end && is_one_of(end[-1], " \t\r\n"))
        end--;
    const bool bracketed = end - first >= 2 && *first == '[' && end[-1] == ']';
    return (reader){first + bracketed, first + bracketed, end - bracketed, bracketed, text, NULL};
}

pxf_status pxf_matrix_check_size(size_t rows, size_t columns, pxf_error *error) {
    if (rows < 1 || columns < 1)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the matrix is empty");
    if (rows > PXF_MAX_MATRIX_SIDE || columns > PXF_MAX_MATRIX_SIDE || rows * columns > PXF_MAX_MATRIX_VALUES)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the matrix is too large: the limits are %d a side and %d in all",
                        PXF_MAX_MATRIX_SIDE, PXF_MAX_MATRIX_VALUES);
    return PXF_OK;
}

pxf_status pxf_matrix_parse(pxf_word text, pxf_parameters *parameters, pxf_number_matrix *matrix, pxf_word *culprit,
                            pxf_error *error) {
    reader cells = open_text(text);
    cells.parameters = parameters;
    const pxf_status status = read_matrix(&cells, matrix, error);
    *culprit = cells.culprit;
    return status;
}

pxf_word pxf_matrix_next_value(pxf_word text, const char **rest) {
    reader cells = open_text(text);
    cells.at = *rest ? *rest : cells.at;
    cell value;
    next_cell(&cells, &value);
    *rest = cells.at;
    return without_quotes(value.word);
}

pxf_status pxf_matrix_load(const char *path, pxf_number_matrix *matrix, pxf_error *error) {
    char *text;
    PXF_TRY(pxf_text_file_read(path, &text, error));
    pxf_word culprit;
    const pxf_status status = pxf_matrix_parse(pxf_word_of(text), NULL, matrix, &culprit, error);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s, line %d: ", path, pxf_line_number(text, culprit.chars));
    free(text);
    return status;
}
