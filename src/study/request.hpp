// A deck and a command line, merged and checked.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "../model/kernel.hpp"
#include "deck.hpp"
#include "values.hpp"

namespace oxbench {

// Stand-ins for rank counts that depend on the job.
inline constexpr int all_ranks = 0;
inline constexpr int rank_sweep = -1;

// An empty list leaves the choice to the build or the kernel.
struct Study {
  std::vector<const Kernel*> kernels;
  std::vector<std::string> backends;  // a backend's name, `gpu` or `parallel`
  std::vector<std::string> variants;
  std::vector<Type> types;
  std::vector<Size> sizes;
  std::vector<Index> parameters;
  std::vector<Data> data;
  std::vector<Launch> launches;
  std::vector<Scaling> scalings;
  std::vector<int> ranks;
  std::vector<Placement> placements;
  Budget budget;
  // What was given for the options of these kernels, by name.
  std::map<std::string, std::vector<std::string>> options{};
};

struct Request {
  std::vector<Study> studies;
  int passes = 1;
  double duration = 0;  // of a burn-in, in seconds
  double timeout = 0;   // in seconds; zero for none
  int threads = 0;      // zero if not given
  MpiBuffers mpi_buffers{};
  std::uint64_t seed = 0;
  std::string label, output;
  Format format{};
  bool resume = false, force = false, dry_run = false;
  std::string effective_deck;
  std::map<std::string, std::string> checksums;  // by path, once `read_option_files` has run
};

// The command line overrides every study. Throws InputError, saying where the wrong value stands.
Request make_request(const Deck& deck, const Settings& command_line);

}  // namespace oxbench
