// The promises of docs/emulation.md, against a reference with twice a double's digits.
#include <gtest/gtest.h>

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <numeric>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "gemm_example.hpp"
#include "kernels/gemm/emulated/emulated.hpp"
#include "kernels/gemm/emulated/guard.hpp"
#include "kernels/gemm/emulated/weights.hpp"
#include "support/accuracy.hpp"
#include "support/spaces.hpp"

namespace oxbench::kernels::detail::emulated {
namespace {

using gemm_test::Numbers;
using gemm_test::Operand;

class Dice {
 public:
  explicit Dice(unsigned seed) : bits_(seed) {}
  double uniform() { return double(std::int64_t(bits_())) * 0x1p-63; }
  double normal() { return normal_(bits_); }

 private:
  std::mt19937_64 bits_;
  std::normal_distribution<double> normal_;
};

// Where an element lies: in which row of A or column of B, and how far along k.
struct Place {
  bool of_a;
  Index line, p, k;
};

enum class Expect { emulated, falls_back, either };

struct Inputs {
  const char* name;
  Expect expect;
  std::function<double(Dice&, const Place&)> element;
};

template <class T>
std::vector<Inputs> all_inputs() {
  using Limits = std::numeric_limits<T>;
  constexpr int wide = std::is_same_v<T, double> ? 350 : 40;
  const auto spread = [](double width) {
    return [width](Dice& d, const Place&) { return d.normal() * std::exp(width * d.normal()); };
  };
  const auto with_one = [](double special) {
    return [special](Dice& d, const Place& at) {
      return at.of_a && at.line == 0 && at.p == at.k / 2 ? special : d.normal();
    };
  };
  return {
      {"uniform", Expect::emulated, [](Dice& d, const Place&) { return d.uniform(); }},
      {"gaussian", Expect::emulated, spread(0)},
      {"positive", Expect::emulated, [](Dice& d, const Place&) { return 1 + d.uniform() / 64; }},
      {"spread 1", Expect::either, spread(1)},
      {"spread 2", Expect::either, spread(2)},
      {"spread 4", Expect::either, spread(4)},
      {"scaled lines", Expect::emulated,
       [](Dice& d, const Place& at) {
         return std::ldexp(d.normal(), int(at.line * 97 % (2 * wide)) - wide);
       }},
      {"scaled along k", Expect::either,
       [](Dice& d, const Place& at) {
         return std::ldexp(d.normal(), int(at.p % 30) * (at.of_a ? 1 : -1));
       }},
      {"cancelling", Expect::emulated,
       [](Dice& d, const Place& at) {
         return (at.of_a && at.p % 2 == 1 ? -1 : 1) * (1.3 + 1e-6 * d.normal());
       }},
      {"triangular", Expect::either,
       [](Dice& d, const Place& at) { return at.p <= at.line ? d.normal() : 0; }},
      {"sparse", Expect::either,
       [](Dice& d, const Place&) { return d.uniform() > 0.9 ? d.normal() : 0; }},
      {"half empty", Expect::either,
       [](Dice& d, const Place&) { return d.uniform() > 0 ? d.normal() : 0; }},
      {"one large", Expect::either,
       [](Dice& d, const Place& at) { return at.p == 0 ? (at.of_a ? 0x1p30 : 0) : d.normal(); }},
      {"zero lines", Expect::emulated,
       [](Dice& d, const Place& at) { return at.line % 3 == 0 ? 0 : d.normal(); }},
      {"zeros", Expect::emulated, [](Dice&, const Place&) { return 0.0; }},
      {"some subnormals", Expect::either,
       [](Dice& d, const Place& at) {
         return d.normal() * (at.p % 9 == 8 ? Limits::min() / 8 : 1);
       }},
      {"subnormal A", Expect::either,
       [](Dice& d, const Place& at) {
         return d.normal() * (at.of_a ? Limits::min() / 8 : 0x1p60);
       }},
      {"huge A", Expect::either,
       [](Dice& d, const Place& at) { return d.uniform() * (at.of_a ? Limits::max() : 0x1p-60); }},
      {"Inf", Expect::falls_back, with_one(HUGE_VAL)},
      {"NaN", Expect::falls_back, with_one(std::nan(""))},
  };
}

// Operands that are blocks of larger matrices, with NaN around them, and their exact product.
template <class T>
struct Problem {
  Block size;
  Numbers a, b, c;
  std::vector<test::ExactSum> exact;

