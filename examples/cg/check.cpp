#include "check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "measure/checking.hpp"
#include "model/errors.hpp"

namespace {

using Doubles = std::vector<double>;

// Epsilons of the operands that rounding may change a result by.
constexpr double margin = 64;

// For each row, the sum of term(value, column) over its entries, on all threads.
template <class T, class Term>
std::vector<T> row_sums(const Matrix& a, const Term& term) {
  std::vector<T> sums(a.rows());
  oxbench::in_parts(a.rows(), [&](oxbench::Range part) {
    for (auto row = part.begin; row < part.end; ++row) {
      T sum = 0;
      for (int e = a.offsets[row]; e < a.offsets[row + 1]; ++e)
        sum += term(T(a.values[e]), a.columns[e]);
      sums[row] = sum;
    }
  });
  return sums;
}

template <class T>
std::vector<T> product(const Matrix& a, const std::vector<T>& x) {
  return row_sums<T>(a, [&](T value, int column) { return value * x[column]; });
}

// |A| |x|, the size of the operands of A x.
Doubles operands_of(const Matrix& a, const Doubles& x) {
  return row_sums<double>(a, [&](double value, int column) { return std::abs(value * x[column]); });
}

template <class T>
double inner(const std::vector<T>& x, const std::vector<T>& y) {
  return double(std::inner_product(x.begin(), x.end(), y.begin(), 0.0L));
}

double largest(const Doubles& x) {
  double most = 0;
  for (const double element : x) most = std::max(most, std::abs(element));
  return most;
}

double energy(const Matrix& a, const Doubles& b, const Doubles& x) {
  return inner(x, product(a, x)) / 2 - inner(b, x);
}

// It takes all the steps, to see whether the measured solver would break down.
template <class T>
Doubles plain_solution_in(const Matrix& a, const Doubles& b, int iterations) {
  std::vector<T> x(b.size()), r(b.begin(), b.end()), p = r;
  double rr = inner(r, r);
  const double converged = rr * oxbench::epsilon<T> * oxbench::epsilon<T>;
  for (int step = 0; step < iterations && rr > converged; ++step) {
    const std::vector<T> q = product(a, p);
    const double pq = inner(p, q), old_rr = rr;
    if (!(pq > 0 && std::isfinite(pq))) {
      throw oxbench::CannotRun("CG breaks down in step " + std::to_string(step + 1) +
                               ": in this type, the matrix is not positive definite, or overflows");
    }
    const T alpha = T(rr / pq), step_of_x = step < iterations - iterations / 4 ? alpha : 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
      x[i] += step_of_x * p[i];
      r[i] -= alpha * q[i];
    }
    rr = inner(r, r);
    for (std::size_t i = 0; i < x.size(); ++i) p[i] = r[i] + T(rr / old_rr) * p[i];
  }
  return {x.begin(), x.end()};
}

double residual_error(const Matrix& a, const Doubles& b, const Solution& found, double rounding) {
  const Doubles ax = product(a, found.x);
  const double norm = largest(operands_of(a, Doubles(b.size(), 1)));
  const double allowed = rounding * (norm * largest(found.x) + largest(b));
  double error = 0;
  for (std::size_t i = 0; i < b.size(); ++i)
    error = std::max(error, oxbench::error_of(b[i] - ax[i] - found.r[i], allowed));
  return error;
}

double energy_error(const Matrix& a, const Doubles& b, const Doubles& x, const Doubles& plain,
                    double rounding) {
  const Doubles operands = operands_of(a, plain);
  double allowed = 0;
  for (std::size_t i = 0; i < b.size(); ++i) allowed += rounding * std::abs(plain[i]) * operands[i];
  return oxbench::error_of(std::max(energy(a, b, x) - energy(a, b, plain), 0.0), allowed);
}

}  // namespace

Doubles plain_solution(const Matrix& a, const Doubles& b, int iterations, oxbench::Type type) {
  return type == oxbench::Type::f32 ? plain_solution_in<float>(a, b, iterations)
                                    : plain_solution_in<double>(a, b, iterations);
}

oxbench::Verdict judge(const Matrix& a, const Doubles& b, const Solution& found,
                       const Doubles& plain, int iterations, oxbench::Type type) {
  const double rounding = margin * traits(type).epsilon;
  const double of_residual = residual_error(a, b, found, rounding * std::sqrt(iterations));
  const double of_energy = energy_error(a, b, found.x, plain, rounding);

  oxbench::Verdict verdict{std::max(of_residual, of_energy)};
  for (int i = 0; i < a.rows(); ++i) verdict.checksum += oxbench::checksum_weight(i) * found.x[i];
  if (of_energy > 1)
    verdict.reason = "the solver lags a plain CG, or the matrix is nearly singular in this type";
  if (of_residual > 1) verdict.reason = "the solver's residual is not b - A x";
  return verdict;
}
