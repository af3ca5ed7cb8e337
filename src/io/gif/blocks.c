/* Walking the blocks of a GIF, to find its frames and its metadata. */
#include <string.h>

#include "core/interrupt.h"
#include "core/memory.h"
#include "io/gif/gif.h"

enum {
    FRAME = ',',
    EXTENSION = '!',
    TRAILER = ';',
    APPLICATION_NAME_BYTES = 11,
    MAX_METADATA_BYTES = 4 << 20
};

typedef struct block_walk {
    pxf_gif_file *file;
    GraphicsControlBlock control; /* for the next frame */
    pxf_palette palette;          /* of the last frame */
    int64_t palette_number;
} block_walk;

static const GraphicsControlBlock no_control = {.TransparentColor = NO_TRANSPARENT_COLOR};

/* Past the end it gives zeros for the length of a sub-block, so that a file may stop right after its last pixel. */
static int give_bytes(GifFileType *codec, GifByteType *bytes, int count) {
    pxf_gif_file *file = codec->UserData;
    if (pxf_source_read(file->source, bytes, (size_t)count))
        return count;
    file->ran_out = true;
    bytes[0] = 0;
    return count == 1;
}

pxf_status pxf_gif_fail(const pxf_gif_file *file, int code, pxf_error *error) {
    if (file->ran_out)
        return pxf_source_fail(file->source, error);
    if (code == D_GIF_ERR_NOT_ENOUGH_MEM)
        return pxf_fail_memory(error, "giflib");
    const char *cause = code == D_GIF_ERR_READ_FAILED ? NULL : pxf_libgif.GifErrorString(code);
    return pxf_fail(error, PXF_ERROR_FILE, "corrupt GIF: %s", cause ? cause : "a frame's header is damaged");
}

static pxf_status read_descriptor(pxf_gif_file *file, pxf_palette *palette, pxf_error *error) {
    GifFileType *codec = file->codec;
    file->ran_out = false;
    if (pxf_libgif.DGifGetImageHeader(codec) != GIF_OK || file->ran_out)
        return pxf_gif_fail(file, codec->Error, error);
    const ColorMapObject *map = codec->Image.ColorMap ? codec->Image.ColorMap : codec->SColorMap;
    if (!map)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt GIF: a frame has no palette");
    pxf_palette_reset(palette, map->ColorCount);
    for (int i = 0; i < map->ColorCount; i++)
        memcpy(palette->colours[i], (uint8_t[]){map->Colors[i].Red, map->Colors[i].Green, map->Colors[i].Blue}, 3);
    return PXF_OK;
}

pxf_status pxf_gif_enter_frame(pxf_gif_file *file, const pxf_frame *frame, pxf_palette *palette, pxf_error *error) {
    if (!pxf_source_seek(file->source, frame->at))
        return pxf_source_fail(file->source, error);
    return read_descriptor(file, palette, error);
}

/* Returns its length, which is 0 after the last and at the file's end. */
static size_t read_sub_block(pxf_source *source, uint8_t *data) {
    const int length = pxf_source_byte(source);
    return length > 0 && pxf_source_read(source, data, (size_t)length) ? (size_t)length : 0;
}

static void skip_sub_blocks(pxf_source *source) {
    while (read_sub_block(source, NULL))
        continue;
}

static pxf_status take_frame(block_walk *walk, pxf_error *error) {
    pxf_gif_file *file = walk->file;
    const int64_t at = pxf_source_place(file->source);
    pxf_palette palette;
    PXF_TRY(read_descriptor(file, &palette, error));
    skip_sub_blocks(file->source);
    walk->palette_number += memcmp(&palette, &walk->palette, sizeof palette) != 0;
    walk->palette = palette;
    const GifImageDesc *image = &file->codec->Image;
    /* Browsers take 4, which some programs write, for 3. */
    const int disposal = walk->control.DisposalMode;
    const bool restores = disposal == DISPOSE_PREVIOUS || disposal == DISPOSE_PREVIOUS + 1;
    const pxf_frame frame = {.area = {image->Left, image->Top, image->Width, image->Height},
                             .disposal = restores                         ? PXF_DISPOSE_RESTORE
                                         : disposal == DISPOSE_BACKGROUND ? PXF_DISPOSE_CLEAR
                                                                          : PXF_DISPOSE_KEEP,
                             .blends = true,
                             .has_alpha = walk->control.TransparentColor != NO_TRANSPARENT_COLOR,
                             .palette = walk->palette_number,
                             .clear_index = walk->control.TransparentColor,
                             .at = at};
    walk->control = no_control;
    /* Browsers also grow the canvas to hold the first frame. */
    pxf_animation *animation = &file->animation;
    if (!animation->count) {
        animation->width = pxf_max(file->codec->SWidth, image->Left + image->Width);
        animation->height = pxf_max(file->codec->SHeight, image->Top + image->Height);
    }
    return pxf_animation_add(animation, &frame, error);
}

