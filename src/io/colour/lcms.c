#include "io/colour/lcms.h"

#include "core/error.h"

#ifdef PXF_LIBLCMS2
#include <errno.h>
#include <lcms2.h>
#include <stdlib.h>
#include <string.h>

#include "core/image.h"
#include "io/codec_library.h"

#define LCMS_FUNCTIONS(X)           \
    X(cmsBuildParametricToneCurve)  \
    X(cmsBuildTabulatedToneCurve16) \
    X(cmsCloseProfile)              \
    X(cmsCreateGrayProfile)         \
    X(cmsCreateRGBProfile)          \
    X(cmsCreateTransform)           \
    X(cmsCreate_sRGBProfile)        \
    X(cmsD50_xyY)                   \
    X(cmsDeleteTransform)           \
    X(cmsDoTransform)               \
    X(cmsFreeToneCurve)             \
    X(cmsGetProfileInfo)            \
    X(cmsMLUalloc)                  \
    X(cmsMLUfree)                   \
    X(cmsMLUsetASCII)               \
    X(cmsOpenProfileFromMem)        \
    X(cmsSaveProfileToMem)          \
    X(cmsWriteTag)

static struct { LCMS_FUNCTIONS(PXF_DECLARED_POINTER) } lcms;

pxf_status pxf_load_lcms(pxf_error *error) {
    static const char *const names[] = {LCMS_FUNCTIONS(PXF_DECLARED_NAME)};
    static pxf_codec_library library = {PXF_LIBLCMS2, "the colours of such", names, PXF_COUNT(names), &lcms, false};
    return pxf_codec_library_load(&library, error);
}

static cmsToneCurve *build_curve(const pxf_tone_curve *curve) {
    if (!curve->table) {
        const double p[] = {curve->gamma, curve->a, curve->b, curve->c, curve->d, curve->e, curve->f};
        const bool offset = curve->e != 0 || curve->f != 0, power = curve->a == 1 && curve->b == 0 && curve->d == 0;
        return lcms.cmsBuildParametricToneCurve(NULL, offset ? 5 : power ? 1 : 4, p);
    }
    uint16_t *table = malloc(curve->table_size * sizeof *table);
    if (!table)
        return NULL;
    memcpy(table, curve->table, curve->table_size * sizeof *table);
    pxf_reorder(table, curve->table_size, sizeof *table, true);
    cmsToneCurve *built = lcms.cmsBuildTabulatedToneCurve16(NULL, curve->table_size, table);
    free(table);
    return built;
}

static cmsHPROFILE build_profile(const pxf_colour_space *space) {
    cmsToneCurve *curve = build_curve(&space->curve);
    if (!curve)
        return NULL;
    const double *xy = space->chromaticities;
    const cmsCIExyY white = {xy[0], xy[1], 1};
    const cmsCIExyYTRIPLE primaries = {{xy[2], xy[3], 1}, {xy[4], xy[5], 1}, {xy[6], xy[7], 1}};
    cmsHPROFILE profile = space->channels == 1
                              ? lcms.cmsCreateGrayProfile(lcms.cmsD50_xyY(), curve)
                              : lcms.cmsCreateRGBProfile(&white, &primaries, (cmsToneCurve *[]){curve, curve, curve});
    lcms.cmsFreeToneCurve(curve);
    return profile;
}

static void close_profile(cmsHPROFILE profile) {
    if (profile)
        lcms.cmsCloseProfile(profile);
}

pxf_status pxf_lcms_make_profile(const pxf_colour_space *space, pxf_bytes *icc, pxf_error *error) {
    static const uint8_t fixed_date[] = {2000 >> 8, 2000 & UINT8_MAX, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0};
    PXF_TRY(pxf_load_lcms(error));
    cmsHPROFILE profile = build_profile(space);
    cmsMLU *name = lcms.cmsMLUalloc(NULL, 1);
    cmsUInt32Number size;
    const bool ready = profile && name && lcms.cmsMLUsetASCII(name, "en", "US", space->name) &&
                       lcms.cmsWriteTag(profile, cmsSigProfileDescriptionTag, name) &&
                       lcms.cmsSaveProfileToMem(profile, NULL, &size);
    uint8_t *bytes = ready ? pxf_bytes_extend(icc, size) : NULL;
    const bool saved = bytes && lcms.cmsSaveProfileToMem(profile, bytes, &size);
    if (saved)
        memcpy(bytes + offsetof(cmsICCHeader, date), fixed_date, sizeof fixed_date);
    lcms.cmsMLUfree(name);
    close_profile(profile);
    return saved ? PXF_OK : pxf_fail_memory(error, "a colour profile");
}

