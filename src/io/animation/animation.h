/* The frames of a GIF or an animated PNG. Each page is the canvas as a browser shows it once a frame has been drawn. */
#ifndef PXF_IO_ANIMATION_ANIMATION_H
#define PXF_IO_ANIMATION_ANIMATION_H

#include "io/palette/palette.h"

enum {
    /* Each page takes the file's metadata anew. Beyond so many bytes in all, it is passed over. */
    PXF_FRAMES_METADATA_BYTES = 1 << 30
};

typedef struct pxf_frame_area {
    int64_t left, top, width, height;
} pxf_frame_area;

/* What becomes of a frame's area before the next is drawn. The numbers are those of PNG. */
typedef enum pxf_disposal {
    PXF_DISPOSE_KEEP,
    PXF_DISPOSE_CLEAR,
    PXF_DISPOSE_RESTORE
} pxf_disposal;

typedef struct pxf_frame {
    pxf_frame_area area; /* what lies beyond the canvas is not shown */
    pxf_disposal disposal;
    bool blends;         /* it is drawn over what is there, and does not replace that */
    bool has_alpha;      /* some of its pixels may be transparent */
    int64_t palette;     /* a number that frames with the same palette share, from 0 */
    int32_t clear_index; /* GIF's transparent index, or -1 */
    int64_t at, end;     /* where its data is in the file */

    /* pxf_animation_add sets these. */
    int64_t start;       /* the first frame that must be drawn for this one's page */
    bool opaque;         /* that page has no transparent pixel */
    bool mixes_palettes; /* that page shows frames whose palettes differ */
} pxf_frame;

/* What lies beneath the next frame. */
typedef struct pxf_backdrop {
    int64_t start;        /* the first frame that it depends on; that next frame if it is empty */
    pxf_frame_area holes; /* around every pixel that may be transparent */
    int64_t palette;      /* of all that it shows, or -1 if they differ */
} pxf_backdrop;

/* Start from {0}, and set the sides before adding frames. */
typedef struct pxf_animation {
    int64_t width, height;
    pxf_bytes frames;
    int64_t count;
    bool has_holes; /* some page is not known to be opaque */
    bool restores;  /* some frame has PXF_DISPOSE_RESTORE */
    pxf_backdrop backdrop;

    pxf_shape canvas_shape; /* it always has alpha, as the last channel */
    bool indexed;           /* its other channel is an index into a palette */
    void *canvas, *saved;
    int64_t drawn; /* the canvas shows the page of frame `drawn - 1`; 0 if it shows no page */
} pxf_animation;

/* Decodes a frame, and hands each of its rows to pxf_animation_paint. */
typedef pxf_status (*pxf_frame_decoder)(pxf_reader *reader, const pxf_frame *frame, pxf_error *error);

static inline pxf_frame *pxf_animation_frame(const pxf_animation *animation, int64_t number) {
    return (pxf_frame *)animation->frames.data + number;
}

pxf_status pxf_animation_add(pxf_animation *animation, const pxf_frame *frame, pxf_error *error);
/* Admits the reader's page, with the channels of `shape`, and alpha besides if any page needs it. With a `palette` it
 * has that one's indices instead. */
pxf_status pxf_animation_open_page(pxf_animation *animation, pxf_reader *reader, pxf_shape shape,
                                   const pxf_palette *palette, double least_bytes, pxf_error *error);
/* Gives a row of that page. The first draws the frames that it needs: one, if pages are read in order. */
pxf_status pxf_animation_read_row(pxf_animation *animation, pxf_reader *reader, pxf_frame_decoder decode, int64_t y,
                                  void *row, pxf_error *error);
/* Draws row `y` of a frame. Its pixels have the channels of the canvas. */
pxf_status pxf_animation_paint(const pxf_animation *animation, const pxf_frame *frame, int64_t y, const void *row,
                               pxf_error *error);
void pxf_animation_free(pxf_animation *animation);

#endif
