// What is known about a kernel without running it.
#pragma once

#include <string_view>
#include <vector>

#include "model/case.hpp"

namespace oxbench {

// Kernels of one family share a workload, and the meaning of a size.
enum class Family { elementwise, dot, gemm, invert, probe };

// Of one call on one copy of the problem.
struct Cost {
  double flops = 0;
  double read_bytes = 0;
  double written_bytes = 0;
};

// The α of the vector kernels.
inline constexpr double vector_alpha = 0.4;

struct Elementwise {
  int inputs = 0;
  int flops = 0;          // per element
  bool in_place = false;  // the output is the last input
  // What validation expects; written apart from the kernel, so that the two can disagree.
  double (*reference)(double alpha, double first, double second) = nullptr;
};

struct Probe {
  std::string_view parameter;                                     // what `--parameter` means
  std::string_view default_sweep;                                 // in the grammar of sizes
  Index (*auto_size)(const Case&, double cache_bytes) = nullptr;  // the n of `--size auto`
  double (*memory_bytes)(const Case&) = nullptr;
};

struct Kernel {
  std::string_view name;
  std::string_view operation;
  Family family{};
  std::vector<Type> types;
  std::vector<Variant> variants;
  Cost (*cost)(const Case&) = nullptr;
  Elementwise elementwise{};
  Probe probe{};

  bool works_on_vectors() const { return family == Family::elementwise || family == Family::dot; }
  bool works_on_matrices() const { return family == Family::gemm || family == Family::invert; }
  // Whether several ranks can share one copy of the problem.
  bool distributes() const { return works_on_vectors() || family == Family::gemm; }
};

const std::vector<Kernel>& kernel_table();

// Null if there is none of that name.
const Kernel* find_kernel(std::string_view name);

bool ranks_communicate(const Case& c);

}  // namespace oxbench
