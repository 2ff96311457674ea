// How the teams that share a panel agree on each pivot without ending their launch.
//
// Every word carries the step that it belongs to, so a reader needs no fence: it polls until the
// step is right. No team can get two steps ahead of another, so two sets of slots are enough.
#pragma once

#include <cstdint>
#include <thread>

#include "../device.hpp"
#include "../numbers.hpp"
#include "../views.hpp"

namespace oxbench::kernels::detail {

// A candidate for the pivot, packed so that the best one is the largest integer: 39 bits of its
// magnitude, then 22 that favour the first of equal rows, then 2 for the step. 0 means none.
using Candidate = std::int64_t;
inline constexpr Index largest_order = (Index{1} << 22) - 1;

KOKKOS_FORCEINLINE_FUNCTION Candidate make_candidate(double value, Index row) {
  return (bit_cast<Candidate>(value) & 0x7fff'ffff'ff00'0000) | ((largest_order - row) << 2);
}

KOKKOS_FORCEINLINE_FUNCTION int row_of(Candidate candidate) {
  return int(largest_order - ((candidate >> 2) & largest_order));
}

template <class T>
struct Mailbox {
  using Word = std::uint64_t;
  static constexpr int halves = sizeof(T) / 4;  // a word holds 32 bits of a value

  volatile Word* words;  // all zero before step 0
  int teams;
  int width;

  static Index word_count(Index teams, Index width) { return 2 * teams * (1 + width * halves); }

  KOKKOS_FORCEINLINE_FUNCTION void post_candidate(int step, int team, Candidate candidate) const {
    *candidate_slot(step, team) = Word(candidate) | (stamp(step) & 3U);
  }

  KOKKOS_FORCEINLINE_FUNCTION Candidate await_candidate(int step, int team) const {
    for (int polls = 0;; ++polls) {
      const Word word = *candidate_slot(step, team);
      if (((word ^ stamp(step)) & 3U) == 0) return Candidate(word);
      pause(polls);
    }
  }

  // An element of the team's candidate row.
  KOKKOS_FORCEINLINE_FUNCTION void post(int step, int team, int column, T value) const {
    const auto parts = bit_cast<Parts>(value);
    for (int h = 0; h < halves; ++h) {
      *row_slot(step, team, column, h) = stamp(step) << 32U | parts.bits[h];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T await(int step, int team, int column) const {
    for (int polls = 0;; ++polls) {
      Parts parts;
      Word stale = 0;
      for (int h = 0; h < halves; ++h) {
        const Word word = *row_slot(step, team, column, h);
        parts.bits[h] = std::uint32_t(word);
        stale |= (word >> 32U) ^ stamp(step);
      }
      if (stale == 0) return bit_cast<T>(parts);
      pause(polls);
    }
  }

 private:
  struct Parts {
    std::uint32_t bits[halves];
  };

  KOKKOS_FORCEINLINE_FUNCTION static Word stamp(int step) { return std::uint32_t(step) + 1; }

  KOKKOS_FORCEINLINE_FUNCTION volatile Word* candidate_slot(int step, int team) const {
    return words + ((step & 1) * teams + team);
  }

  KOKKOS_FORCEINLINE_FUNCTION volatile Word* row_slot(int step, int team, int column, int h) const {
    return words + (2 * teams + (((step & 1) * teams + team) * halves + h) * width + column);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void pause(int polls) {
#ifndef OXBENCH_DEVICE_PASS
    if (polls > (1 << 13)) std::this_thread::yield();  // the other team may need this core
#endif
    // About a minute. Only a team that is not running at all takes that long to answer.
    if (polls > (1 << 27))
      Kokkos::abort("oxbench::invert: the teams of a panel do not run at once");
  }
};

}  // namespace oxbench::kernels::detail
