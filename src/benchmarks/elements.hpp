#pragma once

#include <mutex>

#include "../measure/checking.hpp"

namespace oxbench::benchmarks {

// Compares each element of `output` with expected(index), on the host.
template <class T, class Expected>
Verdict check_elements(const Case& c, const T* output, Range indices, const Expected& expected,
                       double tolerance) {
  using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  double error = 0;
  Sum checksum = 0;
  std::mutex mutex;
  read_on_host<T>(c, output, indices.size(), 1, [&](Range shown, const T* values) {
    in_parts(shown.size(), [&](Range part) {
      double worst = 0;
      Sum sum = 0;
      for (Index i = part.begin; i < part.end; ++i) {
        const Index index = indices.begin + shown.begin + i;
        worst = std::max(worst, error_of(double(values[i]) - double(expected(index)), tolerance));
        sum += Sum(values[i]) * checksum_weight(index);
      }
      const std::lock_guard lock(mutex);
      error = std::max(error, worst);
      checksum += sum;
    });
  });
  if constexpr (std::is_integral_v<T>) checksum %= integer_checksum_modulus;
  return {error, double(checksum)};
}

}  // namespace oxbench::benchmarks
