#include "io/pnm/header.h"

#include <string.h>

#include "core/error.h"
#include "core/image.h"
#include "core/interrupt.h"

enum {
    MAX_PAGES = 1 << 20,
    MAX_PIPE_BYTES = 8 << 20, /* of an image that is held in memory to see if another follows */
    GAP_BYTES = 64            /* how far after it that is looked for */
};

/* A comment reads as the line break that ends it. */
static int next_character(pxf_source *source) {
    int c = pxf_source_byte(source);
    if (c == '#')
        while (c >= 0 && c != '\n' && c != '\r')
            c = pxf_source_byte(source);
    return c;
}

int pxf_pnm_next_visible(pxf_source *source) {
    int c = next_character(source);
    while (pxf_is_space(c))
        c = next_character(source);
    return c;
}

pxf_status pxf_pnm_read_number(pxf_source *source, const char *what, uint32_t least, uint32_t most, uint32_t *number,
                               pxf_error *error) {
    int c = pxf_pnm_next_visible(source);
    if (c < 0)
        return pxf_source_fail(source, error);
    uint64_t value = 0;
    for (; c >= '0' && c <= '9' && value <= most; c = next_character(source))
        value = value * 10 + (uint64_t)(c - '0');
    if (source->failure)
        return pxf_source_fail(source, error);
    if (value < least || value > most || (c >= 0 && !pxf_is_space(c)))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNM: %s is not a whole number from %u to %u", what, least,
                        most);
    *number = (uint32_t)value;
    return PXF_OK;
}

/* Its sign gives the byte order. Its size is a unit, which leaves the samples as they are. */
static pxf_status read_scale(pxf_source *source, pxf_pnm_header *header, pxf_error *error) {
    int c = pxf_pnm_next_visible(source);
    header->big_endian = c != '-';
    if (c == '-' || c == '+')
        c = pxf_source_byte(source);
    size_t length = 0;
    for (; c > 0 && strchr("0123456789+-.eE", c) && length + 1 < sizeof header->scale; c = pxf_source_byte(source))
        header->scale[length++] = (char)c;
    if (c < 0)
        return pxf_source_fail(source, error);
    if (!strpbrk(header->scale, "123456789") || !pxf_is_space(c))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PFM: the scale is not a number other than 0");
    return PXF_OK;
}

/* The bytes of an image's samples: exact for raw formats, and a lower bound for plain ones. */
static double least_bytes(const pxf_pnm_header *header) {
    const pxf_shape *shape = &header->shape;
    const double samples = (double)shape->width * (double)shape->height * shape->channels;
    if (header->plain)
        return header->bitmap ? samples : 2 * samples - 1;
    const int64_t bitmap_row_bytes = (shape->width + 7) / 8;
    return header->bitmap ? (double)bitmap_row_bytes * (double)shape->height
                          : samples * (double)pxf_type_size(shape->type);
}

/* A header whose last line ends in CR LF leaves one byte over, which would shift every sample. */
static void skip_line_feed(pxf_source *source, const pxf_pnm_header *header, bool crlf) {
    const double bytes = least_bytes(header);
    if (header->plain || bytes > 0x1p62 || !pxf_source_peek(source, 1) || source->buffer[source->next] != '\n')
        return;
    if (crlf ? pxf_source_may_hold(source, (uint64_t)bytes + 1)
             : header->shape.type == PXF_F32 && (double)(source->size - pxf_source_place(source)) == bytes + 1)
        source->next++;
}

static pxf_status read_header(pxf_reader *reader, pxf_pnm_header *header, pxf_error *error) {
    pxf_source *source = &reader->source;
    pxf_source_byte(source);
    const int kind = pxf_source_byte(source);
    const bool floats = reader->format->decoder == &pxf_pfm_decoder;
    if (kind <= 0 || !strchr(floats ? "fF" : "123456", kind))
        return pxf_fail(error, PXF_ERROR_FILE, "it holds images of different formats; split it, as with pamsplit");
    const bool crlf = pxf_source_peek(source, 2) >= 2 && memcmp(source->buffer + source->next, "\r\n", 2) == 0;
    *header = (pxf_pnm_header){.plain = kind <= '3', .bitmap = kind == '1' || kind == '4', .maxval = 1};
    uint32_t width = 0, height = 0;
    PXF_TRY(pxf_pnm_read_number(source, "the width", 1, PXF_MAX_SIDE, &width, error));
    PXF_TRY(pxf_pnm_read_number(source, "the height", 1, PXF_MAX_SIDE, &height, error));
    if (floats)
        PXF_TRY(read_scale(source, header, error));
    else if (!header->bitmap)
        PXF_TRY(pxf_pnm_read_number(source, "the maxval", 1, UINT16_MAX, &header->maxval, error));
    header->shape = pxf_shape_of(width, height, strchr("36F", kind) ? 3 : 1,
                                 floats                       ? PXF_F32
                                 : header->maxval > UINT8_MAX ? PXF_U16
                                                              : PXF_U8);
    skip_line_feed(source, header, crlf);
    return PXF_OK;
}

