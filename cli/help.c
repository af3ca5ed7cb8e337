#include "help.h"

void print_overview(FILE *stream, const command *const *commands, size_t count) {
    fputs("pixfuse: fused image filters on CUDA, OpenCL and the CPU, with the same bytes out of each\n\n"
          "usage: pixfuse COMMAND [ARGUMENT...] [OPTION...]\n\n",
          stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\nexamples:\n"
          "  pixfuse run 'gamma 0.4' photo.jpg -o bright.jpg --time\n"
          "  pixfuse run 'gray | gaussian 2 | threshold 127' scans/ -o 'clean/{name}.png'\n"
          "  pixfuse ops gaussian\n\n"
          "'pixfuse COMMAND --help' lists a command's options, and 'pixfuse --version' prints the version.\n"
          "Exit status: 0 all done, 1 a file or device failed, 2 the command or pipeline is wrong.\n",
          stream);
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
