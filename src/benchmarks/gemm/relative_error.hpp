// How accurate a product is, measured on a sample of its elements.
#pragma once

#include "../../measure/checking.hpp"

namespace oxbench::benchmarks {

// A sum of products with twice a double's digits.
class DoubleDoubleSum {
 public:
  void add(double a, double b) {
    // Volatile, or the compiler would fuse the product into the sum below.
    const volatile double rounded = a * b;
    const double product = rounded, sum = high_ + product, taken = sum - high_;
    low_ += std::fma(a, b, -product) + ((high_ - (sum - taken)) + (product - taken));
    high_ = sum;
  }

  double value() const { return high_ + low_; }
  double error_of(double result) const { return (result - high_) - low_; }

 private:
  double high_ = 0, low_ = 0;
};

// The 2-norm of the error over that of the exact values, on up to 16 evenly spaced rows and columns
// of a rank's block of C. A very long k leaves time for fewer.
template <class T>
double relative_error(const Case& c, Range rows, Range columns, const T* block) {
  const auto side = std::clamp<Index>(Index(std::sqrt(0x1p22 / double(c.shape.k))), 1, 16);
  const Index height = std::min(side, rows.size()), width = std::min(side, columns.size());
  if (height == 0 || width == 0) return absent;
  const Index row_step = rows.size() / height, column_step = columns.size() / width;

  const Input<T> a(c.seed, 0);
  const Input<T> b(c.seed, 1);
  double errors = 0, values = 0;
  for (Index j = 0; j < width * column_step; j += column_step) {
    std::vector<DoubleDoubleSum> exact(height);
    for (Index p = 0; p < c.shape.k; ++p) {
      const double factor = b(p + (columns.begin + j) * c.shape.k);
      for (Index i = 0; i < height; ++i)
        exact[i].add(a(rows.begin + i * row_step + p * c.shape.m), factor);
    }
    read_on_host<T>(c, block + j * rows.size(), 1, rows.size(), [&](Range, const T* column) {
      for (Index i = 0; i < height; ++i) {
        errors += std::pow(exact[i].error_of(column[i * row_step]), 2);
        values += std::pow(exact[i].value(), 2);
      }
    });
  }
  return std::sqrt(errors / values);
}

}  // namespace oxbench::benchmarks
