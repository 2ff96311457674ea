#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include "../product.hpp"

// Instruction sets. run(f) calls f, compiled for that set whatever the build's flags are, so one
// binary holds them all and chooses when it runs. load() and store() move only the first bytes of a
// vector, as many as its Mask says, and touch no memory beyond those. They take vectors from
// `narrowest_bytes` up, and store() is never given a whole one.
namespace oxbench::kernels::detail::blocked {

// Whatever the build's flags allow: the compiler's largest alignment is that of its widest vector.
struct AnyProcessor {
  static constexpr int vector_bytes = std::max(16, __BIGGEST_ALIGNMENT__);

  template <class F>
  __attribute__((flatten, noinline)) static void run(const F& f) {
    f();
  }

  template <class Vector, class T>
  static void multiply_add(Vector& sum, const Vector& a, T b) {
    sum += a * b;
  }

  using Mask = int;
  static void set(Mask& mask, int bytes) { mask = bytes; }

  template <class Vector>
  static void load(Vector& to, const void* from, Mask bytes) {
    to = Vector{};
    std::memcpy(&to, from, bytes);
  }
  template <class Vector>
  static void store(void* to, const Vector& from, Mask bytes) {
    std::memcpy(to, &from, bytes);
  }
};

#ifdef __x86_64__
// The multiply-add is spelled out because GCC, left to choose among its three forms, shuffles the
// sums between registers and reloads operands, which costs a twentieth of the speed.
#define OXBENCH_X86_TARGET(features)                                                              \
  template <class F>                                                                              \
  __attribute__((flatten, noinline, target(features))) static void run(const F& f) {              \
    f();                                                                                          \
  }                                                                                               \
  template <class Vector, class T>                                                                \
  __attribute__((target(features))) static void multiply_add(Vector& sum, const Vector& a, T b) { \
    const Vector copies = b - Vector{};                                                           \
    if constexpr (std::is_same_v<T, double>) {                                                    \
      asm("vfmadd231pd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(copies));                            \
    } else if constexpr (std::is_same_v<T, float>) {                                              \
      asm("vfmadd231ps %2, %1, %0" : "+v"(sum) : "v"(a), "v"(copies));                            \
    } else {                                                                                      \
      sum += a * copies;                                                                          \
    }                                                                                             \
  }

// Tells the compiler which memory an instruction may touch.
struct Line {
  char bytes[64];
};

struct Avx2 {
  static constexpr int vector_bytes = 32, narrowest_bytes = 16;
  static bool available() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
  OXBENCH_X86_TARGET("avx2,fma")

  using Words = std::int32_t __attribute__((vector_size(vector_bytes)));
  struct Mask {
    Words words;
    int bytes;
  };
  __attribute__((target("avx2"))) static void set(Mask& mask, int bytes) {
    mask.words = Words{0, 4, 8, 12, 16, 20, 24, 28} < bytes;
    mask.bytes = bytes;
  }

  template <class Vector>
  __attribute__((target("avx2"))) static void load(Vector& to, const void* from, const Mask& mask) {
    const Line& line = *static_cast<const Line*>(from);
    if constexpr (sizeof(Vector) == vector_bytes) {
      asm("vmaskmovps %1, %2, %0" : "=x"(to) : "m"(line), "x"(mask.words));
    } else {
      asm("vmaskmovps %1, %x2, %0" : "=x"(to) : "m"(line), "x"(mask.words));
    }
  }
  // In halves, quarters and so on, because AMD's processors are slow at a masked store.
  template <class Vector>
  __attribute__((target("avx2"))) static void store(void* to, Vector from, const Mask& mask) {
    int done = 0;
    OXBENCH_UNROLL
    for (int piece = sizeof(Vector) / 2; piece >= int{sizeof(from[0])}; piece /= 2) {
      if ((mask.bytes & piece) == 0) continue;
      std::memcpy(static_cast<char*>(to) + done, reinterpret_cast<char*>(&from) + done, piece);
      done += piece;
    }
  }
};

struct Avx512 {
  static constexpr int vector_bytes = 64, narrowest_bytes = 16;
  static bool available() {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  }
  OXBENCH_X86_TARGET("avx512bw,avx512vl,fma")

  using Mask = std::uint16_t;
  static void set(Mask& mask, int bytes) { mask = Mask((1U << unsigned(bytes / 4)) - 1); }

  template <class Vector>
  __attribute__((target("avx512f"))) static void load(Vector& to, const void* from, Mask mask) {
    asm("vmovups %1, %0%{%2%}%{z%}" : "=v"(to) : "m"(*static_cast<const Line*>(from)), "Yk"(mask));
  }
  template <class Vector>
  __attribute__((target("avx512f"))) static void store(void* to, const Vector& from, Mask mask) {
    asm("vmovups %1, %0%{%2%}" : "+m"(*static_cast<Line*>(to)) : "v"(from), "Yk"(mask));
  }
};
#undef OXBENCH_X86_TARGET
#endif

}  // namespace oxbench::kernels::detail::blocked
