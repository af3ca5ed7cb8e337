/* Checking a decoded strip or tile against its checksum. */
#include <zlib.h>

#include "core/memory.h"
#include "io/deflate/deflate.h"
#include "io/tiff/layout.h"

enum {
    CHUNK_BYTES = 32 << 10,
    /* A last strip may be coded with all the rows of the others, even in a page that has fewer. */
    SURPLUS_BYTES = 16 << 20
};

bool pxf_tiff_is_deflated(const pxf_tiff_layout *layout) {
    return layout->compression == COMPRESSION_ADOBE_DEFLATE || layout->compression == COMPRESSION_DEFLATE;
}

static void add_bytes(pxf_tiff *handle, const uint8_t *bytes, size_t count) {
    handle->checksum = (uint32_t)adler32_combine(handle->checksum, pxf_adler32(bytes, count), (z_off_t)count);
}

/* The checksum is of the rows before libtiff undid their predictor and their byte order. */
pxf_status pxf_tiff_add_to_checksum(const pxf_tiff_layout *layout, pxf_tiff *handle, const uint8_t *rows, int64_t count,
                                    bool first, pxf_error *error) {
    const pxf_tiff_predictor *predictor = &layout->predictor;
    const size_t bytes = layout->block_row_bytes, size = predictor->sample_bytes;
    const bool swapped =
        layout->big_endian != PXF_HOST_IS_BIG_ENDIAN && size > 1 && predictor->kind != PREDICTOR_FLOATINGPOINT;
    if (!pxf_tiff_is_deflated(layout))
        return PXF_OK;
    if (first)
        handle->checksum = 1;
    if (predictor->kind == PREDICTOR_NONE && !swapped) {
        add_bytes(handle, rows, (size_t)count * bytes);
        return PXF_OK;
    }
    const int64_t step = pxf_divide_up(CHUNK_BYTES, (int64_t)bytes);
    handle->scratch.size = 0;
    uint8_t *chunk = pxf_bytes_extend(&handle->scratch, (size_t)(step + 1) * bytes);
    if (!chunk)
        return pxf_fail_memory(error, "the decoder");
    for (int64_t y = 0; y < count; y += step) {
        const size_t length = (size_t)pxf_min(step, count - y) * bytes;
        for (size_t at = 0; at < length; at += bytes)
            pxf_tiff_predict(predictor, rows + (size_t)y * bytes + at, bytes, chunk + at);
        if (swapped)
            pxf_reorder(chunk, length / size, size, layout->big_endian);
        add_bytes(handle, chunk, length);
    }
    return PXF_OK;
}

/* What is left to read of a block as it is coded. */
typedef struct coded_block {
    const pxf_source *source;
    bool reversed_bits;
    uint64_t place, left;
} coded_block;

/* Returns how many bytes there were. */
static size_t read_coded(coded_block *coded, uint8_t *bytes, size_t most) {
    const size_t wanted = coded->left < most ? (size_t)coded->left : most;
    const size_t count =
        (size_t)pxf_max(0, pxf_source_read_shared(coded->source, (int64_t)coded->place, bytes, wanted));
    if (coded->reversed_bits)
        pxf_libtiff.TIFFReverseBits(bytes, (tmsize_t)count);
    coded->place += count;
    coded->left -= count;
    return count;
}

static bool ends_with(coded_block coded, uint32_t checksum) {
    uint8_t end[sizeof checksum];
    if (coded.left < sizeof end)
        return false;
    coded.place += coded.left - sizeof end;
    return read_coded(&coded, end, sizeof end) == sizeof end && pxf_load_integer(end, sizeof end, true) == checksum;
}

/* Returns zlib's last result. `buffers` has room for two chunks. */
static int inflate_to_end(coded_block coded, size_t most_bytes, uint8_t *buffers) {
    z_stream stream = {0};
    int result = inflateInit(&stream);
    while (result == Z_OK && stream.total_out <= most_bytes) {
        if (!stream.avail_in) {
            stream.next_in = buffers;
            stream.avail_in = (uInt)read_coded(&coded, buffers, CHUNK_BYTES);
        }
        stream.next_out = buffers + CHUNK_BYTES;
        stream.avail_out = CHUNK_BYTES;
        result = inflate(&stream, Z_NO_FLUSH);
    }
    inflateEnd(&stream);
    return result;
}

/* The zero bytes just before a JPEG's markers. A decoder that damage has thrown off skips other bytes than these. */
static uint64_t count_padding(coded_block coded, uint8_t *chunk) {
    uint64_t padding = 0, zeros = 0;
    bool after_ff = false;
    for (size_t count; (count = read_coded(&coded, chunk, CHUNK_BYTES));)
        for (size_t i = 0; i < count; i++) {
            if (chunk[i] != 0xFF) {
                padding += after_ff && chunk[i] ? zeros : 0;
                zeros = after_ff || chunk[i] ? 0 : zeros + 1;
            }
            after_ff = chunk[i] == 0xFF;
        }
    return padding;
}

pxf_status pxf_tiff_verify_block(const pxf_tiff_layout *layout, pxf_tiff *handle, uint32_t block, bool *surplus,
                                 pxf_error *error) {
    const char *piece = layout->tiled ? "tile" : "strip";
    const coded_block coded = {handle->source, layout->reversed_bits,
                               pxf_libtiff.TIFFGetStrileOffset(handle->tiff, block),
                               pxf_libtiff.TIFFGetStrileByteCount(handle->tiff, block)};
    const uint64_t skipped = handle->skipped_bytes;
    handle->skipped_bytes = 0;
    *surplus = pxf_tiff_is_deflated(layout) && !ends_with(coded, handle->checksum);
    if (!*surplus && !skipped)
        return PXF_OK;
    handle->scratch.size = 0;
    uint8_t *buffers = pxf_bytes_extend(&handle->scratch, 2 * (size_t)CHUNK_BYTES);
    if (!buffers)
        return pxf_fail_memory(error, "the decoder");
    if (skipped)
        return count_padding(coded, buffers) >= skipped
                   ? PXF_OK
                   : pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: %s %u has JPEG data left over", piece, block);
    const int result =
        inflate_to_end(coded, layout->block_row_bytes * (size_t)layout->block_height + SURPLUS_BYTES, buffers);
    if (result == Z_MEM_ERROR)
        return pxf_fail_memory(error, "zlib");
    if (result != Z_STREAM_END)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: %s %u does not match its checksum", piece, block);
    return PXF_OK;
}
