#include "rereading.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

static bool is_copied;

static bool copy_into(FILE *copy) {
    char buffer[1 << 16];
    for (size_t count; !feof(stdin) && !ferror(stdin);) {
        count = fread(buffer, 1, sizeof buffer, stdin);
        if (fwrite(buffer, 1, count, copy) != count)
            return false;
    }
    return !ferror(stdin) && fflush(copy) == 0 && dup2(fileno(copy), STDIN_FILENO) >= 0;
}

exit_status copy_standard_input(const pxf_jobs *inputs) {
    bool is_input = false;
    for (size_t i = 0; i < inputs->count; i++)
        is_input |= is_standard_stream(pxf_jobs_at(inputs, i)->input);
    if (!is_input)
        return EXIT_DONE;
    FILE *copy = tmpfile();
    is_copied = copy && copy_into(copy);
    if (!is_copied)
        complain("standard input: cannot copy it to a temporary file: %s", strerror(errno));
    if (copy)
        fclose(copy);
    return is_copied ? EXIT_DONE : EXIT_FAILED;
}

bool can_read_again(const char *path) {
    return is_standard_stream(path) ? is_copied : is_file(path);
}

void rewind_input(const char *path) {
    if (is_standard_stream(path) && is_copied)
        lseek(STDIN_FILENO, 0, SEEK_SET);
}
