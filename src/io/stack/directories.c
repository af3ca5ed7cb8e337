#include "io/stack/directories.h"

#include <math.h>
#include <string.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    TAG_OLD_SUBFILE_TYPE = 255,
    TAG_WIDTH = 256,
    TAG_HEIGHT = 257,
    TAG_PHOTOMETRIC = 262,
    TAG_STRIP_OFFSETS = 273,
    TAG_SAMPLES = 277,
    TAG_STRIP_BYTES = 279,
    TAG_TILE_WIDTH = 322,
    TAG_SUBDIRECTORIES = 330,
    TAG_DNG_VERSION = 50706,

    KIND_REDUCED = 1,
    KIND_MASK = 4,
    OLD_KIND_REDUCED = 2,
    /* Some programs pad a file to a multiple of so many bytes. */
    PADDING_BYTES = 16,
    /* Directories and values may overlap, so the file's size does not bound the work of reading them. */
    FREE_BYTES = 64 << 20
};

typedef struct chain_reading {
    const pxf_tag_file *file;
    pxf_chain *chain;
    double allowance; /* bytes that may still be read */
    bool is_dng, has_lost_child;
} chain_reading;

static bool tells_kind(int32_t name) {
    return (name >= PXF_TAG_SUBFILE_TYPE && name <= TAG_HEIGHT) || name == PXF_TAG_COMPRESSION ||
           name == TAG_PHOTOMETRIC || name == TAG_SAMPLES || name == TAG_SUBDIRECTORIES || name == TAG_DNG_VERSION;
}

static int64_t number_of(const pxf_tags *tags, int32_t name, double otherwise) {
    return (int64_t)fmin(pxf_tags_number(tags, name, otherwise), INT32_MAX);
}

static int64_t area_of(const pxf_directory *directory) {
    return directory->width * directory->height;
}

static pxf_status refuse_raw(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE,
                    "camera raw files are not supported; develop it to a TIFF first, as darktable and RawTherapee do");
}

static bool holds_sensor_data(const pxf_tags *tags) {
    /* Sony's, Samsung's and Epson's, Nikon's, Kodak's and Pentax's. */
    static const int64_t compressions[] = {32767, 32769, 32770, 32772, 34713, 65000, 65535};
    for (size_t i = 0; i < PXF_COUNT(compressions); i++)
        if (number_of(tags, PXF_TAG_COMPRESSION, 1) == compressions[i])
            return true;
    const int64_t photometric = number_of(tags, TAG_PHOTOMETRIC, 1);
    return photometric == 32803 /* a colour filter array */ || photometric == 34892 /* linear raw */;
}

/* Canon's CR2 and Phase One's IIQ say what they are after the TIFF header. */
static bool has_raw_header(const pxf_tag_file *file) {
    char mark[8];
    if (file->size < 8 + sizeof mark || !pxf_source_read_at(file->source, 8, mark, sizeof mark))
        return false;
    return (memcmp(mark, "CR\2", 4) == 0 && file->first_directory == 16) ||
           (memcmp(mark, "IIII", 4) == 0 && memcmp(mark + 5, "waR", 3) == 0) || memcmp(mark, "MMMMRaw", 7) == 0;
}

/* False unless a picture's directory is there, or an empty one. The file may end where the link to the next would be.
 */
static bool read_directory(chain_reading *reading, uint64_t offset, pxf_tags *tags, pxf_directory *directory,
                           uint64_t *next) {
    const pxf_tag_file *file = reading->file;
    const size_t count_size = pxf_tag_count_size(file->coding);
    uint64_t entries;
    *next = 0;
    if (reading->allowance < 0 || !pxf_tag_file_integer(file, offset, count_size, &entries))
        return false;
    const double size = (double)count_size + (double)entries * (double)pxf_tag_entry_size(file->coding);
    if (size > (double)(file->size - offset))
        return false;
    pxf_tags_read(file, offset, tells_kind, tags, next);
    reading->chain->memory.failed |= tags->failed;
    reading->allowance -= size;
    for (size_t i = 0; i < tags->count; i++)
        reading->allowance -= (double)pxf_tag_bytes(&tags->list[i]);
    *directory = (pxf_directory){.offset = offset,
                                 .width = number_of(tags, TAG_WIDTH, 0),
                                 .height = number_of(tags, TAG_HEIGHT, 0),
                                 .samples = number_of(tags, TAG_SAMPLES, 1)};
    directory->is_page = entries > 0 && !(number_of(tags, PXF_TAG_SUBFILE_TYPE, 0) & (KIND_REDUCED | KIND_MASK)) &&
                         number_of(tags, TAG_OLD_SUBFILE_TYPE, 1) != OLD_KIND_REDUCED;
    /* What is wrong with the first is left for the decoder to say. */
    return tags->count || entries == 0 || offset == file->first_directory;
}

