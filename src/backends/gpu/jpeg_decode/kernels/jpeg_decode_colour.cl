/* A thread block upsamples and converts a tile of the stored picture into shared memory, and writes it upright. */

enum {
    TILE_PITCH = PXF_JPEG_TILE + 1, /* so that a column lies in all banks */
    BOTH = 0x10001                  /* Cb and Cr travel as the low and high half of a word */
};

/* The sample at (x, y) is at this offset plus x. A row beyond the box is the nearest within it. */
PXF_INLINE int plane_row(GLOBAL const pxf_jpeg_plane *plane, int y) {
    const int row = min(max(y, plane->box.top), plane->box.bottom) - (plane->box.top & ~7);
    return row * 8 * plane->blocks_across - (plane->box.left & ~7);
}

PXF_INLINE void read_eight(GLOBAL const u8 *at, u32 *samples) {
    const uint2 pair = *(GLOBAL const uint2 *)at;
    const u32 words[2] = {pair.x, pair.y};
    UNROLL
    for (int i = 0; i < 8; i++)
        samples[i] = unpack_sample(words, i, 1);
}

/* The chroma of eight pixels from (x, y) on, as libjpeg's fancy upsampling gives it: the nearer sample weighs 3 and the
 * farther 1 in each direction, and the rounding alternates. */
PXF_INLINE void upsample_chroma(GLOBAL const u8 *source, job_pointer job, int x, int y, u32 *chroma) {
    GLOBAL const pxf_jpeg_plane *plane = job->planes + 1;
    GLOBAL const u8 *blue = READ_AT(u8, plane->at), *red = READ_AT(u8, job->planes[2].at);
    const int across = job->luma_across, row = y >> job->luma_down / 2;
    const int nearer = plane_row(plane, row), farther = plane_row(plane, row + job->smooths_down * (y % 2 * 2 - 1));
    if (across == 1) {
        u32 samples[4][8];
        read_eight(blue + (nearer + x), samples[0]);
        read_eight(red + (nearer + x), samples[1]);
        read_eight(blue + (farther + x), samples[2]);
        read_eight(red + (farther + x), samples[3]);
        UNROLL
        for (int i = 0; i < 8; i++) {
            const u32 sum = 3 * (samples[0][i] | samples[1][i] << 16) + (samples[2][i] | samples[3][i] << 16);
            chroma[i] = (sum + (1 + y % 2) * BOTH) >> 2;
        }
        return;
    }
    u32 columns[6];
    UNROLL
    for (int i = 0; i < 6; i++) {
        const int at = min(max((x >> across / 2) + i - 1, plane->box.left), plane->box.right);
        columns[i] =
            3 * (blue[nearer + at] | (u32)red[nearer + at] << 16) + (blue[farther + at] | (u32)red[farther + at] << 16);
    }
    const u32 even_bias = (job->smooths_down ? 8 : 4) * BOTH, odd_bias = (job->smooths_down ? 7 : 8) * BOTH;
    const bool smooths = job->smooths_across;
    UNROLL
    for (int i = 0; i < 8; i++) {
        const u32 own = across == 2 ? columns[1 + i / 2] : columns[1 + i / 4];
        chroma[i] = (3 * own + (smooths ? columns[i / 2 + i % 2 * 2] : own) + (i % 2 ? odd_bias : even_bias)) >> 4;
    }
}

/* Red is the low byte. The factors are JFIF's, in 16 bits. */
PXF_INLINE u32 to_rgb(u32 luma, u32 chroma) {
    const int blue = (int)(chroma & 255) - 128, red = (int)(chroma >> 16 & 255) - 128;
    const int start = (int)(luma << 16) + 32768;
    const int sums[3] = {start + 91881 * red, start - 22554 * blue - 46802 * red, start + 116130 * blue};
    u32 held[3];
    UNROLL
    for (int c = 0; c < 3; c++)
        held[c] = min(max(sums[c], 0), 0xFFFFFF);
    return permute(permute(held[0], held[1], 0x62), held[2], 0x7610);
}

