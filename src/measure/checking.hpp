// What the kernels' checks share. They run on the host, in f64, against inputs made anew.
// docs/method.md derives the tolerances.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "inputs.hpp"
#include "workload.hpp"

namespace oxbench {

template <class T>
inline constexpr double epsilon = std::numeric_limits<T>::epsilon();

// A sum of k products of inputs is about this large.
inline double typical_sum(Index k) { return std::sqrt(double(k)) / 3; }

// About 25 standard deviations of the rounding error in the worst order, one term after another.
inline constexpr double rounding_margin = 4;

inline double error_of(double residual, double tolerance) {
  if (residual == 0) return 0;
  return std::isnan(residual) ? HUGE_VAL : std::abs(residual) / tolerance;
}

// Gives each of the rank's threads one part of [0, count).
void in_parts(Index count, const std::function<void(Range)>& action);

namespace detail {
void download(const Case& c, void* to, const void* from, std::size_t bytes);
}

// Calls action(slices, values) with a host copy of the backend's array, some slices at a time.
template <class T, class Action>
void read_on_host(const Case& c, const void* array, Index slices, Index slice_size,
                  const Action& action) {
  const auto* const data = static_cast<const T*>(array);
  if (!c.on_device()) return action(Range{0, slices}, data);
  if (slices * slice_size == 0) return;
  const Index at_once = std::clamp<Index>((Index{1} << 22U) / slice_size, 1, slices);
  std::vector<T> buffer(at_once * slice_size);
  for (Index begin = 0; begin < slices; begin += at_once) {
    const Range part{begin, std::min(slices, begin + at_once)};
    detail::download(c, buffer.data(), data + begin * slice_size,
                     part.size() * slice_size * sizeof(T));
    action(part, buffer.data());
  }
}

}  // namespace oxbench
