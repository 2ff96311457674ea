#pragma once

#include "layouts.hpp"

namespace oxbench::kernels::detail::blocked {

// The plain way into scratch: load into registers, multiply the previous block, then store.
template <int Stages>
struct ThroughRegisters {
  static constexpr bool asynchronous = false;
  static constexpr int width = 1, stages = Stages;

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION static void barrier(const Team& team) {
    team.team_barrier();
  }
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
        col_(static_cast<int>(thread % Threads / threads_down)),
        source_(&matrix(row_, col_)),
        pass_step_(cols_per_pass * matrix.stride) {}

  // Starts one of `parts` parts of the current block, of which only `rows` by `cols` exists.
  KOKKOS_FORCEINLINE_FUNCTION void load(int part, int parts, int rows, int cols, Value* stage) {
    const int cols_left = row_ < rows ? cols - col_ : 0;
    OXBENCH_UNROLL
    for (int pass = 0; pass < passes; ++pass) {
      if (pass * parts / passes != part) continue;
      const bool exists = pass * cols_per_pass < cols_left;

      if constexpr (Copy::asynchronous) {
        Copy::template start<width>(place(stage, pass), source_, exists);
      } else {
        held_[pass] = exists ? *source_ : T{};
      }
      source_ += pass_step_;
    }
  }

  // Completes a copy through registers.
  KOKKOS_FORCEINLINE_FUNCTION void store_to_stage(Value* stage) const {
    OXBENCH_UNROLL
    for (int pass = 0; pass < passes; ++pass) *place(stage, pass) = static_cast<Value>(held_[pass]);
  }

  // The passes leave off at the next block to the right; this goes to the one below instead.
  KOKKOS_FORCEINLINE_FUNCTION void turn_down() { source_ += Layout::rows - passes * pass_step_; }

 private:
  KOKKOS_FORCEINLINE_FUNCTION Value* place(Value* stage, int pass) const {
    return stage + Layout::offset(row_, col_ + pass * cols_per_pass);
  }

  int row_, col_;
  const T* source_;
  Index pass_step_;
  T held_[Copy::asynchronous ? 1 : passes] = {};
};

}  // namespace oxbench::kernels::detail::blocked
