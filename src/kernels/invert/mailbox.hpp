// How the teams that share a panel agree on each pivot without ending their launch.
//
// Every word carries the step that it belongs to, so a reader needs no fence: it looks until the
// step is right. No team can get two steps ahead of another, so two sets of slots are enough.
#pragma once

#include <cstdint>
#include <thread>

#include "../device.hpp"
#include "../numbers.hpp"
#include "../views.hpp"

namespace oxbench::kernels::detail {

// A row's claim to be the pivot, as one integer: the greater wins. From the top it holds 39 bits of
// the magnitude, 22 that favour the first of equal rows, and 2 that the mailbox uses. 0 is no
// claim.
using Bid = std::int64_t;
inline constexpr Index most_bidding_rows = (Index{1} << 22) - 1;

KOKKOS_FORCEINLINE_FUNCTION Bid make_bid(double value, Index row) {
  return (bit_cast<Bid>(value) & 0x7fff'ffff'ff00'0000) | ((most_bidding_rows - row) << 2);
}

KOKKOS_FORCEINLINE_FUNCTION int row_of(Bid bid) {
  return int(most_bidding_rows - ((bid >> 2) & most_bidding_rows));
}

template <class T>
struct Mailbox {
  using Word = std::uint64_t;
  static constexpr int halves = sizeof(T) / 4;  // a word holds 32 bits of a value

  volatile Word* words;  // all zero before step 0
  int teams;
  int width;

  static Index word_count(Index teams, Index width) { return 2 * teams * (1 + width * halves); }

  KOKKOS_FORCEINLINE_FUNCTION void post_bid(int step, int team, Bid bid) const {
    *bid_slot(step, team) = Word(bid) | (stamp(step) & 3U);
  }

  KOKKOS_FORCEINLINE_FUNCTION Bid await_bid(int step, int team) const {
    for (int looks = 0;; ++looks) {
      const Word word = *bid_slot(step, team);
      if (((word ^ stamp(step)) & 3U) == 0) return Bid(word);
      pause(looks);
    }
  }

  // An element of the row that the team has bid with.
  KOKKOS_FORCEINLINE_FUNCTION void post(int step, int team, int column, T value) const {
    const auto parts = bit_cast<Parts>(value);
    for (int h = 0; h < halves; ++h) {
      *row_slot(step, team, column, h) = stamp(step) << 32U | parts.bits[h];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION T await(int step, int team, int column) const {
    for (int looks = 0;; ++looks) {
      Parts parts;
      Word stale = 0;
      for (int h = 0; h < halves; ++h) {
        const Word word = *row_slot(step, team, column, h);
        parts.bits[h] = std::uint32_t(word);
        stale |= (word >> 32U) ^ stamp(step);
      }
      if (stale == 0) return bit_cast<T>(parts);
      pause(looks);
    }
  }

 private:
  struct Parts {
    std::uint32_t bits[halves];
  };

  KOKKOS_FORCEINLINE_FUNCTION static Word stamp(int step) { return std::uint32_t(step) + 1; }

  KOKKOS_FORCEINLINE_FUNCTION volatile Word* bid_slot(int step, int team) const {
    return words + ((step & 1) * teams + team);
  }

  KOKKOS_FORCEINLINE_FUNCTION volatile Word* row_slot(int step, int team, int column, int h) const {
    return words + (2 * teams + (((step & 1) * teams + team) * halves + h) * width + column);
  }

  KOKKOS_FORCEINLINE_FUNCTION static void pause(int looks) {
#ifndef OXBENCH_DEVICE_PASS
    if (looks > (1 << 13)) std::this_thread::yield();  // the other team may need this core
#endif
    // About a minute. A team can stay away that long only if it is not running at all.
    if (looks > (1 << 27))
      Kokkos::abort("oxbench::invert: the teams of a panel do not run at once");
  }
};

}  // namespace oxbench::kernels::detail
