#pragma once

#include <cpuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>

#include "block.hpp"
#include "targets.hpp"

namespace oxbench::kernels::detail::blocked {

// The micro-kernel for Intel's matrix units. Tile registers 0 to 3 hold 32 by 32 sums, 4 and 5 the
// columns of B, and 6 and 7 the rows of A. Tiles are row-major, so it computes B'A'.
//
// This is assembly because GCC's intrinsics do not tell the optimizer which memory they touch.
class Amx {
 public:
  using Packed = bf16;
  using Target = Avx512;

  static constexpr int rows = 32, cols = 32, lanes = rows, interleave = 2, depth_step = 32;
  static constexpr int products_per_cycle = 256;

  // Linux lets a process use the tiles only after it has asked.
  static bool available() {
    constexpr unsigned bf16_and_tile_bits = 1U << 22U | 1U << 24U;
    constexpr int request_permission = 0x1023, tile_data = 18;
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return Avx512::available() && __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) != 0 &&
           (edx & bf16_and_tile_bits) == bf16_and_tile_bits &&
           syscall(SYS_arch_prctl, request_permission, tile_data) == 0;
  }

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

  static void multiply(const MicroTile<bf16, float>& tile) {
    constexpr Index a_stride = rows * interleave * sizeof(bf16);
    constexpr Index sums_stride = rows * sizeof(float);
    const Index b_stride = tile.b.stride * Index{sizeof(bf16)};
    alignas(64) float sums[cols][rows];

    asm volatile("tilezero %%tmm0; tilezero %%tmm1; tilezero %%tmm2; tilezero %%tmm3" ::);
    for (Index p = 0, j = 0; p < tile.depth; p += depth_step, ++j) {
      if (j < tile.cols) {
        for (const int i : {0, rows / 2, rows - 1}) prefetch_to_l2(&tile.c(i, j));
      }
      // A tile that is loaded from the L2 cache would hold up the products, so A is two steps
      // ahead.
      for (int e = 0; e < rows * depth_step; e += cache_line / sizeof(bf16))
        __builtin_prefetch(&tile.a(e, p + 2 * depth_step));
      prefetch_to_l2(&tile.upcoming_b(p, 0));
      prefetch_to_l2(&tile.upcoming_b(p, 1));
      asm volatile(
          "tileloadd (%[left],%[b_stride]), %%tmm4\n"
          "tileloaddt1 (%[a],%[a_stride]), %%tmm6\n"
          "tdpbf16ps %%tmm6, %%tmm4, %%tmm0\n"
          "tileloaddt1 64(%[a],%[a_stride]), %%tmm7\n"
          "tdpbf16ps %%tmm7, %%tmm4, %%tmm1\n"
          "tileloadd (%[right],%[b_stride]), %%tmm5\n"
          "tdpbf16ps %%tmm6, %%tmm5, %%tmm2\n"
          "tdpbf16ps %%tmm7, %%tmm5, %%tmm3"
          :
          : [a] "r"(&tile.a(0, p)), [a_stride] "r"(a_stride), [left] "r"(&tile.b(p, 0)),
            [right] "r"(&tile.b(p, cols / 2)), [b_stride] "r"(b_stride)
          : "memory");
    }
    asm volatile(
        "tilestored %%tmm0, (%[left],%[stride])\n"
        "tilestored %%tmm1, 64(%[left],%[stride])\n"
        "tilestored %%tmm2, (%[right],%[stride])\n"
        "tilestored %%tmm3, 64(%[right],%[stride])"
        :
        : [left] "r"(&sums[0][0]), [right] "r"(&sums[cols / 2][0]), [stride] "r"(sums_stride)
        : "memory");
    Target::run([&] { tile.update(&sums[0][0], rows); });
  }
};

}  // namespace oxbench::kernels::detail::blocked
