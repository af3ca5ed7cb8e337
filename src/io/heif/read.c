/* Reading HEIC and AVIF, whose pictures libheif decodes whole, and turns and crops as their container says. */
#include <stdlib.h>
#include <string.h>

#include "core/memory.h"
#include "io/heif/heif.h"
#include "io/samples.h"

enum {
    MAX_METADATA_BLOCKS = 16,
    CODEC_BYTES = 8 << 20,
    TILE_SIDE = 1024 /* by so much a coded picture may be larger than what is shown of it */
};

typedef struct heif_file {
    pxf_bytes bytes;
    struct heif_context *context;
    heif_item_id *pages;
} heif_file;

typedef struct heif_page {
    struct heif_image_handle *handle;
    pxf_heif_planes planes;
} heif_page;

/* The primary image comes first. libheif leaves out thumbnails, depth and other auxiliary images, but not all tiles. */
static pxf_status list_pages(pxf_reader *reader, heif_file *file, pxf_error *error) {
    const int count = pxf_libheif.heif_context_get_number_of_top_level_images(file->context);
    heif_item_id *pages = file->pages = calloc((size_t)count + 1, sizeof *pages);
    if (!pages)
        return pxf_fail_memory(error, "the decoder");
    PXF_TRY(pxf_heif_check(pxf_libheif.heif_context_get_primary_image_ID(file->context, pages), error));
    const int listed = pxf_libheif.heif_context_get_list_of_top_level_image_IDs(file->context, pages + 1, count);
    reader->page_count = 1;
    for (int i = 1; i <= listed; i++)
        if (pages[i] != pages[0] && !pxf_heif_is_part(&file->bytes, pages[i]))
            pages[reader->page_count++] = pages[i];
    return PXF_OK;
}

static pxf_status open_file(pxf_reader *reader, heif_file *file, pxf_error *error) {
    const size_t size = (size_t)reader->source.size;
    uint8_t *bytes = pxf_bytes_extend(&file->bytes, size);
    PXF_TRY(pxf_bytes_check(&file->bytes, "the file", error));
    if (!pxf_source_read_at(&reader->source, 0, bytes, size))
        return pxf_source_fail(&reader->source, error);
    if (pxf_heif_has_sequence(&file->bytes) && !reader->options.page_range_count)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "it is an animation, whose frames cannot be read; give --pages 0 for its still picture");
    file->context = pxf_libheif.heif_context_alloc();
    if (!file->context)
        return pxf_fail_memory(error, "libheif");
    PXF_TRY(pxf_heif_check(pxf_libheif.heif_context_read_from_memory_without_copy(file->context, bytes, size, NULL),
                           error));
    return list_pages(reader, file, error);
}

/* A profile goes before the nclx codes, unless only they can say that it is HDR. Their matrix and range no longer apply
 * once libheif has made RGB. */
static pxf_status read_colour(const struct heif_image_handle *handle, pxf_page *page, pxf_error *error) {
    pxf_colour *colour = &page->metadata.colour;
    const size_t size = pxf_libheif.heif_image_handle_get_raw_color_profile_size(handle);
    uint8_t *icc = size ? pxf_bytes_extend(&colour->icc, size) : NULL;
    if (icc)
        PXF_TRY(pxf_heif_check(pxf_libheif.heif_image_handle_get_raw_color_profile(handle, icc), error));
    struct heif_color_profile_nclx *nclx;
    if (pxf_libheif.heif_image_handle_get_nclx_color_profile(handle, &nclx).code != heif_error_Ok)
        return PXF_OK;
    const enum heif_matrix_coefficients matrix = nclx->matrix_coefficients;
    const bool full_range = nclx->full_range_flag;
    colour->has_cicp = !size || nclx->transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_PQ ||
                       nclx->transfer_characteristics == heif_transfer_characteristic_ITU_R_BT_2100_0_HLG;
    memcpy(colour->cicp, (uint8_t[]){(uint8_t)nclx->color_primaries, (uint8_t)nclx->transfer_characteristics, 0, 1}, 4);
    pxf_libheif.heif_nclx_color_profile_free(nclx);
    /* libheif gives wrong colours for these, and no error. */
    const bool misread = matrix == heif_matrix_coefficients_ITU_R_BT_2020_2_constant_luminance ||
                         matrix == heif_matrix_coefficients_SMPTE_ST_2085 ||
                         matrix == heif_matrix_coefficients_chromaticity_derived_constant_luminance ||
                         matrix == heif_matrix_coefficients_ICtCp ||
                         (matrix == heif_matrix_coefficients_YCgCo && (page->stored_bits > 8 || !full_range)) ||
                         (matrix == heif_matrix_coefficients_RGB_GBR && !full_range);
    if (misread && page->stored.channels >= 3)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "its colours are coded with matrix coefficients %d%s, which cannot be read", (int)matrix,
                        full_range ? "" : " in narrow range");
    return PXF_OK;
}

/* EXIF's first four bytes say how many more come before its TIFF header. */
static void read_exif(const uint8_t *block, size_t size, pxf_metadata *metadata) {
    const uint64_t start = size < 4 ? size : 4 + pxf_load_integer(block, 4, true);
    if (start < size)
        pxf_exif_read(block + start, size - start, metadata);
}

