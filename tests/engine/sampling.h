/* Which cases a quick run takes (--one-in and --slow-one-in).
 *
 * A case's kind is its test function and its stage; chains of several stages are one kind. The first case of each kind
 * in each group always runs, so a sample loses only further formats, arguments and chains. OpenCL on a CPU, where each
 * case costs a compilation, gets the first case of each test function. Of the other cases one in N runs. */
#ifndef TESTS_ENGINE_SAMPLING_H
#define TESTS_ENGINE_SAMPLING_H

#include "cases.h"

void sampling_start_group(void);
/* Whether the group's next case runs at all. Clears its `on_slow` if it is not to run there. */
bool sampling_takes(test_case *test);
/* Says how many cases were left out, in the words that tests/support/tally.py counts. */
void sampling_report(void);

#endif
