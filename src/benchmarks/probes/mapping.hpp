// What the arithmetic probes share: each output element is a function of one input element.
#pragma once

#include <cmath>
#include <limits>

#include "../../harness/harness.hpp"
#include "../../kernels/fill.hpp"
#include "../../measure/inputs.hpp"
#include "probes.hpp"

namespace oxbench::benchmarks {

// `expected` gives an output from its index and its input, which is made anew.
template <class Space, class T, class Expected>
Verdict judge_elements(kernels::Vector<Space, const T> output, Input<T> input, Expected expected,
                       double tolerance) {
  using Sum = std::conditional_t<std::is_integral_v<T>, std::uint64_t, double>;
  constexpr double infinity = std::numeric_limits<double>::infinity();
  double residual = 0;
  Sum sum = 0;
  Kokkos::parallel_reduce(
      "oxbench::probes::judge",
      kernels::detail::RangePolicy<Space>(instance<Space>(), 0, output.size()),
      KOKKOS_LAMBDA(Index i, double& worst, Sum& weighted) {
        const double off = fabs(double(output(i)) - double(expected(i, input(i))));
        if (!(off <= worst)) worst = off < infinity ? off : infinity;
        weighted += Sum(output(i)) * checksum_weight(i);
      },
      Kokkos::Max<double>(residual), sum);
  if constexpr (std::is_integral_v<T>) sum %= integer_checksum_modulus;
  return {residual / tolerance, double(sum)};
}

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
  template <class Expected>
  Verdict judge(const Expected& expected, double tolerance) const {
    using Judge = std::conditional_t<kernels::detail::runs_on_host<Space>,
                                     Kokkos::DefaultHostExecutionSpace, Space>;
    return judge_elements<Judge>(kernels::Vector<Judge, const T>(output_.data(), count_), source_,
                                 expected, tolerance);
  }

  Input<T> source_;
  Index count_;
  kernels::Vector<Space, T> input_, output_;
};

}  // namespace oxbench::benchmarks
