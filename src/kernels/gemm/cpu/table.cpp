#include "kernels/gemm/cpu/engine.hpp"
#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/tiling.hpp"

namespace oxbench::kernels::blocked {
namespace {

template <class T>
TileShape shape_of(const BlockKernel<T>& kernel) {
  TileShape shape{
      {kernel.row_step, kernel.cols, PackedEngine<T>::depth_step}, kernel.max_rows, 4096};
  shape.per_product = 1.0 / kernel.products_per_cycle;
  shape.per_a = 0.2 * sizeof(T);
  shape.per_b = 0.1 * sizeof(T);
  shape.per_launch = 10000;
  shape.per_partial = 4;
  return shape;
}

}  // namespace

template <class Space, class T>
TileTable<Space, T> cpu_table() {
  TileTable<Space, T> table{
      {}, [](const Space& space) { return static_cast<int>(space.concurrency()); }};
  for (const GemmEngine engine :
       {GemmEngine::portable, GemmEngine::avx2, GemmEngine::avx512, GemmEngine::amx}) {
    const auto kernel = block_kernel<T>(engine);
    if (!kernel) continue;
    const auto launch = [setup = *kernel](const Space& space, const Product<T>& product,
                                          const Share& share) {
      Driver<Space, PackedEngine<T>>::launch(space, product, share, setup);
    };
    table.tilings.push_back({engine, shape_of(*kernel), 1, launch});
  }
  return table;
}

#define OXBENCH_INSTANTIATE(Space, T) template TileTable<Space, T> cpu_table();
#ifdef KOKKOS_ENABLE_SERIAL
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Kokkos::OpenMP)
#endif

}  // namespace oxbench::kernels::blocked
