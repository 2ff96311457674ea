#pragma once

#include "../../measure/checking.hpp"

namespace oxbench::benchmarks {

// Freivalds' check: C x against A (B x) for a random x, row by row. Integers are exact modulo 2^64.
template <class T>
class GemmCheck {
  using Output = kernels::detail::Accumulator<T>;
  static constexpr bool exact = std::is_integral_v<T>;
  using Sum = std::conditional_t<exact, std::uint64_t, double>;

 public:
  // `truncates` says whether tensor cores, or their like, made the sums.
  GemmCheck(const Case& c, Range rows, Range columns, bool truncates)
      : c_(c),
        rows_(rows),
        columns_(columns),
        truncates_(truncates && kernels::detail::is_narrow_float<T>),
        x_(columns.size()) {
    const Input<double> random(c.seed, 2);
    for (Index j = 0; j < columns.size(); ++j) {
      // Never near zero, where an error in that column would not show.
      if constexpr (exact) {
        x_[j] = random.bits(columns.begin + j) | 1U;
      } else {
        const double value = random(columns.begin + j);
        x_[j] = (value + std::copysign(1, value)) / 2;
      }
    }
  }

  Verdict operator()(const void* block) const {
    std::vector<Sum> residuals = expected();
    std::vector<Sum> checksums(rows_.size());
    read_on_host<Output>(c_, block, columns_.size(), rows_.size(),
                         [&](Range shown, const Output* values) {
                           in_parts(rows_.size(), [&](Range part) {
                             for (Index j = shown.begin; j < shown.end; ++j) {
                               const Output* column = values + (j - shown.begin) * rows_.size();
                               const Index top = rows_.begin + (columns_.begin + j) * c_.shape.m;
                               for (Index i = part.begin; i < part.end; ++i) {
                                 residuals[i] -= Sum(column[i]) * x_[j];
                                 checksums[i] += Sum(column[i]) * checksum_weight(top + i);
                               }
                             }
                           });
                         });

    Verdict verdict{0, 0};
    Sum checksum = 0;
    for (Index i = 0; i < rows_.size(); ++i) {
      verdict.error = std::max(verdict.error, error_of(double(residuals[i]), tolerance()));
      checksum += checksums[i];
    }
    if constexpr (exact) checksum %= integer_checksum_modulus;
    verdict.checksum = double(checksum);
    return verdict;
  }

 private:
  static Sum widen(T value) { return Sum(Output(value)); }

  std::vector<Sum> expected() const {
    const Input<T> a(c_.seed, 0);
    const Input<T> b(c_.seed, 1);
    const Shape& shape = c_.shape;
    std::vector<Sum> bx(shape.k);
    in_parts(shape.k, [&](Range part) {
      for (Index j = 0; j < columns_.size(); ++j) {
        const Index top = (columns_.begin + j) * shape.k;
        for (Index p = part.begin; p < part.end; ++p) bx[p] += widen(b(top + p)) * x_[j];
      }
    });
    std::vector<Sum> abx(rows_.size());
    in_parts(rows_.size(), [&](Range part) {
      for (Index p = 0; p < shape.k; ++p) {
        const Index top = rows_.begin + p * shape.m;
        for (Index i = part.begin; i < part.end; ++i) abx[i] += widen(a(top + i)) * bx[p];
      }
    });
    return abx;
  }

  double tolerance() const {
    const double root_k = std::sqrt(double(c_.shape.k));
    const double root_n = std::sqrt(double(columns_.size()));
    // Tensor cores truncate their f32 sums, 16 terms at a time or 8 of tf32, and such errors do not
    // cancel. Within each 128 terms of f8, Hopper's keep only about 14 bits.
    constexpr int terms = std::is_same_v<T, kernels::tf32> ? 8 : 16;
    const double truncation = truncates_ ? std::max(1.0, root_k / terms) : 1;
    const double short_sums = std::is_same_v<T, kernels::f8> && truncates_ ? 0x1p-10 : 0;
    const double kernel = epsilon<Output> * root_k * truncation + short_sums;
    const double reference = epsilon<double> * (root_k + root_n);
    return exact ? 0 : rounding_margin * (kernel + reference) * typical_sum(c_.shape.k) * root_n;
  }

  const Case& c_;
  Range rows_, columns_;
  bool truncates_;
  std::vector<Sum> x_;
};

}  // namespace oxbench::benchmarks
