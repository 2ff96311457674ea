#include "kernels/gemm/cpu/engine.hpp"
#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/tiling.hpp"
#include "kernels/instantiate.hpp"

namespace oxbench::kernels::detail::blocked {

template <class Space, class T>
TileTable<Space, T> cpu_table() {
  TileTable<Space, T> table{
      {}, [](const Space& space) { return static_cast<int>(space.concurrency()); }};
  for (const GemmEngine engine : cpu_engines) {
    for (const BlockKernel<T>& kernel : block_kernels<T>(engine, l2_cache_bytes())) {
      if (!runs_on_this_processor(engine)) break;
      const auto launch = [kernel](const Space& space, const Product<T>& product,
                                   const Extents& tile) {
        const Extents whole{product.m, product.n, product.k};
        const int threads = space.concurrency();
        if (tile_count(whole, tile) > threads &&
            repays_rebalancing(kernel.model, whole, sizeof(Accumulator<T>), threads)) {
          Driver<Space, PackedEngine<T>, Kokkos::Dynamic>::launch(space, product, tile, kernel);
        } else {
          Driver<Space, PackedEngine<T>>::launch(space, product, tile, kernel);
        }
      };
      table.tilings.push_back({engine, kernel.model, 1, launch});
    }
  }
  return table;
}

#define OXBENCH_INSTANTIATE(Space, T) template TileTable<Space, T> cpu_table();
#define OXBENCH_ON_SPACE(Space) OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Space)
OXBENCH_FOR_HOST_SPACES(OXBENCH_ON_SPACE)
#undef OXBENCH_ON_SPACE
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail::blocked
