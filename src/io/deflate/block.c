/* The Huffman codes of one deflate block. */
#include <string.h>

#include "io/deflate/deflate.h"
#include "io/two_builds.h"

enum {
    END_OF_BLOCK = 256,
    FIRST_LENGTH = 257,
    SYMBOLS = 286, /* of literals and lengths */
    DISTANCES = 30,
    LENGTH_SYMBOLS = 19, /* of the code that the lengths of the other two are written in */
    MANY_ZEROS = 18,
    /* One less than deflate allows, so that four codes and the bits that wait fit into 64. */
    MAX_BITS = 14,
    MAX_LENGTH_BITS = 7,
    SYMBOL_BITS = 9,
    DIGIT_BITS = 6,
    DIGITS = 1 << DIGIT_BITS
};

typedef struct huffman_code {
    uint32_t counts[SYMBOLS];
    uint16_t words[SYMBOLS];
    uint8_t bits[SYMBOLS];
} huffman_code;

static inline void add_bits(pxf_bit_output *output, uint64_t value, unsigned count) {
    output->bits |= value << output->count;
    output->count += count;
}

static inline void add_symbol(pxf_bit_output *output, const huffman_code *code, unsigned symbol) {
    add_bits(output, code->words[symbol], code->bits[symbol]);
}

/* Leaves fewer than 8 bits waiting. */
static inline void flush_bits(pxf_bit_output *output) {
    const uint64_t word = PXF_HOST_IS_BIG_ENDIAN ? __builtin_bswap64(output->bits) : output->bits;
    memcpy(output->next, &word, sizeof word);
    output->next += output->count / 8;
    output->bits >>= output->count & 56;
    output->count %= 8;
}

static void put_bits(pxf_bit_output *output, uint64_t value, unsigned count) {
    add_bits(output, value, count);
    flush_bits(output);
}

/* By their counts, a few bits at a time from the lowest: qsort would take as long as coding a block of long repeats. */
static void sort_leaves(uint32_t *leaves, int count) {
    uint32_t all = 0, sorted[SYMBOLS];
    for (int i = 0; i < count; i++)
        all |= leaves[i];
    for (unsigned shift = SYMBOL_BITS; shift < 32 && all >> shift; shift += DIGIT_BITS) {
        uint16_t starts[DIGITS + 1] = {0};
        for (int i = 0; i < count; i++)
            starts[(leaves[i] >> shift) % DIGITS + 1]++;
        for (int digit = 1; digit < DIGITS; digit++)
            starts[digit] += starts[digit - 1];
        for (int i = 0; i < count; i++)
            sorted[starts[(leaves[i] >> shift) % DIGITS]++] = leaves[i];
        memcpy(leaves, sorted, (size_t)count * sizeof *leaves);
    }
}

/* Huffman's method on sorted leaves, none lighter than `least`. The first leaf is the deepest. */
static void find_depths(const uint32_t *leaves, int count, uint32_t least, uint16_t depths[2 * SYMBOLS]) {
    uint32_t weights[2 * SYMBOLS] = {0};
    uint16_t parents[2 * SYMBOLS] = {0};
    for (int i = 0; i < count; i++)
        weights[i] = leaves[i] >> SYMBOL_BITS > least ? leaves[i] >> SYMBOL_BITS : least;
    for (int node = count, leaf = 0, inner = count; node < 2 * count - 1; node++)
        for (int side = 0; side < 2; side++) {
            const int child = leaf < count && (inner == node || weights[leaf] <= weights[inner]) ? leaf++ : inner++;
            weights[node] += weights[child];
            parents[child] = (uint16_t)node;
        }
    depths[2 * count - 2] = 0;
    for (int node = 2 * count - 3; node >= 0; node--)
        depths[node] = (uint16_t)(depths[parents[node]] + 1);
}

