// The i8 product that the emulated GEMM gives the driver. Its A is contiguous along k, as B is, and
// its epilogue reduces each sum to one byte. Each split of k belongs to one modulus, so a single
// launch serves them all.
#pragma once

#include <cstdint>

#include "../product.hpp"
#include "moduli.hpp"
#include "sizes.hpp"

namespace oxbench::kernels::detail {

enum class Residue : std::int8_t {};

namespace blocked {

template <>
inline constexpr bool has_transposed_a<Residue> = true;

// A row-major matrix of bytes, in which each 64 columns are transposed as a square of 8 by 8. A
// thread of a tensor-core engine holds columns that are 8 apart, and so can store them together.
struct ReducedSums {
  static constexpr int group = emulated::sum_group;

  std::uint8_t* data;
  Index stride;
  Index first_col;

  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t& operator()(Index row, Index col) const {
    const auto j = static_cast<unsigned>(first_col + col);
    return data[row * stride + (j / group * group + j % 8 * 8 + j / 8 % 8)];
  }
  KOKKOS_FORCEINLINE_FUNCTION ReducedSums from(Index row, Index col) const {
    return {data + row * stride, stride, first_col + col};
  }
};

// C = A B + beta C modulo the modulus, where beta is 0 or 1.
template <>
struct Product<Residue> {
  using Sum = std::int32_t;

  Index m, n, k;
  Sum beta;
  Rows<const Residue> a;
  Columns<const Residue> b;
  ReducedSums c;
  emulated::Modulus modulus{0};
  static constexpr Form form{true, false};

  KOKKOS_FORCEINLINE_FUNCTION void update(Index row, Index col, Sum sum) const {
    std::uint8_t& element = c(row, col);
    element = static_cast<std::uint8_t>(modulus.add(modulus.reduce(sum), beta == 0 ? 0 : element));
  }

  // Split s writes its result from row s * m of C.
  KOKKOS_FORCEINLINE_FUNCTION Product tile(const Corner& corner, const Extents& size) const {
    const auto [i, j, p, split] = corner;
    return {lesser(size.rows, m - i),
            lesser(size.cols, n - j),
            size.depth,
            beta,
            a.from(i, p),
            b.from(p, j),
            c.from(i + split * m, j),
            emulated::Modulus(static_cast<int>(split))};
  }
};

}  // namespace blocked
}  // namespace oxbench::kernels::detail
