#include "checks.h"

#include <algorithm>

const char *answer_in_cpp(probe *probes, int count) {
    std::transform(probes, probes + count, probes, probe_answer);
    return nullptr;
}
