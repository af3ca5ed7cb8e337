/* Finding the repeats that are worth coding, and zlib for the other levels. */
#include "io/deflate/deflate.h"

#include <stdlib.h>
#include <string.h>
#define ZLIB_CONST
#include <zlib.h>

#include "core/memory.h"
#include "io/two_builds.h"

enum {
    BLOCK_BYTES = 192 << 10,
    WINDOW = 32768,
    MIN_LENGTH = 6,
    MAX_LENGTH = 258,
    HASH_BITS = 14,
    SAMPLE_STEP = 29,
    /* A repeat's two codes, before the extra bits of its distance. */
    REPEAT_BITS = 15,
    /* Photos have few repeats, and gain little by short ones. So the search takes longer steps the longer it finds no
     * long one. In drawings, where one value is most of the bytes, every repeat counts. */
    MAX_STEP = 48,
    LONG_REPEAT = 32
};

typedef struct repeat_finder {
    const uint8_t *data;
    size_t distance;               /* of the last repeat */
    uint8_t cost[256];             /* about the bits in each literal's code */
    uint16_t seen[1 << HASH_BITS]; /* the low bits of where some bytes last were */
    pxf_sequence sequences[BLOCK_BYTES / MIN_LENGTH + 1];
} repeat_finder;

static inline uint64_t load_word(const uint8_t *bytes) {
    uint64_t word;
    memcpy(&word, bytes, sizeof word);
    return PXF_HOST_IS_BIG_ENDIAN ? __builtin_bswap64(word) : word;
}

static inline uint64_t shortest_repeat_at(const uint8_t *bytes) {
    return load_word(bytes) << 8 * (8 - MIN_LENGTH);
}

/* Returns whether the bytes look like a drawing's. */
static bool estimate_costs(repeat_finder *finder, size_t start, size_t end) {
    uint32_t counts[256] = {0}, total = 0;
    for (size_t at = start; at < end; at += SAMPLE_STEP, total++)
        counts[finder->data[at]]++;
    /* The logarithm of a value's rarity, which the factor of about the root of 2 rounds to nearest. */
    for (int value = 0; value < 256; value++)
        finder->cost[value] = (uint8_t)(31 - __builtin_clz((total + 1) * 181 / (128 * counts[value] + 64) | 2));
    return counts[0] > total / 4 * 3;
}

static inline size_t common_length(const uint8_t *a, const uint8_t *b, size_t most) {
    size_t length = 0;
    for (; length + 8 <= most; length += 8) {
        const uint64_t difference = load_word(a + length) ^ load_word(b + length);
        if (difference)
            return length + (size_t)__builtin_ctzll(difference) / 8;
    }
    while (length < most && a[length] == b[length])
        length++;
    return length;
}

/* In a smooth photo a short repeat takes more bits than the literals that it would replace. */
static inline bool pays(const repeat_finder *finder, const uint8_t *bytes, size_t length, size_t distance) {
    int bits = REPEAT_BITS + 31 - __builtin_clz((unsigned)distance);
    for (size_t i = 0; i < length && bits >= 0; i++)
        bits -= finder->cost[bytes[i]];
    return bits < 0;
}

/* The distance of a repeat of the bytes at `at`, or 0. `hash` is theirs. */
static inline size_t look_up(repeat_finder *finder, size_t at, uint64_t key, uint32_t hash) {
    const uint8_t *here = finder->data + at;
    const size_t distance = (uint16_t)(at - finder->seen[hash]);
    finder->seen[hash] = (uint16_t)at;
    if (shortest_repeat_at(here - finder->distance) == key)
        return finder->distance;
    return distance <= WINDOW && distance <= at && shortest_repeat_at(here - distance) == key ? distance : 0;
}

static void find_repeats(repeat_finder *finder, size_t start, size_t end) {
    const uint8_t *data = finder->data;
    pxf_sequence *next = finder->sequences;
    const bool drawing = estimate_costs(finder, start, end);
    size_t done = start, misses = 0;
    for (size_t at = start ? start : 1; at + 8 <= end;) {
        const uint64_t key = shortest_repeat_at(data + at);
        const uint32_t hash = (uint32_t)(key * UINT64_C(0x9E3779B97F4A7C15) >> (64 - HASH_BITS));
        const size_t distance = look_up(finder, at, key, hash);
        size_t from = at, length = 0;
        if (distance) {
            while (from > done && from > distance && data[from - 1] == data[from - 1 - distance])
                from--;
            length =
                common_length(data + from, data + from - distance, (size_t)pxf_min(MAX_LENGTH, (int64_t)(end - from)));
        }
        if (length && pays(finder, data + from, length, distance)) {
            *next++ = (pxf_sequence){(uint32_t)(from - done), (uint16_t)length, (uint16_t)distance};
            finder->distance = distance;
            done = from + length;
            /* A repeat that is cut short by deflate's limit mostly goes on, and needs no search. */
            for (; length == MAX_LENGTH && end - done >= MAX_LENGTH &&
                   memcmp(data + done, data + done - distance, MAX_LENGTH) == 0;
                 done += MAX_LENGTH)
                *next++ = (pxf_sequence){0, MAX_LENGTH, (uint16_t)distance};
            at = done;
            misses = drawing || length >= LONG_REPEAT ? 0 : misses - misses / 8;
        } else {
            /* The step follows from the bytes, so that a second pass over the same ones falls in with the first. */
            misses += misses < 2 * (size_t)MAX_STEP;
            at = (size_t)pxf_max((int64_t)at, (int64_t)(from + length)) + 1 +
                 (hash * misses >> (HASH_BITS + 2 * drawing));
        }
    }
    *next = (pxf_sequence){.literals = (uint32_t)(end - done)};
}

