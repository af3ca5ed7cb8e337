/* The stages with operands. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

enum {
    MAX_OPERANDS = 64
};

typedef enum join_kind {
    ADD,
    SUB,
    MUL,
    DIV,
    MIN,
    MAX,
    ABSDIFF,
    STACK,
    NO_JOIN
} join_kind;

typedef struct operand {
    ref_image image;     /* without samples for a number */
    const char *numbers; /* the text of one, or of a list */
    int count;
} operand;

typedef struct join {
    join_kind kind;
    operand operands[MAX_OPERANDS];
    int count, colours;
    ref_type type;
    double scale, offset;
} join;

static join_kind kind_of(const char *stage) {
    static const char *const names[] = {"add", "sub", "mul", "div", "min", "max", "absdiff", "stack"};
    int kind = ADD;
    while (kind < NO_JOIN && !ref_is(stage, names[kind]))
        kind++;
    return (join_kind)kind;
}

bool ref_is_join(const char *stage) {
    return kind_of(stage) != NO_JOIN || ref_is_local_level(stage) || ref_is(stage, "otsu") ||
           ref_is_object_stage(stage);
}

static int colours_of(const operand *o) {
    return o->image.samples ? o->image.format.channels - (o->image.format.alpha != REF_NO_ALPHA) : o->count;
}

static int channel_of(ref_format format, int colour) {
    return colour + (format.alpha != REF_NO_ALPHA && colour >= format.alpha);
}

static double value_of(const operand *o, int64_t pixel, int colour) {
    const ref_format format = o->image.format;
    return o->image.samples ? o->image.samples[pixel * format.channels + channel_of(format, colour % colours_of(o))]
                            : ref_number_at(o->numbers, colour, 0);
}

static operand read_operand(const char *word, const ref_image *input, ref_runner run, const void *context) {
    int count = 1;
    if (*word == '[')
        free(ref_list(word, &count));
    if (*word != '(')
        return (operand){.numbers = word, .count = count};
    if (word[1] == ')') {
        const ref_image copy = ref_image_create(input, input->format);
        memcpy(copy.samples, input->samples, (size_t)ref_sample_count(input) * sizeof(double));
        return (operand){.image = copy};
    }
    char *pipeline = strndup(word + 1, (size_t)(ref_find_outside(word + 1, ')') - word - 1));
    if (!pipeline)
        ref_abort(word, "out of memory");
    const operand result = {.image = run(pipeline, context)};
    free(pipeline);
    return result;
}

static join read_join(const char *stage, const ref_image *input, ref_runner run, const void *context) {
    join j = {.kind = kind_of(stage),
              .type = REF_U8,
              .scale = ref_number(ref_named(stage, "scale"), 1),
              .offset = ref_number(ref_named(stage, "offset"), 0)};
    if (j.kind != STACK && !ref_positional(stage, 1))
        j.operands[j.count++] = read_operand("()", input, run, context);
    for (int i = 0; ref_positional(stage, i); i++)
        j.operands[j.count++] = read_operand(ref_positional(stage, i), input, run, context);
    for (const operand *o = j.operands; o < j.operands + j.count; o++) {
        if (o->image.samples && o->image.format.type > j.type)
            j.type = o->image.format.type;
        if (j.kind == STACK)
            j.colours += colours_of(o);
        else if (colours_of(o) > j.colours)
            j.colours = colours_of(o);
    }
    return j;
}

static double lesser(double a, double b) {
    if (isnan(a) || isnan(b))
        return NAN;
    return a < b || (a == b && signbit(a)) ? a : b;
}

static double operate(const join *j, double a, double b) {
    switch (j->kind) {
    case ADD:
        return a + b;
    case SUB:
        return a - b;
    case MUL:
        return a * b;
    case DIV:
        return b == 0 && j->type != REF_F32 ? 0 : a / b;
    case MIN:
        return lesser(a, b);
    case MAX:
        return -lesser(-a, -b);
    default:
        return fabs(a - b);
    }
}

static double colour_of(const join *j, int64_t pixel, int colour) {
    const operand *o = j->operands;
    if (j->kind == STACK) {
        while (colour >= colours_of(o))
            colour -= colours_of(o++);
        return value_of(o, pixel, colour);
    }
    const double scaled = operate(j, value_of(o, pixel, colour), value_of(o + 1, pixel, colour)) * j->scale;
    return j->offset == 0 ? scaled : scaled + j->offset;
}

static ref_promise promise_of(const join *j) {
    bool only_picks = j->kind == STACK || ((j->kind == MIN || j->kind == MAX) && j->scale == 1 && j->offset == 0);
    for (int i = 0; i < j->count; i++)
        only_picks &= j->operands[i].image.samples != NULL;
    if (only_picks)
        return REF_EXACT;
    /* An offset beyond the type's range may use all of the promised level. */
    return j->type != REF_F32 && fabs(j->offset) > ref_max(j->type) ? REF_WINDOW : REF_ROUNDED;
}

ref_result ref_join_stage(const char *stage, const ref_image *input, ref_runner run, const void *context) {
    if (ref_is(stage, "otsu"))
        return ref_otsu_stage(input, run, context);
    if (ref_is_object_stage(stage))
        return ref_object_stage(stage, input, run, context);
    if (ref_is_local_level(stage))
        return ref_local_level_stage(stage, input, run, context);
    const join j = read_join(stage, input, run, context);
    const ref_format from = input->format;
    ref_format to = {j.type, j.colours, REF_NO_ALPHA};
    if (from.alpha != REF_NO_ALPHA)
        to.alpha = ++to.channels == from.channels ? from.alpha : j.colours;
    const bool converts_alpha = from.alpha != REF_NO_ALPHA && from.type != to.type;
    const operand *sized = j.operands;
    while (!sized->image.samples)
        sized++;
    ref_result result = {
        .exact = ref_image_create(&sized->image, to), .promise = promise_of(&j), .copies_alpha = !converts_alpha};
    if (converts_alpha && result.promise == REF_EXACT)
        result.promise = REF_ROUNDED;
    for (int64_t pixel = 0; pixel < ref_sample_count(&sized->image) / sized->image.format.channels; pixel++) {
        double *samples = result.exact.samples + pixel * to.channels;
        for (int colour = 0; colour < j.colours; colour++)
            samples[channel_of(to, colour)] = colour_of(&j, pixel, colour);
        if (from.alpha == REF_NO_ALPHA)
            continue;
        const double alpha = input->samples[pixel * from.channels + from.alpha] * ref_max(to.type) / ref_max(from.type);
        samples[to.alpha] = isnan(alpha) && to.type != REF_F32 ? 0 : alpha;
    }
    result.largest = ref_largest_finite(&result.exact, 0);
    for (int i = 0; i < j.count; i++) {
        result.largest = ref_largest_finite(&j.operands[i].image, result.largest);
        free(j.operands[i].image.samples);
    }
    return result;
}