static void add(pxf_chain *chain, const pxf_directory *directory) {
    pxf_bytes_append(&chain->memory, directory, sizeof *directory);
    chain->list = (pxf_directory *)(void *)chain->memory.data;
    chain->count = (int64_t)(chain->memory.size / sizeof *directory);
}

/* A child that is smaller than its parent is a level of a pyramid, and a parent that is smaller is a thumbnail. */
static pxf_status visit_children(chain_reading *reading, const pxf_tag *links, pxf_error *error) {
    pxf_chain *chain = reading->chain;
    const int64_t parent = chain->count - 1;
    for (size_t i = 0; i < links->count && chain->count < PXF_MAX_TIFF_PAGES && !chain->memory.failed; i++) {
        pxf_tags tags = {0};
        pxf_directory child;
        uint64_t unused;
        const bool found = read_directory(reading, pxf_tag_integer(links, i), &tags, &child, &unused);
        const bool is_raw = holds_sensor_data(&tags);
        pxf_tags_free(&tags);
        if (is_raw || reading->is_dng)
            return refuse_raw(error);
        if (!found) {
            reading->has_lost_child = true;
            break;
        }
        if (child.is_page && child.offset != chain->list[parent].offset &&
            area_of(&child) >= area_of(&chain->list[parent])) {
            chain->list[parent].is_page &= area_of(&child) == area_of(&chain->list[parent]);
            add(chain, &child);
        }
    }
    return PXF_OK;
}

static pxf_status visit(chain_reading *reading, bool descend, pxf_tags *tags, uint64_t *offset, pxf_error *error) {
    pxf_chain *chain = reading->chain;
    pxf_directory directory;
    if (!read_directory(reading, *offset, tags, &directory, offset)) {
        *offset = 0; /* what is not a picture's directory has no link to trust */
        pxf_source_fail(reading->file->source, &chain->damage);
        if (chain->count)
            pxf_error_prefix(&chain->damage, "pages may be missing: ");
        return PXF_OK;
    }
    /* A converter may leave a DNG's tags in the picture that it makes, but not a preview before it. */
    reading->is_dng |= pxf_tags_find(tags, TAG_DNG_VERSION) != NULL;
    const bool has_preview = chain->count ? area_of(&directory) > area_of(&chain->list[0]) : !directory.is_page;
    if (descend && (holds_sensor_data(tags) || (reading->is_dng && has_preview)))
        return refuse_raw(error);
    add(chain, &directory);
    const pxf_tag *links = descend ? pxf_tags_find(tags, TAG_SUBDIRECTORIES) : NULL;
    return links ? visit_children(reading, links, error) : PXF_OK;
}

/* The chain has come back to the directory at `offset`, and may have gone round more than once. */
static void cut_loop(pxf_chain *chain, uint64_t offset) {
    int64_t period = 1, first = 0;
    while (chain->list[chain->count - period].offset != offset)
        period++;
    while (first + period < chain->count && chain->list[first].offset != chain->list[first + period].offset)
        first++;
    chain->count = first + period;
    pxf_error_set(&chain->damage, PXF_ERROR_FILE, "corrupt TIFF: its pages go round in a loop");
}

static void count_pages(pxf_chain *chain) {
    chain->pages = 0;
    for (int64_t i = 0; i < chain->count; i++)
        chain->pages += chain->list[i].is_page;
}

