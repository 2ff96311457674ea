// The commands but `invert`. Each runs on every rank, and returns the exit code.
#pragma once

#include <string>

#include "../parallel/communicator.hpp"
#include "../study/options.hpp"

namespace oxbench {

struct RunArguments {
  std::string deck;  // its path, or empty
  Settings settings;
  std::string command_line;
};

// Called before MPI starts. False for a run that only times messages, which MPI's locks would slow.
bool needs_threaded_mpi(const RunArguments& arguments);

int info_command(const Communicator& world);
int list_command(const Communicator& world);
int run_command(const RunArguments& arguments, const Communicator& world);

}  // namespace oxbench
