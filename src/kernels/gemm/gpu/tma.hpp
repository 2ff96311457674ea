// Hopper's tensor memory accelerator (TMA), which copies a whole box of a matrix into scratch, and
// the barriers that tell when it is there.
#pragma once

#include <cuda.h>

#include <cstdint>
#include <stdexcept>

#include "async_copy.hpp"

namespace oxbench::kernels::detail::blocked {

// True in one lane of the warp. The compiler then knows that the lane is alone.
__device__ inline bool is_elected_lane() {
  int elected = 0;
  asm volatile("{.reg .pred p; elect.sync _|p, -1; selp.s32 %0, 1, 0, p;}" : "=r"(elected));
  return elected != 0;
}

// A barrier in scratch that opens again and again. A wait names the parity of the opening.
class Mbarrier {
 public:
  __device__ void expect_arrivals(int count) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address()), "r"(count) : "memory");
  }

  // Arrives, and keeps the barrier shut until so many bytes have been copied too.
  __device__ void expect_bytes(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(address()),
                 "r"(bytes)
                 : "memory");
  }

  // At this barrier's place in the scratch of one team of the cluster.
  __device__ void arrive_in(unsigned team) {
    asm volatile(
        "{.reg .b32 theirs; mapa.shared::cluster.u32 theirs, %0, %1;"
        " mbarrier.arrive.shared::cluster.b64 _, [theirs];}" ::"r"(address()),
        "r"(team)
        : "memory");
  }
  __device__ void arrive() {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address()) : "memory");
  }

  __device__ void wait(unsigned parity) {
    asm volatile(
        "{.reg .pred open; again: mbarrier.try_wait.parity.shared::cta.b64 open, [%0], %1;"
        " @!open bra again;}" ::"r"(address()),
        "r"(parity)
        : "memory");
  }

  __device__ unsigned address() const { return shared_address(&state_); }

 private:
  std::uint64_t state_;
};

// Tells the TMA about a matrix and its boxes. It must lie in device memory, aligned to its size.
class TensorMap {
 public:
  TensorMap() = default;

  // A box is 128 bytes high, lands in scratch as Swizzled does, and has zeros beyond the matrix.
  template <class T>
  TensorMap(const Columns<const T>& matrix, Index rows, Index cols, unsigned box_cols) {
    const cuuint64_t extents[] = {cuuint64_t(rows), cuuint64_t(cols)};
    const cuuint64_t stride = matrix.stride * sizeof(T);
    const cuuint32_t box[] = {128 / sizeof(T), box_cols};
    const cuuint32_t steps[] = {1, 1};
    const CUtensorMapDataType type = sizeof(T) == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                     : sizeof(T) == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                      : CU_TENSOR_MAP_DATA_TYPE_UINT32;
    CUtensorMap map{};
    if (encoder()(&map, type, 2, const_cast<T*>(matrix.data), extents, &stride, box, steps,
                  CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                  CU_TENSOR_MAP_L2_PROMOTION_L2_128B,
                  CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS) {
      throw std::runtime_error("gemm: CUDA cannot make a tensor map of this matrix");
    }
    memcpy(words_, &map, sizeof(map));
  }

  // It is eight such words.
  __device__ const uint4& word(int i) const { return words_[i]; }

  // The TMA has a cache of its own for maps. The writer releases them, and the user acquires each.
  __device__ static void release() {
    asm volatile("fence.proxy.tensormap::generic.release.gpu;" ::: "memory");
  }
  __device__ void acquire() const {
    asm volatile("fence.proxy.tensormap::generic.acquire.gpu [%0], 128;" ::"l"(this) : "memory");
  }

  // Starts to copy the box with that corner, to the same place in the cluster's first `Teams`
  // teams.
  template <int Teams>
  __device__ void load(void* to, int row, int col, const Mbarrier& done) const {
    if constexpr (Teams == 1) {
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          " [%0], [%1, {%2, %3}], [%4];" ::"r"(shared_address(to)),
          "l"(this), "r"(row), "r"(col), "r"(done.address())
          : "memory");
    } else {
      asm volatile(
          "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
          ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(shared_address(to)),
          "l"(this), "r"(row), "r"(col), "r"(done.address()), "h"(std::uint16_t{(1 << Teams) - 1})
          : "memory");
    }
  }

 private:
  // Found at run time, so that the program starts on a node without a driver.
  static decltype(&cuTensorMapEncodeTiled) encoder() {
    static void* const found = [] {
      void* function = nullptr;
#if CUDART_VERSION >= 12050
      cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                       cudaEnableDefault);
#else
      cudaGetDriverEntryPoint("cuTensorMapEncodeTiled", &function, cudaEnableDefault);
#endif
      if (function == nullptr) throw std::runtime_error("gemm: this driver has no tensor maps");
      return function;
    }();
    return reinterpret_cast<decltype(&cuTensorMapEncodeTiled)>(found);
  }

  uint4 words_[8];
};

}  // namespace oxbench::kernels::detail::blocked
