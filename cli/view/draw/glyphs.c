#include "glyphs.h"

#include <math.h>

enum {
    FIRST = ' ',
    GLYPHS = 96,
    LEFT_MARGIN = 1,
    TOP_MARGIN = 4,
    CURVE_PIECES = 6
};

/* A point is two hexadecimal digits: x from 0 to 6, and y from 0 at the top of a capital to a on the base line. Lines
 * join the points, a ~ before a point makes it the control point of a curve, and a space lifts the pen. */
static const char *const strokes[GLYPHS] = {
    "",                                                   /* space */
    "3036 393a",                                          /* ! */
    "2023 4043",                                          /* " */
    "201a 504a 0363 0767",                                /* # */
    "62~5131~0103~0535~6567~6939~1908 303b",              /* $ */
    "10~0001~0313~2322~2010 57~4748~4a5a~6a69~6757 600a", /* % */
    "6a13~0030~5042~0507~0a2a~5a66",                      /* & */
    "3033",                                               /* ' */
    "40~2226~2a4c",                                       /* ( */
    "20~4246~4a2c",                                       /* ) */
    "3238 0367 6307",                                     /* * */
    "3339 0666",                                          /* + */
    "393a2c",                                             /* , */
    "1656",                                               /* - */
    "29393a2a29",                                         /* . */
    "501b",                                               /* / */
    "30~606466~6a3a~0a0604~0030 4327",                    /* 0 */
    "12303a 0a6a",                                        /* 1 */
    "02~1030~6063~64460a6a",                              /* 2 */
    "01~1030~6062~643525 35~6567~6a3a~1a09",              /* 3 */
    "5a50400767",                                         /* 4 */
    "60000434~6467~6a3a~1a09",                            /* 5 */
    "5040~000507~0a3a~6a67~6434~1406",                    /* 6 */
    "00602a",                                             /* 7 */
    "30~6062~6535~0502~0030 35~6567~6a3a~0a07~0535",      /* 8 */
    "1a2a~6a6563~6030~0003~0636~5664",                    /* 9 */
    "2434352524 29393a2a29",                              /* : */
    "2434352524 393a2c",                                  /* ; */
    "630669",                                             /* < */
    "0464 0868",                                          /* = */
    "036609",                                             /* > */
    "02~1030~6062~633537 3a3a",                           /* ? */
    "6747~2725~2343636763~6030~000407~0b3b5b",            /* @ */
    "0a306a 1757",                                        /* A */
    "000a3a~6a67~653505 0030~6062~6535",                  /* B */
    "61~5030~000406~0a3a~5a69",                           /* C */
    "000a2a~6a6664~602000",                               /* D */
    "60000a6a 0555",                                      /* E */
    "60000a 0555",                                        /* F */
    "61~5030~000406~0a3a~5a696535",                       /* G */
    "000a 606a 0565",                                     /* H */
    "1050 303a 1a5a",                                     /* I */
    "205057~5a2a~1a09",                                   /* J */
    "000a 6006 246a",                                     /* K */
    "000a6a",                                             /* L */
    "0a0036606a",                                         /* M */
    "0a006a60",                                           /* N */
    "30~606466~6a3a~0a0604~0030",                         /* O */
    "0a0030~6063~663606",                                 /* P */
    "30~606466~6a3a~0a0604~0030 386c",                    /* Q */
    "0a0030~6062~653505 356a",                            /* R */
    "61~5030~0002~0435~6668~6a3a~1a09",                   /* S */
    "0060 303a",                                          /* T */
    "0007~0a3a~6a6760",                                   /* U */
    "003a60",                                             /* V */
    "001a345a60",                                         /* W */
    "006a 600a",                                          /* X */
    "003560 353a",                                        /* Y */
    "00600a6a",                                           /* Z */
    "50202c5c",                                           /* [ */
    "105b",                                               /* backslash */
    "10404c1c",                                           /* ] */
    "043064",                                             /* ^ */
    "0c6c",                                               /* _ */
    "2042",                                               /* ` */
    "1333~63666a 6626~0608~0a2a~5a68",                    /* a */
    "000a 05~1333~636667~6a3a~1a08",                      /* b */
    "64~5333~030607~0a3a~5a69",                           /* c */
    "606a 65~5333~030607~0a3a~5a68",                      /* d */
    "0666~6333~030607~0a3a5a",                            /* e */
    "6040~20222a 0353",                                   /* f */
    "636a~6d3d1d 65~5333~0306~0939~5967",                 /* g */
    "000a 05~1333~63666a",                                /* h */
    "13333a 0a6a 3030",                                   /* i */
    "13434b~4d2d0d 4040",                                 /* j */
    "000a 5307 266a",                                     /* k */
    "103038~3a5a6a",                                      /* l */
    "030a 04~1323~33353a 34~4353~63656a",                 /* m */
    "030a 05~1333~63666a",                                /* n */
    "33~636667~6a3a~0a0706~0333",                         /* o */
    "030d 05~1333~636667~6a3a~1a08",                      /* p */
    "636d 65~5333~030607~0a3a~5a68",                      /* q */
    "131a 16~2343~6364",                                  /* r */
    "5323~0304~0636~6768~6a4a0a",                         /* s */
    "2128~2a4a6a 0363",                                   /* t */
    "0307~0a3a~5a68 636a",                                /* u */
    "033a63",                                             /* v */
    "031a355a63",                                         /* w */
    "036a 630a",                                          /* x */
    "033a 632c~2d0d",                                     /* y */
    "03630a6a",                                           /* z */
    "50~303234~3616~36383a~3c5c",                         /* { */
    "303d",                                               /* | */
    "10~303234~3656~36383a~3c1c",                         /* } */
    "07~1436~5865",                                       /* ~ */
    "01616a0a01",                                         /* any other */
};

