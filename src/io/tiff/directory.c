#include "io/tiff/directory.h"

#include <string.h>
#include <tiff.h>

#include "core/error.h"
#include "core/memory.h"

enum {
    MAX_ENTRIES = 4096
};

/* Some programs write 0 in these where they mean the default. */
static bool has_default(int32_t name) {
    return name == TIFFTAG_COMPRESSION || name == TIFFTAG_FILLORDER || name == TIFFTAG_ROWSPERSTRIP ||
           name == TIFFTAG_PLANARCONFIG || name == TIFFTAG_PREDICTOR || name == TIFFTAG_SAMPLEFORMAT;
}

static bool is_about_samples(int32_t name) {
    return has_default(name) || name == TIFFTAG_PHOTOMETRIC || name == TIFFTAG_MAXSAMPLEVALUE ||
           name == TIFFTAG_TRANSFERFUNCTION || name == TIFFTAG_WHITEPOINT || name == TIFFTAG_PRIMARYCHROMATICITIES ||
           name == TIFFTAG_COLORMAP || name == TIFFTAG_INKSET || name == TIFFTAG_EXTRASAMPLES || name == TIFFTAG_DECODE;
}

static bool is_for_libtiff(int32_t name, const pxf_tags *tags) {
    static const int32_t ranges[][2] = {
        {TIFFTAG_IMAGEWIDTH, TIFFTAG_BITSPERSAMPLE},       {TIFFTAG_PHOTOMETRIC, TIFFTAG_PHOTOMETRIC},
        {TIFFTAG_STRIPOFFSETS, TIFFTAG_STRIPOFFSETS},      {TIFFTAG_SAMPLESPERPIXEL, TIFFTAG_STRIPBYTECOUNTS},
        {TIFFTAG_GROUP3OPTIONS, TIFFTAG_GROUP4OPTIONS},    {TIFFTAG_COLORMAP, TIFFTAG_COLORMAP},
        {TIFFTAG_TILEWIDTH, TIFFTAG_TILEBYTECOUNTS},       {TIFFTAG_JPEGTABLES, TIFFTAG_JPEGTABLES},
        {TIFFTAG_JPEGPROC, TIFFTAG_REFERENCEBLACKWHITE},   {TIFFTAG_DATATYPE, TIFFTAG_TILEDEPTH},
        {TIFFTAG_LERC_PARAMETERS, TIFFTAG_LERC_PARAMETERS}};
    if (has_default(name))
        return pxf_tags_number(tags, name, 1) != 0;
    /* The LERC codec stores alpha separately, so it needs this tag. */
    if (name == TIFFTAG_EXTRASAMPLES)
        return pxf_tags_number(tags, TIFFTAG_COMPRESSION, 0) == COMPRESSION_LERC;
    for (size_t i = 0; i < PXF_COUNT(ranges); i++)
        if (name >= ranges[i][0] && name <= ranges[i][1])
            return true;
    return false;
}

/* `entries` holds the count and then so many entries. */
static void sift(pxf_bytes *entries, pxf_tag_coding coding, const pxf_tags *tags) {
    const size_t size = pxf_tag_entry_size(coding), start = pxf_tag_count_size(coding);
    size_t kept = 0;
    for (size_t at = start; at < entries->size; at += size)
        if (is_for_libtiff((int32_t)pxf_load_integer(entries->data + at, 2, coding.big_endian), tags))
            memmove(entries->data + start + kept++ * size, entries->data + at, size);
    pxf_store_integer(entries->data, kept, start, coding.big_endian);
    entries->size = start + kept * size;
    pxf_bytes_append_zeros(entries, pxf_tag_offset_size(coding));
}

pxf_status pxf_tiff_directory_read(const pxf_tag_file *file, pxf_tiff_directory *directory, pxf_error *error) {
    const size_t count_size = pxf_tag_count_size(file->coding);
    uint64_t count;
    if (!pxf_tag_file_integer(file, directory->offset, count_size, &count))
        return pxf_source_fail(file->source, error);
    if (count > MAX_ENTRIES)
        return pxf_fail(error, PXF_ERROR_FILE, "corrupt TIFF: a page has more than %d tags", MAX_ENTRIES);
    pxf_tags_read(file, directory->offset, is_about_samples, &directory->tags, NULL);
    pxf_tags_append_header(file->coding, directory->offset, &directory->header);
    pxf_bytes *entries = &directory->entries;
    if (!pxf_bytes_extend(entries, count_size + count * pxf_tag_entry_size(file->coding)) || directory->tags.failed ||
        directory->header.failed)
        return pxf_fail_memory(error, "the TIFF's directory");
    if (!pxf_source_read_at(file->source, (int64_t)directory->offset, entries->data, entries->size))
        return pxf_source_fail(file->source, error);
    sift(entries, file->coding, &directory->tags);
    return pxf_bytes_check(entries, "the TIFF's directory", error);
}

static void overlay(const pxf_bytes *patch, uint64_t patch_place, uint64_t place, uint8_t *bytes, size_t count) {
    const int64_t start = pxf_max((int64_t)patch_place, (int64_t)place);
    const int64_t end = pxf_min((int64_t)(patch_place + patch->size), (int64_t)(place + count));
    if (start < end)
        memcpy(bytes + ((uint64_t)start - place), patch->data + ((uint64_t)start - patch_place), (size_t)(end - start));
}

void pxf_tiff_directory_overlay(const pxf_tiff_directory *directory, uint64_t place, uint8_t *bytes, size_t count) {
    overlay(&directory->header, 0, place, bytes, count);
    overlay(&directory->entries, directory->offset, place, bytes, count);
}

void pxf_tiff_directory_free(pxf_tiff_directory *directory) {
    pxf_bytes_free(&directory->header);
    pxf_bytes_free(&directory->entries);
    pxf_tags_free(&directory->tags);
}
