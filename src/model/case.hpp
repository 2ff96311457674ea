#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "choices.hpp"

namespace oxbench {

using Index = std::int64_t;

// A number that does not apply.
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

struct Kernel;

struct Range {
  Index begin = 0;
  Index end = 0;

  Index size() const { return end - begin; }
};

// Part `index` of `count` nearly equal parts of [0, total). The first are the largest.
inline Range part_of(Index total, Index count, Index index) {
  const auto start = [&](Index i) { return i * (total / count) + std::min(i, total % count); };
  return {start(index), start(index + 1)};
}

// C is m by n, and k is summed over. A kernel that is not on matrices has its size in n.
struct Shape {
  Index m = 1;
  Index n = 1;
  Index k = 1;
};

// How long to sample a case, in seconds.
struct Budget {
  double min_time = 0.2;
  double max_time = 2;
};

// What was given for one of a kernel's own options.
struct OptionValue {
  std::string name, value;
  std::string checksum{};  // of the contents, if the value names a file
};

// One thing to measure.
struct Case {
  const Kernel* kernel = nullptr;
  Backend backend{};
  std::string variant;
  Type type{};
  Data data{};
  Launch launch{};
  Scaling scaling{};
  Placement placement{};
  std::string size;     // as it was asked for
  Shape shape;          // over all ranks; one copy, if replicated
  Index parameter = 0;  // if the kernel has one
  int threads = 1;
  int ranks = 1;
  int repeat = 0;       // the pass, or in a burn-in the case's turn
  double duration = 0;  // of a turn, in seconds
  std::uint64_t seed = 1;
  MpiBuffers mpi_buffers{};
  Budget budget;
  double workspace_limit = std::numeric_limits<double>::infinity();  // in bytes, for each rank
  std::vector<OptionValue> options;

  // The value of one of `kernel->options`. It is empty if none was given.
  std::string option(const std::string& name) const;

  int copies() const { return scaling == Scaling::replicated ? ranks : 1; }
  int ranks_per_copy() const { return ranks / copies(); }
  // The part of [0, n) that a rank has, of those that share a copy.
  Range share(int rank) const { return part_of(shape.n, ranks_per_copy(), rank); }

  // Whether the arrays are in another memory than the host's.
  bool on_device() const { return traits(backend).device != Device::host; }
  bool is_burn_in() const { return duration > 0; }
  bool calls_vendor() const { return variant == "vendor"; }
};

}  // namespace oxbench
