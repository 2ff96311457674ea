#include <algorithm>

#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/gpu/engine.hpp"
#include "kernels/gemm/gpu/outer_products.hpp"
#include "kernels/gemm/tiling.hpp"

namespace oxbench::kernels::blocked {
namespace {

using Kokkos::Cuda;

int multiprocessors(const Cuda& space) { return space.cuda_device_prop().multiProcessorCount; }

template <class T, class Multiplier, class Copy, int Teams>
void add(TileTable<Cuda, T>& table, GemmEngine engine, double efficiency) {
  using Shape = typename Multiplier::Shape;
  using Launcher = Driver<Cuda, StagedEngine<T, Multiplier, Copy, Teams>>;
  TileShape shape{{Shape::rows, Shape::cols, Shape::depth}, Shape::rows, Shape::cols};
  shape.per_product = 1 / efficiency;
  shape.per_launch = 5e5;
  shape.per_partial = 64;
  table.tilings.push_back({engine, shape, Copy::width,
                           [](const Cuda& space, const Product<T>& product, const Share& share) {
                             Launcher::launch(space, product, share);
                           }});
}

}  // namespace

template <class Space, class T>
TileTable<Space, T> gpu_table() {
  TileTable<Space, T> table{{}, multiprocessors};
  add<T, OuterProducts<Accumulator<T>, Tile<128, 64, 8, 64, 32>>, ThroughRegisters, 2>(
      table, GemmEngine::portable, 0.6);
  return table;
}

#define OXBENCH_INSTANTIATE(Space, T) template TileTable<Space, T> gpu_table();
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Kokkos::Cuda)

}  // namespace oxbench::kernels::blocked
