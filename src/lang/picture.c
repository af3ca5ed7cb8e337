#include "lang/picture.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/reader.h"

enum {
    MEBIBYTE = 1 << 20
};

static pxf_status allocate(const pxf_shape *shape, pxf_picture *picture, pxf_error *error) {
    const int32_t colours = shape->channels - shape->has_alpha;
    if (colours != 1 && colours != 3)
        return pxf_fail(error, PXF_ERROR_PIPELINE, "the picture has %d colour channels; give a gray or an RGB one",
                        colours);
    void *gray;
    PXF_TRY(pxf_alloc_pixels((size_t)(shape->width * shape->height) * sizeof(float), "a picture", &gray, error));
    *picture = (pxf_picture){gray, (int32_t)shape->width, (int32_t)shape->height};
    return PXF_OK;
}

/* As a share of max. */
static double sample_at(const char *at, pxf_type type) {
    return pxf_sample_get(type, at) / pxf_type_max(type);
}

static double gray_at(const pxf_image *image, const char *pixel, double scale) {
    static const double weights[] = {0.299, 0.587, 0.114};
    const pxf_shape *shape = &image->shape;
    const bool rgb = shape->channels - shape->has_alpha == 3;
    double gray = 0;
    for (int32_t colour = 0; colour < (rgb ? 3 : 1); colour++) {
        const int32_t channel = colour + (shape->has_alpha && colour >= shape->alpha);
        gray += scale * (rgb ? weights[colour] : 1) * sample_at(pixel + channel * image->stride_channel, shape->type);
    }
    if (!shape->has_alpha)
        return gray;
    const double cover = sample_at(pixel + shape->alpha * image->stride_channel, shape->type);
    return gray * cover + (1 - cover);
}

/* The picture's rows from `top` on. `scale` takes their white to the type's max. */
static pxf_status take_rows(const pxf_image *rows, int32_t top, double scale, pxf_picture *picture, pxf_error *error) {
    for (int32_t y = 0; y < rows->shape.height; y++) {
        float *gray = picture->gray + (int64_t)(top + y) * picture->width;
        for (int32_t x = 0; x < picture->width; x++) {
            const double value = gray_at(rows, pxf_image_row(rows, 0, y) + x * rows->stride_x, scale);
            if (!(fabs(value) <= FLT_MAX))
                return pxf_fail(error, PXF_ERROR_PIPELINE,
                                "the picture is not finite at (%d, %d); 0 is black and 1 is white", x, top + y);
            gray[x] = (float)value;
        }
    }
    return PXF_OK;
}

static pxf_status check_given(const pxf_image *image, pxf_error *error) {
    PXF_TRY(pxf_image_check(image, "the picture", error));
    if (image->memory != PXF_MEMORY_HOST || image->shape.batch != 1)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the picture must be a single image in host memory");
    return PXF_OK;
}

pxf_status pxf_picture_copy(const pxf_image *image, pxf_picture *picture, pxf_error *error) {
    PXF_TRY(check_given(image, error));
    PXF_TRY(allocate(&image->shape, picture, error));
    return take_rows(image, 0, 1, picture, error);
}

/* `bytes` are what is kept of the file. */
static pxf_status check_memory(const pxf_reader *reader, bool by_rows, size_t bytes, pxf_error *error) {
    const int64_t limit = (int64_t)reader->options.memory;
    const int64_t needed =
        limit ? pxf_resident_bytes() + (int64_t)(bytes + pxf_reader_memory(reader, by_rows, NULL)) : 0;
    if (needed <= limit)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_MEMORY,
                    "%s: it needs more than %" PRId64 "M of memory, but the limit is %.6g"
                    "M: a pipeline holds its images whole",
                    reader->name, needed / MEBIBYTE, (double)limit / MEBIBYTE);
}

