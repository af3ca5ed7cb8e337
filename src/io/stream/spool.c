#include "io/stream/spool.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "core/error.h"
#include "core/interrupt.h"
#include "core/memory.h"

static pxf_status fail_from_errno(pxf_error *error) {
    return pxf_fail(error, PXF_ERROR_FILE, "cannot use a temporary file: %s", strerror(errno));
}

static pxf_status store(pxf_spool *spool, pxf_error *error) {
    if (!spool->stored)
        spool->descriptor = pxf_spool_create_beside(spool->beside);
    if (spool->descriptor < 0)
        return fail_from_errno(error);
    const size_t count = spool->latest.size;
    spool->stored += count;
    spool->latest.size = 0;
    return pxf_write_fully(spool->descriptor, spool->latest.data, count, -1) ? PXF_OK : fail_from_errno(error);
}

pxf_status pxf_spool_append(pxf_spool *spool, const void *bytes, size_t count, pxf_error *error) {
    pxf_bytes_append(&spool->latest, bytes, count);
    PXF_TRY(pxf_bytes_check(&spool->latest, "the encoder", error));
    return spool->latest.size < PXF_SPOOL_BYTES ? PXF_OK : store(spool, error);
}

pxf_status pxf_spool_copy(pxf_spool *spool, uint64_t offset, uint64_t count, pxf_sink *sink, pxf_error *error) {
    if (!spool->stored)
        return count ? pxf_sink_write(sink, spool->latest.data + offset, count, error) : PXF_OK;
    /* Its memory is then free to pass the bytes through. */
    PXF_TRY(store(spool, error));
    for (const uint64_t end = offset + count; offset < end;) {
        const size_t wanted = (size_t)pxf_min((int64_t)(end - offset), PXF_SPOOL_BYTES);
        const ssize_t found = pread(spool->descriptor, spool->latest.data, wanted, (off_t)offset);
        PXF_TRY(pxf_check_interrupt(error));
        if (found < 0 && errno == EINTR)
            continue;
        if (found <= 0)
            return fail_from_errno(error);
        PXF_TRY(pxf_sink_write(sink, spool->latest.data, (size_t)found, error));
        offset += (uint64_t)found;
    }
    return PXF_OK;
}

void pxf_spool_close(pxf_spool *spool) {
    if (spool->stored)
        close(spool->descriptor);
    pxf_bytes_free(&spool->latest);
}
