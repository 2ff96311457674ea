#include "kernels/gemm/emulated/engines.hpp"

#include "kernels/device.hpp"
#include "kernels/gemm/cpu/engine.hpp"
#include "kernels/gemm/driver.hpp"
#include "kernels/gemm/gpu/engine.hpp"
#include "kernels/gemm/gpu/outer_products.hpp"
#include "kernels/instantiate.hpp"
#if __CUDA_ARCH_LIST__ >= 800
#include "kernels/gemm/gpu/byte_mma.hpp"
#endif
#ifdef OXBENCH_HAVE_WGMMA
#include "kernels/gemm/gpu/tma_engine.hpp"
#include "kernels/gemm/gpu/wgmma.hpp"
#endif

namespace oxbench::kernels::detail::blocked {
namespace {

using emulated::ResidueEngine;

template <class Space>
std::vector<ResidueEngine<Space>> on_cpu() {
  constexpr Index tile_cols = 768;
  std::vector<ResidueEngine<Space>> engines;
  for (const GemmEngine name : cpu_engines) {
    for (const auto& kernel : block_kernels<Residue>(name, l2_cache_bytes())) {
      if (!runs_on_this_processor(name)) break;
      const auto launch = [kernel](const Space& space, const Product<Residue>& product,
                                   const Extents& tile) {
        Driver<Space, PackedEngine<Residue>>::launch(space, product, tile, kernel);
      };
      engines.push_back({name, {kernel.model.max_rows, tile_cols, 0}, launch});
    }
  }
  return engines;
}

// Transposes A on its way into scratch.
struct PortableResidues : OuterProducts<std::int32_t, Tile<128, 64, 8, 64, 32>> {
  using OuterProducts::OuterProducts;
  using A = Transposed<OuterProducts::A>;
};

template <class Space, class Multiplier, class Copy, int Teams>
ResidueEngine<Space> staged(GemmEngine name) {
  const auto launch = [](const Space& space, const Product<Residue>& product, const Extents& tile) {
    Driver<Space, StagedEngine<Residue, Multiplier, Copy, Teams>>::launch(space, product, tile);
  };
  return {name, {Multiplier::Shape::rows, Multiplier::Shape::cols, 0}, launch};
}

template <class Space>
std::vector<ResidueEngine<Space>> on_gpu() {
  std::vector engines{
      staged<Space, PortableResidues, ThroughRegisters<2>, 2>(GemmEngine::portable)};
#if __CUDA_ARCH_LIST__ >= 800
  using Warps = ByteMma<Residue, Tile<128, 256, 64, 64, 64>>;
  engines.push_back(staged<Space, Warps, AsyncCopy<16, 3>, 1>(GemmEngine::mma));
#endif
#ifdef OXBENCH_HAVE_WGMMA
  using Hopper = TmaEngine<Residue, Wgmma<Residue, 128, 256, Reads::transposed_a>, 2>;
  engines.push_back({GemmEngine::wgmma, {2 * Index{128}, 256, 0}, Hopper::launch});
#endif
  return engines;
}

}  // namespace
}  // namespace oxbench::kernels::detail::blocked

namespace oxbench::kernels::detail::emulated {

template <class Space>
std::vector<ResidueEngine<Space>> residue_engines() {
  if constexpr (runs_on_host<Space>) {
    return blocked::on_cpu<Space>();
  } else {
    return blocked::on_gpu<Space>();
  }
}

#define OXBENCH_ON_SPACE(Space) template std::vector<ResidueEngine<Space>> residue_engines();
OXBENCH_FOR_SPACES(OXBENCH_ON_SPACE)
#undef OXBENCH_ON_SPACE

}  // namespace oxbench::kernels::detail::emulated
