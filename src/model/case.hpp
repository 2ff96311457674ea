#pragma once

#include <cstdint>
#include <limits>
#include <string>

#include "model/choices.hpp"

namespace oxbench {

using Index = std::int64_t;

// A number that does not apply.
inline constexpr double absent = std::numeric_limits<double>::quiet_NaN();

struct Kernel;

// C is m by n, and k is summed over. A vector has n elements.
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

// One thing to measure.
struct Case {
  const Kernel* kernel = nullptr;
  Backend backend{};
  Variant variant{};
  Type type{};
  Data data{};
  Launch launch{};
  Scaling scaling{};
  Placement placement{};
  std::string size;     // as it was asked for
  Shape shape;          // over all ranks; one copy, if replicated
  Index parameter = 0;  // of a probe
  int threads = 1;
  int ranks = 1;
  int repeat = 0;  // the pass
  std::uint64_t seed = 1;
  MpiBuffers mpi_buffers{};
  Budget budget;

  int copies() const { return scaling == Scaling::replicated ? ranks : 1; }
  int ranks_per_copy() const { return ranks / copies(); }
};

}  // namespace oxbench
