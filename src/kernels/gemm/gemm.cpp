#include "kernels/gemm/gemm.hpp"

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <array>
#include <cctype>
#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "kernels/for_each.hpp"
#include "kernels/gemm/emulated/emulated.hpp"
#include "kernels/gemm/route.hpp"
#include "kernels/gemm/splits.hpp"
#include "kernels/gemm/tiling.hpp"
#include "kernels/gemm/workspace.hpp"
#include "kernels/instantiate.hpp"
#include "kernels/locks.hpp"

namespace oxbench::kernels::detail {
namespace blocked {
namespace {

// The textbook loop. With k = 0 it only scales C.
template <class T>
struct InnerProducts {
  using Sum = Accumulator<T>;
  StridedProduct<T> product;

  KOKKOS_FUNCTION void operator()(Index element) const {
    const Index i = element % product.m();
    const Index j = element / product.m();
    Sum sum = 0;
    for (Index p = 0; p < product.k(); ++p) {
      sum += static_cast<Sum>(product.a(i, p)) * static_cast<Sum>(product.b(p, j));
    }
    Sum& c = product.c(i, j);
    c = product.beta == Sum(0) ? product.alpha * sum : product.alpha * sum + product.beta * c;
  }
};

template <class Space, class T>
struct Choice {
  const Tiling<Space, T>* tiling = nullptr;
  Plan plan{{}, std::numeric_limits<double>::infinity()};
  bool transposes = false;  // the whole product
  Route<Space, T> route{};
};

// Of a product and its transpose, one needs at most one copy to make its matrices column-major.
template <class Space, class T>
Choice<Space, T> cheapest(GemmEngine engine, const StridedProduct<T>& given, int units) {
  Choice<Space, T> best;
  for (const bool transposes : {false, true}) {
    const StridedProduct<T> product = given.transposed(transposes);
    for (const auto& tiling : tile_table<Space, T>().tilings) {
      if (tiling.engine != engine) continue;
      const Route<Space, T> route(product, tiling);
      Plan candidate = plan(tiling.model, {product.m(), product.n(), product.k()},
                            sizeof(Accumulator<T>), units);
      candidate.cost += route.cost(tiling.model.prices, units);
      if (candidate.cost < best.plan.cost) best = {&tiling, candidate, transposes, route};
    }
    if (given.a.is_column_major() && given.b.is_column_major() && given.c.is_column_major()) break;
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
const Choice<Space, T>& choose(const Space& space, GemmEngine engine, const StridedProduct<T>& p) {
  const int units = tile_table<Space, T>().units(space);
  const auto misalignment = [](const T* data) {
    return Index(reinterpret_cast<std::uintptr_t>(data) % 16);
  };
  const std::array<Index, 13> key{p.m(),
                                  p.n(),
                                  p.k(),
                                  units,
                                  Index(engine),
                                  misalignment(p.a.data),
                                  misalignment(p.b.data),
                                  p.a.row_stride,
                                  p.a.col_stride,
                                  p.b.row_stride,
                                  p.b.col_stride,
                                  p.c.row_stride,
                                  p.c.col_stride};
  thread_local std::array<Index, 13> last_key{};
  thread_local Choice<Space, T> choice{};
  if (key != last_key) {
    choice = cheapest<Space, T>(engine, p, units);
    last_key = key;
  }
  return choice;
}

template <class Space, class T>
GemmRun run_cheapest(const Space& space, GemmEngine engine, const StridedProduct<T>& given) {
  const Choice<Space, T> choice = choose(space, engine, given);
  const Extents whole{given.m(), given.n(), given.k()}, tile = choice.plan.tile;
#if defined(KOKKOS_ENABLE_OPENMP) && defined(KOKKOS_ENABLE_SERIAL)
  if constexpr (std::is_same_v<Space, Kokkos::OpenMP>) {
    if (!repays_threads(choice.tiling->model, whole, sizeof(Accumulator<T>)))
      return run_cheapest(Kokkos::Serial(), engine, given);
  }
#endif
  constexpr Index longest_side =
      runs_on_host<Space> ? INT64_MAX : 1 << 30;  // the TMA counts in int
  if (std::max({whole.rows, whole.cols, whole.depth}) > longest_side || !choice.route.fits()) {
    const auto [first, second] = halves(given);
    run_cheapest(space, engine, first);
    return run_cheapest(space, engine, second);
  }
  choice.route.follow(space, given.transposed(choice.transposes), [&](const Product<T>& product) {
    run(space, *choice.tiling, product, tile);
  });
  const Index splits = piece_count(whole.depth, tile.depth);
  return choice.transposes ? GemmRun{tile.cols, tile.rows, splits}
                           : GemmRun{tile.rows, tile.cols, splits};
}

template <class T>
std::string extents(const Strided<T>& matrix) {
  return std::to_string(matrix.rows) + "x" + std::to_string(matrix.cols);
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
  Product<T> in_splits = product;
  in_splits.alpha = 1;
  in_splits.beta = 0;
  in_splits.c = {partials, product.m};
  tiling.launch(space, in_splits, tile);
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

bool transposes(const char* mode) {
  const int letter = std::toupper(static_cast<unsigned char>(mode[0]));
  if (letter == 'N' || letter == 'T' || letter == 'C') return letter != 'N';
  throw std::invalid_argument(std::string("gemm: a mode is N, T or C, not '") + mode + "'");
}

template <class Space, class T>
GemmRun run_gemm(const Space& space, GemmEngine engine, StridedProduct<T> product,
                 [[maybe_unused]] const Vector<Space, char>& workspace) {
  using blocked::extents;
  const auto& [alpha, beta, a, b, c] = product;
  if (a.rows != c.rows || b.cols != c.cols || a.cols != b.rows) {
    throw std::invalid_argument("gemm: cannot multiply " + extents(a) + " by " + extents(b) +
                                " into " + extents(c));
  }
  if (c.rows == 0 || c.cols == 0) return {};
  if (alpha == 0) product.a.cols = 0;  // as in BLAS, A and B go unread
  if (engine == GemmEngine::naive || product.k() == 0) {
    for_each_index(space, "oxbench::gemm::naive", c.rows * c.cols,
                   blocked::InnerProducts<T>{product});
    return {};
  }
  if constexpr (std::is_floating_point_v<T>) {
    if (engine == GemmEngine::emulated) {
      const GemmRun run = emulated::try_product(space, product, workspace);
      if (run.moduli > 0) return run;
      engine = gemm_engines<Space, T>().back();
    }
  }
  return blocked::run_cheapest(space, engine, product);
}

#define OXBENCH_INSTANTIATE(Space, T)                                        \
  template std::vector<GemmEngine> gemm_engines<Space, T>();                 \
  template bool gemm_has_every_tile<Space, T>();                             \
  template GemmRun run_gemm(const Space&, GemmEngine, StridedProduct<T>,     \
                            const Vector<Space, char>&);                     \
  template void blocked::run(const Space&, const blocked::Tiling<Space, T>&, \
                             const blocked::Product<T>&, const blocked::Extents&);

#define OXBENCH_ON_SPACE(Space) OXBENCH_FOR_GEMM_TYPES(OXBENCH_INSTANTIATE, Space)
OXBENCH_FOR_SPACES(OXBENCH_ON_SPACE)
#undef OXBENCH_ON_SPACE
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail
