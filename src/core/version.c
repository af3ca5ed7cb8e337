#include <pixfuse/base.h>

#define QUOTE(number) #number
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *pxf_version(void) {
    return DOTTED(PXF_VERSION_MAJOR, PXF_VERSION_MINOR, PXF_VERSION_PATCH);
}
