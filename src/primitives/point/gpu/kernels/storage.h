/* The conversions of signed and wide samples on a GPU, which need not have doubles: an f64 is its bits, in a u64. The
 * CPU converts through double, as core/image.h defines. Only kernels that use them include these. */

#define PXF_F64_INFINITY ((u64)0x7FF << 52)

PXF_INLINE u64 join_words(u32 low, u32 high) {
    return low | (u64)high << 32;
}

PXF_INLINE void split_words(u64 bits, u32 *words) {
    words[0] = (u32)bits;
    words[1] = (u32)(bits >> 32);
}

/* Sample number `index` of the words. */
PXF_INLINE u64 unpack_wide_sample(const u32 *words, int index) {
    return join_words(words[2 * index], words[2 * index + 1]);
}

/* To nearest, halves up, for a value within the range of an int. */
PXF_INLINE int pxf_round_signed(float value) {
    const int whole = (int)value;
    const float rest = value - (float)whole;
    return whole + (rest >= 0.5f) - (rest < -0.5f);
}

PXF_INLINE u32 pxf_f32_to_i16(float value) {
    return value == value ? (u32)pxf_round_signed(pxf_limit(value, -32768.0f, 32767.0f)) & 0xFFFFU : 0;
}

PXF_INLINE u32 pxf_f32_to_i32(float value) {
    const u32 rounded = (u32)pxf_round_signed(pxf_limit(value, -0x1p31f, 0x1.FFFFFEp30f));
    return value >= 0x1p31f ? 0x7FFFFFFFU : (value == value ? rounded : 0);
}

PXF_INLINE u32 pxf_f32_to_u32(float value) {
    const float limited = pxf_limit(value, 0.0f, 0x1.FFFFFEp31f);
    const u32 whole = (u32)limited;
    return value >= 0x1p32f ? 0xFFFFFFFFU : whole + (limited - (float)whole >= 0.5f);
}

PXF_INLINE u64 pxf_f64_magnitude(u64 bits) {
    return bits << 1 >> 1;
}

/* With the leading 1 that a normal number has. */
PXF_INLINE u64 pxf_f64_significand(u64 bits) {
    return bits << 12 >> 12 | (u64)1 << 52;
}

PXF_INLINE int pxf_f64_exponent(u64 bits) {
    return (int)(pxf_f64_magnitude(bits) >> 52) - 1023;
}

/* To nearest even, with subnormals. */
PXF_INLINE float pxf_f64_to_f32(u64 bits) {
    const int exponent = min(pxf_f64_exponent(bits) + 127, 255), shift = 29 + min(max(1 - exponent, 0), 31);
    const u64 significand = pxf_f64_significand(bits);
    const u32 rounded = (u32)((significand + ((u64)1 << (shift - 1)) - 1 + (significand >> shift & 1)) >> shift);
    const u32 magnitude = min(((u32)max(exponent - 1, 0) << 23) + rounded, 0x7F800000U);
    const u32 sign = (u32)(bits >> 32) & PXF_SIGN_BIT;
    return pxf_from_bits(pxf_f64_magnitude(bits) > PXF_F64_INFINITY ? PXF_NAN_BITS : magnitude | sign);
}

PXF_INLINE u64 pxf_f32_to_f64(float value) {
    const u32 bits = pxf_bits(pxf_canonical(value)), magnitude = bits & ~PXF_SIGN_BIT;
    const bool subnormal = magnitude < 0x00800000U;
    const u32 normal = subnormal ? pxf_bits((float)magnitude) : magnitude;
    const u64 rebias = magnitude >= 0x7F800000U ? 2047 - 255 : 1023 - 127 - (subnormal ? 149 : 0);
    return (magnitude ? ((u64)normal << 29) + (rebias << 52) : 0) | (u64)(bits & PXF_SIGN_BIT) << 32;
}

PXF_INLINE u64 pxf_u32_to_f64(u32 value) {
    /* Without its low byte, a large number is a float exactly. */
    const int exponent = (int)(pxf_bits((float)(value >> 24 ? value & ~0xFFU : value | 1)) >> 23) - 127;
    return value ? ((u64)(exponent + 1022) << 52) + ((u64)value << (52 - exponent)) : 0;
}

PXF_INLINE u64 pxf_i32_to_f64(u32 value) {
    return pxf_u32_to_f64(value & PXF_SIGN_BIT ? 0 - value : value) | (u64)(value & PXF_SIGN_BIT) << 32;
}

/* As pxf_round_within. */
PXF_INLINE u32 pxf_f64_to_whole(u64 bits, i64 low, i64 high) {
    const int shift = 52 - min(max(pxf_f64_exponent(bits), -2), 33);
    const i64 magnitude = (i64)pxf_f64_significand(bits);
    const i64 whole = ((bits >> 63 ? -magnitude : magnitude) + ((i64)1 << (shift - 1))) >> shift;
    return pxf_f64_magnitude(bits) > PXF_F64_INFINITY ? 0 : (u32)min(max(whole, low), high);
}

/* As numbers, except that a NaN equals any other. */
PXF_INLINE bool pxf_f64_differ(u64 a, u64 b) {
    const u64 first = pxf_f64_magnitude(a), second = pxf_f64_magnitude(b);
    return a != b && (first | second) && (first <= PXF_F64_INFINITY || second <= PXF_F64_INFINITY);
}