typedef struct point {
    float x, y;
} point;

static point read_point(const char **text) {
    const char *digits = *text;
    *text += 2;
    return (point){(float)(digits[0] - '0' + LEFT_MARGIN),
                   (float)((digits[1] >= 'a' ? digits[1] - 'a' + 10 : digits[1] - '0') + TOP_MARGIN)};
}

static point between(point from, point to, float share) {
    return (point){from.x + (to.x - from.x) * share, from.y + (to.y - from.y) * share};
}

static void trace_line(uint8_t *cover, point from, point to) {
    const float reach = 1.2f, dx = to.x - from.x, dy = to.y - from.y, square = fmaxf(dx * dx + dy * dy, 1e-6f);
    for (int y = 0; y < LINE_HEIGHT; y++)
        for (int x = 0; x < LETTER_WIDTH; x++, cover++) {
            const float along = (((float)x - from.x) * dx + ((float)y - from.y) * dy) / square;
            const point nearest = between(from, to, fminf(fmaxf(along, 0), 1));
            const float distance = hypotf((float)x - nearest.x, (float)y - nearest.y);
            *cover = (uint8_t)fmaxf(*cover, 255 * fminf(reach - distance, 1));
        }
}

static void trace_curve(uint8_t *cover, point from, point control, point to) {
    point last = from;
    for (int piece = 1; piece <= CURVE_PIECES; piece++) {
        const float share = (float)piece / CURVE_PIECES;
        const point next = between(between(from, control, share), between(control, to, share), share);
        trace_line(cover, last, next);
        last = next;
    }
}

static void trace(uint8_t *cover, const char *text) {
    while (*text) {
        for (point pen = read_point(&text), next; *text && *text != ' '; pen = next) {
            const bool curved = *text == '~';
            text += curved;
            const point control = read_point(&text);
            next = curved ? read_point(&text) : control;
            if (curved)
                trace_curve(cover, pen, control, next);
            else
                trace_line(cover, pen, next);
        }
        text += *text == ' ';
    }
}

const uint8_t *glyph_cover(char character) {
    static uint8_t covers[GLYPHS][LETTER_WIDTH * LINE_HEIGHT];
    static bool traced[GLYPHS];
    const unsigned code = (unsigned char)character, index = code - FIRST < GLYPHS ? code - FIRST : GLYPHS - 1;
    if (!traced[index])
        trace(covers[index], strokes[index]);
    traced[index] = true;
    return covers[index];
}
