/* Making pages of a TIFF's directories, as its description says. */
#include <inttypes.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"
#include "io/stack/descriptions.h"
#include "io/tiff/decoder.h"

enum {
    TAG_METAMORPH_PLANES = 33629, /* it has a value for each */
    TAG_ZEISS_LSM = 34412,
    TAG_HAMAMATSU_NDPI = 65420
};

typedef struct listing {
    pxf_reader *reader;
    const pxf_tag_file *file;
    pxf_tags first; /* of the first directory */
    pxf_chain chain;
    pxf_bytes *places;
    bool measurement;
} listing;

static bool is_description(int32_t name) {
    return name == PXF_TAG_DESCRIPTION;
}

static bool tells_arrangement(int32_t name) {
    return is_description(name) || name == TIFFTAG_SOFTWARE || name == TAG_METAMORPH_PLANES || name == TAG_ZEISS_LSM ||
           name == TAG_HAMAMATSU_NDPI;
}

static bool is_for_imagej(int32_t name) {
    return name == PXF_TAG_X_RESOLUTION || name == PXF_TAG_Y_RESOLUTION || name == PXF_TAG_RESOLUTION_UNIT ||
           name == PXF_TAG_COLOUR_MAP || name == PXF_TAG_IMAGEJ_SIZES || name == PXF_TAG_IMAGEJ_BLOCKS;
}

static const char *text_of(const pxf_tags *tags, int32_t name) {
    const pxf_tag *tag = pxf_tags_find(tags, name);
    return tag && pxf_tag_type_size(tag->type) == 1 ? tag->values : "";
}

static int64_t count_places(const listing *list) {
    return (int64_t)(list->places->size / sizeof(pxf_tiff_place));
}

static pxf_status add_pages(listing *list, int64_t directory, int64_t count, uint64_t plane_bytes, pxf_error *error) {
    if (count_places(list) + count > PXF_MAX_TIFF_PAGES)
        return pxf_fail(error, PXF_ERROR_FILE, "the TIFF has more than %d pages", PXF_MAX_TIFF_PAGES);
    for (int64_t i = 0; i < count; i++) {
        const pxf_tiff_place place = {list->chain.list[directory].offset, (uint64_t)i * plane_bytes, list->measurement};
        pxf_bytes_append(list->places, &place, sizeof place);
    }
    return pxf_bytes_check(list->places, "the list of pages", error);
}

static pxf_status list_directories(listing *list, pxf_error *error) {
    for (int64_t i = 0; i < list->chain.count; i++)
        PXF_TRY(add_pages(list, i, list->chain.list[i].is_page, 0, error));
    return PXF_OK;
}

/* For a directory that stands for `claimed` planes. */
static pxf_status list_run(listing *list, int64_t directory, const pxf_plane_run *run, int64_t claimed,
                           pxf_error *error) {
    if (run->planes < claimed)
        pxf_error_set(&list->chain.damage, PXF_ERROR_FILE,
                      "the file is truncated: it holds %" PRId64 " of the %" PRId64 " planes that it describes",
                      run->planes, claimed);
    return add_pages(list, directory, pxf_min(run->planes, claimed), run->plane_bytes, error);
}

/* ImageJ goes by the first directory alone, and writes no others beyond 4 GiB. But programs that take pages out of a
 * stack leave its description, which then claims planes that the file has no room for. */
static pxf_status list_imagej(listing *list, pxf_error *error) {
    pxf_chain *chain = &list->chain;
    pxf_tags_read(list->file, chain->list->offset, is_for_imagej, &list->first, NULL);
    const int64_t claimed = pxf_imagej_read(&list->reader->stack, &list->first, list->file->coding.big_endian, chain);
    pxf_plane_run run = {.planes = 1};
    if (chain->pages < claimed)
        PXF_TRY(pxf_chain_measure_run(list->file, chain, 0, &run, error));
    if (chain->pages == claimed || (chain->pages < claimed && run.planes >= claimed))
        chain->damage.status = PXF_OK;
    if (chain->pages < claimed && (run.planes >= claimed || (run.cut_short && chain->pages == 1)))
        return list_run(list, 0, &run, claimed, error);
    return list_directories(list, error);
}

static pxf_status list_ome(listing *list, pxf_error *error) {
    pxf_stack *stack = &list->reader->stack;
    int64_t pages = 0;
    bool complete = false;
    PXF_TRY(pxf_ome_read(stack, text_of(&list->first, PXF_TAG_DESCRIPTION), list->reader->name, &list->chain, &pages,
                         &complete, error));
    if (complete)
        list->chain.damage.status = PXF_OK;
    if (!stack->planes)
        return list_directories(list, error);
    for (int64_t page = 0; page < pages; page++)
        PXF_TRY(add_pages(list, stack->planes[page].directory, 1, 0, error));
    return PXF_OK;
}

/* Each array's first directory describes it. Only a file of one array has axes. */
static pxf_status list_shaped(listing *list, pxf_error *error) {
    pxf_series *series = pxf_stack_make_series(&list->reader->stack, PXF_STACK_SHAPED);
    if (!series)
        return pxf_stack_check(&list->reader->stack, error);
    double allowance = 2 * (double)list->file->size; /* directories may share one long description */
    for (int64_t i = 0; i < list->chain.count; i++) {
        const pxf_directory *directory = &list->chain.list[i];
        pxf_tags tags = {0};
        if (directory->is_page && allowance > 0)
            pxf_tags_read(list->file, directory->offset, is_description, &tags, NULL);
        allowance -= tags.count ? (double)pxf_tag_bytes(tags.list) : 0;
        pxf_axes later;
        bool truncated;
        const int64_t claimed =
            pxf_shaped_read(text_of(&tags, PXF_TAG_DESCRIPTION), directory, i ? &later : &series->axes, &truncated);
        list->places->failed |= tags.failed;
        pxf_tags_free(&tags);
        pxf_plane_run run = {.planes = 1};
        if (truncated && claimed > 1)
            PXF_TRY(pxf_chain_measure_run(list->file, &list->chain, i, &run, error));
        const bool is_run = claimed > 1 && (run.planes >= claimed || run.cut_short);
        PXF_TRY(is_run ? list_run(list, i, &run, claimed, error) : add_pages(list, i, directory->is_page, 0, error));
    }
    return PXF_OK;
}

static pxf_status list_metamorph(listing *list, int64_t claimed, pxf_error *error) {
    pxf_plane_run run;
    PXF_TRY(pxf_chain_measure_run(list->file, &list->chain, 0, &run, error));
    if (!run.plane_bytes)
        return pxf_fail(error, PXF_ERROR_FILE,
                        "a MetaMorph stack (STK) can be read only if it is uncompressed and whole; convert it with "
                        "Bio-Formats");
    return list_run(list, 0, &run, claimed, error);
}

/* Beside the scan itself they hold its smaller levels, a thumbnail and photographs of the slide, often as pages. */
static bool is_slide(const pxf_tags *first) {
    return strncmp(text_of(first, PXF_TAG_DESCRIPTION), "Aperio ", strlen("Aperio ")) == 0 ||
           strncmp(text_of(first, TIFFTAG_SOFTWARE), "PerkinElmer-QPI", strlen("PerkinElmer-QPI")) == 0 ||
           pxf_tags_find(first, TAG_HAMAMATSU_NDPI);
}

static pxf_status list_others(listing *list, pxf_error *error) {
    const pxf_tags *first = &list->first;
    const bool is_lsm = pxf_tags_find(first, TAG_ZEISS_LSM);
    /* Their offsets have 32 bits, and wrap round. */
    if (list->file->size > UINT32_MAX && !list->file->coding.wide &&
        (is_lsm || pxf_tags_find(first, TAG_HAMAMATSU_NDPI)))
        return pxf_fail(error, PXF_ERROR_FILE,
                        "%s files of more than 4 GiB are not supported; convert it with Bio-Formats",
                        is_lsm ? "Zeiss LSM" : "Hamamatsu NDPI");
    const pxf_tag *planes = pxf_tags_find(first, TAG_METAMORPH_PLANES);
    if (planes && planes->count > 1 && list->chain.pages == 1)
        return list_metamorph(list, (int64_t)planes->count, error);
    if (is_lsm || is_slide(first))
        pxf_chain_keep_largest(&list->chain);
    return list_directories(list, error);
}

static pxf_status list_pages(listing *list, pxf_error *error) {
    pxf_reader *reader = list->reader;
    pxf_tags_read(list->file, list->file->first_directory, tells_arrangement, &list->first, NULL);
    const pxf_stack_style style = pxf_description_style(text_of(&list->first, PXF_TAG_DESCRIPTION));
    list->measurement = style == PXF_STACK_IMAGEJ || style == PXF_STACK_OME;
    PXF_TRY(pxf_chain_read(list->file, !list->measurement, &list->chain, error));
    PXF_TRY(style == PXF_STACK_IMAGEJ   ? list_imagej(list, error)
            : style == PXF_STACK_OME    ? list_ome(list, error)
            : style == PXF_STACK_SHAPED ? list_shaped(list, error)
                                        : list_others(list, error));
    reader->page_count = count_places(list);
    reader->stack.failed |= list->first.failed;
    pxf_stack_settle(&reader->stack, reader->page_count);
    PXF_TRY(pxf_stack_check(&reader->stack, error));
    return list->chain.damage.status == PXF_OK ? PXF_OK : pxf_reader_tolerate(reader, &list->chain.damage, error);
}

pxf_status pxf_tiff_find_page(pxf_reader *reader, const pxf_tag_file *file, pxf_bytes *places, pxf_tiff_place *place,
                              pxf_error *error) {
    if (!places->size) {
        listing list = {.reader = reader, .file = file, .places = places};
        const pxf_status status = list_pages(&list, error);
        pxf_tags_free(&list.first);
        pxf_bytes_free(&list.chain.memory);
        PXF_TRY(status);
    }
    memcpy(place, places->data + (size_t)reader->page * sizeof *place, sizeof *place);
    return PXF_OK;
}
