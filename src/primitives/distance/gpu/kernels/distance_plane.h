/* What the distance kernels share. A plane is one channel of one image or volume, and has a record in `work`.
 *
 * Lines are kept as groups of four values f[j] + j^2, with infinity for f beyond the image. Then f[j] + (x - j)^2 is a
 * value plus a term that is linear in j. Sums wrap around, but end within the type. */

#if WIDE
typedef u64 square;
#else
typedef u32 square;
#endif

typedef struct ALIGNED square_group {
    square of[4];
} square_group;

typedef struct plane {
    GLOBAL u8 *record;
    u32 block, channel;
    u32 first_image; /* of the batch */
} plane;

PXF_INLINE plane plane_of_block(const pxf_kernel_arguments *a, GLOBAL u8 *work) {
    const u32 number = BLOCK / a->blocks_across;
    plane in;
    in.record = work + number * a->own.distance.record_bytes;
    in.block = BLOCK % a->blocks_across;
    in.channel = number % a->channels;
    in.first_image = number / a->channels * a->own.distance.depth;
    return in;
}