static pxf_status read_rows(pxf_reader *reader, pxf_picture *picture, pxf_error *error) {
    pxf_shape shape = pxf_reader_get_info(reader)->shape;
    if (reader->info.pages > 1)
        return pxf_fail(error, PXF_ERROR_FILE, "%s: it has %" PRId64 " pages, and a mask is one", reader->name,
                        reader->info.pages);
    PXF_TRY(check_memory(reader, true, (size_t)(shape.width * shape.height) * sizeof(float), error));
    PXF_TRY(allocate(&shape, picture, error));
    const double white = reader->info.meaning->white;
    /* Signed and wide samples count as floats do, with 1 as white. */
    const double max = pxf_type_max(shape.type), scale = white > 0 ? max / white : (white == PXF_NO_WHITE ? max : 1);
    shape.height = 1;
    void *samples;
    PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(&shape), "a picture", &samples, error));
    const pxf_image row = pxf_image_wrap(&shape, samples);
    pxf_status status = PXF_OK;
    for (int32_t y = 0; status == PXF_OK && y < picture->height; y++) {
        status = pxf_reader_read(reader, &row, error);
        if (status == PXF_OK)
            status = take_rows(&row, y, scale, picture, error);
    }
    free(samples);
    return status;
}

/* Standard input is for the images that go through the pipeline. */
static pxf_status open_file(const char *path, const pxf_file_options *options, pxf_reader **reader, pxf_error *error) {
    /* Damage here would spoil every result, and nothing would warn of it. */
    pxf_file_options strict = pxf_file_options_or_defaults(options);
    strict.tolerant = false;
    strict.axis_count = 0; /* they are named for the inputs */
    return pxf_reader_open(strcmp(path, "-") == 0 ? "./-" : path, &strict, reader, error);
}

pxf_status pxf_picture_load(const char *path, const pxf_file_options *options, pxf_picture *picture, pxf_error *error) {
    /* White must be 1, however it is stored. */
    pxf_file_options scaled = pxf_file_options_or_defaults(options);
    scaled.raw = scaled.masks = false;
    pxf_reader *reader;
    PXF_TRY(open_file(path, &scaled, &reader, error));
    const pxf_status status = read_rows(reader, picture, error);
    pxf_reader_close(reader);
    return status;
}

static pxf_status allocate_image(const pxf_shape *shape, pxf_image *image, pxf_error *error) {
    void *data;
    PXF_TRY(pxf_alloc_pixels(pxf_shape_bytes(shape), "a picture", &data, error));
    *image = pxf_image_wrap(shape, data);
    return PXF_OK;
}

static pxf_status read_pages(pxf_reader *reader, pxf_image *copy, pxf_meaning **meaning, pxf_error *error) {
    const pxf_file_info *info = pxf_reader_get_info(reader);
    pxf_shape shape = info->shape;
    shape.batch = info->pages;
    PXF_TRY(pxf_shape_check(&shape, reader->name, error));
    PXF_TRY(check_memory(reader, false, pxf_shape_bytes(&shape), error));
    PXF_TRY(allocate_image(&shape, copy, error));
    *meaning = pxf_meaning_copy(info->meaning);
    if (!*meaning)
        return pxf_fail_memory(error, "a picture");
    pxf_image page = *copy;
    page.shape.batch = 1;
    for (int64_t n = 0; n < shape.batch; n++, page.offset += page.stride_batch) {
        PXF_TRY(pxf_reader_start_page(reader, n, error));
        if (!pxf_shape_equal(&info->shape, &page.shape))
            return pxf_fail(error, PXF_ERROR_FILE, "%s: its pages differ: the first is %s, and page %" PRId64 " is %s",
                            reader->name, pxf_shape_describe(&page.shape).chars, n,
                            pxf_shape_describe(&info->shape).chars);
        (*meaning)->bilevel &= info->meaning->bilevel;
        PXF_TRY(pxf_reader_read(reader, &page, error));
    }
    return PXF_OK;
}

pxf_status pxf_image_load(const char *path, const pxf_file_options *options, pxf_image *copy, pxf_meaning **meaning,
                          pxf_error *error) {
    pxf_file_options masked = pxf_file_options_or_defaults(options);
    masked.masks = true;
    pxf_reader *reader;
    PXF_TRY(open_file(path, &masked, &reader, error));
    const pxf_status status = read_pages(reader, copy, meaning, error);
    pxf_reader_close(reader);
    return status;
}

pxf_status pxf_image_duplicate(const pxf_image *image, pxf_image *copy, pxf_error *error) {
    PXF_TRY(check_given(image, error));
    PXF_TRY(allocate_image(&image->shape, copy, error));
    pxf_image_copy_host(image, copy);
    return PXF_OK;
}
