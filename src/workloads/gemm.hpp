#pragma once

#include "workloads/workload.hpp"

namespace oxbench {

std::unique_ptr<Workload> make_gemm(const Setup& setup);

}  // namespace oxbench
