#include "core/library.h"

#include <dlfcn.h>
#include <string.h>

const char *pxf_library_bind(void *library, const char *const *names, size_t count, void *table) {
    for (size_t i = 0; i < count; i++) {
        void *function = dlsym(library, names[i]);
        if (!function)
            return names[i];
        memcpy((char *)table + i * sizeof function, &function, sizeof function);
    }
    return NULL;
}
