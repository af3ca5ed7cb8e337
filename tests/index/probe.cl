#include "tests/index/probe.h"

__kernel void answer(__global probe *probes) {
    probes[get_global_id(0)] = probe_answer(probes[get_global_id(0)]);
}
