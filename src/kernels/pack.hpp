// A pack: the elements that a worker loads, computes and stores at once.
#pragma once

#include <type_traits>

#include "device.hpp"

namespace oxbench::kernels::detail {

// Of the CPU that this is compiled for.
#if defined(__AVX512F__)
inline constexpr int vector_register_bytes = 64;
#elif defined(__AVX__)
inline constexpr int vector_register_bytes = 32;
#else
inline constexpr int vector_register_bytes = 16;
#endif

#if defined(__SSE2__)
inline constexpr bool has_streaming_stores = true;
#else
inline constexpr bool has_streaming_stores = false;
#endif

// Whether a thread updates an array in memory fastest by walking straight through it. On Intel's
// processors it is faster to work at several places at once.
inline bool prefers_updates_in_order() {
#if defined(__x86_64__) && !defined(OXBENCH_DEVICE_PASS)
  return static_cast<bool>(__builtin_cpu_is("amd"));
#else
  return false;
#endif
}

// What one arithmetic instruction works on. A CPU's is spelt out as a vector, since compilers
// vectorise a loop over a pack unevenly, and never at AVX-512's full width.
template <class T, bool OnHost>
struct RegisterOf {
  using type = T;
};
#ifndef OXBENCH_DEVICE_PASS
template <class T>
struct RegisterOf<T, true> {
  typedef T type
      __attribute__((vector_size(vector_register_bytes)));  // NOLINT(modernize-use-using)
};
#endif

// A cache line on a CPU, and the widest load of a thread on a GPU.
template <class T, bool OnHost>
struct alignas(OnHost ? 64 : 16) Pack {
  using Register = typename RegisterOf<T, OnHost>::type;
  static constexpr int bytes = OnHost ? 64 : 16;
  static constexpr int elements = bytes / sizeof(T);
  static constexpr int registers = bytes / sizeof(Register);

  Register part[registers];

  KOKKOS_FORCEINLINE_FUNCTION T sum() const {
    Register parts = part[0];
    for (int i = 1; i < registers; ++i) parts += part[i];
    if constexpr (std::is_same_v<Register, T>) {
      return parts;
    } else {
      // By halves, or each addition would wait for the one before.
      T lanes[elements / registers];
      memcpy(lanes, &parts, sizeof(parts));
      for (int half = elements / registers / 2; half > 0; half /= 2) {
        for (int i = 0; i < half; ++i) lanes[i] += lanes[i + half];
      }
      return lanes[0];
    }
  }
};

// Skips the read which a CPU's cache does before it writes a line. This is assembly because nvcc
// cannot read the <immintrin.h> of every GCC that it accepts.
template <class Register>
KOKKOS_FORCEINLINE_FUNCTION void store_streaming(Register& to, Register from) {
#if defined(OXBENCH_DEVICE_PASS) || !defined(__SSE2__)
  to = from;
#elif defined(__AVX__)
  asm("vmovntdq %1, %0" : "=m"(to) : "v"(from));
#else
  asm("movntdq %1, %0" : "=m"(to) : "x"(from));
#endif
}

// A GPU moves a pack with one instruction only if it is copied whole. A CPU's compiler would copy
// it through the stack, so there it goes register by register.
template <class T, bool OnHost>
KOKKOS_FORCEINLINE_FUNCTION std::conditional_t<OnHost, const Pack<T, OnHost>&, Pack<T, OnHost>>
load(const Pack<T, OnHost>& pack) {
  return pack;
}

template <bool Streaming, class T, bool OnHost>
KOKKOS_FORCEINLINE_FUNCTION void store(Pack<T, OnHost>& to, const Pack<T, OnHost>& from) {
  if constexpr (OnHost) {
    for (int r = 0; r < from.registers; ++r) {
      if constexpr (Streaming) {
        store_streaming(to.part[r], from.part[r]);
      } else {
        to.part[r] = from.part[r];
      }
    }
  } else {
    to = from;
  }
}

// Makes this thread's streaming stores visible to the others.
KOKKOS_FORCEINLINE_FUNCTION void finish_streaming() {
#if defined(__SSE2__) && !defined(OXBENCH_DEVICE_PASS)
  asm volatile("sfence" ::: "memory");
#endif
}

}  // namespace oxbench::kernels::detail