  Problem(const Inputs& inputs, const Block& s, unsigned seed)
      : size(s),
        a(s.m, s.k, 1, 0, 0),
        b(s.k, s.n, 1, 0, 0),
        c(s.m, s.n, 1, 0, 0),
        exact(s.m * s.n) {
    Dice dice(seed);
    for (Index p = 0; p < s.k; ++p) {
      for (Index i = 0; i < s.m; ++i)
        a.values[a.at(i, p)] = T(inputs.element(dice, {true, i, p, s.k}));
      for (Index j = 0; j < s.n; ++j)
        b.values[b.at(p, j)] = T(inputs.element(dice, {false, j, p, s.k}));
      for (Index e = 0; e < s.m * s.n; ++e)
        exact[e].add(a.values[a.at(e % s.m, p)], b.values[b.at(p, e / s.m)]);
    }
  }

  // The largest error, over sqrt(k) eps |A||B| and the rounding of the result.
  [[nodiscard]] double worst_error(const std::vector<double>& result) const {
    using Limits = std::numeric_limits<T>;
    double worst = 0;
    for (Index e = 0; e < size.m * size.n; ++e) {
      const double allowed = Limits::epsilon() * (std::sqrt(size.k) * exact[e].magnitudes +
                                                  std::abs(exact[e].value()) / 2);
      const double error = exact[e].error_of(result[c.at(e % size.m, e / size.m)]);
      if (error != 0) worst = std::isnan(error) ? HUGE_VAL : std::max(worst, error / allowed);
    }
    return worst;
  }

