#include "io/png/rows.h"

#include <zlib.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    PIECE_BYTES = 32 << 10
};

static bool skip(pxf_source *source, int64_t count) {
    for (int64_t waiting; count && (waiting = (int64_t)pxf_source_peek(source, 1));) {
        source->next += (size_t)pxf_min(count, waiting);
        count -= pxf_min(count, waiting);
    }
    return !count;
}

/* Goes to the data of the frame's next chunk, past any of another kind. */
static bool enter_chunk(pxf_png_rows *rows) {
    pxf_source *source = &rows->reader->source;
    uint8_t head[PXF_PNG_HEAD_BYTES + PXF_PNG_SEQUENCE_BYTES];
    while (rows->next_chunk < rows->frame->end && pxf_source_read(source, head, PXF_PNG_HEAD_BYTES)) {
        const pxf_png_chunk *chunk = &rows->chunk;
        rows->chunk = pxf_png_chunk_of(head, rows->next_chunk);
        rows->next_chunk = chunk->at + chunk->size + PXF_PNG_CRC_BYTES;
        const uint32_t lead = pxf_png_is(chunk, "fdAT") ? PXF_PNG_SEQUENCE_BYTES : 0;
        if (lead ? chunk->size >= lead : pxf_png_is(chunk, "IDAT")) {
            if (!pxf_source_read(source, head + PXF_PNG_HEAD_BYTES, lead))
                return false;
            rows->crc = (uint32_t)crc32_z(0, head + 4, 4 + lead);
            rows->left = chunk->size - lead;
            return rows->unchecked = true;
        }
        if (!skip(source, rows->next_chunk - chunk->at))
            return false;
    }
    return false;
}

static pxf_status leave_chunk(pxf_png_rows *rows, pxf_error *error) {
    uint8_t crc[PXF_PNG_CRC_BYTES];
    rows->unchecked = rows->ended = !pxf_source_read(&rows->reader->source, crc, sizeof crc);
    if (rows->ended || pxf_png_number(crc) == rows->crc)
        return PXF_OK;
    pxf_error damage;
    pxf_error_set(&damage, PXF_ERROR_FILE, "corrupt PNG: its %s chunk has a wrong CRC", rows->chunk.name);
    return pxf_reader_tolerate(rows->reader, &damage, error);
}

/* Reads up to PIECE_BYTES of the frame's zlib stream, from any number of chunks. */
static pxf_status read_piece(pxf_png_rows *rows, uint8_t *piece, size_t *size, pxf_error *error) {
    pxf_source *source = &rows->reader->source;
    for (*size = 0; !rows->ended && *size < PIECE_BYTES;) {
        if (!rows->unchecked) {
            rows->ended = !enter_chunk(rows);
        } else if (!rows->left) {
            PXF_TRY(leave_chunk(rows, error));
        } else {
            const int64_t waiting = (int64_t)pxf_source_peek(source, 1);
            const size_t count = (size_t)pxf_min(pxf_min(waiting, rows->left), PIECE_BYTES - (int64_t)*size);
            rows->ended = !count || !pxf_source_read(source, piece + *size, count);
            rows->crc = (uint32_t)crc32_z(rows->crc, piece + *size, count);
            rows->left -= (uint32_t)count;
            *size += count;
        }
    }
    return source->failure ? pxf_source_fail(source, error) : PXF_OK;
}

/* libpng is told to ignore CRCs, so these chunks have none. */
static void feed_chunk(pxf_bytes *feed, const char *name, const void *data, size_t size) {
    pxf_bytes_append_integer(feed, size, 4, true);
    pxf_bytes_append(feed, name, 4);
    pxf_bytes_append(feed, data, size);
    pxf_bytes_append_zeros(feed, PXF_PNG_CRC_BYTES);
}

static pxf_status refill(pxf_png_rows *rows, pxf_error *error) {
    uint8_t piece[PIECE_BYTES];
    size_t size;
    PXF_TRY(read_piece(rows, piece, &size, error));
    if (size) {
        rows->fed = rows->feed.size = 0;
        feed_chunk(&rows->feed, "IDAT", piece, size);
        return pxf_bytes_check(&rows->feed, "the decoder", error);
    }
    if (rows->unchecked)
        return pxf_source_fail(&rows->reader->source, error);
    rows->complete = png_get_current_row_number(rows->codec.png) == rows->frame->area.height ||
                     png_get_current_pass_number(rows->codec.png) == PNG_INTERLACE_ADAM7_PASSES;
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: its pixels end early; the file may be truncated");
}

