// The loop under every tuned vector kernel: which worker takes which packs of elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "pack.hpp"
#include "views.hpp"

namespace oxbench::kernels {

enum class Loop {
  textbook,   // one element per iteration
  packed,     // wide loads and stores; needs aligned vectors, and is `textbook` for others
  streaming,  // `packed`, with stores that bypass a CPU's caches: for arrays larger than those
};

namespace detail {

// A GPU gets teams, since for a range Kokkos chooses blocks too small to start fast enough.
template <class Space, class T, int TeamSize = 256>
class PackLoop {
  static constexpr bool on_host = runs_on_host<Space>;
  static constexpr int team_size = TeamSize;

 public:
  using Pack = detail::Pack<T, on_host>;
  static constexpr int width = Pack::elements;
  using Policy = std::conditional_t<on_host, RangePolicy<Space>,
                                    Kokkos::TeamPolicy<Space, Kokkos::LaunchBounds<TeamSize>>>;
  using Worker = typename Policy::member_type;

  static bool aligned(const T* data) {
    return reinterpret_cast<std::uintptr_t>(data) % Pack::bytes == 0;
  }

  template <class Element>
  KOKKOS_FORCEINLINE_FUNCTION static auto* packs_of(Element* data) {
    return reinterpret_cast<std::conditional_t<std::is_const_v<Element>, const Pack, Pack>*>(data);
  }

  // Give `most_teams` only with several packs in flight: with one, a GPU's teams do not loop.
  PackLoop(const Space& space, Index n, int in_flight, Index most_teams = INT32_MAX)
      : n_(n),
        workers_(on_host ? space.concurrency()
                         : std::clamp<Index>(ceil_div(n, Index{width} * in_flight * team_size), 1,
                                             most_teams)) {}

  Policy policy(const Space& space) const {
    if constexpr (on_host) {
      return Policy(space, 0, workers_, Kokkos::ChunkSize(1));
    } else {
      return Policy(space, int(workers_), team_size);
    }
  }

  // Has each of a CPU's threads walk straight through its stretch of memory, however long.
  PackLoop in_order() const {
    PackLoop loop = *this;
    loop.in_order_ = true;
    return loop;
  }

  // Calls on_packs(count, first, stride) for this worker's packs, InFlight at a time while that
  // many are left, with the count as a type; and on_element(i) for what fills no pack.
  template <int InFlight, class OnPacks, class OnElement>
  KOKKOS_FORCEINLINE_FUNCTION void walk(const Worker& worker, const OnPacks& on_packs,
                                        const OnElement& on_element) const {
    constexpr std::integral_constant<int, InFlight> several;
    constexpr std::integral_constant<int, 1> one;
    const Index packs = n_ / width;
    if constexpr (on_host) {
      const Index begin = packs * worker / workers_;
      const Index end = packs * (worker + 1) / workers_;
      Index done = begin;
      if (in_order_ || end - begin <= cached_packs) {
        for (; done + InFlight <= end; done += InFlight) on_packs(several, done, 1);
      } else {
        // The thread walks its stretch at InFlight places: each is another stream for the
        // prefetcher. They lie at different offsets in their pages, or they would compete for the
        // same sets of the cache.
        constexpr Index page = 64, offset = 9;
        Index stride = (end - begin) / InFlight;
        stride -= (stride - offset) % page;
        for (Index i = begin; i < begin + stride; ++i) on_packs(several, i, stride);
        done += InFlight * stride;
      }
      for (; done < end; ++done) on_packs(one, done, 1);
      if (worker + 1 < workers_) return;
      for (Index i = packs * width; i < n_; ++i) on_element(i);
    } else {
      // Neighbouring threads take neighbouring packs.
      constexpr Index tile = Index{team_size} * InFlight;
      const Index start = worker.league_rank() * tile + worker.team_rank();
      if constexpr (InFlight == 1) {
        // A loop would take more than 32 registers, and so cost a quarter of the resident threads.
        if (start < packs) on_packs(one, start, team_size);
      } else {
        Index i = start;
        for (; i + tile - team_size < packs; i += workers_ * tile) on_packs(several, i, team_size);
        for (; i < packs; i += team_size) on_packs(one, i, team_size);
      }
      if (start < n_ - packs * width) on_element(packs * width + start);
    }
  }

 private:
  // Up to this many packs of each array fit a core's own cache, where one stream is fastest.
  static constexpr Index cached_packs = (512 << 10) / Pack::bytes;

  Index n_;
  Index workers_;  // threads on a CPU, teams on a GPU
  bool in_order_ = false;
};

}  // namespace detail
}  // namespace oxbench::kernels
