#include "io/jpeg/strays.h"

#include "core/memory.h"

enum {
    MAX_CODE_BITS = 16,
    LAST_ZEROS = 2, /* so many zero bytes may well end a scan's own data */
    READ_AHEAD = 8, /* bytes that libjpeg may drop without counting them */
    END_OF_BLOCK = 0,
    START_OF_SCAN = 0xDA
};

void pxf_jpeg_describe_scan(j_decompress_ptr codec, pxf_jpeg_scan *scan) {
    /* A lossless file has its predictor in Ss. */
    scan->blocks = codec->arith_code || jpeg_has_multiple_scans(codec) || codec->Ss ? 0 : codec->blocks_in_MCU;
    for (int i = 0; i < scan->blocks; i++) {
        const jpeg_component_info *component = codec->cur_comp_info[codec->MCU_membership[i]];
        scan->dc[i] = *codec->dc_huff_tbl_ptrs[component->dc_tbl_no];
        scan->ac[i] = *codec->ac_huff_tbl_ptrs[component->ac_tbl_no];
    }
    scan->units = (int64_t)codec->MCUs_per_row * codec->MCU_rows_in_scan;
    scan->interval = codec->restart_interval ? codec->restart_interval : scan->units;
}

/* The coded data up to a marker or the file's end. Within it a 0xFF is followed by a zero, which is no data. */
typedef struct stretch {
    const uint8_t *next, *end;
    const uint8_t *zeros; /* where the zero bytes at its end start */
    const uint8_t *after; /* the marker */
    int marker;
    unsigned byte;
    int bits; /* of that byte are left */
} stretch;

static stretch find_stretch(const uint8_t *start, const uint8_t *file_end) {
    stretch found = {.next = start, .end = start, .zeros = start, .marker = JPEG_EOI};
    while (found.end < file_end && (*found.end != 0xFF || (found.end + 1 < file_end && !found.end[1]))) {
        const uint8_t byte = *found.end;
        found.end += byte == 0xFF ? 2 : 1;
        found.zeros = byte ? found.end : found.zeros;
    }
    for (found.after = found.end; found.after < file_end && *found.after == 0xFF;)
        found.after++;
    if (found.after < file_end)
        found.marker = *found.after++;
    return found;
}

static bool is_restart(int marker) {
    return (marker & ~7) == JPEG_RST0;
}

/* These two give -1 where the data ends or has no such code. */
static int read_bit(stretch *data) {
    if (!data->bits) {
        if (data->next == data->end)
            return -1;
        data->byte = *data->next;
        data->next += data->byte == 0xFF ? 2 : 1;
        data->bits = 8;
    }
    return (int)(data->byte >> --data->bits & 1);
}

/* A symbol's low four bits count the bits of the value that follows it, which is passed over. */
static int read_symbol(stretch *data, const JHUFF_TBL *table) {
    for (int length = 1, code = 0, index = 0, bit; length <= MAX_CODE_BITS && (bit = read_bit(data)) >= 0; length++) {
        code = 2 * code + bit;
        if (code < table->bits[length]) {
            const int symbol = table->huffval[index + code];
            for (int i = 0; i < (symbol & 15); i++)
                if (read_bit(data) < 0)
                    return -1;
            return symbol;
        }
        code -= table->bits[length];
        index += table->bits[length];
    }
    return -1;
}

static bool read_unit(const pxf_jpeg_scan *scan, stretch *data) {
    for (int block = 0; block < scan->blocks; block++) {
        int symbol = read_symbol(data, &scan->dc[block]), count = 1;
        while (symbol >= 0 && count < DCTSIZE2 && (symbol = read_symbol(data, &scan->ac[block])) != END_OF_BLOCK)
            count += symbol < 0 ? 0 : 1 + (symbol >> 4);
        if (symbol < 0 || count > DCTSIZE2)
            return false;
    }
    return true;
}

/* An encoder fills the last byte with ones. */
static bool is_filled(const stretch *data) {
    return !(~data->byte & ((1U << data->bits) - 1));
}

/* Huffman codes fall back into step soon after damage, so what is then left over is whole units. */
static bool rest_is_units(const pxf_jpeg_scan *scan, stretch *data) {
    while (data->next < data->end)
        if (!read_unit(scan, data))
            return false;
    return is_filled(data);
}

static bool follows_scan(const pxf_jpeg_scan *scan, const uint8_t *start, const uint8_t *file_end) {
    int64_t with_strays = 0, with_units = 0;
    stretch data = {.after = start};
    for (int64_t left = scan->units; left > 0; left -= scan->interval) {
        data = find_stretch(data.after, file_end);
        for (int64_t i = pxf_min(left, scan->interval); i > 0; i--)
            if (!read_unit(scan, &data))
                return false;
        if (data.next == data.end || (data.next >= data.zeros && data.next - data.zeros <= LAST_ZEROS))
            continue;
        if (!is_filled(&data) || (data.next >= data.zeros && !data.bits))
            return false;
        with_strays++;
        with_units += data.next < data.zeros && rest_is_units(scan, &data);
    }
    if (is_restart(data.marker)) {
        data = find_stretch(data.after, file_end);
        if (data.zeros > data.next)
            return false;
    }
    /* Among many runs of stray bytes, a few will pass for units by chance. */
    return 4 * with_units <= with_strays;
}

/* Where the coding is not followed, what was skipped has to be zeros after a scan's data, and nearly all of those, or
 * lie between segments. */
static bool are_only_zeros(const uint8_t *start, const uint8_t *file_end, int64_t skipped) {
    int64_t most = 0, least = 0;
    for (bool in_scan = true;;) {
        const stretch data = find_stretch(start, file_end);
        most += data.end - (in_scan ? data.zeros : start);
        least += in_scan ? pxf_max(data.end - data.zeros - LAST_ZEROS - READ_AHEAD, 0) : data.end - start;
        start = data.after;
        if (data.marker == JPEG_EOI || file_end - start < 2)
            return skipped >= least && skipped <= most;
        if (!is_restart(data.marker)) {
            start += pxf_min((int64_t)pxf_load_integer(start, 2, true), file_end - start);
            in_scan = data.marker == START_OF_SCAN;
        }
    }
}

bool pxf_jpeg_strays_are_harmless(const pxf_jpeg_scan *scan, const pxf_bytes *data, int64_t skipped) {
    if (!data->size)
        return false;
    const uint8_t *end = data->data + data->size;
    return scan->blocks ? follows_scan(scan, data->data, end) : are_only_zeros(data->data, end, skipped);
}
