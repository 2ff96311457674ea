// What all vector kernels have: this rank's elements of one or two inputs.
#pragma once

#include "../../backends/executor.hpp"
#include "../../harness/harness.hpp"
#include "../../kernels/fill.hpp"
#include "../../measure/checking.hpp"

namespace oxbench::benchmarks {

template <class Space, class T>
class VectorWorkload : public Workload {
 public:
  void describe(Row& row) const override {
    row.implementation = loop_ == kernels::Loop::textbook ? "textbook loop" : "packed loop";
    if (loop_ == kernels::Loop::streaming) row.implementation += ", streaming stores";
    if (describe_vendor_) describe_vendor_(row);
  }

 protected:
  using Vector = kernels::Vector<Space, T>;

  explicit VectorWorkload(const Setup& given)
      : Workload(given),
        loop_(setup.c.variant == "naive" ? kernels::Loop::textbook : kernels::Loop::packed),
        blas_(executor(setup.c.backend).blas()),
        calls_vendor_(setup.c.calls_vendor()) {
    for (const Buffer& array : *setup.arrays) {
      if (array.is_input()) inputs_.push_back(view<Vector>(setup, array.name));
    }
  }

  // With the kernel's own loop, so that each thread is the first to touch its part.
  void fill_inputs() {
    for (std::size_t i = 0; i < inputs_.size(); ++i) {
      kernels::detail::fill(instance<Space>(), loop_, inputs_[i], Input<T>(setup.c.seed, int(i)),
                            setup.share().begin);
    }
  }

  static Vector cut(const Vector& vector, const Piece& piece) {
    return Vector(vector.data() + piece.slices.begin, piece.slices.size());
  }

  // Calls action(first, count) for parts of a piece that are short enough for BLAS.
  template <class Action>
  static void in_vendor_parts(const Piece& piece, const Action& action) {
    for (Index first = piece.slices.begin; first < piece.slices.end;
         first += Blas::longest_vector) {
      action(first, int(std::min(piece.slices.end - first, Blas::longest_vector)));
    }
  }

  kernels::Loop loop_;
  std::vector<Vector> inputs_;
  Blas& blas_;
  bool calls_vendor_;
  Blas::Describe describe_vendor_;
};

}  // namespace oxbench::benchmarks
