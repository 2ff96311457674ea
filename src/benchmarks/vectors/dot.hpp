// The workload of dot: each rank's sum, and then the sum over the ranks.
#pragma once

#include <mutex>
#include <numeric>

#include "../../kernels/dot.hpp"
#include "vector_workload.hpp"

namespace oxbench::benchmarks {

template <class Space, class T>
class Dot : public VectorWorkload<Space, T> {
  using Base = VectorWorkload<Space, T>;
  using Base::blas_, Base::cut, Base::inputs_;

 public:
  using Base::setup;

  explicit Dot(const Setup& given)
      : Base(given), sums_(static_cast<T*>(given.array("sums").data())) {
    if (Base::calls_vendor_)
      Base::describe_vendor_ = blas_.prepare(Blas::Routine::vector, setup.c.type);
  }

  void reset() override {
    Base::fill_inputs();
    std::fill_n(sums_, most_pieces, Unwritten<T>{}(0));
    total_ = absent;
  }

  void launch(const Piece& piece) override {
    const Space& space = instance<Space>(piece.stream);
    T* const sum = sums_ + piece.index;
    pieces_ = piece.index + 1;
    if (Base::calls_vendor_) {
      launch_vendor(piece, sum);
    } else {
      using Result = Kokkos::View<T, PinnedSpace<Space>, Kokkos::MemoryTraits<Kokkos::Unmanaged>>;
      kernels::dot(space, Base::loop_, Result(sum), cut(inputs_[0], piece), cut(inputs_[1], piece));
    }
    if (setup.ranks.size() == 1) return;
    space.fence();
    Base::communicate([&] { total_ = setup.ranks.sum(*sum); });
  }

  Verdict check() override {
    const Communicator& ranks = setup.ranks;
    const double mine = std::accumulate(sums_, sums_ + pieces_, 0.0);
    const double total = ranks.size() == 1 ? mine : total_;
    const double expected = expected_sum();
    const auto tolerance = [](Index n) {
      return rounding_margin * epsilon<T> * std::sqrt(double(n)) * typical_sum(n);
    };
    // One wrong sum spoils every rank's total: blame the rank that made it.
    const double own_error = error_of(mine - expected, tolerance(setup.share().size()));
    const double total_error = error_of(total - ranks.sum(expected), tolerance(setup.c.shape.n));
    const bool all_right = ranks.max(own_error) <= 1;
    return {all_right ? std::max(own_error, total_error) : own_error,
            ranks.rank() == 0 ? total : 0};
  }

  void describe(Row& row) const override {
    Base::describe(row);
    if (setup.ranks.size() > 1) row.mpi_buffers = "host";
  }

 private:
  // Waits only if the vectors go in several parts.
  void launch_vendor(const Piece& piece, T* sum) {
    if (piece.slices.size() == 0) *sum = 0;
    Base::in_vendor_parts(piece, [&](Index first, int count) {
      const auto call = [&] {
        blas_.dot(piece.stream, setup.c.type, count, inputs_[0].data() + first,
                  inputs_[1].data() + first, sum);
      };
      if (first == piece.slices.begin) return call();
      instance<Space>(piece.stream).fence();
      const T so_far = *sum;
      call();
      instance<Space>(piece.stream).fence();
      *sum += so_far;
    });
  }

  double expected_sum() const {
    const Input<T> a(setup.c.seed, 0);
    const Input<T> b(setup.c.seed, 1);
    const Range share = setup.share();
    double expected = 0;
    std::mutex mutex;
    in_parts(share.size(), [&](Range part) {
      double sum = 0;
      for (Index i = share.begin + part.begin; i < share.begin + part.end; ++i)
        sum += double(a(i)) * double(b(i));
      const std::lock_guard lock(mutex);
      expected += sum;
    });
    return expected;
  }

  T* sums_;
  int pieces_ = 1;
  double total_ = absent;
};

}  // namespace oxbench::benchmarks
