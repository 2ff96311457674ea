// One pass of a memory test: read each word, compare it with one pattern, and write the next.
#pragma once

#include <cstdint>

#include "pack_loop.hpp"

namespace oxbench::kernels::detail::memtest {

using Word = std::uint64_t;

// No two addresses get the same word, so a fault in an address line shows too.
struct Pattern {
  Word key = 0, inversion = 0;

  KOKKOS_FORCEINLINE_FUNCTION Word operator()(Index word) const {
    return (key + Word(word) * 0x9e3779b97f4a7c15U) ^ inversion;
  }
};

// How many words were wrong, and the first that was found.
struct Faults {
  unsigned long long count;  // the one 64-bit type that every GPU adds atomically
  Index word;
  Word expected, found;
};

template <class Space>
struct Pass {
  using Packs = PackLoop<Space, Word>;
  struct alignas(Packs::Pack::bytes) Words {
    Word lanes[Packs::width];
  };
  static constexpr int in_flight = runs_on_host<Space> ? 4 : 1;

  Word* words;
  Index first;
  Pattern held, next;
  Faults* faults;
  Packs loop;

  KOKKOS_FORCEINLINE_FUNCTION void compare(Index i, Word found) const {
    const Word expected = held(first + i);
    if (found == expected || Kokkos::atomic_fetch_add(&faults->count, 1ULL) > 0) return;
    faults->word = first + i;
    faults->expected = expected;
    faults->found = found;
  }

  KOKKOS_FORCEINLINE_FUNCTION void rewrite(Index pack) const {
    Words& place = reinterpret_cast<Words*>(words)[pack];
    const Words found = place;
    const Index start = pack * Packs::width;
    Words written;
    Word difference = 0;
    for (int lane = 0; lane < Packs::width; ++lane) {
      difference |= found.lanes[lane] ^ held(first + start + lane);
      written.lanes[lane] = next(first + start + lane);
    }
    for (int lane = 0; difference != 0 && lane < Packs::width; ++lane)
      compare(start + lane, found.lanes[lane]);
    // Last, since a GPU is slow to store to an address that it is still loading.
    place = written;
  }

  KOKKOS_FUNCTION void operator()(const typename Packs::Worker& worker) const {
    const auto on_packs = [&](auto count, Index pack, Index stride) {
      for (int j = 0; j < count.value; ++j) rewrite(pack + j * stride);
    };
    loop.template walk<in_flight>(worker, on_packs, [&](Index i) {
      compare(i, words[i]);
      words[i] = next(first + i);
    });
  }
};

// `words` is aligned as Kokkos allocates, and begins with word `first` of the whole test. `faults`
// is in the same memory. Does not wait for the kernel.
template <class Space>
void run_pass(const Space& space, Vector<Space, Word> words, Index first, Pattern held,
              Pattern next, Faults* faults) {
  const PackLoop<Space, Word> loop(space, Index(words.size()), Pass<Space>::in_flight);
  Kokkos::parallel_for("oxbench::memtest", loop.policy(space),
                       Pass<Space>{words.data(), first, held, next, faults, loop});
}

}  // namespace oxbench::kernels::detail::memtest
