#include "kernels/gemm/gemm.hpp"

#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <limits>
#include <random>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "kernels/gemm/tiling.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels {
namespace {

using blocked::Share;

struct Scenario {
  Index m, n, k;
  int alpha = 1;
  int beta = 0;
  Index margin = 0;  // rows and columns of a larger matrix on every side of each operand
};

std::ostream& operator<<(std::ostream& out, const Scenario& s) {
  return out << s.m << 'x' << s.n << 'x' << s.k << " alpha " << s.alpha << " beta " << s.beta
             << " margin " << s.margin;
}

// A matrix of random whole numbers, so that every order of summation gives the same result. Its
// margin is NaN: reading it spoils the result.
struct Numbers {
  Index rows, cols, margin, stride;
  std::vector<double> values;

  Numbers(Index row_count, Index col_count, Index margin_width, int limit, std::mt19937& random)
      : rows(row_count),
        cols(col_count),
        margin(margin_width),
        stride(rows + 2 * margin),
        values(stride * (cols + 2 * margin), std::nan("")) {
    if (limit == 0) return;
    std::uniform_int_distribution<int> number(-limit, limit);
    for (Index j = 0; j < cols; ++j) {
      for (Index i = 0; i < rows; ++i) values[at(i, j)] = number(random);
    }
  }
  Index at(Index i, Index j) const { return margin + i + (margin + j) * stride; }
};

// The operands of a scenario, and the answer, by the definition.
struct Example {
  Scenario scenario;
  Numbers a, b, c, expected;

  Example(const Scenario& s, int limit, std::mt19937&& random = std::mt19937())
      : scenario(s),
        a(s.m, s.k, s.margin, limit, random),
        b(s.k, s.n, s.margin, limit, random),
        c(s.m, s.n, s.margin, s.beta == 0 ? 0 : limit, random),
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
};

// Large enough that a narrower type would round, where the type has room for that.
template <class T>
constexpr int limit = std::is_same_v<T, double> ? 100000 : 20;

template <class T>
T stored(double value) {
  if constexpr (std::is_integral_v<T>) {
    return std::isnan(value) ? 12345 : static_cast<T>(value);
  } else {
    return T(static_cast<Accumulator<T>>(value));
  }
}

template <class Space, class T>
class Operand {
 public:
  explicit Operand(const Numbers& numbers)
      : numbers_(numbers),
        memory_(Kokkos::view_alloc("operand", Kokkos::WithoutInitializing), numbers.values.size()) {
    std::vector<T> host;
    for (const double value : numbers.values) host.push_back(stored<T>(value));
    Kokkos::deep_copy(Vector<Space, T>(memory_),
                      Vector<Kokkos::DefaultHostExecutionSpace, T>(host.data(), host.size()));
  }

  Matrix<Space, T> view() const {
    const Index margin = numbers_.margin;
    const Matrix<Space, T> whole(memory_.data(), numbers_.stride, numbers_.cols + 2 * margin);
    if (margin == 0) return whole;
    return Kokkos::subview(whole, Kokkos::make_pair(margin, margin + numbers_.rows),
                           Kokkos::make_pair(margin, margin + numbers_.cols));
  }

  template <class Element>
  blocked::Columns<Element> columns() const {
    return {view().data(), numbers_.stride};
  }

  // Compares the margin too.
  testing::AssertionResult equals(const Numbers& expected) const {
    std::vector<T> host(memory_.size());
    Kokkos::deep_copy(Vector<Kokkos::DefaultHostExecutionSpace, T>(host.data(), host.size()),
                      Vector<Space, T>(memory_));
    for (std::size_t e = 0; e < host.size(); ++e) {
      const T wanted = stored<T>(expected.values[e]);
      if (host[e] == wanted || (std::isnan(host[e]) && std::isnan(wanted))) continue;
      const auto index = static_cast<Index>(e);
      return testing::AssertionFailure() << "C(" << index % expected.stride - expected.margin
                                         << ", " << index / expected.stride - expected.margin
                                         << ") is " << host[e] << ", not " << wanted;
    }
    return testing::AssertionSuccess();
  }

 private:
  const Numbers& numbers_;
  Kokkos::View<T*, Kokkos::LayoutLeft, typename Space::memory_space> memory_;
};

template <class Space, class T>
void check_engines(const Scenario& s) {
  const Example example(s, limit<T>);
  const Operand<Space, T> a(example.a);
  const Operand<Space, T> b(example.b);
  for (const GemmEngine engine : gemm_engines<Space, T>()) {
    const Operand<Space, Accumulator<T>> c(example.c);
    gemm<Space, T>(Space(), engine, s.alpha, a.view(), b.view(), s.beta, c.view());
    EXPECT_TRUE(c.equals(example.expected))
        << name(engine) << ", " << typeid(T).name() << ", " << s;
  }
}

template <class Space>
void check(const Scenario& s) {
  check_engines<Space, double>(s);
  check_engines<Space, float>(s);
  check_engines<Space, std::int32_t>(s);
  check_engines<Space, f16>(s);
  check_engines<Space, bf16>(s);
}

// Gives each line of the table one whole tile and ragged ones, with k whole and split.
template <class Space, class T>
void check_tilings() {
  using Sum = Accumulator<T>;
  for (const auto& tiling : blocked::tile_table<Space, T>().tilings) {
    const Share step = tiling.shape.step;
    const Index rows = std::min(tiling.shape.max_rows, 5 * step.rows);
    const Index cols = std::min(tiling.shape.max_cols, 2 * step.cols);
    const Index width = tiling.width;
    const Scenario s{rows + 3 * width, cols + 5, 9 * step.depth + width, 3, -2, width};
    const Example example(s, limit<T>);
    const Operand<Space, T> a(example.a);
    const Operand<Space, T> b(example.b);
    for (const Index depth : {10 * step.depth, 4 * step.depth}) {
      const Operand<Space, Sum> c(example.c);
      const blocked::Product<T> product{s.m,
                                        s.n,
                                        s.k,
                                        Sum(s.alpha),
                                        Sum(s.beta),
                                        a.template columns<const T>(),
                                        b.template columns<const T>(),
                                        c.template columns<Sum>()};
      ASSERT_TRUE(tiling.accepts(product));
      blocked::run(Space(), tiling, product, {rows, cols, depth});
      EXPECT_TRUE(c.equals(example.expected))
          << name(tiling.engine) << ", " << typeid(T).name() << ", " << s << ", depth " << depth;
    }
  }
}

template <class Space>
class Gemm : public testing::Test {};
TYPED_TEST_SUITE(Gemm, test::Spaces, );

TYPED_TEST(Gemm, OverwritesNanAtSizesOffTheTiles) {
  for (const Scenario& s : {Scenario{1, 1, 1},
                            {129, 65, 33},
                            {1, 4096, 1},
                            {4099, 1, 3},
                            {1, 1, 4099},
                            {131, 67, 257},
                            {256, 128, 64}}) {
    check<TypeParam>(s);
  }
}

TYPED_TEST(Gemm, UpdatesBlocksAndLeavesTheirSurroundings) {
  for (const Index margin : {1, 2, 8}) check<TypeParam>({136, 72, 40, -2, 3, margin});
}

TYPED_TEST(Gemm, MultipliesRandomShapes) {
  std::mt19937 random;
  const auto between = [&](int low, int high) {
    return std::uniform_int_distribution(low, high)(random);
  };
  for (int i = 0; i < 12; ++i) {
    check<TypeParam>({between(1, 150), between(1, 70), between(1, 100), between(1, 3),
                      between(-1, 1), between(0, 3)});
  }
}

TYPED_TEST(Gemm, AddsUpManyBlocksAndSplits) {
  check<TypeParam>({24, 8, 8200, 2, -1});
  check<TypeParam>({1300, 7, 1100, 1, 1});
}

TYPED_TEST(Gemm, OnlyScalesWhenThereIsNothingToAdd) {
  for (const Scenario& s :
       {Scenario{0, 5, 3}, {5, 0, 3}, {5, 3, 0, 1, 0}, {5, 3, 0, 1, 2}, {5, 3, 4, 0, 2}}) {
    check<TypeParam>(s);
  }
}

TYPED_TEST(Gemm, RunsEveryLineOfTheTileTable) {
  check_tilings<TypeParam, double>();
  check_tilings<TypeParam, float>();
  check_tilings<TypeParam, std::int32_t>();
  check_tilings<TypeParam, f16>();
  check_tilings<TypeParam, bf16>();
}

TYPED_TEST(Gemm, TakesTheBestEngineForManagedViews) {
  using Square = Kokkos::View<double**, Kokkos::LayoutLeft, typename TypeParam::memory_space>;
  const Square a("a", 3, 3);
  const Square c("c", 3, 3);
  Kokkos::deep_copy(a, 2.0);
  gemm(TypeParam(), 0.5, a, a, 0.0, c);
  EXPECT_EQ(Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), c)(2, 1), 6.0);
}

TYPED_TEST(Gemm, RefusesMismatchedExtentsAndForeignEngines) {
  const Example example({2, 3, 4}, 1);
  const Operand<TypeParam, double> a(example.a);
  const Operand<TypeParam, double> b(example.b);
  const Operand<TypeParam, double> c(example.c);
  const auto multiply = [&](GemmEngine engine, const auto& left, const auto& right) {
    gemm<TypeParam, double>(TypeParam(), engine, 1, left.view(), right.view(), 0, c.view());
  };
  EXPECT_THROW(multiply(GemmEngine::portable, b, a), std::invalid_argument);
  EXPECT_THROW(multiply(GemmEngine::naive, a, c), std::invalid_argument);
  EXPECT_THROW(multiply(GemmEngine::amx, a, b), std::invalid_argument);
}

}  // namespace
}  // namespace oxbench::kernels
