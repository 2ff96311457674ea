// Matrix inversion as a kernel. command.cpp runs the same workload on a user's matrix.
#include "kernels/invert/invert.hpp"

#include "backends/executor.hpp"
#include "benchmarks/gemm/matrix_kernel.hpp"
#include "benchmarks/invert/input.hpp"
#include "harness/harness.hpp"
#include "kernels/gemm/gemm.hpp"
#include "kernels/invert/each_element.hpp"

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
    row.implementation =
        std::string("Gauss-Jordan over ") + name(kernels::detail::gemm_engines<Space, T>().back());
  }

 private:
  Matrix<Space, T> a_ = view<Matrix<Space, T>>(setup, "matrix");
  Matrix<Space, T> inverse_ = view<Matrix<Space, T>>(setup, "inverse");
  std::shared_ptr<void> work_;
  std::size_t work_bytes_ = 0;
  Blas::Inversion vendor_;
};

double matrix_bytes(const Case& c) {
  return double(c.shape.n) * double(c.shape.n) * element_bytes(c.type);
}

}  // namespace

std::vector<Kernel> invert() {
  Kernel k = matrix_kernel("invert", "X = A^-1");
  k.variants = {"tuned", "vendor"};
  k.bytes = [](const Case& c) { return 2 * matrix_bytes(c); };
  k.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    const Index n = c.shape.n;
    return {{"matrix", Access::read, {n, n}}, {"inverse", Access::write, {n, n}}};
  };
  k.own_memory = [](const Case& c) {
    return Footprint{(c.calls_vendor() ? 1 : 1.25) * matrix_bytes(c), 0};
  };
  k.objection = [](const Case& c) {
    const bool in_one_go = c.launch != Launch::graph && c.data != Data::pipelined;
    return in_one_go ? nullptr : "invert takes neither --data pipelined nor --launch graph";
  };
  k.workloads = workloads_of<Invert, double, float>();
  return {k};
}

}  // namespace oxbench::benchmarks
