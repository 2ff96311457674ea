// A line of the tile table reads its operands in one form, and a GPU's fastest lines read 16
// aligned bytes at a time. A matrix that lies otherwise goes through a copy with padded columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "copies.hpp"
#include "strided.hpp"
#include "tiling.hpp"
#include "workspace.hpp"

namespace oxbench::kernels::detail::blocked {

struct Copies {
  static constexpr const char* label = "oxbench::gemm::copies";
  static constexpr std::size_t bytes = std::size_t{128} << 20U;
};

template <class T>
Columns<T> columns(const Strided<T>& column_major) {
  return {column_major.data, std::max(column_major.col_stride, column_major.rows)};
}

// The longest run, up to 16 bytes, in which a matrix can be read down its columns: it must divide
// its address, stride and height.
template <class T>
int width_of(const Strided<const T>& matrix) {
  if (!matrix.is_column_major()) return 0;
  const auto first = reinterpret_cast<std::uintptr_t>(matrix.data) / sizeof(T);
  const auto all = first | columns(matrix).stride | matrix.rows | widest<T>;
  return static_cast<int>(all & ~(all - 1));  // the largest power of two that divides all four
}

// How a product reaches a line of the table: in which form, and with how many bytes of each copy.
template <class Space, class T>
struct Route {
  using Sum = Accumulator<T>;
  Form form;
  Index a_bytes = 0, b_bytes = 0, c_bytes = 0;

  Route() = default;
  Route(const StridedProduct<T>& p, const Tiling<Space, T>& line)
      : form(line.form.value_or(Form{is_row_major(p.a), is_row_major(p.b)})) {
    const auto a = p.a.transposed(form.transposed_a), b = p.b.transposed(form.transposed_b);
    if (width_of(a) < line.width) a_bytes = padded_bytes(a);
    if (width_of(b) < line.width) b_bytes = padded_bytes(b);
    if (!p.c.is_column_major()) c_bytes = padded_bytes(p.c);
  }

  [[nodiscard]] Index bytes() const { return a_bytes + b_bytes + c_bytes; }
  [[nodiscard]] bool fits() const { return bytes() <= Index{Copies::bytes}; }
  [[nodiscard]] double cost(const Prices& prices, int units) const {
    const int launches = int{a_bytes + b_bytes > 0} + int{c_bytes > 0};
    return prices.per_launch * launches + prices.per_padded_byte * double(bytes()) / units;
  }

  // Calls multiply(Product) between the copies.
  template <class Multiply>
  void follow(const Space& space, const StridedProduct<T>& p, const Multiply& multiply) const {
    const auto a = p.a.transposed(form.transposed_a), b = p.b.transposed(form.transposed_b);
    Product<T> product{p.m(),      p.n(),      p.k(),        p.alpha, p.beta,
                       columns(a), columns(b), columns(p.c), form};
    if (bytes() == 0) return multiply(product);

    // Held until the kernels that read the copies are queued.
    const auto lock = lock_for_scratch(space);
    auto* const memory = static_cast<char*>(workspace<Copies>(space));
    const auto to_copy = [](Columns<const T>& read, const Strided<const T>& matrix, char* place) {
      const Strided<T> copy = padded_like(matrix, reinterpret_cast<T*>(place));
      read = {copy.data, copy.col_stride};
      return MatrixCopy<T>{matrix, copy};
    };
    copy_factors(space, a_bytes > 0 ? to_copy(product.a, a, memory) : MatrixCopy<T>{},
                 b_bytes > 0 ? to_copy(product.b, b, memory + a_bytes) : MatrixCopy<T>{});
    if (c_bytes == 0) return multiply(product);

    const Strided<Sum> result =
        padded_like(p.c, reinterpret_cast<Sum*>(memory + a_bytes + b_bytes));
    product.c = columns(result);
    product.beta = 0;
    multiply(product);
    add_result(space, MatrixCopy<Sum>{{result.data, p.m(), p.n(), 1, result.col_stride}, p.c},
               p.beta);
  }

 private:
  static bool is_row_major(const Strided<const T>& matrix) {
    return !matrix.is_column_major() && matrix.is_nearer_along_rows();
  }
};

// Cuts the longest side in two.
template <class T>
std::array<StridedProduct<T>, 2> halves(const StridedProduct<T>& whole) {
  const Index m = whole.m(), n = whole.n(), k = whole.k();
  const Index cut = round_up(std::max({m, n, k}) / 2, 256);
  if (k > m && k > n) {
    return {{{whole.alpha, whole.beta, whole.a.block(0, 0, m, cut), whole.b.block(0, 0, cut, n),
              whole.c},
             {whole.alpha, 1, whole.a.block(0, cut, m, k - cut), whole.b.block(cut, 0, k - cut, n),
              whole.c}}};
  }
  if (m > n) return {whole.block(0, 0, cut, n), whole.block(cut, 0, m - cut, n)};
  return {whole.block(0, 0, m, cut), whole.block(0, cut, m, n - cut)};
}

}  // namespace oxbench::kernels::detail::blocked
