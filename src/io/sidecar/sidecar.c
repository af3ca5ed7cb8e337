/* The files that GIS programs keep beside an image, and believe before the image itself: overviews (.ovr), GDAL's
 * .aux.xml, and world files. */
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/sidecar/revise.h"
#include "io/upright.h"
#include "io/writer.h"

enum {
    /* For the file's own name and that of a link to it: an .aux.xml, and three world files in either case. */
    MOST_REVISED = 2 * 7
};

/* The sidecars whose new texts wait under temporary names. One of no size is to be removed. */
typedef struct revision {
    pxf_replacement change;
    const char *other_picture; /* the file that is replaced, if the new one is not made from it and may not fit */
    pxf_sink sinks[MOST_REVISED];
    int count;
} revision;

/* The encoder has taken the writer's own tags by now, so this goes by the origin's. */
static bool brings(const pxf_writer *writer, int32_t geo_tag) {
    return writer->origin && !writer->options.strip && writer->changes.keeps & PXF_KEEPS_PLACES &&
           pxf_format_is(writer->format, "tiff") && pxf_tags_find(&writer->origin->found.metadata.tags, geo_tag);
}

/* The changes start from the samples as they were read, and a sidecar describes them as they were stored. */
static unsigned kept_by_reading(const pxf_reader *origin) {
    const pxf_page *page = &origin->found;
    const bool is_converted = page->stored_model && strcmp(page->stored_model, "YCbCr") != 0 && !page->meaning.palette;
    const bool is_scaled = page->stored.type != PXF_F32 && !page->meaning.palette && !page->measurement &&
                           !origin->options.raw && page->stored_bits != 8 * (int32_t)pxf_type_size(page->stored.type);
    return is_converted || origin->to_srgb ? PXF_KEEPS_PLACES
           : is_scaled                     ? PXF_KEEPS_PLACES | PXF_KEEPS_ZERO
                                           : PXF_KEEPS_ALL;
}

static pxf_replacement replacement_of(const pxf_writer *writer) {
    if (!writer->replaces_origin)
        return (pxf_replacement){.brings_place =
                                     brings(writer, PXF_TAG_TIE_POINTS) || brings(writer, PXF_TAG_TRANSFORMATION),
                                 .brings_system = brings(writer, PXF_TAG_GEO_KEYS),
                                 .shape = writer->shape};
    /* GDAL ignores the EXIF orientation. */
    const pxf_affine map =
        pxf_map_to_stored(&writer->changes.map, writer->origin->info.orientation, &writer->origin->found.full);
    const bool has_map = writer->changes.keeps & PXF_KEEPS_PLACES;
    return (pxf_replacement){.moves = !has_map || !pxf_affine_is_identity(&map),
                             .has_map = has_map,
                             .map = map,
                             .keeps = writer->changes.keeps & kept_by_reading(writer->origin),
                             .shape = writer->shape,
                             .channels = writer->changes.channels};
}

static pxf_status read_and_revise(const char *path, pxf_reviser *revise, const pxf_replacement *change,
                                  pxf_text *revised, pxf_error *error) {
    pxf_source source;
    pxf_bytes text = {0};
    pxf_status status = pxf_source_open(&source, path, error);
    if (status == PXF_OK) {
        const size_t size = pxf_source_peek(&source, (size_t)source.size);
        pxf_bytes_append(&text, source.buffer, size);
        pxf_bytes_append_zeros(&text, 1);
        status = source.failure ? pxf_source_fail(&source, error) : pxf_bytes_check(&text, "its text", error);
    }
    if (status == PXF_OK)
        status = revise((const char *)text.data, change, revised, error);
    pxf_bytes_free(&text);
    pxf_source_close(&source);
    return status;
}

/* The old file's georeferencing and mask may suit another picture of its size, as when a job is run again, but none of
 * another size. The old file is opened only once a sidecar has been found. */
static void compare_sizes(revision *all) {
    pxf_reader *old = NULL;
    if (all->other_picture && pxf_reader_open(all->other_picture, NULL, &old, NULL) == PXF_OK)
        all->change.moves =
            old->found.stored.width != all->change.shape.width || old->found.stored.height != all->change.shape.height;
    all->other_picture = NULL;
    pxf_reader_close(old);
}

