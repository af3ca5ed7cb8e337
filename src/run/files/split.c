#include "run/files/split.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/text.h"
#include "run/values.h"

typedef struct pxf_split_entry {
    pxf_split_page told;
    struct pxf_split_entry *next;
    pxf_runner_report report;
    pxf_reported_value *values;
    char texts[]; /* the path, the reason and the warning */
} entry;

static bool starts_with(const char *text, const char *prefix) {
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Appends what the character, escape or field at `rest` becomes. Returns its length, or 0 for a wrong field. */
static size_t append_piece(pxf_text *path, const char *rest, int64_t page) {
    static const char plain[] = "{page}", padded[] = "{page:0";
    if (starts_with(rest, plain)) {
        pxf_text_append(path, "%" PRId64, page);
        return strlen(plain);
    }
    if (!starts_with(rest, "{page:")) {
        pxf_text_append(path, "%c", *rest);
        return 1 + (size_t)(starts_with(rest, "{{") || starts_with(rest, "}}"));
    }
    const char *digits = starts_with(rest, padded) ? rest + strlen(padded) : "";
    if (*digits < '1' || *digits > '9' || digits[1] != '}')
        return 0;
    pxf_text_append(path, "%0*" PRId64, *digits - '0', page);
    return strlen(padded) + 2;
}

pxf_status pxf_file_page_path(const char *pattern, int64_t page, char **path, pxf_error *error) {
    if (!pattern || page < 0 || !path)
        return pxf_fail(error, PXF_ERROR_ARGUMENT,
                        "pxf_file_page_path needs a pattern, a page and a place for the path");
    pxf_text made = {0};
    bool has_field = false;
    size_t length = 1;
    for (const char *rest = pattern; *rest && length; rest += length) {
        length = append_piece(&made, rest, page);
        has_field |= length > 2;
    }
    *path = length && has_field && !made.failed ? made.chars : NULL;
    if (*path)
        return PXF_OK;
    pxf_text_free(&made);
    if (length && has_field)
        return pxf_fail_memory(error, "the name of a page's file");
    return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s: a page's number is written {page}, or {page:03} for 3 digits",
                    pattern);
}

static void subtract_times(pxf_runner_report *report, const pxf_runner_report *before) {
    report->startup_ms -= before->startup_ms;
    report->decode_ms -= before->decode_ms;
    report->upload_ms -= before->upload_ms;
    report->compute_ms -= before->compute_ms;
    report->download_ms -= before->download_ms;
    report->encode_ms -= before->encode_ms;
}

pxf_status pxf_split_add(pxf_split *split, int64_t page, const char *path, const pxf_runner_report *total,
                         pxf_error *error) {
    const char *reason = total ? total->reason : "", *warning = total && total->warning ? total->warning : "";
    entry *added = calloc(1, sizeof *added + strlen(path) + strlen(reason) + strlen(warning) + 3);
    if (!added || (total && pxf_values_copy(total->values, &added->values, NULL) != PXF_OK)) {
        free(added);
        return pxf_fail(error, PXF_ERROR_MEMORY, "%s: out of memory for its report", path);
    }
    char *own_reason = stpcpy(added->texts, path) + 1, *own_warning = stpcpy(own_reason, reason) + 1;
    stpcpy(own_warning, warning);
    added->told = (pxf_split_page){.page = page, .path = added->texts, .report = total ? &added->report : NULL};
    if (total) {
        added->report = *total;
        added->report.reason = own_reason;
        added->report.warning = *warning ? own_warning : NULL;
        added->report.values = added->values;
        subtract_times(&added->report, &split->so_far);
        split->so_far = *total;
    }
    if (split->last)
        split->last->told.next = &added->told;
    *(split->last ? &split->last->next : &split->first) = added;
    split->last = added;
    return PXF_OK;
}

const pxf_split_page *pxf_split_first(const pxf_split *split) {
    return split->first ? &split->first->told : NULL;
}

void pxf_split_free(pxf_split *split) {
    for (entry *each = split->first, *next; each; each = next) {
        next = each->next;
        free(each->values);
        free(each);
    }
    *split = (pxf_split){0};
}
