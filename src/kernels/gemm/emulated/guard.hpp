// The kernels that prove how many moduli keep each element's error within sqrt(k) eps |A||B|.
// docs/emulation.md derives both bounds. Every sum has one order, and no product is added to
// without fma(), so that all backends decide alike.
#pragma once

#include <cmath>
#include <cstdint>
#include <limits>

#include "../gpu/layouts.hpp"
#include "lines.hpp"
#include "sizes.hpp"

namespace oxbench::kernels::detail::emulated {

// The sums of the magnitudes and of the squares, for each part of each line. Part q has the
// elements q, q + parts and so on.
template <class T>
struct PartialNorms {
  Lines<T> lines;
  Index parts;
  blocked::Columns<Norms> partial;  // a column for each part

  Index threads() const { return lines.count * parts; }

  KOKKOS_FUNCTION void operator()(Index index) const {
    constexpr int batch = 64 / sizeof(T);  // of loads that are in flight together
    const bool along_depth = lines.depth_stride == 1;
    const Index line = along_depth ? index / parts : index % lines.count;
    const Index part = along_depth ? index % parts : index / lines.count;
    Norms sums{0, 0};
    for (Index p = part; p < lines.depth; p += batch * parts) {
      T elements[batch];
      OXBENCH_UNROLL
      for (int e = 0; e < batch; ++e) elements[e] = lines(line, p + e * parts);
      for (const double x : elements) sums = {sums.one + fabs(x), fma(x, x, sums.two)};
    }
    partial(line, part) = sums;
  }
};

// What the guard asks of a product, and what each number of moduli would give it.
struct Demand {
  static constexpr int unproved = most_moduli<double> + 1, out_of_range = unproved + 1;

  double depth;
  double tolerance;  // sqrt(k) eps, less a margin for the errors of second order
  int fewest, most;
  double limit[most_moduli<double> + 1];  // of the 2-norms, by the number of moduli
};

// The first bound, which needs only each line's norms, and holds if its magnitudes vary by less
// than their mean. Finishes the norms, and reduces to the moduli that the worst line needs.
struct ModuliForLines {
  Demand demand;
  Index parts;
  blocked::Columns<Norms> partial;
  Norms* norms;

  KOKKOS_FUNCTION void operator()(Index line, int& worst) const {
    Norms sums{0, 0};
    for (Index part = 0; part < parts; ++part)
      sums = {sums.one + partial(line, part).one, sums.two + partial(line, part).two};
    norms[line] = {sums.one, sums.one == 0 ? 1 : sqrt(sums.two)};
    const int needed = sums.one == 0 ? demand.fewest : moduli(norms[line]);
    if (needed > worst) worst = needed;
  }

  KOKKOS_FUNCTION int moduli(const Norms& line) const {
    // Then no step underflows or overflows. Inf and NaN fail this too.
    if (!(line.two > 0x1p-400 && line.two < 0x1p400)) return Demand::out_of_range;
    const double mean = line.one / demand.depth, peakedness = line.two / line.one;
    const double evenness = fma(-demand.depth * peakedness, peakedness, 2.0);
    OXBENCH_UNROLL
    for (int count = 1; count < Demand::unproved; ++count) {
      if (count >= demand.fewest && count <= demand.most &&
          line.quantum(demand.limit[count]) <= demand.tolerance * mean * evenness)
        return count;
    }
    return Demand::unproved;
  }
};

// The second bound multiplies the magnitudes, rounded down to multiples of 1 / 16 of their line's
// root mean square.
struct MagnitudeScale {
  double norm;     // of each line, after scaling
  double largest;  // with which no sum overflows

  explicit MagnitudeScale(Index depth)
      : norm(16 * std::sqrt(double(depth))),
        largest(std::fmin(127, std::floor(std::sqrt(double(INT32_MAX / depth))))) {}
};

// Writes a column-major A or B of bytes, with zeros up to the stride.
template <class T>
struct ToMagnitudes {
  static constexpr unsigned run = 4;

  Lines<T> lines;
  bool lines_are_rows;
  MagnitudeScale scale;
  std::int8_t* magnitudes;
  unsigned stride, columns;

  Index threads() const { return Index{stride / run} * columns; }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const auto thread = static_cast<unsigned>(index);
    const unsigned top = thread % (stride / run) * run, column = thread / (stride / run);
    blocked::Run<std::int8_t, run> rounded{};
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) {
      const Index line = lines_are_rows ? top + e : column;
      if (line >= lines.count) continue;
      const double x = fabs(lines(line, lines_are_rows ? column : top + e));
      rounded.at[e] =
          static_cast<std::int8_t>(fmin(x * lines.norms[line].scale(scale.norm), scale.largest));
    }
    rounded.store(magnitudes + index * run);
  }
};

// Reduces to the least limit of the 2-norms with which every element of C is within the tolerance.
struct LimitForElements {
  static constexpr Index run = 16;  // of columns

  const Norms *of_rows, *of_columns;
  Index m, n;
  MagnitudeScale scale;
  double tolerance;
  blocked::Columns<const std::int32_t> magnitudes;  // their product

  Index threads() const { return m * ceil_div(n, run); }

  KOKKOS_FUNCTION void operator()(Index index, double& worst) const {
    const auto thread = static_cast<unsigned>(index);
    const Index i = thread % unsigned(m), left = thread / unsigned(m) * run;
    const Norms row = scaled(of_rows[i]);
    double errors[run], allowed[run];
    OXBENCH_UNROLL
    for (Index e = 0; e < run; ++e) {
      const Index j = blocked::lesser(left + e, n - 1);
      const Norms column = scaled(of_columns[j]);
      // A quantum is less than twice the 2-norm over the limit, and rounding errs by half of one.
      const double error = fma(row.two, column.one, row.one * column.two);
      errors[e] = row.one > 0 && column.one > 0 ? error : 0;
      allowed[e] = tolerance * magnitudes(i, j);
    }
    // Kokkos 5 starts from -inf, whose product with an allowance of 0 would be NaN.
    worst = fmax(worst, 0.0);
    // Divides only where the quotient could be the largest so far.
    OXBENCH_UNROLL
    for (Index e = 0; e < run; ++e) {
      if (errors[e] > 0.999 * worst * allowed[e]) worst = fmax(worst, errors[e] / allowed[e]);
    }
  }

  KOKKOS_FUNCTION Norms scaled(const Norms& line) const {
    return {line.one * line.scale(scale.norm), line.two * line.scale(scale.norm)};
  }
};

}  // namespace oxbench::kernels::detail::emulated
