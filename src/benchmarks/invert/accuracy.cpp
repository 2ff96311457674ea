#include "benchmarks/invert/accuracy.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>
#include <numeric>
#include <random>

#include "model/errors.hpp"

namespace oxbench {
namespace {

using Vector = std::vector<double>;

double one_norm(const SquareMatrix& matrix) {
  Vector sums(matrix.order);
  for (Index i = 0; i < matrix.order; ++i) {
    for (Index j = 0; j < matrix.order; ++j) sums[j] += std::abs(matrix(i, j));
  }
  double norm = 0;
  for (const double sum : sums) norm = std::max(norm, std::isnan(sum) ? HUGE_VAL : sum);
  return norm;
}

Vector multiply(const SquareMatrix& matrix, const Vector& v) {
  Vector product(v.size());
  for (Index i = 0; i < matrix.order; ++i) {
    product[i] = std::transform_reduce(v.begin(), v.end(), &matrix.values[i * matrix.order], 0.0);
  }
  return product;
}

Vector multiply(const Vector& v, const SquareMatrix& matrix) {
  Vector product(v.size());
  for (Index i = 0; i < matrix.order; ++i) {
    for (Index j = 0; j < matrix.order; ++j) product[j] += v[i] * matrix(i, j);
  }
  return product;
}

// Returns the length that `v` had.
double normalize(Vector& v) {
  double length = 0;
  for (const double element : v) length = std::hypot(length, element);
  for (double& element : v) element /= length;
  return std::isnan(length) ? HUGE_VAL : length;
}

// The 2-norm of R = left * right - I, from below, by the power method. It stops once it has reached
// `enough`. The steps alternate between R and its transpose: R alone would give its largest
// eigenvalue, which may be zero however large R is.
double residual_norm(const SquareMatrix& left, const SquareMatrix& right, double enough) {
  std::mt19937_64 random(1);
  Vector v(left.order);
  for (double& element : v) element = std::normal_distribution<>()(random);
  normalize(v);
  double norm = 0;
  for (int step = 0; step < 6 && norm < enough; ++step) {
    const Vector image =
        step % 2 == 0 ? multiply(left, multiply(right, v)) : multiply(multiply(v, left), right);
    for (std::size_t i = 0; i < v.size(); ++i) v[i] = image[i] - v[i];
    const double length = normalize(v);
    if (length == 0) break;
    norm = std::max(norm, length);
  }
  return norm;
}

void scale(SquareMatrix& matrix, const std::vector<int>& rows, const std::vector<int>& columns,
           int sign) {
  for (Index i = 0; i < matrix.order; ++i) {
    for (Index j = 0; j < matrix.order; ++j) {
      matrix(i, j) = std::ldexp(matrix(i, j), sign * (rows[i] + columns[j]));
    }
  }
}

}  // namespace

Equilibration equilibrate(SquareMatrix& matrix) {
  const Index n = matrix.order;
  constexpr int unset = std::numeric_limits<int>::max();
  Equilibration scaling{std::vector<int>(n), std::vector<int>(n, unset)};
  const auto singular = [](const char* line, Index index) {
    return InputError(fmt::format("the matrix is singular: {} {} is all zeros", line, index + 1));
  };
  for (Index i = 0; i < n; ++i) {
    double largest = 0;
    for (Index j = 0; j < n; ++j) largest = std::max(largest, std::abs(matrix(i, j)));
    if (largest == 0) throw singular("row", i);
    scaling.rows[i] = -std::ilogb(largest);
    for (Index j = 0; j < n; ++j) {
      if (matrix(i, j) == 0) continue;
      scaling.columns[j] =
          std::min(scaling.columns[j], -std::ilogb(matrix(i, j)) - scaling.rows[i]);
    }
  }
  for (Index j = 0; j < n; ++j) {
    if (scaling.columns[j] == unset) throw singular("column", j);
  }
  scale(matrix, scaling.rows, scaling.columns, 1);
  return scaling;
}

void undo(const Equilibration& scaling, SquareMatrix& matrix, SquareMatrix& inverse) {
  scale(matrix, scaling.rows, scaling.columns, -1);
  scale(inverse, scaling.columns, scaling.rows, 1);
}

double condition_number(const SquareMatrix& matrix, const SquareMatrix& inverse) {
  return one_norm(matrix) * one_norm(inverse);
}

double estimate_residual(const SquareMatrix& matrix, const SquareMatrix& inverse) {
  const double from_left = residual_norm(inverse, matrix, HUGE_VAL);
  return std::min(from_left, residual_norm(matrix, inverse, from_left));
}

bool shows_pivot_growth(double residual, double condition, Index order, Type type) {
  const double rounding = type == Type::f32 ? 0x1p-24 : 0x1p-53;
  return std::isfinite(residual) && residual > 30 * double(order) * rounding * condition;
}

bool fits(const SquareMatrix& matrix, Type type) {
  Vector largest(matrix.order);
  for (Index i = 0; i < matrix.order; ++i) {
    for (Index j = 0; j < matrix.order; ++j)
      largest[j] = std::max(largest[j], std::abs(matrix(i, j)));
  }
  return std::all_of(largest.begin(), largest.end(), [=](double value) {
    return type == Type::f32 ? FLT_MIN <= value && value <= FLT_MAX : std::isnormal(value);
  });
}

}  // namespace oxbench
