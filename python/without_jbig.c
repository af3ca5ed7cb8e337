/* Takes the place of libjbig in the wheel. Distributions link libtiff to it for the rare TIFF with JBIG compression,
 * but it is under the GPL, so the wheel leaves it out. With these entry points libtiff loads, and refuses such a file.
 */
#include <stddef.h>

/* Declares and defines. Each ignores the arguments that libtiff passes. */
#define ENTRY(type, name)                                   \
    __attribute__((visibility("default"))) type name(void); \
    type name(void)

enum {
    FAILED = 1
};

ENTRY(const char *, jbg_strerror) {
    return "the wheel has no JBIG decoder; convert the file with 'tiffcp -c g4', or build pixfuse with CMake";
}

ENTRY(int, jbg_dec_in) {
    return FAILED;
}

ENTRY(int, jbg_newlen) {
    return FAILED;
}

ENTRY(void, jbg_dec_init) {
}
ENTRY(void, jbg_dec_free) {
}

/* libtiff calls the rest only after decoding, or to write JBIG, which pixfuse never does. */
ENTRY(void *, jbg_dec_getimage) {
    return NULL;
}

ENTRY(unsigned long, jbg_dec_getsize) {
    return 0;
}

ENTRY(void, jbg_enc_init) {
}
ENTRY(void, jbg_enc_out) {
}
ENTRY(void, jbg_enc_free) {
}
