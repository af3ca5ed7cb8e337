/* The one definition of how a page's skew is found. It compiles as C and as part of a kernel, after warp_math.h and
 * window_math.h.
 *
 *     sample   takes pixels from all over the page
 *     survey   finds the paper, which is each channel's lower median of those, and a gain from the brightest
 *     reduce   makes a gray page of about a megapixel, whose samples are called levels
 *     edges    finds where texture begins and ends, down each column of cells
 *     score    adds the edges up along lines of each angle, and then the squares of those sums: for the whole width,
 *              and for each of a few upright bands
 *     decide   takes the middle of the highest peak, if that stands out
 *
 * Texture is change along a row. The strokes of letters have much, in any colour, while stains, rules and the dark
 * margins of a scan have next to none. From the levels on all is in integers. */
#ifndef PXF_PRIMITIVES_WARP_SKEW_MATH_H
#define PXF_PRIMITIVES_WARP_SKEW_MATH_H

#ifdef PXF_KERNEL
#define PXF_IN_RECORD GLOBAL
#else
#include "primitives/pass.h"
#include "primitives/warp/warp_math.h"
#include "primitives/window_math.h"

#define PXF_IN_RECORD
#endif

typedef enum pxf_skew_step {
    PXF_SKEW_SAMPLE,
    PXF_SKEW_SURVEY,
    PXF_SKEW_REDUCE,
    PXF_SKEW_EDGES,
    PXF_SKEW_SCORE,
    PXF_SKEW_DECIDE,
    PXF_SKEW_STEPS
} pxf_skew_step;

/* Angles are clockwise, and whole numbers. */
enum {
    PXF_SKEW_DEGREE = 64,
    PXF_SKEW_SAMPLES = 1024,
    PXF_SKEW_WHITE = 1020, /* the level of the brightest sample */
    PXF_SKEW_CELL = 8,     /* changes, side by side */
    PXF_SKEW_SPAN = 5,
    PXF_SKEW_LEAST_SCORE = 1 << 14,
    PXF_SKEW_MOST_BANDS = 8,
    /* Angles are scored so far apart, to beyond 45 degrees each way whatever the limit. Evenly spaced lines give lesser
     * peaks at other angles, which must not be taken for the true one where that is beyond the limit. */
    PXF_SKEW_STRIDE = 12,
    PXF_SKEW_REACH = 244,
    PXF_SKEW_ANGLES = 2 * PXF_SKEW_REACH + 1
};

/* Each image has a record of `bytes`, which starts with a pxf_skew_findings. */
typedef struct pxf_skew_plan {
    pxf_warp_map level; /* that of a page without skew */
    int factor;         /* of the reduction, which drops what is left over at the right and the bottom */
    int rows, columns;  /* of cells; both 0 where there is no room for a line */
    int bands;          /* 0 there too. Their scores follow those of the whole width */
    int full_change;    /* the most that one change counts, so that black specks do not outweigh faint ink */
    int limit;
    pxf_index samples_at, levels_at, edges_at, scores_at, bytes;
} pxf_skew_plan;

typedef struct pxf_skew_findings {
    pxf_warp_map map;
    unsigned paper[64]; /* for each channel, an integer's value or a float's bits */
    float gain;
} pxf_skew_findings;

#ifndef PXF_KERNEL
bool pxf_finds_skew(const pxf_pass *pass);
pxf_skew_plan pxf_skew_plan_of(const pxf_warp *warp);
#endif

/* The first column of a band, or of what follows the last. */
PXF_INLINE int pxf_skew_band_start(const pxf_skew_plan *plan, int band) {
    return band * plan->columns / plan->bands;
}

/* Of a row of levels. */
PXF_INLINE int pxf_skew_width(const pxf_skew_plan *plan) {
    return plan->columns * PXF_SKEW_CELL + 3;
}

/* Samples lie on a lattice with no two in a row or a column, so that they cannot all fall on ruled lines. */
PXF_INLINE int pxf_skew_sample_place(const pxf_skew_plan *plan, int axis, int sample) {
    const int share = axis ? sample : sample * 633 % PXF_SKEW_SAMPLES;
    return (int)((pxf_index)(2 * share + 1) * plan->level.source_length[axis] / 2 / PXF_SKEW_SAMPLES);
}

/* Samples are kept as keys, which are in the order of their values. */
PXF_INLINE unsigned pxf_skew_key(unsigned sample, int is_float) {
    return is_float ? pxf_key_of(pxf_bits(pxf_from_bits(sample) + 0.0f), 0xFFFFFFFFU) : sample;
}

PXF_INLINE unsigned pxf_skew_sample_of(unsigned key, int is_float) {
    return is_float ? pxf_bits_of_key(key) : key;
}

/* From the sum of the samples that make a level to that level. */
PXF_INLINE float pxf_skew_gain(const pxf_skew_plan *plan, PXF_IN_RECORD const unsigned *keys, int channels,
                               int is_float) {
    unsigned most = 0;
    for (int i = 0; i < channels * PXF_SKEW_SAMPLES; i++) {
        const unsigned magnitude = pxf_skew_sample_of(keys[i], is_float) & ~PXF_SIGN_BIT;
        most = magnitude > most && magnitude < 0x7F800000U ? magnitude : most;
    }
    const float brightest = is_float ? (most ? pxf_from_bits(most) : 1.0f) : (most ? (float)most : 255.0f);
    return (float)PXF_SKEW_WHITE / brightest / pxf_multiply((float)plan->factor, (float)(plan->factor * channels));
}

/* `sum` adds up each column of samples downwards, and then those sums from the left. */
PXF_INLINE unsigned short pxf_skew_level(float sum, float gain) {
    return (unsigned short)pxf_round(pxf_multiply(sum, gain), 65535.0f);
}

/* A change is from one pair of levels to the next. Squaring it puts strokes above grain, which a JPEG's blocks would
 * otherwise line up. */
PXF_INLINE int pxf_skew_texture(const pxf_skew_plan *plan, PXF_IN_RECORD const unsigned short *levels, int column,
                                int row) {
    const int last = plan->rows - 1, inside = row < 0 ? 0 : (row > last ? last : row);
    levels += inside * pxf_skew_width(plan) + column * PXF_SKEW_CELL;
    int texture = 0;
    for (int i = 0; i < PXF_SKEW_CELL; i++) {
        const int change = levels[i + 2] + levels[i + 3] - levels[i] - levels[i + 1];
        const int size = change < 0 ? -change : change;
        const int counted = size < plan->full_change ? size : plan->full_change;
        texture += counted * counted;
    }
    return texture / plan->full_change;
}

/* A column's edges are taken so many eighths of a row lower. Lines are followed to the nearest edge, and without this a
 * level one would be followed better than any other. */
PXF_INLINE int pxf_skew_stagger(int column) {
    return column * 3 % 8;
}

/* From the PXF_SKEW_SPAN textures that start a row above. Edges are kept column by column. */
PXF_INLINE int pxf_skew_edge(const int *textures, int column) {
    const int upper = textures[2] + textures[3] - textures[0] - textures[1];
    const int lower = textures[3] + textures[4] - textures[1] - textures[2];
    return upper + (lower - upper) * pxf_skew_stagger(column) / 8;
}

/* The cosine and the sine with 30 bits after the point, by their series, for up to about 45 degrees. */
PXF_INLINE void pxf_skew_turn(int angle, pxf_index *turn) {
    const pxf_index radians = (angle < 0 ? -angle : angle) * (pxf_index)19190098069 >> 16; /* 2^46 pi / (180 * 64) */
    pxf_index term = 1 << 30;
    turn[0] = turn[1] = 0;
    for (int k = 0; k < 12; k++) {
        turn[k % 2] += k % 4 < 2 ? term : -term;
        term = (int)(term * radians >> 30) / (k + 1);
    }
    turn[1] = angle < 0 ? -turn[1] : turn[1];
}

/* The tangent of angle number `index`, with 24 bits after the point. */
PXF_INLINE int pxf_skew_slope(int index) {
    pxf_index turn[2];
    pxf_skew_turn((index - PXF_SKEW_REACH) * PXF_SKEW_STRIDE, turn);
    return (int)(turn[1] * (1 << 24) / turn[0]);
}

/* How many rows lower a line is in this column than in the middle of the page. It has nothing beyond the top and the
 * bottom. */
PXF_INLINE int pxf_skew_drop(const pxf_skew_plan *plan, int slope, int column) {
    return (int)(((pxf_index)(2 * column + 1 - plan->columns) * (PXF_SKEW_CELL / 2) * slope +
                  (9 - 2 * pxf_skew_stagger(column)) * (pxf_index)(1 << 20)) >>
                 24);
}

/* A score has the line through each row in the middle, and so many more above and below, which cut the corners. */
PXF_INLINE int pxf_skew_overhang(const pxf_skew_plan *plan, int slope) {
    const int most = pxf_skew_drop(plan, slope < 0 ? slope : -slope, 0) + 1;
    return most < plan->rows ? most : plan->rows;
}

PXF_INLINE int pxf_skew_apart(int a, int b) {
    return a > b ? a - b : b - a;
}

typedef struct pxf_skew_peak {
    int index, angle;
    pxf_index height; /* above the mean; 0 unless it stands out */
} pxf_skew_peak;

/* The highest within `reach` of an index. Its angle is the centre of gravity of its upper half. */
PXF_INLINE pxf_skew_peak pxf_skew_peak_of(PXF_IN_RECORD const pxf_index *scores, int index, int reach) {
    pxf_skew_peak peak = {index, 0, 0};
    pxf_index mean = 0, top = scores[index];
    for (int i = 0; i < PXF_SKEW_ANGLES; i++) {
        mean += scores[i] >> 9;
        peak.index = scores[i] > top && pxf_skew_apart(i, index) <= reach ? i : peak.index;
        top = peak.index == i ? scores[i] : top;
    }
    mean = mean / PXF_SKEW_ANGLES * 512;
    /* Noise, stains and most pictures have no angle that scores so much more than the others. */
    if (2 * top <= 5 * mean + 2 * (pxf_index)PXF_SKEW_LEAST_SCORE)
        return peak;
    peak.height = top - mean;
    const pxf_index foot = top - peak.height / 2;
    pxf_index total = 0, moment = 0;
    int first = peak.index;
    while (first > 0 && scores[first - 1] > foot)
        first--;
    for (int i = first; i < PXF_SKEW_ANGLES && scores[i] > foot; i++) {
        const pxf_index weight = (scores[i] - foot) / (peak.height / 4096) + 1;
        total += weight;
        moment += weight * (i - first) * PXF_SKEW_STRIDE;
    }
    peak.angle = (first - PXF_SKEW_REACH) * PXF_SKEW_STRIDE + (int)((moment + total / 2) / (total ? total : 1));
    return peak;
}

/* The whole width gives the finest angle, but a wrong one where columns of text have their lines at different heights.
 * Its peak is then lower than the bands' would give in step. Three or more of those that agree, and have most of the
 * weight, overrule it. */
PXF_INLINE int pxf_skew_checked(const pxf_skew_plan *plan, PXF_IN_RECORD const pxf_index *scores, pxf_skew_peak whole) {
    const int agreement = PXF_SKEW_DEGREE * 3 / 8, reach = 4 * PXF_SKEW_DEGREE / PXF_SKEW_STRIDE;
    pxf_skew_peak peaks[PXF_SKEW_MOST_BANDS];
    pxf_index most = 0;
    float in_step = 0.0f;
    for (int band = 0; band < plan->bands; band++) {
        peaks[band] = pxf_skew_peak_of(scores + (pxf_index)(band + 1) * PXF_SKEW_ANGLES, whole.index, reach);
        most += peaks[band].height / 2;
        in_step += pxf_root((float)peaks[band].height);
    }
    const int is_in_step = (float)whole.height > pxf_multiply(pxf_multiply(in_step, in_step), 1.05f);
    const int doubt = is_in_step ? PXF_SKEW_DEGREE / 2 : PXF_SKEW_DEGREE / 10;
    int angle = whole.angle;
    for (int band = 0; band < plan->bands; band++) {
        pxf_index weight = 0, moment = 0;
        int count = 0;
        for (int other = 0; other < plan->bands; other++) {
            const int agrees =
                peaks[other].height && pxf_skew_apart(peaks[other].angle, peaks[band].angle) <= agreement;
            weight += agrees ? peaks[other].height : 0;
            moment += agrees ? peaks[other].height * (peaks[other].angle - peaks[band].angle) : 0;
            count += agrees;
        }
        if (count >= 3 && weight > most) {
            most = weight;
            angle = peaks[band].angle + (int)(moment / weight);
            angle += angle / 256; /* a band's broad peak leans towards level */
        }
    }
    return pxf_skew_apart(angle, whole.angle) > doubt ? angle : whole.angle;
}

/* The angle of the page's lines, or 0. One too small to be sure of is not worth blurring the page for. */
PXF_INLINE int pxf_skew_decide(const pxf_skew_plan *plan, PXF_IN_RECORD const pxf_index *scores) {
    if (!plan->bands)
        return 0;
    const pxf_skew_peak whole = pxf_skew_peak_of(scores, PXF_SKEW_REACH, PXF_SKEW_REACH);
    const int angle = whole.height ? pxf_skew_checked(plan, scores, whole) : 0, size = pxf_skew_apart(angle, 0);
    if (size <= PXF_SKEW_DEGREE / 16 || size > plan->limit + PXF_SKEW_DEGREE / 5)
        return 0;
    return size <= plan->limit ? angle : (angle < 0 ? -plan->limit : plan->limit);
}

PXF_INLINE float pxf_skew_degrees(int angle) {
    return (float)angle / (float)PXF_SKEW_DEGREE;
}

/* That which takes the skew away, turning about the centre. */
PXF_INLINE pxf_warp_map pxf_skew_map(const pxf_skew_plan *plan, int angle) {
    const pxf_index one = (pxf_index)1 << PXF_WARP_MATRIX_BITS;
    pxf_warp_map map = plan->level;
    pxf_index turn[2];
    pxf_skew_turn(angle, turn);
    map.affine[0][0] = map.affine[1][1] = turn[0] * (one >> 30);
    map.affine[1][0] = turn[1] * (one >> 30);
    map.affine[0][1] = -map.affine[1][0];
    for (int axis = 0; axis < 2; axis++)
        for (int along = 0; along < 2; along++)
            map.affine[axis][2] +=
                ((axis == along ? one : 0) - map.affine[axis][along]) / 2 * (map.source_length[along] - 1);
    return map;
}

#endif
