/* This accepts only what libjpeg reads without a warning, and need not say why it declines the rest. */
#include "io/jpeg/inspect.h"

#include <string.h>

#include "core/memory.h"
#include "io/reader.h"
#include "io/upright.h"

enum {
    SOF0 = 0xC0,
    SOF1 = 0xC1,
    DHT = 0xC4,
    SOI = 0xD8,
    SOS = 0xDA,
    DQT = 0xDB,
    DRI = 0xDD,
    APP0 = 0xE0,
    APP15 = 0xEF,
    COM = 0xFE
};

enum {
    TABLE_SLOTS = 4,
    MAX_SIDE = 65500, /* libjpeg's */
    /* Within these, the kernels count in 32 bits, and the reader has no doubt about a file's growth. */
    MAX_PIXELS = 1 << 28,
    MAX_CODED_BYTES = 1 << 28
};

/* What the segments before the scan have said. */
typedef struct segments {
    const uint8_t *frame;
    const uint8_t *quantisation[TABLE_SLOTS]; /* each from the byte that has its precision */
    const uint8_t *huffman[2][TABLE_SLOTS];
    int32_t restart_interval;
    bool jfif, adobe, adobe_ycbcr;
    bool may_orient, may_have_profile;
} segments;

static int32_t read_u16(const uint8_t *at) {
    return at[0] << 8 | at[1];
}

static bool read_quantisation(segments *found, const uint8_t *data, size_t size) {
    while (size) {
        const size_t bytes = data[0] >> 4 ? 129 : 65;
        if (bytes > size || data[0] >> 4 > 1 || (data[0] & 15) >= TABLE_SLOTS)
            return false;
        found->quantisation[data[0] & 15] = data;
        data += bytes;
        size -= bytes;
    }
    return true;
}

static bool read_huffman(segments *found, const uint8_t *data, size_t size) {
    while (size > 16) {
        const size_t symbols = pxf_jpeg_symbol_count(data + 1), bytes = 17 + symbols;
        if (symbols > 256 || bytes > size || data[0] >> 4 > 1 || (data[0] & 15) >= TABLE_SLOTS)
            return false;
        found->huffman[data[0] >> 4][data[0] & 15] = data + 1;
        data += bytes;
        size -= bytes;
    }
    return size == 0;
}

static void read_application(segments *found, int number, const uint8_t *data, size_t size) {
    found->jfif |= number == 0 && size >= 14 && memcmp(data, "JFIF", 5) == 0;
    found->may_orient |= number == 1 || number == 13;
    found->may_have_profile |= number == 2;
    if (number == 14 && size >= 12 && memcmp(data, "Adobe", 5) == 0) {
        found->adobe = true;
        found->adobe_ycbcr = data[11] == 1;
    }
}

static bool read_segment(segments *found, int marker, const uint8_t *data, size_t size) {
    if (marker == DQT)
        return read_quantisation(found, data, size);
    if (marker == DHT)
        return read_huffman(found, data, size);
    if (marker == DRI && size == 2)
        found->restart_interval = read_u16(data);
    else if ((marker == SOF0 || marker == SOF1) && !found->frame && size > 6 && size == 6 + 3 * (size_t)data[5])
        found->frame = data;
    else if (marker >= APP0 && marker <= APP15)
        read_application(found, marker - APP0, data, size);
    else
        return marker == COM;
    return true;
}

/* The codes must fit their lengths with none all ones, and a DC difference has at most 15 bits. */
static bool is_valid_huffman(const uint8_t *table, bool dc) {
    if (!table)
        return false;
    int32_t used = 0;
    for (int length = 1; length <= 16; length++)
        used += table[length - 1] << (16 - length);
    for (size_t i = dc ? pxf_jpeg_symbol_count(table) : 0; i > 0; i--)
        if (table[15 + i] > 15)
            return false;
    return used < 1 << 16;
}

/* `in_frame` and `in_scan` are the component's entries in those two headers. */
static bool take_component(const segments *found, const uint8_t *in_frame, const uint8_t *in_scan,
                           pxf_jpeg_component *component) {
    const int dc = in_scan[1] >> 4, ac = in_scan[1] & 15;
    if (in_frame[0] != in_scan[0] || in_frame[2] >= TABLE_SLOTS || dc >= TABLE_SLOTS || ac >= TABLE_SLOTS)
        return false;
    const uint8_t *steps = found->quantisation[in_frame[2]];
    if (!steps)
        return false;
    *component = (pxf_jpeg_component){steps + 1, steps[0] >> 4 != 0, {found->huffman[0][dc], found->huffman[1][ac]}};
    return is_valid_huffman(component->huffman[0], true) && is_valid_huffman(component->huffman[1], false);
}

