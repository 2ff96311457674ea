#pragma once

#include <algorithm>
#include <type_traits>

// Instruction sets. run(f) calls f, compiled for that set whatever the build's flags are, so one
// binary holds them all and chooses when it runs.
namespace oxbench::kernels::blocked {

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

struct Avx2 {
  static constexpr int vector_bytes = 32;
  static bool available() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
  OXBENCH_X86_TARGET("avx2,fma")
};

struct Avx512 {
  static constexpr int vector_bytes = 64;
  static bool available() {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  }
  OXBENCH_X86_TARGET("avx512bw,avx512vl,fma")
};
#undef OXBENCH_X86_TARGET
#endif

}  // namespace oxbench::kernels::blocked
