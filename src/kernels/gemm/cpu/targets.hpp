#pragma once

// Instruction sets. run(f) calls f, compiled for that set whatever the build's flags are, so one
// binary holds them all and chooses when it runs.
namespace oxbench::kernels::blocked {

// Whatever the build's flags allow. Every 64-bit processor has vectors of 16 bytes.
struct AnyProcessor {
  static constexpr int vector_bytes = 16;

  template <class F>
  __attribute__((flatten, noinline)) static void run(const F& f) {
    f();
  }
};

#ifdef __x86_64__
struct Avx2 {
  static constexpr int vector_bytes = 32;

  static bool available() {
    return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
  }
  template <class F>
  __attribute__((flatten, noinline, target("avx2,fma"))) static void run(const F& f) {
    f();
  }
};

struct Avx512 {
  static constexpr int vector_bytes = 64;

  static bool available() {
    return __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vl");
  }
  template <class F>
  __attribute__((flatten, noinline, target("avx512bw,avx512vl,fma"))) static void run(const F& f) {
    f();
  }
};
#endif

}  // namespace oxbench::kernels::blocked
