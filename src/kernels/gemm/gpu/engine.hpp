#pragma once

#include <Kokkos_Core.hpp>

#include "feed.hpp"

namespace oxbench::kernels::detail::blocked {

// The driver's engine on a GPU: a ring of stages in team scratch, which `Copy` fills and
// `Multiplier` consumes. `Teams` teams are meant to share a multiprocessor. A Multiplier has
//
//   Shape, A, B            its Tile, and the layouts that it reads
//   slices                 how many steps a block takes
//   loading_slices         over how many of them the copies should be spread
//   fetch(a, b, slice)     a slice's Operands, from scratch
//   multiply(operands)     adds their product to its sums
//   store(tile), c_run     writes C, in runs of that many neighbours
//   asynchronous           whether it reads scratch in the background, after multiply() returns
template <class T, class Multiplier, class Copy, int Teams>
class StagedEngine {
  using A = typename Multiplier::A;
  using B = typename Multiplier::B;
  using Value = typename A::Value;
  static constexpr int stage_size = A::size + B::size;

 public:
  struct Setup {};
  using Shape = typename Multiplier::Shape;
  using Element = T;
  using LaunchBounds = Kokkos::LaunchBounds<Shape::threads, Teams>;
  static constexpr bool persistent = false;
  static constexpr int threads = Shape::threads;
  static constexpr int slices = Multiplier::slices;
  static constexpr int lookahead = Copy::stages - (Multiplier::asynchronous ? 2 : 1);
  static constexpr int scratch_level = 0;
  static constexpr int scratch_alignment = A::alignment;

  KOKKOS_FORCEINLINE_FUNCTION static constexpr int scratch_bytes(Setup /*setup*/) {
    return Copy::stages * stage_size * sizeof(Value);
  }

  KOKKOS_FORCEINLINE_FUNCTION StagedEngine(Setup /*setup*/, int thread, void* scratch,
                                           const Product<T>& tile)
      : tile_(tile),
        unloaded_(static_cast<int>(tile.k)),
        scratch_(static_cast<Value*>(scratch)),
        a_(thread, as_stored(tile.a)),
        b_(thread, tile.b),
        multiplier_(thread) {}

  KOKKOS_FORCEINLINE_FUNCTION int blocks() const {
    return static_cast<int>(ceil_div(tile_.k, Shape::depth));
  }

  KOKKOS_FORCEINLINE_FUNCTION void load(int slice) {
    const int part = slice - first_loading_slice;
    if constexpr (has_transposed_a<T>) {
      a_.load(part, parts, unloaded_, static_cast<int>(tile_.m), scratch_ + filling_);
    } else {
      a_.load(part, parts, static_cast<int>(tile_.m), unloaded_, scratch_ + filling_);
    }
    b_.load(part, parts, unloaded_, static_cast<int>(tile_.n), scratch_ + filling_ + A::size);
    if (slice < slices - 1) return;

    if constexpr (Copy::asynchronous) Copy::end_block();
    if constexpr (has_transposed_a<T>) a_.turn_down();
    b_.turn_down();
    unloaded_ -= Shape::depth;
    filling_ = next(filling_);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void wait(const Team& team) {
    if constexpr (Copy::asynchronous) {
      Copy::template wait<lookahead - 1>();
    } else {
      a_.store_to_stage(scratch_ + reading_);
      b_.store_to_stage(scratch_ + reading_ + A::size);
    }
    if constexpr (Multiplier::asynchronous) Multiplier::publish_scratch();
    Copy::barrier(team);
  }

  // Products lag one slice behind fetches, so there is work at hand while scratch is read, even
  // straight after the barrier.
  KOKKOS_FORCEINLINE_FUNCTION void multiply(int slice) {
    const auto fetched =
        multiplier_.fetch(scratch_ + reading_, scratch_ + reading_ + A::size, slice);
    multiplier_.multiply(Multiplier::asynchronous ? fetched : pending_);
    pending_ = fetched;
    if (slice == slices - 1) reading_ = next(reading_);
  }

  template <class Team>
  KOKKOS_FORCEINLINE_FUNCTION void store(const Team& team) {
    if constexpr (!Multiplier::asynchronous) multiplier_.multiply(pending_);
    multiplier_.store(tile_);
    if constexpr (Copy::asynchronous) Copy::template wait<0>();
    Copy::barrier(team);  // Kokkos may hand this scratch to another team
  }

 private:
  // A block that is needed next starts loading at once. Others can wait for the last slices.
  static constexpr int parts = lookahead == 1 ? 1 : Multiplier::loading_slices;
  static constexpr int first_loading_slice = lookahead == 1 ? 0 : slices - parts;

  KOKKOS_FORCEINLINE_FUNCTION static int next(int stage) {
    return stage == (Copy::stages - 1) * stage_size ? 0 : stage + stage_size;
  }

  Product<T> tile_;
  int unloaded_;  // of k
  Value* scratch_;
  int filling_ = 0;  // where the stage being loaded begins
  int reading_ = 0;
  Feed<T, A, threads, Copy> a_;
  Feed<T, B, threads, Copy> b_;
  Multiplier multiplier_;
  typename Multiplier::Operands pending_{};
};

}  // namespace oxbench::kernels::detail::blocked
