#include "workloads/invert.hpp"

#include "kernels/gemm/gemm.hpp"
#include "kernels/invert/each_element.hpp"
#include "kernels/invert/invert.hpp"
#include "workloads/invert_input.hpp"
#include "workloads/invert_vendor.hpp"
#include "workloads/spaces.hpp"
#include "workloads/vendor.hpp"

namespace oxbench {
namespace {

using kernels::Matrix;

template <class Space, class T>
Inversion<Space, T> make_own_inversion(Index order) {
  const auto workspace = allocate<typename Space::memory_space, std::byte>(
      "oxbench::invert::workspace",
      Index(kernels::invert_workspace_bytes<Space, T>(instance<Space>(), order)));
  return [workspace](Matrix<Space, const T> a, Matrix<Space, T> inverse) {
    kernels::invert<Space, T>(instance<Space>(), a, inverse, workspace);
  };
}

template <class Space, class T>
void fill_operands(std::uint64_t seed, Matrix<Space, T> a, Matrix<Space, T> inverse) {
  const auto n = Index(a.extent(0));
  const InvertInput<T> input(seed, n);
  kernels::for_each_element(
      instance<Space>(), "oxbench::invert::fill", n, n, KOKKOS_LAMBDA(Index i, Index j) {
        a(i, j) = input(i, j);
        inverse(i, j) = Unwritten<T>{}(0);
      });
}

template <class Space, class T>
class InvertWorkload : public Workload {
  using Memory = typename Space::memory_space;

 public:
  explicit InvertWorkload(const Setup& setup)
      : c_(setup.c),
        n_(c_.shape.n),
        a_(allocate<Memory, T>("oxbench::invert::matrix", n_ * n_)),
        inverse_(allocate<Memory, T>("oxbench::invert::inverse", n_ * n_)),
        invert_(c_.variant == Variant::vendor ? make_vendor_inversion<Space, T>(c_)
                                              : make_own_inversion<Space, T>(n_)) {}

  void reset() override { fill_operands<Space, T>(c_.seed, square(a_), square(inverse_)); }

  void launch(const Piece& /*whole*/) override { invert_(square(a_), square(inverse_)); }

  Verdict check() override {
    return check_inverse<Space, T>(instance<Space>(), c_.seed, square(inverse_));
  }

  std::vector<Operand> operands() override {
    return {operand(a_, Access::read), operand(inverse_, Access::write)};
  }

  void describe(Row& row) const override {
    if (c_.variant != Variant::vendor) {
      row.implementation =
          std::string("Gauss-Jordan over ") + name(kernels::gemm_engines<Space, T>().back());
      return;
    }
    row.implementation = "cuSOLVER";
    if (c_.backend != Backend::cuda) describe_vendor(VendorRoute::direct, c_.backend, row);
    row.implementation += ' ' + vendor_inversion_routines(c_);
  }

 private:
  Matrix<Space, T> square(const Array<Memory, T>& array) const {
    return Matrix<Space, T>(array.data(), n_, n_);
  }

  Case c_;
  Index n_;
  Array<Memory, T> a_, inverse_;
  Inversion<Space, T> invert_;
};

}  // namespace

std::unique_ptr<Workload> make_invert(const Setup& setup) {
  return make_real<InvertWorkload>(setup);
}

}  // namespace oxbench
