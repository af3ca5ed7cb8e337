/* Moving samples between memory and registers. A sample travels as a u32: an integer's value or a float's bits. An
 * f64, which only point and remap kernels meet, travels as two.
 *
 * An item is what a point program takes or gives in one call: a pixel, or one sample if the program treats all
 * channels alike. A group is a run of items that fills whole words and moves as vectors. Every `size` and `count`
 * below is a constant once inlined, so the loops unroll and the arrays are registers. */

#define WORD_SAMPLES (4 / SAMPLE_SIZE)
/* How many u32 carry `count` samples of `size` bytes. */
#define REGISTERS(count, size) ((size) == 8 ? 2 * (count) : (count))

/* Defines each function twice, as NAME_global and NAME_local: OpenCL C 1.2 has no pointer that can refer to both
 * address spaces.
 *
 * read_vectors takes a group for which are_vectors holds. read_words takes any: it fills count + 1 words,
 * touching up to 3 bytes on either side of a group that is not aligned to a word, and align_words must follow with
 * shift_of the address. Those are two steps so that other work can go on while the loads are in flight.
 * write_words needs 16-byte alignment if 4 divides `count`, else 4-byte. */
#define DEFINE_ACCESS(space, SPACE)                                                                          \
    PXF_INLINE u32 read_sample_##space(SPACE const u8 *at, int size) {                                       \
        return size == 1 ? *at : (size == 2 ? *(SPACE const u16 *)at : *(SPACE const u32 *)at);              \
    }                                                                                                        \
    PXF_INLINE void write_sample_##space(SPACE u8 *at, int size, u32 sample) {                               \
        if (size == 1)                                                                                       \
            *at = (u8)sample;                                                                                \
        else if (size == 2)                                                                                  \
            *(SPACE u16 *)at = (u16)sample;                                                                  \
        else                                                                                                 \
            *(SPACE u32 *)at = sample;                                                                       \
    }                                                                                                        \
    PXF_INLINE void read_vectors_##space(SPACE const u8 *at, u32 *words, int count) {                        \
        UNROLL                                                                                               \
        for (int i = 0; i < count; i += 4) {                                                                 \
            const uint4 vector = ((SPACE const uint4 *)at)[i / 4];                                           \
            words[i] = vector.x, words[i + 1] = vector.y, words[i + 2] = vector.z, words[i + 3] = vector.w;  \
        }                                                                                                    \
    }                                                                                                        \
    PXF_INLINE bool are_vectors_##space(SPACE const u8 *at, int count) {                                     \
        return count % 4 == 0 && ((int)(size_t)at & 15) == 0;                                                \
    }                                                                                                        \
    PXF_INLINE int shift_of_##space(SPACE const u8 *at) {                                                    \
        return 8 * ((int)(size_t)at & 3);                                                                    \
    }                                                                                                        \
    PXF_INLINE void read_words_##space(SPACE const u8 *at, u32 *words, int count) {                          \
        const int skew = (int)(size_t)at & 3;                                                                \
        UNROLL                                                                                               \
        for (int i = 0; i < count; i++)                                                                      \
            words[i] = ((SPACE const u32 *)(at - skew))[i];                                                  \
        words[count] = ((SPACE const u32 *)(at - skew))[skew ? count : count - 1];                           \
    }                                                                                                        \
    PXF_INLINE void write_words_##space(SPACE u8 *at, const u32 *words, int count) {                         \
        UNROLL                                                                                               \
        for (int i = 0; i < count; i++) {                                                                    \
            if (count % 4 != 0)                                                                              \
                ((SPACE u32 *)at)[i] = words[i];                                                             \
            else if (i % 4 == 3)                                                                             \
                ((SPACE uint4 *)at)[i / 4] = MAKE_UINT4(words[i - 3], words[i - 2], words[i - 1], words[i]); \
        }                                                                                                    \
    }

DEFINE_ACCESS(global, GLOBAL)
DEFINE_ACCESS(local, LOCAL)

PXF_INLINE void align_words(u32 *words, int count, int shift) {
    UNROLL
    for (int i = 0; i < count; i++)
        words[i] = funnel_right(words[i], words[i + 1], shift);
}

/* A group that starts a vector, or else has this shift_of_local. There must be room for the word after it. */
PXF_INLINE void read_group_local(LOCAL const u8 *at, u32 *words, int count, bool starts_vector, int shift) {
    if (count % 4 == 0 && starts_vector) {
        read_vectors_local(at, words, count);
        return;
    }
    UNROLL
    for (int i = 0; i <= count; i++)
        words[i] = ((LOCAL const u32 *)(at - shift / 8))[i];
    align_words(words, count, shift);
}

/* Sample number `index` of the words. */
PXF_INLINE u32 unpack_sample(const u32 *words, int index, int size) {
    const u32 word = words[index * size / 4];
    if (size == 1)
        return permute(word, 0, 0x4440 + index % 4);
    return size == 2 ? permute(word, 0, index % 2 ? 0x4432 : 0x4410) : word;
}

/* Word number `index` of the samples. */
PXF_INLINE u32 pack_word(const u32 *samples, int index, int size) {
    const u32 *s = samples + index * 4 / min(size, 4);
    if (size == 1)
        return permute(permute(s[0], s[1], 0x40), permute(s[2], s[3], 0x40), 0x5410);
    return size == 2 ? permute(s[0], s[1], 0x5410) : s[0];
}

PXF_INLINE int write_alignment(int group_words) {
    return group_words % 4 == 0 ? 16 : 4;
}

/* Whether any item of the packed row at `at` is aligned for write_words. None of RGBA bytes at an odd address is. */
PXF_INLINE bool can_align(GLOBAL const u8 *at, int item_bytes, int group_words) {
    return (u32)(size_t)at % min(item_bytes & -item_bytes, write_alignment(group_words)) == 0;
}

/* How many items come before the first such one: fewer than a group. */
PXF_INLINE int items_before_group(GLOBAL const u8 *at, int item_bytes, int group_words) {
    const int alignment = write_alignment(group_words);
    const int even = min(item_bytes & -item_bytes, alignment), odd = item_bytes / even % 16;
    /* Modulo 16, an odd number's cube is its inverse. */
    return (int)((0 - (u32)(size_t)at) / even * (odd * odd * odd) & (alignment / even - 1));
}

/* How many items must follow a group at `at` within its row, so that read_words stays inside the image. */
PXF_INLINE int items_after_group(GLOBAL const u8 *at, int item_bytes) {
    return (size_t)at & 3 ? (item_bytes + 2) / item_bytes : 0;
}

/* Where the bytes of an item's register number `index` are. */
PXF_INLINE i64 register_place(int index, i64 stride_channel, int size) {
    return size == 8 ? index / 2 * stride_channel + index % 2 * 4 : index * stride_channel;
}

/* Reads or writes an item through its strides, in any layout. */
PXF_INLINE void read_item(GLOBAL const u8 *at, i64 stride_channel, u32 *samples, int count, int size) {
    UNROLL
    for (int i = 0; i < REGISTERS(count, size); i++)
        samples[i] = read_sample_global(at + register_place(i, stride_channel, size), size);
}

PXF_INLINE void write_item(GLOBAL u8 *at, i64 stride_channel, const u32 *samples, int count, int size) {
    UNROLL
    for (int i = 0; i < REGISTERS(count, size); i++)
        write_sample_global(at + register_place(i, stride_channel, size), size, samples[i]);
}

PXF_INLINE i64 row_offset(const pxf_kernel_view *view, u32 image, i64 y) {
    return view->offset + image * view->stride_batch + y * view->stride_y;
}
