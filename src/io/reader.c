/* Opening a file and its pages, whatever the format, within the limits. */
#include "io/reader.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/memory.h"
#include "io/geo/geo.h"
#include "io/upright.h"

/* A larger file must be asked for with --max-pixels if it would also grow more than so many times. */
static const double usual_pixels = 0x1p28, usual_growth = 10000;

static const char *input_name(const char *path) {
    return strcmp(path, "-") ? path : "standard input";
}

static const pxf_format *sniff(pxf_source *source) {
    const size_t length = pxf_source_peek(source, PXF_SIGNATURE_BYTES);
    return pxf_format_of_content(source->buffer, length);
}

bool pxf_file_is_image(const char *path) {
    if (!path || strcmp(path, "-") == 0 || pxf_is_sidecar_image(path))
        return false;
    if (pxf_format_of_path(path))
        return true;
    pxf_source source;
    /* A read that fails counts as a yes, so that the file is tried and reported instead of passed over. */
    const bool recognised = pxf_source_open(&source, path, NULL) == PXF_OK && (sniff(&source) || source.failure);
    pxf_source_close(&source);
    return recognised;
}

/* All pages count, since each costs its time. */
static pxf_status check_growth(pxf_reader *reader, const pxf_shape *stored, pxf_error *error) {
    const double pages = reader->page ? 1 : (double)reader->page_count;
    const double pixels = (double)stored->width * (double)stored->height * pages;
    if (pixels <= usual_pixels || reader->options.max_pixels_chosen || reader->found.own_layout)
        return PXF_OK;
    pxf_source *source = &reader->source;
    const double least_bytes = pixels * (double)pxf_pixel_bytes(stored) / usual_growth;
    if (source->unread >= 0 ? least_bytes <= (double)source->size : pxf_source_may_hold(source, (uint64_t)least_bytes))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE,
                    "it would grow over %.0f-fold, to %.0f pixels; if that is expected, give --max-pixels",
                    usual_growth, pixels);
}

pxf_status pxf_reader_admit(pxf_reader *reader, const pxf_shape *stored, double least_bytes, pxf_error *error) {
    if (pxf_shape_check(stored, "its picture", error) != PXF_OK) {
        if (error)
            error->status = PXF_ERROR_FILE;
        return PXF_ERROR_FILE;
    }
    if (stored->width * stored->height > reader->options.max_pixels)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "it has %" PRId64 "x%" PRId64 " pixels, more than the limit of %" PRId64 " (--max-pixels)",
                        stored->width, stored->height, reader->options.max_pixels);
    if (!reader->options.tolerant && !pxf_source_may_hold(&reader->source, (uint64_t)least_bytes))
        return reader->source.failure ? pxf_source_fail(&reader->source, error)
                                      : pxf_fail(error, PXF_ERROR_FILE,
                                                 "the file is truncated or corrupt: it is too short for the %" PRId64
                                                 "x%" PRId64 " pixels that its header claims",
                                                 stored->width, stored->height);
    reader->found.stored = reader->found.full = *stored;
    return check_growth(reader, stored, error);
}

uint16_t *pxf_reader_make_palette(pxf_reader *reader, int32_t size) {
    free(reader->palette);
    reader->found.meaning.palette = reader->palette = calloc((size_t)size * PXF_PALETTE_ENTRY, sizeof(uint16_t));
    reader->found.meaning.palette_size = reader->palette ? size : 0;
    for (int32_t i = 1; i <= reader->found.meaning.palette_size; i++)
        reader->palette[i * PXF_PALETTE_ENTRY - 1] = UINT16_MAX;
    return reader->palette;
}

pxf_status pxf_reader_tolerate(pxf_reader *reader, const pxf_error *damage, pxf_error *error) {
    if (!reader->options.tolerant || damage->status != PXF_ERROR_FILE || reader->source.failure) {
        if (error)
            *error = *damage;
        return damage->status;
    }
    if (reader->warning.status == PXF_OK) {
        reader->warning = *damage;
        pxf_reader_blame(reader, damage->status, &reader->warning);
        reader->info.warning = reader->warning.message;
    }
    return PXF_OK;
}

static pxf_status identify(pxf_reader *reader, pxf_error *error) {
    reader->format = sniff(&reader->source);
    if (reader->source.failure)
        return pxf_source_fail(&reader->source, error);
    if (!reader->source.end)
        return pxf_fail(error, PXF_ERROR_FILE, "the file is empty");
    if (!reader->format)
        return pxf_fail(error, PXF_ERROR_FILE, "it is not an image in a known format; pixfuse reads " PXF_FORMATS_READ);
    if (!reader->format->name)
        return pxf_fail(error, PXF_ERROR_FILE, "%s files are not supported; pixfuse reads " PXF_FORMATS_READ,
                        reader->format->title);
    return pxf_format_load(reader->format, error);
}

static void describe_upright(pxf_reader *reader) {
    pxf_metadata *metadata = &reader->found.metadata;
    const pxf_resolution *resolution = &metadata->resolution;
    pxf_shape shape = reader->found.stored;
    if (pxf_orientation_transposes(metadata->orientation)) {
        shape.width = reader->found.stored.height;
        shape.height = reader->found.stored.width;
    }
    const pxf_affine map = pxf_orientation_map(metadata->orientation, &reader->found.stored);
    pxf_metadata_move(metadata, &map, &shape);
    reader->info = (pxf_file_info){.format = reader->format->name,
                                   .shape = shape,
                                   .orientation = metadata->orientation,
                                   .dpi_x = resolution->per_inch ? resolution->x : 0,
                                   .dpi_y = resolution->per_inch ? resolution->y : 0,
                                   .pages = reader->page_count,
                                   .meaning = &reader->found.meaning,
                                   .warning = reader->info.warning,
                                   .is_georeferenced = pxf_geo_is_present(&metadata->tags)};
}

static void describe_samples(pxf_page *page, bool raw) {
    const pxf_type type = page->stored.type;
    const int32_t type_bits = 8 * (int32_t)pxf_type_size(type);
    if (!page->stored_kind)
        page->stored_kind = pxf_type_name(type)[0];
    if (!page->stored_bits)
        page->stored_bits = type_bits;
    pxf_meaning *meaning = &page->meaning;
    if (!pxf_type_has_white(type))
        meaning->white = PXF_NO_WHITE;
    else if (pxf_is_scaled_type(type) && meaning->white == 0 && page->stored_bits < type_bits && !meaning->bilevel &&
             !meaning->classes && (raw || page->measurement))
        meaning->white = (1 << page->stored_bits) - 1;
}

bool pxf_page_is_converted(const pxf_page *page) {
    return page->stored_model && strcmp(page->stored_model, "YCbCr") != 0 && !page->meaning.palette &&
           !page->meaning.classes;
}

bool pxf_reader_scales(const pxf_reader *reader) {
    const pxf_page *page = &reader->found;
    return pxf_is_scaled_type(page->stored.type) && !page->meaning.palette &&
           (!page->measurement || page->stored_bits == 1) && !reader->options.raw &&
           page->stored_bits != 8 * (int32_t)pxf_type_size(page->stored.type);
}

static pxf_status choose_colours(pxf_reader *reader, pxf_error *error) {
    PXF_TRY(pxf_colour_transform_for(reader, &reader->options, &reader->found.stored, &reader->to_srgb, error));
    if (reader->to_srgb)
        pxf_colour_note_converted(reader);
    const pxf_bytes *icc = &reader->found.metadata.colour.icc;
    reader->info.icc = icc->size ? icc->data : NULL;
    reader->info.icc_bytes = icc->size;
    return pxf_metadata_check(&reader->found.metadata, error);
}

pxf_status pxf_reader_show_as_srgb(pxf_reader *reader, pxf_error *error) {
    reader->options.for_showing = true;
    return reader->to_srgb ? PXF_OK : choose_colours(reader, error);
}

