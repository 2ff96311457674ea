#pragma once

#include <functional>

#include "../parallel/communicator.hpp"

namespace oxbench {

struct Command {
  // On every rank. Returns the exit code.
  std::function<int(const Communicator& world)> run;
  bool needs_threaded_mpi = false;
};

// `run` is empty after `--help` and `--version`, which are answered here. A wrong command line
// gives a command that throws, so that only one rank reports it.
Command parse_command_line(int argc, char** argv);

}  // namespace oxbench
