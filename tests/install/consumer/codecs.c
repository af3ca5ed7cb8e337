/* Calls into the file formats, so that a static link fails unless the package names libpng, zlib and libjpeg. */
#include <stdio.h>

#include <pixfuse/file.h>

int main(void) {
    if (pxf_file_format_check("png", NULL) != PXF_OK || pxf_file_format_check("jpeg", NULL) != PXF_OK)
        return 1;
    puts("png jpeg");
    return 0;
}
