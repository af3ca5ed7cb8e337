/* The command line, sorted into options and operands. */
#ifndef PIXFUSE_CLI_ARGUMENTS_H
#define PIXFUSE_CLI_ARGUMENTS_H

#include "commands.h"
#include "report.h"

enum {
    MOST_SETTINGS = 1000
};

typedef struct arguments {
    const command *which;
    const char *values[OPTION_COUNT]; /* NULL if not given; "" for a switch that is */
    char **operands;
    int operand_count;
    const char *settings[MOST_SETTINGS]; /* the value of each --set */
    size_t setting_count;
} arguments;

/* `words` are those after the command's name, ending with NULL. The operands are moved to their front. */
exit_status parse_arguments(const command *which, char **words, arguments *given);

/* Reads digits only, with a value from 1 to `most`. Returns where they end, or NULL. */
const char *scan_count(const char *text, int64_t most, int64_t *count);
/* These leave their result alone if the option was not given. A size is such as 256M or 1.5G. */
exit_status option_bytes(const arguments *given, option_id id, int64_t *bytes);
exit_status option_count(const arguments *given, option_id id, int64_t most, int64_t *count);

#endif
