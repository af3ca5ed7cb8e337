#include "arguments.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "../src/core/spelling.h"

/* `length` covers the dashes and the name, without any value. */
static bool is_option(const char *word, size_t length, const option *candidate) {
    if (word[1] != '-')
        return word[1] == candidate->letter;
    return length == 2 + strlen(candidate->name) && strncmp(word + 2, candidate->name, length - 2) == 0;
}

static exit_status find_option(const command *which, const char *word, option_id *found) {
    const size_t length = strcspn(word, "="), dashes = word[1] == '-' ? 2 : 1;
    pxf_suggestion best = {.typed = word + dashes, .length = length - dashes};
    for (option_id id = 0; id < OPTION_COUNT; id++) {
        if (is_option(word, length, &all_options[id])) {
            *found = id;
            return command_takes(which, id) ? EXIT_DONE
                                            : usage_error("%s takes no --%s; see 'pixfuse %s --help'", which->name,
                                                          all_options[id].name, which->name);
        }
        if (command_takes(which, id))
            pxf_consider(&best, all_options[id].name);
    }
    if (best.nearest)
        return usage_error("unknown option '%.*s'; did you mean '--%s'?", (int)length, word, best.nearest);
    return usage_error("unknown option '%.*s'; see 'pixfuse %s --help'", (int)length, word, which->name);
}

/* What follows the name in --name=value, -ovalue or -o=value, or NULL. */
static const char *attached_value(const char *word) {
    const char *rest = word + (word[1] == '-' ? strcspn(word, "=") : 2);
    return *rest ? rest + (*rest == '=') : NULL;
}

/* Takes the option at `**next`, and the word after it if that is its value. */
static exit_status take_option(const command *which, char ***next, arguments *given) {
    const char *word = *(*next)++;
    option_id id = OPTION_HELP;
    TRY(find_option(which, word, &id));
    const option *known = &all_options[id];
    const char *value = attached_value(word);
    if (!known->value && value)
        return usage_error("--%s takes no value", known->name);
    /* In `-o --time` the value was forgotten; nobody means a file of that name. */
    if (known->value && !value && **next && strncmp(**next, "--", 2) != 0)
        value = *(*next)++;
    if (known->value && !(value && *value))
        return usage_error("--%s needs a value: %s", known->name, known->help);
    if (id == OPTION_OUTPUT && given->values[id])
        return usage_error("-o is given twice; a run has one output, folder or pattern");
    if (id == OPTION_SET && given->setting_count == MOST_SETTINGS)
        return usage_error("--set is given more than %d times", MOST_SETTINGS);
    if (id == OPTION_SET)
        given->settings[given->setting_count++] = value;
    given->values[id] = value ? value : "";
    return EXIT_DONE;
}

static exit_status check_operands(const command *which, const arguments *given) {
    if (given->operand_count < which->least_operands)
        return usage_error("too few arguments; usage: pixfuse %s%s", which->name, which->operands);
    if (given->operand_count > which->most_operands)
        return usage_error("unexpected argument '%s'; usage: pixfuse %s%s", given->operands[which->most_operands],
                           which->name, which->operands);
    return EXIT_DONE;
}

exit_status parse_arguments(const command *which, char **words, arguments *given) {
    *given = (arguments){.which = which, .operands = words};
    bool options_ended = false;
    for (char **next = words; *next;) {
        if (options_ended || (*next)[0] != '-' || !(*next)[1]) {
            given->operands[given->operand_count++] = *next++;
        } else if (strcmp(*next, "--") == 0) {
            options_ended = true;
            next++;
        } else {
            TRY(take_option(which, &next, given));
        }
    }
    return given->values[OPTION_HELP] ? EXIT_DONE : check_operands(which, given);
}

const char *scan_count(const char *text, int64_t most, int64_t *count) {
    if (*text < '0' || *text > '9')
        return NULL;
    char *end;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return errno || *count < 1 || *count > most ? NULL : end;
}

exit_status option_count(const arguments *given, option_id id, int64_t most, int64_t *count) {
    const char *text = given->values[id], *end = text ? scan_count(text, most, count) : "";
    if (!end || *end)
        return usage_error("--%s takes a whole number from 1 to %" PRId64 ", not '%s'", all_options[id].name, most,
                           text);
    return EXIT_DONE;
}

exit_status option_bytes(const arguments *given, option_id id, int64_t *bytes) {
    static const char units[] = "KMGT";
    const char *text = given->values[id];
    if (!text)
        return EXIT_DONE;
    char *end;
    double size = strtod(text, &end);
    const bool is_plain = end == text + strspn(text, "0123456789.");
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
    for (const char *step = units; unit && step <= unit; step++)
        size *= 1024;
    end += unit != NULL;
    const bool ends = !*end || strcasecmp(end, "B") == 0 || (unit && strcasecmp(end, "iB") == 0);
    if (!is_plain || !ends || size < 1 || size > 0x1p60)
        return usage_error("--%s takes a size such as 256M or 2G, not '%s'", all_options[id].name, text);
    *bytes = (int64_t)size;
    return EXIT_DONE;
}
