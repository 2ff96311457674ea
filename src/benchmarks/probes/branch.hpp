#pragma once

#include <cstdint>
#include <limits>

#include "../../kernels/probes/branch.hpp"
#include "mapping.hpp"

namespace oxbench::benchmarks {

using kernels::detail::Paths;

static_assert(branch_paths == Paths::count);
static_assert(branch_flops_per_item == Paths::chains * (2 + 2 * Paths::steps) - 1);

struct PathOfItem {
  Input<double> random;
  Index paths, items;
  bool shuffled;

  KOKKOS_FUNCTION std::uint8_t operator()(Index i) const {
    return std::uint8_t(shuffled ? Index(random.bits(i) % paths) : i * paths / items);
  }
};

template <class Space, class T>
class Branch : public Mapping<Space, T> {
  using Base = Mapping<Space, T>;

 public:
  explicit Branch(const Setup& given)
      : Base(given, 1),
        path_of_{
            {given.c.seed, 1}, given.c.parameter, given.c.shape.n, given.c.variant == "shuffled"},
        paths_(view<decltype(paths_)>(given, "paths")) {}

  void reset() override {
    kernels::detail::fill(instance<Space>(), kernels::Loop::textbook, paths_, path_of_);
    Base::reset();
  }

  void launch(const Piece& /*piece*/) override {
    kernels::detail::branch<Space, T>(instance<Space>(), paths_, this->input_, this->output_);
  }

  // A chain stays within ±4 and the sum within ±16: at most an epsilon for each flop, on average.
  Verdict check() override {
    // Each step multiplies the distance from the fixed point by a.
    const auto closed_form = [&](Index i, double x) {
      const auto step = Paths::step<double>(path_of_(i));
      const double fixed_point = step.b / (1 - step.a);
      const double mean_start = x + (Paths::chains + 1) / (2.0 * Paths::chains);
      const double slope = std::pow(step.a, double(Paths::steps));
      return Paths::chains * (fixed_point + slope * (mean_start - fixed_point));
    };
    return this->judge(closed_form,
                       branch_flops_per_item * double(std::numeric_limits<T>::epsilon()));
  }

  void describe(Row& row) const override {
    row.implementation = std::to_string(Paths::chains * Paths::steps) + " multiply-adds a path";
    row.ns_per_step = 1e9 * row.time_median_s / double(path_of_.items);
  }

 private:
  PathOfItem path_of_;
  kernels::Vector<Space, std::uint8_t> paths_;
};

}  // namespace oxbench::benchmarks
