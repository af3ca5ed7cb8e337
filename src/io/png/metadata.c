/* Reading the chunks of a PNG that its pixels do not depend on, and handing on those that only a PNG can hold. */
#include <math.h>
#include <zlib.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/png/chunks.h"
#include "io/upright.h"
#include "io/writer.h"

#define TEXTS "tEXtzTXtiTXt"
#define NOTES "pCALsCALoFFsmDCVcLLI"

enum {
    MAX_BYTES = 64 << 20, /* of all that is read and inflated */
    CHUNK_COST = 256,     /* what reading a chunk counts as, besides its bytes */
    INFLATE_STEP = 64 << 10,
    MAX_KEYWORD = 79
};

typedef struct metadata_reading {
    pxf_metadata *metadata;
    pxf_bytes *notes;
    int64_t bytes_left;
    pxf_bytes data, inflated;
} metadata_reading;

static bool is_among(const pxf_png_chunk *chunk, const char *names) {
    for (; *names; names += 4)
        if (pxf_png_is(chunk, names))
            return true;
    return false;
}

/* Viewers ignore what is said about the colours after the pixels. */
bool pxf_png_has_metadata(const pxf_png_chunk *chunk, bool after_pixels) {
    return is_among(chunk, TEXTS "eXIfpHYs") || (!after_pixels && is_among(chunk, "iCCPsRGBgAMAcHRMcICP" NOTES));
}

/* Says whether the zlib stream is whole and within the limit. */
static bool inflate_all(metadata_reading *reading, const uint8_t *from, const uint8_t *end, pxf_bytes *out) {
    z_stream stream = {.next_in = (Bytef *)from, .avail_in = (uInt)(end - from)};
    int result = inflateInit(&stream);
    out->size = 0;
    while (result == Z_OK && reading->bytes_left > 0 && (stream.next_out = pxf_bytes_extend(out, INFLATE_STEP))) {
        stream.avail_out = INFLATE_STEP;
        result = inflate(&stream, Z_NO_FLUSH);
        out->size -= stream.avail_out;
        reading->bytes_left -= INFLATE_STEP - stream.avail_out;
    }
    inflateEnd(&stream);
    out->failed |= result == Z_MEM_ERROR;
    return result == Z_STREAM_END;
}

/* What follows a field that ends with a zero byte, or NULL. */
static const uint8_t *after_field(const uint8_t *from, const uint8_t *end) {
    const uint8_t *zero = from ? memchr(from, 0, (size_t)(end - from)) : NULL;
    return zero ? zero + 1 : NULL;
}

/* These chunks start with a keyword. */
static void take_named(metadata_reading *reading, const pxf_png_chunk *chunk, const uint8_t *data) {
    const uint8_t *end = data + chunk->size, *body = after_field(data, end);
    if (!body || body == end || body - data > MAX_KEYWORD + 1)
        return;
    bool deflated = !pxf_png_is(chunk, "tEXt");
    const uint8_t *language = (const uint8_t *)"";
    if (pxf_png_is(chunk, "iTXt")) {
        /* A flag, the method, a language and a translated keyword come first. */
        deflated = body[0];
        language = end - body < 2 ? NULL : body + 2;
        body = after_field(after_field(language, end), end);
    } else {
        body += deflated;
    }
    if (!body || (deflated && !inflate_all(reading, body, end, &reading->inflated)))
        return;
    const size_t size = deflated ? reading->inflated.size : (size_t)(end - body);
    body = deflated ? reading->inflated.data : body;
    pxf_metadata *metadata = reading->metadata;
    if (!pxf_png_is(chunk, "iCCP"))
        pxf_metadata_read_translation((const char *)data, (const char *)language, body, size, metadata);
    else if (!metadata->colour.icc.size)
        pxf_bytes_append(&metadata->colour.icc, body, size);
}

static void take_resolution(const uint8_t *data, pxf_resolution *resolution) {
    const uint32_t x = pxf_png_number(data), y = pxf_png_number(data + 4);
    const bool per_metre = data[8] == 1;
    const double scale = per_metre ? PXF_METRES_PER_INCH : 1;
    if (x && y && (per_metre || !resolution->per_inch))
        *resolution = (pxf_resolution){x * scale, y * scale, per_metre};
}

static void take_colour(const pxf_png_chunk *chunk, const uint8_t *data, pxf_colour *colour) {
    if (pxf_png_is(chunk, "gAMA") && chunk->size == 4 && !colour->gamma) {
        colour->gamma = pxf_png_number(data);
    } else if (pxf_png_is(chunk, "sRGB") && chunk->size == 1 && !colour->has_srgb) {
        colour->has_srgb = true;
        colour->srgb_intent = data[0];
    } else if (pxf_png_is(chunk, "cICP") && chunk->size == sizeof colour->cicp && !colour->has_cicp) {
        colour->has_cicp = true;
        memcpy(colour->cicp, data, sizeof colour->cicp);
    } else if (pxf_png_is(chunk, "cHRM") && chunk->size == sizeof colour->chromaticities &&
               !colour->has_chromaticities) {
        colour->has_chromaticities = true;
        for (size_t i = 0; i < PXF_COUNT(colour->chromaticities); i++)
            colour->chromaticities[i] = pxf_png_number(data + 4 * i);
    }
}