static cmsHPROFILE open_profile(const pxf_bytes *icc) {
    return icc->size <= INT32_MAX ? lcms.cmsOpenProfileFromMem(icc->data, (cmsUInt32Number)icc->size) : NULL;
}

/* As UTF-8. Controls and halves of surrogate pairs become '?'. */
static char *put_character(char *at, uint32_t code) {
    if (code < ' ' || (code >= 0x7F && code < 0xA0) || (code >= 0xD800 && code < 0xE000) || code > UINT16_MAX)
        code = '?';
    const int more = (code >= 0x80) + (code >= 0x800);
    *at++ = (char)(more ? 0xFF80U >> more | code >> 6 * more : code);
    for (int i = more - 1; i >= 0; i--)
        *at++ = (char)(0x80 | (code >> 6 * i & 0x3F));
    return at;
}

void pxf_lcms_describe(const pxf_bytes *icc, pxf_colour_name *name) {
    wchar_t text[sizeof name->chars] = {0};
    cmsHPROFILE profile = pxf_load_lcms(NULL) == PXF_OK ? open_profile(icc) : NULL;
    if (profile)
        lcms.cmsGetProfileInfo(profile, cmsInfoDescription, "en", "US", text, sizeof text);
    close_profile(profile);
    char *at = name->chars;
    for (size_t i = 0; text[i] && at + 4 <= name->chars + sizeof name->chars; i++) {
        at = put_character(at, (uint32_t)text[i]);
        *at = '\0';
    }
}

static cmsUInt32Number pixel_format(int32_t channels, pxf_type type) {
    const cmsUInt32Number space = channels == 1 ? PT_GRAY : channels == 3 ? PT_RGB : PT_CMYK;
    return COLORSPACE_SH(space) | CHANNELS_SH((cmsUInt32Number)channels) |
           BYTES_SH((cmsUInt32Number)pxf_type_size(type)) | FLOAT_SH((cmsUInt32Number)(type == PXF_F32));
}

pxf_status pxf_lcms_create(const pxf_bytes *icc, pxf_type type, void **transform, pxf_error *error) {
    PXF_TRY(pxf_load_lcms(error));
    const int32_t channels = pxf_icc_channels(icc);
    const pxf_colour_space gray = {.channels = 1, .curve = pxf_srgb_curve};
    cmsHPROFILE to = channels == 1 ? build_profile(&gray) : lcms.cmsCreate_sRGBProfile();
    if (!to)
        return pxf_fail_memory(error, "a colour profile");
    /* Optimising resamples the transform on a coarse grid. That suits 8 bits, and inks, which come from such a grid. */
    const cmsUInt32Number flags = channels == 1 || (channels == 3 && type != PXF_U8) ? cmsFLAGS_NOOPTIMIZE : 0;
    errno = 0;
    cmsHPROFILE from = open_profile(icc);
    *transform = from ? lcms.cmsCreateTransform(from, pixel_format(channels, type), to,
                                                pixel_format(channels == 1 ? 1 : 3, type), INTENT_PERCEPTUAL, flags)
                      : NULL;
    const bool out_of_memory = !*transform && errno == ENOMEM;
    close_profile(from);
    close_profile(to);
    return out_of_memory ? pxf_fail_memory(error, "a colour transform") : PXF_OK;
}

void pxf_lcms_apply(void *transform, const void *from, void *to, int32_t count) {
    lcms.cmsDoTransform(transform, from, to, (cmsUInt32Number)count);
}

void pxf_lcms_destroy(void *transform) {
    lcms.cmsDeleteTransform(transform);
}

#else

pxf_status pxf_load_lcms(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "this pixfuse was built without Little CMS, which converting colour needs");
}

pxf_status pxf_lcms_make_profile(const pxf_colour_space *space, pxf_bytes *icc, pxf_error *error) {
    (void)space, (void)icc;
    return pxf_load_lcms(error);
}

void pxf_lcms_describe(const pxf_bytes *icc, pxf_colour_name *name) {
    (void)icc, (void)name;
}

pxf_status pxf_lcms_create(const pxf_bytes *icc, pxf_type type, void **transform, pxf_error *error) {
    (void)icc, (void)type, (void)transform;
    return pxf_load_lcms(error);
}

void pxf_lcms_apply(void *transform, const void *from, void *to, int32_t count) {
    (void)transform, (void)from, (void)to, (void)count;
}

void pxf_lcms_destroy(void *transform) {
    (void)transform;
}

#endif
