#include "jpeg_decode/files.h"

#include <stdio.h>

#include <jpeglib.h>

encoding random_encoding(rng *random, int longest_side) {
    static const int factors[] = {1, 2, 2, 4};
    encoding how = {.oddity = ORDINARY};
    how.width = rng_between(random, 1, rng_one_in(random, 5) ? 6 : longest_side);
    how.height = rng_between(random, 1, rng_one_in(random, 5) ? 6 : longest_side);
    how.across = RNG_PICK(random, factors);
    how.down = rng_between(random, 1, 2);
    how.gray = rng_one_in(random, 5);
    how.quality = rng_between(random, 10, 100);
    how.content = rng_one_in(random, 2) ? SCENE : (content)rng_between(random, NOISE, PAGE);
    how.optimised = rng_one_in(random, 2);
    how.own_tables = rng_one_in(random, 4);
    if (rng_one_in(random, 3))
        how.restart_interval = rng_between(random, 1, rng_one_in(random, 2) ? 3 : 60);
    if (rng_one_in(random, 2))
        how.orientation = rng_between(random, 1, 8);
    return how;
}

static uint8_t sample_at(content kind, int x, int y, int channel, rng *random) {
    if (kind == SCENE)
        return (uint8_t)(x * (channel + 1) + y * (3 - channel) + (x / 23 + y / 17) % 3 * 70 +
                         rng_between(random, 0, x / 40 % 3 * 12));
    const bool noisy = kind == NOISE || (kind == PAGE && y / 32 % 8 == 1 && x / 64 % 2 == 0);
    return noisy ? (uint8_t)rng_next(random) : 255;
}

static void choose_coding(struct jpeg_compress_struct *codec, const encoding *how) {
    static const jpeg_scan_info scans[] = {{1, {0}, 0, 63, 0, 0}, {2, {1, 2}, 0, 63, 0, 0}};
    jpeg_set_defaults(codec);
    if (how->oddity == STORED_AS_RGB)
        jpeg_set_colorspace(codec, JCS_RGB);
    jpeg_set_quality(codec, how->quality, FALSE);
    codec->comp_info[0].h_samp_factor = how->across;
    codec->comp_info[0].v_samp_factor = how->down;
    codec->optimize_coding = how->optimised;
    codec->restart_interval = (unsigned)how->restart_interval;
    jpeg_component_info *red = &codec->comp_info[2];
    if (how->own_tables)
        red->quant_tbl_no = red->ac_tbl_no = 0;
    if (how->oddity == FINER_CHROMA)
        red->h_samp_factor = 2;
    if (how->oddity == PROGRESSIVE)
        jpeg_simple_progression(codec);
    if (how->oddity == SEVERAL_SCANS) {
        codec->scan_info = scans;
        codec->num_scans = COUNT(scans);
    }
}

/* libjpeg remarks on tables of 16 bits. */
static void keep_quiet(j_common_ptr codec, int level) {
    (void)codec;
    (void)level;
}

jpeg_file encode(const encoding *how, rng *random) {
    struct jpeg_compress_struct codec;
    struct jpeg_error_mgr errors;
    uint8_t *bytes = NULL;
    unsigned long size = 0;
    codec.err = jpeg_std_error(&errors);
    errors.emit_message = keep_quiet;
    jpeg_create_compress(&codec);
    jpeg_mem_dest(&codec, &bytes, &size);
    const bool cmyk = how->oddity == STORED_AS_CMYK;
    const int channels = how->gray ? 1 : 3 + cmyk;
    codec.image_width = (unsigned)how->width;
    codec.image_height = (unsigned)how->height;
    codec.input_components = channels;
    codec.in_color_space = how->gray ? JCS_GRAYSCALE : (cmyk ? JCS_CMYK : JCS_RGB);
    choose_coding(&codec, how);
    jpeg_start_compress(&codec, TRUE);
    uint8_t exif[32] = "Exif\0\0II*\0\10\0\0\0\1\0\22\1\3\0\1\0\0\0";
    exif[24] = (uint8_t)how->orientation;
    if (how->orientation)
        jpeg_write_marker(&codec, JPEG_APP0 + 1, exif, sizeof exif);
    uint8_t *row = allocate((size_t)how->width * (size_t)channels);
    for (int y = 0; y < how->height; y++) {
        for (int i = 0; i < how->width * channels; i++)
            row[i] = sample_at(how->content, i / channels, y, i % channels, random);
        jpeg_write_scanlines(&codec, &row, 1);
    }
    jpeg_finish_compress(&codec);
    jpeg_destroy_compress(&codec);
    free(row);
    return (jpeg_file){bytes, size};
}

static void escape(j_common_ptr codec) {
    longjmp(*(jmp_buf *)codec->client_data, 1);
}

static void escape_on_warning(j_common_ptr codec, int level) {
    if (level < 0)
        escape(codec);
}

static bool decodes(struct jpeg_decompress_struct *codec, const jpeg_file *file) {
    if (setjmp(*(jmp_buf *)codec->client_data))
        return false;
    jpeg_mem_src(codec, file->bytes, file->size);
    jpeg_read_header(codec, TRUE);
    jpeg_read_coefficients(codec);
    jpeg_finish_decompress(codec);
    return true;
}

bool is_clean(const jpeg_file *file) {
    jmp_buf place;
    struct jpeg_error_mgr errors;
    struct jpeg_decompress_struct codec = {.err = jpeg_std_error(&errors), .client_data = &place};
    errors.error_exit = escape;
    errors.emit_message = escape_on_warning;
    jpeg_create_decompress(&codec);
    const bool clean = decodes(&codec, file);
    jpeg_destroy_decompress(&codec);
    return clean;
}
