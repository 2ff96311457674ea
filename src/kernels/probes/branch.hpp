// Equal work behind each of many branch paths.
#pragma once

#include <cstdint>
#include <utility>

#include "chains.hpp"

namespace oxbench::kernels::detail {

// On any path, an item starts several chains from its input, advances them and sums them. One
// chain would leave a CPU so idle that it hid every misprediction.
struct Paths {
  static constexpr int count = 32;
  static constexpr int chains = 8;
  static constexpr int steps = 32;

  template <class T>
  KOKKOS_FUNCTION static constexpr T start(int chain) {
    return T(chain + 1) / chains;
  }

  // Compiled into the path's own loop, which is what makes its code distinct.
  template <class T>
  KOKKOS_FUNCTION static constexpr MultiplyAdd<T> step(int path) {
    return {T(path + 1) / 1024 - 1, T(path + 33) / 128};
  }
};

template <class Space, class T>
struct BranchItem {
  Vector<Space, const std::uint8_t> paths;
  Vector<Space, const T> input;
  Vector<Space, T> output;

  KOKKOS_FUNCTION void operator()(Index i) const {
    output(i) = choose<0, Paths::count>(paths(i), input(i));
  }

  // By halves, so that every path lies behind equally many branches.
  template <int First, int Count>
  KOKKOS_FORCEINLINE_FUNCTION static T choose(int path, T x) {
    if constexpr (Count == 1) {
      return follow<First>(x, std::make_integer_sequence<int, Paths::chains>{});
    } else {
      constexpr int half = Count / 2;
      return path < First + half ? choose<First, half>(path, x)
                                 : choose<First + half, Count - half>(path, x);
    }
  }

  template <int Path, int... Each>
  KOKKOS_FORCEINLINE_FUNCTION static T follow(T x, std::integer_sequence<int, Each...>) {
    constexpr int unroll = 4;  // more, and the paths together outgrow a GPU's instruction cache
    Register<T, 1> chain[] = {{x + Paths::start<T>(Each)}...};
    advance<unroll>(Paths::step<T>(Path), Paths::steps, chain[Each]...);
    return (chain[Each].value + ...);
  }
};

// Sends each input down its path, which is under Paths::count.
template <class Space, class T>
void branch(const Space& space, Vector<Space, const std::uint8_t> paths,
            Vector<Space, const T> input, Vector<Space, T> output) {
  for_each_index(space, "oxbench::probes::branch", Index(output.size()),
                 BranchItem<Space, T>{paths, input, output});
}

}  // namespace oxbench::kernels::detail
