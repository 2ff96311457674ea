// The moduli of the emulated GEMM, and the arithmetic modulo each.
#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <type_traits>

namespace oxbench::kernels::detail::emulated {

// A scaled element is cut into limbs of this many bits, and its last limb may have one more.
inline constexpr int limb_bits = 21;
template <class T>
inline constexpr int limbs = std::is_same_v<T, double> ? 3 : 2;

// Montgomery's reduction takes two multiplications and no division. It gives the residue of a fixed
// multiple of its argument, and the weights that rebuild a number take that multiple out again.
class Modulus {
 public:
  // They are pairwise coprime, and descend from 256.
  KOKKOS_FORCEINLINE_FUNCTION constexpr explicit Modulus(int number)
      : value_(256 - ((number < 8 ? gaps_from_0 : gaps_from_8) >> (number % 8 * 8) & 0xffU)),
        multiplier_(number == 0 ? 1U << 24U : inverse(value_)) {}

  KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint32_t value() const { return value_; }

  // From 0 to value() - 1, for a sum of at most 2^30 in magnitude.
  KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint32_t reduce(std::int32_t sum) const {
    const std::uint32_t fraction = static_cast<std::uint32_t>(sum) * multiplier_ + bias;
    return static_cast<std::uint32_t>(std::uint64_t{fraction} * value_ >> 32U);
  }

  KOKKOS_FORCEINLINE_FUNCTION constexpr std::uint32_t add(std::uint32_t x, std::uint32_t y) const {
    return x + y < value_ ? x + y : x + y - value_;
  }

  // Congruent to reduce() of the number that the limbs make up, but from -128 to 127.
  template <int Number, int Limbs>
  KOKKOS_FORCEINLINE_FUNCTION static std::int32_t reduce_limbs(const std::uint32_t (&limb)[Limbs]) {
    constexpr Modulus modulus(Number);
    constexpr std::uint32_t base = (1U << limb_bits) % modulus.value_;
    std::uint32_t fraction = 0;
    for (std::uint32_t l = 0, weight = 1; l < Limbs; ++l, weight = weight * base % modulus.value_)
      fraction += limb[l] * (weight * modulus.multiplier_);
    const std::int64_t product = std::int64_t{static_cast<std::int32_t>(fraction)} * modulus.value_;
    return static_cast<std::int32_t>((product + (std::int64_t{1} << 31U)) >> 32U);
  }

 private:
  // 256 less each modulus, a byte to each: 256 255 253 251 247 241 239 233, and
  // 229 227 223 217 211 199 197 193. A GPU would keep an array in slow memory.
  static constexpr std::uint64_t gaps_from_0 = 0x17'11'0f'09'05'03'01'00;
  static constexpr std::uint64_t gaps_from_8 = 0x3f'3b'39'2d'27'21'1d'1b;

  // Adds this multiple of the modulus to a sum, which makes it positive.
  static constexpr std::uint32_t bias = 1U << 23U;

  // Modulo 2^32, by Newton's method: each step doubles the bits that are right.
  KOKKOS_FORCEINLINE_FUNCTION static constexpr std::uint32_t inverse(std::uint32_t odd) {
    std::uint32_t x = odd;
    for (int bits = 3; bits < 32; bits *= 2) x *= 2 - odd * x;
    return x;
  }

  std::uint32_t value_, multiplier_;
};

}  // namespace oxbench::kernels::detail::emulated
