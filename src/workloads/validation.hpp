// Judges outputs on the host, in f64, against inputs made anew: nothing is shared with the kernels
// but the generator. docs/method.md derives the tolerances.
#pragma once

#include "workloads/workload.hpp"

namespace oxbench {

// `output` is in the backend's memory, and holds the given elements of the whole vector.
Verdict check_elementwise(const Case& c, Range elements, const void* output);

// `share` is this rank's sum over its elements, and `total` the sum over the team.
Verdict check_dot(const Case& c, const Communicator& team, Range elements, double share,
                  double total);

// `block` is in the backend's memory, and holds the given rows and columns of C, column by column.
Verdict check_gemm(const Case& c, Range rows, Range columns, const void* block);

}  // namespace oxbench