static void take_chunk(metadata_reading *reading, pxf_source *source, const pxf_png_chunk *chunk) {
    const int64_t cost = CHUNK_COST + (int64_t)chunk->size;
    if (cost > reading->bytes_left || (source->unread >= 0 && chunk->at + chunk->size > source->size))
        return;
    reading->bytes_left -= cost;
    reading->data.size = 0;
    pxf_bytes_append_zeros(&reading->data, chunk->size);
    uint8_t *data = reading->data.data;
    /* A profile has a checksum of its own. */
    if (reading->data.failed || (!pxf_png_load(source, chunk, data) && !pxf_png_is(chunk, "iCCP")))
        return;
    if (is_among(chunk, TEXTS "iCCP"))
        take_named(reading, chunk, data);
    else if (is_among(chunk, NOTES))
        pxf_png_append_chunk(reading->notes, chunk->name, data, chunk->size,
                             pxf_png_crc(chunk->name, data, chunk->size));
    else if (pxf_png_is(chunk, "eXIf"))
        pxf_exif_read(data, chunk->size, reading->metadata);
    else if (pxf_png_is(chunk, "pHYs") && chunk->size == 9)
        take_resolution(data, &reading->metadata->resolution);
    else
        take_colour(chunk, data, &reading->metadata->colour);
}

pxf_status pxf_png_read_metadata(pxf_reader *reader, pxf_png_file *file, pxf_error *error) {
    file->notes.size = 0;
    metadata_reading reading = {.metadata = &reader->found.metadata,
                                .notes = &file->notes,
                                .bytes_left = pxf_min(MAX_BYTES, PXF_FRAMES_METADATA_BYTES / reader->page_count)};
    const pxf_png_chunk *chunks = (const pxf_png_chunk *)file->metadata_chunks.data;
    /* Text comes last, so that no amount of it costs the picture its colours or its orientation. */
    for (int texts = 0; texts <= 1; texts++)
        for (size_t i = 0; i < file->metadata_chunks.size / sizeof *chunks; i++)
            if (is_among(&chunks[i], TEXTS) == texts)
                take_chunk(&reading, &reader->source, &chunks[i]);
    const bool failed = reading.data.failed || reading.inflated.failed || file->notes.failed;
    pxf_bytes_free(&reading.data);
    pxf_bytes_free(&reading.inflated);
    if (reader->source.failure)
        return pxf_source_fail(&reader->source, error);
    return failed ? pxf_fail_memory(error, "the metadata") : PXF_OK;
}

static bool still_holds(const pxf_png_chunk *note, const pxf_writer *writer) {
    const unsigned keeps = writer->changes.keeps;
    const pxf_affine *map = &writer->changes.map;
    const pxf_page *page = &writer->origin->found;
    const bool placed = keeps & PXF_KEEPS_PLACES && page->metadata.orientation == PXF_UPRIGHT;
    if (pxf_png_is(note, "oFFs")) /* the picture's place on a page */
        return placed && pxf_affine_is_identity(map);
    if (pxf_png_is(note, "sCAL")) /* the size of a pixel on the subject */
        return placed && !pxf_affine_is_oblique(map) && fabs(map->xx) == 1 && fabs(map->yy) == 1;
    if (pxf_png_is(note, "pCAL")) /* the physical values from black to white */
        return keeps & PXF_KEEPS_LEVELS && !writer->origin->to_srgb && !writer->bilevel &&
               page->stored_bits == 8 * (int32_t)pxf_type_size(writer->shape.type);
    /* The display that HDR was mastered on, and its brightest light. */
    return keeps & PXF_KEEPS_LEVELS && writer->metadata.colour.has_cicp && !writer->origin->to_srgb;
}

pxf_status pxf_png_write_notes(pxf_writer *writer, pxf_error *error) {
    const pxf_reader *origin = writer->origin;
    if (!origin || !origin->file_state || origin->format->decoder != &pxf_png_decoder || writer->options.strip)
        return PXF_OK;
    const pxf_bytes *notes = &((const pxf_png_file *)origin->file_state)->notes;
    for (size_t at = 0, size; at < notes->size; at += size) {
        const pxf_png_chunk note = pxf_png_chunk_of(notes->data + at, 0);
        size = PXF_PNG_HEAD_BYTES + (size_t)note.size + PXF_PNG_CRC_BYTES;
        if (still_holds(&note, writer))
            PXF_TRY(pxf_sink_write(&writer->sink, notes->data + at, size, error));
    }
    return PXF_OK;
}
