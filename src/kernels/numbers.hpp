#pragma once

#include <Kokkos_Macros.hpp>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace oxbench::kernels {
namespace detail {

template <class To, class From>
KOKKOS_FORCEINLINE_FUNCTION To bit_cast(const From& from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(&to, &from, sizeof(To));
  return to;
}

// `?:` would put a float operation behind a branch, and GCC would then not vectorize the loop.
KOKKOS_FORCEINLINE_FUNCTION std::uint32_t select_bits(bool first, std::uint32_t x,
                                                      std::uint32_t y) {
  const std::uint32_t mask = -static_cast<std::uint32_t>(first);
  return (x & mask) | (y & ~mask);
}

}  // namespace detail

// The narrow types are storage alone, the same for every compiler and Kokkos version; arithmetic
// is done in float. Conversion from float rounds toward zero.

struct bf16 {
  std::uint16_t bits;

  bf16() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit bf16(float value)
      : bits(static_cast<std::uint16_t>(detail::bit_cast<std::uint32_t>(value) >> 16U)) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator float() const {
    return detail::bit_cast<float>(std::uint32_t{bits} << 16U);
  }
};

struct f16 {
  std::uint16_t bits;

  f16() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit f16(float value) : bits(narrow(value)) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator float() const {
    const std::uint32_t sign = (bits & 0x8000U) << 16U;
    const std::uint32_t rest = bits & 0x7fffU;
    const std::uint32_t normal = (rest << 13U) + (rest >= infinity ? 2 * rebias : rebias);
    const auto subnormal = detail::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-24F);
    return detail::bit_cast<float>(sign | detail::select_bits(rest < 0x400U, subnormal, normal));
  }

 private:
  static constexpr std::uint32_t infinity = 0x7c00U;
  static constexpr std::uint32_t rebias = (127U - 15U) << 23U;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint16_t narrow(float value) {
    const std::uint32_t sign = (detail::bit_cast<std::uint32_t>(value) >> 16U) & 0x8000U;
    const std::uint32_t rest = detail::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    const auto magnitude = detail::bit_cast<float>(rest);
    std::uint32_t narrowed = infinity | 0x200U;  // NaN fails every comparison below
    if (magnitude >= 0x1p16F) narrowed = infinity;
    if (magnitude < 0x1p16F) narrowed = (rest - rebias) >> 13U;
    if (magnitude < 0x1p-14F) narrowed = static_cast<std::uint32_t>(magnitude * 0x1p24F);
    return static_cast<std::uint16_t>(sign | narrowed);
  }
};

// A float of which only the 10 bits of fraction that a tensor core reads are kept.
struct tf32 {
  std::uint32_t bits;

  tf32() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit tf32(float value)
      : bits(detail::bit_cast<std::uint32_t>(value) & ~0x1fffU) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator float() const {
    return detail::bit_cast<float>(bits);
  }
};

// E4M3. It has no infinity, so what lies beyond its largest number, 448, becomes NaN.
struct f8 {
  std::uint8_t bits;

  f8() = default;
  KOKKOS_FORCEINLINE_FUNCTION explicit f8(float value) : bits(narrow(value)) {}
  KOKKOS_FORCEINLINE_FUNCTION explicit operator float() const {
    const std::uint32_t sign = (bits & 0x80U) << 24U;
    const std::uint32_t rest = bits & 0x7fU;
    const std::uint32_t normal = rest == nan ? 0x7fc00000U : (rest << 20U) + rebias;
    const auto subnormal = detail::bit_cast<std::uint32_t>(static_cast<float>(rest) * 0x1p-9F);
    return detail::bit_cast<float>(sign | detail::select_bits(rest < 8U, subnormal, normal));
  }

 private:
  static constexpr std::uint32_t nan = 0x7fU;
  static constexpr std::uint32_t rebias = (127U - 7U) << 23U;

  KOKKOS_FORCEINLINE_FUNCTION static std::uint8_t narrow(float value) {
    const std::uint32_t sign = (detail::bit_cast<std::uint32_t>(value) >> 24U) & 0x80U;
    const std::uint32_t rest = detail::bit_cast<std::uint32_t>(value) & 0x7fffffffU;
    const auto magnitude = detail::bit_cast<float>(rest);
    std::uint32_t narrowed = nan;
    if (magnitude < 480) narrowed = (rest - rebias) >> 20U;
    if (magnitude < 0x1p-6F) narrowed = static_cast<std::uint32_t>(magnitude * 0x1p9F);
    return static_cast<std::uint8_t>(sign | narrowed);
  }
};

namespace detail {

template <class T>
inline constexpr bool is_half = std::is_same_v<T, f16> || std::is_same_v<T, bf16>;

template <class T>
inline constexpr bool is_narrow_float =
    is_half<T> || std::is_same_v<T, tf32> || std::is_same_v<T, f8>;

// The type in which products of T are summed, and so that of GEMM's C.
template <class T>
using Accumulator = std::conditional_t<is_narrow_float<T>, float,
                                       std::conditional_t<sizeof(T) == 1, std::int32_t, T>>;

}  // namespace detail
}  // namespace oxbench::kernels
