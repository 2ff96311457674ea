#include "kernels/gemm/gemm.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "kernels/for_each.hpp"
#include "kernels/gemm/emulated/emulated.hpp"
#include "kernels/gemm/padding.hpp"
#include "kernels/gemm/splits.hpp"
#include "kernels/gemm/tiling.hpp"
#include "kernels/gemm/workspace.hpp"
#include "kernels/locks.hpp"

namespace oxbench::kernels::detail {
namespace blocked {
namespace {

// The textbook loop. With k = 0 it only scales C.
template <class T>
struct InnerProducts {
  using Sum = Accumulator<T>;
  Product<T> product;

  KOKKOS_FUNCTION void operator()(Index element) const {
    const Index i = element % product.m;
    const Index j = element / product.m;
    Sum sum = 0;
    for (Index p = 0; p < product.k; ++p) {
      sum += static_cast<Sum>(product.a(i, p)) * static_cast<Sum>(product.b(p, j));
    }
    product.update(i, j, sum);
  }
};

template <class Space, class T>
struct Choice {
  const Tiling<Space, T>* tiling;
  Plan plan;
  bool pads;  // whether A and B must be copied first, for the tiling's wide reads
};

template <class Space, class T>
Choice<Space, T> cheapest(GemmEngine engine, const Product<T>& product, int units) {
  const Extents whole{product.m, product.n, product.k};
  const int width = width_of(product);
  Choice<Space, T> best{nullptr, {{}, std::numeric_limits<double>::infinity()}, false};
  for (const auto& tiling : tile_table<Space, T>().tilings) {
    if (tiling.engine != engine) continue;
    Plan candidate = plan(tiling.model, whole, sizeof(Accumulator<T>), units);
    const bool pads = tiling.width > width;
    if (pads) candidate.cost += padding_cost(product, tiling.model, units);
    if (candidate.cost < best.plan.cost) best = {&tiling, candidate, pads};
  }
  if (best.tiling == nullptr) {
    throw std::invalid_argument(std::string("gemm: the ") + name(engine) +
                                " engine does not run this type on this " + Space::name() +
                                " device");
  }
  return best;
}

// Planning takes as long as a small product, and calls often repeat, so the last choice is cached.
template <class Space, class T>
Choice<Space, T> choose(const Space& space, GemmEngine engine, const Product<T>& product) {
  const int units = tile_table<Space, T>().units(space);
  const std::array<Index, 6> key{product.m,         product.n, product.k,
                                 width_of(product), units,     static_cast<Index>(engine)};
  thread_local std::array<Index, 6> last_key{};
  thread_local Choice<Space, T> choice{};
  if (key != last_key) {
    choice = cheapest<Space, T>(engine, product, units);
    last_key = key;
  }
  return choice;
}

template <class Space, class T>
GemmRun run_cheapest(const Space& space, GemmEngine engine, const Product<T>& product) {
  const auto [tiling, chosen, pads] = choose(space, engine, product);
  const GemmRun tile{chosen.tile.rows, chosen.tile.cols, piece_count(product.k, chosen.tile.depth)};
  if constexpr (!runs_on_host<Space>) {
    constexpr Index longest_side = Index{1} << 30U;  // the TMA counts in int
    if (std::max({product.m, product.n, product.k}) > longest_side ||
        (pads && !padding_fits(product))) {
      const auto [first, second] = halves(product);
      run_cheapest(space, engine, first);
      return run_cheapest(space, engine, second);
    }
    if (pads) {
      // Held until the kernel that reads the copies is queued.
      const auto lock = lock_for_scratch(space);
      run(space, *tiling, padded(space, product), chosen.tile);
      return tile;
    }
  }
#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_SERIAL)
  if constexpr (std::is_same_v<Space, Kokkos::OpenMP>) {
    if (!repays_threads(tiling->model, {product.m, product.n, product.k}, sizeof(Accumulator<T>)))
      return run_cheapest(Kokkos::Serial(), engine, product);
  }
#endif
  run(space, *tiling, product, chosen.tile);
  return tile;
}

template <class View>
std::string extents(const View& matrix) {
  return std::to_string(matrix.extent(0)) + "x" + std::to_string(matrix.extent(1));
}

template <class View>
Columns<typename View::value_type> columns(const View& matrix) {
  return {matrix.data(), static_cast<Index>(matrix.stride(1))};
}

}  // namespace

template <class Space, class T>
void run(const Space& space, const Tiling<Space, T>& tiling, const Product<T>& product,
         const Extents& tile) {
  const auto lock = lock_for_scratch(space);
  const auto splits = static_cast<int>(piece_count(product.k, tile.depth));
  if (splits == 1) return tiling.launch(space, product, tile);

  auto* partials = static_cast<Accumulator<T>*>(workspace<PartialSums>(space));
  const Index elements = product.m * product.n;
  tiling.launch(
      space, {product.m, product.n, product.k, 1, 0, product.a, product.b, {partials, product.m}},
      tile);
  SumOfSplits<Space, T>{product, {partials, elements}, splits}.launch(space);
}

}  // namespace blocked

const char* name(GemmEngine engine) {
  switch (engine) {
    case GemmEngine::naive:
      return "naive";
    case GemmEngine::portable:
      return "portable";
    case GemmEngine::avx2:
      return "avx2";
    case GemmEngine::avx512:
      return "avx512";
    case GemmEngine::amx:
      return "amx";
    case GemmEngine::simt:
      return "simt";
    case GemmEngine::dmma:
      return "dmma";
    case GemmEngine::mma:
      return "mma";
    case GemmEngine::wgmma:
      return "wgmma";
    case GemmEngine::emulated:
      return "emulated";
  }
  return "unknown";
}

template <class Space, class T>
std::vector<GemmEngine> gemm_engines() {
  std::vector<GemmEngine> engines{GemmEngine::naive};
  for (const auto& tiling : blocked::tile_table<Space, T>().tilings) {
    if (tiling.engine != engines.back()) engines.push_back(tiling.engine);
  }
  return engines;
}

template <class Space, class T>
bool gemm_has_every_tile() {
  return blocked::tile_table<Space, T>().complete;
}

template <class Space, class T>
GemmRun gemm(const Space& space, GemmEngine engine, Accumulator<T> alpha, Matrix<Space, const T> a,
             Matrix<Space, const T> b, Accumulator<T> beta, Matrix<Space, Accumulator<T>> c,
             [[maybe_unused]] const Vector<Space, char>& workspace) {
  using blocked::columns;
  using blocked::extents;
  if (a.extent(0) != c.extent(0) || b.extent(1) != c.extent(1) || a.extent(1) != b.extent(0)) {
    throw std::invalid_argument("gemm: cannot multiply " + extents(a) + " by " + extents(b) +
                                " into " + extents(c));
  }
  const auto m = static_cast<Index>(c.extent(0));
  const auto n = static_cast<Index>(c.extent(1));
  const auto k = alpha == 0 ? 0 : static_cast<Index>(a.extent(1));  // as in BLAS, A and B go unread
  if (m == 0 || n == 0) return {};

  const blocked::Product<T> product{m, n, k, alpha, beta, columns(a), columns(b), columns(c)};
  if constexpr (std::is_floating_point_v<T>) {
    if (engine == GemmEngine::emulated && k > 0) {
      if (const GemmRun run = emulated::try_product(space, product, workspace); run.moduli > 0)
        return run;
      engine = gemm_engines<Space, T>().back();
    }
  }
  if (engine != GemmEngine::naive && k > 0) return blocked::run_cheapest(space, engine, product);
  for_each_index(space, "oxbench::gemm::naive", m * n, blocked::InnerProducts<T>{product});
  return {};
}

#define OXBENCH_INSTANTIATE(Space, T)                                                             \
  template std::vector<GemmEngine> gemm_engines<Space, T>();                                      \
  template bool gemm_has_every_tile<Space, T>();                                                  \
  template GemmRun gemm<Space, T>(const Space&, GemmEngine, Accumulator<T>,                       \
                                  Matrix<Space, const T>, Matrix<Space, const T>, Accumulator<T>, \
                                  Matrix<Space, Accumulator<T>>, const Vector<Space, char>&);     \
  template void blocked::run(const Space&, const blocked::Tiling<Space, T>&,                      \
                             const blocked::Product<T>&, const blocked::Extents&);

#ifdef KOKKOS_ENABLE_SERIAL
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Kokkos::Serial)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Kokkos::OpenMP)
#endif
#ifdef OXBENCH_HAVE_DEVICE
OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, device::Space)
#endif
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail
