/* The `document` stage, which is composed of other stages' primitives. docs/scans.md has the method and its scores.
 *
 * Darkness is the share of the paper's light that a pixel lacks, and an edge is the gradient of that, per pixel. What
 * varies slowly is worked out on a small copy of the page. The constants were fitted to DIBCO 2009 to 2013, and to
 * rendered pages with faint ink, rules, bars and no ink at all. */
#include "core/memory.h"
#include "ops/compose.h"
#include "primitives/histogram/histogram_math.h"

enum {
    REDUCTION = 4,
    /* Added to the paper's level, so that noise does not count for much where that is nearly black. */
    DARK_PAPER = 8,
    EDGE_SCALE = 500, /* of an edge that is kept as u8 */
    STRETCHED_WHITE = 200,
    SMALLEST_LETTER = 40, /* in pixels */
    /* Windows on the page. */
    POLARITY_WINDOW = 31,
    WORD_WINDOW = 41,
    /* Windows on the small copy. */
    WIDEST_STROKE = 7,
    WIDEST_BAR = 127,
    SIDE_WINDOW = 5,
    QUIET_WINDOW = 9,
    NOISE_WINDOW = 63
};

static int32_t darkness(builder *b, int32_t level, int32_t paper) {
    const int32_t lacking = combine(b, PXF_OP_SUBTRACT, paper, level);
    return combine(b, PXF_OP_DIVIDE, lacking, linear(b, paper, 1, DARK_PAPER));
}

/* Of two u8 images. */
static int32_t greater_of(builder *b, int32_t first, int32_t second) {
    const int32_t value = sample(b, first, 0);
    return keep_value(b, PXF_U8, combine(b, PXF_OP_MAXIMUM, value, sample(b, second, 0)));
}

static void reduce(builder *b) {
    const pxf_shape *shape = &b->stage->shape;
    scale(b, PXF_SCALING_AREA, pxf_divide_up(shape->width, REDUCTION), pxf_divide_up(shape->height, REDUCTION));
}

/* An image that is 255 if `gain` makes bytes of the page: some of it is then fairly light, and hardly any is cut off.
 */
static int32_t check_gain(builder *b, int32_t given, float gain) {
    take(b, given, 0);
    set(b, PXF_U8, 1, &(int32_t){exceeds(b, linear(b, current(b, 0), gain, 0), number(b, 64))});
    const int32_t light = mean(b), has_light = keep_value(b, PXF_U8, exceeds(b, light, number(b, 0.25f)));
    take(b, given, 0);
    const int32_t level = linear(b, current(b, 0), gain, 0), is_above = exceeds(b, level, number(b, 280));
    set(b, PXF_U8, 1, &(int32_t){combine(b, PXF_OP_ADD, is_above, exceeds(b, number(b, -25), level))});
    const int32_t cut_off = mean(b), fits = exceeds(b, number(b, 2.5f), cut_off);
    return keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, fits, sample(b, has_light, 0)));
}

/* Samples that do not suit their type's white, such as 12 bits in u16 or floats up to 255, are stretched instead. A
 * channel of zeros keeps black at 0 unless they are negative, or the noise of a blank page would fill the range. */
static int32_t to_bytes(builder *b, double white) {
    if (b->stage->shape.type == PXF_U8)
        return keep(b);
    const float gain = (float)(255 / white);
    const int32_t given = keep(b), suits = check_gain(b, given, gain), few = PXF_ALL_SAMPLES / 2000;
    const int32_t level = linear(b, sample(b, given, 0), gain, 0);
    const int32_t usual = keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, level, sample(b, suits, 0)));
    take(b, given, 0);
    set(b, PXF_F32, 2, (const int32_t[]){current(b, 0), number(b, 0)});
    const int32_t share = mapped(b, (pxf_histogram){PXF_HISTOGRAM_STRETCH, .low = few, .high = PXF_ALL_SAMPLES - few});
    const int32_t is_unusual = linear(b, sample(b, suits, 0), -1, 255);
    const int32_t stretched = combine(b, PXF_OP_GATE, linear(b, share, STRETCHED_WHITE, 0), is_unusual);
    return greater_of(b, usual, keep_value(b, PXF_U8, stretched));
}

/* Ink covers less than paper does. So near text most pixels are lighter than their window's mean, or else the page is a
 * negative. Each pixel votes, and its brightness only settles pages with hardly any text. */
static int32_t make_ink_dark(builder *b, int32_t gray) {
    take(b, gray, 0);
    apply(b, "box", POLARITY_WINDOW);
    const int32_t local_mean = current(b, 0), level = sample(b, gray, 0);
    const int32_t vote = linear(b, within(b, combine(b, PXF_OP_SUBTRACT, level, local_mean), -1, 1), 120, 127);
    take(b, keep_value(b, PXF_U8, combine(b, PXF_OP_ADD, vote, within(b, linear(b, level, 1, -100), 0, 1))), 0);
    const int32_t outcome = mean(b), flip = exceeds(b, number(b, 127.4f), outcome), value = sample(b, gray, 0);
    const int32_t change = combine(b, PXF_OP_GATE, linear(b, value, -2, 255), flip);
    return keep_value(b, PXF_U8, combine(b, PXF_OP_ADD, value, change));
}

/* A small image of the paper's level. The page is extended first, so that a sliver along its edge, such as turning it
 * leaves, is too wide for a stroke. */
static int32_t find_paper(builder *b, int32_t page) {
    const int64_t margin = WIDEST_STROKE / 2 + 1;
    take(b, page, 0);
    extend(b, margin * REDUCTION);
    reduce(b);
    apply(b, "dilate", WIDEST_STROKE);
    apply(b, "erode", WIDEST_STROKE + 2); /* further, so that the side of a bar does not count as a stroke */
    extend(b, -margin);
    return keep(b);
}

/* Images of the page's size. */
typedef struct strokes {
    int32_t sharpened; /* darkness */
    int32_t edges;     /* the edge, and then smoothed darkness */
    int32_t specks;    /* 255 in what the other two leave out */
} strokes;

/* Black dust would set the standard for the faint text around it. So small black marks with no larger ones nearby are
 * left out, and put back at the end, since they may be dots. Gives an image of them with their blurred rims. */
static int32_t find_dust(builder *b, int32_t dark) {
    take(b, dark, 0);
    set(b, PXF_U8, 1, &(int32_t){exceeds(b, current(b, 0), number(b, 0.25f))});
    const int32_t is_large = heavy(b, PXF_WEIGH_PIXELS, SMALLEST_LETTER);
    const int32_t is_black = exceeds(b, sample(b, dark, 0), number(b, 0.4f));
    /* 1 in the black of small marks, and 255 in that of large ones. */
    const int32_t marks = keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, linear(b, is_large, 1, 1), is_black));
    take(b, marks, 0);
    apply(b, "dilate", WORD_WINDOW);
    const int32_t largest = current(b, 0), is_alone = exceeds(b, number(b, 2), largest);
    take(b, keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, is_alone, sample(b, marks, 0))), 0);
    apply(b, "dilate", 3);
    return keep(b);
}

static strokes find_strokes(builder *b, int32_t page, int32_t paper) {
    const int32_t light = enlarged(b, paper);
    const int32_t all = keep_value(b, PXF_F32, within(b, darkness(b, sample(b, page, 0), light), -0.04f, 1));
    const int32_t dust = find_dust(b, all), is_clean = linear(b, sample(b, dust, 0), -1, 255);
    const int32_t dark = keep_value(b, PXF_F32, combine(b, PXF_OP_GATE, sample(b, all, 0), is_clean));
    const int32_t is_mark = exceeds(b, sample(b, all, 0), number(b, 0.35f));
    const int32_t specks = keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, is_mark, sample(b, dust, 0)));
    take(b, dark, 0);
    apply(b, "gaussian", 0.8);
    const int32_t smooth = keep(b);
    take(b, dark, 0);
    apply(b, "gaussian", 2);
    const int32_t surround = linear(b, current(b, 0), -1, 0);
    const int32_t detail = keep_value(b, PXF_F32, scaled(b, sample(b, dark, 0), 0.4f, surround));
    const int32_t base = sample(b, detail, 0);
    const int32_t sharpened = keep_value(b, PXF_F32, scaled(b, sample(b, smooth, 0), 1.6f, base));
    take(b, smooth, 0);
    apply(b, "sobel", 0);
    const int32_t edge = linear(b, current(b, 0), 0.125f, 0);
    set(b, PXF_F32, 2, (const int32_t[]){edge, sample(b, smooth, 0)});
    return (strokes){sharpened, keep(b), specks};
}

/* Channels of a small image. Means that are weighted by the edge's square are, in effect, over the outlines of strokes.
 */
enum {
    WEIGHT,
    WEIGHTED_DARKNESS,
    WEIGHTED_EDGE,
    EDGE,
    MOMENTS
};

static int32_t gather_moments(builder *b, int32_t edges) {
    take(b, edges, 0);
    const int32_t edge = current(b, 0), weight = combine(b, PXF_OP_MULTIPLY, edge, edge);
    const int32_t weighted_darkness = combine(b, PXF_OP_MULTIPLY, weight, sample(b, edges, 1));
    set(b, PXF_F32, MOMENTS,
        (const int32_t[]){weight, weighted_darkness, combine(b, PXF_OP_MULTIPLY, weight, edge), edge});
    reduce(b);
    return keep(b);
}

/* Channels of a small image. */
enum {
    NOISE,  /* the edge in quiet places */
    OUTLINE /* the darkness of outlines */
};

/* Dense small print has no quiet places, so noise is taken to be a few levels a pixel at most. */
static int32_t find_surroundings(builder *b, int32_t moments, int32_t paper) {
    take(b, moments, WEIGHT);
    set(b, PXF_F32, 2, (const int32_t[]){current(b, 0), sample(b, moments, WEIGHTED_DARKNESS)});
    apply(b, "box", 3);
    const int32_t outline = keep_value(b, PXF_F32, ratio(b, b->stage->pixel[1], b->stage->pixel[0]));
    const int32_t edge = sample(b, moments, EDGE);
    take(b, keep_value(b, PXF_F32, combine(b, PXF_OP_MULTIPLY, edge, linear(b, sample(b, paper, 0), 1, DARK_PAPER))),
         0);
    apply(b, "box", 3);
    apply(b, "erode", QUIET_WINDOW);
    apply(b, "box", NOISE_WINDOW);
    const int32_t levels = within(b, current(b, 0), 0, 3.5f);
    take(b, keep_value(b, PXF_F32, combine(b, PXF_OP_DIVIDE, levels, linear(b, sample(b, paper, 0), 1, DARK_PAPER))),
         0);
    set(b, PXF_F32, 2, (const int32_t[]){current(b, 0), sample(b, outline, 0)});
    return keep(b);
}

/* An image of the mean of a channel, over the one value that `total` has. */
static int32_t mean_over(builder *b, int32_t image, int32_t channel, int32_t total) {
    take(b, image, channel);
    const int32_t sum = mean(b);
    return keep_value(b, PXF_F32, ratio(b, sum, sample(b, total, 0)));
}

/* A rule or a few specks would set the standard for a page of faint text. So where most clear edges are far weaker
 * than `usual`, their own strength takes its place. */
static int32_t discount_few_dark_marks(builder *b, int32_t usual, int32_t moments, int32_t nearby) {
    const int32_t weighted = sample(b, moments, WEIGHTED_EDGE);
    const int32_t strength = keep_value(b, PXF_F32, ratio(b, weighted, sample(b, moments, WEIGHT)));
    const int32_t above_noise = linear(b, sample(b, nearby, NOISE), 4.5f, 0.005f);
    const int32_t least = combine(b, PXF_OP_MAXIMUM, above_noise, linear(b, sample(b, nearby, OUTLINE), 0.3f, 0));
    const int32_t own = sample(b, strength, 0);
    const int32_t clear = keep_value(b, PXF_F32, combine(b, PXF_OP_GATE, own, exceeds(b, own, least)));
    const int32_t as_dark = linear(b, sample(b, usual, 0), 0.4f, 0);
    take(b, keep_value(b, PXF_U8, exceeds(b, sample(b, strength, 0), as_dark)), 0);
    apply(b, "dilate", 3);
    const int32_t is_faint = linear(b, current(b, 0), -1, 255), edge = sample(b, clear, 0);
    const int32_t is_clear = exceeds(b, edge, number(b, 0)), counts = combine(b, PXF_OP_GATE, is_clear, is_faint);
    set(b, PXF_F32, 3, (const int32_t[]){counts, is_clear, combine(b, PXF_OP_MULTIPLY, counts, edge)});
    const int32_t tallies = keep(b);
    take(b, tallies, 0);
    const int32_t faint = keep_value(b, PXF_F32, mean(b));
    const int32_t clear_per_faint = mean_over(b, tallies, 1, faint), faint_edge = mean_over(b, tallies, 2, faint);
    /* Either flag lifts the limit far above any edge. */
    const int32_t are_few = exceeds(b, sample(b, clear_per_faint, 0), number(b, 1.4f));
    const int32_t their_edge = sample(b, faint_edge, 0), are_none = exceeds(b, number(b, 0.005f), their_edge);
    const int32_t limit =
        keep_value(b, PXF_F32, scaled(b, their_edge, 1.1f, combine(b, PXF_OP_ADD, are_few, are_none)));
    const int32_t standard = sample(b, usual, 0);
    return keep_value(b, PXF_F32, combine(b, PXF_OP_MINIMUM, standard, sample(b, limit, 0)));
}

/* Small images. */
typedef struct statistics {
    int32_t usual_edge, usual_darkness; /* of the outlines on the page */
    int32_t nearby;                     /* NOISE and OUTLINE */
} statistics;

static statistics gather_statistics(builder *b, int32_t edges, int32_t paper) {
    const int32_t moments = gather_moments(b, edges), nearby = find_surroundings(b, moments, paper);
    take(b, moments, WEIGHT);
    const int32_t total = keep_value(b, PXF_F32, mean(b));
    const int32_t usual_edge = discount_few_dark_marks(b, mean_over(b, moments, WEIGHTED_EDGE, total), moments, nearby);
    return (statistics){usual_edge, mean_over(b, moments, WEIGHTED_DARKNESS, total), nearby};
}

/* A seed's edge stands well out of the noise. It is about as strong as is usual on the page; or it is sharp for its
 * darkness, which tells faint ink from stains and from what shows through. Near such a seed, a little less will do, for
 * dots, commas and hairlines. */
static int32_t find_seeds(builder *b, const strokes *found, const statistics *page) {
    const int32_t noise = sample(b, page->nearby, NOISE),
                  as_sharp = linear(b, sample(b, page->nearby, OUTLINE), 0.74f, 0);
    const int32_t as_faint = combine(b, PXF_OP_MAXIMUM, as_sharp, linear(b, noise, 10, 0.008f));
    const int32_t twice_noise = linear(b, noise, 2, 0);
    const int32_t as_usual = scaled(b, sample(b, page->usual_edge, 0), 1.12f, twice_noise);
    const int32_t either = combine(b, PXF_OP_MINIMUM, as_faint, as_usual);
    const int32_t limit =
        enlarged(b, keep_value(b, PXF_F32, combine(b, PXF_OP_MAXIMUM, either, linear(b, noise, 7, 0.005f))));
    const int32_t is_strong = exceeds(b, sample(b, found->edges, 0), limit);
    const int32_t strong = keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, linear(b, limit, EDGE_SCALE, 0), is_strong));

    /* Smoothing takes most of a dot's edge, so what sharpening adds to it counts too. */
    const int32_t sharpened = sample(b, found->sharpened, 0);
    const int32_t peak = linear(b, combine(b, PXF_OP_SUBTRACT, sharpened, sample(b, found->edges, 1)), 0.7f, 0);
    const int32_t crisp = keep_value(b, PXF_F32, combine(b, PXF_OP_MAXIMUM, peak, sample(b, found->edges, 0)));
    const int32_t above_noise = linear(b, sample(b, page->nearby, NOISE), 7, 0.005f);
    const int32_t fairly_sharp = linear(b, sample(b, page->nearby, OUTLINE), 0.62f, 0);
    const int32_t fair = combine(b, PXF_OP_MINIMUM, fairly_sharp, linear(b, sample(b, page->usual_edge, 0), 0.8f, 0));
    const int32_t least = enlarged(b, keep_value(b, PXF_F32, combine(b, PXF_OP_MAXIMUM, above_noise, fair)));
    const int32_t edge = sample(b, crisp, 0), is_weak = exceeds(b, edge, least);
    const int32_t weak = keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, linear(b, edge, EDGE_SCALE, 0), is_weak));
    take(b, strong, 0);
    apply(b, "dilate", WORD_WINDOW);
    const int32_t standard = current(b, 0), is_enough = exceeds(b, sample(b, weak, 0), linear(b, standard, 0.78f, 0));
    take(b, keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, is_enough, standard)), 0);
    const int32_t is_near = current(b, 0);
    return keep_value(b, PXF_U8, combine(b, PXF_OP_MAXIMUM, is_near, exceeds(b, sample(b, strong, 0), number(b, 0))));
}

/* A stroke ends at about the darkness of the outlines nearby, so thin and faint ones keep their width. */
static int32_t find_candidates(builder *b, const strokes *found, const statistics *page) {
    const int32_t clear_of_noise = linear(b, sample(b, page->nearby, NOISE), 8, 0.02f);
    const int32_t margin =
        combine(b, PXF_OP_MINIMUM, clear_of_noise, linear(b, sample(b, page->usual_edge, 0), 0.34f, 0));
    const int32_t least =
        enlarged(b, keep_value(b, PXF_F32, scaled(b, sample(b, page->nearby, OUTLINE), 0.75f, margin)));
    return keep_value(b, PXF_U8, exceeds(b, sample(b, found->sharpened, 0), least));
}

/* Channels of a small image, of what is too wide for a stroke and so passes for paper. */
enum {
    DARKNESS,  /* against the paper far around */
    DEPTH,     /* the same in levels */
    INK_LEVEL, /* below which a pixel belongs to it */
    AREA_CHANNELS
};

static int32_t find_areas(builder *b, int32_t small, int32_t paper) {
    take(b, paper, 0);
    apply(b, "close", WIDEST_BAR);
    const int32_t around = keep(b);
    take(b, small, 0);
    apply(b, "close", SIDE_WINDOW);
    const int32_t level = current(b, 0), light = sample(b, around, 0), dark = darkness(b, level, light);
    const int32_t depth = combine(b, PXF_OP_SUBTRACT, light, level);
    set(b, PXF_F32, AREA_CHANNELS, (const int32_t[]){dark, depth, scaled(b, depth, 0.3f, level)});
    return keep(b);
}

/* Where the small copy varies little, for the area's depth. */
static int32_t find_gentle(builder *b, int32_t small, int32_t areas) {
    take(b, small, 0);
    apply(b, "erode", SIDE_WINDOW);
    const int32_t lowest = keep(b);
    take(b, small, 0);
    apply(b, "dilate", SIDE_WINDOW);
    const int32_t highest = current(b, 0);
    const int32_t range = keep_value(b, PXF_U8, combine(b, PXF_OP_SUBTRACT, highest, sample(b, lowest, 0)));
    const int32_t little = linear(b, sample(b, areas, DEPTH), 0.3f, 0);
    return keep_value(b, PXF_U8, exceeds(b, little, sample(b, range, 0)));
}

/* An area is a bar if it is about as dark as the ink, has a sharp side and, unlike a shadow, has no soft one. Gives a
 * small image of the bars' INK_LEVEL. */
static int32_t find_bars(builder *b, int32_t small, int32_t paper, const statistics *page) {
    const int32_t areas = find_areas(b, small, paper), gentle = find_gentle(b, small, areas);
    /* What borders on something darker is left out, which parts a bar from a shadow that it lies in. */
    take(b, areas, DARKNESS);
    apply(b, "dilate", 3);
    const int32_t darkest = current(b, 0), own = sample(b, areas, DARKNESS);
    const int32_t apart =
        keep_value(b, PXF_F32, combine(b, PXF_OP_GATE, own, exceeds(b, linear(b, own, 1, 0.1f), darkest)));
    const int32_t as_ink = within(b, linear(b, sample(b, page->usual_darkness, 0), 1.8f, 0), 0.2f, 0.65f);
    const int32_t excess = keep_value(b, PXF_F32, combine(b, PXF_OP_SUBTRACT, sample(b, apart, 0), as_ink));

    const int32_t beyond = sample(b, excess, 0), is_barely_dark = exceeds(b, number(b, 0.03f), beyond);
    const int32_t is_soft = combine(b, PXF_OP_GATE, is_barely_dark, sample(b, gentle, 0));
    const int32_t is_shadow = seeded(b, exceeds(b, beyond, number(b, 0)), is_soft);
    const int32_t is_dark = exceeds(b, sample(b, excess, 0), number(b, 0));
    const int32_t candidates = keep_value(b, PXF_U8, combine(b, PXF_OP_SUBTRACT, is_dark, is_shadow));

    take(b, areas, DARKNESS);
    apply(b, "erode", SIDE_WINDOW);
    const int32_t beside = current(b, 0);
    const int32_t sharp = keep_value(b, PXF_U8, exceeds(b, linear(b, sample(b, areas, DARKNESS), 0.25f, 0), beside));
    const int32_t is_candidate = sample(b, candidates, 0), is_bar = seeded(b, is_candidate, sample(b, sharp, 0));
    take(b, keep_value(b, PXF_U8, combine(b, PXF_OP_GATE, sample(b, areas, INK_LEVEL), is_bar)), 0);
    apply(b, "dilate", SIDE_WINDOW);
    return keep(b);
}

static pxf_status lower_document(pxf_lowering *stage, const pxf_value *args, pxf_error *error) {
    (void)args;
    PXF_TRY(pxf_lower_flatten_to_gray(stage, error));
    if (stage->shape.channels != 1)
        return pxf_fail(error, PXF_ERROR_PIPELINE,
                        "a page is gray or RGB, but this has %d separate channels; pick one with `channels`",
                        stage->shape.channels);
    const double given_white = stage->lineage.changes.meaning.white;
    const double white = given_white > 0 ? given_white : pxf_type_max(stage->shape.type);
    const int32_t input = stage->input, start = stage->start;
    const unsigned effects = stage->effects;
    builder work = {stage, stage->shape.width, stage->shape.height, error, PXF_OK}, *b = &work;
    const int32_t page = make_ink_dark(b, to_bytes(b, white));
    take(b, page, 0);
    reduce(b);
    const int32_t small = keep(b), paper = find_paper(b, page);

    const strokes found = find_strokes(b, page, paper);
    const statistics measured = gather_statistics(b, found.edges, paper);
    const int32_t seeds = find_seeds(b, &found, &measured), candidates = find_candidates(b, &found, &measured);
    const int32_t bar_level = enlarged(b, find_bars(b, small, paper, &measured));
    const int32_t bars = greater_of(b, keep_value(b, PXF_U8, exceeds(b, bar_level, sample(b, page, 0))), found.specks);
    const int32_t is_candidate = sample(b, candidates, 0), is_stroke = seeded(b, is_candidate, sample(b, seeds, 0));
    const int32_t is_ink = combine(b, PXF_OP_MAXIMUM, is_stroke, sample(b, bars, 0));
    set(b, PXF_U8, 1, &(int32_t){linear(b, is_ink, -1, 255)});
    for (int32_t i = start; i < stage->graph->node_count; i++)
        stage->graph->nodes[i].is_working_copy = true;
    stage->input = input;
    stage->start = start;
    stage->effects = effects;
    return b->status;
}

static const pxf_op ops[] = {
    {.info = {.name = "document",
              .family = "binarise",
              .summary = "Black ink on white paper, with nothing to tune",
              .details =
                  "0 for ink and 255 for paper, as u8, from a scan or a photo of a page at about 150 to 600 dpi. "
                  "Stains, shadows and blurred text from the other side go. Faint ink and solid bars stay, a "
                  "page of light text on dark is inverted, and a blank page stays blank. Alpha and RGB are "
                  "treated as by threshold. Each slice of a volume is a page.",
              .example = "document"},
     .effects = PXF_BINARISES | PXF_AVERAGES,
     .lower = lower_document},
};

const pxf_op_family pxf_document_ops = {ops, PXF_COUNT(ops)};
