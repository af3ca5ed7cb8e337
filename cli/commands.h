/* The table of commands and options. Parsing, --help, the man page and shell completion all come from it. */
#ifndef PIXFUSE_CLI_COMMANDS_H
#define PIXFUSE_CLI_COMMANDS_H

#include <stdbool.h>
#include <stdint.h>

typedef enum option_id {
    OPTION_OUTPUT,
    OPTION_SET,
    OPTION_LABELS,
    OPTION_INTENSITY,
    OPTION_FORMAT,
    OPTION_QUALITY,
    OPTION_COMPRESSION,
    OPTION_PREDICTOR,
    OPTION_TILED,
    OPTION_COG,
    OPTION_STRIP,
    OPTION_KEEP,
    OPTION_PAGES,
    OPTION_AXES,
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

#define TAKES(option) (UINT64_C(1) << OPTION_##option)

typedef struct option {
    const char *name;  /* without the dashes */
    char letter;       /* 0 if it has no short form */
    const char *value; /* what the help calls its value; NULL for a switch */
    const char *help;
    /* What completion offers for the value, if anything. */
    const char *choices; /* words, separated by spaces */
    bool is_path;
} option;

extern const option all_options[OPTION_COUNT];

typedef enum command_id {
    COMMAND_RUN,
    COMMAND_MEASURE,
    COMMAND_VIEW,
    COMMAND_EXPLAIN,
    COMMAND_BENCH,
    COMMAND_DEVICES,
    COMMAND_OPS,
    COMMAND_INFO,
    COMMAND_COUNT
} command_id;

typedef enum operand_kind {
    OPERAND_NONE,
    OPERAND_PIPELINE,
    OPERAND_STAGE,
    OPERAND_FILE
} operand_kind;

typedef struct command {
    const char *name;
    const char *operands; /* for the usage line */
    const char *summary, *details;
    operand_kind first_operand; /* any later ones are files */
    uint64_t options;           /* besides --help */
    int least_operands, most_operands;
} command;

extern const command all_commands[COMMAND_COUNT];

bool command_takes(const command *which, option_id id);

#endif