/* Of 16 bits. */
static inline unsigned reversed(unsigned word) {
    word = (word & 0x5555) << 1 | (word >> 1 & 0x5555);
    word = (word & 0x3333) << 2 | (word >> 2 & 0x3333);
    word = (word & 0x0F0F) << 4 | (word >> 4 & 0x0F0F);
    return (word & 0xFF) << 8 | word >> 8;
}

/* Deflate's words count up in the order of their lengths, and are written from their highest bit. */
static void assign_words(huffman_code *code, int symbols) {
    unsigned next[MAX_BITS + 2] = {0};
    for (int symbol = 0; symbol < symbols; symbol++)
        next[code->bits[symbol] + 1] += code->bits[symbol] ? 2 : 0;
    for (int bits = 2; bits <= MAX_BITS; bits++)
        next[bits] += 2 * next[bits - 1];
    for (int symbol = 0; symbol < symbols; symbol++) {
        const unsigned bits = code->bits[symbol];
        code->words[symbol] = (uint16_t)(reversed(next[bits]++ & 0xFFFF) >> (16 - bits));
    }
}

/* Rare symbols are taken to be ever less rare until the longest word is short enough. */
static void build_code(huffman_code *code, int symbols, int max_bits) {
    uint32_t leaves[SYMBOLS];
    int count = 0;
    /* Decoders want a complete code, which takes two words. */
    for (int symbol = 0; symbol < symbols; symbol++)
        if (code->counts[symbol] || symbol < 2)
            leaves[count++] = code->counts[symbol] << SYMBOL_BITS | (uint32_t)symbol;
    sort_leaves(leaves, count);
    uint16_t depths[2 * SYMBOLS] = {UINT16_MAX};
    for (uint32_t least = 1; depths[0] > max_bits; least *= 2)
        find_depths(leaves, count, least, depths);
    for (int i = 0; i < count; i++)
        code->bits[leaves[i] % (1 << SYMBOL_BITS)] = (uint8_t)depths[i];
    assign_words(code, symbols);
}

/* A length or a distance as its symbol and the extra bits after that. */
typedef struct split_number {
    unsigned symbol, extra, extra_bits;
} split_number;

/* Each doubling of the number has 1 << `fineness` symbols. */
static inline split_number split(unsigned number, unsigned fineness) {
    const unsigned extra_bits = 31 - (unsigned)__builtin_clz(number >> fineness | 1);
    return (split_number){(extra_bits << fineness) + (number >> extra_bits), number % (1U << extra_bits), extra_bits};
}

static inline split_number split_length(unsigned length) {
    split_number parts = length == 258 ? (split_number){.symbol = 28} : split(length - 3, 2);
    parts.symbol += FIRST_LENGTH;
    return parts;
}

static inline split_number split_distance(unsigned distance) {
    return split(distance - 1, 1);
}

static void count_symbols(const uint8_t *data, const pxf_sequence *next, huffman_code *symbols,
                          huffman_code *distances) {
    /* With one table, each of a run of equal bytes would wait for the one before. */
    uint32_t counts[4][256] = {{0}};
    for (;; data += next++->length) {
        const uint8_t *end = data + next->literals;
        for (; end - data >= 4; data += 4)
            for (int i = 0; i < 4; i++)
                counts[i][data[i]]++;
        for (; data < end; data++)
            counts[0][*data]++;
        if (!next->length)
            break;
        symbols->counts[split_length(next->length).symbol]++;
        distances->counts[split_distance(next->distance).symbol]++;
    }
    for (int value = 0; value < 256; value++)
        symbols->counts[value] = counts[0][value] + counts[1][value] + counts[2][value] + counts[3][value];
    symbols->counts[END_OF_BLOCK] = 1;
}

/* How many of the lengths one symbol stands for. */
static int run_at(const uint8_t *lengths, int left) {
    int zeros = 0;
    while (zeros < left && zeros < 138 && !lengths[zeros])
        zeros++;
    return zeros >= 11 ? zeros : 1;
}

