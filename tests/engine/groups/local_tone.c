/* `bilateral` and `clahe`. */
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

void list_local_tone(void) {
    static const case_row rows[] = {
        {"bilateral 2 25", {REF_U8, 1, NONE}, .on_slow = true},
        {"bilateral 1 200 border=wrap", {REF_U8, 3, NONE}, .on_slow = false},
        {"bilateral 0.7 60 border=constant fill=9", {REF_U8, 4, 0}, .on_slow = true},
        {"bilateral 1 30000 border=nearest", {REF_U16, 1, NONE}, .on_slow = false},
        {"bilateral 1 40000 border=reflect", {REF_U16, 2, 1}, .on_slow = false},
        {"bilateral 1 0.3", {REF_F32, 1, NONE}, .on_slow = false},
        {"bilateral 0.5 2", {REF_F32, 3, NONE}, .on_slow = true},
        {"bilateral 0.1 1e-30 radius=3", {REF_U8, 1, NONE}, .on_slow = false},
        {"gray | bilateral 1 40 | invert", {REF_U8, 3, NONE}, .on_slow = false},
        /* A disk that is not unrolled, and tiles too large for local memory. */
        {"bilateral 4 50", {REF_U8, 1, NONE}, 45, 37, 2, false},
        {"bilateral 25 60000", {REF_U16, 1, NONE}, 19, 11, 1, false},
        {"bilateral 1 5000", {REF_U8, 64, 7}, 37, 5, 1, false},
        {"clahe", {REF_U8, 1, NONE}, .on_slow = true},
        {"clahe clip=0 tiles=3x2", {REF_U8, 3, NONE}, .on_slow = false},
        {"clahe clip=7.5 tiles=1", {REF_U8, 4, 3}, .on_slow = false},
        {"clahe tiles=64x5", {REF_U8, 1, NONE}, 9, 200, 1, true},
        {"gray | clahe tiles=2 | invert", {REF_U8, 3, NONE}, .on_slow = false},
        /* Tiles that divide the image, that take several blocks and chunks, and a batch that a GPU takes in turns. */
        {"clahe tiles=2x1", {REF_U8, 1, NONE}, 4500, 48, 1, true},
        {"clahe clip=100 tiles=2x3", {REF_U16, 2, NONE}, 131, 70, 1, true},
        {"clahe tiles=4", {REF_U16, 1, NONE}, 16, 12, 12, false},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], true, rows[i].width ? 1 : 6);
}
