/* Running a plan in strips, which must give what it gives in one piece. */
#ifndef TESTS_ENGINE_STRIPS_H
#define TESTS_ENGINE_STRIPS_H

#include "compare.h"

/* The runner has just made `expected` of `input`, which is one image. Fails, saying how, if the result or a reported
 * value differs, or if rows pass otherwise than a file allows. */
pxf_status check_strips(const runner *whole, const pxf_image *input, const pxf_image *expected, pxf_error *error);

#endif
