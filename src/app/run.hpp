#pragma once

#include <string>

#include "parallel/communicator.hpp"
#include "study/options.hpp"

namespace oxbench {

struct RunArguments {
  std::string deck;  // its path, or empty
  Settings settings;
  std::string command_line;
};

int run_command(const RunArguments& arguments, const Communicator& world);

}  // namespace oxbench
