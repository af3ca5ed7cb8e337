/* Tables as one CSV file. Its header is known only after the last table, so the rows wait in a temporary file. There
 * each is its count of fields, its text and a NUL. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <pixfuse/measure.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "core/number.h"
#include "io/stream/sink.h"

enum {
    MOST_COLUMNS = 300,
    NAME_BYTES = 24
};

struct pxf_csv {
    pxf_sink sink;
    FILE *rows;
    uint16_t column_count; /* after `input` and `page` */
    char columns[MOST_COLUMNS][NAME_BYTES];
    char name[]; /* for messages */
};

static pxf_status blame(const pxf_csv *csv, pxf_status status, pxf_error *error) {
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", csv->name);
    return status;
}

static pxf_status fail_rows(pxf_error *error) {
    return pxf_fail(error, errno == ENOMEM ? PXF_ERROR_MEMORY : PXF_ERROR_FILE,
                    "cannot keep its rows in a temporary file: %s; TMPDIR names its folder", strerror(errno));
}

pxf_status pxf_csv_open(const char *path, pxf_csv **csv, pxf_error *error) {
    if (csv)
        *csv = NULL;
    if (!path || !csv)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_csv_open: `path` or `csv` is NULL");
    const char *name = strcmp(path, "-") == 0 ? "standard output" : path;
    pxf_csv *made = calloc(1, sizeof *made + strlen(name) + 1);
    if (!made)
        return pxf_fail_memory(error, "a table");
    memcpy(made->name, name, strlen(name) + 1);
    made->sink = PXF_CLOSED_SINK;
    pxf_status status = pxf_sink_open(&made->sink, path, false, error);
    if (status == PXF_OK && !(made->rows = pxf_spool_open()))
        status = fail_rows(error);
    if (blame(made, status, error) == PXF_OK)
        *csv = made;
    else
        pxf_csv_close(made);
    return status;
}

void pxf_csv_close(pxf_csv *csv) {
    if (!csv)
        return;
    pxf_sink_close(&csv->sink);
    if (csv->rows)
        fclose(csv->rows);
    free(csv);
}

/* A spreadsheet runs a field that starts as a formula does, so that gets `guard` in front. Where the comma is the
 * decimal mark, it splits fields at semicolons. */
static void put_text(FILE *file, const char *text, const char *guard) {
    const bool is_quoted = strpbrk(text, ",;\"\t\r\n") != NULL;
    fputs(is_quoted ? "\"" : "", file);
    fputs(*text && strchr("=+-@ \t\r\n", *text) && strcmp(text, "-") != 0 ? guard : "", file);
    for (; *text; text++) {
        if (*text == '"')
            putc_unlocked('"', file);
        putc_unlocked(*text, file);
    }
    fputs(is_quoted ? "\"" : "", file);
}

static void put_integer(FILE *file, int64_t value) {
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--first = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--first = '-';
    fwrite_unlocked(first, 1, (size_t)(digits + sizeof digits - first), file);
}

/* With the 15 digits that a spreadsheet keeps. NaN is an empty field. */
static void put_number(FILE *file, double value) {
    if (fabs(value) <= 0x1p53 && value == floor(value))
        put_integer(file, (int64_t)value);
    else if (!isnan(value))
        fputs(pxf_number_format(value).chars, file);
}

/* Adds the name if it is new. */
static size_t place_of(pxf_csv *csv, const char *name) {
    size_t place = 0;
    while (place < csv->column_count && strcmp(csv->columns[place], name) != 0)
        place++;
    if (place == csv->column_count)
        snprintf(csv->columns[csv->column_count++], NAME_BYTES, "%s", name);
    return place;
}

pxf_status pxf_csv_add(pxf_csv *csv, const char *input, int64_t page, const pxf_measurements *table, pxf_error *error) {
    if (!csv || !input || !table)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_csv_add was given NULL");
    const pxf_column *columns[MOST_COLUMNS] = {0}, *column;
    for (size_t i = 0; (column = pxf_measurements_column_at(table, i)); i++)
        columns[place_of(csv, column->name)] = column;
    const size_t unit = table->unit ? place_of(csv, "unit") : MOST_COLUMNS;
    FILE *file = csv->rows;
    for (int64_t row = 0; row < table->rows; row++) {
        fwrite_unlocked(&csv->column_count, sizeof csv->column_count, 1, file);
        put_text(file, input, "./");
        putc_unlocked(',', file);
        put_integer(file, page);
        for (size_t i = 0; i < csv->column_count; i++) {
            putc_unlocked(',', file);
            if (table->unit && i == unit)
                put_text(file, table->unit, "'");
            else if (columns[i] && columns[i]->integers)
                put_integer(file, columns[i]->integers[row]);
            else if (columns[i])
                put_number(file, columns[i]->numbers[row]);
        }
        putc_unlocked('\0', file);
    }
    return ferror(file) ? blame(csv, fail_rows(error), error) : PXF_OK;
}

static pxf_status write_text(pxf_csv *csv, const char *text, pxf_error *error) {
    return pxf_sink_write(&csv->sink, text, strlen(text), error);
}

/* `*line` is getdelim's. */
static pxf_status write_all(pxf_csv *csv, char **line, pxf_error *error) {
    PXF_TRY(write_text(csv, "input,page", error));
    for (size_t i = 0; i < csv->column_count; i++) {
        PXF_TRY(write_text(csv, ",", error));
        PXF_TRY(write_text(csv, csv->columns[i], error));
    }
    PXF_TRY(write_text(csv, "\n", error));
    if (ferror(csv->rows) || fseek(csv->rows, 0, SEEK_SET) != 0)
        return fail_rows(error);
    size_t room = 0;
    for (uint16_t fields; fread(&fields, sizeof fields, 1, csv->rows);) {
        if (getdelim(line, &room, '\0', csv->rows) < 0)
            return fail_rows(error);
        PXF_TRY(write_text(csv, *line, error));
        for (; fields <= csv->column_count; fields++)
            PXF_TRY(write_text(csv, fields < csv->column_count ? "," : "\n", error));
    }
    return ferror(csv->rows) ? fail_rows(error) : pxf_sink_commit(&csv->sink, error);
}

pxf_status pxf_csv_commit(pxf_csv *csv, pxf_error *error) {
    if (!csv)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_csv_commit: `csv` is NULL");
    char *line = NULL;
    const pxf_status status = write_all(csv, &line, error);
    free(line);
    return blame(csv, status, error);
}
