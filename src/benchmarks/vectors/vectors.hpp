#pragma once

#include "../benchmarks.hpp"

namespace oxbench::benchmarks {

enum class Vendor { none, copy, axpy };

struct Formula {
  int inputs;
  int flops;  // per element
  Vendor vendor;
  // What the check expects. It is written apart from the kernel, so that the two can disagree.
  double (*reference)(double s, double first, double second);

  // Whether the output is the last input.
  bool in_place() const { return vendor == Vendor::axpy; }
};

// With the expression in kernels/expressions.hpp that has the kernel's name.
std::unique_ptr<Workload> make_elementwise(const Setup& setup, const Formula& formula);

}  // namespace oxbench::benchmarks
