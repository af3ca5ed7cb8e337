/* Run by the build, and not installed: copies the template of the man page or of a completion script, and fills in its
 * @fields@ from the tables of commands and operations. A field that gives lines starts each with a line break. */
#include <stdlib.h>
#include <string.h>

#include "../help.h"

static bool takes(const command *which, const option *known) {
    return command_takes(which, (option_id)(known - all_options));
}

/* Prints `before`, then `text` with each of the `special` characters as its replacement, then `after`. */
static void print_replacing(const char *before, const char *text, const char *after, const char *special,
                            const char *const *replacements) {
    fputs(before, stdout);
    for (; *text; text++) {
        const char *found = strchr(special, *text);
        fputs(found ? replacements[found - special] : (char[]){*text, '\0'}, stdout);
    }
    fputs(after, stdout);
}

static void print_roff(const char *before, const char *text, const char *after) {
    print_replacing(before, text, after, "\\-'^~.", (const char *[]){"\\e", "\\-", "\\(aq", "\\(ha", "\\(ti", "\\&."});
}

static void print_quoted(const char *text) {
    print_replacing("'", text, "'", "'", (const char *[]){"'\\''"});
}

static void man_commands(void) {
    for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++) {
        printf("\n.SS %s\n\\fBpixfuse %s", which->name, which->name);
        print_roff("", which->operands, " [OPTION...]\\fR");
        print_roff("\n.PP\n", which->details, "");
        for (const option *known = all_options; known < all_options + OPTION_COUNT; known++) {
            if (!takes(which, known))
                continue;
            printf(known->letter ? "\n.TP\n\\fB\\-%c\\fR, " : "\n.TP\n", known->letter);
            print_roff("\\fB\\-\\-", known->name, known->value ? "\\fR " : "\\fR");
            fputs(known->value ? known->value : "", stdout);
            print_roff("\n", known->help, "");
        }
    }
}

static void man_stages(void) {
    for (size_t i = 0; pxf_op_at(i); i++) {
        fputs("\n.TP\n\\fB", stdout);
        print_synopsis(pxf_op_at(i));
        print_roff("\\fR\n", pxf_op_at(i)->summary, "");
    }
}

static void bash_commands(void) {
    static const char *const kinds[] = {
        [OPERAND_NONE] = "", [OPERAND_PIPELINE] = "PIPELINE", [OPERAND_STAGE] = "STAGE", [OPERAND_FILE] = "FILE"};
    for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++) {
        printf("\n    %s) first=%s options='", which->name, kinds[which->first_operand]);
        for (const option *known = all_options; known < all_options + OPTION_COUNT; known++)
            if (takes(which, known))
                printf(" --%s", known->name);
        fputs("' ;;", stdout);
    }
}

static void bash_values(void) {
    for (const option *known = all_options; known < all_options + OPTION_COUNT; known++) {
        if (!known->value)
            continue;
        printf(known->letter ? "\n    --%s | -%c" : "\n    --%s", known->name, known->letter);
        printf(") values='%s' ;;", known->is_path ? "FILES" : known->choices ? known->choices : "");
    }
}

static void zsh_option(const option *known) {
    const char *repeats = known == &all_options[OPTION_SET] ? "'*'" : "", *equals = known->value ? "=" : "";
    if (known->letter)
        printf(" \\\n        {-%c%s,--%s%s}", known->letter, known->value ? "+" : "", known->name, equals);
    else
        printf(" \\\n        %s--%s%s", repeats, known->name, equals);
    print_replacing("'[", known->help, "]", "'[]:", (const char *[]){"'\\''", "\\[", "\\]", "\\:"});
    if (known->choices)
        printf(":%s:(%s)", known->value, known->choices);
    else if (known->value)
        printf(":%s:%s", known->value, known->is_path ? "_files" : "");
    putchar('\'');
}

static void zsh_arguments(void) {
    static const char *const operands[] = {[OPERAND_NONE] = "",
                                           [OPERAND_PIPELINE] = " '1:pipeline:_pixfuse_pipeline' '*:file:_files'",
                                           [OPERAND_STAGE] = " '1:stage:_pixfuse_stage'",
                                           [OPERAND_FILE] = " '*:file:_files'"};
    for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++) {
        printf("\n    %s) _arguments -S%s", which->name, operands[which->first_operand]);
        for (const option *known = all_options; known < all_options + OPTION_COUNT; known++)
            if (takes(which, known))
                zsh_option(known);
        fputs(" ;;", stdout);
    }
}