/* Goes to the next image, past white space and comments. Anything else after an image is ignored. */
static bool find_image(pxf_source *source) {
    if (pxf_pnm_next_visible(source) != 'P')
        return false;
    source->next--;
    if (pxf_source_peek(source, 3) < 3)
        return false;
    const uint8_t *magic = source->buffer + source->next;
    return magic[1] && strchr("1234567fF", magic[1]) && (pxf_is_space(magic[2]) || magic[2] == '#');
}

/* Plain samples end at a P that is in no comment. */
static void skip_plain_samples(pxf_source *source) {
    for (size_t waiting; (waiting = pxf_source_peek(source, 1));) {
        const uint8_t *bytes = source->buffer + source->next, *letter = memchr(bytes, 'P', waiting);
        const size_t before = letter ? (size_t)(letter - bytes) : waiting;
        const uint8_t *comment = memchr(bytes, '#', before);
        source->next += comment ? (size_t)(comment - bytes) : before;
        if (comment)
            next_character(source);
        else if (letter)
            return;
    }
}

/* Returns whether the file goes on after the samples. */
static bool skip_samples(pxf_source *source, const pxf_pnm_header *header) {
    if (header->plain) {
        skip_plain_samples(source);
        return true;
    }
    const int64_t place = pxf_source_place(source);
    const double bytes = least_bytes(header);
    if (bytes >= (double)(source->size - place))
        return false;
    if (bytes > (double)(source->end - source->next))
        return pxf_source_seek(source, place + (int64_t)bytes);
    source->next += (size_t)bytes;
    return true;
}

/* From the samples of the first image. One whose header is damaged is the last page, and fails when it is opened. */
static pxf_status list_pages(pxf_reader *reader, pxf_pnm_header header, pxf_error *error) {
    pxf_source *source = &reader->source;
    pxf_bytes *starts = reader->file_state;
    const int64_t samples_at = pxf_source_place(source);
    pxf_bytes_append_zeros(starts, sizeof(int64_t));
    for (bool sound = true; sound && skip_samples(source, &header) && find_image(source); reader->page_count++) {
        if (reader->page_count == MAX_PAGES)
            return pxf_fail(error, PXF_ERROR_FILE, "it has more than %d images", MAX_PAGES);
        pxf_bytes_append(starts, &(int64_t){pxf_source_place(source)}, sizeof(int64_t));
        sound = read_header(reader, &header, NULL) == PXF_OK;
        PXF_TRY(pxf_check_interrupt(error));
    }
    if (source->failure || (pxf_source_place(source) != samples_at && !pxf_source_seek(source, samples_at)))
        return pxf_source_fail(source, error);
    return pxf_bytes_check(starts, "the list of pages", error);
}

static bool wants_first_page_only(const pxf_file_options *options) {
    return options->page_range_count == 1 && options->page_ranges[0].last == 0;
}

/* Whether a pipe, at the samples of its first image, is to be copied to a temporary file to count its pages. That would
 * slow a single image, so it takes a sign of more: the options', or what can be seen of the pipe in memory. */
static bool expects_pages(pxf_reader *reader, const pxf_pnm_header *header) {
    pxf_source *source = &reader->source;
    if (wants_first_page_only(&reader->options))
        return false;
    if (reader->options.page_range_count || reader->options.split_pages)
        return true;
    const double bytes = least_bytes(header);
    if (bytes > MAX_PIPE_BYTES)
        return false;
    const size_t from = (size_t)bytes, waiting = pxf_source_peek(source, header->plain ? from : from + GAP_BYTES);
    return waiting > from && memchr(source->buffer + source->next + from, 'P', waiting - from);
}

pxf_status pxf_pnm_open_page(pxf_reader *reader, pxf_pnm_header *header, pxf_error *error) {
    pxf_source *source = &reader->source;
    const pxf_bytes *starts = reader->file_state;
    if (reader->page && !pxf_source_seek(source, ((const int64_t *)starts->data)[reader->page]))
        return pxf_source_fail(source, error);
    PXF_TRY(read_header(reader, header, error));
    if (source->unread < 0 && expects_pages(reader, header))
        PXF_TRY(pxf_source_make_seekable(source, error));
    if (source->unread >= 0 && !starts->size)
        PXF_TRY(list_pages(reader, *header, error));
    header->samples_at = pxf_source_place(source);
    return pxf_reader_admit(reader, &header->shape, least_bytes(header), error);
}

pxf_status pxf_pnm_finish_page(pxf_reader *reader, pxf_error *error) {
    const pxf_bytes *starts = reader->file_state;
    if (starts->size || wants_first_page_only(&reader->options) || !find_image(&reader->source))
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE,
                    "another image follows the first in this pipe; give --pages 0- for all of them, or --pages 0 for "
                    "the first");
}

void pxf_pnm_close_file(void *file_state) {
    pxf_bytes_free(file_state);
}
