#pragma once

#include <string>

#include "study/options.hpp"
#include "workloads/workload.hpp"

namespace oxbench {

struct RunArguments {
  std::string deck;  // its path, or empty
  Settings settings;
  std::string command_line;
};

int run_command(const RunArguments& arguments, const Communicator& world,
                const WorkloadFactory& factory);

}  // namespace oxbench
