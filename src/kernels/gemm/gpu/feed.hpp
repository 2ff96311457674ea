#pragma once

#include "kernels/gemm/gpu/layouts.hpp"

namespace oxbench::kernels::blocked {

// The plain way into scratch: load into registers, multiply the previous block, then store.
struct ThroughRegisters {
  static constexpr bool asynchronous = false;
  static constexpr int width = 1, stages = 2;
};

// One thread's part in moving the blocks of one operand from memory into scratch. The team covers
// a few whole columns in each pass, so a warp reads neighbours and a thread keeps its row.
template <class T, class Layout, int Threads, class Copy>
class Feed {
  using Value = typename Layout::Value;
  static constexpr int width = lesser(Copy::width, Layout::max_width);
  static constexpr int threads_down = Layout::rows / width;
  static constexpr int cols_per_pass = Threads / threads_down;
  static constexpr int passes = Layout::cols / cols_per_pass;
  static_assert(Threads % threads_down == 0 && Layout::cols % cols_per_pass == 0);

 public:
  KOKKOS_FORCEINLINE_FUNCTION Feed(unsigned thread, const Columns<const T>& matrix)
      : row_(static_cast<int>(thread % threads_down) * width),
        col_(static_cast<int>(thread / threads_down)),
        source_(matrix.from(row_, col_)) {}

  // Starts one of `parts` parts of the current block, of which only `rows` by `cols` exists.
  KOKKOS_FORCEINLINE_FUNCTION void load(int part, int parts, int rows, int cols, Value* stage) {
    const int cols_left = row_ < rows ? cols - col_ : 0;
    OXBENCH_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      if (pass * parts / passes != part) continue;
      const bool exists = pass * cols_per_pass < cols_left;
      const T* from = source_.from(0, pass * cols_per_pass).data;
      if constexpr (Copy::asynchronous) {
        Copy::template start<width>(place(stage, pass), from, exists);
      } else {
        held_[pass] = exists ? *from : T{};
      }
    }
  }

  // Completes a copy through registers.
  KOKKOS_FORCEINLINE_FUNCTION void land(Value* stage) const {
    OXBENCH_UNROLL
    for (int pass = 0; pass < passes; ++pass) *place(stage, pass) = static_cast<Value>(held_[pass]);
  }

  KOKKOS_FORCEINLINE_FUNCTION void advance(int rows, int cols) {
    source_ = source_.from(rows, cols);
  }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Value* place(Value* stage, int pass) const {
    return stage + Layout::offset(row_, col_) + Layout::offset(0, pass * cols_per_pass);
  }

  int row_, col_;
  Columns<const T> source_;
  T held_[Copy::asynchronous ? 1 : passes];
};

}  // namespace oxbench::kernels::blocked
