/* The shared library, from C++. */
#include <pixfuse/pixfuse.h>

#include <cstdio>
#include <string>

int main() {
    const std::string expected = std::to_string(PXF_VERSION_MAJOR) + "." + std::to_string(PXF_VERSION_MINOR) + "." +
                                 std::to_string(PXF_VERSION_PATCH);
    std::printf("the headers are %s and the library is %s\n", expected.c_str(), pxf_version());
    return expected == pxf_version() ? 0 : 1;
}
