/* An entry is a header, the whole key and the binary, in a file that is named after a hash of the key. */
#include "backends/gpu/disk_cache.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUFFIX ".pxfkernel"

typedef struct header {
    uint64_t key_bytes, binary_bytes, checksum;
} header;

/* FNV-1a. */
static uint64_t hash_of(const void *bytes, size_t size) {
    uint64_t hash = UINT64_C(0xCBF29CE484222325);
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ ((const uint8_t *)bytes)[i]) * UINT64_C(0x100000001B3);
    return hash;
}

bool pxf_cache_folder(char *folder, size_t size) {
    const char *chosen = secure_getenv("PIXFUSE_CACHE"), *base = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");
    int length = 0;
    if (chosen)
        length = snprintf(folder, size, "%s", chosen);
    else if (base && base[0] == '/')
        length = snprintf(folder, size, "%s/pixfuse", base);
    else if (home && home[0])
        length = snprintf(folder, size, "%s/.cache/pixfuse", home);
    return length > 0 && (size_t)length < size;
}

static bool entry_path(char path[PATH_MAX], const char *folder, const char *key, const char *ending) {
    return snprintf(path, PATH_MAX, "%s/%016" PRIx64 SUFFIX "%s", folder, hash_of(key, strlen(key)), ending) < PATH_MAX;
}

static bool read_entry(FILE *file, const char *key, pxf_binary *binary) {
    struct stat status;
    header head;
    const size_t key_bytes = strlen(key);
    /* The binary is run, so another user's file is never trusted. */
    if (fstat(fileno(file), &status) != 0 || !S_ISREG(status.st_mode) || status.st_uid != geteuid() ||
        fread(&head, sizeof head, 1, file) != 1 || head.key_bytes != key_bytes ||
        head.binary_bytes > PXF_CACHE_LIMIT_BYTES ||
        (uint64_t)status.st_size != sizeof head + key_bytes + head.binary_bytes)
        return false;
    char *bytes = malloc(key_bytes + head.binary_bytes + 1);
    if (!bytes || fread(bytes, 1, key_bytes, file) != key_bytes || memcmp(bytes, key, key_bytes) != 0 ||
        fread(bytes, 1, head.binary_bytes, file) != head.binary_bytes ||
        hash_of(bytes, head.binary_bytes) != head.checksum) {
        free(bytes);
        return false;
    }
    *binary = (pxf_binary){bytes, head.binary_bytes};
    /* The time of last use decides what is removed first. */
    futimens(fileno(file), NULL);
    return true;
}

static FILE *open_stream(int descriptor, const char *mode) {
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, mode);
    if (!file && descriptor >= 0)
        close(descriptor);
    return file;
}

bool pxf_cache_read(const char *folder, const char *key, pxf_binary *binary) {
    char path[PATH_MAX];
    if (!entry_path(path, folder, key, ""))
        return false;
    FILE *file = open_stream(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), "rb");
    if (!file)
        return false;
    const bool found = read_entry(file, key, binary);
    fclose(file);
    return found;
}

static void make_folders(char *file_path) {
    for (char *slash = strchr(file_path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(file_path, 0700);
        *slash = '/';
    }
}

typedef struct listed_entry {
    char name[40];
    int64_t bytes;
    double used;
} listed_entry;

static int newest_first(const void *a, const void *b) {
    const double first = ((const listed_entry *)a)->used, second = ((const listed_entry *)b)->used;
    return (first < second) - (first > second);
}

/* Lists only our own files, among them temporary ones that a killed process left: the folder may hold others. */
static size_t list_entries(DIR *folder, listed_entry **entries) {
    size_t count = 0, capacity = 0;
    for (const struct dirent *file; (file = readdir(folder));) {
        struct stat status;
        const size_t length = strlen(file->d_name);
        if (strspn(file->d_name, "0123456789abcdef") != 16 || strncmp(file->d_name + 16, SUFFIX, strlen(SUFFIX)) != 0 ||
            length >= sizeof(*entries)->name || fstatat(dirfd(folder), file->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (count == capacity) {
            listed_entry *grown = realloc(*entries, (capacity = 2 * capacity + 64) * sizeof *grown);
            if (!grown)
                break;
            *entries = grown;
        }
        listed_entry *entry = &(*entries)[count++];
        memcpy(entry->name, file->d_name, length + 1);
        entry->bytes = status.st_size;
        entry->used = (double)status.st_mtim.tv_sec + 1e-9 * (double)status.st_mtim.tv_nsec;
    }
    return count;
}

static void trim(const char *path, int64_t limit) {
    DIR *folder = opendir(path);
    if (!folder)
        return;
    listed_entry *entries = NULL;
    const size_t count = list_entries(folder, &entries);
    if (count)
        qsort(entries, count, sizeof *entries, newest_first);
    for (size_t i = 0; i < count; i++) {
        limit -= entries[i].bytes;
        if (limit < 0)
            unlinkat(dirfd(folder), entries[i].name, 0);
    }
    free(entries);
    closedir(folder);
}

void pxf_cache_write(const char *folder, const char *key, const pxf_binary *binary, int64_t limit) {
    char path[PATH_MAX], temporary[PATH_MAX];
    if (!entry_path(path, folder, key, "") || !entry_path(temporary, folder, key, ".XXXXXX"))
        return;
    make_folders(path);
    FILE *file = open_stream(mkostemp(temporary, O_CLOEXEC), "wb");
    if (!file)
        return;
    const header head = {strlen(key), binary->size, hash_of(binary->bytes, binary->size)};
    const bool written = fwrite(&head, sizeof head, 1, file) == 1 && fwrite(key, head.key_bytes, 1, file) == 1 &&
                         fwrite(binary->bytes, binary->size, 1, file) == 1;
    if (fclose(file) != 0 || !written || rename(temporary, path) != 0)
        unlink(temporary);
    trim(folder, limit);
}
