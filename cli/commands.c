#include "commands.h"

#include <limits.h>
#include <stddef.h>

const option all_options[OPTION_COUNT] = {
    [OPTION_OUTPUT] = {"output", 'o', "OUT",
                       "a file, a folder, a pattern with {name} {ext} {dir} {page}, or - with --format",
                       .is_path = true},
    [OPTION_SET] = {"set", 0, "NAME=V", "give the pipeline's $NAME the number V; once for each parameter"},
    [OPTION_LABELS] = {"labels", 0, NULL,
                       "take the result's values as the labels, so that touching objects stay apart"},
    [OPTION_INTENSITY] = {"intensity", 0, "P", "measure the input after the pipeline P, not after PIPELINE's geometry"},
    [OPTION_FORMAT] = {"format", 0, "F", "png, jpg, tif, webp, bmp, pgm, ppm, pbm, pnm or pfm, where OUT does not say",
                       .choices = "png jpg tif webp bmp pgm ppm pbm pnm pfm"},
    [OPTION_QUALITY] = {"quality", 0, "Q", "from 1 to 100, for JPEG (default 90) and WebP (default lossless)"},
    [OPTION_COMPRESSION] =
        {"compression", 0, "C",
         "PNG and TIFF: none, deflate or 0 to 9; TIFF: lzw, packbits, zstd, jpeg, g4; WebP: lossless, lossy",
         .choices = "none deflate lzw packbits zstd jpeg g4 lossless lossy"},
    [OPTION_PREDICTOR] = {"predictor", 0, NULL, "make a TIFF smaller by a predictor, which not all programs read"},
    [OPTION_TILED] = {"tiled", 0, NULL, "write a TIFF in tiles, as is done anyway where the input is tiled"},
    [OPTION_COG] = {"cog", 0, NULL, "write a TIFF as a Cloud Optimized GeoTIFF, with tiles and overviews"},
    [OPTION_STRIP] = {"strip", 0, NULL, "write no metadata; colour with a profile becomes sRGB"},
    [OPTION_KEEP] = {"keep", 0, "K", "write private data too: gps, device or all", .choices = "gps device all"},
    [OPTION_PAGES] = {"pages", 0, "P", "take these pages only, counted from 0, such as 0,2-4 or 10-"},
    [OPTION_AXES] = {"axes", 0, "A", "name the axes of a file's pages, slowest first: Z for a volume, or as Z,C=2",
                     .choices = "Z T C I"},
    [OPTION_RAW] = {"raw", 0, NULL, "read samples as stored: those of 12 bits unscaled, and a palette as indices"},
    [OPTION_SRGB] = {"srgb", 0, NULL, "convert colour with a profile to sRGB, before the stages"},
    [OPTION_TOLERANT] = {"tolerant", 0, NULL, "read what there is of a damaged file, with a warning"},
    [OPTION_STAGES] = {"stages", 0, NULL, "show a panel after every stage"},
    [OPTION_RECURSIVE] = {"recursive", 'r', NULL, "take the folders within folders too, and mirror them in OUT"},
    [OPTION_SKIP_EXISTING] = {"skip-existing", 0, NULL, "leave out files whose output exists, to resume a batch"},
    [OPTION_IN_PLACE] = {"in-place", 0, NULL, "let results replace the inputs, or files that the pipeline names"},
    [OPTION_SIZE] = {"size", 0, "WxH", "without a file, the image's size (default 4096x4096), or a volume's as WxHxD"},
    [OPTION_TYPE] = {"type", 0, "T", "without a file, its samples: u8 (default), u16, i16, i32, u32, f16, f32 or f64",
                     .choices = "u8 u16 i16 i32 u32 f16 f32 f64"},
    [OPTION_CHANNELS] = {"channels", 0, "N", "without a file, its channels (default 1)"},
    [OPTION_DEVICE] = {"device", 0, "D", "auto (default), cpu, cuda, cuda:N, opencl or opencl:N; also PIXFUSE_DEVICE",
                       .choices = "auto cpu cuda opencl"},
    [OPTION_THREADS] = {"threads", 0, "N", "use at most N threads on the CPU"},
    [OPTION_MAX_PIXELS] = {"max-pixels", 0, "N", "refuse files and results of more than N pixels (default 2^33)"},
    [OPTION_MEMORY] = {"memory", 0, "SIZE",
                       "use at most SIZE of memory, as 256M or 2G; larger images go through in strips"},
    [OPTION_TIME] = {"time", 0, NULL, "print the device and the time of each part to standard error"},
    [OPTION_JSON] = {"json", 0, NULL, "print JSON to standard output"},
    [OPTION_MARKDOWN] = {"markdown", 0, NULL, "print the reference page of all operations"},
    [OPTION_HELP] = {"help", 'h', NULL, "print this help"},
};

bool command_takes(const command *which, option_id id) {
    return id == OPTION_HELP || (which->options >> id & 1);
}

#define PIPELINE_OPTIONS (TAKES(SET) | TAKES(DEVICE) | TAKES(THREADS) | TAKES(MAX_PIXELS) | TAKES(JSON))
#define READING_OPTIONS (TAKES(PAGES) | TAKES(AXES) | TAKES(RAW) | TAKES(SRGB))
#define SHAPE_OPTIONS (TAKES(SIZE) | TAKES(TYPE) | TAKES(CHANNELS))

