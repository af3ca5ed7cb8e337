/* The commands, their options, and the command line sorted into them. */
#ifndef PIXFUSE_CLI_ARGUMENTS_H
#define PIXFUSE_CLI_ARGUMENTS_H

#include "report.h"

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_SET,
    OPTION_FORMAT,
    OPTION_QUALITY,
    OPTION_COMPRESSION,
    OPTION_PREDICTOR,
    OPTION_STRIP,
    OPTION_KEEP,
    OPTION_PAGES,
    OPTION_RAW,
    OPTION_SRGB,
    OPTION_TOLERANT,
    OPTION_STAGES,
    OPTION_RECURSIVE,
    OPTION_SKIP_EXISTING,
    OPTION_IN_PLACE,
    OPTION_SIZE,
    OPTION_TYPE,
    OPTION_CHANNELS,
    OPTION_DEVICE,
    OPTION_THREADS,
    OPTION_MEMORY,
    OPTION_MAX_PIXELS,
    OPTION_TIME,
    OPTION_JSON,
    OPTION_MARKDOWN,
    OPTION_HELP,
    OPTION_COUNT
} option_id;

#define TAKES(option) (1U << OPTION_##option)

typedef struct option {
    const char *name;  /* without the dashes */
    char letter;       /* 0 if it has no short form */
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;
} option;

extern const option all_options[OPTION_COUNT];

enum {
    MOST_SETTINGS = 1000
};

typedef struct arguments {
    const struct command *which;
    const char *values[OPTION_COUNT]; /* NULL if not given; "" for a switch that is */
    char **operands;
    int operand_count;
    const char *settings[MOST_SETTINGS]; /* the value of each --set */
    size_t setting_count;
} arguments;

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary, *details;
    unsigned options; /* besides --help */
    int least_operands, most_operands;
    exit_status (*run)(const arguments *given);
} command;

extern const command run_command, explain_command, bench_command, devices_command, ops_command, info_command;
extern const command view_command;

bool command_takes(const command *which, option_id id);

/* `words` are those after the command's name, ending with NULL. The operands are moved to their front. */
exit_status parse_arguments(const command *which, char **words, arguments *given);

/* Reads digits only, with a value from 1 to `most`. Returns where they end, or NULL. */
const char *scan_count(const char *text, int64_t most, int64_t *count);
/* A size such as 256M or 1.5G. Leaves `bytes` alone if the option was not given. */
exit_status option_bytes(const arguments *given, option_id id, int64_t *bytes);
/* Leaves `count` alone if the option was not given. */
exit_status option_count(const arguments *given, option_id id, int64_t most, int64_t *count);

#endif
