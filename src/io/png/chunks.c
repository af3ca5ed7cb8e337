#include "io/png/chunks.h"

#include <zlib.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"

enum {
    MAX_PIPE_BYTES = 8 << 20, /* that are held in memory */
    MAX_METADATA_CHUNKS = 4096,
    ANIMATION_BYTES = 8,
    CONTROL_BYTES = 26
};

typedef struct chunk_walk {
    pxf_reader *reader;
    pxf_png_file *file;
    bool has_header, ended;
    uint32_t promised_frames; /* 0 for a still picture */
    uint32_t sequence;        /* the number that the next fcTL or fdAT must have */
    pxf_frame frame;          /* of the last fcTL. Its `at` is 0 until its data comes */
} chunk_walk;

uint32_t pxf_png_crc(const char *name, const void *data, size_t size) {
    return (uint32_t)crc32_z(crc32_z(0, (const uint8_t *)name, 4), data, size);
}

void pxf_png_append_chunk(pxf_bytes *out, const char *name, const void *data, size_t size, uint32_t crc) {
    pxf_bytes_append_integer(out, size, 4, true);
    pxf_bytes_append(out, name, 4);
    pxf_bytes_append(out, data, size);
    pxf_bytes_append_integer(out, crc, PXF_PNG_CRC_BYTES, true);
}

pxf_png_chunk pxf_png_chunk_of(const uint8_t *head, int64_t offset) {
    pxf_png_chunk chunk = {.size = pxf_png_number(head), .at = offset + PXF_PNG_HEAD_BYTES};
    memcpy(chunk.name, head + 4, 4);
    return chunk;
}

/* Takes nothing from a pipe, which is then still at its start when the rows are read. */
static bool look(pxf_source *source, int64_t offset, void *bytes, size_t count) {
    if (source->unread >= 0)
        return pxf_source_read_at(source, offset, bytes, count);
    if (pxf_source_peek(source, (size_t)offset + count) < (size_t)offset + count)
        return false;
    memcpy(bytes, source->buffer + offset, count);
    return true;
}

bool pxf_png_load(pxf_source *source, const pxf_png_chunk *chunk, uint8_t *data) {
    uint8_t crc[PXF_PNG_CRC_BYTES];
    return look(source, chunk->at, data, chunk->size) && look(source, chunk->at + chunk->size, crc, sizeof crc) &&
           pxf_png_number(crc) == pxf_png_crc(chunk->name, data, chunk->size);
}

static int64_t end_of(const pxf_png_chunk *chunk) {
    return chunk->at + chunk->size + PXF_PNG_CRC_BYTES;
}

static pxf_status corrupt(const pxf_png_chunk *chunk, const char *fault, pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: its %s chunk %s", chunk->name, fault);
}

/* For a chunk that the pixels depend on. */
static pxf_status load_vital(const chunk_walk *walk, const pxf_png_chunk *chunk, uint32_t least, uint32_t most,
                             uint8_t *data, pxf_error *error) {
    pxf_source *source = &walk->reader->source;
    if (chunk->size < least || chunk->size > most)
        return corrupt(chunk, "has the wrong length", error);
    if (pxf_png_load(source, chunk, data))
        return PXF_OK;
    uint8_t last;
    if (!look(source, end_of(chunk) - 1, &last, 1))
        return pxf_source_fail(source, error);
    pxf_error damage;
    corrupt(chunk, "has a wrong CRC", &damage);
    return pxf_reader_tolerate(walk->reader, &damage, error);
}

static pxf_status take_header(chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    /* For each colour type, a bit mask of the depths that it allows. */
    static const uint8_t depths[] = {1 | 2 | 4 | 8 | 16, 0, 8 | 16, 1 | 2 | 4 | 8, 8 | 16, 0, 8 | 16};
    pxf_png_file *file = walk->file;
    const uint8_t *header = file->header;
    PXF_TRY(load_vital(walk, chunk, PXF_PNG_HEADER_BYTES, PXF_PNG_HEADER_BYTES, file->header, error));
    const unsigned depth = header[PXF_PNG_DEPTH], kind = header[PXF_PNG_KIND];
    if (kind >= sizeof depths || !(depths[kind] & depth) || depth & (depth - 1))
        return corrupt(chunk, "has an unknown colour type or bit depth", error);
    file->animation.width = file->still.area.width = pxf_png_number(header);
    file->animation.height = file->still.area.height = pxf_png_number(header + 4);
    walk->has_header = true;
    return PXF_OK;
}

static pxf_status take_palette(const chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    uint8_t data[PXF_PALETTE_COLOURS][3];
    pxf_palette *palette = &walk->file->palette;
    PXF_TRY(load_vital(walk, chunk, 3, sizeof data, (uint8_t *)data, error));
    if (chunk->size % 3 || palette->size)
        return corrupt(chunk, palette->size ? "comes twice" : "has the wrong length", error);
    pxf_palette_reset(palette, (int32_t)chunk->size / 3);
    for (int32_t i = 0; i < palette->size; i++)
        memcpy(palette->colours[i], data[i], 3);
    return PXF_OK;
}

