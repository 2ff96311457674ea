#pragma once

#include "workloads/workload.hpp"

namespace oxbench {

// Its operands are the matrix and then the inverse, each column by column without gaps.
std::unique_ptr<Workload> make_invert(const Setup& setup);

}  // namespace oxbench