pxf_status pxf_chain_read(const pxf_tag_file *file, bool descend, pxf_chain *chain, pxf_error *error) {
    if (descend && has_raw_header(file))
        return refuse_raw(error);
    if (!file->first_directory)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: it has no page");
    chain_reading reading = {.file = file, .chain = chain, .allowance = 2 * (double)file->size + FREE_BYTES};
    /* A loop comes back to the directory that was last seen at a power of two. */
    uint64_t offset = file->first_directory, landmark = 0;
    for (int count = 1; offset && offset != landmark; count++) {
        if (chain->count >= PXF_MAX_TIFF_PAGES)
            return pxf_fail(error, PXF_ERROR_FILE, "the TIFF has more than %d pages", PXF_MAX_TIFF_PAGES);
        if (!(count & (count - 1)))
            landmark = offset;
        pxf_tags tags = {0};
        const pxf_status status = visit(&reading, descend, &tags, &offset, error);
        pxf_tags_free(&tags);
        PXF_TRY(status);
        PXF_TRY(pxf_bytes_check(&chain->memory, "the list of pages", error));
    }
    if (offset)
        cut_loop(chain, offset);
    count_pages(chain);
    if (chain->pages)
        return PXF_OK;
    if (!chain->count)
        return pxf_source_fail(file->source, error);
    if (reading.has_lost_child)
        return pxf_fail(error, PXF_ERROR_FILE, "it is camera raw or truncated: only its thumbnail can be read");
    /* A file may be nothing but another's overviews. */
    chain->list[0].is_page = true;
    chain->pages = 1;
    return PXF_OK;
}

void pxf_chain_keep_largest(pxf_chain *chain) {
    int64_t largest = 0;
    for (int64_t i = 0; i < chain->count; i++)
        largest = pxf_max(largest, chain->list[i].is_page ? area_of(&chain->list[i]) : 0);
    for (int64_t i = 0; i < chain->count; i++)
        chain->list[i].is_page &= area_of(&chain->list[i]) == largest;
    count_pages(chain);
}

static bool tells_storage(int32_t name) {
    return name == PXF_TAG_BITS || name == PXF_TAG_COMPRESSION || name == TAG_STRIP_OFFSETS ||
           name == TAG_STRIP_BYTES || name == TAG_TILE_WIDTH;
}

/* Where the pixels start, if they are uncompressed and in one piece; otherwise 0. */
static uint64_t start_of_plane(const pxf_tags *tags) {
    const pxf_tag *offsets = pxf_tags_find(tags, TAG_STRIP_OFFSETS), *sizes = pxf_tags_find(tags, TAG_STRIP_BYTES);
    if (!offsets || number_of(tags, PXF_TAG_COMPRESSION, 1) != 1 || pxf_tags_find(tags, TAG_TILE_WIDTH))
        return 0;
    for (size_t i = 1; i < offsets->count; i++)
        if (!sizes || i > sizes->count ||
            pxf_tag_integer(offsets, i) != pxf_tag_integer(offsets, i - 1) + pxf_tag_integer(sizes, i - 1))
            return 0;
    return pxf_tag_integer(offsets, 0);
}

pxf_status pxf_chain_measure_run(const pxf_tag_file *file, const pxf_chain *chain, int64_t number, pxf_plane_run *run,
                                 pxf_error *error) {
    const pxf_directory *directory = &chain->list[number];
    pxf_tags tags = {0};
    pxf_tags_read(file, directory->offset, tells_storage, &tags, NULL);
    const uint64_t start = start_of_plane(&tags);
    const double row_bits = (double)(directory->width * directory->samples) * (double)number_of(&tags, PXF_TAG_BITS, 1);
    const double bytes = ceil(row_bits / 8) * (double)directory->height;
    const bool failed = tags.failed;
    pxf_tags_free(&tags);
    *run = (pxf_plane_run){.planes = 1};
    if (failed)
        return pxf_fail_memory(error, "the list of pages");
    uint64_t end = file->size;
    for (int64_t i = number; i < pxf_min(number + 2, chain->count); i++)
        if (chain->list[i].offset > start && chain->list[i].offset < end)
            end = chain->list[i].offset;
    if (!start || start > end || bytes < 1 || bytes > (double)(end - start))
        return PXF_OK;
    run->plane_bytes = (uint64_t)bytes;
    run->planes = (int64_t)((end - start) / run->plane_bytes);
    run->cut_short = end == file->size && end - start >= run->plane_bytes + PADDING_BYTES;
    return PXF_OK;
}
