#pragma once

#include <stdexcept>

#include "locks.hpp"
#include "pack_loop.hpp"

namespace oxbench::kernels {
namespace detail {

template <class Space, class T>
struct Dot {
  const T *a, *b;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i, T& sum) const { sum += a[i] * b[i]; }
};

template <class Space, class T>
struct PackedDot {
  using Packs = PackLoop<Space, T, std::min(512, device::largest_team)>;
  using Pack = typename Packs::Pack;
  static constexpr int in_flight = 4;

  Dot<Space, T> element;
  Packs loop;

  KOKKOS_FUNCTION void operator()(const typename Packs::Worker& worker, T& sum) const {
    const Pack* const a = Packs::packs_of(element.a);
    const Pack* const b = Packs::packs_of(element.b);
    Pack sums[in_flight] = {};
    const auto on_packs = [&](auto count, Index first, Index stride) {
      for (int j = 0; j < count.value; ++j) {
        const Pack& x = load(a[first + j * stride]);
        const Pack& y = load(b[first + j * stride]);
        for (int r = 0; r < Pack::registers; ++r) sums[j].part[r] += x.part[r] * y.part[r];
      }
    };
    loop.template walk<in_flight>(worker, on_packs, [&](Index i) { element(i, sum); });
    for (int j = 1; j < in_flight; ++j) {
      for (int r = 0; r < Pack::registers; ++r) sums[0].part[r] += sums[j].part[r];
    }
    sum += sums[0].sum();
  }
};

}  // namespace detail

// `result` is a View of one number. Does not wait for the kernel, if Space can write to it.
template <class Space, class Result, class A, class B>
void dot(const Space& space, Loop loop, const Result& result, const A& a, const B& b) {
  using T = typename Result::value_type;
  using Packed = detail::PackedDot<Space, T>;
  using Packs = typename Packed::Packs;
  static const std::string label = "oxbench::dot";
  if (a.extent(0) != b.extent(0)) {
    throw std::invalid_argument(label + ": the vectors differ in length");
  }
  const auto n = Index(a.extent(0));
  const detail::Dot<Space, T> each{detail::data_of<Space, const T>(a),
                                   detail::data_of<Space, const T>(b)};
  const auto lock = detail::lock_for_scratch(space);
  if (loop == Loop::textbook || !Packs::aligned(a.data()) || !Packs::aligned(b.data())) {
    Kokkos::parallel_reduce(label, detail::RangePolicy<Space>(space, 0, n), each, result);
  } else {
    // Each team ends in a reduction, so two teams per multiprocessor pay only for a long vector.
    constexpr Index long_vector = (Index{256} << 20) / sizeof(T);
    Index most_teams = n < long_vector ? 1 : 2;
    if constexpr (!detail::runs_on_host<Space>)
      most_teams *= detail::device::capacity(space).multiprocessors;
    const Packs packs(space, n, Packed::in_flight, most_teams);
    Kokkos::parallel_reduce(label, packs.policy(space), Packed{each, packs}, result);
  }
}

}  // namespace oxbench::kernels