static void give_bytes(png_structp png, png_bytep bytes, size_t count) {
    pxf_png_rows *rows = png_get_io_ptr(png);
    for (size_t given; count; count -= given, bytes += given) {
        if (rows->fed == rows->feed.size && refill(rows, &rows->codec.failure) != PXF_OK)
            png_longjmp(png, 1);
        given = (size_t)pxf_min((int64_t)count, (int64_t)(rows->feed.size - rows->fed));
        memcpy(bytes, rows->feed.data + rows->fed, given);
        rows->fed += given;
    }
}

static pxf_status feed_header(pxf_png_rows *rows, bool indexed, pxf_error *error) {
    const pxf_png_file *file = rows->file;
    uint8_t header[PXF_PNG_HEADER_BYTES];
    memcpy(header, file->header, sizeof header);
    pxf_store_integer(header, (uint64_t)rows->frame->area.width << 32 | (uint64_t)rows->frame->area.height, 8, true);
    if (indexed)
        header[PXF_PNG_KIND] = 0;
    pxf_bytes_append(&rows->feed, PXF_PNG_SIGNATURE, PXF_PNG_SIGNATURE_BYTES);
    feed_chunk(&rows->feed, "IHDR", header, sizeof header);
    if (!indexed && file->transparency_bytes)
        feed_chunk(&rows->feed, "tRNS", file->transparency, file->transparency_bytes);
    return pxf_bytes_check(&rows->feed, "the decoder", error);
}

static pxf_status start_libpng(pxf_png_rows *rows, bool indexed, bool with_alpha, pxf_error *error) {
    pxf_png *codec = &rows->codec;
    PXF_PNG_CATCH(codec, error);
    png_set_read_fn(codec->png, rows, give_bytes);
    png_set_crc_action(codec->png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_info(codec->png, codec->info);
    if (indexed)
        png_set_packing(codec->png);
    else
        png_set_expand(codec->png);
    if (with_alpha && !indexed && !rows->frame->has_alpha)
        png_set_add_alpha(codec->png, UINT16_MAX, PNG_FILLER_AFTER);
    if (!PXF_HOST_IS_BIG_ENDIAN)
        png_set_swap(codec->png);
    png_set_interlace_handling(codec->png);
    codec->among_pixels = true;
    /* libpng goes on without a chunk that it has no memory for. */
    return codec->out_of_memory ? pxf_png_fail(codec, error) : PXF_OK;
}

pxf_status pxf_png_rows_open(pxf_png_rows *rows, pxf_reader *reader, const pxf_frame *frame, bool with_alpha,
                             pxf_error *error) {
    *rows = (pxf_png_rows){.reader = reader, .file = reader->file_state, .frame = frame, .next_chunk = frame->at};
    pxf_source *source = &reader->source;
    if (!(source->unread >= 0 ? pxf_source_seek(source, frame->at) : skip(source, frame->at)))
        return pxf_source_fail(source, error);
    const bool indexed = rows->file->header[PXF_PNG_KIND] & PXF_PNG_INDEXED;
    PXF_TRY(feed_header(rows, indexed, error));
    PXF_TRY(pxf_png_create(&rows->codec, error));
    return start_libpng(rows, indexed, with_alpha, error);
}

static pxf_status decode_row(const pxf_png *codec, void *row, bool coarse, pxf_error *error) {
    PXF_PNG_CATCH(codec, error);
    png_read_row(codec->png, coarse ? NULL : row, coarse ? row : NULL);
    return PXF_OK;
}

pxf_status pxf_png_rows_read(pxf_png_rows *rows, void *row, pxf_error *error) {
    /* Early passes then fill the pixels of later ones, which may never come. */
    const pxf_status status = decode_row(&rows->codec, row, rows->reader->options.tolerant, error);
    return rows->complete ? PXF_OK : status;
}

pxf_status pxf_png_rows_finish(pxf_png_rows *rows, pxf_error *error) {
    uint8_t piece[PIECE_BYTES];
    for (size_t size; !rows->ended;)
        PXF_TRY(read_piece(rows, piece, &size, error));
    return PXF_OK;
}

void pxf_png_rows_close(pxf_png_rows *rows) {
    png_destroy_read_struct(&rows->codec.png, &rows->codec.info, NULL);
    pxf_bytes_free(&rows->feed);
}