/* Nothing is renamed yet, so a sidecar that is met under two names gets the same text twice. */
static pxf_status prepare(revision *all, const char *path, pxf_reviser *revise, pxf_error *error) {
    struct stat about;
    if (stat(path, &about) != 0 || !S_ISREG(about.st_mode))
        return PXF_OK;
    compare_sizes(all);
    pxf_text revised = {0};
    pxf_status status = read_and_revise(path, revise, &all->change, &revised, error);
    if (status == PXF_OK && revised.chars) {
        pxf_sink *sink = &all->sinks[all->count++];
        status = pxf_sink_open(sink, path, false, error);
        if (status == PXF_OK)
            status = pxf_sink_write(sink, revised.chars, revised.length, error);
    }
    pxf_text_free(&revised);
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", path);
    return status;
}

/* Those of a.tif are a.tfw, a.tifw and a.wld. */
static pxf_status prepare_world_files(revision *all, const char *image, pxf_error *error) {
    const char *dot = strrchr(image, '.');
    if (!dot || !dot[1] || strchr(dot, '/'))
        return PXF_OK;
    char endings[3][NAME_MAX + 1] = {{dot[1], dot[strlen(dot) - 1], 'w'}, "wld"}, path[PATH_MAX + NAME_MAX + 1];
    snprintf(endings[2], sizeof endings[2], "%sw", dot + 1);
    for (size_t i = 0; i < 2 * PXF_COUNT(endings); i++) {
        const char from = i % 2 ? 'a' : 'A', to = i % 2 ? 'A' : 'a';
        for (char *c = endings[i / 2]; *c; c++)
            if (*c >= from && *c < from + 26)
                *c = (char)(*c - from + to);
        snprintf(path, sizeof path, "%.*s.%s", (int)(dot - image), image, endings[i / 2]);
        PXF_TRY(prepare(all, path, pxf_revise_world_file, error));
    }
    return PXF_OK;
}

static pxf_status refuse_mask(revision *all, const char *image, pxf_error *error) {
    char path[PATH_MAX + NAME_MAX + 1];
    snprintf(path, sizeof path, "%s.msk", image);
    if (access(path, F_OK) != 0)
        return PXF_OK;
    compare_sizes(all);
    if (!all->change.moves)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, "the mask in %s would no longer lie on the image; write to another name",
                    path);
}

static pxf_status remove_overviews(const char *image, pxf_error *error) {
    static const char *const endings[] = {"ovr", "OVR"};
    for (size_t i = 0; i < PXF_COUNT(endings); i++) {
        char path[PATH_MAX + NAME_MAX + 1];
        snprintf(path, sizeof path, "%s.%s", image, endings[i]);
        if (access(path, F_OK) == 0 && unlink(path) != 0 && errno != ENOENT)
            return pxf_fail(error, PXF_ERROR_FILE, "cannot remove the old overviews in %s: %s", path, strerror(errno));
    }
    return PXF_OK;
}

static pxf_status commit_all(revision *all, pxf_writer *writer, pxf_error *error) {
    const char *names[] = {writer->path, writer->sink.target};
    const size_t name_count = strcmp(names[0], names[1]) ? 2 : 1;
    for (size_t i = 0; i < name_count; i++) {
        char path[PATH_MAX + NAME_MAX + 1];
        snprintf(path, sizeof path, "%s.aux.xml", names[i]);
        PXF_TRY(prepare(all, path, pxf_revise_aux_xml, error));
        if (!all->change.moves && !all->other_picture)
            continue;
        PXF_TRY(refuse_mask(all, names[i], error));
        /* A GeoTIFF's own place overrules a world file. */
        if (!all->change.brings_place)
            PXF_TRY(prepare_world_files(all, names[i], error));
    }
    PXF_TRY(pxf_sink_commit(&writer->sink, error));
    for (pxf_sink *sink = all->sinks; sink < all->sinks + all->count; sink++)
        if (sink->size)
            PXF_TRY(pxf_sink_commit(sink, error));
        else
            unlink(sink->target);
    for (size_t i = 0; i < name_count; i++)
        PXF_TRY(remove_overviews(names[i], error));
    return PXF_OK;
}

pxf_status pxf_commit_with_sidecars(pxf_writer *writer, pxf_error *error) {
    if (!writer->sink.target)
        return pxf_sink_commit(&writer->sink, error);
    revision all = {.change = replacement_of(writer)};
    if (!writer->replaces_origin && writer->pages == 1 && access(writer->sink.target, F_OK) == 0)
        all.other_picture = writer->sink.target;
    const pxf_status status = commit_all(&all, writer, error);
    for (int i = 0; i < all.count; i++)
        pxf_sink_close(&all.sinks[i]);
    return status;
}
