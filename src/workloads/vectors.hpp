#pragma once

#include "workloads/workload.hpp"

namespace oxbench {

std::unique_ptr<Workload> make_elementwise(const Setup& setup);
std::unique_ptr<Workload> make_dot(const Setup& setup);

}  // namespace oxbench