static pxf_status take_transparency(const chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    pxf_png_file *file = walk->file;
    const unsigned kind = file->header[PXF_PNG_KIND];
    if (kind & PXF_PNG_ALPHA || file->transparency_bytes || file->still.at)
        return PXF_OK;
    PXF_TRY(load_vital(walk, chunk, 0, sizeof file->transparency, file->transparency, error));
    pxf_sidecars *beside = &walk->reader->sidecars;
    const bool is_map = beside->has_transform || beside->points.size || beside->world_path;
    /* This is where GDAL keeps the nodata value of a gray PNG. */
    if (is_map && kind == 0 && chunk->size == 2 && !beside->nodata.bands) {
        beside->nodata =
            (pxf_nodata_values){.bands = 1, .values = {file->transparency[0] << 8 | file->transparency[1]}};
        return PXF_OK;
    }
    /* Viewers do without one that does not suit the kind. */
    if (kind & PXF_PNG_INDEXED || chunk->size == (kind & PXF_PNG_COLOUR ? 6 : 2))
        file->transparency_bytes = chunk->size;
    return PXF_OK;
}

static pxf_status check_sequence(chunk_walk *walk, const pxf_png_chunk *chunk, const uint8_t *data, pxf_error *error) {
    return pxf_png_number(data) == walk->sequence++ ? PXF_OK : corrupt(chunk, "is out of sequence", error);
}

static pxf_status end_frame(chunk_walk *walk, pxf_error *error) {
    const pxf_frame frame = walk->frame;
    walk->frame = (pxf_frame){0};
    return frame.at ? pxf_animation_add(&walk->file->animation, &frame, error) : PXF_OK;
}

static pxf_status start_frame(chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    const pxf_png_file *file = walk->file;
    uint8_t data[CONTROL_BYTES] = {0};
    PXF_TRY(end_frame(walk, error));
    PXF_TRY(load_vital(walk, chunk, sizeof data, sizeof data, data, error));
    PXF_TRY(check_sequence(walk, chunk, data, error));
    const pxf_frame_area area = {pxf_png_number(data + 12), pxf_png_number(data + 16), pxf_png_number(data + 4),
                                 pxf_png_number(data + 8)};
    const unsigned disposal = data[24], blending = data[25];
    if (!area.width || !area.height || area.left + area.width > file->animation.width ||
        area.top + area.height > file->animation.height)
        return corrupt(chunk, "puts a frame outside the picture", error);
    if (disposal > PXF_DISPOSE_RESTORE || blending > 1)
        return corrupt(chunk, "has an unknown dispose or blend operation", error);
    walk->frame = (pxf_frame){.area = area, .disposal = (pxf_disposal)disposal, .blends = blending};
    return PXF_OK;
}

static void extend_frame(const pxf_png_file *file, pxf_frame *frame, const pxf_png_chunk *chunk) {
    frame->has_alpha = file->header[PXF_PNG_KIND] & PXF_PNG_ALPHA || file->transparency_bytes;
    frame->at = frame->at ? frame->at : chunk->at - PXF_PNG_HEAD_BYTES;
    frame->end = end_of(chunk);
}

static pxf_status take_pixels(chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    pxf_png_file *file = walk->file;
    if (pxf_png_is(chunk, "IDAT")) {
        extend_frame(file, &file->still, chunk);
    } else {
        uint8_t sequence[PXF_PNG_SEQUENCE_BYTES];
        if (chunk->size < sizeof sequence || !walk->frame.area.width)
            return corrupt(chunk, "belongs to no frame", error);
        if (!look(&walk->reader->source, chunk->at, sequence, sizeof sequence))
            return pxf_source_fail(&walk->reader->source, error);
        PXF_TRY(check_sequence(walk, chunk, sequence, error));
    }
    if (walk->frame.area.width)
        extend_frame(file, &walk->frame, chunk);
    return PXF_OK;
}

/* A chunk that is passed over must not be one that the pixels depend on, with a damaged name. */
static pxf_status check_name(const chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    static const char *const names[] = {"tRNS", "acTL"};
    uint8_t data[PXF_PALETTE_COLOURS];
    if (chunk->size > sizeof data || pxf_png_load(&walk->reader->source, chunk, data))
        return PXF_OK;
    pxf_png_chunk meant = *chunk;
    for (size_t i = 0; i < PXF_COUNT(names); i++) {
        memcpy(meant.name, names[i], 4);
        if (pxf_png_load(&walk->reader->source, &meant, data))
            return corrupt(&meant, "has a damaged name", error);
    }
    return PXF_OK;
}

static pxf_status take_other(chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    pxf_png_file *file = walk->file;
    const bool after_pixels = file->still.at, critical = chunk->name[0] <= 'Z' && !pxf_png_is(chunk, "PLTE");
    if (pxf_png_has_metadata(chunk, after_pixels)) {
        if (file->metadata_chunks.size < MAX_METADATA_CHUNKS * sizeof *chunk)
            pxf_bytes_append(&file->metadata_chunks, chunk, sizeof *chunk);
        return pxf_bytes_check(&file->metadata_chunks, "the metadata", error);
    }
    if (after_pixels)
        return PXF_OK;
    if (pxf_png_is(chunk, "CgBI"))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "Apple's CgBI variant of PNG is not supported; convert it with Xcode's "
                        "'pngcrush -revert-iphone-optimizations'");
    return critical ? corrupt(chunk, "is unknown or out of place", error) : check_name(walk, chunk, error);
}

