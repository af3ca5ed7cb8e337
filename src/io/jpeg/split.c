/* Both codecs are in libjpeg's buffered-image mode, in which coefficients pass through "virtual arrays" of the whole
 * picture. Here those arrays are windows on a relay's ring. A step is one of libjpeg's iMCU rows. */
#include "io/jpeg/split.h"

#include <stdlib.h>
#include <string.h>

#include <jerror.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/stream/relay.h"

enum {
    PIECE_BYTES = 256 << 10,
    LEAST_PIECES = 4,
    MAX_HEADER_BYTES = 1 << 20
};

/* libjpeg leaves this type to its memory manager. There is one for each component. */
struct jvirt_barray_control {
    JDIMENSION width, height; /* of a step, in blocks */
    size_t first_block;       /* within the step */
    JBLOCKROW rows[MAX_SAMP_FACTOR];
};

/* A codec's `client_data`. */
typedef struct stage {
    pxf_jpeg_split *split;
    struct jvirt_barray_control arrays[MAX_COMPONENTS];
    int array_count;
    void *piece;
} stage;

struct pxf_jpeg_split {
    j_decompress_ptr scanner;
    struct jpeg_decompress_struct painter;
    pxf_jpeg_errors errors; /* the painter's */
    stage scanning, painting;
    size_t step_blocks;
    int64_t steps, piece_steps;
    pxf_relay *relay;
    uint8_t header[];
};

static size_t step_blocks_of(j_decompress_ptr codec) {
    size_t blocks = 0;
    for (const jpeg_component_info *c = codec->comp_info; c < codec->comp_info + codec->num_components; c++)
        blocks += (size_t)(pxf_round_up(c->width_in_blocks, c->h_samp_factor) * c->v_samp_factor);
    return blocks;
}

static int64_t piece_steps_of(j_decompress_ptr codec) {
    return pxf_divide_up(PIECE_BYTES, pxf_max((int64_t)(step_blocks_of(codec) * sizeof(JBLOCK)), 1));
}

/* A lossless file, which libjpeg-turbo 3 reads, has single samples in their place. */
static bool has_blocks(j_decompress_ptr codec) {
    return codec->total_iMCU_rows == pxf_divide_up(codec->image_height, (int64_t)DCTSIZE * codec->max_v_samp_factor);
}

size_t pxf_jpeg_split_bytes(j_decompress_ptr codec, const pxf_source *source) {
    /* A thread that waits for a pipe could not be stopped. */
    if (source->unread < 0 || pxf_source_place(source) > MAX_HEADER_BYTES || jpeg_has_multiple_scans(codec) ||
        !has_blocks(codec) || codec->total_iMCU_rows < LEAST_PIECES * piece_steps_of(codec))
        return 0;
    return (size_t)(PXF_RELAY_PIECES * piece_steps_of(codec)) * step_blocks_of(codec) * sizeof(JBLOCK) +
           (size_t)pxf_source_place(source);
}

static jvirt_barray_ptr request_array(j_common_ptr codec, int pool, boolean cleared, JDIMENSION width,
                                      JDIMENSION height, JDIMENSION step_height) {
    (void)pool;
    (void)cleared;
    stage *own = codec->client_data;
    size_t first_block = 0;
    for (int i = 0; i < own->array_count; i++)
        first_block += (size_t)own->arrays[i].width * own->arrays[i].height;
    if (own->array_count == MAX_COMPONENTS || step_height > MAX_SAMP_FACTOR ||
        height != own->split->steps * step_height ||
        first_block + (size_t)width * step_height > own->split->step_blocks)
        ERREXIT(codec, JERR_BAD_VIRTUAL_ACCESS);
    own->arrays[own->array_count] = (struct jvirt_barray_control){width, step_height, first_block, {0}};
    return &own->arrays[own->array_count++];
}

