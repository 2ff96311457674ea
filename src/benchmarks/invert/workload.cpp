#include "backends/executor.hpp"
#include "benchmarks/benchmarks.hpp"
#include "benchmarks/invert/input.hpp"
#include "harness/harness.hpp"
#include "kernels/for_each.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/invert/invert.hpp"

namespace oxbench::benchmarks {
namespace {

using kernels::Matrix;

template <class Space, class T>
void fill_operands(std::uint64_t seed, Matrix<Space, T> a, Matrix<Space, T> inverse) {
  const auto n = Index(a.extent(0));
  const InvertInput<T> input(seed, n);
  kernels::detail::for_each_element(
      instance<Space>(), "oxbench::invert::fill", n, n, KOKKOS_LAMBDA(Index i, Index j) {
        a(i, j) = input(i, j);
        inverse(i, j) = Unwritten<T>{}(0);
      });
}

template <class Space, class T>
class Invert : public Workload {
 public:
  explicit Invert(const Setup& given) : Workload(given) {
    Executor& backend = executor(setup.c.backend);
    if (setup.c.calls_vendor()) {
      vendor_ = backend.blas().inversion(setup.c);
      return;
    }
    work_bytes_ = kernels::invert_workspace_bytes<Space, T>(instance<Space>(), setup.c.shape.n);
    work_ = backend.allocate("oxbench::invert::workspace", work_bytes_, Memory::backend);
  }

  void reset() override { fill_operands<Space, T>(setup.c.seed, a_, inverse_); }

  void launch(const Piece& /*whole*/) override {
    if (vendor_.run) return vendor_.run(a_.data(), inverse_.data());
    const kernels::Vector<Space, std::byte> work(static_cast<std::byte*>(work_.get()), work_bytes_);
    kernels::invert<Space, T>(instance<Space>(), a_, inverse_, work);
  }

  Verdict check() override {
    return check_inverse<Space, T>(instance<Space>(), setup.c.seed, inverse_);
  }

  void describe(Row& row) const override {
    if (vendor_.run) return vendor_.describe(row);
    row.implementation = std::string("Gauss-Jordan over ") +
                         kernels::detail::name(kernels::detail::gemm_engines<Space, T>().back());
  }

 private:
  Matrix<Space, T> a_ = view<Matrix<Space, T>>(setup, "matrix");
  Matrix<Space, T> inverse_ = view<Matrix<Space, T>>(setup, "inverse");
  std::shared_ptr<void> work_;
  std::size_t work_bytes_ = 0;
  Blas::Inversion vendor_;
};

}  // namespace

std::unique_ptr<Workload> make_invert(const Setup& setup) {
  return detail::make_workload<Invert, double, float>(setup);
}

}  // namespace oxbench::benchmarks
