#include "kernels/gemm/emulated/emulated.hpp"

#include <cmath>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>

#include "kernels/device.hpp"
#include "kernels/for_each.hpp"
#include "kernels/gemm/emulated/conversions.hpp"
#include "kernels/gemm/emulated/guard.hpp"
#include "kernels/gemm/workspace.hpp"
#include "kernels/instantiate.hpp"

namespace oxbench::kernels::detail::emulated {
namespace {

using blocked::lesser;

// The bounds keep the compiler from spending registers that more threads would use better.
template <class Space, class Kernel>
void launch(const Space& space, const char* label, const Kernel& kernel) {
  for_each_index<Kokkos::LaunchBounds<256, 3>>(space, label, kernel.threads(), kernel);
}

template <class Value, class Space, class Kernel>
Value largest(const Space& space, const char* label, Index threads, const Kernel& kernel) {
  Value found{};
  Kokkos::parallel_reduce(label, RangePolicy<Space>(space, 0, threads), kernel,
                          Kokkos::Max<Value>(found));
  return found;
}

template <class T>
Lines<T> rows_of_a(const StridedProduct<T>& p, Norms* norms) {
  return {p.a.data, p.m(), p.k(), p.a.row_stride, p.a.col_stride, norms};
}
template <class T>
Lines<T> columns_of_b(const StridedProduct<T>& p, Norms* norms) {
  return {p.b.data, p.n(), p.k(), p.b.col_stride, p.b.row_stride, norms + p.m()};
}

template <class T>
Demand demand_of(const StridedProduct<T>& product) {
  const auto depth = double(product.k());
  Demand demand{depth,
                0,
                moduli_for_typical_error<T>(product.m() * product.n(), product.k()),
                most_moduli<T>,
                {}};
  for (int moduli = demand.fewest; moduli <= demand.most; ++moduli)
    demand.limit[moduli] = norm_limit(moduli, product.k());
  // For the error of rebuilding, and for the product of two rounding errors.
  const double margin = 1 + 0x1p-7 + depth / demand.limit[demand.fewest];
  demand.tolerance = std::sqrt(depth) * std::numeric_limits<T>::epsilon() / margin;
  return demand;
}

}  // namespace

template <class Space, class T>
Emulation<Space, T>::Emulation(const Space& space, const StridedProduct<T>& product,
                               void* workspace, std::size_t bytes)
    : space_(space), product_(product) {
  const WorkspaceSize<T> size({product.m(), product.n(), product.k()});
  if (bytes < std::size_t(size.least)) {
    throw std::invalid_argument("gemm: this emulated product needs a workspace of at least " +
                                std::to_string(size.least) + " bytes, not " +
                                std::to_string(bytes));
  }
  area_bytes_ = Index(bytes) - size.alignment - size.norms;
  norms_ = static_cast<Norms*>(std::align(size.alignment, size.norms, workspace, bytes));
  area_ = static_cast<std::uint8_t*>(workspace) + size.norms;
}

template <class Space, class T>
int Emulation<Space, T>::guard() const {
  const Demand demand = demand_of(product_);
  const Index lines = product_.m() + product_.n(), parts = parts_of_line(product_.k());
  const blocked::Columns<Norms> partial{reinterpret_cast<Norms*>(area_), lines};
  const char* const label = "oxbench::gemm::emulated::norms";
  launch(space_, label, PartialNorms<T>{rows_of_a(product_, norms_), parts, partial});
  launch(space_, label,
         PartialNorms<T>{columns_of_b(product_, norms_), parts, partial.from(product_.m(), 0)});
  const int by_lines = largest<int>(space_, "oxbench::gemm::emulated::guard_lines", lines,
                                    ModuliForLines{demand, parts, partial, norms_});
  if (by_lines == Demand::out_of_range) return 0;
  // The second bound costs as much as one more modulus.
  if (by_lines <= lesser(demand.fewest + 1, demand.most)) return by_lines;

  const double limit = limit_for_elements(demand.tolerance);
  for (int moduli = demand.fewest; moduli <= demand.most; ++moduli) {
    if (moduli == by_lines || demand.limit[moduli] >= limit) return moduli;
  }
  return 0;
}

template <class Space, class T>
double Emulation<Space, T>::limit_for_elements(double tolerance) const {
  const Block block = largest_block({product_.m(), product_.n(), product_.k()}, 4, area_bytes_);
  const MagnitudeScale scale(product_.k());
  auto* const sums = reinterpret_cast<std::int32_t*>(area_);
  auto* const of_a = reinterpret_cast<std::int8_t*>(sums + block.c_bytes());
  auto* const of_b = of_a + block.a_bytes();
  using Bytes = Matrix<Space, const std::int8_t>;

  double limit = 0;
  for (Index j = 0; j < product_.n(); j += block.n) {
    for (Index i = 0; i < product_.m(); i += block.m) {
      const Index m = lesser(block.m, product_.m() - i), n = lesser(block.n, product_.n() - j);
      const auto height = unsigned(padded(m, 16));
      for (Index p = 0; p < product_.k(); p += block.k) {
        const Lines<T> a = rows_of_a(product_, norms_).block(i, p, m, block.k);
        const Lines<T> b = columns_of_b(product_, norms_).block(j, p, n, block.k);
        const auto depth = unsigned(padded(a.depth, depth_group));
        const char* const label = "oxbench::gemm::emulated::magnitudes";
        launch(space_, label, ToMagnitudes<T>{a, true, scale, of_a, height, depth});
        launch(space_, label, ToMagnitudes<T>{b, false, scale, of_b, depth, unsigned(n)});
        gemm(space_, 1, Bytes(of_a, height, depth), Bytes(of_b, depth, n), p == 0 ? 0 : 1,
             Matrix<Space, std::int32_t>(sums, height, n));
      }
      const LimitForElements check{norms_ + i,    norms_ + product_.m() + j, m, n, scale, tolerance,
                                   {sums, height}};
      limit = std::fmax(limit, largest<double>(space_, "oxbench::gemm::emulated::guard_elements",
                                               check.threads(), check));
    }
  }
  return limit;
}

// Sums of residues are exact, so the blocks change no bit of the result.
template <class Space, class T>
void Emulation<Space, T>::multiply(int moduli, const ResidueEngine<Space>& engine) const {
  const Block block =
      largest_block({product_.m(), product_.n(), product_.k()}, moduli, area_bytes_);
  const double limit = norm_limit(moduli, product_.k());
  auto* const of_a = reinterpret_cast<Residue*>(area_);
  auto* const of_b = of_a + moduli * block.a_bytes();
  auto* const of_c = area_ + moduli * (block.a_bytes() + block.b_bytes());

  for (Index j = 0; j < product_.n(); j += block.n) {
    for (Index i = 0; i < product_.m(); i += block.m) {
      const StridedProduct<T> part = product_.block(i, j, lesser(block.m, product_.m() - i),
                                                    lesser(block.n, product_.n() - j));
      const auto stride = unsigned(padded(part.m(), sum_group));
      for (Index p = 0; p < product_.k(); p += block.k) {
        const Lines<T> a = rows_of_a(product_, norms_).block(i, p, part.m(), block.k);
        const Lines<T> b = columns_of_b(product_, norms_).block(j, p, part.n(), block.k);
        const auto depth = unsigned(padded(a.depth, depth_group));
        const char* const label = "oxbench::gemm::emulated::to_residues";
        launch(space_, label, ToResidues<T>{a, limit, moduli, depth, of_a});
        if (i == 0 || block.k < product_.k())
          launch(space_, label, ToResidues<T>{b, limit, moduli, depth, of_b});
        // The driver's result is row-major, so it computes the transpose.
        const Index k = Index{moduli} * depth;
        engine.multiply(
            space_,
            {part.n(), part.m(), k, p == 0 ? 0 : 1, {of_b, k}, {of_a, k}, {of_c, stride, 0}},
            depth);
      }
      launch(space_, "oxbench::gemm::emulated::from_residues",
             FromResidues<T>{part, norms_ + i, norms_ + product_.m() + j, limit,
                             weights_for(moduli), of_c, stride});
    }
  }
}

template <class Space, class T>
GemmRun try_product(const Space& space, StridedProduct<T> product, Vector<Space, char> workspace) {
  static const ResidueEngine<Space> best = residue_engines<Space>().back();
  const auto lock = lock_for_scratch(space);
  // C is written down its columns.
  product = product.transposed(product.c.is_nearer_along_rows());
  if (workspace.size() == 0) {
    const WorkspaceSize<T> size({product.m(), product.n(), product.k()});
    workspace =
        blocked::growing_workspace(space, "oxbench::gemm::emulated", size.least, size.wanted);
  }
  const Emulation<Space, T> emulation(space, product, workspace.data(), workspace.size());
  const int moduli = emulation.guard();
  if (moduli > 0) emulation.multiply(moduli, best);
  return {best.tile.cols, best.tile.rows, 1, moduli};
}

#define OXBENCH_INSTANTIATE(Space, T) \
  template class Emulation<Space, T>; \
  template GemmRun try_product(const Space&, StridedProduct<T>, Vector<Space, char>);
#define OXBENCH_ON_SPACE(Space) OXBENCH_INSTANTIATE(Space, double) OXBENCH_INSTANTIATE(Space, float)
OXBENCH_FOR_SPACES(OXBENCH_ON_SPACE)
#undef OXBENCH_ON_SPACE
#undef OXBENCH_INSTANTIATE

}  // namespace oxbench::kernels::detail::emulated