PXF_BUILD_TWICE(find_repeats, (repeat_finder * finder, size_t start, size_t end), (finder, start, end))

static void deflate_fast(const uint8_t *data, size_t size, bool last, pxf_bytes *out) {
    repeat_finder *finder = malloc(sizeof *finder);
    out->failed |= !finder;
    if (!finder)
        return;
    finder->data = data;
    finder->distance = 1;
    memset(finder->seen, 0, sizeof finder->seen);
    pxf_bit_output output = {0};
    const size_t step = (size_t)pxf_divide_up((int64_t)size, pxf_divide_up((int64_t)size, BLOCK_BYTES));
    for (size_t start = 0; start < size; start += step) {
        const size_t end = start + step < size ? start + step : size;
        output.next = pxf_bytes_extend(out, pxf_deflate_block_bound(end - start));
        if (!output.next)
            break;
        PXF_BEST_BUILD(find_repeats)(finder, start, end);
        pxf_deflate_block(data + start, finder->sequences, &output);
        if (end == size)
            pxf_deflate_align(last, &output);
        out->size = (size_t)(output.next - out->data);
    }
    free(finder);
}

static void deflate_with_zlib(const uint8_t *data, size_t size, int level, bool last, pxf_bytes *out) {
    z_stream stream = {.next_in = data};
    out->failed |= deflateInit2(&stream, level, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY) != Z_OK;
    for (bool ended = false; !ended && (stream.next_out = pxf_bytes_extend(out, BLOCK_BYTES));) {
        const size_t left = size - (size_t)(stream.next_in - data);
        stream.avail_in = (uInt)pxf_min((int64_t)left, INT32_MAX);
        stream.avail_out = BLOCK_BYTES;
        const int flush = stream.avail_in < left ? Z_NO_FLUSH : last ? Z_FINISH : Z_SYNC_FLUSH;
        ended = deflate(&stream, flush) != Z_OK || (flush == Z_SYNC_FLUSH && stream.avail_out);
        out->size -= stream.avail_out;
    }
    deflateEnd(&stream);
}

void pxf_deflate(const uint8_t *data, size_t size, int level, bool last, pxf_bytes *out) {
    if (level == PXF_DEFLATE_FAST)
        deflate_fast(data, size, last, out);
    else
        deflate_with_zlib(data, size, level, last, out);
}

/* zlib's takes a byte at a time, and longer than finding matches. Each lane here sums every LANES-th byte, and those
 * sums again, for as many rounds as 16 bits hold, which compilers vectorise. */
static void add_up(const uint8_t *data, size_t size, uint32_t *checksum) {
    enum {
        LANES = 64,
        ROUNDS = 22,
        MODULUS = 65521
    };
    const size_t block = (size_t)LANES * ROUNDS;
    uint32_t sum = 1, sum_of_sums = 0;
    for (; size >= block; size -= block) {
        uint16_t sums[LANES] = {0}, sums_of_sums[LANES] = {0};
        for (int round = 0; round < ROUNDS; round++, data += LANES)
            for (int i = 0; i < LANES; i++)
                sums_of_sums[i] += sums[i] += data[i];
        sum_of_sums += (uint32_t)block * sum;
        for (uint32_t i = 0; i < LANES; i++) {
            sum += sums[i];
            sum_of_sums += LANES * (uint32_t)sums_of_sums[i] - i * sums[i];
        }
        sum %= MODULUS;
        sum_of_sums %= MODULUS;
    }
    *checksum = (uint32_t)adler32_z(sum_of_sums << 16 | sum, data, size);
}

PXF_BUILD_TWICE(add_up, (const uint8_t *data, size_t size, uint32_t *checksum), (data, size, checksum))

uint32_t pxf_adler32(const uint8_t *data, size_t size) {
    uint32_t checksum;
    PXF_BEST_BUILD(add_up)(data, size, &checksum);
    return checksum;
}

void pxf_deflate_zlib(const uint8_t *data, size_t size, int level, pxf_bytes *out) {
    pxf_bytes_append(out, PXF_ZLIB_HEADER, 2);
    pxf_deflate(data, size, level, true, out);
    pxf_bytes_append_integer(out, pxf_adler32(data, size), 4, true);
}