static pxf_status open_page(pxf_reader *reader, pxf_error *error) {
    pxf_page *page = &reader->found;
    *page = (pxf_page){.metadata.orientation = PXF_UPRIGHT};
    reader->broken_off = false;
    reader->state = calloc(1, reader->format->decoder->state_bytes + 1);
    if (!reader->state)
        return pxf_fail_memory(error, "the decoder");
    PXF_TRY(reader->format->decoder->open(reader, error));
    pxf_sidecars_apply(&reader->sidecars, &page->metadata.tags);
    PXF_TRY(pxf_metadata_check(&page->metadata, error));
    describe_samples(page, reader->options.raw);
    if (!pxf_page_is_converted(page) && !pxf_reader_scales(reader))
        pxf_sidecars_describe_bands(&reader->sidecars, &page->metadata.tags);
    describe_upright(reader);
    page->meaning.ground = pxf_geotiff_ground(&page->metadata.tags);
    PXF_TRY(choose_colours(reader, error));
    PXF_TRY(pxf_stack_describe_page(reader, error));
    page->meaning.axes = reader->stack.axes;
    page->meaning.axis_count = reader->stack.axis_count;
    page->meaning.page = reader->page;
    PXF_TRY(pxf_missing_find(reader, error));
    pxf_reader_apply_reduction(reader);
    return pxf_metadata_check(&page->metadata, error);
}

static void close_page(pxf_reader *reader) {
    if (reader->state && reader->format->decoder->close)
        reader->format->decoder->close(reader->state);
    pxf_mask_reading_free(&reader->found.mask);
    pxf_metadata_free(&reader->found.metadata);
    free(reader->state);
    free(reader->row);
    free(reader->picture);
    free(reader->palette);
    pxf_colour_transform_destroy(reader->to_srgb);
    reader->state = reader->row = reader->picture = NULL;
    reader->palette = NULL;
    reader->to_srgb = NULL;
    reader->found = (pxf_page){0};
    reader->info.icc = NULL;
    reader->info.icc_bytes = 0;
}

static pxf_status read_header(pxf_reader *reader, const char *name, pxf_error *error) {
    reader->name = strdup(name);
    reader->file_state = calloc(1, reader->format->decoder->file_bytes + 1);
    if (!reader->name || !reader->file_state)
        return pxf_fail_memory(error, "the reader");
    if (reader->format->decoder->seeks)
        PXF_TRY(pxf_source_make_seekable(&reader->source, error));
    return open_page(reader, error);
}

static pxf_status create_reader(const pxf_file_options *options, pxf_reader **reader, pxf_error *error) {
    *reader = malloc(sizeof **reader);
    if (!*reader)
        return pxf_fail_memory(error, "the reader");
    **reader = (pxf_reader){.source.descriptor = -1, .options = pxf_file_options_or_defaults(options), .page_count = 1};
    return PXF_OK;
}

/* Reads the header, unless the reader has failed so far. */
static pxf_status finish_opening(pxf_status status, const char *name, pxf_reader **reader, pxf_error *error) {
    if (status == PXF_OK)
        status = read_header(*reader, name, error);
    if (status != PXF_OK) {
        pxf_error_prefix(error, "%s: ", name);
        pxf_reader_close(*reader);
        *reader = NULL;
    }
    return status;
}

/* The file is at `path`, or else in `bytes`. */
static pxf_status open_source(pxf_reader *reader, const char *path, const void *bytes, size_t size, pxf_error *error) {
    if (path)
        PXF_TRY(pxf_source_open(&reader->source, path, error));
    else
        pxf_source_open_memory(&reader->source, bytes, size);
    PXF_TRY(identify(reader, error));
    const bool is_named_file = path && strcmp(path, "-") != 0 && reader->source.unread >= 0;
    return is_named_file ? pxf_sidecars_read(path, &reader->sidecars, error) : PXF_OK;
}

static pxf_status open_reader(const char *path, const void *bytes, size_t size, const pxf_file_options *options,
                              pxf_reader **reader, pxf_error *error) {
    pxf_status status = create_reader(options, reader, error);
    if (status == PXF_OK)
        status = open_source(*reader, path, bytes, size, error);
    return finish_opening(status, path ? input_name(path) : "the encoded image", reader, error);
}

