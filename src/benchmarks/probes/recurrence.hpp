// Coefficients for a chain x = a·x + b, and its result in closed form. They are chosen so that the
// result tells how many steps were taken.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <string>

#include "../../kernels/probes/register.hpp"
#include "../../measure/inputs.hpp"
#include "../../measure/workload.hpp"
#include "../../model/errors.hpp"

namespace oxbench::benchmarks {

// In the arithmetic of the reference: f64, or integers modulo 2^32.
template <class T>
using Reference = std::conditional_t<std::is_integral_v<T>, T, double>;

template <class T>
struct Recurrence {
  kernels::detail::MultiplyAdd<T> step;
  kernels::detail::MultiplyAdd<Reference<T>> all_steps;
  double tolerance;
};

// Several steps as one. x moves away from the fixed point, or towards it, by a factor of a.
template <class T>
kernels::detail::MultiplyAdd<double> repeated(kernels::detail::MultiplyAdd<T> step, Index steps) {
  const double slope = std::pow(double(step.a), double(steps));
  const double fixed_point = step.b / (1 - double(step.a));
  return {slope, fixed_point * (1 - slope)};
}

// For inputs in [-1, 1) that are multiples of epsilon. x stays within ±2, where a step's roundings
// come to epsilon at most.
template <class T>
Recurrence<T> make_recurrence(std::uint64_t seed, Index steps) {
  constexpr double epsilon = std::numeric_limits<T>::epsilon();
  const auto count = double(steps);
  if (count * count * epsilon <= 0.5) {
    // With a just above -1, x oscillates around the fixed point and converges slowly, so all its
    // bits keep changing.
    const Input<double> random(seed, 1);
    const kernels::detail::MultiplyAdd<T> step{T((0.75 + random(0) / 4) / count - 1),
                                               T(0.375 + random(1) / 8)};
    return {step, repeated(step, steps), (count + 4) * epsilon};
  }
  // In so long a chain rounding would hide a lost step, so each step adds epsilon, which is exact.
  if (count * epsilon > 1) {
    throw CannotRun("a chain of this type can have 1 to " + std::to_string(Index(1 / epsilon)) +
                    " multiply-adds");
  }
  return {{1, T(epsilon)}, {1, count * epsilon}, epsilon / 2};
}

// A congruential generator of full period, which jumps ahead by squaring.
template <>
inline Recurrence<std::uint32_t> make_recurrence(std::uint64_t seed, Index steps) {
  using Step = kernels::detail::MultiplyAdd<std::uint32_t>;
  const auto then = [](Step first, Step second) {
    return Step{second.a * first.a, second.a * first.b + second.b};
  };
  const Input<double> random(seed, 1);
  const Step step{std::uint32_t(random.bits(0)) * 8 + 5, std::uint32_t(random.bits(1)) * 2 + 1};
  Step all{1, 0};
  for (Step power = step; steps > 0; steps /= 2, power = then(power, power)) {
    if (steps % 2 == 1) all = then(all, power);
  }
  return {step, all, 0.5};
}

}  // namespace oxbench::benchmarks