/* As libjpeg guesses it. */
static bool is_ycbcr(const segments *found) {
    const uint8_t first = found->frame[6], second = found->frame[9], third = found->frame[12];
    if (first == second || first == third || second == third)
        return false;
    if (found->jfif || found->adobe)
        return found->jfif || found->adobe_ycbcr;
    return first != 'R' || second != 'G' || third != 'B';
}

static bool take_sampling(const segments *found, pxf_jpeg_header *header) {
    const uint8_t *frame = found->frame;
    const int across = frame[7] >> 4, down = frame[7] & 15;
    const bool gray = frame[5] == 1; /* whose MCU is one block, whatever the factors say */
    header->luma_across = gray ? 1 : across;
    header->luma_down = gray ? 1 : down;
    if (across < 1 || across > 4 || down < 1 || down > 4)
        return false;
    return gray || (across != 3 && down <= 2 && frame[10] == 0x11 && frame[13] == 0x11 && is_ycbcr(found));
}

static bool take_scan(const segments *found, const uint8_t *scan, size_t size, pxf_jpeg_header *header) {
    const uint8_t *frame = found->frame;
    if (!frame || frame[0] != 8 || (frame[5] != 1 && frame[5] != 3))
        return false;
    const size_t count = frame[5];
    if (size != 4 + 2 * count || scan[0] != count || scan[size - 3] != 0 || scan[size - 2] != 63 || scan[size - 1] != 0)
        return false;
    for (size_t c = 0; c < count; c++)
        if (!take_component(found, frame + 6 + 3 * c, scan + 1 + 2 * c, &header->components[c]))
            return false;
    header->stored_height = read_u16(frame + 1);
    header->stored_width = read_u16(frame + 3);
    header->restart_interval = found->restart_interval;
    header->shape = pxf_shape_of(header->stored_width, header->stored_height, (int32_t)count, PXF_U8);
    return take_sampling(found, header);
}

static bool read_segments(const uint8_t *bytes, size_t size, segments *found, pxf_jpeg_header *header) {
    if (size < 2 || bytes[0] != 0xFF || bytes[1] != SOI)
        return false;
    for (size_t at = 2; size - at >= 4 && bytes[at] == 0xFF;) {
        const int marker = bytes[at + 1];
        const size_t length = (size_t)read_u16(bytes + at + 2);
        const uint8_t *data = bytes + at + 4;
        at += 2 + length;
        if (length < 2 || at > size)
            return false;
        if (marker == SOS) {
            header->coded = bytes + at;
            header->coded_bytes = size - at;
            return take_scan(found, data, length - 2, header);
        }
        if (!read_segment(found, marker, data, length - 2))
            return false;
    }
    return false;
}

int64_t pxf_jpeg_block_count(const pxf_jpeg_header *header) {
    const int64_t across = header->luma_across, down = header->luma_down;
    return pxf_divide_up(header->stored_width, 8 * across) * pxf_divide_up(header->stored_height, 8 * down) *
           (across * down + header->shape.channels - 1);
}

/* A block takes at least two bits, so a short file cannot claim much memory. */
static bool is_within_limits(const pxf_jpeg_header *header, int64_t max_pixels) {
    const int64_t pixels = header->shape.width * header->shape.height;
    return pixels > 0 && pixels <= pxf_min(max_pixels, MAX_PIXELS) && header->stored_width <= MAX_SIDE &&
           header->stored_height <= MAX_SIDE && header->coded_bytes <= MAX_CODED_BYTES &&
           pxf_jpeg_block_count(header) <= (int64_t)header->coded_bytes * 4;
}

/* The rules for metadata are the reader's alone. */
static bool ask_reader(const void *bytes, size_t size, const pxf_file_options *options, pxf_jpeg_header *header) {
    pxf_reader *reader;
    pxf_error ignored;
    if (pxf_reader_open_memory(bytes, size, options, &reader, &ignored) != PXF_OK)
        return false;
    header->shape = reader->info.shape;
    header->orientation = reader->info.orientation;
    const bool as_decoded = !reader->to_srgb;
    pxf_reader_close(reader);
    return as_decoded;
}

bool pxf_jpeg_inspect(const void *bytes, size_t size, const pxf_file_options *options, pxf_jpeg_header *header) {
    const pxf_file_options chosen = pxf_file_options_or_defaults(options);
    segments found = {0};
    *header = (pxf_jpeg_header){.orientation = PXF_UPRIGHT};
    if (!read_segments(bytes, size, &found, header) || !is_within_limits(header, chosen.max_pixels))
        return false;
    const bool converts = found.may_have_profile && (chosen.srgb || chosen.strip || chosen.drops_profile);
    return !(found.may_orient || converts) || ask_reader(bytes, size, options, header);
}
