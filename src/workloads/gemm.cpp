#include "workloads/gemm.hpp"

#include <optional>

#include "kernels/fill.hpp"
#include "kernels/gemm/gemm.hpp"
#include "workloads/inputs.hpp"
#include "workloads/spaces.hpp"
#include "workloads/summa.hpp"
#include "workloads/validation.hpp"
#include "workloads/vendor.hpp"

namespace oxbench {
namespace {

using kernels::GemmEngine;

// The values of a block of an input matrix, column by column.
template <class T>
struct InputBlock {
  Input<T> input;
  Index corner;  // in the whole matrix, as is the next
  Index column_stride;
  Index rows;

  KOKKOS_FUNCTION T operator()(Index i) const {
    return input(corner + i % rows + i / rows * column_stride);
  }
};

template <class Space, class T>
class GemmWorkload : public Workload {
  using Memory = typename Space::memory_space;
  using Sum = kernels::Accumulator<T>;

 public:
  explicit GemmWorkload(const Setup& setup)
      : case_(setup.c),
        blocks_(case_.shape, setup.team.all),
        m_(blocks_.rows.size()),
        n_(blocks_.columns.size()),
        a_(allocate<Memory, T>("oxbench::gemm::a", m_ * blocks_.a_depth.size())),
        b_(allocate<Memory, T>("oxbench::gemm::b", blocks_.b_depth.size() * n_)),
        c_(allocate<Memory, Sum>("oxbench::gemm::c", m_ * n_)),
        engine_(kernels::gemm_engines<Space, T>().back()) {
    if (case_.variant == Variant::naive) engine_ = GemmEngine::naive;
    if (case_.variant == Variant::portable) engine_ = GemmEngine::portable;
    if (case_.variant == Variant::vendor) {
      vendor_ = find_vendor_route(VendorRoutine::gemm, case_.backend, case_.type);
    }
    if (setup.team.all.size() == 1) return;
    summa_.emplace(setup, blocks_, a_.data(), b_.data(), [&](std::size_t bytes) {
      return panels_.emplace_back(allocate<Memory, char>("oxbench::gemm::panel", Index(bytes)))
          .data();
    });
  }

  void reset() override {
    const Shape& whole = case_.shape;
    fill_block(a_.data(), 0, whole.m, blocks_.rows, blocks_.a_depth);
    for (const Panel& panel : blocks_.panels) {
      const Index offset = panel.depth.begin - blocks_.b_depth.begin;
      if (offset < 0 || offset >= blocks_.b_depth.size()) continue;
      fill_block(b_.data() + offset * n_, 1, whole.k, panel.depth, blocks_.columns);
    }
    kernels::fill(instance<Space>(), kernels::Loop::textbook, c_, Unwritten<Sum>{});
  }

  void launch(const Piece& piece) override {
    if (!summa_) return multiply(piece.lane, blocks_.panels[0], a_.data(), b_.data(), piece.slices);
    summa_->run([&](const Panel& panel, const void* a, const void* b, Range columns) {
      multiply(piece.lane, panel, static_cast<const T*>(a), static_cast<const T*>(b), columns);
    });
  }

  Verdict check() override { return check_gemm(case_, blocks_.rows, blocks_.columns, c_.data()); }

  std::vector<Operand> operands() override {
    return {operand(a_, Access::read), operand(b_, Access::read, blocks_.b_depth.size()),
            operand(c_, Access::write, m_)};
  }

  Index slice_count() const override { return n_; }

  double communication_seconds() const override { return summa_ ? summa_->exposed_seconds() : 0; }

  void describe(Row& row) const override {
    row.implementation = kernels::name(engine_);
    if (case_.variant == Variant::tuned && !kernels::gemm_has_every_tile<Space, T>()) {
      row.add_note("small-tile");
    }
    if (vendor_) describe_vendor(*vendor_, case_.backend, row);
    if (summa_) row.mpi_buffers = summa_->mpi_buffers();
  }

 private:
  void fill_block(T* data, int input, Index whole_rows, Range rows, Range columns) const {
    const InputBlock<T> values{Input<T>(case_.seed, input), rows.begin + columns.begin * whole_rows,
                               whole_rows, rows.size()};
    kernels::fill(instance<Space>(), kernels::Loop::textbook,
                  kernels::Vector<Space, T>(data, rows.size() * columns.size()), values);
  }

  void multiply(int lane, const Panel& panel, const T* a_panel, const T* b_panel,
                Range columns) const {
    if (m_ == 0 || columns.size() == 0) return;
    const Index depth = panel.depth.size();
    const kernels::Matrix<Space, const T> a(a_panel, m_, depth);
    const kernels::Matrix<Space, const T> b(b_panel + columns.begin * depth, depth, columns.size());
    const kernels::Matrix<Space, Sum> c(c_.data() + columns.begin * m_, m_, columns.size());
    const Sum beta = panel.depth.begin == 0 ? 0 : 1;
    if (!vendor_) {
      kernels::gemm<Space, T>(instance<Space>(lane), engine_, 1, a, b, beta, c);
    } else if constexpr (has_vendor_gemm<Space, T>) {
      VendorGemm<Space, T>::gemm(instance<Space>(lane), a, b, beta, c);
    }
  }

  Case case_;
  GemmBlocks blocks_;
  Index m_, n_;  // of this rank's block of C
  Array<Memory, T> a_, b_;
  Array<Memory, Sum> c_;
  std::vector<Array<Memory, char>> panels_;
  GemmEngine engine_;
  std::optional<VendorRoute> vendor_;
  std::optional<Summa> summa_;
};

}  // namespace

std::unique_ptr<Workload> make_gemm(const Setup& setup) {
  return with_space(setup.c.backend, [&](auto space) {
    return with_type(setup.c.type, [&](auto element) -> std::unique_ptr<Workload> {
      using Made = GemmWorkload<typename decltype(space)::type, typename decltype(element)::type>;
      return std::make_unique<Made>(setup);
    });
  });
}

}  // namespace oxbench
