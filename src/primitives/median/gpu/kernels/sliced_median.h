/* A fused filter for the median of WIDTH by HEIGHT integers, one bit at a time from the top (Chen 1989). The median's
 * bit is that of the majority. A sample that differs from it is above or below the median for good, and from then on
 * votes with that same bit. This takes about four logical instructions for each bit of a window, and each of them
 * serves 32 windows.
 *
 * A strip is 32 segments of SEGMENT samples. Word i of a row's bit plane has a bit of sample i of every segment, so a
 * window's neighbours are whole words. The planes of the last RING_ROWS rows are in local memory. */

#define PLANES (8 * SAMPLE_SIZE)
#define PLANE_WORDS (SEGMENT + (WIDTH - 1) * CHANNELS)
#define RING_ROWS (STEP_ROWS + HEIGHT - 1)
#define FILTER_LOCAL_BYTES (4 * RING_ROWS * RING_PITCH)
#define SEGMENT_BYTES (SEGMENT * SAMPLE_SIZE)
#define AREA (WIDTH * HEIGHT)

/* Functions of three bits that are one instruction each. Left to itself, NVIDIA's compiler regroups them into more. */
#ifdef PXF_PTX
#define DEFINE_BITS(name, formula)                                                                              \
    PXF_INLINE u32 name(u32 first, u32 second, u32 third) {                                                     \
        enum {                                                                                                  \
            a = 0xF0,                                                                                           \
            b = 0xCC,                                                                                           \
            c = 0xAA                                                                                            \
        };                                                                                                      \
        u32 result;                                                                                             \
        asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(result) : "r"(first), "r"(second), "r"(third), "n"(formula)); \
        return result;                                                                                          \
    }
#else
#define DEFINE_BITS(name, formula)             \
    PXF_INLINE u32 name(u32 a, u32 b, u32 c) { \
        return formula;                        \
    }
#endif

DEFINE_BITS(choose_bits, (a & b) | (~a & c))
DEFINE_BITS(majority_bits, (a & b) | (a & c) | (b & c))
DEFINE_BITS(parity_bits, a ^ b ^ c)
DEFINE_BITS(agreeing_bits, a & ~(b ^ c))

typedef int filter_state;

PXF_INLINE void prepare_filter(filter_state *filter, const pxf_kernel_arguments *a, LOCAL u8 *memory,
                               GLOBAL const u8 *constants) {
}

/* Swaps bit j of a byte in word i with bit i of that byte in word j. */
PXF_INLINE void transpose_bits(u32 words[8]) {
    UNROLL
    for (int level = 0; level < 3; level++) {
        const int by = 1 << level;
        const u32 kept = level == 0 ? 0x55555555U : (level == 1 ? 0x33333333U : 0x0F0F0F0FU);
        UNROLL
        for (int i = 0; i < 8; i++) {
            const u32 low = words[i], high = words[i | by];
            if (!(i & by)) {
                words[i] = choose_bits(kept, low, high << by);
                words[i | by] = choose_bits(kept, low >> by, high);
            }
        }
    }
}

/* One byte of every segment, into a word of eight planes. */
PXF_INLINE void slice(LOCAL const u8 *bytes, LOCAL u32 *planes) {
    u32 words[8] = {0};
    UNROLL
    for (int i = 0; i < 32; i++)
        words[i / 4] += (u32)bytes[i * SEGMENT_BYTES] << 8 * (i % 4);
    transpose_bits(words);
    UNROLL
    for (int i = 0; i < 8; i++)
        planes[i * PLANE_WORDS] = words[i];
}

PXF_INLINE void unslice(u32 planes[8], LOCAL u8 *bytes) {
    transpose_bits(planes);
    UNROLL
    for (int i = 0; i < 32; i++)
        bytes[i * SEGMENT_BYTES] = (u8)(planes[i / 4] >> 8 * (i % 4));
}

/* Full adders make an odd number of votes into half as many carries, which have the same majority. The last sum breaks
 * the tie where the carries are even in number. */
