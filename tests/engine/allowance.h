/* Back ends need not agree to the bit after a transform, so each is held to the range that the reference allows. */
#ifndef TESTS_ENGINE_ALLOWANCE_H
#define TESTS_ENGINE_ALLOWANCE_H

#include "buffer.h"
#include "cases.h"

/* Gapless images between which each sample must lie, in either order. A NaN in them allows anything. */
typedef struct allowance {
    pxf_image first, second;
} allowance;

/* The stages before the pipeline's last transform must give the same bytes everywhere, and those after it must be
 * monotonic, since the two ends of the range are put through them. `mask` is fftmask's picture, or NULL. */
allowance allowance_create(const test_case *test, const char *pipeline, const pxf_image *input, const pxf_image *mask);
void allowance_destroy(const allowance *allowed);

/* Replaces each sample of `block`, laid out like `like`, with the first image's if it is allowed. A right result then
 * has the very bytes of that image. Prints the first sample that is not allowed, and returns whether all were. */
bool allowance_settle(const allowance *allowed, const buffer *like, void *block);

#endif