/* Keeps the first of each kind. XMP is not in sub-blocks: what stands in place of their lengths is part of its text. */
static void gather(pxf_gif_file *file, pxf_bytes *kept) {
    const bool is_first = !kept->size;
    uint8_t data[UINT8_MAX];
    const bool xmp = kept == &file->xmp;
    for (size_t length; (length = read_sub_block(file->source, data));)
        if (is_first && kept->size <= MAX_METADATA_BYTES) {
            pxf_bytes_append(kept, (uint8_t[]){(uint8_t)length}, xmp);
            pxf_bytes_append(kept, data, length);
        }
    /* A trailer of 1, 255, 254 and so on leads any reader of sub-blocks to the end. */
    const uint8_t *trailer = xmp && is_first && kept->size ? memmem(kept->data, kept->size, "\1\xFF\xFE", 3) : NULL;
    kept->size = kept->size > MAX_METADATA_BYTES ? 0 : trailer ? (size_t)(trailer - kept->data) : kept->size;
}

static pxf_status take_extension(block_walk *walk, pxf_error *error) {
    pxf_gif_file *file = walk->file;
    const int label = pxf_source_byte(file->source);
    if (label == COMMENT_EXT_FUNC_CODE) {
        gather(file, &file->comment);
        return PXF_OK;
    }
    uint8_t data[UINT8_MAX];
    const size_t length = read_sub_block(file->source, data);
    const bool application = label == APPLICATION_EXT_FUNC_CODE && length == APPLICATION_NAME_BYTES;
    if (application && memcmp(data, "ICCRGBG1012", length) == 0)
        gather(file, &file->icc);
    else if (application && memcmp(data, "XMP DataXMP", length) == 0)
        gather(file, &file->xmp);
    else if (length)
        skip_sub_blocks(file->source);
    if (label == PLAINTEXT_EXT_FUNC_CODE)
        walk->control = no_control;
    if (label != GRAPHICS_EXT_FUNC_CODE)
        return PXF_OK;
    /* A control block announces a frame, so the file may not end here. */
    if (!pxf_source_peek(file->source, 1))
        return pxf_source_fail(file->source, error);
    if (pxf_libgif.DGifExtensionToGCB(length, data, &walk->control) != GIF_OK)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt GIF: a frame's control block has the wrong length");
    return PXF_OK;
}

/* Stray bytes between blocks are passed over, as is a missing trailer. */
static pxf_status walk_blocks(block_walk *walk, pxf_error *error) {
    pxf_source *source = walk->file->source;
    bool astray = false;
    for (int kind; (kind = pxf_source_byte(source)) >= 0;) {
        if (kind == TRAILER && astray && pxf_source_peek(source, 1))
            return pxf_fail(error, PXF_ERROR_FILE, "corrupt GIF: it has a block of no known kind");
        if (kind == TRAILER)
            break;
        if (kind == FRAME)
            PXF_TRY(take_frame(walk, error));
        else if (kind == EXTENSION)
            PXF_TRY(take_extension(walk, error));
        else
            astray |= kind != 0;
        PXF_TRY(pxf_check_interrupt(error));
    }
    return source->failure ? pxf_source_fail(source, error) : PXF_OK;
}

pxf_status pxf_gif_walk(pxf_reader *reader, pxf_gif_file *file, pxf_error *error) {
    file->source = &reader->source;
    int code = 0;
    file->codec = pxf_libgif.DGifOpen(file, give_bytes, &code);
    /* Nothing in the header can be wrong. */
    if (!file->codec)
        return pxf_gif_fail(file, D_GIF_ERR_NOT_ENOUGH_MEM, error);
    block_walk walk = {.file = file, .control = no_control};
    pxf_error damage;
    if (walk_blocks(&walk, &damage) != PXF_OK)
        PXF_TRY(file->animation.count ? pxf_reader_tolerate(reader, &damage, error) : pxf_error_copy(error, &damage));
    if (file->icc.failed || file->xmp.failed || file->comment.failed)
        return pxf_fail_memory(error, "the metadata");
    return file->animation.count ? PXF_OK
                                 : pxf_fail(error, PXF_ERROR_FILE, "the file is truncated or corrupt: it has no frame");
}
