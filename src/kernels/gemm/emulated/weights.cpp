#include "kernels/gemm/emulated/weights.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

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

// The root mean square error of C that is allowed, in units of eps.
double typical_tolerance(Index elements_of_c, double depth) {
  // The native engines split the sums of a small C into many parts, and can come close to exact.
  if (elements_of_c <= Index{1} << 22U) return 0.25;
  // Otherwise, twice the error of the most accurate of them, which sums in blocks of 256.
  return std::max(2.0, 0.3 * std::sqrt(std::min(depth, 256.0) + depth / 256));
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

template <class T>
int moduli_for_typical_error(Index elements_of_c, Index depth) {
  const double tolerance =
      typical_tolerance(elements_of_c, double(depth)) * std::numeric_limits<T>::epsilon();
  // Two operands are rounded, each to a quantum of up to 2 / limit, with a variance of 1 / 12.
  const double least_limit = 2 * std::sqrt(double(depth) * 2 / 12) / tolerance;
  int moduli = fewest_moduli<T>;
  while (moduli < most_moduli<T> && norm_limit(moduli, depth) < least_limit) ++moduli;
  return moduli;
}
template int moduli_for_typical_error<double>(Index, Index);
template int moduli_for_typical_error<float>(Index, Index);

}  // namespace oxbench::kernels::detail::emulated
