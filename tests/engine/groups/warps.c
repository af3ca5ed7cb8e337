/* rotate by any angle, affine and perspective. */
#include "engine/trial.h"
#include "support/unit.h"

#define NONE REF_NO_ALPHA

void list_warp(void) {
    static const ref_format gray8 = {REF_U8, 1, NONE}, pair8 = {REF_U8, 2, NONE}, rgb8 = {REF_U8, 3, NONE},
                            four8 = {REF_U8, 4, NONE}, many8 = {REF_U8, 7, NONE}, rgba8 = {REF_U8, 4, 3},
                            gray16 = {REF_U16, 1, NONE}, rgba16 = {REF_U16, 4, 0}, grayf = {REF_F32, 1, NONE},
                            rgbf = {REF_F32, 3, NONE}, manyf = {REF_F32, 64, NONE};
    const case_row rows[] = {
        {"rotate 7", gray8, 301, 170, 1, true},
        {"rotate -133.3 size=same border=mirror", gray8, 160, 140, 2, true},
        {"rotate 45 size=150x131 fill=[9 200 255]", rgb8, 203, 130, 1, true},
        {"rotate 90 size=same border=nearest", pair8, 131, 70, 1, false},
        {"affine [1 0.25 -2.5; -0.1 0.9 7] border=wrap", four8, 0, 0, 0, false},
        {"rotate 200 size=37x21 border=reflect", many8, 50, 40, 1, false},
        {"rotate 12 filter=cubic", rgba8, 70, 45, 1, true},
        {"rotate -3 size=same fill=[65535 9 8 7]", rgba16, 90, 70, 1, false},
        {"affine [2.5 0 0; 0.3 3 0] size=fit filter=cubic", gray16, 41, 27, 2, false},
        {"affine [0 1 0.5; 1 0 0] size=70x9 fill=-3.5", grayf, 0, 0, 0, false},
        {"rotate 31 filter=nearest fill=7", rgbf, 100, 71, 1, false},
        {"rotate 61 size=13x9 filter=cubic border=mirror", manyf, 11, 12, 1, false},
        /* Boxes too large for a patch. */
        {"affine [0.11 0.02 0; -0.02 0.13 9] size=fit", gray8, 700, 500, 1, true},
        {"affine [0.2 0 0; 0 0.1 0] size=70x65 filter=nearest border=wrap", rgb8, 200, 300, 1, false},
        /* Cells that are mild, that are steep, and that hold the horizon. */
        {"perspective [1 0.1 -5; 0.02 1.2 3; 0.0002 0.0005 1]", gray8, 300, 200, 1, true},
        {"perspective [-1 0 0; 0 -1 0; 0 -0.012 -1] size=130x140 border=reflect", gray8, 150, 190, 1, true},
        {"perspective [0.9 -0.2 4; 0.1 1 0; 0.001 -0.002 1] size=fit filter=cubic", rgb8, 120, 90, 1, false},
        {"perspective [1 0 0; 0 1 0; 0.001 0 1] filter=nearest border=nearest", gray16, 0, 0, 0, false},
        /* Positions far from the origin, in fixed point and beyond it. */
        {"affine [1.0001 0.3 -0.2; 0.00001 1 0] border=mirror", gray16, 65536, 2, 1, false},
        {"affine [1 0 0.3; 0.2 0.9999 0]", gray8, 1, 270001, 1, false},
        {"affine [1 0 -1e12; 0 1 1e15] fill=9", gray8, 70, 3, 1, false},
        /* Programs on both sides, of which only the second sees the fill. */
        {"gray | rotate 20 fill=7 | invert | rgb", rgb8, 90, 80, 1, false},
        {"absdiff (rotate 2 size=same)", rgb8, 140, 70, 1, false},
    };
    for (int i = 0; i < COUNT(rows); i++)
        case_add_row(&rows[i], true, rows[i].width ? 2 : 5);
}
