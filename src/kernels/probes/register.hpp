// What a chain of multiply-adds runs in: one value, or as many as one instruction loads.
#pragma once

#include <Kokkos_Macros.hpp>
#include <type_traits>

#include "../pack.hpp"

namespace oxbench::kernels::detail {

// x = a·x + b. Each step needs the last one's result, so no compiler can take steps together.
template <class T>
struct MultiplyAdd {
  T a, b;
};

// A vector register on the host. Its width is spelt out, as compilers left to themselves prefer
// half of AVX-512's.
template <class T, int Lanes>
struct alignas(Lanes * sizeof(T)) Register {
#ifdef OXBENCH_DEVICE_PASS
  T lanes[Lanes];

  KOKKOS_FORCEINLINE_FUNCTION void apply(MultiplyAdd<T> step) {
    for (T& lane : lanes) lane = step.a * lane + step.b;
  }
  KOKKOS_FORCEINLINE_FUNCTION void stream_to(Register& to) const { to = *this; }
#else
  T lanes __attribute__((vector_size(Lanes * sizeof(T)), may_alias));

  KOKKOS_FORCEINLINE_FUNCTION void apply(MultiplyAdd<T> step) { lanes = step.a * lanes + step.b; }
  KOKKOS_FORCEINLINE_FUNCTION void stream_to(Register& to) const {
    store_streaming(to.lanes, lanes);
  }
#endif
};

template <class T>
struct Register<T, 1> {
  T value;

  KOKKOS_FORCEINLINE_FUNCTION void apply(MultiplyAdd<T> step) {
    value = step.a * value + step.b;
#ifndef OXBENCH_DEVICE_PASS
    keep_scalar();
#endif
  }

 private:
  // No instruction, but it stops the compiler from gathering several chains into a vector.
  KOKKOS_FORCEINLINE_FUNCTION void keep_scalar() {
    if constexpr (std::is_integral_v<T>) {
      asm("" : "+r"(value));
    } else {
#if defined(__x86_64__)
      asm("" : "+v"(value));
#elif defined(__aarch64__)
      asm("" : "+w"(value));
#else
      asm("" : "+f"(value));
#endif
    }
  }
};

}  // namespace oxbench::kernels::detail
