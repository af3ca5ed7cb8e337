/* Correcting the six numbers that place a picture on the ground. */
#include <string.h>

#include "core/number.h"
#include "io/sidecar/revise.h"

enum {
    NUMBERS = 6,
    ALL_DIGITS = 17
};

/* Where a text has the numbers of each ground axis: its step along a row, its step down a column, and its value at the
 * point (origin, origin). */
typedef struct notation {
    struct {
        int across, down, start;
    } axes[2];
    double origin;
    const char *separator, *ending;
} notation;

pxf_status pxf_fail_misplaced(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE,
                    "its georeferencing cannot be corrected to fit the new image; write to another name");
}

static bool read_numbers(const char *text, double numbers[NUMBERS]) {
    static const char gaps[] = ", \t\r\n";
    for (int i = 0; i < NUMBERS; i++) {
        text += strspn(text, gaps);
        const size_t length = strcspn(text, gaps);
        if (!pxf_number_parse(text, length, &numbers[i]))
            return false;
        text += length;
    }
    return true;
}

static pxf_status revise(const notation *form, const char *text, const pxf_replacement *change, pxf_text *revised,
                         pxf_error *error) {
    double numbers[NUMBERS];
    if (!change->moves)
        return PXF_OK;
    if (!change->has_map || !read_numbers(text, numbers))
        return pxf_fail_misplaced(error);
    const pxf_affine *map = &change->map;
    const double x = (map->xx + map->xy - 1) * form->origin + map->x0;
    const double y = (map->yx + map->yy - 1) * form->origin + map->y0;
    for (size_t i = 0; i < PXF_COUNT(form->axes); i++) {
        const double across = numbers[form->axes[i].across], down = numbers[form->axes[i].down];
        numbers[form->axes[i].across] = across * map->xx + down * map->yx;
        numbers[form->axes[i].down] = across * map->xy + down * map->yy;
        numbers[form->axes[i].start] += across * x + down * y;
    }
    for (int i = 0; i < NUMBERS; i++)
        pxf_text_append(revised, "%s%s", pxf_number_rounded(numbers[i], ALL_DIGITS).chars,
                        i + 1 < NUMBERS ? form->separator : form->ending);
    return revised->failed ? pxf_fail_memory(error, "its georeferencing") : PXF_OK;
}

/* It gives the centre of the first pixel. */
pxf_status pxf_revise_world_file(const char *text, const pxf_replacement *change, pxf_text *revised, pxf_error *error) {
    return revise(&(notation){{{0, 2, 4}, {1, 3, 5}}, 0.5, "\n", "\n"}, text, change, revised, error);
}

pxf_status pxf_revise_geotransform(const char *text, const pxf_replacement *change, pxf_text *revised,
                                   pxf_error *error) {
    return revise(&(notation){{{1, 2, 0}, {4, 5, 3}}, 0, ", ", ""}, text, change, revised, error);
}
