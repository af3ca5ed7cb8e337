#include "io/metadata/privacy.h"

#include <string.h>
#include <strings.h>

#include "core/error.h"
#include "io/metadata/texts.h"
#include "io/options.h"

bool pxf_may_keep(pxf_data_kind kind, unsigned keep) {
    switch (kind) {
    case PXF_DATA_PUBLIC:
        return true;
    case PXF_DATA_POSITION:
        return keep & PXF_PRIVATE_GPS;
    case PXF_DATA_SERIAL:
    case PXF_DATA_OWNER:
    case PXF_DATA_MAKER_NOTE:
        return keep & PXF_PRIVATE_DEVICE;
    case PXF_DATA_UNKNOWN:
        return keep == PXF_PRIVATE_ALL;
    default:
        return false;
    }
}

bool pxf_text_holds_picture(const char *text) {
    return strstr(text, "/9j/") || strstr(text, "iVBORw0KGgo");
}

/* Where a JPEG's coded data starts, if segments lead there from `at`; otherwise 0. */
static size_t skip_jpeg_header(const uint8_t *bytes, size_t size, size_t at) {
    for (int segments = 0; segments < 64 && at + 4 <= size && bytes[at] == 0xFF && bytes[at + 1] >= 0xC0; segments++) {
        if (bytes[at + 1] == 0xDA)
            return segments ? at : 0;
        at += 2 + pxf_load_integer(bytes + at + 2, 2, true);
    }
    return 0;
}

size_t pxf_tag_find_picture(const pxf_tag *tag, size_t *start) {
    const uint8_t *bytes = tag->values;
    const size_t size = pxf_tag_bytes(tag);
    /* Minolta and Sony change the 0xFF that a JPEG starts with. */
    for (; *start + 2 < size; ++*start) {
        const size_t data = bytes[*start + 1] == 0xD8 ? skip_jpeg_header(bytes, size, *start + 2) : 0;
        const uint8_t *end = data ? memmem(bytes + data, size - data, "\xFF\xD9", 2) : NULL;
        if (data)
            return (end ? (size_t)(end + 2 - bytes) : size) - *start;
    }
    return 0;
}

/* The first eight bytes name the character set. Cameras also put their logs there. */
static bool is_comment(const pxf_tag *tag, bool big_endian, bool *failed) {
    const char *values = tag->values;
    if (tag->count <= 8)
        return false;
    const char *charset = strcmp(values, "UNICODE") ? NULL : big_endian ? "UTF-16BE" : "UTF-16LE";
    pxf_texts comment = {0};
    pxf_texts_add_encoded(&comment, "", values + 8, tag->count - 8, charset);
    const char *text = pxf_texts_find(&comment, "");
    const bool is_text = text && !pxf_text_holds_picture(text);
    *failed |= comment.failed;
    pxf_bytes_free(&comment);
    return is_text;
}

static pxf_data_kind kind_of_exif_number(int32_t number) {
    static const struct {
        int32_t first, last;
        pxf_data_kind kind;
    } ranges[] = {
        {33434, 33437, PXF_DATA_PUBLIC},     /* exposure time and aperture */
        {34850, 34852, PXF_DATA_PUBLIC},     /* exposure program */
        {34855, 34869, PXF_DATA_PUBLIC},     /* sensitivity */
        {36864, 36882, PXF_DATA_PUBLIC},     /* version, dates and time zones */
        {37121, 37121, PXF_DATA_PUBLIC},     /* components */
        {37122, 37122, PXF_DATA_STORAGE},    /* compressed bits a pixel */
        {37377, 37386, PXF_DATA_PUBLIC},     /* shutter speed to focal length */
        {37396, 37396, PXF_DATA_PUBLIC},     /* subject area */
        {37500, 37500, PXF_DATA_MAKER_NOTE}, /* the note itself */
        {37520, 37522, PXF_DATA_PUBLIC},     /* fractions of seconds */
        {37888, 37893, PXF_DATA_PUBLIC},     /* temperature to the camera's tilt */
        {40960, 40963, PXF_DATA_PUBLIC},     /* version, colour space and size */
        {41483, 41495, PXF_DATA_PUBLIC},     /* flash energy to sensing method */
        {41728, 41730, PXF_DATA_PUBLIC},     /* source, scene and filter pattern */
        {41985, 41994, PXF_DATA_PUBLIC},     /* rendering to sharpness */
        {41996, 41996, PXF_DATA_PUBLIC},     /* distance range */
        {42016, 42016, PXF_DATA_SERIAL},     /* the picture's unique ID */
        {42032, 42032, PXF_DATA_OWNER},      /* of the camera */
        {42033, 42033, PXF_DATA_SERIAL},     /* of the body */
        {42034, 42036, PXF_DATA_PUBLIC},     /* the kind of lens */
        {42037, 42037, PXF_DATA_SERIAL},     /* of the lens */
        {42038, 42044, PXF_DATA_PUBLIC},     /* title, photographer, editor and software */
        {42080, 42082, PXF_DATA_PUBLIC},     /* composite exposures */
        {42240, 42240, PXF_DATA_PUBLIC},     /* gamma */
        {59932, 59932, PXF_DATA_STORAGE},    /* Windows' padding */
        {65000, 65000, PXF_DATA_OWNER},      /* as Camera Raw writes it */
        {65001, 65001, PXF_DATA_SERIAL},     /* likewise */
    };
    for (size_t i = 0; i < PXF_COUNT(ranges); i++)
        if (number >= ranges[i].first && number <= ranges[i].last)
            return ranges[i].kind;
    return PXF_DATA_UNKNOWN;
}

