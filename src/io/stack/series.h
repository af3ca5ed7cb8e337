/* What the readers and writers of stack descriptions share. */
#ifndef PXF_IO_STACK_SERIES_H
#define PXF_IO_STACK_SERIES_H

#include "io/writer.h"
#include "io/xml.h"

typedef struct pxf_axes {
    pxf_axis pages[PXF_MAX_PAGE_AXES]; /* the slowest first; some may have a length of 1 */
    int32_t count;
    pxf_axis y, x; /* only their spacing and unit count */
} pxf_axes;

/* One stack, as a description has it. An OME file may have several. */
typedef struct pxf_series {
    pxf_axes axes;
    pxf_axes held;            /* the axes of just those planes that are in this file */
    int32_t significant_bits; /* or 0 */
    const pxf_xml *image;     /* OME's element, or NULL */
    const pxf_xml **channels; /* and that of each position on the axis C, or NULL */
} pxf_series;

/* What a page is of its file's series. */
typedef struct pxf_plane {
    int64_t series, index;  /* planes are counted in the order of the series' axes */
    int64_t directory;      /* its number in the file's chain */
    const pxf_xml *element; /* OME's, or NULL */
} pxf_plane;

/* A run of pages that are planes of one series, and the axes that they have by themselves. */
typedef struct pxf_grid {
    const pxf_series *series; /* or NULL */
    int64_t first_page, pages;
    pxf_axes axes;
    /* For each position on each axis, that on the series' own. NULL if the pages form no grid, and have one axis I. */
    const int64_t *places[PXF_MAX_PAGE_AXES];
    bool picked; /* the writer's `picked` says which planes they are */
    bool whole;  /* they are all of them */
    bool given;  /* Y and X are already those of the picture that is written */
    /* Where a stage has resized Z: how many of the slices that were picked make one of its own. Otherwise 0. */
    double slice_scale;
} pxf_grid;

/* A run of written pages that are alike, within one grid: an image of OME, or the whole of an ImageJ file. */
typedef struct pxf_part {
    const pxf_grid *grid;
    int64_t first_page, pages;
    pxf_shape shape;
    pxf_axis y, x;
    pxf_affine map;   /* to the origin's page as it is stored; all 0 if there is none */
    bool same_field;  /* it shows the same area the same way round, at any size */
    bool same_pixels; /* and at the same size */
    bool same_levels; /* a stored value means what it did */
    bool bilevel;
    double white;
} pxf_part;

/* So many cleared items, which last until the stack is freed. NULL, and `failed` is set, if memory ran out. */
void *pxf_stack_allocate(pxf_stack *stack, int64_t count, size_t size);
/* Copies a text into another character set, with a zero byte after it. It is empty if it is not of the set `from`. */
const char *pxf_stack_recode(pxf_stack *stack, const char *from, const char *to, const void *text, size_t *bytes);
pxf_status pxf_stack_check(const pxf_stack *stack, pxf_error *error);
/* Gives a reader's stack one series, and returns it or NULL. */
pxf_series *pxf_stack_make_series(pxf_stack *stack, pxf_stack_style style);
/* Once the pages are known. A lone series that does not have so many planes keeps only its Y and X. */
void pxf_stack_settle(pxf_stack *stack, int64_t pages);
/* After that, gives the reader's stack the axes that its options name. */
pxf_status pxf_stack_name_axes(pxf_reader *reader, pxf_error *error);
pxf_plane pxf_stack_plane(const pxf_stack *stack, int64_t page);
/* The origin's page that a page of a grid that was `picked` is written from. */
int64_t pxf_stack_source_page(const pxf_writer *writer, int64_t page);
/* A number that is the whole text, which may be NULL. */
double pxf_stack_number(const char *text, double otherwise);

/* Where the axis of that name is, or -1. */
int32_t pxf_axes_find(const pxf_axes *axes, char name);
/* That axis, or else one of length 1. */
pxf_axis pxf_axes_get(const pxf_axes *axes, char name);
/* The product of the lengths of the axes with those names. */
int64_t pxf_axes_pages(const pxf_axes *axes, const char *names);
/* The pages from one position on the axis of that name to the next. */
int64_t pxf_axes_stride(const pxf_axes *axes, char name);
/* Whether the axes that are longer than 1 have the same names and lengths. */
bool pxf_axes_alike(const pxf_axes *a, const pxf_axes *b);
/* Leaves one axis I, besides Y and X. */
void pxf_axes_flatten(pxf_axes *axes, int64_t pages);

/* Splits pages of the file that `from` describes into grids, which are the stack's memory. `pages` is NULL for those
 * from 0 on. A grid of no pages follows the last. Returns NULL if memory ran out. */
pxf_grid *pxf_grids_find(pxf_stack *stack, const pxf_stack *from, const int64_t *pages, int64_t count);
/* Puts the axes in the order of `names`, with the others last, and returns the old page for each new one, or NULL. */
const int64_t *pxf_grid_reorder(pxf_stack *stack, pxf_grid *grid, const char *names);
/* The series' own channel for one of the grid's, or -1 if that is not known. */
int64_t pxf_grid_channel(const pxf_grid *grid, int64_t channel);
/* By how much an axis moves along the series' own at each position, or 0 if that varies. */
int64_t pxf_grid_step(const pxf_grid *grid, int32_t axis);

/* The symbol for any of a unit's spellings, such as "µm" for "micron". NULL for no unit, or for pixels. */
const char *pxf_unit_symbol(const char *spelling);
/* The axis in that unit, if both are lengths; otherwise as it is. */
pxf_axis pxf_axis_in(pxf_axis axis, const char *symbol);
/* Replaces the resolution by the one that follows from the spacing, if that is known. */
void pxf_resolution_from_spacing(const pxf_axis *y, const pxf_axis *x, pxf_resolution *resolution);
/* Sets a TIFF's resolution to pixels in the axes' units. False, with no change, if fractions cannot hold them. */
bool pxf_tag_spacing(const pxf_axis *y, const pxf_axis *x, pxf_tags *tags);

/* Whether a setting of that name holds a person's name, a serial number, a path or a position on the ground. */
bool pxf_stack_name_is_private(const char *name, size_t length);
/* Whether a text's first line is such a name with its value. `*length` is the line's, with its end. */
bool pxf_stack_line_is_private(const char *line, size_t *length);
/* These two say which parts of an OME description are private. */
bool pxf_ome_element_is_private(const pxf_xml *element);
bool pxf_ome_attribute_is_private(const pxf_xml *element, const char *name);

#endif