PXF_INLINE void convert_eight(GLOBAL const u8 *source, job_pointer job, int x, int y, LOCAL u32 *to) {
    u32 pixels[8];
    read_eight(READ_AT(u8, job->planes[0].at) + (plane_row(job->planes, y) + x), pixels);
    if (job->components == 3) {
        u32 chroma[8];
        upsample_chroma(source, job, x, y, chroma);
        UNROLL
        for (int i = 0; i < 8; i++)
            pixels[i] = to_rgb(pixels[i], chroma[i]);
    }
    UNROLL
    for (int i = 0; i < 8; i++)
        to[i] = pixels[i];
}

/* Writes one group of four pixels of a row, whose pixels lie `step` apart in the tile. Groups start at aligned words,
 * so the first and the last may be partial. */
PXF_INLINE void write_group(LOCAL const u32 *from, int step, int length, int group, int channels, GLOBAL u8 *row) {
    const int skew = (int)(size_t)row & 3, first = 4 * group - ((channels == 3 ? -skew : skew) & 3);
    u32 pixels[4];
    UNROLL
    for (int i = 0; i < 4; i++) {
        const int at = min(max(first + i, 0), length - 1) * step;
        pixels[i] = from[at];
    }
    const int offset = first * channels;
    if (first < 0 || first + 4 > length) {
        UNROLL
        for (int i = 0; i < 4; i++)
            for (int c = 0; c < channels && first + i >= 0 && first + i < length; c++)
                row[offset + i * channels + c] = (u8)(pixels[i] >> 8 * c);
    } else if (channels == 3) {
        const u32 words[3] = {permute(pixels[0], pixels[1], 0x4210), permute(pixels[1], pixels[2], 0x5421),
                              permute(pixels[2], pixels[3], 0x6542)};
        write_words_global(row + offset, words, 3);
    } else {
        *(GLOBAL u32 *)(row + offset) = pack_word(pixels, 0, 1);
    }
}

/* One direction of the stored picture, as the upright one runs through the part of a tile that is wanted. */
typedef struct direction {
    int start, step; /* in the tile */
    int length;
    int place, whole; /* of the start in the image; the image's size */
} direction;

PXF_INLINE direction direction_of(int origin, int wanted_first, int wanted_last, int step, bool mirrored) {
    const int first = max(origin, wanted_first), last = min(origin + PXF_JPEG_TILE - 1, wanted_last);
    const direction found = {((mirrored ? last : first) - origin) * step, mirrored ? -step : step, last - first + 1,
                             mirrored ? wanted_last - last : first - wanted_first, wanted_last - wanted_first + 1};
    return found;
}

KERNEL void pxf_kernel(KERNEL_PARAMETERS) {
    SHARED u32 tile[PXF_JPEG_TILE * TILE_PITCH];
    job_pointer job = find_job(source, (int)arguments.batch, PXF_JPEG_COLOUR);
    const pxf_jpeg_box box = job->planes[0].box;
    const int number = (int)(BLOCK - job->first_group[PXF_JPEG_COLOUR]);
    const int left = (box.left & ~7) + number % job->tiles_across * PXF_JPEG_TILE;
    const int top = box.top + number / job->tiles_across * PXF_JPEG_TILE;
    for (int i = THREAD; i < PXF_JPEG_TILE * PXF_JPEG_TILE / 8; i += THREADS) {
        const int x = i % (PXF_JPEG_TILE / 8) * 8, y = i / (PXF_JPEG_TILE / 8), at = y * TILE_PITCH + x;
        if (left + x <= box.right && top + y <= box.bottom)
            convert_eight(source, job, left + x, top + y, tile + at);
    }
    BARRIER();

    direction across = direction_of(left, box.left, box.right, 1, job->mirrors_columns);
    direction down = direction_of(top, box.top, box.bottom, TILE_PITCH, job->mirrors_rows);
    if (job->transposes) {
        const direction columns = across;
        across = down;
        down = columns;
    }
    const int groups = PXF_JPEG_TILE / 4 + 1, channels = job->components;
    GLOBAL u8 *image = target + job->image_at;
    for (int i = THREAD; i < down.length * groups; i += THREADS) {
        const int y = i / groups, from = across.start + down.start + y * down.step;
        const int to = ((down.place + y) * across.whole + across.place) * channels;
        if (channels == 3)
            write_group(tile + from, across.step, across.length, i % groups, 3, image + to);
        else
            write_group(tile + from, across.step, across.length, i % groups, 1, image + to);
    }
}
