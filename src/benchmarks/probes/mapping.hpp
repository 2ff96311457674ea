// What the arithmetic probes share: each output element is a function of one input element.
#pragma once

#include "../../harness/harness.hpp"
#include "../../kernels/fill.hpp"
#include "../elements.hpp"
#include "probes.hpp"

namespace oxbench::benchmarks {

template <class Space, class T>
class Mapping : public Workload {
 public:
  // The arrays are padded to whole tiles. The padding is computed, but neither counted nor judged.
  Mapping(const Setup& given, Index tile)
      : Workload(given),
        source_(setup.c.seed, 0),
        count_(setup.array("input").size()),
        input_(static_cast<T*>(setup.array("input").data()),
               kernels::detail::ceil_div(count_, tile) * tile),
        output_(static_cast<T*>(setup.array("output").data()), input_.size()) {}

  void reset() override {
    kernels::detail::fill(instance<Space>(), kernels::Loop::textbook, input_, source_);
    kernels::detail::fill(instance<Space>(), kernels::Loop::textbook, output_, Unwritten<T>{});
  }

 protected:
  // `expected` gives an output from its index and its input, which is made anew.
  template <class Expected>
  Verdict judge(const Expected& expected, double tolerance) const {
    const auto of_index = [&](Index i) { return expected(i, source_(i)); };
    return check_elements(setup.c, output_.data(), {0, count_}, of_index, tolerance);
  }

  Input<T> source_;
  Index count_;
  kernels::Vector<Space, T> input_, output_;
};

}  // namespace oxbench::benchmarks