const command all_commands[COMMAND_COUNT] = {
    [COMMAND_RUN] =
        {.name = "run",
         .operands = " PIPELINE INPUT... -o OUT",
         .first_operand = OPERAND_PIPELINE,
         .summary = "take image files through a pipeline",
         .details =
             "Takes each INPUT through PIPELINE and writes the result in the format of OUT's extension.\n"
             "PIPELINE is stages such as 'gray | gaussian 2' (see 'pixfuse ops'), @FILE, or '' to convert formats.\n"
             "INPUT is a file ('pixfuse --version' lists the formats), a folder of them, or - for standard input.",
         .options = PIPELINE_OPTIONS | TAKES(OUTPUT) | TAKES(FORMAT) | TAKES(QUALITY) | TAKES(COMPRESSION) |
                    TAKES(STRIP) | TAKES(PREDICTOR) | TAKES(TILED) | TAKES(COG) | TAKES(KEEP) | READING_OPTIONS |
                    TAKES(TOLERANT) | TAKES(RECURSIVE) | TAKES(SKIP_EXISTING) | TAKES(IN_PLACE) | TAKES(MEMORY) |
                    TAKES(TIME),
         .least_operands = 2,
         .most_operands = INT_MAX},
    [COMMAND_MEASURE] = {.name = "measure",
                         .operands = " PIPELINE INPUT... -o TABLE.csv",
                         .first_operand = OPERAND_PIPELINE,
                         .summary = "write a table of the objects that a pipeline finds: size, place and brightness",
                         .details = "Labels the result of PIPELINE on each INPUT, and gives a row for each object, "
                                    "with its area, centroid and\n"
                                    "box, and the mean, min, max and sum of the input under it. A stack with a Z axis "
                                    "is measured as volumes.\n"
                                    "OUT is one CSV file; without it the table goes to standard output, with --json as "
                                    "a line for each object.",
                         .options = PIPELINE_OPTIONS | TAKES(OUTPUT) | TAKES(LABELS) | TAKES(INTENSITY) |
                                    READING_OPTIONS | TAKES(TOLERANT) | TAKES(RECURSIVE) | TAKES(MEMORY),
                         .least_operands = 2,
                         .most_operands = INT_MAX},
    [COMMAND_VIEW] =
        {.name = "view",
         .operands = " PIPELINE INPUT...",
         .first_operand = OPERAND_PIPELINE,
         .summary = "show an input beside its result, and tune the pipeline's numbers by eye",
         .details =
             "Opens a window with INPUT and its result. The arrow keys pick a number in PIPELINE and step it, h shows\n"
             "the other keys, and q leaves and prints the pipeline. With @FILE, the view follows edits to the file.\n"
             "With -o the comparison is written as a picture, and without a display it is drawn in the terminal.",
         .options = TAKES(OUTPUT) | TAKES(SET) | TAKES(FORMAT) | READING_OPTIONS | TAKES(TOLERANT) | TAKES(STAGES) |
                    TAKES(DEVICE) | TAKES(THREADS) | TAKES(MAX_PIXELS),
         .least_operands = 2,
         .most_operands = INT_MAX},
    [COMMAND_EXPLAIN] =
        {.name = "explain",
         .operands = " PIPELINE [FILE]",
         .first_operand = OPERAND_PIPELINE,
         .summary = "show a pipeline's passes, halo and memory, and which device would run it and why",
         .details = "Shows how 'pixfuse run' would take FILE, or an image of the given size, through PIPELINE.\n"
                    "Only the file's header is read.",
         .options = PIPELINE_OPTIONS | READING_OPTIONS | SHAPE_OPTIONS,
         .least_operands = 1,
         .most_operands = 2},
    [COMMAND_BENCH] =
        {.name = "bench",
         .operands = " PIPELINE [FILE]",
         .first_operand = OPERAND_PIPELINE,
         .summary = "time a pipeline on a file or on noise, beside a copy of the same bytes",
         .details =
             "Times PIPELINE on FILE, or on noise, with the image already on the device, and beside it a plain copy\n"
             "of as many bytes. Start-up does not count here, so auto takes the fastest device.",
         .options = PIPELINE_OPTIONS | READING_OPTIONS | SHAPE_OPTIONS,
         .least_operands = 1,
         .most_operands = 2},
    [COMMAND_DEVICES] = {.name = "devices",
                         .operands = "",
                         .first_operand = OPERAND_NONE,
                         .summary = "list the CPU and the CUDA and OpenCL devices",
                         .details =
                             "Lists the devices by the names that --device takes, and says why if one cannot be used.",
                         .options = TAKES(JSON)},
    [COMMAND_OPS] = {.name = "ops",
                     .operands = " [NAME]",
                     .first_operand = OPERAND_STAGE,
                     .summary = "list the operations, or describe one",
                     .details = "Lists the stages that pipelines are made of, or gives the definition of one.",
                     .options = TAKES(JSON) | TAKES(MARKDOWN),
                     .most_operands = 1},
    [COMMAND_INFO] =
        {.name = "info",
         .operands = " FILE...",
         .first_operand = OPERAND_FILE,
         .summary = "show the size, type, axes, calibration, colour and private data of image files",
         .details =
             "Shows each file as a pipeline would get it. Only headers are read, so damage further on goes unseen.",
         .options = READING_OPTIONS | TAKES(TOLERANT) | TAKES(JSON),
         .least_operands = 1,
         .most_operands = INT_MAX},
};
