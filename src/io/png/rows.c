#include "io/png/rows.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    PIECE_BYTES = 32 << 10,
    NO_CRC = 0 /* libpng is told to ignore those of the chunks that it is fed */
};

static void on_error(png_structp png, png_const_charp message) {
    pxf_png_rows *rows = png_get_error_ptr(png);
    if (rows->failure.status == PXF_OK)
        pxf_error_set(&rows->failure, PXF_ERROR_FILE, "corrupt PNG: %s", message);
    png_longjmp(png, 1);
}

/* libpng only warns of what it finds after the last row. Data to spare does no harm, but a wrong Adler-32 does. */
static void on_warning(png_structp png, png_const_charp message) {
    const pxf_png_rows *rows = png_get_error_ptr(png);
    if (rows->among_pixels && !strstr(message, "Too much image data") && !strstr(message, "Extra compressed data"))
        on_error(png, message);
}

static png_voidp allocate(png_structp png, png_alloc_size_t bytes) {
    void *memory = malloc(bytes);
    if (!memory)
        ((pxf_png_rows *)png_get_mem_ptr(png))->out_of_memory = true;
    return memory;
}

/* After libpng has jumped, hands on the cause. */
static pxf_status fail(const pxf_png_rows *rows, pxf_error *error) {
    return rows->out_of_memory ? pxf_fail_memory(error, "libpng") : pxf_error_copy(error, &rows->failure);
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
        if (!pxf_source_read(source, NULL, (size_t)(rows->next_chunk - chunk->at)))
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

static pxf_status refill(pxf_png_rows *rows, pxf_error *error) {
    uint8_t piece[PIECE_BYTES];
    size_t size;
    PXF_TRY(read_piece(rows, piece, &size, error));
    if (size) {
        rows->fed = rows->feed.size = 0;
        pxf_png_append_chunk(&rows->feed, "IDAT", piece, size, NO_CRC);
        return pxf_bytes_check(&rows->feed, "the decoder", error);
    }
    if (rows->unchecked)
        return pxf_source_fail(&rows->reader->source, error);
    rows->complete = png_get_current_row_number(rows->png) == rows->frame->area.height ||
                     png_get_current_pass_number(rows->png) == PNG_INTERLACE_ADAM7_PASSES;
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt PNG: its pixels end early; the file may be truncated");
}

static void give_bytes(png_structp png, png_bytep bytes, size_t count) {
    pxf_png_rows *rows = png_get_io_ptr(png);
    for (size_t given; count; count -= given, bytes += given) {
        if (rows->fed == rows->feed.size && refill(rows, &rows->failure) != PXF_OK)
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
    pxf_png_append_chunk(&rows->feed, "IHDR", header, sizeof header, NO_CRC);
    if (!indexed && file->transparency_bytes)
        pxf_png_append_chunk(&rows->feed, "tRNS", file->transparency, file->transparency_bytes, NO_CRC);
    return pxf_bytes_check(&rows->feed, "the decoder", error);
}

static pxf_status start_libpng(pxf_png_rows *rows, bool indexed, bool with_alpha, pxf_error *error) {
    rows->png = png_create_read_struct_2(PNG_LIBPNG_VER_STRING, rows, on_error, on_warning, rows, allocate, NULL);
    rows->info = png_create_info_struct(rows->png);
    if (!rows->info)
        return pxf_fail_memory(error, "libpng");
    if (setjmp(png_jmpbuf(rows->png)))
        return fail(rows, error);
    /* libpng's own limit is a million pixels a side. */
    png_set_user_limits(rows->png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
    png_set_benign_errors(rows->png, 1);
    png_set_read_fn(rows->png, rows, give_bytes);
    png_set_crc_action(rows->png, PNG_CRC_QUIET_USE, PNG_CRC_QUIET_USE);
    png_read_info(rows->png, rows->info);
    if (indexed)
        png_set_packing(rows->png);
    else
        png_set_expand(rows->png);
    if (with_alpha && !indexed && !rows->frame->has_alpha)
        png_set_add_alpha(rows->png, UINT16_MAX, PNG_FILLER_AFTER);
    if (!PXF_HOST_IS_BIG_ENDIAN)
        png_set_swap(rows->png);
    png_set_interlace_handling(rows->png);
    rows->among_pixels = true;
    /* libpng goes on without a chunk that it has no memory for. */
    return rows->out_of_memory ? fail(rows, error) : PXF_OK;
}

pxf_status pxf_png_rows_open(pxf_png_rows *rows, pxf_reader *reader, const pxf_frame *frame, bool with_alpha,
                             pxf_error *error) {
    *rows = (pxf_png_rows){.reader = reader, .file = reader->file_state, .frame = frame, .next_chunk = frame->at};
    pxf_source *source = &reader->source;
    if (!(source->unread >= 0 ? pxf_source_seek(source, frame->at) : pxf_source_read(source, NULL, (size_t)frame->at)))
        return pxf_source_fail(source, error);
    const bool indexed = rows->file->header[PXF_PNG_KIND] & PXF_PNG_INDEXED;
    PXF_TRY(feed_header(rows, indexed, error));
    return start_libpng(rows, indexed, with_alpha, error);
}

pxf_status pxf_png_rows_read(pxf_png_rows *rows, void *row, pxf_error *error) {
    if (setjmp(png_jmpbuf(rows->png)))
        return rows->complete ? PXF_OK : fail(rows, error);
    /* For a tolerant reader, early passes also fill the pixels of later ones, which may never come. */
    const bool coarse = rows->reader->options.tolerant;
    png_read_row(rows->png, coarse ? NULL : row, coarse ? row : NULL);
    return PXF_OK;
}

pxf_status pxf_png_rows_finish(pxf_png_rows *rows, pxf_error *error) {
    uint8_t piece[PIECE_BYTES];
    for (size_t size; !rows->ended;)
        PXF_TRY(read_piece(rows, piece, &size, error));
    return PXF_OK;
}

void pxf_png_rows_close(pxf_png_rows *rows) {
    png_destroy_read_struct(&rows->png, &rows->info, NULL);
    pxf_bytes_free(&rows->feed);
}
