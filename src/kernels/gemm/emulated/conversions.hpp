// The kernels that turn A and B into residues, and residues into C. They fuse every multiply-add
// themselves, so that no compiler's choice changes a bit of the result.
#pragma once

#include <cmath>
#include <cstdint>

#include "../gpu/layouts.hpp"
#include "../strided.hpp"
#include "lines.hpp"
#include "residues.hpp"
#include "weights.hpp"

namespace oxbench::kernels::detail::emulated {

using blocked::Bytes;

// Writes a line's residues for one modulus after another, each padded with zeros to `depth`.
// A thread takes every eighth of 128 elements, so that its neighbours read the ones between, and it
// stores its residues side by side. That shuffles k, but in the same way for A and B.
template <class T>
struct ToResidues {
  static constexpr unsigned group = depth_group, run = 16, lanes = group / run, panel_lines = 32;

  Lines<T> lines;
  double limit;
  int moduli;
  unsigned depth;
  Residue* residues;

  Index threads() const { return blocked::round_up(lines.count, panel_lines) * (depth / run); }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const auto thread = static_cast<unsigned>(index);
    const unsigned lane = thread % lanes, piece = thread / (lanes * panel_lines);
    const unsigned first = piece % (depth / group) * group;
    const Index line = piece / (depth / group) * panel_lines + thread / lanes % panel_lines;
    if (line >= lines.count) return;

    T elements[run];
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) elements[e] = lines(line, first + lane + e * lanes);
    const double scale = lines.norms[line].scale(limit);
    Limbs cut;
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) {
      auto rest = static_cast<std::int64_t>(rint(elements[e] * scale));
      for (int l = 0; l < limbs<T>; ++l, rest >>= limb_bits)
        cut[e][l] =
            static_cast<std::uint32_t>(l + 1 < limbs<T> ? rest & ((1 << limb_bits) - 1) : rest);
    }
    store<0>(cut, residues + line * moduli * depth + first + Index{lane} * run);
  }

 private:
  using Limbs = std::uint32_t[run][limbs<T>];

  template <int Number>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Limbs& cut, Residue* to) const {
    Bytes<run> reduced;
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) reduced.set(e, Modulus::reduce_limbs<Number>(cut[e]));
    reduced.store(to);
    if constexpr (Number + 1 < most_moduli<T>) {
      if (Number + 1 < moduli) store<Number + 1>(cut, to + depth);
    }
  }
};

// C = alpha X + beta C, where X comes from its residues by the Chinese remainder theorem. Those are
// the transpose of X, for one modulus after another. A thread takes 8 rows that are 8 apart.
template <class T>
struct FromResidues {
  static constexpr unsigned run = 8, group = sum_group;

  StridedProduct<T> product;
  const Norms *of_rows, *of_columns;
  double limit;
  Weights weights;
  const std::uint8_t* residues;
  unsigned stride;

  Index threads() const { return product.n() * (stride / run); }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const auto thread = static_cast<unsigned>(index);
    const Index j = thread / (stride / run);
    const unsigned place = thread % (stride / run);
    const Index top = place / run * group + place % run;
    if (top >= product.m()) return;

    Bytes<run> reduced[most_moduli<T>];
    OXBENCH_UNROLL
    for (int number = 0; number < most_moduli<T>; ++number) {
      if (runs(number))
        reduced[number] = Bytes<run>::load(residues + number * product.n() * stride + index * run);
    }
    double high[run] = {}, low[run] = {};
    OXBENCH_UNROLL
    for (int number = 0; number < most_moduli<T>; ++number) {
      if (!runs(number)) break;
      OXBENCH_UNROLL
      for (unsigned e = 0; e < run; ++e) {
        const double residue = widen(reduced[number][e]);
        high[e] = fma(residue, weights.of[number].high, high[e]);
        low[e] = fma(residue, weights.of[number].low, low[e]);
      }
    }
    const double column_quantum = of_columns[j].quantum(limit);
    double x[run];
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) {
      const Index i = blocked::lesser(top + Index{e} * run, product.m() - 1);
      const double excess = -rint(high[e] * weights.inverse_range);
      x[e] = (fma(excess, weights.range.high, high[e]) + fma(excess, weights.range.low, low[e])) *
             (of_rows[i].quantum(limit) * column_quantum);
    }
    OXBENCH_UNROLL
    for (unsigned e = 0; e < run; ++e) {
      if (top + Index{e} * run >= product.m()) break;
      T& c = product.c(top + Index{e} * run, j);
      const double old = product.beta == 0 ? 0 : double{product.beta} * c;
      c = static_cast<T>(fma(double{product.alpha}, x[e], old));
    }
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION bool runs(int number) const {
    return number < fewest_moduli<T> || number < weights.moduli;
  }

  // By way of the bits of 2^52 + byte, since a GPU subtracts four times as fast as it converts.
  KOKKOS_FORCEINLINE_FUNCTION static double widen(std::uint32_t byte) {
    return bit_cast<double>(0x4330'0000'0000'0000U | byte) - 0x1p52;
  }
};

}  // namespace oxbench::kernels::detail::emulated
