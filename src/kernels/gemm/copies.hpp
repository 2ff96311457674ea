// A line of the tile table reads its operands in one form, and a GPU's fastest lines read 16
// aligned bytes at a time. A matrix that lies otherwise goes through a copy with padded columns.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

#include "../for_each.hpp"
#include "gpu/layouts.hpp"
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

// Shares out the padded copy of a matrix, a run to each thread. If the matrix is row-major, then
// neighbouring threads take neighbouring columns.
template <class Space, class T>
class Runs {
 public:
  static constexpr int length = (runs_on_host<Space> ? 64 : 16) / sizeof(T);

  Runs() = default;
  template <class Element>
  explicit Runs(const Strided<Element>& matrix)
      : cols_(unsigned(matrix.cols)),
        per_column_(unsigned(stride_of(matrix.rows) / length)),
        across_(matrix.col_stride < matrix.row_stride ? lesser<unsigned>(64 / sizeof(T), 16) : 1) {}

  // High columns start on cache lines.
  static Index stride_of(Index rows) { return round_up(rows, rows > 256 ? 8 * widest<T> : length); }
  template <class Element>
  static Index bytes_of(const Strided<Element>& matrix) {
    return round_up(stride_of(matrix.rows) * matrix.cols * Index{sizeof(T)}, 256);
  }

  KOKKOS_FORCEINLINE_FUNCTION Index stride() const { return Index{per_column_} * length; }
  KOKKOS_FORCEINLINE_FUNCTION Index threads() const {
    return round_up(cols_, across_) * per_column_;
  }

  // Calls visit(top, column). The copies are small, and 32-bit division is much faster.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void of_thread(unsigned thread, const Visit& visit) const {
    const unsigned in_panels = across_ == 1 ? thread : thread / across_;
    const unsigned column = in_panels / per_column_ * across_ + (thread & (across_ - 1));
    if (column < cols_) visit(Index{in_panels % per_column_} * length, Index{column});
  }

 private:
  unsigned cols_ = 0, per_column_ = 0, across_ = 1;
};

// Copies A and then B, with zeros below their last rows.
template <class Space, class T>
struct CopyFactors {
  struct Factor {
    Strided<const T> matrix;
    Runs<Space, T> runs;
    T* copy;
  };
  Factor a, b;
  Index threads_of_a;

  KOKKOS_FUNCTION void operator()(Index index) const {
    const Factor factor = index < threads_of_a ? a : b;
    const auto thread = unsigned(index < threads_of_a ? index : index - threads_of_a);
    factor.runs.of_thread(thread, [&](Index top, Index column) {
      Run<T, Runs<Space, T>::length> run;
      OXBENCH_UNROLL
      for (int i = 0; i < Runs<Space, T>::length; ++i)
        run.at[i] = top + i < factor.matrix.rows ? factor.matrix(top + i, column) : T{};
      run.store(factor.copy + top + column * factor.runs.stride());
    });
  }
};

// Finishes C from a copy that holds alpha A B.
template <class Space, class T>
struct CopyResult {
  using Sum = Accumulator<T>;
  StridedProduct<T> product;
  Runs<Space, Sum> runs;
  const Sum* copy;

  KOKKOS_FUNCTION void operator()(Index index) const {
    runs.of_thread(unsigned(index), [&](Index top, Index column) {
      const auto run =
          Run<Sum, Runs<Space, Sum>::length>::load(copy + top + column * runs.stride());
      OXBENCH_UNROLL
      for (int i = 0; i < Runs<Space, Sum>::length; ++i) {
        if (top + i < product.m()) product.update(top + i, column, run.at[i]);
      }
    });
  }
};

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
    if (width_of(a) < line.width) a_bytes = Runs<Space, T>::bytes_of(a);
    if (width_of(b) < line.width) b_bytes = Runs<Space, T>::bytes_of(b);
    if (!p.c.is_column_major()) c_bytes = Runs<Space, Sum>::bytes_of(p.c);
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
    CopyFactors<Space, T> in{};
    const auto replace = [](Columns<const T>& read, const Strided<const T>& matrix, char* copy) {
      const typename CopyFactors<Space, T>::Factor factor{matrix, Runs<Space, T>(matrix),
                                                          reinterpret_cast<T*>(copy)};
      read = {factor.copy, factor.runs.stride()};
      return factor;
    };
    if (a_bytes > 0) in.a = replace(product.a, a, memory);
    if (b_bytes > 0) in.b = replace(product.b, b, memory + a_bytes);
    in.threads_of_a = in.a.runs.threads();
    static const std::string label = "oxbench::gemm::copy";
    for_each_index(space, label, in.threads_of_a + in.b.runs.threads(), in);
    if (c_bytes == 0) return multiply(product);

    const Runs<Space, Sum> runs(p.c);
    product.c = {reinterpret_cast<Sum*>(memory + a_bytes + b_bytes), runs.stride()};
    product.beta = 0;
    multiply(product);
    for_each_index(space, label, runs.threads(), CopyResult<Space, T>{p, runs, product.c.data});
  }

 private:
  static bool is_row_major(const Strided<const T>& matrix) {
    return !matrix.is_column_major() && matrix.col_stride < matrix.row_stride;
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
