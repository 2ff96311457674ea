#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "gemm.hpp"
#include "plan.hpp"
#include "product.hpp"

namespace oxbench::kernels::detail::blocked {

// One line of the tile table: the driver, compiled for one engine at one tile size.
template <class Space, class T>
struct Tiling {
  GemmEngine engine;
  TileModel model;
  int width;  // it reads A and B in aligned runs of this many elements
  std::function<void(const Space&, const Product<T>&, const Extents&)> launch;
  std::optional<Form> form = Form{};  // the one that it reads, or none if it reads all
};

// The tilings that run here, the best engine last.
template <class Space, class T>
struct TileTable {
  std::vector<Tiling<Space, T>> tilings;
  int (*units)(const Space&);  // how many cores or multiprocessors an instance has
  bool complete = true;        // false if a tiling was left out for want of scratch
};

template <class Space, class T>
TileTable<Space, T> cpu_table();
template <class Space, class T>
TileTable<Space, T> gpu_table();

template <class Space, class T>
const TileTable<Space, T>& tile_table() {
  static const auto table = [] {
    if constexpr (runs_on_host<Space>) {
      return cpu_table<Space, T>();
    } else {
      return gpu_table<Space, T>();
    }
  }();
  return table;
}

// Computes a product that is not empty, in tiles of the given extents, and adds up the splits of k.
template <class Space, class T>
void run(const Space& space, const Tiling<Space, T>& tiling, const Product<T>& product,
         const Extents& tile);

}  // namespace oxbench::kernels::detail::blocked

// For explicit instantiation: DO(Space, T) for every element type.
// clang-format off
#define OXBENCH_FOR_GEMM_TYPES(DO, Space)                                 \
  DO(Space, double) DO(Space, float) DO(Space, std::int32_t)              \
  DO(Space, f16) DO(Space, bf16) DO(Space, tf32) DO(Space, f8) DO(Space, std::int8_t)
// clang-format on
