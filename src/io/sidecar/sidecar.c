/* Making the sidecars of a file that is written true of it. */
#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "io/geo/geo.h"
#include "io/sidecar/revise.h"
#include "io/upright.h"
#include "io/writer.h"

enum {
    /* For the file's own name and that of a link to it: an .aux.xml, a mask and the world files. */
    MOST_REVISED = 2 * (2 + PXF_WORLD_NAMES)
};

/* The sidecars whose new texts wait under temporary names. One of no size is to be removed. */
typedef struct revision {
    pxf_replacement change;
    const char *other_picture; /* the file that is replaced, if the new one is not made from it and may not fit */
    pxf_sink sinks[MOST_REVISED];
    int count;
} revision;

/* The changes start from the samples as they were read, and a sidecar describes them as they were stored. */
static unsigned kept_by_reading(const pxf_reader *origin) {
    return pxf_page_is_converted(&origin->found) || origin->to_srgb ? PXF_KEEPS_PLACES
           : pxf_reader_scales(origin)                              ? PXF_KEEPS_PLACES | PXF_KEEPS_ZERO
                                                                    : PXF_KEEPS_ALL;
}

static bool has_own_tags(const pxf_writer *writer) {
    return pxf_format_is(writer->format, "tiff");
}

static pxf_replacement replacement_of(const pxf_writer *writer) {
    const double *nodata = !has_own_tags(writer) && pxf_writes_nodata(writer) ? &writer->changes.meaning.nodata : NULL;
    const bool has_map = writer->changes.keeps & PXF_KEEPS_PLACES;
    if (!writer->replaces_origin || (!has_map && pxf_is_given_place(writer)))
        return (pxf_replacement){
            .brings_place = pxf_geotiff_is_placed(&writer->place),
            .brings_system = pxf_tags_find(&writer->place, PXF_TAG_GEO_KEYS),
            .brings_camera = pxf_tags_find(&writer->place, PXF_TAG_RPC),
            .shape = writer->shape,
            .gdal_tags = has_own_tags(writer) ? NULL : &writer->place,
            .place = has_own_tags(writer) && !pxf_geotiff_hides_system(&writer->place) ? NULL : &writer->place,
            .nodata = nodata};
    /* GDAL ignores the EXIF orientation. */
    const pxf_affine map =
        pxf_map_to_stored(&writer->changes.map, writer->origin->info.orientation, &writer->origin->found.full);
    return (pxf_replacement){.moves = !has_map || !pxf_affine_is_identity(&map),
                             .has_map = has_map,
                             .map = map,
                             .keeps = writer->changes.keeps & kept_by_reading(writer->origin),
                             .shape = writer->shape,
                             .channels = writer->changes.channels,
                             .nodata = nodata};
}

/* The old file's georeferencing may suit another picture of its size, as when a job is run again, but none of
 * another size. The old file is opened only once a sidecar has been found. */
static void compare_sizes(revision *all) {
    pxf_reader *old = NULL;
    if (all->other_picture && pxf_reader_open(all->other_picture, NULL, &old, NULL) == PXF_OK)
        all->change.moves =
            old->found.stored.width != all->change.shape.width || old->found.stored.height != all->change.shape.height;
    all->other_picture = NULL;
    pxf_reader_close(old);
}

static pxf_status put_aside(revision *all, const char *path, const void *bytes, size_t size, pxf_error *error) {
    pxf_sink *sink = &all->sinks[all->count++];
    PXF_TRY(pxf_sink_open(sink, path, false, error));
    return pxf_sink_write(sink, bytes, size, error);
}

static pxf_status blame(const char *path, pxf_status status, pxf_error *error) {
    if (status != PXF_OK)
        pxf_error_prefix(error, "%s: ", path);
    return status;
}

/* Nothing is renamed yet, so a sidecar that is met under two names gets the same text twice. */
static pxf_status prepare(revision *all, const char *path, bool exists, pxf_reviser *revise, pxf_error *error) {
    pxf_bytes text = {0};
    pxf_text revised = {0};
    if (exists)
        compare_sizes(all);
    pxf_status status = exists ? pxf_read_sidecar(path, &text, error) : PXF_OK;
    if (status == PXF_OK)
        status = revise(exists ? (const char *)text.data : "", &all->change, &revised, error);
    if (status == PXF_OK && revised.chars)
        status = put_aside(all, path, revised.chars, revised.length, error);
    pxf_bytes_free(&text);
    pxf_text_free(&revised);
    return blame(path, status, error);
}

static bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

/* A picture that brings its place gets a world file if its origin or the old file had one. a.jpg and a.jpeg would share
 * theirs, so the origin's is left alone. */
static pxf_status prepare_new_world_file(revision *all, const pxf_writer *writer, const char *image, pxf_error *error) {
    const char *origins = writer->origin && !writer->replaces_origin ? writer->origin->sidecars.world_path : NULL;
    pxf_sidecar_path path;
    const bool exists = pxf_find_world_file(image, 0, &path) || pxf_find_world_file(image, 1, &path);
    if (!exists)
        pxf_find_world_file(image, 0, &path);
    double transform[6];
    all->change.has_world_file = (exists || origins) && *path.chars &&
                                 !(origins && is_same_file(origins, path.chars)) &&
                                 pxf_geotiff_get_transform(&writer->place, transform);
    if (!all->change.has_world_file)
        return PXF_OK;
    pxf_text text = {0};
    pxf_transform_append(&text, &pxf_world_notation, transform);
    const pxf_status status =
        text.failed ? pxf_fail_memory(error, "its text") : put_aside(all, path.chars, text.chars, text.length, error);
    pxf_text_free(&text);
    return blame(path.chars, status, error);
}

static pxf_status prepare_world_files(revision *all, const char *image, pxf_error *error) {
    pxf_sidecar_path path;
    for (int i = 0; i < PXF_WORLD_NAMES && (all->change.moves || all->other_picture); i++)
        if (pxf_find_world_file(image, i, &path))
            PXF_TRY(prepare(all, path.chars, true, pxf_revise_world_file, error));
    return PXF_OK;
}

/* The old mask goes, unless it is the origin's and was not read. */
static pxf_status prepare_mask(revision *all, const pxf_writer *writer, const char *image, pxf_error *error) {
    const pxf_mask_writing *mask = &writer->mask;
    pxf_sidecar_path path;
    const bool exists = pxf_find_sidecar(image, "msk", &path);
    if (mask->file && mask->has_gaps)
        return blame(path.chars, put_aside(all, path.chars, mask->content.data, mask->content.size, error), error);
    if (exists && (!writer->replaces_origin || writer->origin->options.masks))
        return blame(path.chars, put_aside(all, path.chars, "", 0, error), error);
    if (!exists || !all->change.moves)
        return PXF_OK;
    return pxf_fail(error, PXF_ERROR_FILE, "the mask in %s would no longer lie on the image; write to another name",
                    path.chars);
}

static pxf_status remove_overviews(const char *image, pxf_error *error) {
    static const char *const endings[] = {"ovr", "OVR"};
    pxf_sidecar_path path;
    for (size_t i = 0; i < PXF_COUNT(endings); i++)
        if (pxf_find_sidecar(image, endings[i], &path) && unlink(path.chars) != 0 && errno != ENOENT)
            return pxf_fail(error, PXF_ERROR_FILE, "cannot remove the old overviews in %s: %s", path.chars,
                            strerror(errno));
    return PXF_OK;
}

static pxf_status commit_all(revision *all, pxf_writer *writer, pxf_error *error) {
    const char *names[] = {writer->path, writer->sink.target};
    const size_t name_count = strcmp(names[0], names[1]) ? 2 : 1;
    for (size_t i = 0; i < name_count; i++) {
        pxf_sidecar_path path;
        const bool exists = pxf_find_sidecar(names[i], "aux.xml", &path);
        if (all->change.brings_place)
            PXF_TRY(prepare_new_world_file(all, writer, names[i], error));
        PXF_TRY(prepare(all, path.chars, exists, pxf_revise_aux_xml, error));
        if (!all->change.brings_place)
            PXF_TRY(prepare_world_files(all, names[i], error));
        PXF_TRY(prepare_mask(all, writer, names[i], error));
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
