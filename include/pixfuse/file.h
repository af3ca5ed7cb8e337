/* Image files: reading them, writing them, and taking them through a pipeline.
 *
 * The path "-" is standard input or standard output. Messages about a file start with its path. */
#ifndef PIXFUSE_FILE_H
#define PIXFUSE_FILE_H

#include <pixfuse/measure.h>
#include <pixfuse/plan.h>

#ifdef __cplusplus
extern "C" {
#endif

PXF_API pxf_status pxf_file_options_create(pxf_file_options **options, pxf_error *error);
PXF_API void pxf_file_options_destroy(pxf_file_options *options);
/* Files with more pixels are refused. The default is 2^33. Until this is set, so is a file of more than 2^28 pixels
 * that would grow over 10,000-fold. */
PXF_API pxf_status pxf_file_options_set_max_pixels(pxf_file_options *options, int64_t pixels, pxf_error *error);
/* Limits the memory of reading and writing. Fewer threads decode or encode a file if more would pass the limit, and a
 * pipeline's load or fftmask refuses a file that would take the process past it. 0, the default, is no limit. A runner
 * ignores this, and uses the limit of pxf_runner_set_memory. */
PXF_API pxf_status pxf_file_options_set_memory(pxf_file_options *options, int64_t bytes, pxf_error *error);
/* The format to write where the path's extension names none: "png", "jpeg", "jpg", "tiff", "tif", "webp", "bmp", "pgm",
 * "ppm", "pbm", "pnm" or "pfm". */
PXF_API pxf_status pxf_file_options_set_format(pxf_file_options *options, const char *format, pxf_error *error);
/* For lossy encoders, from 1 to 100. The default is 90. Setting it makes WebP lossy, unless a compression is set. */
PXF_API pxf_status pxf_file_options_set_quality(pxf_file_options *options, int32_t quality, pxf_error *error);
/* For PNG and TIFF "none", "deflate" or its level from "0" to "9"; for TIFF also "lzw", "packbits", "zstd", "jpeg" or
 * "g4"; for WebP "lossless" or "lossy". The other formats have no choice, and ignore it. */
PXF_API pxf_status pxf_file_options_set_compression(pxf_file_options *options, const char *compression,
                                                    pxf_error *error);
/* Lets TIFF's deflate, LZW and zstd code differences between neighbours. That is smaller, but not all programs read it.
 */
PXF_API pxf_status pxf_file_options_set_predictor(pxf_file_options *options, bool predictor, pxf_error *error);
/* Writes a TIFF in tiles, as is done anyway where the input is tiled. */
PXF_API pxf_status pxf_file_options_set_tiled(pxf_file_options *options, bool tiled, pxf_error *error);
/* Writes a TIFF as a Cloud Optimized GeoTIFF: one page, in tiles, with overviews. */
PXF_API pxf_status pxf_file_options_set_cog(pxf_file_options *options, bool cog, pxf_error *error);
/* Reads a file's mask of missing pixels too, as further channels that the meaning's `mask_channels` counts. A runner
 * and a pipeline's load always do. A nodata value needs no channels, and is in the meaning in any case. */
PXF_API pxf_status pxf_file_options_set_masks(pxf_file_options *options, bool masks, pxf_error *error);
/* Writes no metadata. Tagged colour becomes sRGB, since its profile goes. */
PXF_API pxf_status pxf_file_options_set_strip(pxf_file_options *options, bool strip, pxf_error *error);
/* The private data to write too, which by default only an output that replaces its input keeps: "gps" for the position,
 * "device" for serial numbers, the owner's name and maker notes, both as "gps,device", or "all". */
PXF_API pxf_status pxf_file_options_set_keep(pxf_file_options *options, const char *keep, pxf_error *error);
/* Says that an image to write has been flipped or otherwise moved since it was read from its origin, whose resolution
 * and place on the ground are then left out even if the size is the same. */
PXF_API pxf_status pxf_file_options_set_moved(pxf_file_options *options, bool moved, pxf_error *error);
/* Reads samples as they are stored: those of 12 bits unscaled, and a palette's as indices. */
PXF_API pxf_status pxf_file_options_set_raw(pxf_file_options *options, bool raw, pxf_error *error);
/* Reads tagged colour as sRGB. */
PXF_API pxf_status pxf_file_options_set_srgb(pxf_file_options *options, bool srgb, pxf_error *error);
/* Reads what there is of a damaged file, and sets the `warning` of its info, instead of failing. */
PXF_API pxf_status pxf_file_options_set_tolerant(pxf_file_options *options, bool tolerant, pxf_error *error);
/* Names the axes of a file's pages, in place of any that it has: "Z", or the slowest first and with a length for all
 * but one, as "Z,C=2". A file that has as many axes gives the lengths itself. NULL, the default, leaves them as they
 * are. */
PXF_API pxf_status pxf_file_options_set_axes(pxf_file_options *options, const char *axes, pxf_error *error);
/* The pages that a runner takes, counted from 0, as "0,2-4" or "10-". NULL, the default, is all. */
PXF_API pxf_status pxf_file_options_set_pages(pxf_file_options *options, const char *pages, pxf_error *error);
/* Gives the numbers of those pages for a file that has `pages`, in the order that they were named, and how many they
 * are. Fails if the file lacks one. Release `*numbers` with free(). */
PXF_API pxf_status pxf_file_options_pick_pages(const pxf_file_options *options, int64_t pages, int64_t **numbers,
                                               int64_t *count, pxf_error *error);
/* Makes a runner write each page to a file of its own. An output is then a pattern, in which {page} stands for the
 * page's number, {page:03} for that with zeros up to 3 digits, and {{ and }} for braces. */
PXF_API pxf_status pxf_file_options_set_split_pages(pxf_file_options *options, bool split, pxf_error *error);
/* The path that such a pattern gives a page. Release `*path` with free(). */
PXF_API pxf_status pxf_file_page_path(const char *pattern, int64_t page, char **path, pxf_error *error);

/* Fails, saying why, unless files of that format can be read here, and written if pixfuse writes them. "icc" asks about
 * colour profiles, and "xml" about XMP, OME and GDAL's metadata. These two, TIFF, WebP, "gif", "heic" and "avif" may
 * have been left out of the build, and their libraries are loaded on first use. */
PXF_API pxf_status pxf_file_format_check(const char *format, pxf_error *error);

/* An image file that is open for reading. It serves one thread at a time. */
typedef struct pxf_reader pxf_reader;

/* Owned by the library, which may add fields at the end: use it through the pointer only. */
typedef struct pxf_file_info {
    /* "png", "jpeg", "tiff", "webp", "gif", "heic", "avif", "bmp", "pbm", "pgm", "ppm" or "pfm" */
    const char *format;
    pxf_shape shape;     /* of the upright picture, as it is read */
    int32_t orientation; /* the EXIF orientation, 1 to 8, which reading applies */
    double dpi_x, dpi_y; /* 0 where the file does not say */
    const void *icc;     /* the ICC profile, or NULL */
    size_t icc_bytes;
    int64_t pages;              /* the other fields describe the page that is being read */
    const pxf_meaning *meaning; /* it always has axes */
    const char *warning;        /* the first damage that a tolerant reader has passed over on any page, or NULL */
    bool is_georeferenced;
} pxf_file_info;

/* Reads the header only, of the first page. The format comes from the content. */
PXF_API pxf_status pxf_reader_open(const char *path, const pxf_file_options *options, pxf_reader **reader,
                                   pxf_error *error);
/* The same for a file's bytes, which must outlive the reader. */
PXF_API pxf_status pxf_reader_open_memory(const void *bytes, size_t size, const pxf_file_options *options,
                                          pxf_reader **reader, pxf_error *error);
/* Valid until the reader is closed. What it points to lasts until another page is started. */
PXF_API const pxf_file_info *pxf_reader_get_info(const pxf_reader *reader);
/* False if the page's samples, as they are read, are in another colour space that the file names. */
PXF_API bool pxf_reader_is_srgb(const pxf_reader *reader);

/* Before a page is read: makes the reader give what the pipeline asks of its source. For `thumbnail` that is sRGB and,
 * with `may_reduce`, a JPEG at a smaller scale. The info may change, so plan afterwards, with its shape and meaning. */
PXF_API pxf_status pxf_reader_prepare(pxf_reader *reader, const pxf_pipeline *pipeline, bool may_reduce,
                                      pxf_error *error);

typedef enum pxf_property_kind {
    PXF_PROPERTY_TEXT = 0,
    PXF_PROPERTY_NUMBER = 1,
    PXF_PROPERTY_INTEGER = 2,
    PXF_PROPERTY_BOOL = 3
} pxf_property_kind;

/* One thing that a file says, such as "stored_type". Owned by the library, which may add fields at the end. */
typedef struct pxf_file_property {
    const char *name;
    pxf_property_kind kind;
    bool is_list;
    int64_t count;            /* of a single value 1, or 0 if the file does not say */
    const char *const *texts; /* for PXF_PROPERTY_TEXT */
    const double *numbers;    /* for the other kinds; all finite */
} pxf_file_property;

typedef void (*pxf_property_listener)(void *context, const pxf_file_property *property);

/* Tells the listener each field of `pixfuse info --json` for the present page. A property lasts until it returns. */
PXF_API pxf_status pxf_reader_describe(const pxf_reader *reader, pxf_property_listener listener, void *context,
                                       pxf_error *error);

/* Fills the host image `rows`, of any layout, with the next rows of the file. It has the file's shape, or that shape
 * with a smaller height to read in strips. Damage may come to light as late as the last row. */
PXF_API pxf_status pxf_reader_read(pxf_reader *reader, const pxf_image *rows, pxf_error *error);
/* Goes to the top of a page, from 0, which may be the present one. The info then describes that page. A pipe cannot
 * always be read again. */
PXF_API pxf_status pxf_reader_start_page(pxf_reader *reader, int64_t page, pxf_error *error);
PXF_API void pxf_reader_close(pxf_reader *reader);

/* Whether a file's content or extension is that of an image format, even of one that pixfuse cannot read. */
PXF_API bool pxf_file_is_image(const char *path);

/* Names the format that `path` would be written in, as pxf_file_info does, or "pnm". */
PXF_API pxf_status pxf_file_output_format(const char *path, const pxf_file_options *options, const char **format,
                                          pxf_error *error);
/* Writes a host image of any layout under a temporary name and then renames it, so a failure leaves `path` as it was.
 * `origin` is NULL, or the file that the image came from. Its metadata is kept, but the resolution and the place on the
 * ground only if the size is the same, and the ICC profile unless gray has become colour or colour gray. */
PXF_API pxf_status pxf_file_write(const char *path, const pxf_image *image, const pxf_reader *origin,
                                  const pxf_file_options *options, pxf_error *error);
/* The same for an image with a meaning, or NULL. The images of a batch become pages, in the order of the meaning's axes
 * if it has any. A NULL meaning is presumed to be the origin's, as far as that suits the image. */
PXF_API pxf_status pxf_file_write_with(const char *path, const pxf_image *image, const pxf_meaning *meaning,
                                       const pxf_reader *origin, const pxf_file_options *options, pxf_error *error);
/* The same into memory, in the options' format. Release `*bytes` with free(). */
PXF_API pxf_status pxf_file_encode(const pxf_image *image, const pxf_meaning *meaning, const pxf_reader *origin,
                                   const pxf_file_options *options, void **bytes, size_t *size, pxf_error *error);
/* For a process that is about to end. Removes the temporary files of the writes under way, which then fail, and lets no
 * new write start for half a second. Safe to call from a signal handler. */
PXF_API void pxf_file_abandon_writes(void);
/* Removes the temporary files that killed processes have left in a folder, and returns how many. */
PXF_API int64_t pxf_file_remove_leftovers(const char *folder);

/* Takes files through one pipeline, and keeps its plan while their shape repeats. It serves one thread at a time. */
typedef struct pxf_runner pxf_runner;

/* What the runner's last call did, also if it failed. Owned by the library, which may add fields at the end. */
typedef struct pxf_runner_report {
    const pxf_device_info *device; /* NULL if the call failed before one was chosen */
    const char *reason;            /* why that device, for people; the wording may change */
    pxf_shape output;              /* all 0 if there was no plan */
    double startup_ms, decode_ms, upload_ms, compute_ms, download_ms, encode_ms;
    /* As from pxf_workspace_get_values, for the last page or for each volume; NULL if the pipeline did not run. */
    const pxf_reported_value *values;
    const char *warning;                      /* the damage that a tolerant run has passed over, or NULL */
    const struct pxf_split_page *split_pages; /* the first of those that are done, or NULL if pages are not split */
    const struct pxf_measured_page *measured_pages; /* the first, for a listener of pxf_runner_measure_all; or NULL */
} pxf_runner_report;

/* The objects of a page or a volume. Owned by the library, which may add fields at the end. */
typedef struct pxf_measured_page {
    const struct pxf_measured_page *next; /* or NULL */
    int64_t page;                         /* of a volume, its first slice's */
    const pxf_measurements *table;
} pxf_measured_page;

/* A page that has a file of its own. Owned by the library, which may add fields at the end. */
typedef struct pxf_split_page {
    const struct pxf_split_page *next; /* or NULL */
    int64_t page;
    const char *path;
    const pxf_runner_report *report; /* of this page alone; NULL if it was skipped */
} pxf_split_page;

/* `device` and `threads` are as for pxf_device_open, except that "auto" starts no GPU driver until that would save
 * time, and returns to the CPU if the GPU fails. The pipeline must outlive the runner. */
PXF_API pxf_status pxf_runner_create(const pxf_pipeline *pipeline, const char *device, int32_t threads,
                                     pxf_runner **runner, pxf_error *error);
PXF_API void pxf_runner_destroy(pxf_runner *runner);
/* Caps memory, at `bytes` for the whole process on the CPU, and for pixfuse's own buffers on each side with a GPU. An
 * image that does not fit goes through in strips, with the same result; one that cannot fails and says what it needs.
 * 0, the default, stands for most of what the machine has free. */
PXF_API pxf_status pxf_runner_set_memory(pxf_runner *runner, int64_t bytes, pxf_error *error);
/* Where pages are split, makes the runner skip those whose files exist. */
PXF_API pxf_status pxf_runner_set_skip_existing_pages(pxf_runner *runner, bool skip, pxf_error *error);
/* Takes every page of `input` through the pipeline and writes `output`, which may be the same path, as pxf_file_write
 * does. Metadata is corrected for what the stages do. A stack may go as volumes: see <pixfuse/volumes.h>. */
PXF_API pxf_status pxf_runner_process(pxf_runner *runner, const char *input, const char *output,
                                      const pxf_file_options *options, pxf_error *error);
/* The callbacks of pxf_runner_process_all. They may be called from any of its threads, but never two at once. The file
 * listener is called once for each file, in their order, with a `failure` of NULL if all went well; its arguments last
 * until it returns. The progress listener gets how many files are done, with a fraction for one that goes in strips. */
typedef void (*pxf_file_listener)(void *context, size_t file, const pxf_runner_report *report,
                                  const pxf_error *failure);
typedef void (*pxf_progress_listener)(void *context, double files_done);

/* Does as pxf_runner_process for `count` files, many at once, within the runner's threads and memory. No output may be
 * another file's input or output. A file that fails does not stop the others or fail this call. Either listener may be
 * NULL. */
PXF_API pxf_status pxf_runner_process_all(pxf_runner *runner, size_t count, const char *const *inputs,
                                          const char *const *outputs, const pxf_file_options *options,
                                          pxf_file_listener on_file, pxf_progress_listener on_progress, void *context,
                                          pxf_error *error);
/* The same, but it writes nothing. The objects in the pipeline's result are measured, for each page or, in a stack with
 * a Z axis, each volume, and the file listener gets the tables. That result is labelled, unless the stage `label` has
 * made it or `gives_labels`. The image under the labels is the input after the pipeline's geometry stages, or after
 * `intensity` if that is not NULL. */
PXF_API pxf_status pxf_runner_measure_all(pxf_runner *runner, size_t count, const char *const *inputs,
                                          const pxf_file_options *options, bool gives_labels,
                                          const pxf_pipeline *intensity, pxf_file_listener on_file,
                                          pxf_progress_listener on_progress, void *context, pxf_error *error);
/* Chooses the device and plans as for a file of this shape. The plan is the runner's, and lasts until its next call. */
PXF_API pxf_status pxf_runner_plan(pxf_runner *runner, const pxf_shape *input, const pxf_plan **plan, pxf_error *error);
/* The same for a file of this shape and meaning. */
PXF_API pxf_status pxf_runner_plan_with(pxf_runner *runner, const pxf_shape *input, const pxf_meaning *meaning,
                                        const pxf_plan **plan, pxf_error *error);
PXF_API const pxf_runner_report *pxf_runner_get_report(const pxf_runner *runner);

#ifdef __cplusplus
}
#endif

#endif