pxf_status pxf_reader_open_directory(const pxf_reader *parent, uint64_t directory, const pxf_file_options *options,
                                     pxf_reader **reader, pxf_error *error) {
    pxf_status status = create_reader(options, reader, error);
    if (status == PXF_OK) {
        (*reader)->format = parent->format;
        (*reader)->only_directory = directory;
        status = pxf_source_share(&parent->source, &(*reader)->source, error);
    }
    return finish_opening(status, "its mask", reader, error);
}

pxf_status pxf_reader_open(const char *path, const pxf_file_options *options, pxf_reader **reader, pxf_error *error) {
    if (!path || !reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_open needs a path and a place for the reader");
    return open_reader(path, NULL, 0, options, reader, error);
}

pxf_status pxf_reader_open_memory(const void *bytes, size_t size, const pxf_file_options *options, pxf_reader **reader,
                                  pxf_error *error) {
    if (!bytes || size > INT64_MAX || !reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "pxf_reader_open_memory needs bytes and a place for the reader");
    return open_reader(NULL, bytes, size, options, reader, error);
}

const pxf_file_info *pxf_reader_get_info(const pxf_reader *reader) {
    return reader ? &reader->info : NULL;
}

void pxf_reader_close(pxf_reader *reader) {
    if (!reader)
        return;
    close_page(reader);
    if (reader->file_state && reader->format->decoder->close_file)
        reader->format->decoder->close_file(reader->file_state);
    pxf_source_close(&reader->source);
    pxf_stack_free(&reader->stack);
    pxf_sidecars_free(&reader->sidecars);
    free(reader->file_state);
    free(reader->name);
    free(reader);
}

pxf_status pxf_reader_blame(const pxf_reader *reader, pxf_status status, pxf_error *error) {
    if (status != PXF_OK && reader->info.pages > 1)
        pxf_error_prefix(error, "page %" PRId64 ": ", reader->page);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", reader->name);
    return status;
}

static pxf_status reopen(pxf_reader *reader, int64_t page, pxf_error *error) {
    const bool same = page == reader->page && !reader->failed;
    const pxf_shape before = reader->info.shape;
    const bool at_hand = same && (!reader->next_row || (reader->picture && !reader->found.mask.file));
    reader->next_row = 0;
    if (at_hand)
        return PXF_OK;
    close_page(reader);
    if (page != reader->page) {
        reader->reduction = 0;
        reader->wanted = (pxf_region){0};
    }
    reader->page = page;
    if (reader->source.unread < 0)
        return pxf_fail(error, PXF_ERROR_FILE, "a pipe cannot be read again");
    if (!pxf_source_seek(&reader->source, 0))
        return pxf_source_fail(&reader->source, error);
    const pxf_format *found = sniff(&reader->source);
    if (found && found->decoder == reader->format->decoder) {
        PXF_TRY(open_page(reader, error));
        if (!same || pxf_shape_equal(&before, &reader->info.shape))
            return PXF_OK;
    }
    return pxf_fail(error, PXF_ERROR_FILE, "the file has changed while it was being read");
}

pxf_status pxf_reader_economise(pxf_reader *reader, pxf_error *error) {
    if (reader->options.memory == 1 || !reader->format->decoder->seeks)
        return PXF_OK;
    reader->options.memory = 1;
    reader->failed = true; /* so that the page is opened anew */
    const pxf_status status = reopen(reader, reader->page, error);
    reader->failed = status != PXF_OK;
    return status;
}

pxf_status pxf_reader_start_page(pxf_reader *reader, int64_t page, pxf_error *error) {
    if (!reader)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "the reader is NULL");
    if (page < 0 || page >= reader->info.pages)
        return pxf_fail(error, PXF_ERROR_ARGUMENT, "%s: its pages go from 0 to %" PRId64 ", not to %" PRId64,
                        reader->name, reader->info.pages - 1, page);
    const pxf_status status = reopen(reader, page, error);
    reader->failed = status != PXF_OK;
    return pxf_reader_blame(reader, status, error);
}