pxf_data_kind pxf_kind_of_tag(const pxf_tag *tag, bool big_endian, bool *failed) {
    const int32_t number = tag->name & 0xFFFF, directory = tag->name - number;
    size_t start = 0;
    if (tag->name != PXF_TAG_MAKER_NOTE && pxf_tag_type_size(tag->type) == 1 &&
        (pxf_tag_find_picture(tag, &start) || (directory && pxf_text_holds_picture(tag->values))))
        return PXF_DATA_PREVIEW;
    if (tag->name == PXF_TAG_USER_COMMENT)
        return is_comment(tag, big_endian, failed) ? PXF_DATA_PUBLIC : PXF_DATA_UNKNOWN;
    switch (directory) {
    case PXF_EXIF_DIRECTORY:
        return kind_of_exif_number(number);
    case PXF_GPS_DIRECTORY:
        return PXF_DATA_POSITION;
    case PXF_INTEROP_DIRECTORY: /* after its index and version come another file's name and size */
        return number <= 2 ? PXF_DATA_PUBLIC : PXF_DATA_STORAGE;
    default: /* of the main directory only chosen tags are read */
        return number == PXF_TAG_CAMERA_SERIAL ? PXF_DATA_SERIAL
               : number == PXF_TAG_COMPUTER    ? PXF_DATA_UNKNOWN
                                               : PXF_DATA_PUBLIC;
    }
}

/* Makers have their own namespaces, but name things alike. */
static pxf_data_kind kind_by_name(const char *name) {
    if (strcasestr(name, "gps") || strcasestr(name, "latitude") || strcasestr(name, "longitude") ||
        strcasestr(name, "altitude"))
        return PXF_DATA_POSITION;
    if (strcasestr(name, "serial"))
        return PXF_DATA_SERIAL;
    return strcasestr(name, "ownername") ? PXF_DATA_OWNER : PXF_DATA_UNKNOWN;
}

pxf_data_kind pxf_kind_of_text(const char *keyword, const char *text) {
    static const char *const keywords[] = {"Title",    "Author",     "Description", "Copyright", "Creation Time",
                                           "Software", "Disclaimer", "Warning",     "Source",    "Comment",
                                           "Artist",   "Caption",    "License"};
    if (pxf_text_holds_picture(text))
        return PXF_DATA_PREVIEW;
    for (size_t i = 0; i < PXF_COUNT(keywords); i++)
        if (strcasecmp(keyword, keywords[i]) == 0)
            return PXF_DATA_PUBLIC;
    /* ImageMagick and file managers note the size and the coding under these. */
    const bool is_note = pxf_starts_with_any(keyword, "exif: tiff: jpeg: png: icc: Thumb::");
    const pxf_data_kind kind = kind_by_name(keyword);
    return kind == PXF_DATA_UNKNOWN && is_note ? PXF_DATA_STORAGE : kind;
}

