#include "io/codec_library.h"

#include <dlfcn.h>
#include <pthread.h>

static pxf_status load(pxf_codec_library *library, pxf_error *error) {
    void *handle = dlopen(library->soname, RTLD_LAZY | RTLD_LOCAL);
    if (!handle)
        return pxf_fail(error, PXF_ERROR_FILE, "%s files need %s, which cannot be loaded; install it (%s)",
                        library->format, library->soname, dlerror());
    const char *missing = pxf_library_bind(handle, library->names, library->count, library->table);
    if (missing) {
        dlclose(handle);
        return pxf_fail(error, PXF_ERROR_FILE, "%s files need a newer %s: this one lacks %s", library->format,
                        library->soname, missing);
    }
    library->loaded = true;
    return PXF_OK;
}

pxf_status pxf_codec_library_load(pxf_codec_library *library, pxf_error *error) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    const pxf_status status = library->loaded ? PXF_OK : load(library, error);
    pthread_mutex_unlock(&lock);
    return status;
}
