/* The pixfuse command. */
#include <errno.h>
#include <string.h>

#include "../src/core/spelling.h"
#include "help.h"
#include "setup.h"
#include "signals.h"

static command_function *const functions[COMMAND_COUNT] = {
    [COMMAND_RUN] = run_command,     [COMMAND_VIEW] = view_command,       [COMMAND_EXPLAIN] = explain_command,
    [COMMAND_BENCH] = bench_command, [COMMAND_DEVICES] = devices_command, [COMMAND_OPS] = ops_command,
    [COMMAND_INFO] = info_command,   [COMMAND_MEASURE] = measure_command};

static exit_status find_command(const char *name, const command **found) {
    const char *bare = name + strspn(name, "-");
    pxf_suggestion best = {.typed = bare, .length = strlen(bare)};
    for (size_t i = 0; i < COMMAND_COUNT; i++) {
        *found = &all_commands[i];
        if (strcmp(name, all_commands[i].name) == 0)
            return EXIT_DONE;
        pxf_consider(&best, all_commands[i].name);
    }
    static const char *const switches[] = {"--help", "--version"};
    const char *dashes = "";
    for (size_t i = 0; i < COUNT(switches); i++) {
        pxf_consider(&best, switches[i] + 2);
        if (best.nearest == switches[i] + 2)
            dashes = "--";
    }
    const char *kind = bare == name ? "command" : "option";
    if (best.nearest)
        return usage_error("unknown %s '%s'; did you mean '%s%s'?", kind, name, dashes, best.nearest);
    return usage_error("unknown %s '%s'; a command comes first, and 'pixfuse --help' lists them", kind, name);
}

static exit_status help(const char *topic) {
    if (!topic) {
        print_overview(stdout);
        return EXIT_DONE;
    }
    const command *which;
    TRY(find_command(topic, &which));
    print_command_help(which);
    return EXIT_DONE;
}

static void print_version(void) {
    static const char *const formats[] = {"png", "jpeg", "tiff", "webp", "bmp", "pnm",
                                          "pfm", "gif",  "heic", "avif", "icc", "xml"};
    pxf_error problems[COUNT(formats)] = {0};
    printf("pixfuse %s\nformats:", pxf_version());
    for (size_t i = 0; i < COUNT(formats); i++)
        if (pxf_file_format_check(formats[i], &problems[i]) == PXF_OK)
            printf(" %s", formats[i]);
    putchar('\n');
    for (size_t i = 0; i < COUNT(formats); i++)
        if (problems[i].status != PXF_OK)
            printf("no %s: %s\n", formats[i], problems[i].message);
}

static exit_status dispatch(char **words) {
    if (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0 || strcmp(words[0], "help") == 0)
        return help(words[1]);
    if (strcmp(words[0], "--version") == 0) {
        if (words[1])
            return usage_error("unexpected argument '%s' after --version", words[1]);
        print_version();
        return EXIT_DONE;
    }
    const command *which;
    arguments given;
    TRY(find_command(words[0], &which));
    TRY(parse_arguments(which, words + 1, &given));
    return given.values[OPTION_HELP] ? help(which->name) : with_setup(&given, functions[which - all_commands]);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_overview(stderr);
        return EXIT_USAGE;
    }
    prepare_process();
    exit_status status = dispatch(argv + 1);
    /* After an earlier flush has failed, errno no longer says why. */
    const bool flushed = fflush(stdout) == 0;
    if (ferror(stdout)) {
        complain("cannot write to standard output%s%s", flushed ? "" : ": ", flushed ? "" : strerror(errno));
        if (status == EXIT_DONE)
            status = EXIT_FAILED;
    }
    return (int)status;
}
