/* Times a GPU's JPEG encoder on a picture that is on the device:
 *     bench_jpeg_encode DEVICE IMAGE QUALITY
 * Prints the files a second, download included, of one thread and of several on their own streams, and then the time of
 * each copy and kernel when it is waited for. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <pixfuse/pixfuse.h>

#include "backends/gpu/gpu.h"
#include "backends/gpu/jpeg_encode/encoder.h"
#include "core/clock.h"
#include "core/error.h"

enum {
    LANES = 4,
    TIMED_MS = 300,
    STEP_REPEATS = 3
};

typedef struct lane {
    pxf_gpu_jpeg_encoder *encoder;
    void *stream;
    double files_per_second;
} lane;

static pxf_error failure;
static pxf_image picture;
static pxf_jpeg_coding coding;
static const pxf_gpu_driver *plain_driver;

static void check(pxf_status status) {
    if (status == PXF_OK)
        return;
    fprintf(stderr, "%s\n", failure.message);
    exit(1);
}

/* Puts the picture on the device. Returns the CPU's file, and where its scan starts. */
static pxf_bytes prepare(pxf_device *device, const char *path, int32_t quality, size_t *header_bytes) {
    pxf_reader *reader;
    pxf_image host;
    check(pxf_reader_open(path, NULL, &reader, &failure));
    check(pxf_image_alloc(NULL, &reader->info.shape, &host, &failure));
    check(pxf_reader_read(reader, &host, &failure));
    pxf_reader_close(reader);
    check(pxf_image_alloc(device, &host.shape, &picture, &failure));
    check(pxf_image_copy(device, &host, &picture, &failure));

    pxf_file_options options = pxf_file_options_or_defaults(NULL);
    check(pxf_file_options_set_format(&options, "jpeg", &failure));
    check(pxf_file_options_set_quality(&options, quality, &failure));
    pxf_writer *writer;
    pxf_bytes file = {0}, header = {0};
    const pxf_changes changes = pxf_no_changes(NULL);
    check(pxf_writer_open(&(pxf_writing){.memory = &file, .pages = 1}, &options, &writer, &failure));
    check(pxf_writer_start_page(writer, &host.shape, &changes, &failure));
    check(pxf_jpeg_make_header(writer, &header, &coding, &failure));
    check(pxf_writer_write(writer, &host, &failure));
    *header_bytes = header.size;
    pxf_writer_close(writer);
    pxf_bytes_free(&header);
    pxf_image_free(NULL, &host);
    return file;
}

static pxf_bytes encode(const lane *on) {
    pxf_bytes scan;
    check(pxf_gpu_jpeg_encode(on->encoder, &picture, &coding, on->stream, &scan, &failure));
    return scan;
}

static void time_lane(void *context, int64_t index, int32_t slot) {
    (void)slot;
    lane *on = (lane *)context + index;
    const double start = pxf_now_ms();
    int files = 0;
    for (; !files || pxf_now_ms() - start < TIMED_MS; files++)
        encode(on);
    on->files_per_second = 1e3 * files / (pxf_now_ms() - start);
}

static void time_lanes(lane *lanes, int32_t count) {
    pxf_pool *pool;
    check(pxf_pool_create(count, &pool, &failure));
    pxf_pool_run(pool, count, time_lane, lanes);
    pxf_pool_destroy(pool);
    double total = 0;
    for (int32_t i = 0; i < count; i++)
        total += lanes[i].files_per_second;
    printf("%d at once: %.0f files/s\n", count, total);
}

static pxf_status timed_launch(pxf_gpu *gpu, pxf_ready_launch *ready, void *stream, pxf_error *error) {
    PXF_TRY(plain_driver->synchronize(gpu, stream, error));
    const double start = pxf_now_ms();
    PXF_TRY(plain_driver->launch(gpu, ready, stream, error));
    PXF_TRY(plain_driver->synchronize(gpu, stream, error));
    printf(" %9.3f", pxf_now_ms() - start);
    return PXF_OK;
}

static pxf_status timed_download(pxf_gpu *gpu, void *host, void *memory, int64_t offset, size_t bytes, void *stream,
                                 pxf_error *error) {
    const double start = pxf_now_ms();
    PXF_TRY(plain_driver->download(gpu, host, memory, offset, bytes, stream, error));
    printf(" %9.3f", pxf_now_ms() - start);
    return PXF_OK;
}

static void time_steps(pxf_gpu *gpu, const lane *on) {
    static pxf_gpu_driver timed;
    plain_driver = gpu->driver;
    timed = *plain_driver;
    timed.launch = timed_launch;
    timed.download = timed_download;
    gpu->driver = &timed;
    puts("      code     place     count     sizes     write  download");
    for (int i = 0; i < STEP_REPEATS; i++) {
        encode(on);
        puts(" ms");
    }
    gpu->driver = plain_driver;
}

int main(int argc, char **argv) {
    if (argc != 4) {
        fprintf(stderr, "usage: %s DEVICE IMAGE QUALITY\n", argv[0]);
        return 2;
    }
    pxf_device *device;
    check(pxf_device_open(argv[1], 0, &device, &failure));
    size_t header_bytes;
    pxf_bytes file = prepare(device, argv[2], (int32_t)strtol(argv[3], NULL, 10), &header_bytes);
    lane lanes[LANES];
    bool same = true;
    for (lane *on = lanes; on < lanes + LANES; on++) {
        check(pxf_gpu_jpeg_encoder_create(device, &on->encoder, &failure));
        check(device->backend->create_stream(device, &on->stream, &failure));
        const pxf_bytes scan = encode(on);
        same &= header_bytes + scan.size == file.size && memcmp(scan.data, file.data + header_bytes, scan.size) == 0;
    }
    printf("%zu bytes, %s the CPU's\n", file.size, same ? "the same as" : "NOT the same as");
    time_lanes(lanes, 1);
    time_lanes(lanes, LANES);
    time_steps((pxf_gpu *)device, lanes);
    for (lane *on = lanes; on < lanes + LANES; on++) {
        pxf_gpu_jpeg_encoder_destroy(on->encoder);
        device->backend->destroy_stream(device, on->stream);
    }
    pxf_bytes_free(&file);
    pxf_image_free(device, &picture);
    pxf_device_close(device);
    return !same;
}
