#include "files.h"

#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/random.h"

int enter_scratch_folder(void **state) {
    const char *base = getenv("TMPDIR");
    char *folder;
    if (asprintf(&folder, "%s/pixfuse-test-XXXXXX", base ? base : "/tmp") < 0)
        return -1;
    *state = folder;
    return mkdtemp(folder) ? chdir(folder) : -1;
}

static int visit_files(const char *path, bool removing) {
    DIR *folder = opendir(path);
    if (!folder)
        STOP("cannot list %s", path);
    int count = 0;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        count++;
        if (removing)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    closedir(folder);
    return count;
}

int leave_scratch_folder(void **state) {
    visit_files(*state, true);
    const int failed = chdir("/") || rmdir(*state);
    free(*state);
    return failed;
}

int count_files(void) {
    return visit_files(".", false);
}

void need_format(const char *path) {
    const char *extension = strrchr(path, '.') + 1;
    pxf_error error;
    if (pxf_file_format_check(extension, &error) != PXF_OK)
        skip_absent(strcmp(extension, "tif") ? extension : "tiff", error.message);
}

void save_bytes(const char *path, const void *bytes, size_t count) {
    /* Some file systems wait for the disk when a file is rewritten in place. */
    unlink(path);
    FILE *file = fopen(path, "wb");
    if (!file || fwrite(bytes, 1, count, file) != count || fclose(file))
        STOP("cannot write %s", path);
}

uint8_t *load_bytes(const char *path, size_t *count) {
    struct stat about;
    FILE *file = fopen(path, "rb");
    if (!file || fstat(fileno(file), &about))
        STOP("cannot open %s", path);
    uint8_t *bytes = allocate((size_t)about.st_size + 1);
    *count = fread(bytes, 1, (size_t)about.st_size, file);
    fclose(file);
    return bytes;
}

pxf_image noise_image(pxf_shape shape) {
    const size_t count = pxf_shape_bytes(&shape);
    uint8_t *bytes = allocate(count);
    rng random = {count};
    for (size_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)rng_next(&random);
    return pxf_image_wrap(&shape, bytes);
}

static pxf_status read_file(const char *path, pxf_image *image, pxf_error *error) {
    pxf_reader *reader;
    pxf_status status = pxf_reader_open(path, NULL, &reader, error);
    if (status != PXF_OK)
        return status;
    const pxf_shape *shape = &pxf_reader_get_info(reader)->shape;
    *image = pxf_image_wrap(shape, allocate(pxf_shape_bytes(shape)));
    status = pxf_reader_read(reader, image, error);
    pxf_reader_close(reader);
    return status;
}

pxf_image load_image(const char *path) {
    pxf_image image = {0};
    ASSERT_OK(read_file(path, &image, &error));
    return image;
}

pxf_status try_loading(const char *path, pxf_error *error) {
    pxf_image image = {0};
    const pxf_status status = read_file(path, &image, error);
    free(image.data);
    return status;
}

void assert_failure(pxf_status status, const pxf_error *error, pxf_status expected, const char *words) {
    if (status != expected || error->status != expected || !strstr(error->message, words))
        STOP("expected status %d with '%s', but got %d with '%s'", expected, words, status, error->message);
}
