#pragma once

#include <cstdint>
#include <type_traits>

#include "accumulators.hpp"
#include "fragments.hpp"
#include "wgmma_instruction.hpp"

namespace oxbench::kernels::detail::blocked {

// The forms of product that a multiplier takes.
enum class Reads { plain, transposed_a, any };

// The multiplier for Hopper's tensor cores. A group of four warps issues wgmma together, for 64
// rows and all the columns of the tile, and the instruction reads scratch in the background.
//
// Only in the 16-bit types can it read an operand that is not contiguous along k. In the others,
// such an A goes through registers, which transposes it, and a lane's two rows are then neighbours.
template <class T, int Rows, int Cols, Reads Forms = Reads::plain>
class Wgmma {
  using Sum = Accumulator<T>;
  static constexpr int steps = 4, step_depth = 32 / sizeof(T);
  static constexpr bool reads_a_in_scratch = is_half<T> || Forms == Reads::transposed_a;
  static_assert(is_half<T> || Forms != Reads::any);

 public:
  using Shape = Tile<Rows, Cols, steps * step_depth, 16, Cols>;
  using A = Swizzled<T, Shape::rows, Shape::depth>;  // in the plain form
  using B = Swizzled<T, Shape::depth, Shape::cols>;
  static constexpr Reads reads = Forms;
  static constexpr int slices = 1, loading_slices = 1;
  static constexpr int c_run = reads_a_in_scratch ? 1 : 2;
  // Otherwise multiply() waits, since the next block needs the same registers.
  static constexpr bool asynchronous = reads_a_in_scratch && !std::is_same_v<T, f8>;

  struct Operands {
    std::conditional_t<reads_a_in_scratch, unsigned, Fragment[steps]> a;
    unsigned b;  // an address in scratch
  };

  __device__ explicit Wgmma(unsigned thread, Form given = {})
      : thread_(thread), group_(warp_uniform(thread / 128)), form_(given) {}

  // The product's form, as a constant if it can be only one.
  __host__ __device__ static constexpr Form form(Form given) {
    return Forms == Reads::any ? given : Form{Forms == Reads::transposed_a, false};
  }

  __host__ __device__ static constexpr int row(int i) { return 8 * i; }
  __host__ __device__ static constexpr int col(int j) { return j / 2 * 8 + j % 2; }

  // Lets the tensor cores see what this thread has copied.
  __device__ static void publish_scratch() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
  }

  __device__ Operands fetch(const T* a, const T* b, int /*slice*/) const {
    Operands operands;
    operands.b = shared_address(b);
    if constexpr (reads_a_in_scratch) {
      operands.a = shared_address(a + 64 * Shape::depth * group_);
    } else {
      OXBENCH_UNROLL
      for (int s = 0; s < steps; ++s) operands.a[s] = fragment(a + A::offset(0, s * step_depth));
    }
    return operands;
  }

  // If asynchronous, returns when the block before this one is done.
  __device__ __forceinline__ void multiply(const Operands& operands) {
    if constexpr (std::is_same_v<T, f8>) {
      // The instruction keeps only about 14 bits of an f8 sum, so it sums one block at most.
      constexpr int width = f8_width;
      OXBENCH_UNROLL
      for (int j = 0; j < Cols; j += width) {
        start<width, false, Forms == Reads::transposed_a, false>(block_sums_, operands, j);
        wait<0>();
        hold<width>(block_sums_);
        OXBENCH_UNROLL
        for (int e = 0; e < width / 2; ++e) sums()[j / 2 + e] += block_sums_[e];
      }
    } else {
      start_in_form(operands);
      wait<asynchronous ? 1 : 0>();
    }
  }

  // Until at most so many blocks are still being multiplied.
  template <int Blocks>
  __device__ static void wait() {
    asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Blocks) : "memory");
  }

  __device__ __forceinline__ void store(const Product<T>& tile) {
    wait<0>();
    hold<Cols>(sums());
    sums_.template store<Wgmma>(tile, Shape::first_row(thread_) + c_run * g(), 2 * t());
  }

 private:
  static constexpr int f8_width = lesser(Cols, 128);  // for which there are registers

  __device__ int g() const { return static_cast<int>(thread_ / 4 % 8); }
  __device__ int t() const { return static_cast<int>(thread_ % 4); }
  __device__ Sum* sums() { return &sums_.at[0][0][0]; }

  // PTX's matrix descriptor for a step along k. It counts in units of 16 bytes.
  __device__ static std::uint64_t descriptor(unsigned block, bool along_k, int step) {
    constexpr std::uint64_t next_panel = 8192 / 16, next_eight_lines = 1024 / 16;
    constexpr std::uint64_t swizzle_128_bytes = 1;
    const unsigned start = block % (1U << 18) / 16 + step * (along_k ? 32 : step_depth * 128) / 16;
    return start | next_panel << 16 | next_eight_lines << 32 | swizzle_128_bytes << 62;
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

  // The form is part of the instruction.
  __device__ __forceinline__ void start_in_form(const Operands& operands) {
    if constexpr (Forms != Reads::any) {
      start<Cols, true, Forms == Reads::transposed_a, false>(sums(), operands, 0);
    } else if (form_.transposed_a) {
      form_.transposed_b ? start<Cols, true, true, true>(sums(), operands, 0)
                         : start<Cols, true, true, false>(sums(), operands, 0);
    } else {
      form_.transposed_b ? start<Cols, true, false, true>(sums(), operands, 0)
                         : start<Cols, true, false, false>(sums(), operands, 0);
    }
  }

  // A whole block, for `Width` columns from column j.
  template <int Width, bool Add, bool TransposedA, bool TransposedB>
  __device__ __forceinline__ static void start(Sum* to, const Operands& operands, int j) {
    hold<Width>(to);
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    OXBENCH_UNROLL
    for (int s = 0; s < steps; ++s) {
      const std::uint64_t b = descriptor(operands.b + j * 128, !TransposedB, s);
      if constexpr (reads_a_in_scratch) {
        wgmma<T, Width, TransposedA, TransposedB>(to, descriptor(operands.a, TransposedA, s), b,
                                                  Add || s > 0);
      } else {
        wgmma<T, Width>(to, operands.a[s], b, Add || s > 0);
      }
    }
    asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
  }

  // Keeps the compiler from moving a use of the sums across a fence or a wait.
  template <int Width>
  __device__ __forceinline__ static void hold(Sum* sums) {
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
  Form form_;
  Accumulators<Sum, Cols / 4, 2 / c_run, c_run> sums_;
  Sum block_sums_[std::is_same_v<T, f8> ? f8_width / 2 : 1] = {};
};

}  // namespace oxbench::kernels::detail::blocked
