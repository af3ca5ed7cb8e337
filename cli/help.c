#include "help.h"

#include <ctype.h>

const char purpose[] = "fused image filters on CUDA, OpenCL and the CPU, with the same bytes out of each";
const char examples[] = "  pixfuse run 'gamma 0.4' photo.jpg -o bright.jpg --time\n"
                        "  pixfuse run 'gray | gaussian 2 | threshold 127' scans/ -o 'clean/{name}.png'\n"
                        "  pixfuse ops gaussian";

void print_overview(FILE *stream) {
    fprintf(stream, "pixfuse: %s\n\nusage: pixfuse COMMAND [ARGUMENT...] [OPTION...]\n\n", purpose);
    for (command_id id = 0; id < COMMAND_COUNT; id++)
        fprintf(stream, "  %-9s %s\n", all_commands[id].name, all_commands[id].summary);
    fprintf(stream,
            "\nexamples:\n%s\n\n"
            "'pixfuse COMMAND --help' lists a command's options, and 'pixfuse --version' prints the version.\n"
            "Exit status: 0 all done, 1 a file or device failed, 2 the command or pipeline is wrong.\n",
            examples);
}

void print_command_help(const command *which) {
    printf("usage: pixfuse %s%s [OPTION...]\n\n%s\n\noptions:\n", which->name, which->operands, which->details);
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        const option *known = &all_options[id];
        if (!command_takes(which, id))
            continue;
        const char letter[] = {'-', known->letter, ',', '\0'};
        char form[32];
        snprintf(form, sizeof form, "--%s %s", known->name, known->value ? known->value : "");
        printf("  %-3s %-16s %s\n", known->letter ? letter : "", form, known->help);
    }
}

void print_synopsis(const pxf_op_info *op) {
    fputs(op->name, stdout);
    const pxf_arg_info *arg;
    for (size_t i = 0; (arg = pxf_op_arg_at(op, i)); i++) {
        fputs(arg->default_text ? " [" : " ", stdout);
        for (const char *c = arg->name; *c; c++)
            putchar(arg->positional ? toupper((unsigned char)*c) : *c);
        printf("%s%s%s", arg->positional ? "" : "=", arg->repeats ? "..." : "", arg->default_text ? "]" : "");
    }
}
