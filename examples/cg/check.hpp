// Judges a CG solve. Each step amplifies the rounding of those before, so two correct solvers can
// give very different x. These two things hold for any correct one:
//   1. The residual that it has updated step by step is b - A x.
//   2. CG minimises the energy x'Ax / 2 - b'x, and rounding only delays that. So it gets at least
//   as
//      low as a plain CG on the host does in three quarters of the steps.
#pragma once

#include "matrix.hpp"
#include "measure/workload.hpp"

// The plain CG's x, in the case's type. Throws oxbench::CannotRun if A is not positive definite.
std::vector<double> plain_solution(const Matrix& a, const std::vector<double>& b, int iterations,
                                   oxbench::Type type);

struct Solution {
  std::vector<double> x, r;
};

oxbench::Verdict judge(const Matrix& a, const std::vector<double>& b, const Solution& found,
                       const std::vector<double>& plain, int iterations, oxbench::Type type);
