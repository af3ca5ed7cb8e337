/* pixfuse ops: the table of operations as text, as JSON, and as the reference page. */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "help.h"
#include "json.h"
#include "setup.h"

enum {
    TEXT_WIDTH = 100,
    PAGE_WIDTH = 120
};

static const char about_when[] =
    "Every stage also takes when=N, which skips it if N is 0. The stage must keep the image's shape and type.";

static bool starts_family(size_t index) {
    return index == 0 || strcmp(pxf_op_at(index)->family, pxf_op_at(index - 1)->family) != 0;
}

/* Breaks a paragraph at spaces. */
static void print_wrapped(const char *text, size_t indent, size_t width) {
    for (size_t column = 0; *text; text += strspn(text, " ")) {
        const size_t word = strcspn(text, " ");
        if (column && column + 1 + word > width) {
            putchar('\n');
            column = 0;
        }
        const size_t gap = column ? 1 : indent;
        printf("%*s%.*s", (int)gap, "", (int)word, text);
        column += gap + word;
        text += word;
    }
    putchar('\n');
}

static void print_list(void) {
    const pxf_op_info *op;
    for (size_t i = 0; (op = pxf_op_at(i)); i++) {
        if (starts_family(i))
            printf("%s\n", op->family);
        printf("  %-11s %s\n", op->name, op->summary);
    }
    printf("\n'pixfuse ops NAME' gives an operation's definition and arguments.\n");
    print_wrapped(about_when, 0, TEXT_WIDTH);
}

static void print_text(const pxf_op_info *op) {
    print_synopsis(op);
    printf("\n\n%s\n", op->summary);
    print_wrapped(op->details, 0, TEXT_WIDTH);
    const pxf_arg_info *arg;
    for (size_t i = 0; (arg = pxf_op_arg_at(op, i)); i++) {
        printf("%s  %s: %s", i ? "" : "\narguments:\n", arg->name, arg->accepts);
        if (arg->default_text)
            printf(" (default: %s)", arg->default_text);
        putchar('\n');
        print_wrapped(arg->help, 6, TEXT_WIDTH);
    }
    printf("\nexample: %s\n", op->example);
}

static void print_json_argument(json *out, const pxf_arg_info *arg) {
    static const char *const kinds[] = {
        [PXF_ARG_NUMBER] = "number",   [PXF_ARG_PAIR] = "pair",       [PXF_ARG_CHOICE] = "choice",
        [PXF_ARG_VECTOR] = "vector",   [PXF_ARG_NUMBERS] = "numbers", [PXF_ARG_MATRIX] = "matrix",
        [PXF_ARG_PICTURE] = "picture", [PXF_ARG_IMAGE] = "image",     [PXF_ARG_OPERAND] = "operand"};
    const bool has_numbers = arg->low < arg->high;
    json_open(out, NULL, '{');
    json_string(out, "name", arg->name);
    json_string(out, "accepts", arg->accepts);
    json_string(out, "default", arg->default_text);
    json_string(out, "help", arg->help);
    json_bool(out, "positional", arg->positional);
    json_bool(out, "repeats", arg->repeats);
    json_bool(out, "is_level", arg->is_level);
    json_bool(out, "per_channel", arg->per_channel);
    json_bool(out, "is_scale", arg->is_scale);
    json_bool(out, "may_be_nan", arg->may_be_nan);
    json_bool(out, "takes_z", arg->takes_z);
    json_string(out, "kind", kinds[arg->kind]);
    json_sample(out, "low", has_numbers ? arg->low : NAN);
    json_sample(out, "high", has_numbers ? arg->high : NAN);
    json_sample(out, "step", arg->step > 0 ? arg->step : NAN);
    json_sample(out, "default_number", arg->has_default_number ? arg->default_number : NAN);
    json_open(out, "choices", '[');
    for (size_t i = 0; arg->choices && arg->choices[i]; i++)
        json_string(out, NULL, arg->choices[i]);
    json_close(out, ']');
    json_string(out, "needs_choice", arg->needs_choice);
    json_bool(out, "stands_alone", arg->stands_alone);
    json_bool(out, "takes_parameter", has_numbers ? !arg->sets_channels : arg->kind == PXF_ARG_IMAGE);
    json_close(out, '}');
}

static void print_json(json *out, const pxf_op_info *op) {
    json_open(out, NULL, '{');
    json_string(out, "name", op->name);
    json_string(out, "family", op->family);
    json_string(out, "summary", op->summary);
    json_string(out, "details", op->details);
    json_string(out, "example", op->example);
    json_bool(out, "starts", op->starts);
    json_open(out, "arguments", '[');
    for (size_t i = 0; pxf_op_arg_at(op, i); i++)
        print_json_argument(out, pxf_op_arg_at(op, i));
    json_close(out, ']');
    json_close(out, '}');
}

static void print_json_list(void) {
    json out = {0};
    json_open(&out, NULL, '[');
    for (size_t i = 0; pxf_op_at(i); i++)
        print_json(&out, pxf_op_at(i));
    json_close(&out, ']');
}

static void print_cell(const char *text) {
    putchar(' ');
    for (; *text; text++)
        printf("%s%c", *text == '|' ? "\\" : "", *text);
    fputs(" |", stdout);
}

static void print_section(const pxf_op_info *op) {
    printf("\n### %s\n\n`", op->name);
    print_synopsis(op);
    fputs("`\n\n", stdout);
    print_wrapped(op->details, 0, PAGE_WIDTH);
    const pxf_arg_info *arg;
    for (size_t i = 0; (arg = pxf_op_arg_at(op, i)); i++) {
        printf("%s| `%s` |", i ? "" : "\n| argument | meaning | accepts | default |\n|---|---|---|---|\n", arg->name);
        print_cell(arg->help);
        print_cell(arg->accepts);
        print_cell(arg->default_text ? arg->default_text : "required");
        putchar('\n');
    }
    printf("\nExample: `%s`\n", op->example);
}

static void print_page(void) {
    puts("<!-- Generated: build/pixfuse ops --markdown > docs/operations.md -->\n"
         "# Operations\n\n"
         "The stages that a [pipeline](pipelines.md) is made of. \"max\" is the value of white: 255, 65535 or 1.\n"
         "Arguments in capitals go by position or by name, those shown as `key=` by name only, and those in\n"
         "brackets may be left out. `pixfuse ops NAME` prints the same.\n");
    printf("%s\n\n| operation | family | what it does |\n|---|---|---|\n", about_when);
    const pxf_op_info *op;
    for (size_t i = 0; (op = pxf_op_at(i)); i++) {
        printf("| [`%s`](#%s) | %s |", op->name, op->name, op->family);
        print_cell(op->summary);
        putchar('\n');
    }
    for (size_t i = 0; (op = pxf_op_at(i)); i++) {
        if (starts_family(i))
            printf("\n## %c%s\n", toupper((unsigned char)op->family[0]), op->family + 1);
        print_section(op);
    }
}

exit_status ops_command(const setup *ready) {
    const arguments *given = ready->given;
    const bool as_json = given->values[OPTION_JSON];
    if (given->values[OPTION_MARKDOWN]) {
        if (as_json || given->operand_count)
            return usage_error("--markdown prints the whole page, and goes with neither a name nor --json");
        print_page();
    } else if (!given->operand_count) {
        (as_json ? print_json_list : print_list)();
    } else {
        const pxf_op_info *op;
        pxf_error error;
        if (pxf_op_find(given->operands[0], &op, &error) != PXF_OK)
            return report_error(&error, NULL);
        if (as_json)
            print_json(&(json){0}, op);
        else
            print_text(op);
    }
    return EXIT_DONE;
}