/* The first that matches counts. Fields of structures are listed as properties are. */
static const struct {
    const char *prefixes, *names; /* the second is NULL for all */
    pxf_data_kind kind;
    bool has_places; /* in the picture */
} properties[] = {
    {"rdf xml xmpRights cc", NULL, PXF_DATA_PUBLIC, false},
    {"dc",
     "contributor creator date description identifier language publisher relation rights source subject title type",
     PXF_DATA_PUBLIC, false},
    {"dc", "coverage", PXF_DATA_POSITION, false},
    {"dc", "format", PXF_DATA_STORAGE, false},
    {"xmp", "CreateDate CreatorTool Label MetadataDate ModifyDate Nickname Rating", PXF_DATA_PUBLIC, false},
    {"xmp", "Thumbnails PageInfo", PXF_DATA_PREVIEW, false},
    {"xmpMM", "DocumentID InstanceID OriginalDocumentID", PXF_DATA_SERIAL, false},
    {"photoshop",
     "AuthorsPosition CaptionWriter Category Credit DateCreated Headline Instructions Source SupplementalCategories "
     "TransmissionReference Urgency",
     PXF_DATA_PUBLIC, false},
    {"photoshop", "City Country State", PXF_DATA_POSITION, false},
    {"photoshop", "ColorMode EmbeddedXMPDigest ICCProfile LegacyIPTCDigest", PXF_DATA_STORAGE, false},
    {"Iptc4xmpCore",
     "AltTextAccessibility ExtDescrAccessibility IntellectualGenre Scene SubjectCode CreatorContactInfo CiAdrCity "
     "CiAdrCtry CiAdrExtadr CiAdrPcode CiAdrRegion CiEmailWork CiTelWork CiUrlWork",
     PXF_DATA_PUBLIC, false},
    {"Iptc4xmpCore Iptc4xmpExt",
     "City CountryCode CountryName Location LocationCreated LocationId LocationName LocationShown ProvinceState "
     "Sublocation WorldRegion",
     PXF_DATA_POSITION, false},
    {"Iptc4xmpExt", "DigitalSourceType Event", PXF_DATA_PUBLIC, false},
    {"Iptc4xmpExt", "ImageRegion", PXF_DATA_UNKNOWN, true},
    {"plus",
     "CopyrightOwner CopyrightOwnerID CopyrightOwnerName CopyrightStatus CreditLineRequired DataMining ImageCreator "
     "ImageCreatorID ImageCreatorName ImageSupplier ImageSupplierID ImageSupplierName Licensor LicensorEmail "
     "LicensorID LicensorName LicensorURL OtherConstraints TermsAndConditionsText TermsAndConditionsURL Version",
     PXF_DATA_PUBLIC, false},
    {"lr", "hierarchicalSubject", PXF_DATA_PUBLIC, false},
    {"tiff", "Artist Copyright DateTime ImageDescription Make Model Software", PXF_DATA_PUBLIC, false},
    {"exif exifEX aux",
     "ApertureValue DateTimeDigitized DateTimeOriginal ExposureBiasValue ExposureMode ExposureProgram ExposureTime "
     "FNumber Flash Fired Function Mode RedEyeMode Return FocalLength FocalLengthIn35mmFilm ISOSpeedRatings Lens "
     "LensID LensInfo LensMake LensModel LensSpecification MaxApertureValue MeteringMode PhotographicSensitivity "
     "ShutterSpeedValue UserComment WhiteBalance",
     PXF_DATA_PUBLIC, false},
    {"exif exifEX aux", "ImageUniqueID ImageNumber", PXF_DATA_SERIAL, false},
    {"exif exifEX",
     "ColorSpace CompressedBitsPerPixel InteroperabilityIndex MakerNote NativeDigest PixelXDimension PixelYDimension",
     PXF_DATA_STORAGE, false},
    {"exif", "FocalPlaneXResolution FocalPlaneYResolution SubjectArea SubjectLocation", PXF_DATA_UNKNOWN, true},
    {"GPano", NULL, PXF_DATA_PUBLIC, true},
    {"crs mwg-rs MP", NULL, PXF_DATA_UNKNOWN, true},
    {"xmpGImg GImage GDepth Device", NULL, PXF_DATA_PREVIEW, false},
    /* All but the first describe gain maps, videos and other things that follow the picture in its file. */
    {"tiff xmpNote hdrgm HDRGainMap apdi GCamera Container", NULL, PXF_DATA_STORAGE, false},
};

pxf_data_kind pxf_kind_of_property(const char *prefix, const char *name, bool moved) {
    for (size_t i = 0; prefix && i < PXF_COUNT(properties); i++)
        if (pxf_is_listed(prefix, properties[i].prefixes) &&
            (!properties[i].names || pxf_is_listed(name, properties[i].names)))
            return moved && properties[i].has_places ? PXF_DATA_STORAGE : properties[i].kind;
    return kind_by_name(name);
}
