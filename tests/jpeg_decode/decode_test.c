/* Holds a GPU's JPEG decoder to libjpeg-turbo's bytes:
 *     jpeg_decode_test DEVICE [PATTERN OF TESTS] */
#include <glob.h>
#include <limits.h>
#include <stdio.h>

#include "backends/gpu/jpeg_decode/decoder.h"
#include "jpeg_decode/files.h"

enum {
    MAX_FILES = 400
};

typedef enum outcome {
    DECLINED,
    FAILED,
    DECODED
} outcome;

static const char *device_name;
static pxf_device *device;
static pxf_gpu_jpeg_decoder *decoder; /* one for all tests, so that each finds the last one's leavings */

static jpeg_file files[MAX_FILES];
static outcome outcomes[MAX_FILES];

static void need_decoder(void) {
    pxf_error problem;
    if (!device && pxf_device_open(device_name, 0, &device, &problem) != PXF_OK)
        skip_absent(device_name, problem.message);
    if (!decoder)
        ASSERT_OK(pxf_gpu_jpeg_decoder_create(device, &decoder, &error));
}

static void compare_with_reader(int index, const pxf_gpu_jpeg_file *decoded) {
    pxf_reader *reader;
    ASSERT_OK(pxf_reader_open_memory(files[index].bytes, files[index].size, NULL, &reader, &error));
    const pxf_shape *whole = &pxf_reader_get_info(reader)->shape, *part = &decoded->image.shape;
    assert_int_equal(decoded->header.shape.width, whole->width);
    assert_int_equal(decoded->header.shape.height, whole->height);
    assert_int_equal(part->channels, whole->channels);
    uint8_t *expected = allocate(pxf_shape_bytes(whole)), *found = allocate(pxf_shape_bytes(part));
    const pxf_image reference = pxf_image_wrap(whole, expected), copy = pxf_image_wrap(part, found);
    ASSERT_OK(pxf_reader_read(reader, &reference, &error));
    ASSERT_OK(pxf_image_copy(device, &decoded->image, &copy, &error));
    for (int64_t y = 0; y < part->height; y++) {
        const uint8_t *row = expected + (decoded->y + y) * reference.stride_y + decoded->x * reference.stride_x;
        if (memcmp(row, found + y * copy.stride_y, (size_t)copy.stride_y) != 0)
            STOP("file %d differs in row %d (%dx%d, sampled %dx%d, orientation %d)", index, (int)y, (int)whole->width,
                 (int)whole->height, decoded->header.luma_across, decoded->header.luma_down,
                 decoded->header.orientation);
    }
    free(expected);
    free(found);
    pxf_reader_close(reader);
}

static void choose_part(pxf_gpu_jpeg_file *file, rng *random) {
    const int width = (int)file->header.shape.width, height = (int)file->header.shape.height;
    file->x = rng_between(random, 0, width - 1);
    file->y = rng_between(random, 0, height - 1);
    file->width = rng_between(random, 1, width - (int)file->x);
    file->height = rng_between(random, 1, height - (int)file->y);
}

/* Decodes so many `files` as one batch, frees them, and sets their `outcomes`. What is decoded must be clean and have
 * the reader's bytes. With `parts`, about half are cropped. */
static void decode_batch(int count, rng *parts) {
    static pxf_gpu_jpeg_file batch[MAX_FILES];
    int indices[MAX_FILES], accepted = 0;
    for (int i = 0; i < count; i++) {
        outcomes[i] = DECLINED;
        batch[accepted] = (pxf_gpu_jpeg_file){0};
        if (!pxf_jpeg_inspect(files[i].bytes, files[i].size, NULL, &batch[accepted].header))
            continue;
        if (parts && rng_one_in(parts, 2))
            choose_part(&batch[accepted], parts);
        indices[accepted++] = i;
    }
    ASSERT_OK(pxf_gpu_jpeg_begin(decoder, batch, accepted, &error));
    for (int i = 0; i < accepted; i++)
        pxf_gpu_jpeg_stage(decoder, batch, i);
    ASSERT_OK(pxf_gpu_jpeg_enqueue(decoder, NULL, &error));
    ASSERT_OK(pxf_gpu_jpeg_wait(decoder, &error));
    for (int i = 0; i < accepted; i++) {
        const int index = indices[i];
        outcomes[index] = pxf_gpu_jpeg_succeeded(decoder, i) ? DECODED : FAILED;
        if (outcomes[index] == DECODED && !is_clean(&files[index]))
            STOP("file %d was decoded, but libjpeg warns of it", index);
        if (outcomes[index] == DECODED)
            compare_with_reader(index, &batch[i]);
    }
    for (int i = 0; i < count; i++)
        free(files[i].bytes);
}

static void expect(outcome expected, int first, int end) {
    for (int i = first; i < end; i++)
        if (outcomes[i] != expected)
            STOP("file %d has the outcome %d, not %d", i, outcomes[i], expected);
}

