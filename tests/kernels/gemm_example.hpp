// Products whose answers are known exactly, and their operands in any space's memory.
#pragma once

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cmath>
#include <memory>
#include <random>
#include <type_traits>
#include <vector>

#include "kernels/gemm/gemm.hpp"

namespace oxbench::kernels::detail::gemm_test {

struct Scenario {
  Index m, n, k;
  int alpha = 1;
  int beta = 0;
  Index margin = 0;  // rows and columns of a larger matrix on every side of each operand
};

// Random whole numbers up to `limit`, so that every order of summation gives the same result.
// The margin is NaN, which spoils the result if it is read; so is everything, if the limit is 0.
struct Numbers {
  Index rows, cols, margin, stride;
  std::vector<double> values;

  Numbers(Index height, Index width, Index border, int limit, unsigned seed)
      : rows(height),
        cols(width),
        margin(border),
        stride(rows + 2 * margin),
        values(stride * (cols + 2 * margin), std::nan("")) {
    std::minstd_rand random(seed);
    std::uniform_int_distribution<int> number(-limit, limit);
    for (Index j = 0; limit > 0 && j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) values[at(i, j)] = number(random);
    }
  }
  Index at(Index i, Index j) const { return margin + i + (margin + j) * stride; }
};

// Stands for NaN among integers.
inline constexpr int poison = 123456789;

// The operands of a scenario, and its answer by the definition.
struct Example {
  Scenario s;
  Numbers a, b, c, expected;

  Example(const Scenario& scenario, int limit)
      : s(scenario),
        a(s.m, s.k, s.margin, limit, 1),
        b(s.k, s.n, s.margin, limit, 2),
        c(s.m, s.n, s.margin, s.beta == 0 ? 0 : limit, 3),
        expected(c) {
    for (Index j = 0; j < s.n; ++j) {
      double* column = expected.values.data() + c.at(0, j);
      for (Index i = 0; i < s.m; ++i) column[i] = s.beta == 0 ? 0 : s.beta * column[i];
      for (Index p = 0; p < s.k; ++p) {
        const double factor = s.alpha * b.values[b.at(p, j)];
        const double* term = a.values.data() + a.at(0, p);
        for (Index i = 0; i < s.m; ++i) column[i] += factor * term[i];
      }
    }
  }

  // Compares the margin too.
  void expect(const std::vector<double>& result, GemmEngine engine, const char* type) const {
    const auto same = [](double got, double wanted) {
      return std::isnan(wanted) ? std::isnan(got) || got == poison : got == wanted;
    };
    const auto [got, wanted] =
        std::mismatch(result.begin(), result.end(), expected.values.begin(), same);
    if (got == result.end()) return;
    const Index e = got - result.begin();
    ADD_FAILURE() << name(engine) << ", type " << type << ", " << s.m << 'x' << s.n << 'x' << s.k
                  << ", alpha " << s.alpha << ", beta " << s.beta << ", margin " << s.margin
                  << ": C(" << e % c.stride - s.margin << ", " << e / c.stride - s.margin << ") is "
                  << *got << ", not " << *wanted;
  }
};

// Large enough that f32 arithmetic would round an f64 result. Hopper sums f8 in 14 bits.
template <class T>
inline constexpr int limit = std::is_same_v<T, double> ? 100000 : (std::is_same_v<T, f8> ? 7 : 20);

// As bytes, because each type of deep_copy takes seconds to compile.
template <class To, class From>
void copy_bytes(void* to, const void* from, std::size_t count) {
  Kokkos::deep_copy(Vector<To, char>(static_cast<char*>(to), count),
                    Vector<From, const char>(static_cast<const char*>(from), count));
}

template <class Space>
std::shared_ptr<void> allocate(std::size_t bytes) {
  using Memory = typename Space::memory_space;
  return {Kokkos::kokkos_malloc<Memory>("operand", bytes), Kokkos::kokkos_free<Memory>};
}

template <class Space, class T>
Matrix<Space, T> block(const Matrix<Space, T>& whole, Index row, Index col, Index rows,
                       Index cols) {
  return Kokkos::subview(whole, Kokkos::make_pair(row, row + rows),
                         Kokkos::make_pair(col, col + cols));
}

template <class Space, class T>
struct Operand {
  std::size_t size;
  std::shared_ptr<void> memory;
  Matrix<Space, T> view;

  explicit Operand(const Numbers& x)
      : size(x.values.size()), memory(allocate<Space>(size * sizeof(T))) {
    std::vector<T> host(size);
    std::transform(x.values.begin(), x.values.end(), host.begin(), [](double value) {
      return T(
          static_cast<Accumulator<T>>(std::is_integral_v<T> && std::isnan(value) ? poison : value));
    });
    copy_bytes<Space, Kokkos::HostSpace>(memory.get(), host.data(), size * sizeof(T));
    view = Matrix<Space, T>(static_cast<T*>(memory.get()), x.stride, x.cols + 2 * x.margin);
    if (x.margin > 0) view = block<Space>(view, x.margin, x.margin, x.rows, x.cols);
  }

  std::vector<double> values() const {
    std::vector<T> host(size);
    copy_bytes<Kokkos::HostSpace, Space>(host.data(), memory.get(), size * sizeof(T));
    return {host.begin(), host.end()};
  }
};

enum class Layout { left, right, spaced };

// An operand in any layout. A spaced one has a gap after every element.
template <class Space, class T>
class LaidOut {
 public:
  LaidOut(const Numbers& x, Layout layout)
      : height_(x.stride),
        width_(x.cols + 2 * x.margin),
        down_(layout == Layout::right ? width_ : (layout == Layout::left ? 1 : 2)),
        across_(layout == Layout::right ? 1 : height_ * down_),
        stored_(reordered(x, layout)),
        matrix_{static_cast<T*>(stored_.memory.get()) + x.margin * (down_ + across_), x.rows,
                x.cols, down_, across_} {}

  [[nodiscard]] Strided<T> matrix() const { return matrix_; }
  [[nodiscard]] Strided<const T> factor() const {
    return {matrix_.data, matrix_.rows, matrix_.cols, down_, across_};
  }

  // Column-major, with the margin.
  [[nodiscard]] std::vector<double> values() const {
    const std::vector<double> stored = stored_.values();
    std::vector<double> ordered(height_ * width_);
    for (Index e = 0; e < height_ * width_; ++e) ordered[e] = stored[place(e)];
    return ordered;
  }

 private:
  [[nodiscard]] Index place(Index e) const { return e % height_ * down_ + e / height_ * across_; }

  [[nodiscard]] Numbers reordered(const Numbers& x, Layout layout) const {
    Numbers memory(height_ * width_, layout == Layout::spaced ? 2 : 1, 0, 0, 0);
    for (Index e = 0; e < height_ * width_; ++e) memory.values[place(e)] = x.values[e];
    return memory;
  }

  Index height_, width_, down_, across_;
  Operand<Space, T> stored_;
  Strided<T> matrix_;
};

}  // namespace oxbench::kernels::detail::gemm_test