static void write_codes(const huffman_code *symbols, const huffman_code *distances, pxf_bit_output *output) {
    static const uint8_t order[LENGTH_SYMBOLS] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
    uint8_t lengths[SYMBOLS + DISTANCES];
    memcpy(lengths, symbols->bits, SYMBOLS);
    memcpy(lengths + SYMBOLS, distances->bits, DISTANCES);
    huffman_code code = {0};
    for (int i = 0, run; i < SYMBOLS + DISTANCES; i += run) {
        run = run_at(lengths + i, SYMBOLS + DISTANCES - i);
        code.counts[run > 1 ? MANY_ZEROS : lengths[i]]++;
    }
    build_code(&code, LENGTH_SYMBOLS, MAX_LENGTH_BITS);
    put_bits(output, 2 << 1, 3); /* not the last block; codes of its own */
    put_bits(output, (SYMBOLS - FIRST_LENGTH) | (DISTANCES - 1) << 5 | (LENGTH_SYMBOLS - 4) << 10, 14);
    for (int i = 0; i < LENGTH_SYMBOLS; i++)
        put_bits(output, code.bits[order[i]], 3);
    for (int i = 0, run; i < SYMBOLS + DISTANCES; i += run) {
        run = run_at(lengths + i, SYMBOLS + DISTANCES - i);
        add_symbol(output, &code, run > 1 ? MANY_ZEROS : lengths[i]);
        put_bits(output, run > 1 ? (unsigned)run - 11 : 0, run > 1 ? 7 : 0);
    }
}

static inline void write_literals(const uint8_t *data, size_t count, const huffman_code *code, pxf_bit_output *output) {
    for (; count >= 4; count -= 4, data += 4) {
        /* Gathered apart, so that only one shift waits for the words before. */
        pxf_bit_output four = {0};
        for (int i = 0; i < 4; i++)
            add_symbol(&four, code, data[i]);
        add_bits(output, four.bits, four.count);
        flush_bits(output);
    }
    for (size_t i = 0; i < count; i++)
        add_symbol(output, code, data[i]);
    flush_bits(output);
}

static void write_block(const uint8_t *data, const pxf_sequence *sequences, pxf_bit_output *output) {
    huffman_code symbols = {0}, distances = {0};
    count_symbols(data, sequences, &symbols, &distances);
    build_code(&symbols, SYMBOLS, MAX_BITS);
    build_code(&distances, DISTANCES, MAX_BITS);
    write_codes(&symbols, &distances, output);
    /* A copy, which the bytes that are written cannot alias. */
    pxf_bit_output local = *output;
    for (const pxf_sequence *next = sequences;; data += next->literals + next->length, next++) {
        write_literals(data, next->literals, &symbols, &local);
        if (!next->length)
            break;
        const split_number length = split_length(next->length), distance = split_distance(next->distance);
        add_symbol(&local, &symbols, length.symbol);
        add_bits(&local, length.extra, length.extra_bits);
        add_symbol(&local, &distances, distance.symbol);
        add_bits(&local, distance.extra, distance.extra_bits);
        flush_bits(&local);
    }
    *output = local;
    put_bits(output, symbols.words[END_OF_BLOCK], symbols.bits[END_OF_BLOCK]);
}

PXF_BUILD_TWICE(write_block, (const uint8_t *data, const pxf_sequence *sequences, pxf_bit_output *output),
                (data, sequences, output))

void pxf_deflate_block(const uint8_t *data, const pxf_sequence *sequences, pxf_bit_output *output) {
    PXF_BEST_BUILD(write_block)(data, sequences, output);
}

void pxf_deflate_align(bool last, pxf_bit_output *output) {
    put_bits(output, last, 3);
    put_bits(output, 0, (8 - output->count) % 8);
    put_bits(output, UINT32_C(0xFFFF0000), 32);
}
