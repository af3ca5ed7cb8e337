/* Taking paths apart, and making folders. Results that are `char *` are the caller's to free, and NULL without memory.
 */
#ifndef PIXFUSE_CLI_PATHS_H
#define PIXFUSE_CLI_PATHS_H

#include <stdbool.h>
#include <stddef.h>

bool is_standard_stream(const char *path);
bool is_folder(const char *path);
bool is_file(const char *path);
/* Standard input, or anything else that exists and may not bear reading twice. */
bool is_pipe(const char *path);
/* What follows the last slash. */
const char *base_name(const char *path);
/* The dot before the extension, or the end of the path if there is none. */
const char *extension_dot(const char *path);
char *join_path(const char *folder, const char *name);

/* One spelling for all paths to a file, which need not exist yet. */
char *canonical_path(const char *path);

/* Makes the folders that lead to `path`, and counts those that were new. False with errno set on failure. */
bool make_parent_folders(char *path, int *made);
/* Removes the innermost `count` folders that lead to `path`, if they are empty. */
void remove_parent_folders(char *path, int count);

#endif