/* The scanner writes, to the piece that it is filling, and only the coefficients that are not 0. */
static JBLOCKARRAY access_array(j_common_ptr codec, jvirt_barray_ptr array, JDIMENSION first_row, JDIMENSION count,
                                boolean writes) {
    (void)count;
    stage *own = codec->client_data;
    pxf_jpeg_split *split = own->split;
    const int64_t step = first_row / array->height;
    if (!writes && pxf_relay_take(split->relay, step / split->piece_steps, &own->piece, &split->errors.failure))
        longjmp(split->errors.escape, 1);
    JBLOCKROW blocks = (JBLOCKROW)own->piece + step % split->piece_steps * split->step_blocks + array->first_block;
    if (writes)
        memset(blocks, 0, sizeof *blocks * array->width * array->height);
    for (size_t row = 0; row < array->height; row++)
        array->rows[row] = blocks + row * array->width;
    return array->rows;
}

static void start_stage(j_decompress_ptr codec, stage *own) {
    codec->client_data = own;
    codec->mem->request_virt_barray = request_array;
    codec->mem->access_virt_barray = access_array;
    codec->buffered_image = TRUE;
    jpeg_start_decompress(codec);
}

static pxf_status scan_piece(void *context, int64_t index, void *piece, pxf_error *error) {
    pxf_jpeg_split *split = context;
    PXF_JPEG_CATCH((pxf_jpeg_errors *)split->scanner->err, error);
    if (!index)
        start_stage(split->scanner, &split->scanning);
    split->scanning.piece = piece;
    while (split->scanner->input_iMCU_row < pxf_min((index + 1) * split->piece_steps, split->steps))
        jpeg_consume_input(split->scanner);
    return PXF_OK;
}

static pxf_status start_painter(pxf_jpeg_split *split, size_t header_bytes) {
    split->painter.err = pxf_jpeg_errors_init(&split->errors);
    PXF_JPEG_CATCH(&split->errors, NULL);
    struct jpeg_decompress_struct *painter = &split->painter, *scanner = split->scanner;
    jpeg_create_decompress(painter);
    jpeg_mem_src(painter, split->header, header_bytes);
    jpeg_read_header(painter, TRUE);
    /* The file may have changed since the scanner read the same. */
    if (painter->image_width != scanner->image_width || painter->image_height != scanner->image_height ||
        painter->out_color_space != scanner->out_color_space || jpeg_has_multiple_scans(painter))
        return PXF_ERROR_FILE;
    start_stage(painter, &split->painting);
    jpeg_start_output(painter, 1);
    /* It takes the scan to have been read, and so never asks for more of the file. */
    painter->input_iMCU_row = painter->total_iMCU_rows;
    return PXF_OK;
}

pxf_jpeg_split *pxf_jpeg_split_start(j_decompress_ptr codec, const pxf_source *source) {
    const int64_t header_bytes = pxf_source_place(source);
    pxf_jpeg_split *split = calloc(1, sizeof *split + (size_t)header_bytes);
    if (!split)
        return NULL;
    split->scanner = codec;
    split->scanning.split = split->painting.split = split;
    split->step_blocks = step_blocks_of(codec);
    split->steps = codec->total_iMCU_rows;
    split->piece_steps = piece_steps_of(codec);
    if (pxf_source_read_shared(source, 0, split->header, (size_t)header_bytes) == header_bytes &&
        start_painter(split, (size_t)header_bytes) == PXF_OK)
        split->relay =
            pxf_relay_start(pxf_divide_up(split->steps, split->piece_steps),
                            (size_t)split->piece_steps * split->step_blocks * sizeof(JBLOCK), scan_piece, split);
    if (split->relay)
        return split;
    pxf_jpeg_split_close(split);
    return NULL;
}

pxf_status pxf_jpeg_split_read_row(pxf_jpeg_split *split, JSAMPROW row, pxf_error *error) {
    PXF_JPEG_CATCH(&split->errors, error);
    jpeg_read_scanlines(&split->painter, &row, 1);
    return PXF_OK;
}

void pxf_jpeg_split_close(pxf_jpeg_split *split) {
    if (!split)
        return;
    pxf_relay_stop(split->relay);
    jpeg_destroy_decompress(&split->painter);
    free(split);
}
