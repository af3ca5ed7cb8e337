/* Times a GPU's JPEG decoder on files that are in memory:
 *     bench_jpeg_decode DEVICE FOLDER BATCH [--steps]
 * Prints what a file costs one host thread, and the files a second of the device, upload included, with one batch at a
 * time and with several on their own streams. --steps adds the time of the upload and of each kernel. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "backends/backend.h"
#include "backends/gpu/jpeg_decode/decoder.h"
#include "core/clock.h"
#include "core/error.h"

enum {
    LANES = 3,
    TIMED_MS = 300
};

/* A decoder with its stream and a batch that is staged. */
typedef struct lane {
    pxf_gpu_jpeg_decoder *decoder;
    void *stream;
} lane;

static pxf_error error;

static void check(pxf_status status) {
    if (status == PXF_OK)
        return;
    fprintf(stderr, "%s\n", error.message);
    exit(1);
}

static void *allocate(size_t bytes) {
    void *memory = calloc(1, bytes);
    check(memory ? PXF_OK : pxf_fail_memory(&error, "the files"));
    return memory;
}

static void *load(const char *path, size_t *size) {
    FILE *stream = fopen(path, "rb");
    if (!stream || fseek(stream, 0, SEEK_END) != 0) {
        perror(path);
        exit(1);
    }
    *size = (size_t)ftell(stream);
    void *bytes = allocate(*size + 1);
    rewind(stream);
    *size = fread(bytes, 1, *size, stream);
    fclose(stream);
    return bytes;
}

/* Goes round the folder's files, and passes over those that the decoder declines. Their bytes are kept for good. */
static void gather(const char *folder, pxf_gpu_jpeg_file *files, int32_t count) {
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*.jpg", folder);
    glob_t found;
    check(glob(pattern, 0, NULL, &found) ? pxf_fail(&error, PXF_ERROR_FILE, "there is no %s", pattern) : PXF_OK);
    int32_t accepted = 0, tried = 0;
    double ms = 0;
    for (; (size_t)tried < found.gl_pathc && accepted < count; tried++) {
        size_t size;
        void *bytes = load(found.gl_pathv[tried], &size);
        const double start = pxf_now_ms();
        const bool taken = pxf_jpeg_inspect(bytes, size, NULL, &files[accepted].header);
        ms += pxf_now_ms() - start;
        accepted += taken;
        if (!taken)
            free(bytes);
    }
    globfree(&found);
    check(accepted ? PXF_OK : pxf_fail(&error, PXF_ERROR_FILE, "the decoder declines all of %s", pattern));
    for (int32_t i = accepted; i < count; i++)
        files[i] = files[i - accepted];
    printf("%s: %d files, %d declined; inspecting takes %.1f us a file\n", folder, tried, tried - accepted,
           1e3 * ms / tried);
}

/* Returns the milliseconds that it took. */
static double stage(const lane *to, pxf_gpu_jpeg_file *files, int32_t count) {
    const double start = pxf_now_ms();
    check(pxf_gpu_jpeg_begin(to->decoder, files, count, &error));
    for (int32_t i = 0; i < count; i++)
        pxf_gpu_jpeg_stage(to->decoder, files, i);
    return pxf_now_ms() - start;
}

static void run(const lane *on) {
    check(pxf_gpu_jpeg_wait(on->decoder, &error));
    check(pxf_gpu_jpeg_enqueue(on->decoder, on->stream, &error));
}

static void time_batches(const lane *lanes, int count, int32_t batch) {
    const double start = pxf_now_ms();
    int batches = 0;
    while (batches < 2 * count || pxf_now_ms() - start < TIMED_MS)
        run(&lanes[batches++ % count]);
    for (int i = 0; i < count; i++)
        check(pxf_gpu_jpeg_wait(lanes[i].decoder, &error));
    const double ms = (pxf_now_ms() - start) / batches;
    printf("%d of %d files at once: %.3f ms a batch, %.0f files/s\n", count, batch, ms, 1e3 * batch / ms);
}

static void print_step(void *context, const char *step, double ms) {
    (void)context;
    printf("%s %.3f  ", step, ms);
}

int main(int argc, char **argv) {
    const bool steps = argc == 5 && strcmp(argv[4], "--steps") == 0;
    const int32_t batch = argc == 4 || steps ? (int32_t)strtol(argv[3], NULL, 10) : 0;
    if (batch < 1) {
        fprintf(stderr, "usage: %s DEVICE FOLDER BATCH [--steps]\n", argv[0]);
        return 2;
    }
    pxf_gpu_jpeg_file *files = allocate(sizeof *files * LANES * (size_t)batch);
    gather(argv[2], files, LANES * batch);
    pxf_device *device;
    check(pxf_device_open(argv[1], 0, &device, &error));
    lane lanes[LANES];
    double staging_ms = 0;
    int failed = 0;
    for (int i = 0; i < LANES; i++) {
        check(pxf_gpu_jpeg_decoder_create(device, &lanes[i].decoder, &error));
        check(device->backend->create_stream(device, &lanes[i].stream, &error));
        stage(&lanes[i], files + (ptrdiff_t)i * batch, batch);
        staging_ms += stage(&lanes[i], files + (ptrdiff_t)i * batch, batch);
        run(&lanes[i]);
        check(pxf_gpu_jpeg_wait(lanes[i].decoder, &error));
        for (int32_t file = 0; file < batch; file++)
            failed += !pxf_gpu_jpeg_succeeded(lanes[i].decoder, file);
    }
    printf("staging takes %.1f us a file; %d failed on the device\n", 1e3 * staging_ms / LANES / batch, failed);
    time_batches(lanes, 1, batch);
    time_batches(lanes, LANES, batch);
    for (int i = 0; i < LANES; i++) {
        if (steps) {
            check(pxf_gpu_jpeg_time_steps(lanes[i].decoder, lanes[i].stream, print_step, NULL, &error));
            puts("ms");
        }
        pxf_gpu_jpeg_decoder_destroy(lanes[i].decoder);
        device->backend->destroy_stream(device, lanes[i].stream);
    }
    pxf_device_close(device);
    free(files);
    return 0;
}
