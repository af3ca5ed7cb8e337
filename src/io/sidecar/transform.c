/* The six numbers that place a picture on the ground, as text. */
#include <string.h>

#include "core/number.h"
#include "io/geo/geo.h"
#include "io/sidecar/revise.h"

enum {
    NUMBERS = 6,
    LONGEST_NUMBER = 80
};

struct pxf_notation {
    int places[NUMBERS]; /* in the text, of each number of the transform */
    double origin;       /* it gives the place of the point (origin, origin) */
    const char *gaps, *separator, *ending;
};

/* A world file gives the centre of the first pixel, and may have decimal commas. */
const pxf_notation pxf_world_notation = {{0, 2, 4, 1, 3, 5}, 0.5, " \t\r\n\xEF\xBB\xBF", "\n", "\n"};
const pxf_notation pxf_gdal_notation = {{1, 2, 0, 4, 5, 3}, 0, ", \t\r\n", ", ", ""};

bool pxf_transform_parse(const pxf_notation *form, const char *text, double transform[6]) {
    double numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++) {
        text += strspn(text, form->gaps);
        const size_t length = strcspn(text, form->gaps);
        char word[LONGEST_NUMBER] = "";
        for (size_t k = 0; k < length && k < sizeof word; k++)
            word[k] = (char)(text[k] == ',' ? '.' : text[k]);
        if (length > sizeof word || !pxf_number_parse(word, length, &numbers[i]))
            return false;
        text += length;
    }
    for (int i = 0; i < NUMBERS; i++)
        transform[i] = numbers[form->places[i]];
    for (double *row = transform; row < transform + NUMBERS; row += 3)
        row[2] -= (row[0] + row[1]) * form->origin;
    return transform[0] * transform[4] != transform[1] * transform[3];
}

void pxf_transform_append(pxf_text *out, const pxf_notation *form, const double transform[6]) {
    double numbers[NUMBERS];
    for (int i = 0; i < NUMBERS; i++)
        numbers[form->places[i]] =
            transform[i] + (i % 3 == 2 ? (transform[i - 2] + transform[i - 1]) * form->origin : 0);
    for (int i = 0; i < NUMBERS; i++)
        pxf_text_append(out, "%s%s", pxf_number_rounded(numbers[i], PXF_ALL_DIGITS).chars,
                        i + 1 < NUMBERS ? form->separator : form->ending);
}

pxf_status pxf_fail_misplaced(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE,
                    "its georeferencing cannot be corrected to fit the new image; write to another name");
}

static pxf_status revise(const pxf_notation *form, const char *text, const pxf_replacement *change, pxf_text *revised,
                         pxf_error *error) {
    double transform[NUMBERS];
    if (!change->moves)
        return PXF_OK;
    if (!change->has_map || !pxf_transform_parse(form, text, transform))
        return pxf_fail_misplaced(error);
    const pxf_affine *map = &change->map;
    for (double *row = transform; row < transform + NUMBERS; row += 3) {
        const double across = row[0], down = row[1];
        row[0] = across * map->xx + down * map->yx;
        row[1] = across * map->xy + down * map->yy;
        row[2] += across * map->x0 + down * map->y0;
    }
    pxf_transform_append(revised, form, transform);
    return revised->failed ? pxf_fail_memory(error, "its georeferencing") : PXF_OK;
}

pxf_status pxf_revise_world_file(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    return revise(&pxf_world_notation, text, change, revised, error);
}

pxf_status pxf_revise_geotransform(const char *text, const pxf_replacement *change, pxf_text *revised,
                                   pxf_error *error) {
    return revise(&pxf_gdal_notation, text, change, revised, error);
}
