#pragma once

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <type_traits>

#include "block.hpp"
#include "targets.hpp"

namespace oxbench::kernels::detail::blocked {

// Linux lets a process use the tiles only after it has asked.
inline bool amx_available() {
  constexpr unsigned bf16_tile_and_i8_bits = 1U << 22U | 1U << 24U | 1U << 25U;
  constexpr int request_permission = 0x1023, tile_data = 18;
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  return Avx512::available() && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
         (edx & bf16_tile_and_i8_bits) == bf16_tile_and_i8_bits &&
         syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
}

// The micro-kernel for Intel's matrix units, in bf16 or in signed bytes. Tile registers 0 to 3 hold
// 32 by 32 sums, 4 and 5 the columns of B, and 6 and 7 the rows of A. Tiles are row-major, so it
// computes B'A'.
//
// This is assembly because GCC's intrinsics do not tell the optimizer which memory they touch.
template <class T>
class Amx {
  using Sum = Accumulator<T>;
  static constexpr bool integers = std::is_integral_v<Sum>;

 public:
  using Packed = T;
  using Target = Avx512;

  static constexpr int rows = 32, cols = 32, lanes = rows;
  static constexpr int interleave = 4 / sizeof(T), depth_step = 64 / sizeof(T);
  static constexpr int products_per_cycle = 512 / sizeof(T);

  struct Session {
    Session() {
      struct alignas(64) Configuration {
        std::uint8_t palette[16] = {1};
        std::uint16_t row_bytes[16] = {64, 64, 64, 64, 64, 64, 64, 64};
        std::uint8_t row_counts[16] = {16, 16, 16, 16, 16, 16, 16, 16};
      };
      static const Configuration configuration;
      asm volatile("ldtilecfg %0" ::"m"(configuration));
    }
    ~Session() { asm volatile("tilerelease"); }
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
  };

  static void multiply(const MicroTile<T, Sum>& tile) {
    asm volatile("tilezero %%tmm0; tilezero %%tmm1; tilezero %%tmm2; tilezero %%tmm3" ::);
    for (Index p = 0; p < tile.depth; p += depth_step) {
      // One column of C for every 32 of k.
      for (Index j = p / 32; j < (p + depth_step) / 32 && j < tile.cols; ++j) {
        for (const int i : {0, rows / 2, rows - 1}) prefetch_to_l2(&tile.c(i, j));
      }
      // A tile that is loaded from the L2 cache would hold up the products, so A is two steps
      // ahead.
      for (int e = 0; e < rows * depth_step; e += cache_line / sizeof(T))
        __builtin_prefetch(&tile.a(e, p + 2 * depth_step));
      prefetch_to_l2(&tile.upcoming_b(p, 0));
      prefetch_to_l2(&tile.upcoming_b(p, 1));
      add_step(&tile.a(0, p), tile.b.from(p, 0));
    }
    // In bf16, storing straight to C was no faster where further blocks add to it.
    if (integers && tile.rows == rows && tile.cols == cols && tile.alpha == 1 && tile.beta == 0)
      return store(tile.c);
    alignas(64) Sum sums[cols][rows];
    store({sums[0], rows});
    Target::run([&] { tile.update(sums[0], rows); });
  }

 private:
  OXBENCH_INLINE static void add_step(const T* a, Columns<const T> b) {
    // clang-format off
#define OXBENCH_AMX_STEP(multiply_add)                                                          \
  asm volatile("tileloadd (%[left],%[b_stride]), %%tmm4\n"                                      \
               "tileloaddt1 (%[a],%[a_stride]), %%tmm6\n"                                       \
               multiply_add " %%tmm6, %%tmm4, %%tmm0\n"                                         \
               "tileloaddt1 64(%[a],%[a_stride]), %%tmm7\n"                                     \
               multiply_add " %%tmm7, %%tmm4, %%tmm1\n"                                         \
               "tileloadd (%[right],%[b_stride]), %%tmm5\n"                                     \
               multiply_add " %%tmm6, %%tmm5, %%tmm2\n"                                         \
               multiply_add " %%tmm7, %%tmm5, %%tmm3"                                           \
               :                                                                                \
               : [a] "r"(a), [a_stride] "r"(rows * interleave * sizeof(T)), [left] "r"(b.data), \
                 [right] "r"(&b(0, cols / 2)), [b_stride] "r"(b.stride * sizeof(T))             \
               : "memory")
    // clang-format on
    if constexpr (integers) {
      OXBENCH_AMX_STEP("tdpbssd");
    } else {
      OXBENCH_AMX_STEP("tdpbf16ps");
    }
#undef OXBENCH_AMX_STEP
  }

  OXBENCH_INLINE static void store(Columns<Sum> to) {
    asm volatile(
        "tilestored %%tmm0, (%[left],%[stride])\n"
        "tilestored %%tmm1, 64(%[left],%[stride])\n"
        "tilestored %%tmm2, (%[right],%[stride])\n"
        "tilestored %%tmm3, 64(%[right],%[stride])"
        :
        : [left] "r"(to.data), [right] "r"(&to(0, cols / 2)), [stride] "r"(to.stride * sizeof(Sum))
        : "memory");
  }
};

}  // namespace oxbench::kernels::detail::blocked
