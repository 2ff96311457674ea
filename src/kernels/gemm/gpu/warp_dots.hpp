#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <type_traits>

#include "layouts.hpp"

namespace oxbench::kernels::detail::blocked {

// The driver's engine for a single row of C. Each element of B is used once, so it goes straight
// into a register and not through scratch. A warp takes two columns, and its lanes run along k.
template <class T>
class WarpDots {
  using Sum = Accumulator<T>;
  static constexpr int warps = 4, lanes = 32, width = widest<T>, runs_per_lane = 2;

 public:
  struct Setup {};
  struct Shape {
    static constexpr int rows = 1, cols = 2 * warps, depth = lanes * runs_per_lane * width;
  };
  using Element = T;
  static constexpr int threads = warps * lanes, teams = 7;
  using LaunchBounds = Kokkos::LaunchBounds<threads, teams>;
  static constexpr bool persistent = false;
  static constexpr int slices = 1, lookahead = 0, c_run = 1;
  static constexpr int scratch_level = 0, scratch_alignment = 16;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int scratch_bytes(Setup /*setup*/) { return 0; }

  __device__ WarpDots(Setup /*setup*/, int thread, void* /*scratch*/, const Product<T>& tile)
      : tile_(tile),
        lane_(thread % lanes),
        col_(thread / lanes * 2),
        left_(col_ < tile.n ? static_cast<int>(tile.k) : 0),
        a_(tile.a),
        // A last column without a partner is read twice.
        b_{&tile.b(0, col_), col_ + 1 < tile.n ? tile.b.stride : 0},
        reads_runs_(a_.stride == 1 && is_aligned(&a_(0, 0)) && is_aligned(&b_(0, 0)) &&
                    is_aligned(&b_(0, 1)) && left_ % width == 0) {}

  __device__ int blocks() const { return (left_ + Shape::depth - 1) / Shape::depth; }
  __device__ void load(int /*slice*/) {}
  template <class Team>
  __device__ void wait(const Team& /*team*/) {}

  __device__ void multiply(int /*slice*/) {
    if (reads_runs_) {
      add<runs_per_lane, width>(0);
    } else {
      constexpr int batch = lesser(runs_per_lane * width, 8);
      for (int p = 0; p < Shape::depth; p += batch * lanes) add<batch, 1>(p);
    }
    a_ = a_.from(0, Shape::depth);
    b_ = b_.from(Shape::depth, 0);
    left_ -= Shape::depth;
  }

  template <class Team>
  __device__ void store(const Team& /*team*/) {
    OXBENCH_UNROLL
    for (int j = 0; j < 2; ++j) {
      for (int gap = lanes / 2; gap > 0; gap /= 2) sums_[j] += __shfl_down_sync(~0U, sums_[j], gap);
      if (lane_ == 0 && col_ + j < tile_.n) tile_.update(0, col_ + j, sums_[j]);
    }
  }

 private:
  __device__ static bool is_aligned(const T* first) {
    return reinterpret_cast<std::uintptr_t>(first) % sizeof(Run<T, width>) == 0;
  }

  // f16's own conversion is plain C++, which would be slower than the memory.
  __device__ static Sum widen(T value) {
    if constexpr (std::is_same_v<T, f16>) {
      float wide = 0;
      asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(value.bits));
      return wide;
    } else {
      return static_cast<Sum>(value);
    }
  }

  // Adds so many runs to each lane's sums. All the loads come first, to be in flight together.
  template <int Runs, int Length>
  __device__ void add(int first) {
    using Piece = Run<T, Length>;
    Piece a[Runs] = {}, b[2][Runs] = {};
    OXBENCH_UNROLL
    for (int i = 0; i < Runs; ++i) {
      const int p = first + (i * lanes + lane_) * Length;
      if (p >= left_) continue;
      a[i] = Piece::load(Length > 1 ? a_.data + p : &a_(0, p));
      for (int j = 0; j < 2; ++j) b[j][i] = Piece::load(&b_(p, j));
    }
    OXBENCH_UNROLL
    for (int e = 0; e < Runs * Length; ++e) {
      for (int j = 0; j < 2; ++j)
        sums_[j] += widen(a[e / Length].at[e % Length]) * widen(b[j][e / Length].at[e % Length]);
    }
  }

  Product<T> tile_;
  int lane_, col_;
  int left_;  // of k
  Columns<const T> a_, b_;
  bool reads_runs_;
  Sum sums_[2] = {};
};

}  // namespace oxbench::kernels::detail::blocked
