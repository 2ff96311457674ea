#pragma once

#include "workloads/workload.hpp"

namespace oxbench {

// All of oxbench; returns its exit code. Tests pass a factory of faulty workloads.
int run_program(int argc, char** argv, const WorkloadFactory& factory);

}  // namespace oxbench
