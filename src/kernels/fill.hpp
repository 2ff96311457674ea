// First touch: each element is written by the thread that the kernel will give it to.
#pragma once

#include "for_each.hpp"
#include "pack_loop.hpp"

namespace oxbench::kernels::detail {

template <class Space, class T, class Values>
struct Fill {
  Vector<Space, T> out;
  Values values;
  Index first;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index i) const { out(i) = values(first + i); }
};

template <class Space, class T, class Values>
struct PackedFill {
  using Packs = PackLoop<Space, T>;
  Fill<Space, T, Values> element;
  Packs loop;

  KOKKOS_FUNCTION void operator()(const typename Packs::Worker& worker) const {
    const auto on_pack = [&](auto /*one*/, Index pack, Index /*stride*/) {
      for (int lane = 0; lane < Packs::width; ++lane) element(pack * Packs::width + lane);
    };
    loop.template walk<1>(worker, on_pack, element);
  }
};

// out(i) = values(first + i), shared out among the threads as `loop` does it.
template <class Space, class Out, class Values>
void fill(const Space& space, Loop loop, const Out& out, const Values& values, Index first = 0) {
  using T = typename Out::value_type;
  const auto n = Index(out.extent(0));
  const Fill<Space, T, Values> each{out, values, first};
  if constexpr (runs_on_host<Space> && std::is_arithmetic_v<T>) {
    if (loop != Loop::textbook) {
      const PackLoop<Space, T> packs(space, n, 1);
      const auto lock = lock_for_range(space);
      Kokkos::parallel_for("oxbench::fill", packs.policy(space),
                           PackedFill<Space, T, Values>{each, packs});
      return;
    }
  }
  for_each_index(space, "oxbench::fill", n, each);
}

}  // namespace oxbench::kernels::detail
