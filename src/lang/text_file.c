#include "lang/text_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"

static pxf_status fail_to_read(const char *path, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "%s: %s", path, strerror(errno));
}

/* A pipe has no size to ask for. */
static pxf_status read_all(FILE *file, const char *path, char **text, size_t *length, pxf_error *error) {
    for (size_t capacity = 4096;; capacity *= 2) {
        char *grown = realloc(*text, capacity + 2);
        if (!grown)
            return pxf_fail_memory(error, path);
        *text = grown;
        *length += fread(grown + *length, 1, capacity + 1 - *length, file);
        grown[*length] = '\0';
        if (ferror(file))
            return fail_to_read(path, error);
        if (*length > PXF_MAX_TEXT_BYTES)
            return pxf_fail(error, PXF_ERROR_PIPELINE, "%s is larger than the limit of %d MiB", path, PXF_MAX_TEXT_MIB);
        if (feof(file))
            return PXF_OK;
    }
}

static pxf_status make_plain(const char *path, char *text, size_t length, pxf_error *error) {
    if (strncmp(text, "\xFF\xFE", 2) == 0 || strncmp(text, "\xFE\xFF", 2) == 0)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s is UTF-16 text; save it as UTF-8", path);
    if (strlen(text) != length)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "%s has zero bytes in it, so it is not UTF-8 text", path);
    if (strncmp(text, "\xEF\xBB\xBF", 3) == 0)
        memmove(text, text + 3, length - 2);
    return PXF_OK;
}

pxf_status pxf_text_file_read(const char *path, char **text, pxf_error *error) {
    *text = NULL;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return fail_to_read(path, error);
    size_t length = 0;
    pxf_status status = read_all(file, path, text, &length, error);
    fclose(file);
    if (status == PXF_OK)
        status = make_plain(path, *text, length, error);
    if (status != PXF_OK) {
        free(*text);
        *text = NULL;
    }
    return status;
}

int32_t pxf_line_number(const char *text, const char *at) {
    int32_t line = 1;
    for (; text < at; text++)
        line += *text == '\n' || (*text == '\r' && text[1] != '\n');
    return line;
}