static void zsh_commands(void) {
    for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++) {
        printf("\n        %s:", which->name);
        print_quoted(which->summary);
    }
}

static void fish_option(const command *which, const option *known) {
    printf("\ncomplete -c pixfuse -n '__pixfuse_in %s' -l %s", which->name, known->name);
    if (known->letter)
        printf(" -s %c", known->letter);
    if (known->choices)
        printf(" -xa '%s'", known->choices);
    else if (known->value)
        fputs(known->is_path ? " -rF" : " -x", stdout);
    fputs(" -d ", stdout);
    print_quoted(known->help);
}

static void fish_commands(void) {
    for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++) {
        const char *name = which->name, *rule = "\ncomplete -c pixfuse -n '__pixfuse_in";
        const operand_kind first = which->first_operand;
        printf("%s \"\" help' -a %s -d ", rule, name);
        print_quoted(which->summary);
        if (first == OPERAND_PIPELINE || first == OPERAND_STAGE)
            printf("%s %s; and __pixfuse_at_first_operand' -a '(__pixfuse_%s)'", rule, name,
                   first == OPERAND_STAGE ? "stages" : "pipeline");
        if (first == OPERAND_PIPELINE || first == OPERAND_FILE)
            printf("%s %s%s' -F", rule, name, first == OPERAND_FILE ? "" : "; and not __pixfuse_at_first_operand");
        for (const option *known = all_options; known < all_options + OPTION_COUNT; known++)
            if (takes(which, known))
                fish_option(which, known);
    }
}

static void fish_valued(void) {
    for (const option *known = all_options; known < all_options + OPTION_COUNT; known++)
        if (known->value)
            printf(known->letter ? " --%s -%c" : " --%s", known->name, known->letter);
}

/* Each name comes after `before`. Its summary follows, after `between`, unless that is NULL. */
static void list_stages(const char *before, const char *between) {
    for (size_t i = 0; pxf_op_at(i); i++) {
        printf("%s%s%s", before, pxf_op_at(i)->name, between ? between : "");
        if (between)
            print_quoted(pxf_op_at(i)->summary);
    }
}

/* Whether the text starts with the field, which is then stepped over. */
static bool take(const char **text, const char *field) {
    const bool found = strncmp(*text, field, strlen(field)) == 0;
    *text += found ? strlen(field) : 0;
    return found;
}

static void fill(const char *text, const char *date) {
    static const struct {
        const char *field;
        void (*print)(void);
    } tables[] = {{"@man_commands@", man_commands},   {"@man_stages@", man_stages},
                  {"@bash_commands@", bash_commands}, {"@bash_values@", bash_values},
                  {"@zsh_commands@", zsh_commands},   {"@zsh_arguments@", zsh_arguments},
                  {"@fish_commands@", fish_commands}, {"@fish_valued@", fish_valued}};
    while (*text) {
        const char *start = text;
        for (size_t i = 0; i < sizeof tables / sizeof *tables; i++)
            if (take(&text, tables[i].field))
                tables[i].print();
        if (take(&text, "@VERSION@"))
            fputs(pxf_version(), stdout);
        if (take(&text, "@date@"))
            fputs(date, stdout);
        if (take(&text, "@purpose@"))
            fputs(purpose, stdout);
        if (take(&text, "@man_examples@"))
            print_roff("", examples, "");
        if (take(&text, "@commands@"))
            for (const command *which = all_commands; which < all_commands + COMMAND_COUNT; which++)
                printf("%s ", which->name);
        if (take(&text, "@stages@"))
            list_stages(" ", NULL);
        if (take(&text, "@zsh_stages@"))
            list_stages("\n        ", ":");
        if (take(&text, "@fish_stages@"))
            list_stages(" \\\n        ", " ");
        if (text == start)
            putchar(*text++);
    }
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fputs("usage: pixfuse_fill_template TEMPLATE OUTPUT DATE\n", stderr);
        return EXIT_FAILURE;
    }
    char *text = NULL;
    size_t capacity = 0;
    const bool opened =
        freopen(argv[1], "r", stdin) && getdelim(&text, &capacity, '\0', stdin) > 0 && freopen(argv[2], "w", stdout);
    if (opened)
        fill(text, argv[3]);
    free(text);
    if (opened && fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_SUCCESS;
    perror("pixfuse_fill_template");
    return EXIT_FAILURE;
}