static void decode_all(const encoding *list, int count, rng *parts) {
    rng random = {7};
    for (int i = 0; i < count; i++)
        files[i] = encode(&list[i], &random);
    decode_batch(count, parts);
}

static void random_encodings_have_the_readers_bytes(void **state) {
    (void)state;
    need_decoder();
    static const int counts[] = {1, 7, MAX_FILES, 100}, sides[] = {100, 400, 70, 200};
    for (int batch = 0; batch < COUNT(counts); batch++) {
        rng random = rng_stream(1, (uint64_t)batch);
        encoding list[MAX_FILES];
        for (int i = 0; i < counts[batch]; i++)
            list[i] = random_encoding(&random, sides[batch]);
        decode_all(list, counts[batch], &random);
        expect(DECODED, 0, counts[batch]);
    }
}

static void large_files_and_blank_pages_are_decoded(void **state) {
    (void)state;
    need_decoder();
    static const encoding list[] = {
        {1500, 1100, 2, 2, .quality = 95, .content = SCENE, .orientation = 6},
        {1000, 700, 2, 1, .quality = 90, .content = NOISE, .optimised = true, .restart_interval = 63},
        {2200, 2000, 1, 1, .quality = 96, .content = NOISE}, /* more groups than the join kernel has threads */
        {300, 200, 2, 2, .quality = 100, .content = NOISE},
        {700, 500, 2, 2, .quality = 95, .content = NOISE},
        {2000, 3000, 2, 2, .quality = 90, .content = BLANK},
        {1200, 1700, 1, 1, .quality = 90, .content = BLANK, .restart_interval = 1},
        {1200, 1700, 2, 2, .quality = 75, .content = PAGE, .optimised = true},
        {1200, 1700, 1, 1, .gray = true, .quality = 75, .content = PAGE},
        {65500, 3, 2, 1, .quality = 75, .content = SCENE, .orientation = 7},
    };
    decode_all(list, COUNT(list), NULL);
    expect(DECODED, 0, COUNT(list));
}

/* Its data is nothing but zeros, in which no piece can find its place. */
static void a_stream_that_never_synchronises_is_given_up(void **state) {
    (void)state;
    need_decoder();
    static const encoding list[] = {{4000, 2800, 1, 1, .quality = 90, .content = BLANK, .optimised = true},
                                    {30, 20, 2, 2, .quality = 90}};
    decode_all(list, COUNT(list), NULL);
    expect(FAILED, 0, 1);
    expect(DECODED, 1, 2);
}

static void what_follows_the_end_is_ignored(void **state) {
    (void)state;
    need_decoder();
    rng random = {3};
    for (int i = 0; i < 20; i++) {
        const encoding how = random_encoding(&random, 60);
        const jpeg_file file = encode(&how, &random);
        files[i].size = file.size + (size_t)rng_between(&random, 1, i ? 600 : 200000);
        files[i].bytes = memcpy(allocate(files[i].size), file.bytes, file.size);
        for (size_t at = file.size; at < files[i].size; at++)
            files[i].bytes[at] = (uint8_t)rng_next(&random);
        free(file.bytes);
    }
    decode_batch(20, NULL);
    expect(DECODED, 0, 20);
}

static void damage(jpeg_file *file, rng *random) {
    static const uint8_t telling[] = {0x00, 0xFF, 0xFF, 0xD0, 0xD1, 0xD7, 0xD9};
    pxf_jpeg_header header;
    assert_true(pxf_jpeg_inspect(file->bytes, file->size, NULL, &header));
    /* The reader and libjpeg differ on JFIF's version, in the first 20 bytes. */
    const int first = rng_one_in(random, 4) ? 20 : (int)(file->size - header.coded_bytes), last = (int)file->size - 1;
    size_t at = (size_t)rng_between(random, first, last);
    const uint8_t *marker = memchr(file->bytes + at, 0xFF, file->size - 1 - at);
    if (marker && rng_one_in(random, 3))
        at = (size_t)(marker - file->bytes) + 1;
    const size_t length = (size_t)rng_between(random, 1, 3), after = file->size - at;
    const int kind = rng_between(random, 0, 7);
    if (kind < 3) {
        file->bytes[at] ^= (uint8_t)(1 << rng_between(random, 0, 7));
    } else if (kind < 5) {
        for (size_t i = 0; i < length && i < after; i++)
            file->bytes[at + i] = RNG_PICK(random, telling);
    } else if (kind == 5 || after <= length) {
        file->size = at;
    } else if (kind == 6) {
        memmove(file->bytes + at, file->bytes + at + length, after - length);
        file->size -= length;
    } else {
        uint8_t *longer = memcpy(allocate(file->size + length), file->bytes, at + length);
        memcpy(longer + at + length, file->bytes + at, after);
        free(file->bytes);
        *file = (jpeg_file){longer, file->size + length};
    }
}

