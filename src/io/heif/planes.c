#include "io/heif/heif.h"

#include <stdlib.h>

#include "core/image.h"
#include "core/memory.h"
#include "io/samples.h"

/* Warnings about unknown colour codes harm no pixel. The others mean that libheif left out tiles. */
static pxf_status check_warnings(pxf_reader *reader, struct heif_image *image, pxf_error *error) {
    struct heif_error warning;
    for (int i = 0; pxf_libheif.heif_image_get_decoding_warnings(image, i, &warning, 1) > 0; i++) {
        pxf_error damage;
        if (warning.subcode != heif_suberror_Unknown_NCLX_color_primaries &&
            warning.subcode != heif_suberror_Unknown_NCLX_transfer_characteristics &&
            warning.subcode != heif_suberror_Unknown_NCLX_matrix_coefficients &&
            pxf_heif_check(warning, &damage) != PXF_OK)
            return pxf_reader_tolerate(reader, &damage, error);
    }
    return PXF_OK;
}

/* What the container says overrules what the coded stream says. */
static bool has_narrow_range(const struct heif_image_handle *handle, const struct heif_image *image) {
    struct heif_color_profile_nclx *nclx;
    if (pxf_libheif.heif_image_handle_get_nclx_color_profile(handle, &nclx).code != heif_error_Ok &&
        pxf_libheif.heif_image_get_nclx_color_profile(image, &nclx).code != heif_error_Ok)
        return false;
    const bool narrow = !nclx->full_range_flag;
    pxf_libheif.heif_nclx_color_profile_free(nclx);
    return narrow;
}

static pxf_status take_plane(const pxf_heif_planes *planes, enum heif_channel channel, bool narrow, uint32_t white,
                             pxf_heif_plane *plane, pxf_error *error) {
    const struct heif_image *image = planes->image;
    const int bits = pxf_libheif.heif_image_get_bits_per_pixel_range(image, channel);
    plane->samples = pxf_libheif.heif_image_get_plane_readonly(image, channel, &plane->stride);
    if (!plane->samples || bits < 8 || bits > PXF_HEIF_MAX_BITS ||
        pxf_libheif.heif_image_get_width(image, channel) != planes->shape.width ||
        pxf_libheif.heif_image_get_height(image, channel) != planes->shape.height)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "the file is corrupt: its picture is not the one that its header describes");
    plane->max = (1U << bits) - 1;
    if (!narrow && bits == 8 && planes->shape.type == PXF_U8)
        return PXF_OK;
    plane->results = malloc((plane->max + 1) * sizeof *plane->results);
    if (!plane->results)
        return pxf_fail_memory(error, "the decoder");
    const int64_t black = narrow ? 16 << (bits - 8) : 0,
                  range = narrow ? 219 << (bits - 8) : pxf_max(plane->max, UINT8_MAX);
    for (int64_t i = 0; i <= plane->max; i++)
        plane->results[i] =
            (uint16_t)pxf_rescale((uint32_t)pxf_min(pxf_max(i - black, 0), range), (uint32_t)range, white);
    return PXF_OK;
}

pxf_status pxf_heif_planes_decode(pxf_reader *reader, const struct heif_image_handle *handle, pxf_heif_planes *planes,
                                  pxf_error *error) {
    static const enum heif_channel rgb[] = {heif_channel_R, heif_channel_G, heif_channel_B};
    const pxf_shape *shape = &reader->found.stored;
    const int32_t colours = shape->channels - shape->has_alpha;
    const uint32_t max = (uint32_t)pxf_type_max(shape->type);
    *planes = (pxf_heif_planes){.shape = *shape,
                                .white = reader->options.raw ? (1U << reader->found.stored_bits) - 1 : max,
                                .premultiplied =
                                    shape->has_alpha && pxf_libheif.heif_image_handle_is_premultiplied_alpha(handle)};
    PXF_TRY(pxf_heif_check(pxf_libheif.heif_decode_image(handle, &planes->image,
                                                         colours == 1 ? heif_colorspace_undefined : heif_colorspace_RGB,
                                                         colours == 1 ? heif_chroma_undefined : heif_chroma_444, NULL),
                           error));
    PXF_TRY(check_warnings(reader, planes->image, error));
    /* libheif leaves the range of gray as it is. Some versions make RGB of gray tiles, in a range that they do not
     * tell. */
    const bool narrow = colours == 1 && has_narrow_range(handle, planes->image);
    const bool luma = colours == 1 && pxf_libheif.heif_image_has_channel(planes->image, heif_channel_Y);
    if (narrow && !luma)
        return pxf_fail(error, PXF_ERROR_FILE, "this machine's libheif cannot read gray tiles of narrow range");
    for (int32_t c = 0; c < colours && c < 3; c++)
        PXF_TRY(take_plane(planes, luma ? heif_channel_Y : rgb[c], narrow, planes->white, &planes->planes[c], error));
    return shape->has_alpha ? take_plane(planes, heif_channel_Alpha, false, max, &planes->planes[colours], error)
                            : PXF_OK;
}

static void divide_by_alpha(const pxf_heif_planes *planes, void *row) {
    const pxf_shape *shape = &planes->shape;
    const uint32_t opaque = (uint32_t)pxf_type_max(shape->type);
    for (int64_t at = 0; at < shape->width * shape->channels; at += shape->channels) {
        const uint32_t alpha = pxf_get_sample(shape->type, row, at + shape->alpha);
        for (int64_t i = at; i < at + shape->alpha; i++) {
            const uint32_t colour = alpha ? pxf_rescale(pxf_get_sample(shape->type, row, i), alpha, opaque) : 0;
            pxf_set_sample(shape->type, row, i, colour < planes->white ? colour : planes->white);
        }
    }
}

void pxf_heif_planes_row(const pxf_heif_planes *planes, int64_t y, void *row) {
    const pxf_shape shape = planes->shape;
    for (int32_t c = 0; c < shape.channels; c++) {
        const pxf_heif_plane plane = planes->planes[c];
        const uint8_t *samples = plane.samples + y * plane.stride;
        const pxf_type stored = plane.max > UINT8_MAX ? PXF_U16 : PXF_U8;
        for (int64_t x = 0; !plane.results && x < shape.width; x++)
            ((uint8_t *)row)[x * shape.channels + c] = samples[x];
        for (int64_t x = 0; plane.results && x < shape.width; x++)
            pxf_set_sample(shape.type, row, x * shape.channels + c,
                           plane.results[pxf_min(pxf_get_sample(stored, samples, x), plane.max)]);
    }
    if (planes->premultiplied)
        divide_by_alpha(planes, row);
}

void pxf_heif_planes_free(pxf_heif_planes *planes) {
    for (size_t c = 0; c < PXF_COUNT(planes->planes); c++)
        free(planes->planes[c].results);
    if (planes->image)
        pxf_libheif.heif_image_release(planes->image);
}
