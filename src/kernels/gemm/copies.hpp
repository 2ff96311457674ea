// The kernels that copy a matrix of any layout into padded columns, or a result out of them.
#pragma once

#include <string>

#include "../for_each.hpp"
#include "gpu/layouts.hpp"
#include "strided.hpp"

namespace oxbench::kernels::detail::blocked {

// High columns start on cache lines.
template <class T>
Index padded_stride(Index rows) {
  return round_up(rows, widest<T> * (rows > 256 ? 8 : 1));
}

template <class T>
Index padded_bytes(const Strided<T>& matrix) {
  return round_up(padded_stride<T>(matrix.rows) * matrix.cols * Index{sizeof(T)}, 256);
}

template <class T, class Element>
Strided<T> padded_like(const Strided<Element>& matrix, T* memory) {
  return {memory, matrix.rows, matrix.cols, 1, padded_stride<T>(matrix.rows)};
}

template <class T>
struct MatrixCopy {
  Strided<const T> from;
  Strided<T> to;
};

// On a CPU, a thread takes a square through a buffer, so that it reads and writes long runs.
// `finish(element, value)` stores each value.
template <class Space, class T, class Finish>
void copy_in_squares(const Space& space, const MatrixCopy<T>& copy, const Finish& finish) {
  constexpr Index side = 64;
  const Index down = ceil_div(copy.to.rows, side), across = ceil_div(copy.to.cols, side);
  const auto in_memory_order = [](const auto& block, const auto& visit) {
    if (block.is_nearer_along_rows()) {
      for (Index i = 0; i < block.rows; ++i) {
        for (Index j = 0; j < block.cols; ++j) visit(block(i, j), i, j);
      }
    } else {
      for (Index j = 0; j < block.cols; ++j) {
        for (Index i = 0; i < block.rows; ++i) visit(block(i, j), i, j);
      }
    }
  };
  for_each_index(space, "oxbench::gemm::copy", down * across, [=](Index square) {
    const Index top = square % down * side, left = square / down * side;
    const Index rows = lesser(side, copy.to.rows - top), cols = lesser(side, copy.to.cols - left);
    T buffer[side][side + 1];  // a row of it then falls on many sets of the cache
    in_memory_order(copy.from.block(top, left, rows, cols),
                    [&](const T& element, Index i, Index j) { buffer[j][i] = element; });
    in_memory_order(copy.to.block(top, left, rows, cols),
                    [&](T& element, Index i, Index j) { finish(element, buffer[j][i]); });
  });
}

// On a GPU, a thread takes 16 bytes of the padded matrix. If the other is row-major, then
// neighbouring threads take neighbouring columns.
template <class T>
class Runs {
 public:
  template <class Element>
  explicit Runs(const Strided<Element>& other)
      : cols_(unsigned(other.cols)),
        per_column_(unsigned(padded_stride<T>(other.rows) / widest<T>)),
        across_(other.is_nearer_along_rows() ? lesser<unsigned>(64 / sizeof(T), 16) : 1) {}

  [[nodiscard]] Index threads() const { return round_up(cols_, across_) * per_column_; }

  // Calls visit(top, column). The copies are small, and 32-bit division is much faster.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void of_thread(unsigned thread, const Visit& visit) const {
    const unsigned in_panels = across_ == 1 ? thread : thread / across_;
    const unsigned column = in_panels / per_column_ * across_ + (thread & (across_ - 1));
    if (column < cols_) visit(Index{in_panels % per_column_} * widest<T>, Index{column});
  }

 private:
  unsigned cols_, per_column_, across_;
};

// A and then B, in one launch, with zeros below their last rows.
template <class T>
struct CopyFactors {
  MatrixCopy<T> a, b;
  Runs<T> runs_of_a{a.from}, runs_of_b{b.from};
  Index threads_of_a = runs_of_a.threads();

  KOKKOS_FUNCTION void operator()(Index index) const {
    const bool of_a = index < threads_of_a;
    const MatrixCopy<T> copy = of_a ? a : b;
    const Runs<T> runs = of_a ? runs_of_a : runs_of_b;
    runs.of_thread(unsigned(of_a ? index : index - threads_of_a), [&](Index top, Index column) {
      Run<T, widest<T>> run;
      OXBENCH_UNROLL
      for (int i = 0; i < widest<T>; ++i)
        run.at[i] = top + i < copy.from.rows ? copy.from(top + i, column) : T{};
      run.store(&copy.to(top, column));
    });
  }
};

// Either may be empty.
template <class Space, class T>
void copy_factors(const Space& space, const MatrixCopy<T>& a, const MatrixCopy<T>& b) {
  if constexpr (runs_on_host<Space>) {
    for (const auto& copy : {a, b})
      copy_in_squares(space, copy, [](T& element, const T& value) { element = value; });
  } else {
    static const std::string label = "oxbench::gemm::copy";
    const CopyFactors<T> kernel{a, b};
    for_each_index(space, label, kernel.threads_of_a + kernel.runs_of_b.threads(), kernel);
  }
}

template <class Sum>
struct AddResult {
  MatrixCopy<Sum> copy;
  Sum beta;
  Runs<Sum> runs{copy.to};

  KOKKOS_FUNCTION void finish(Sum& element, Sum value) const {
    element = beta == Sum(0) ? value : value + beta * element;
  }

  KOKKOS_FUNCTION void operator()(Index index) const {
    runs.of_thread(unsigned(index), [&](Index top, Index column) {
      const auto run = Run<Sum, widest<Sum>>::load(&copy.from(top, column));
      OXBENCH_UNROLL
      for (int i = 0; i < widest<Sum>; ++i) {
        if (top + i < copy.to.rows) finish(copy.to(top + i, column), run.at[i]);
      }
    });
  }
};

// C = the padded result + beta C.
template <class Space, class Sum>
void add_result(const Space& space, const MatrixCopy<Sum>& copy, Sum beta) {
  const AddResult<Sum> kernel{copy, beta};
  if constexpr (runs_on_host<Space>) {
    copy_in_squares(space, copy, [=](Sum& element, Sum value) { kernel.finish(element, value); });
  } else {
    for_each_index(space, "oxbench::gemm::copy", kernel.runs.threads(), kernel);
  }
}

}  // namespace oxbench::kernels::detail::blocked