  // The root mean square error over that of C, with each line of A and B scaled alike.
  [[nodiscard]] double typical_error(const std::vector<double>& result) const {
    double errors = 0, values = 0;
    for (Index e = 0; e < size.m * size.n; ++e) {
      if (exact[e].magnitudes == 0) continue;
      const double error = exact[e].error_of(result[c.at(e % size.m, e / size.m)]);
      errors += std::pow(error / exact[e].magnitudes, 2);
      values += std::pow(exact[e].value() / exact[e].magnitudes, 2);
    }
    return errors == 0 ? 0 : std::sqrt(errors / values);
  }
};

bool same_bits(const std::vector<double>& x, const std::vector<double>& y) {
  return std::memcmp(x.data(), y.data(), x.size() * sizeof(double)) == 0;
}

struct Outcome {
  std::vector<double> c;
  Index moduli;
};

template <class Space, class T>
Outcome multiply(const Problem<T>& problem, GemmEngine engine, std::size_t workspace_bytes = 0) {
  const Operand<Space, T> a(problem.a), b(problem.b), c(problem.c);
  const auto workspace = gemm_test::allocate<Space>(workspace_bytes + 1);
  // At an odd address, as a user's may be.
  const Vector<Space, char> bytes(static_cast<char*>(workspace.get()) + 1, workspace_bytes);
  const Index moduli = kernels::gemm(Space(), engine, 1, a.view, b.view, 0, c.view, bytes).moduli;
  return {c.values(), moduli};
}

// With so many moduli, whatever the guard says.
template <class Space, class T>
std::vector<double> multiply(const Problem<T>& problem, int moduli,
                             const ResidueEngine<Space>& engine, Index workspace_bytes) {
  const Operand<Space, T> a(problem.a), b(problem.b), c(problem.c);
  const auto workspace = gemm_test::allocate<Space>(workspace_bytes);
  const StridedProduct<T> product{1, 0, strided<const T, Space>(a.view),
                                  strided<const T, Space>(b.view), strided<T, Space>(c.view)};
  const Emulation<Space, T> emulation(Space(), product, workspace.get(), workspace_bytes);
  std::ignore = emulation.guard();
  emulation.multiply(moduli, engine);
  return c.values();
}

template <class Space, class T>
void check_promises(const Inputs& inputs, const Block& size, unsigned seed) {
  SCOPED_TRACE(testing::Message() << inputs.name << ", " << sizeof(T) << " bytes, " << size.m << 'x'
                                  << size.n << 'x' << size.k << ", seed " << seed);
  const Problem<T> problem(inputs, size, seed);
  const Outcome native = multiply<Space>(problem, gemm_engines<Space, T>().back());
  const Outcome emulated = multiply<Space>(problem, GemmEngine::emulated);
  if (inputs.expect != Expect::either && size.k >= 200) {
    EXPECT_EQ(emulated.moduli > 0, inputs.expect == Expect::emulated);
  }
  if (emulated.moduli == 0) {
    EXPECT_TRUE(same_bits(emulated.c, native.c));
    return;
  }
  EXPECT_LE(problem.worst_error(emulated.c), 1);
  if (size.m * size.n >= 400) {
    EXPECT_LE(
        problem.typical_error(emulated.c),
        2 * std::max<double>(problem.typical_error(native.c), std::numeric_limits<T>::epsilon()));
  }
  EXPECT_TRUE(same_bits(
      emulated.c, multiply<Kokkos::DefaultHostExecutionSpace>(problem, GemmEngine::emulated).c));
}

template <class Space>
class Emulated : public testing::Test {};
TYPED_TEST_SUITE(Emulated, test::Spaces, );

TYPED_TEST(Emulated, KeepsItsPromisesOrFallsBack) {
  unsigned seed = 0;
  for (const Block& size :
       {Block{1, 1, 1}, {30, 20, 3}, {67, 33, 41}, {23, 19, 217}, {21, 20, 2500}}) {
    for (const Inputs& inputs : all_inputs<double>())
      check_promises<TypeParam, double>(inputs, size, ++seed);
    for (const Inputs& inputs : all_inputs<float>())
      check_promises<TypeParam, float>(inputs, size, ++seed);
  }
}

TYPED_TEST(Emulated, TakesAnyDepth) {
  for (const int inputs : {1, 2, 11}) {
    check_promises<TypeParam, double>(all_inputs<double>()[inputs], {2, 3, 140001}, 1);
    check_promises<TypeParam, float>(all_inputs<float>()[inputs], {3, 2, 140001}, 2);
  }
}

// The inputs of the test above would show a guard that lets too much pass.
TYPED_TEST(Emulated, BreaksItsPromiseWithoutTheGuard) {
  const auto count_broken = [](auto type) {
    using T = decltype(type);
    const Block size{23, 19, 217};
    int broken = 0;
    for (const Inputs& inputs : all_inputs<T>()) {
      const std::string name = inputs.name;
      if (name != "spread 4" && name != "scaled along k" && name != "one large") continue;
      const Problem<T> problem(inputs, size, 1);
      const auto result = multiply(problem, fewest_moduli<T>, residue_engines<TypeParam>().back(),
                                   WorkspaceSize<T>(size).wanted);
      broken += int(problem.worst_error(result) > 1);
    }
    return broken;
  };
  EXPECT_EQ(count_broken(double{}), 3);
  EXPECT_EQ(count_broken(float{}), 3);
}

// Releases of Kokkos differ in where a maximum starts.
TEST(EmulatedGuard, ProvesNothingOfAnElementWhoseMagnitudesRoundToZero) {
  const Norms line{1, 1};
  const std::int32_t magnitude = 0;
  const LimitForElements limit_for{&line, &line, 1, 1, MagnitudeScale(1), 1e-15, {&magnitude, 1}};
  for (double limit : {std::numeric_limits<double>::lowest(), -HUGE_VAL}) {
    limit_for(0, limit);
    EXPECT_EQ(limit, HUGE_VAL);
  }
}

// Their magnitudes vary too much for the first bound, so only the product of those can prove it.
TYPED_TEST(Emulated, ProvesUnevenLinesByTheirMagnitudes) {
  for (const int inputs : {3, 11}) {
    const Problem<double> problem(all_inputs<double>()[inputs], {260, 258, 300}, 1);
    const Outcome whole = multiply<TypeParam>(problem, GemmEngine::emulated);
    const Outcome cut = multiply<TypeParam>(problem, GemmEngine::emulated,
                                            WorkspaceSize<double>(problem.size).least);
    EXPECT_GT(whole.moduli, 0);
    EXPECT_LE(problem.worst_error(whole.c), 1);
    EXPECT_TRUE(same_bits(whole.c, cut.c));
  }
}

template <class Space, class T>
void check_engines_and_blocks(int moduli) {
  const Problem<T> problem(all_inputs<T>()[1], {261, 259, 270}, 1);
  const WorkspaceSize<T> size(problem.size);
  const auto whole =
      multiply(problem, moduli, residue_engines<Kokkos::DefaultHostExecutionSpace>().back(),
               2 * size.wanted);
  EXPECT_LE(problem.worst_error(whole), 1);
  ASSERT_LT(largest_block(problem.size, moduli, size.least).k, problem.size.k);
  for (const auto& engine : residue_engines<Space>()) {
    const auto result = multiply(problem, moduli, engine, size.least);
    EXPECT_TRUE(same_bits(result, whole)) << name(engine.name) << ", " << moduli << " moduli";
  }
}

TYPED_TEST(Emulated, GivesTheSameBitsWithEveryEngineAndInBlocks) {
  check_engines_and_blocks<TypeParam, double>(most_moduli<double>);
  check_engines_and_blocks<TypeParam, float>(most_moduli<float>);
}

TYPED_TEST(Emulated, IsExactOnWholeNumbersWithAlphaAndBeta) {
  for (const gemm_test::Scenario& s : {gemm_test::Scenario{65, 130, 129, 3, -2, 3},
                                       {513, 2, 70, -1, 1, 0},
                                       {5, 7, 0, 1, 2, 1},
                                       {5, 7, 9, 0, 0, 1},
                                       {0, 7, 9, 1, 0, 0}}) {
    const gemm_test::Example example(s, 1000);
    const Operand<TypeParam, double> a(example.a), b(example.b), c(example.c);
    const Index moduli =
        kernels::gemm(TypeParam(), GemmEngine::emulated, s.alpha, a.view, b.view, s.beta, c.view)
            .moduli;
    EXPECT_EQ(moduli > 0, s.m * s.k * s.alpha != 0);
    example.expect(c.values(), GemmEngine::emulated, "f64");
  }
}

TYPED_TEST(Emulated, RefusesOtherTypesAndTooSmallAWorkspace) {
  const Problem<double> problem(all_inputs<double>()[0], {4, 4, 4}, 1);
  EXPECT_THROW(multiply<TypeParam>(problem, GemmEngine::emulated, 100), std::invalid_argument);
  const Operand<TypeParam, std::int32_t> a(problem.a), c(problem.c);
  EXPECT_THROW(kernels::gemm(TypeParam(), GemmEngine::emulated, 1, a.view, a.view, 0, c.view),
               std::invalid_argument);
}

// A large C gets fewer moduli than the products above. Its most accurate native engine is the plain
// one on one thread, which sums in blocks of 256.
template <class T>
void check_moduli_of_a_large_product(Index depth, int expected) {
  using Host = Kokkos::DefaultHostExecutionSpace;
  const int moduli = moduli_for_typical_error<T>(Index{4096} * 4096, depth);
  EXPECT_EQ(moduli, expected);
  for (const int inputs : {0, 1}) {
    const Problem<T> problem(all_inputs<T>()[inputs], {23, 19, depth}, 1);
    std::vector<double> native(problem.c.values.size());
    for (Index e = 0; e < problem.size.m * problem.size.n; ++e) {
      const Index i = e % problem.size.m, j = e / problem.size.m;
      T sum = 0, block = 0;
      for (Index p = 0; p < depth; ++p) {
        block = std::fma(T(problem.a.values[problem.a.at(i, p)]),
                         T(problem.b.values[problem.b.at(p, j)]), block);
        if (p % 256 == 255) sum += std::exchange(block, T(0));
      }
      native[problem.c.at(i, j)] = sum + block;
    }
    const auto emulated = multiply(problem, moduli, residue_engines<Host>().back(),
                                   WorkspaceSize<T>(problem.size).wanted);
    EXPECT_LE(problem.typical_error(emulated), 2 * problem.typical_error(native)) << depth;
  }
}

TEST(Moduli, GiveALargeProductItsTypicalAccuracy) {
  check_moduli_of_a_large_product<double>(900, 14);
  check_moduli_of_a_large_product<double>(8192, 15);
  check_moduli_of_a_large_product<float>(11000, 7);
}

TEST(Moduli, AreCoprimeAndReduceTheLargestSums) {
  for (int number = 0; number < most_moduli<double>; ++number) {
    const Modulus modulus(number);
    const std::int64_t p = modulus.value(), unit = modulus.reduce(1);
    for (int other = 0; other < number; ++other) EXPECT_EQ(std::gcd(p, Modulus(other).value()), 1);
    for (const std::int32_t centre : {300 - (1 << 30), 0, (1 << 30) - 300}) {
      for (std::int32_t sum = centre - 300; sum <= centre + 300; ++sum)
        ASSERT_EQ(modulus.reduce(sum), (sum % p + p) * unit % p) << sum << " modulo " << p;
    }
  }
}

}  // namespace
}  // namespace oxbench::kernels::detail::emulated
