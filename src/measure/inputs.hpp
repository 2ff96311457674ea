// The inputs: a function of seed, operand and global index, so that any rank can make any part.
// docs/method.md gives the same in NumPy.
#pragma once

#include <cstdint>
#include <type_traits>

#include "../kernels/numbers.hpp"

namespace oxbench {

// SplitMix64's output function.
KOKKOS_FORCEINLINE_FUNCTION std::uint64_t mix_bits(std::uint64_t x) {
  x = (x ^ (x >> 30U)) * 0xbf58476d1ce4e5b9U;
  x = (x ^ (x >> 27U)) * 0x94d049bb133111ebU;
  return x ^ (x >> 31U);
}

template <class T>
class Input {
 public:
  Input(std::uint64_t seed, int operand) : key_(mix_bits(mix_bits(seed) + operand + 1)) {}

  KOKKOS_FORCEINLINE_FUNCTION std::uint64_t bits(std::int64_t index) const {
    return mix_bits(key_ + 0x9e3779b97f4a7c15U * std::uint64_t(index));
  }

  // In [-1, 1) with every bit of the significand random, 0 to 99 in i32, and any value in i8.
  KOKKOS_FORCEINLINE_FUNCTION T operator()(std::int64_t index) const {
    const std::uint64_t random = bits(index);
    if constexpr (std::is_same_v<T, std::int8_t>) {
      return T(int(random >> 56U) - 128);
    } else if constexpr (std::is_integral_v<T>) {
      return T(std::uint32_t(random >> 32U) % 100U);
    } else if constexpr (std::is_same_v<T, double>) {
      return double(std::int64_t(random >> 11U)) * 0x1p-52 - 1;
    } else {
      return T(float(std::int32_t(random >> 40U)) * 0x1p-23F - 1);
    }
  }

 private:
  std::uint64_t key_;
};

// What an output holds before a call: NaN, or -1, which no sum of i32 inputs gives.
template <class T>
struct Unwritten {
  KOKKOS_FORCEINLINE_FUNCTION T operator()(std::int64_t /*index*/) const {
    T value;
    memset(&value, 0xff, sizeof(T));
    return value;
  }
};

// The period is prime, so that no usual stride maps the weights onto themselves.
KOKKOS_INLINE_FUNCTION int checksum_weight(std::int64_t index) { return 1 + int(index % 1021); }

}  // namespace oxbench
