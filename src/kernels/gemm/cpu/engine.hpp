#pragma once

#include <Kokkos_Core.hpp>
#include <vector>

#include "../gemm.hpp"
#include "../plan.hpp"
#include "../product.hpp"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#endif

namespace oxbench::kernels::detail::blocked {

// The two steps on a block, compiled for one instruction set, and the sizes that suit them.
template <class T>
struct BlockKernel {
  TileModel model;
  int panel_rows;  // of the micro-kernel
  int max_depth;
  int scratch_bytes;
  void (*pack)(const Product<T>& block, void* scratch);  // null if A is read where it lies
  void (*multiply)(const Product<T>& block, void* scratch);
};

inline constexpr GemmEngine cpu_engines[] = {GemmEngine::portable, GemmEngine::avx2,
                                             GemmEngine::avx512, GemmEngine::amx};

bool runs_on_this_processor(GemmEngine engine);
// Of one core, or a usual size where the system does not say.
long l2_cache_bytes();

// The engine's lines, for a core with that much L2 cache. The last packs A, and any others are for
// thin or small products. There are none unless this build has that engine for T.
template <class T>
std::vector<BlockKernel<T>> block_kernels(GemmEngine engine, long l2_bytes);

// The driver's engine on a CPU, where a team is one thread, and its scratch is a packed block of A
// that stays in the L2 cache while B and C stream past it.
template <class T>
class PackedEngine {
 public:
  using Setup = BlockKernel<T>;
  using Element = T;
  using LaunchBounds = Kokkos::LaunchBounds<>;
  static constexpr bool persistent = false;
  static constexpr int threads = 1, slices = 1, lookahead = 0;
  static constexpr int scratch_level = 1, scratch_alignment = 64;

  KOKKOS_FUNCTION static int scratch_bytes(const Setup& kernel) {
    return kernel.scratch_bytes + guard_bytes;
  }

  // The blocks are equally deep, because a shallow last one would cost a whole pass over C.
  KOKKOS_FUNCTION PackedEngine(const Setup& kernel, int /*thread*/, void* scratch,
                               const Product<T>& tile)
      : kernel_(kernel), scratch_(scratch), block_(tile), remaining_(tile.k) {
    if (blocks() > 1) block_.k = lesser(tile.k, round_up(ceil_div(tile.k, blocks()), depth_step));
#ifdef __SANITIZE_ADDRESS__
    ASAN_POISON_MEMORY_REGION(static_cast<char*>(scratch_) + kernel_.scratch_bytes, guard_bytes);
#endif
  }

  KOKKOS_FUNCTION int blocks() const {
    return static_cast<int>(piece_count(remaining_, kernel_.max_depth));
  }

  KOKKOS_FUNCTION void load(int /*slice*/) const {
    if (kernel_.pack != nullptr) kernel_.pack(block_, scratch_);
  }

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
  KOKKOS_FUNCTION void store(const Team& /*team*/) const {
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(static_cast<char*>(scratch_) + kernel_.scratch_bytes, guard_bytes);
#endif
  }
  template <class Team>
  KOKKOS_FUNCTION void wait(const Team& /*team*/) const {}

  // Divides every max_depth, and starts each block of B on a cache line if the first is.
  static constexpr int depth_step = sizeof(T) == 1 ? 64 : 32;

 private:
  // Kokkos cuts scratch from one large block, in which a sanitizer would not see an overrun.
#ifdef __SANITIZE_ADDRESS__
  static constexpr int guard_bytes = 1 << 16;
#else
  static constexpr int guard_bytes = 0;
#endif

  const Setup& kernel_;
  void* scratch_;
  Product<T> block_;
  Index remaining_;  // of k
};

}  // namespace oxbench::kernels::detail::blocked
