#include <type_traits>

#include "kernels/device.hpp"
#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/gpu/engine.hpp"
#include "kernels/gemm/gpu/outer_products.hpp"
#include "kernels/gemm/tiling.hpp"

// Kokkos compiles for one architecture, which nvcc names here in the host pass too.
#if __CUDA_ARCH_LIST__ >= 800
#define OXBENCH_HAVE_ASYNC_COPY
#include "kernels/gemm/gpu/async_copy.hpp"
#include "kernels/gemm/gpu/dmma.hpp"
#include "kernels/gemm/gpu/mma.hpp"
#endif
#ifdef OXBENCH_HAVE_WGMMA
#include "kernels/gemm/gpu/wgmma.hpp"
#endif

namespace oxbench::kernels::blocked {
namespace {

using Device = device::Space;

// Whether a multiprocessor has the shared memory for so many teams at once.
bool fits(int teams, int threads, int scratch_bytes) {
  const device::Limits gpu = device::limits(Device());
  // Kokkos adds room for the team's reductions, and a few words of its own.
  const std::size_t bytes = scratch_bytes + sizeof(double) * (threads + 8);
  return bytes <= gpu.team_scratch_bytes && teams * bytes <= gpu.multiprocessor_scratch_bytes;
}

// Adds a line to the table, unless it needs more scratch than this GPU has.
// `speed` is the multiply-adds per cycle that it reached on a multiprocessor of an H100.
template <class Multiplier, class Copy, int Teams, class T>
void add(TileTable<Device, T>& table, GemmEngine engine, double speed) {
  using Shape = typename Multiplier::Shape;
  using Blocked = Driver<Device, StagedEngine<T, Multiplier, Copy, Teams>>;
  if (!fits(Teams, Shape::threads, Blocked::scratch_request())) {
    table.complete = false;
    return;
  }

  // Teams that share a multiprocessor hide each other's start and finish.
  constexpr double start_cycles = 2000, stored_bytes_per_cycle = 16;
  constexpr double tile_bytes = sizeof(Accumulator<T>) * Shape::rows * Shape::cols;
  TileShape shape{{Shape::rows, Shape::cols, Shape::depth}, Shape::rows, Shape::cols};
  shape.per_product = 1 / speed;
  shape.per_tile = (start_cycles + tile_bytes / stored_bytes_per_cycle) / Teams;
  shape.per_launch = 5000;
  shape.per_partial = 1;
  const auto launch = [](const Device& space, const Product<T>& product, const Extents& tile) {
    Blocked::launch(space, product, tile);
  };
  table.tilings.push_back({engine, shape, Copy::width, launch});
}

#ifdef OXBENCH_HAVE_ASYNC_COPY
// Other GPUs accept the FP64 tensor instruction, but run it no faster than plain code.
bool has_fp64_tensor_cores() {
  int ratio = 0;
  return cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio,
                                Device().cuda_device()) == cudaSuccess &&
         ratio <= 2;
}

// Tile<rows, columns, depth, a warp's rows, its columns>, AsyncCopy<width, stages>, teams to a
// multiprocessor. docs/gemm.md gives the reason for each line.
// clang-format off
template <class T>
void add_tuned(TileTable<Device, T>& table) {
  using E = GemmEngine;
  if constexpr (std::is_same_v<T, double>) {
    if (!has_fp64_tensor_cores()) return;
    add<Dmma<Tile<128, 128, 16, 64, 32>>, AsyncCopy<2, 4>, 1>(table, E::dmma, 120);
    add<Dmma<Tile<128,  64, 16, 64, 32>>, AsyncCopy<2, 4>, 2>(table, E::dmma, 115);
    add<Dmma<Tile<128,  64, 16, 64, 32>>, AsyncCopy<1, 4>, 2>(table, E::dmma, 105);
    add<Dmma<Tile< 64,  64, 16, 32, 32>>, AsyncCopy<1, 2>, 3>(table, E::dmma, 85);
    add<Dmma<Tile< 32,  32, 16, 16, 16>>, AsyncCopy<1, 4>, 4>(table, E::dmma, 55);
  } else if constexpr (is_half<T>) {
    add<Mma<T, Tile<128, 128, 64, 64, 64>>, AsyncCopy<8, 3>,     2>(table, E::mma, 950);
    add<Mma<T, Tile<128, 128, 32, 64, 64>>, AsyncCopy<8, 2>,     2>(table, E::mma, 700);
    add<Mma<T, Tile<128,  64, 32, 64, 32>>, ThroughRegisters<2>, 2>(table, E::mma, 200);
#ifdef OXBENCH_HAVE_WGMMA
    add<Wgmma<T, 256, 128>, AsyncCopy<8, 4>,     1>(table, E::wgmma, 1500);
    add<Wgmma<T, 128,  64>, AsyncCopy<8, 4>,     2>(table, E::wgmma, 950);
    add<Wgmma<T, 128, 128>, ThroughRegisters<3>, 1>(table, E::wgmma, 250);
#endif
  } else {
    if constexpr (std::is_same_v<T, float>) {
      add<OuterProducts<T, Tile<128, 128, 8, 64, 64>>, AsyncCopy<4, 4>, 2>(table, E::simt, 100);
    }
    add<OuterProducts<T, Tile<128, 64, 16, 64, 32>>, AsyncCopy<1, 3>, 3>(table, E::simt, 94);
    add<OuterProducts<T, Tile< 64, 32, 16, 32, 16>>, AsyncCopy<1, 4>, 4>(table, E::simt, 68);
  }
}
// clang-format on
#endif

}  // namespace

template <class Space, class T>
TileTable<Space, T> gpu_table() {
  TileTable<Space, T> table{
      {}, [](const Space& space) { return device::limits(space).multiprocessors; }};
  add<OuterProducts<Accumulator<T>, Tile<128, 64, 8, 64, 32>>, ThroughRegisters<2>, 2>(
      table, GemmEngine::portable, 80);
#ifdef OXBENCH_HAVE_ASYNC_COPY
  add_tuned(table);
#endif
  return table;
}

#define OXBENCH_INSTANTIATE(Space, T) template TileTable<Space, T> gpu_table();
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Device)

}  // namespace oxbench::kernels::blocked