PXF_INLINE void halve_votes(u32 *votes, int count) {
    u32 sum = votes[0];
    UNROLL
    for (int i = 0; i < AREA / 2; i++) {
        if (i < count / 2) {
            votes[i] = majority_bits(sum, votes[2 * i + 1], votes[2 * i + 2]);
            sum = parity_bits(sum, votes[2 * i + 1], votes[2 * i + 2]);
        }
    }
    votes[count / 2] = sum;
}

PXF_INLINE u32 majority(const u32 *cast) {
    u32 votes[AREA];
    UNROLL
    for (int i = 0; i < AREA; i++)
        votes[i] = cast[i];
    UNROLL
    for (int level = 0; level < 7; level++)
        if (AREA >> level > 1)
            halve_votes(votes, AREA >> level | 1);
    return votes[0];
}

/* `rows` say where the windows' rows start in the ring. */
PXF_INLINE void select_medians(LOCAL const u32 *ring, const int *rows, u32 *medians) {
    u32 votes[AREA], undecided[AREA];
    LOCAL const u32 *plane = ring + (PLANES - 1) * PLANE_WORDS;
    UNROLL
    for (int i = 0; i < AREA; i++) {
        votes[i] = plane[rows[i / WIDTH] + i % WIDTH * CHANNELS];
        undecided[i] = 0xFFFFFFFFU;
    }
    medians[0] = majority(votes);
#if defined(PXF_PTX) && PLANES * AREA < 400
    UNROLL
#else
    NO_UNROLL
#endif
    for (int done = 1; done < PLANES; done++) {
        plane -= PLANE_WORDS;
        UNROLL
        for (int i = 0; i < AREA; i++) {
            undecided[i] = agreeing_bits(undecided[i], votes[i], medians[0]);
            votes[i] = choose_bits(undecided[i], plane[rows[i / WIDTH] + i % WIDTH * CHANNELS], votes[i]);
        }
        UNROLL
        for (int i = PLANES - 1; i > 0; i--)
            medians[i] = medians[i - 1];
        medians[0] = majority(votes);
    }
}

PXF_INLINE int ring_row(u32 row) {
    return (int)(row % RING_ROWS) * RING_PITCH;
}

PXF_INLINE void filter_step(filter_state *filter, const pxf_kernel_arguments *a, LOCAL const u8 *staged,
                            LOCAL u8 *memory, LOCAL u8 *results, int step) {
    LOCAL u32 *ring = (LOCAL u32 *)memory;
    NO_UNROLL
    for (u32 i = THREAD; i < STEP_ROWS * PLANE_WORDS * SAMPLE_SIZE; i += THREADS) {
        const u32 row = i / (PLANE_WORDS * SAMPLE_SIZE), byte = i % (PLANE_WORDS * SAMPLE_SIZE);
        slice(staged + row * STAGED_PITCH + WINDOW_START * SAMPLE_SIZE + byte,
              ring + ring_row(step * STEP_ROWS + row) + byte % SAMPLE_SIZE * 8 * PLANE_WORDS + byte / SAMPLE_SIZE);
    }
    BARRIER();
    NO_UNROLL
    for (int row = (int)((u32)THREAD / SEGMENT); row < STEP_ROWS; row += THREADS / SEGMENT) {
        const int top = step * STEP_ROWS + row - (HEIGHT - 1), word = (int)((u32)THREAD % SEGMENT);
        if (top < 0)
            continue;
        int rows[HEIGHT];
        UNROLL
        for (int y = 0; y < HEIGHT; y++)
            rows[y] = y > 0 && rows[y - 1] < (RING_ROWS - 1) * RING_PITCH ? rows[y - 1] + RING_PITCH
                                                                          : (y > 0 ? 0 : ring_row(top));
        u32 medians[PLANES] = {0};
        select_medians(ring + word, rows, medians);
        UNROLL
        for (int byte = 0; byte < SAMPLE_SIZE; byte++)
            unslice(medians + 8 * byte, results + row * RESULT_PITCH + word * SAMPLE_SIZE + byte);
    }
}
