#include "io/colour/links.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/colour/lcms.h"

enum {
    KEPT_LINKS = 8
};

struct pxf_link {
    int users; /* the list of kept links is one */
    pxf_type type;
    void *lcms;
    size_t icc_bytes;
    uint8_t icc[];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pxf_link *kept[KEPT_LINKS];
static size_t oldest;

static void drop(pxf_link *link) {
    if (!link || --link->users)
        return;
    if (link->lcms)
        pxf_lcms_destroy(link->lcms);
    free(link);
}

static pxf_status find_or_create(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error) {
    for (size_t i = 0; i < KEPT_LINKS && kept[i]; i++)
        if (kept[i]->type == type && kept[i]->icc_bytes == icc->size && memcmp(kept[i]->icc, icc->data, icc->size) == 0) {
            *link = kept[i];
            return PXF_OK;
        }
    pxf_link *made = malloc(sizeof *made + icc->size);
    if (!made)
        return pxf_fail_memory(error, "a colour transform");
    *made = (pxf_link){.users = 1, .type = type, .icc_bytes = icc->size};
    memcpy(made->icc, icc->data, icc->size);
    const pxf_status status = pxf_lcms_create(icc, type, &made->lcms, error);
    if (!made->lcms) {
        drop(made);
        return status;
    }
    drop(kept[oldest]);
    *link = kept[oldest] = made;
    oldest = (oldest + 1) % KEPT_LINKS;
    return PXF_OK;
}

pxf_status pxf_link_acquire(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error) {
    *link = NULL;
    pthread_mutex_lock(&lock);
    const pxf_status status = find_or_create(icc, type, link, error);
    if (*link)
        (*link)->users++;
    pthread_mutex_unlock(&lock);
    return status;
}

void pxf_link_apply(const pxf_link *link, const void *from, void *to, int32_t count) {
    pxf_lcms_apply(link->lcms, from, to, count);
}

void pxf_link_release(pxf_link *link) {
    pthread_mutex_lock(&lock);
    drop(link);
    pthread_mutex_unlock(&lock);
}
