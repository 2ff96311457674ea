#pragma once

#include <cmath>

namespace oxbench::test {

// A sum of products with twice a double's digits, and the sum of their magnitudes.
struct ExactSum {
  double high = 0, low = 0, magnitudes = 0;

  void add(double a, double b) {
    // Volatile, or the compiler would fuse the product into the sum below.
    const volatile double rounded = a * b;
    const double product = rounded, sum = high + product, taken = sum - high;
    low += std::fma(a, b, -product) + ((high - (sum - taken)) + (product - taken));
    high = sum;
    magnitudes += std::abs(product);
  }

  [[nodiscard]] double value() const { return high + low; }
  [[nodiscard]] double error_of(double result) const { return std::abs((result - high) - low); }
};

}  // namespace oxbench::test
