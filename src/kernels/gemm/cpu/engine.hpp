#pragma once

#include <Kokkos_Core.hpp>
#include <optional>

#include "kernels/gemm/gemm.hpp"
#include "kernels/gemm/product.hpp"

namespace oxbench::kernels::blocked {

// The two steps on a block, compiled for one instruction set, and the sizes that suit them.
template <class T>
struct BlockKernel {
  int row_step;  // rows come in whole cache lines
  int cols;      // of the micro-kernel
  int max_rows;
  int max_depth;
  int scratch_bytes;
  int products_per_cycle;  // roughly, for the planner
  void (*pack)(const Product<T>& block, void* scratch);
  void (*multiply)(const Product<T>& block, void* scratch);
};

// Nothing, unless this build and this processor run that engine on T.
template <class T>
std::optional<BlockKernel<T>> block_kernel(GemmEngine engine);

// The driver's engine on a CPU, where a team is one thread, and its scratch is a packed block of A
// that stays in the L2 cache while B and C stream past it.
template <class T>
class PackedEngine {
 public:
  using Setup = BlockKernel<T>;
  using Element = T;
  using LaunchBounds = Kokkos::LaunchBounds<>;
  static constexpr int threads = 1, slices = 1, lookahead = 0;
  static constexpr int scratch_level = 1, scratch_alignment = 64;

  KOKKOS_FUNCTION static int scratch_bytes(const Setup& kernel) { return kernel.scratch_bytes; }

  // The blocks are equally deep, because a shallow last one would cost a whole pass over C.
  KOKKOS_FUNCTION PackedEngine(const Setup& kernel, int /*thread*/, void* scratch,
                               const Product<T>& tile)
      : kernel_(kernel), scratch_(scratch), block_(tile), remaining_(tile.k) {
    block_.k = lesser(tile.k, round_up(ceil_div(tile.k, blocks()), depth_step));
  }

  KOKKOS_FUNCTION int blocks() const {
    return static_cast<int>(ceil_div(remaining_, kernel_.max_depth));
  }

  KOKKOS_FUNCTION void load(int /*slice*/) const { kernel_.pack(block_, scratch_); }

  KOKKOS_FUNCTION void multiply(int /*slice*/) {
    kernel_.multiply(block_, scratch_);
    remaining_ -= block_.k;
    if (remaining_ == 0) return;
    block_.a = block_.a.from(0, block_.k);
    block_.b = block_.b.from(block_.k, 0);
    block_.k = lesser(block_.k, remaining_);
    block_.beta = 1;
  }

  // Each block has already been added to C.
  template <class Team>
  KOKKOS_FUNCTION void store(const Team& /*team*/) const {}
  template <class Team>
  KOKKOS_FUNCTION void wait(const Team& /*team*/) const {}

  // Divides every max_depth, and starts each block of B on a cache line if the first is.
  static constexpr int depth_step = 32;

 private:
  const Setup& kernel_;
  void* scratch_;
  Product<T> block_;
  Index remaining_;  // of k
};

}  // namespace oxbench::kernels::blocked
