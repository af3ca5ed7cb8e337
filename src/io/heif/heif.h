/* libheif, as it is loaded, and what the files of this folder share. */
#ifndef PXF_IO_HEIF_HEIF_H
#define PXF_IO_HEIF_HEIF_H

#include <libheif/heif.h>

#include "io/codec_library.h"
#include "io/reader.h"

#define PXF_HEIF_FUNCTIONS(X)                           \
    X(heif_context_alloc)                               \
    X(heif_context_free)                                \
    X(heif_context_get_image_handle)                    \
    X(heif_context_get_list_of_top_level_image_IDs)     \
    X(heif_context_get_number_of_top_level_images)      \
    X(heif_context_get_primary_image_ID)                \
    X(heif_context_read_from_memory_without_copy)       \
    X(heif_context_set_max_decoding_threads)            \
    X(heif_context_set_maximum_image_size_limit)        \
    X(heif_decode_image)                                \
    X(heif_have_decoder_for_format)                     \
    X(heif_image_get_bits_per_pixel_range)              \
    X(heif_image_get_decoding_warnings)                 \
    X(heif_image_get_height)                            \
    X(heif_image_get_nclx_color_profile)                \
    X(heif_image_get_plane_readonly)                    \
    X(heif_image_get_width)                             \
    X(heif_image_handle_get_height)                     \
    X(heif_image_handle_get_ispe_height)                \
    X(heif_image_handle_get_ispe_width)                 \
    X(heif_image_handle_get_list_of_metadata_block_IDs) \
    X(heif_image_handle_get_luma_bits_per_pixel)        \
    X(heif_image_handle_get_metadata)                   \
    X(heif_image_handle_get_metadata_content_type)      \
    X(heif_image_handle_get_metadata_size)              \
    X(heif_image_handle_get_nclx_color_profile)         \
    X(heif_image_handle_get_raw_color_profile)          \
    X(heif_image_handle_get_raw_color_profile_size)     \
    X(heif_image_handle_get_width)                      \
    X(heif_image_handle_has_alpha_channel)              \
    X(heif_image_handle_is_premultiplied_alpha)         \
    X(heif_image_handle_release)                        \
    X(heif_image_has_channel)                           \
    X(heif_image_release)                               \
    X(heif_init)                                        \
    X(heif_nclx_color_profile_free)

extern struct pxf_libheif { PXF_HEIF_FUNCTIONS(PXF_DECLARED_POINTER) } pxf_libheif;

/* Fails if libheif has. */
pxf_status pxf_heif_check(struct heif_error result, pxf_error *error);

/* What libheif does not tell before it decodes. boxes.c reads it from the boxes of ISO/IEC 14496-12 and 23008-12. */
typedef struct pxf_heif_coding {
    bool hevc, av1, gray;
    bool has_alpha;    /* some image says that it is this one's */
    bool alpha_astray; /* and it is not turned and mirrored alike */
} pxf_heif_coding;

/* Of an image, or of the first that it is made from, such as a grid's first tile. */
pxf_heif_coding pxf_heif_coding_of(const pxf_bytes *file, uint32_t item);
/* Whether another image is made from it. */
bool pxf_heif_is_part(const pxf_bytes *file, uint32_t item);
bool pxf_heif_has_sequence(const pxf_bytes *file);

enum {
    PXF_HEIF_MAX_BITS = 16
};

/* One channel as libheif decodes it. planes.c makes rows of pixels from these. */
typedef struct pxf_heif_plane {
    const uint8_t *samples;
    int stride;
    uint32_t max;      /* of those samples */
    uint16_t *results; /* for each of their values; NULL where they are the result */
} pxf_heif_plane;

/* Start from {0}. */
typedef struct pxf_heif_planes {
    struct heif_image *image;
    pxf_heif_plane planes[4];
    pxf_shape shape;
    uint32_t white; /* of the result's colours */
    bool premultiplied;
} pxf_heif_planes;

/* Decodes the reader's page, which has been admitted. */
pxf_status pxf_heif_planes_decode(pxf_reader *reader, const struct heif_image_handle *handle, pxf_heif_planes *planes,
                                  pxf_error *error);
void pxf_heif_planes_row(const pxf_heif_planes *planes, int64_t y, void *row);
void pxf_heif_planes_free(pxf_heif_planes *planes);

#endif
