#pragma once

#include <cstdint>
#include <type_traits>

#include "accumulators.hpp"
#include "fragments.hpp"
#include "wgmma_instruction.hpp"

namespace oxbench::kernels::detail::blocked {

// The multiplier for Hopper's tensor cores. A group of four warps issues wgmma together, for 64
// rows and all the columns of the tile, and the instruction reads scratch in the background.
//
// It reads a column-major A only in the 16-bit types. In the others, such an A goes through
// registers, which transposes it on the way, and a lane's two rows are then neighbours.
template <class T, int Rows, int Cols>
class Wgmma {
  using Sum = Accumulator<T>;
  static constexpr int steps = 4, step_depth = 32 / sizeof(T);
  static constexpr bool reads_a_in_scratch = is_half<T> || has_transposed_a<T>;
  using StepOfA = std::conditional_t<reads_a_in_scratch, std::uint64_t, Fragment>;

 public:
  using Shape = Tile<Rows, Cols, steps * step_depth, 16, Cols>;
  using A = SwizzledA<T, Shape::rows, Shape::depth>;
  using B = Swizzled<T, Shape::depth, Shape::cols>;
  static constexpr int slices = 1, loading_slices = 1;
  static constexpr int c_run = reads_a_in_scratch ? 1 : 2;
  // Otherwise multiply() waits, since the next block's A needs the same registers.
  static constexpr bool asynchronous = reads_a_in_scratch;

  struct Operands {
    StepOfA a[steps];
    unsigned b;  // an address in scratch
  };

  __device__ explicit Wgmma(unsigned thread)
      : thread_(thread), group_(warp_uniform(thread / 128)) {}

  __host__ __device__ static constexpr int row(int i) { return 8 * i; }
  __host__ __device__ static constexpr int col(int j) { return j / 2 * 8 + j % 2; }

  // Lets the tensor cores see what this thread has copied.
  __device__ static void publish_scratch() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ Operands fetch(const T* a, const T* b, int /*slice*/) const {
    Operands operands;
    operands.b = shared_address(b);
    if constexpr (has_transposed_a<T>) {
      const unsigned first = shared_address(a + A::offset(0, 64) * group_);
      OXBENCH_UNROLL
      for (int s = 0; s < steps; ++s)
        operands.a[s] = descriptor(first, A::offset(s * step_depth, 0));
    } else if constexpr (is_half<T>) {
      const unsigned first = shared_address(a + A::offset(64, 0) * group_);
      OXBENCH_UNROLL
      for (int s = 0; s < steps; ++s)
        operands.a[s] = descriptor(first, A::offset(0, s * step_depth));
    } else {
      OXBENCH_UNROLL
      for (int s = 0; s < steps; ++s) operands.a[s] = fragment(a + A::offset(0, s * step_depth));
    }
    return operands;
  }

  // If asynchronous, returns when the block before this one is done.
  __device__ void multiply(const Operands& operands) {
    if constexpr (std::is_same_v<T, f8>) {
      // The instruction keeps only about 14 bits of an f8 sum, so it sums one block at most.
      constexpr int width = lesser(Cols, 128);
      OXBENCH_UNROLL
      for (int j = 0; j < Cols; j += width) {
        start<width, false>(block_sums_, operands, j);
        wait<0>();
        hold<width>(block_sums_);
        OXBENCH_UNROLL
        for (int e = 0; e < width / 2; ++e) sums()[j / 2 + e] += block_sums_[e];
      }
    } else {
      start<Cols, true>(sums(), operands, 0);
      wait<asynchronous ? 1 : 0>();
    }
  }

  // Until at most so many blocks are still being multiplied.
  template <int Blocks>
  __device__ static void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Blocks) : "memory");
  }

  __device__ void store(const Product<T>& tile) {
    wait<0>();
    hold<Cols>(sums());
    sums_.template store<Wgmma>(tile, Shape::first_row(thread_) + c_run * g(), 2 * t());
  }

 private:
  __device__ int g() const { return static_cast<int>(thread_ / 4 % 8); }
  __device__ int t() const { return static_cast<int>(thread_ % 4); }
  __device__ Sum* sums() { return &sums_.at[0][0][0]; }

  // PTX's matrix descriptor, which counts in units of 16 bytes.
  __device__ static std::uint64_t descriptor(unsigned block, int offset) {
    constexpr std::uint64_t next_eight_columns = 1024 / 16, swizzle_128_bytes = 1;
    const unsigned start = block % (1U << 18) / 16 + offset / widest<T>;
    return start | next_eight_columns << 32 | swizzle_128_bytes << 62;
  }

  __device__ Fragment fragment(const T* a) const {
    const int top = Shape::first_row(thread_);
    if constexpr (std::is_same_v<T, tf32>) {
      const auto near = Run<T, 2>::load(a + A::offset(top + 2 * g(), t()));
      const auto far = Run<T, 2>::load(a + A::offset(top + 2 * g(), t() + 4));
      return {{near.at[0].bits, near.at[1].bits, far.at[0].bits, far.at[1].bits}};
    } else {
      return load_column_major_bytes<A>(a, top, static_cast<int>(thread_ % 32));
    }
  }

  // A whole block, for `Width` columns from column j.
  template <int Width, bool Add>
  __device__ static void start(Sum* to, const Operands& operands, int j) {
    hold<Width>(to);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    step<Width, Add>(to, operands, 0, j);
    OXBENCH_UNROLL
    for (int s = 1; s < steps; ++s) step<Width, true>(to, operands, s, j);
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  // A width that is no power of two takes several instructions.
  template <int Width, bool Add>
  __device__ static void step(Sum* to, const Operands& operands, int s, int j) {
    constexpr int piece = Width & -Width;
    wgmma<T, piece, Add>(to, operands.a[s], descriptor(operands.b, B::offset(s * step_depth, j)));
    if constexpr (Width > piece) step<Width - piece, Add>(to + piece / 2, operands, s, j + piece);
  }

  // Keeps the compiler from moving a use of the sums across a fence or a wait.
  template <int Width>
  __device__ static void hold(Sum* sums) {
    OXBENCH_UNROLL
    for (int e = 0; e < Width / 2; ++e) {
      if constexpr (std::is_integral_v<Sum>) {
        asm volatile("" : "+r"(sums[e])::"memory");
      } else {
        asm volatile("" : "+f"(sums[e])::"memory");
      }
    }
  }

  unsigned thread_, group_;
  Accumulators<Sum, Cols / 4, 2 / c_run, c_run> sums_;
  Sum block_sums_[std::is_same_v<T, f8> ? lesser(Cols, 128) / 2 : 1] = {};
};

}  // namespace oxbench::kernels::detail::blocked
