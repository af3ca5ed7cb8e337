#include "io/colour/links.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "core/error.h"
#include "io/colour/lcms.h"
#include "io/colour/tables.h"
#include "io/samples.h"

enum {
    KEPT_LINKS = 8
};

struct pxf_link {
    int users; /* the list of kept links is one */
    pxf_type type;
    /* Each is quicker than the next, and the first that is there is used. */
    uint16_t *grays; /* the result for each value */
    pxf_colour_tables *tables;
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
    free(link->grays);
    free(link->tables);
    free(link);
}

static pxf_status tabulate_grays(pxf_link *link, pxf_error *error) {
    const int32_t count = link->type == PXF_U8 ? UINT8_MAX + 1 : UINT16_MAX + 1;
    link->grays = malloc((size_t)count * sizeof *link->grays);
    if (!link->grays)
        return pxf_fail_memory(error, "a colour transform");
    for (int32_t i = 0; i < count; i++)
        link->grays[i] = (uint16_t)(link->type == PXF_U8 ? i * 257 : i);
    pxf_lcms_apply(link->lcms, link->grays, link->grays, count);
    for (int32_t i = 0; link->type == PXF_U8 && i < count; i++)
        link->grays[i] = (uint16_t)pxf_rescale(link->grays[i], UINT16_MAX, UINT8_MAX);
    return PXF_OK;
}

static pxf_status fill(pxf_link *link, const pxf_bytes *icc, pxf_error *error) {
    pxf_shaper shaper;
    if (pxf_colour_tables_suit(icc, link->type, &shaper)) {
        link->tables = pxf_colour_tables_create(&shaper, link->type);
        return link->tables ? PXF_OK : pxf_fail_memory(error, "a colour transform");
    }
    const bool few_values = pxf_icc_channels(icc) == 1 && link->type != PXF_F32;
    PXF_TRY(pxf_lcms_create(icc, few_values ? PXF_U16 : link->type, &link->lcms, error));
    return few_values && link->lcms ? tabulate_grays(link, error) : PXF_OK;
}

static pxf_status find_or_create(const pxf_bytes *icc, pxf_type type, pxf_link **link, pxf_error *error) {
    for (size_t i = 0; i < KEPT_LINKS && kept[i]; i++)
        if (kept[i]->type == type && kept[i]->icc_bytes == icc->size &&
            memcmp(kept[i]->icc, icc->data, icc->size) == 0) {
            *link = kept[i];
            return PXF_OK;
        }
    pxf_link *made = malloc(sizeof *made + icc->size);
    if (!made)
        return pxf_fail_memory(error, "a colour transform");
    *made = (pxf_link){.users = 1, .type = type, .icc_bytes = icc->size};
    memcpy(made->icc, icc->data, icc->size);
    const pxf_status status = fill(made, icc, error);
    if (status != PXF_OK || (!made->lcms && !made->tables)) {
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
    if (link->grays && link->type == PXF_U8)
        for (int32_t x = 0; x < count; x++)
            ((uint8_t *)to)[x] = (uint8_t)link->grays[((const uint8_t *)from)[x]];
    else if (link->grays)
        for (int32_t x = 0; x < count; x++)
            ((uint16_t *)to)[x] = link->grays[((const uint16_t *)from)[x]];
    else if (link->tables)
        pxf_colour_tables_apply(link->tables, from, to, count);
    else
        pxf_lcms_apply(link->lcms, from, to, count);
}

void pxf_link_release(pxf_link *link) {
    pthread_mutex_lock(&lock);
    drop(link);
    pthread_mutex_unlock(&lock);
}