static pxf_status read_blocks(const struct heif_image_handle *handle, const char *type, pxf_metadata *metadata,
                              pxf_error *error) {
    heif_item_id ids[MAX_METADATA_BLOCKS];
    const int count = pxf_libheif.heif_image_handle_get_list_of_metadata_block_IDs(handle, type, ids, PXF_COUNT(ids));
    for (int i = 0; i < count; i++) {
        const char *content = pxf_libheif.heif_image_handle_get_metadata_content_type(handle, ids[i]);
        const bool exif = strcmp(type, "Exif") == 0;
        if (!exif && (!content || strcmp(content, "application/rdf+xml") != 0))
            continue;
        const size_t size = pxf_libheif.heif_image_handle_get_metadata_size(handle, ids[i]);
        uint8_t *block = malloc(size + 1);
        if (!block)
            return pxf_fail_memory(error, "the metadata");
        if (size && pxf_libheif.heif_image_handle_get_metadata(handle, ids[i], block).code == heif_error_Ok)
            (exif ? read_exif : pxf_xmp_read)(block, size, metadata);
        free(block);
        break;
    }
    return PXF_OK;
}

/* The whole coded picture is decoded, however little of it is shown, so the limits hold for both. */
static pxf_status admit(pxf_reader *reader, const struct heif_image_handle *handle, bool gray, pxf_error *error) {
    const heif_file *file = reader->file_state;
    pxf_page *page = &reader->found;
    pxf_shape shape = pxf_shape_of(pxf_libheif.heif_image_handle_get_ispe_width(handle),
                                   pxf_libheif.heif_image_handle_get_ispe_height(handle), gray ? 1 : 3,
                                   page->stored_bits > 8 ? PXF_U16 : PXF_U8);
    shape = pxf_with_alpha(shape, pxf_libheif.heif_image_handle_has_alpha_channel(handle));
    PXF_TRY(pxf_reader_admit(reader, &shape, 0, error));
    pxf_libheif.heif_context_set_maximum_image_size_limit(file->context,
                                                          (int)pxf_max(shape.width, shape.height) + TILE_SIDE);
    /* The codec's picture and libheif's copy of it, or that as RGB and its turned copy. */
    page->decoder_bytes = file->bytes.capacity + CODEC_BYTES + 3 * pxf_shape_bytes(&shape);
    page->whole = "HEIC and AVIF are decoded whole";
    shape.width = pxf_libheif.heif_image_handle_get_width(handle);
    shape.height = pxf_libheif.heif_image_handle_get_height(handle);
    return pxf_reader_admit(reader, &shape, 0, error);
}

static pxf_status open_heif(pxf_reader *reader, pxf_error *error) {
    heif_file *file = reader->file_state;
    heif_page *state = reader->state;
    pxf_page *page = &reader->found;
    if (!file->context)
        PXF_TRY(open_file(reader, file, error));
    const heif_item_id item = file->pages[reader->page];
    const pxf_heif_coding coding = pxf_heif_coding_of(&file->bytes, item);
    if (!coding.hevc && !coding.av1)
        return pxf_fail(error, PXF_ERROR_FILE, "its picture is coded with neither HEVC nor AV1");
    reader->format = pxf_format_of_extension(coding.av1 ? "avif" : "heic");
    PXF_TRY(pxf_format_load(reader->format, error));
    PXF_TRY(pxf_heif_check(pxf_libheif.heif_context_get_image_handle(file->context, item, &state->handle), error));
    page->stored_bits = pxf_libheif.heif_image_handle_get_luma_bits_per_pixel(state->handle);
    if (page->stored_bits < 8 || page->stored_bits > PXF_HEIF_MAX_BITS)
        return pxf_fail(error, PXF_ERROR_FILE, "the file is corrupt: its samples have no valid depth");
    PXF_TRY(admit(reader, state->handle, coding.gray, error));
    if (coding.alpha_astray || (coding.has_alpha && !page->stored.has_alpha))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "its alpha has another size or orientation than its colours, so libheif cannot join them");
    /* EXIF's orientation only repeats the container's. */
    page->metadata.oriented = true;
    PXF_TRY(read_blocks(state->handle, "Exif", &page->metadata, error));
    PXF_TRY(read_blocks(state->handle, "mime", &page->metadata, error));
    return read_colour(state->handle, page, error);
}

static pxf_status read_heif_row(pxf_reader *reader, int64_t y, void *row, pxf_error *error) {
    const heif_file *file = reader->file_state;
    heif_page *state = reader->state;
    if (y == 0) {
        const int32_t threads = pxf_threads_within(&reader->options, CODEC_BYTES);
        pxf_libheif.heif_context_set_max_decoding_threads(file->context, threads > 1 ? threads : 0);
        PXF_TRY(pxf_heif_planes_decode(reader, state->handle, &state->planes, error));
    }
    pxf_heif_planes_row(&state->planes, y, row);
    return PXF_OK;
}

static void close_page(void *state) {
    heif_page *page = state;
    pxf_heif_planes_free(&page->planes);
    if (page->handle)
        pxf_libheif.heif_image_handle_release(page->handle);
}

static void close_file(void *file_state) {
    heif_file *file = file_state;
    if (file->context)
        pxf_libheif.heif_context_free(file->context);
    pxf_bytes_free(&file->bytes);
    free(file->pages);
}

const pxf_decoder pxf_heif_decoder = {.state_bytes = sizeof(heif_page),
                                      .file_bytes = sizeof(heif_file),
                                      .seeks = true,
                                      .open = open_heif,
                                      .read_row = read_heif_row,
                                      .close = close_page,
                                      .close_file = close_file};