static pxf_status take_chunk(chunk_walk *walk, const pxf_png_chunk *chunk, pxf_error *error) {
    const pxf_png_file *file = walk->file;
    if (!walk->has_header)
        return pxf_png_is(chunk, "IHDR") ? take_header(walk, chunk, error) : take_other(walk, chunk, error);
    if (pxf_png_is(chunk, "IDAT") || (walk->promised_frames && pxf_png_is(chunk, "fdAT")))
        return take_pixels(walk, chunk, error);
    if (pxf_png_is(chunk, "PLTE") && file->header[PXF_PNG_KIND] & PXF_PNG_INDEXED)
        return take_palette(walk, chunk, error);
    if (pxf_png_is(chunk, "tRNS"))
        return take_transparency(walk, chunk, error);
    if (pxf_png_is(chunk, "fcTL") && walk->promised_frames)
        return start_frame(walk, chunk, error);
    if (pxf_png_is(chunk, "acTL") && !file->still.at) {
        uint8_t data[ANIMATION_BYTES] = {0};
        PXF_TRY(load_vital(walk, chunk, sizeof data, sizeof data, data, error));
        walk->promised_frames = pxf_png_number(data);
        return PXF_OK;
    }
    walk->ended = pxf_png_is(chunk, "IEND");
    return walk->ended ? PXF_OK : take_other(walk, chunk, error);
}

static bool is_chunk(const pxf_png_chunk *chunk) {
    for (int i = 0; i < 4; i++)
        if ((chunk->name[i] | ' ') < 'a' || (chunk->name[i] | ' ') > 'z')
            return false;
    return chunk->size <= INT32_MAX;
}

/* Once the pixels have begun, the walk ends quietly at whatever is no chunk: decoding them shows if they are whole. */
static pxf_status walk_chunks(chunk_walk *walk, pxf_error *error) {
    pxf_source *source = &walk->reader->source;
    const pxf_png_file *file = walk->file;
    for (int64_t offset = PXF_PNG_SIGNATURE_BYTES; !walk->ended;) {
        uint8_t head[PXF_PNG_HEAD_BYTES];
        if (!look(source, offset, head, sizeof head))
            return file->still.at && !source->failure ? PXF_OK : pxf_source_fail(source, error);
        const pxf_png_chunk chunk = pxf_png_chunk_of(head, offset);
        if (!is_chunk(&chunk))
            return file->still.at ? PXF_OK
                                  : pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: a chunk's name or length is damaged");
        offset = end_of(&chunk);
        if (offset > MAX_PIPE_BYTES)
            PXF_TRY(pxf_source_make_seekable(source, error));
        PXF_TRY(take_chunk(walk, &chunk, error));
        PXF_TRY(pxf_check_interrupt(error));
    }
    return PXF_OK;
}

static pxf_status walk_frames(chunk_walk *walk, pxf_error *error) {
    const pxf_animation *animation = &walk->file->animation;
    const pxf_status status = walk_chunks(walk, error);
    PXF_TRY(end_frame(walk, error));
    if (status == PXF_OK && animation->count < walk->promised_frames)
        return pxf_fail(error, PXF_ERROR_FILE, "the file is truncated or corrupt: it has %d of its %u frames",
                        (int)animation->count, walk->promised_frames);
    return status;
}

pxf_status pxf_png_walk(pxf_reader *reader, pxf_png_file *file, pxf_error *error) {
    uint8_t signature[PXF_PNG_SIGNATURE_BYTES];
    if (!look(&reader->source, 0, signature, sizeof signature))
        return pxf_source_fail(&reader->source, error);
    if (memcmp(signature, PXF_PNG_SIGNATURE, sizeof signature) != 0)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: its signature is damaged, as by a transfer in text mode");
    chunk_walk walk = {.reader = reader, .file = file};
    pxf_error damage;
    if (walk_frames(&walk, &damage) != PXF_OK)
        PXF_TRY(file->still.at ? pxf_reader_tolerate(reader, &damage, error) : pxf_error_copy(error, &damage));
    const bool indexed = file->header[PXF_PNG_KIND] & PXF_PNG_INDEXED;
    if (!file->still.at || (indexed && !file->palette.size))
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: it has no %s", file->still.at ? "palette" : "pixels");
    for (int64_t i = 0; i < pxf_min(file->transparency_bytes, file->palette.size); i++)
        file->palette.colours[i][3] = file->transparency[i];
    /* An animation of that one picture needs no canvas. */
    if (file->animation.count == 1 && pxf_animation_frame(&file->animation, 0)->at == file->still.at)
        file->animation.count = 0;
    return file->animation.count ? pxf_source_make_seekable(&reader->source, error) : PXF_OK;
}
