#include <array>
#include <optional>

#include "backends/executor.hpp"
#include "benchmarks/benchmarks.hpp"
#include "benchmarks/gemm/check.hpp"
#include "benchmarks/gemm/emulation.hpp"
#include "benchmarks/gemm/relative_error.hpp"
#include "benchmarks/gemm/summa.hpp"
#include "harness/harness.hpp"
#include "kernels/fill.hpp"
#include "kernels/gemm/gemm.hpp"
#include "model/registry.hpp"

namespace oxbench::benchmarks {
namespace {

using kernels::GemmEngine;

// The values of a block of an input matrix, column by column.
template <class T>
struct InputBlock {
  Input<T> input;
  Index corner;  // in the whole matrix, as are the strides
  Index row_stride, column_stride;
  Index rows;

  KOKKOS_FUNCTION T operator()(Index i) const {
    return input(corner + i % rows * row_stride + i / rows * column_stride);
  }
};

template <class Space, class T>
class Gemm : public Workload {
  using Sum = kernels::detail::Accumulator<T>;

 public:
  explicit Gemm(const Setup& given)
      : Workload(given),
        blocks_(setup.c, setup.ranks.rank()),
        panels_(summa_panels(setup.c.shape.k, blocks_.grid)),
        a_(static_cast<T*>(setup.array("a").data())),
        b_(static_cast<T*>(setup.array("b").data())),
        c_(static_cast<Sum*>(setup.array("c").data())),
        engine_(kernels::detail::gemm_engines<Space, T>().back()),
        blas_(executor(setup.c.backend).blas()) {
    if (setup.c.variant == "naive") engine_ = GemmEngine::naive;
    if (setup.c.variant == "portable") engine_ = GemmEngine::portable;
    if (is_emulated(setup.c)) {
      engine_ = GemmEngine::emulated;
      const int streams = streams_of_gemm(setup.c);
      workspace_bytes_ = std::size_t(workspace_bytes(setup.c)) / streams;
      for (int stream = 0; stream < streams; ++stream) {
        workspaces_.at(stream) =
            executor(setup.c.backend)
                .allocate("oxbench::gemm::workspace", workspace_bytes_, Memory::backend);
      }
    }
    if (setup.c.calls_vendor()) describe_vendor_ = blas_.prepare(Blas::Routine::gemm, setup.c.type);
    if (setup.ranks.size() > 1) summa_.emplace(setup);
  }

  void reset() override {
    if (summa_) summa_->connect(setup.ranks);
    moduli_ = absent;
    const Shape& whole = setup.c.shape;
    fill_block(a_, 0, whole.m, blocks_.rows, blocks_.a_depth);
    for (const Panel& panel : panels_) {
      const Index offset = panel.depth.begin - blocks_.b_depth.begin;
      if (offset < 0 || offset >= blocks_.b_depth.size()) continue;
      fill_block(b_ + offset * blocks_.columns.size(), 1, whole.k, panel.depth, blocks_.columns);
    }
    kernels::detail::fill(instance<Space>(), kernels::Loop::textbook,
                          kernels::Vector<Space, Sum>(c_, setup.array("c").size()),
                          Unwritten<Sum>{});
  }

  void launch(const Piece& piece) override {
    if (!summa_) return multiply(piece.stream, panels_[0], a_, b_, piece.slices);
    summa_->run([&](const Panel& panel, const void* a, const void* b, Range columns) {
      multiply(piece.stream, panel, static_cast<const T*>(a), static_cast<const T*>(b), columns);
    });
  }

  Verdict check() override {
    const bool truncates =
        describe_vendor_ ? blas_.has_matrix_units() : kernels::detail::truncates_sums(engine_);
    Verdict verdict = GemmCheck<T>(setup.c, blocks_.rows, blocks_.columns, truncates)(c_);
    if constexpr (std::is_floating_point_v<T>)
      verdict.relative_error = relative_error(setup.c, blocks_.rows, blocks_.columns, c_);
    verdict.moduli = moduli_;
    return verdict;
  }

  double communication_seconds() const override { return summa_ ? summa_->exposed_seconds() : 0; }

  void describe(Row& row) const override {
    row.implementation = kernels::detail::name(engine_);
    if (last_run_.splits > 0) {
      row.tile = std::to_string(last_run_.tile_rows) + "x" + std::to_string(last_run_.tile_cols);
      row.k_splits = double(last_run_.splits);
    }
    if (setup.c.variant == "tuned" && !kernels::detail::gemm_has_every_tile<Space, T>())
      row.add_note("small-tile");
    if (row.moduli == 0) row.add_note("fell-back");
    if (describe_vendor_) describe_vendor_(row);
    if (summa_) row.mpi_buffers = setup.mpi_buffers();
  }

 private:
  // Hopper's tensor cores want an 8-bit A along k, so it lies as it does for the vendor's library.
  bool transposes_a() const {
    return Blas::wants_a_transposed(setup.c.type) &&
           (setup.c.calls_vendor() || (engine_ == GemmEngine::wgmma && !summa_));
  }

  void fill_block(T* data, int input, Index whole_rows, Range rows, Range columns) const {
    const Input<T> whole(setup.c.seed, input);
    const Index corner = rows.begin + columns.begin * whole_rows;
    const bool transposed = input == 0 && transposes_a();
    const auto values = transposed ? InputBlock<T>{whole, corner, whole_rows, 1, columns.size()}
                                   : InputBlock<T>{whole, corner, 1, whole_rows, rows.size()};
    kernels::detail::fill(instance<Space>(), kernels::Loop::textbook,
                          kernels::Vector<Space, T>(data, rows.size() * columns.size()), values);
  }

  void multiply(int stream, const Panel& panel, const T* a, const T* b, Range columns) {
    const Index m = blocks_.rows.size(), n = columns.size(), k = panel.depth.size();
    if (m == 0 || n == 0) return;
    b += columns.begin * k;
    Sum* const c = c_ + columns.begin * m;
    const Sum beta = panel.depth.begin == 0 ? 0 : 1;
    if (describe_vendor_) return blas_.gemm(stream, setup.c.type, {m, n, k}, a, b, beta, c);
    using Factor = kernels::detail::Strided<const T>;
    const Factor left = transposes_a() ? Factor{a, m, k, k, 1} : Factor{a, m, k, 1, m};
    const kernels::Vector<Space, char> workspace(static_cast<char*>(workspaces_.at(stream).get()),
                                                 workspace_bytes_);
    last_run_ = kernels::detail::run_gemm<Space, T>(
        instance<Space>(stream), engine_, {1, beta, left, {b, k, n, 1, k}, {c, m, n, 1, m}},
        workspace);
    if (engine_ == GemmEngine::emulated) moduli_ = joint_moduli(moduli_, last_run_.moduli);
  }

  GemmBlocks blocks_;
  std::vector<Panel> panels_;
  T *a_, *b_;
  Sum* c_;
  GemmEngine engine_;
  kernels::GemmRun last_run_;
  double moduli_ = absent;  // of the products since the reset
  std::array<std::shared_ptr<void>, stream_count> workspaces_;
  std::size_t workspace_bytes_ = 0;  // of each
  Blas& blas_;
  Blas::Describe describe_vendor_;
  std::optional<Summa> summa_;
};

}  // namespace

std::unique_ptr<Workload> make_gemm(const Setup& setup) {
  return detail::make_workload<Gemm, double, float, std::int32_t, kernels::f16, kernels::bf16,
                               kernels::tf32, kernels::f8, std::int8_t>(setup);
}

}  // namespace oxbench::benchmarks
