// The workload of a kernel whose output is a function of the same element of its inputs.
#pragma once

#include "../../kernels/transform.hpp"
#include "../elements.hpp"
#include "vector_workload.hpp"
#include "vectors.hpp"

namespace oxbench::benchmarks {

inline constexpr double alpha = 0.4;

template <class Expression>
struct Elementwise {
  template <class Space, class T>
  class On : public VectorWorkload<Space, T> {
    using Base = VectorWorkload<Space, T>;
    using Base::blas_, Base::cut, Base::inputs_, Base::loop_;

   public:
    using Base::setup;

    On(const Setup& given, const Formula& formula)
        : Base(given),
          formula_(formula),
          output_(view<typename Base::Vector>(given, given.arrays->back().name)) {
      if (Base::calls_vendor_ && formula.vendor == Vendor::axpy) {
        Base::describe_vendor_ = blas_.prepare(Blas::Routine::vector, setup.c.type);
      }
      // An update in place has already read the cache line, so streaming stores would save nothing.
      if (kernels::detail::has_streaming_stores && kernels::detail::runs_on_host<Space> &&
          setup.c.variant == "tuned" && setup.exceeds_cache && !formula.in_place()) {
        loop_ = kernels::Loop::streaming;
      }
    }

    void reset() override {
      Base::fill_inputs();
      if (!formula_.in_place())
        kernels::detail::fill(instance<Space>(), loop_, output_, Unwritten<T>{});
    }

    void launch(const Piece& piece) override {
      if (Base::calls_vendor_) return launch_vendor(piece);
      const auto apply = [&](const auto&... inputs) {
        kernels::transform(instance<Space>(piece.stream), loop_, Expression{}, T(alpha),
                           cut(output_, piece), cut(inputs, piece)...);
      };
      if constexpr (std::is_invocable_v<Expression, T, T>) {
        apply(inputs_[0]);
      } else {
        apply(inputs_[0], inputs_[1]);
      }
    }

    Verdict check() override {
      const Input<T> first(setup.c.seed, 0);
      const Input<T> second(setup.c.seed, 1);
      // Inputs are at most 1 in size, and the kernel and the reference each round once a flop.
      const double tolerance = 2 * epsilon<T> * formula_.flops;
      const auto expected = [&](Index i) {
        return formula_.reference(T(alpha), first(i), second(i));
      };
      return check_elements(setup.c, output_.data(), setup.share(), expected, tolerance);
    }

    void describe(Row& row) const override {
      Base::describe(row);
      if (!Base::calls_vendor_ || formula_.vendor != Vendor::copy) return;
      row.implementation =
          blas_.copy_name(inputs_[0].data(), output_.data(), output_.size() * sizeof(T));
    }

   private:
    void launch_vendor(const Piece& piece) {
      const T* const x = inputs_[0].data();
      if (formula_.vendor == Vendor::copy) {
        const Index first = piece.slices.begin;
        return blas_.copy(piece.stream, x + first, output_.data() + first,
                          piece.slices.size() * sizeof(T));
      }
      Base::in_vendor_parts(piece, [&](Index first, int count) {
        blas_.axpy(piece.stream, setup.c.type, count, alpha, x + first, output_.data() + first);
      });
    }

    Formula formula_;
    typename Base::Vector output_;
  };
};

}  // namespace oxbench::benchmarks