/* The first few stay whole. Returns how many of the others failed on the device. */
static int decode_damaged(int count, int whole, int longest_side, rng *random) {
    for (int i = 0; i < count; i++) {
        const encoding how = random_encoding(random, longest_side);
        files[i] = encode(&how, random);
        if (i >= whole)
            damage(&files[i], random);
    }
    decode_batch(count, random);
    expect(DECODED, 0, whole);
    int failed = 0;
    for (int i = whole; i < count; i++)
        failed += outcomes[i] == FAILED;
    return failed;
}

static void a_damaged_file_fails_or_has_the_readers_bytes(void **state) {
    (void)state;
    need_decoder();
    for (uint64_t batch = 0; batch < 10; batch++) {
        rng random = rng_stream(2, batch);
        assert_in_range(decode_damaged(MAX_FILES, 10, batch ? 50 : 150, &random), MAX_FILES / 4, MAX_FILES - 40);
    }
}

/* Small enough for Oclgrind. */
static void a_tiny_batch_and_a_longer_file(void **state) {
    (void)state;
    need_decoder();
    assert_true(decode_damaged(12, 5, 40, &(rng){5}) > 0);
    decode_all(&(encoding){100, 90, 1, 1, .quality = 98, .content = NOISE}, 1, &(rng){1}); /* two groups */
    expect(DECODED, 0, 1);
}

static void a_part_outside_the_picture_is_refused(void **state) {
    (void)state;
    need_decoder();
    const jpeg_file file = encode(&(encoding){9, 8, 1, 1, .quality = 50}, &(rng){1});
    pxf_gpu_jpeg_file wanted = {.x = 5, .width = 5, .height = 1};
    assert_true(pxf_jpeg_inspect(file.bytes, file.size, NULL, &wanted.header));
    assert_int_equal(pxf_gpu_jpeg_begin(decoder, &wanted, 1, NULL), PXF_ERROR_ARGUMENT);
    free(file.bytes);
}

static jpeg_file load(const char *path) {
    FILE *stream = fopen(path, "rb");
    if (!stream || fseek(stream, 0, SEEK_END) != 0)
        STOP("cannot read %s", path);
    const size_t size = (size_t)ftell(stream);
    const jpeg_file file = {allocate(size), size};
    rewind(stream);
    assert_int_equal(fread(file.bytes, 1, size, stream), size);
    fclose(stream);
    return file;
}

static void the_corpus_is_decoded_but_for_unusual_codings(void **state) {
    (void)state;
    static const char declined[] = "32x32x8_cmyk.jpg,32x32x8_cmyk_interleaved.jpg,32x32x8_rgb.jpg,"
                                   "32x32x8_rgb_interleaved.jpg,32x32x8_ycbcr.jpg,32x32x8_ycbcr_2x2_1x1_1x1.jpg,"
                                   "32x32x8_ycbcr_2x2_2x1_1x2_interleaved.jpg,32x32x8_ycbcr_progressive.jpg,"
                                   "cat.jpg,exif-xmp-metadata.jpg,testimgari.jpg";
    need_decoder();
    const char *folder = getenv("PIXFUSE_CORPUS");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/*/*.jpg", folder ? folder : "../shared/corpus");
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        skip_absent("corpus", "no JPEG files were found; set PIXFUSE_CORPUS");
    assert_in_range(found.gl_pathc, 1, MAX_FILES);
    for (size_t i = 0; i < found.gl_pathc; i++)
        files[i] = load(found.gl_pathv[i]);
    decode_batch((int)found.gl_pathc, NULL);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (outcomes[i] != (is_listed(declined, strrchr(found.gl_pathv[i], '/') + 1) ? DECLINED : DECODED))
            STOP("%s has the outcome %d", found.gl_pathv[i], outcomes[i]);
    globfree(&found);
}

int main(int argc, char **argv) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tiny_batch_and_a_longer_file),
        cmocka_unit_test(random_encodings_have_the_readers_bytes),
        cmocka_unit_test(large_files_and_blank_pages_are_decoded),
        cmocka_unit_test(a_stream_that_never_synchronises_is_given_up),
        cmocka_unit_test(what_follows_the_end_is_ignored),
        cmocka_unit_test(a_damaged_file_fails_or_has_the_readers_bytes),
        cmocka_unit_test(a_part_outside_the_picture_is_refused),
        cmocka_unit_test(the_corpus_is_decoded_but_for_unusual_codings),
    };
    device_name = argc > 1 ? argv[1] : "opencl";
    if (argc > 2)
        cmocka_set_test_filter(argv[2]);
    const int failures = cmocka_run_group_tests_name("jpeg decode", tests, NULL, NULL);
    pxf_gpu_jpeg_decoder_destroy(decoder);
    pxf_device_close(device);
    return failures;
}
