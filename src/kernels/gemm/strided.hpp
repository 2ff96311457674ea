// A product as the caller has it, in any layout. The engines get it as a Product.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../numbers.hpp"
#include "../views.hpp"

namespace oxbench::kernels::detail {

template <class T>
struct Strided {
  T* data;
  Index rows, cols;
  Index row_stride, col_stride;

  KOKKOS_FORCEINLINE_FUNCTION T& operator()(Index row, Index col) const {
    return data[row * row_stride + col * col_stride];
  }
  [[nodiscard]] Strided transposed(bool wanted = true) const {
    return wanted ? Strided{data, cols, rows, col_stride, row_stride} : *this;
  }
  [[nodiscard]] Strided block(Index row, Index col, Index height, Index width) const {
    return {&(*this)(row, col), height, width, row_stride, col_stride};
  }
  [[nodiscard]] bool is_nearer_along_rows() const { return col_stride < row_stride; }
  [[nodiscard]] bool is_column_major() const {
    return (rows == 1 || row_stride == 1) && (cols == 1 || col_stride >= rows);
  }
};

// C = alpha A B + beta C.
template <class T>
struct StridedProduct {
  using Sum = Accumulator<T>;

  Sum alpha, beta;
  Strided<const T> a, b;
  Strided<Sum> c;

  KOKKOS_FORCEINLINE_FUNCTION Index m() const { return c.rows; }
  KOKKOS_FORCEINLINE_FUNCTION Index n() const { return c.cols; }
  KOKKOS_FORCEINLINE_FUNCTION Index k() const { return a.cols; }

  // C' = alpha B'A' + beta C' has the same result.
  [[nodiscard]] StridedProduct transposed(bool wanted = true) const {
    return wanted ? StridedProduct{alpha, beta, b.transposed(), a.transposed(), c.transposed()}
                  : *this;
  }

  // The product that gives a block of C.
  [[nodiscard]] StridedProduct block(Index row, Index col, Index rows, Index cols) const {
    return {alpha, beta, a.block(row, 0, rows, k()), b.block(0, col, k(), cols),
            c.block(row, col, rows, cols)};
  }
};

template <class T, class... Types>
inline constexpr bool is_one_of = (std::is_same_v<T, Types> || ...);

template <class View, class = void>
inline constexpr bool is_matrix = false;
template <class View>
inline constexpr bool is_matrix<View, std::enable_if_t<Kokkos::is_view<View>::value>> =
    unsigned{View::traits::rank} == 2;

template <class Element, class Space, class View>
Strided<Element> strided(const View& view) {
  static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible,
                "gemm: the execution space cannot reach the memory of this View");
  return {view.data(), Index(view.extent(0)), Index(view.extent(1)), Index(view.stride(0)),
          Index(view.stride(1))};
}

// Compiles only for Views that gemm takes, and says why not for others.
template <class A, class B, class C>
constexpr bool are_factors_and_result() {
  constexpr bool matrices = is_matrix<A> && is_matrix<B> && is_matrix<C>;
  static_assert(matrices, "gemm takes Views of two dimensions: take a subview of any other");
  using T = typename A::non_const_value_type;
  constexpr bool known =
      is_one_of<T, double, float, std::int32_t, f16, bf16, tf32, f8, std::int8_t>;
  static_assert(known,
                "gemm takes double, float, std::int32_t, std::int8_t, and oxbench's f16, "
                "bf16, tf32 and f8. It takes no complex numbers");
  constexpr bool alike = std::is_same_v<T, typename B::non_const_value_type>;
  static_assert(alike, "gemm: A and B must have the same type");
  constexpr bool sums = std::is_same_v<Accumulator<T>, typename C::value_type>;
  static_assert(sums,
                "gemm: C must not be const, and its type must be that of A, or float for a "
                "narrow floating type, or std::int32_t for std::int8_t");
  return matrices && known && alike && sums;
}

}  // namespace oxbench::kernels::detail
