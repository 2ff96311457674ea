#pragma once

#include <memory>

#include "workloads/workload.hpp"

namespace oxbench {

// Throws CannotRun, with the valid range, for a parameter that the probe cannot do.
std::unique_ptr<Workload> make_probe(const Setup& setup);

}  // namespace oxbench
