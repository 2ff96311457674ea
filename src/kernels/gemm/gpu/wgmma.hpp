#pragma once

#include <cstdint>
#include <type_traits>

#include "kernels/gemm/gpu/accumulators.hpp"
#include "kernels/gemm/gpu/async_copy.hpp"

namespace oxbench::kernels::blocked {

// The multiplier for Hopper's 16-bit tensor cores: wgmma.m64n128k16, which four warps issue
// together and which reads its operands from scratch in the background. Like Mma it computes B'A',
// so each group of four warps has all the rows and 64 columns of the tile.
template <class T, int Rows, int Cols>
class Wgmma {
 public:
  using Shape = Tile<Rows, Cols, 64, Rows, 16>;
  using A = Swizzled<T, Shape::rows, Shape::depth>;
  using B = Swizzled<T, Shape::depth, Shape::cols>;
  static constexpr int slices = 1, loading_slices = 1;
  static constexpr bool asynchronous = true;

  struct Operands {
    unsigned a, b;  // addresses in scratch
  };

  __device__ explicit Wgmma(unsigned thread) : thread_(thread) {}

  __device__ static constexpr int row(int i) { return 8 * i; }
  __device__ static constexpr int col(int j) { return 8 * j; }

  // Lets the tensor cores see what this thread has copied.
  __device__ static void publish_scratch() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ Operands fetch(const T* a, const T* b, int /*slice*/) const {
    // The shuffle shows the compiler that a warp agrees, so descriptors stay in uniform registers.
    const int group = __shfl_sync(~0U, static_cast<int>(thread_ / 128), 0);
    return {shared_address(a), shared_address(b + B::offset(0, 64) * group)};
  }

  // Returns when the block before this one is done.
  __device__ void multiply(const Operands& operands) {
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    OXBENCH_UNROLL
    for (int p = 0; p < Shape::depth; p += 16) {
      OXBENCH_UNROLL
      for (int i = 0; i < Rows; i += 128) {
        mma(&sums_.at[0][i / 8], &sums_.at[1][i / 8], descriptor(operands.b + 2 * B::offset(p, 0)),
            descriptor(operands.a + 2 * A::offset(i, p)));
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
  }

  __device__ void store(const Product<T>& tile) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
    OXBENCH_UNROLL
    for (int i = 0; i < Rows / 2; ++i) {  // keeps the compiler from reading a sum before that wait
      asm volatile("" : "+f"(sums_.at[i % 2][i / 4][i / 2 % 2])::"memory");
    }
    const auto lane = static_cast<int>(thread_ % 32);
    sums_.template store<Wgmma>(tile, lane % 4 * 2, Shape::first_col(thread_) + lane / 4);
  }

 private:
  // PTX's matrix descriptor, which counts in units of 16 bytes.
  __device__ static std::uint64_t descriptor(unsigned address) {
    constexpr std::uint64_t next_panel = 2 * A::offset(A::height, 0) / 16;  // B has only one
    constexpr std::uint64_t next_eight_columns = 2 * A::offset(0, 8) / 16;
    constexpr std::uint64_t swizzle_128_bytes = 1;
    return address % (1U << 18) / 16 | next_panel << 16 | next_eight_columns << 32 |
           swizzle_128_bytes << 62;
  }

  __device__ static void mma(float (*left)[2], float (*right)[2], std::uint64_t b,
                             std::uint64_t a) {
    // The last five operands: add to the sums, negate neither matrix, transpose only the second.
    // clang-format off
#define OXBENCH_4(i) "+f"(left[i][0]), "+f"(left[i][1]), "+f"(right[i][0]), "+f"(right[i][1])
#define OXBENCH_16(i) OXBENCH_4(i), OXBENCH_4((i) + 1), OXBENCH_4((i) + 2), OXBENCH_4((i) + 3)
#define OXBENCH_WGMMA(type) \
  asm volatile("wgmma.mma_async.sync.aligned.m64n128k16.f32." type "." type " " \
      "{%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15," \
      "%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,%30,%31," \
      "%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47," \
      "%48,%49,%50,%51,%52,%53,%54,%55,%56,%57,%58,%59,%60,%61,%62,%63}," \
      "%64, %65, 1, 1, 1, 0, 1;" \
      : OXBENCH_16(0), OXBENCH_16(4), OXBENCH_16(8), OXBENCH_16(12) : "l"(b), "l"(a))
    // clang-format on
    if constexpr (std::is_same_v<T, f16>) {
      OXBENCH_WGMMA("f16");
    } else {
      OXBENCH_WGMMA("bf16");
    }
#undef OXBENCH_WGMMA
#undef OXBENCH_16
#undef OXBENCH_4
  }

  unsigned thread_;
  Accumulators<float, 2, Rows / 8, 2> sums_;
};

}  // namespace oxbench::kernels::blocked
