#include "kernels/gemm/emulated/weights.hpp"

#include <array>
#include <cmath>

#include "kernels/gemm/emulated/moduli.hpp"

namespace oxbench::kernels::detail::emulated {
namespace {

__extension__ using Wide = unsigned __int128;

// Sixteen bytes times 40 bits fit the 53 of a double.
Weights::Parts parts_of(Wide number, Wide range) {
  const int low_bits = std::ilogb(double(range)) + 1 - 40;
  const Wide high = number >> low_bits << low_bits;
  return {double(high), double(number - high)};
}

Weights find_weights(int moduli) {
  Wide range = 1;
  for (int number = 0; number < moduli; ++number) range *= Modulus(number).value();
  Weights weights{moduli, {}, parts_of(range, range), 1 / double(range)};
  for (int number = 0; number < moduli; ++number) {
    // The weight is 0 modulo the others, and turns this one's result for 1 times 1 back into 1.
    const Modulus modulus(number);
    const auto one = static_cast<int>(modulus.reduce(1));
    const Wide others = range / modulus.value();
    const auto unit = static_cast<unsigned>(others % modulus.value()) * modulus.reduce(one * one);
    unsigned inverse = 1;
    while (inverse * unit % modulus.value() != 1) ++inverse;
    weights.of[number] = parts_of(others * inverse, range);
  }
  return weights;
}

}  // namespace

const Weights& weights_for(int moduli) {
  static const auto all = [] {
    std::array<Weights, most_moduli<double> + 1> found{};
    for (int count = fewest_moduli<float>; count <= most_moduli<double>; ++count)
      found.at(count) = find_weights(count);
    return found;
  }();
  return all.at(moduli);
}

// By Cauchy and Schwarz. Rounding adds at most 1/2 to each element, and the margin covers the
// norms' own errors.
double norm_limit(int moduli, Index depth) {
  constexpr double margin = 1 + 0x1p-10;
  return std::sqrt(weights_for(moduli).range.high / 2) / margin - std::sqrt(double(depth) / 4);
}

}  // namespace oxbench::kernels::detail::emulated
