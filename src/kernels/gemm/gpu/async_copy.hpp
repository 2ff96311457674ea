#pragma once

#include "../product.hpp"

namespace oxbench::kernels::detail::blocked {

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

// Shows the compiler that a warp agrees on a value, which can then stay in a uniform register.
template <class T>
__device__ T warp_uniform(T value) {
  return __shfl_sync(~0U, value, 0);
}

// cp.async (sm_80): from memory straight into scratch, `Width` elements at a time, with up to
// `Stages` blocks in scratch or on their way.
template <int Width, int Stages>
struct AsyncCopy {
  static constexpr bool asynchronous = true;
  static constexpr int width = Width, stages = Stages;

  // Writes zeros, and reads nothing, unless the source exists.
  template <int Length, class T>
  __device__ static void start(T* to, const T*& from, bool exists) {
    // Hides the pointer's past, or the compiler keeps an offset in registers for every copy.
    asm("" : "+l"(from));
    constexpr int bytes = Length * sizeof(T);
    if constexpr (bytes == 16) {  // only these can go past the L1 cache
      asm volatile(
          "{.reg .pred absent; setp.eq.s32 absent, %2, 0;"
          " cp.async.cg.shared.global.L2::128B [%0], [%1], 16, absent;}" ::"r"(shared_address(to)),
          "l"(from), "r"(int{exists}));
    } else {
      asm volatile(
          "{.reg .pred absent; setp.eq.s32 absent, %2, 0;"
          " cp.async.ca.shared.global.L2::128B [%0], [%1], %3, absent;}" ::"r"(shared_address(to)),
          "l"(from), "r"(int{exists}), "n"(bytes));
    }
  }

  __device__ static void end_block() { asm volatile("cp.async.commit_group;"); }

  // Until at most `Blocks` of this thread's blocks are still on their way.
  template <int Blocks>
  __device__ static void wait() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Blocks) : "memory");
  }

  // team_barrier() tests the team's shape first, and its branch would cut the main loop in two.
  template <class Team>
  __device__ static void barrier(const Team& /*team*/) {
    __syncthreads();
  }
};

}  // namespace oxbench::kernels::detail::blocked
