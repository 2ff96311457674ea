#pragma once

#include <functional>

#include "parallel/communicator.hpp"

namespace oxbench {

// Runs on every rank, and returns the exit code.
using Command = std::function<int(const Communicator& world)>;

// Empty after `--help` and `--version`, which are answered here. A wrong command line gives a
// command that throws, so that only one rank reports it.
Command parse_command_line(int argc, char** argv);

}  // namespace oxbench
