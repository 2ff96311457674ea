// clock: dependent integer additions, of which a CPU core does exactly one in a cycle. So it finds
// the clock also where the system hides it, or states one that the cores do not run at.
#pragma once

#include <cstdint>

#include "../../kernels/for_each.hpp"
#include "mapping.hpp"

namespace oxbench::benchmarks {

// The empty assembly keeps the compiler from merging additions. `one` stays in a register, because
// recent Intel cores add a constant in no time.
inline std::uint64_t count_by_adding(Index additions) {
  constexpr int unrolled = 16;  // so that the loop's own instructions leave the adders free
  std::uint64_t count = 0;
  std::uint64_t one = 1;
#ifndef OXBENCH_DEVICE_PASS
  asm volatile("" : "+r"(one));
#endif
  const auto add = [&] {
    count += one;
#ifndef OXBENCH_DEVICE_PASS
    asm volatile("" : "+r"(count));
#endif
  };
  for (; additions >= unrolled; additions -= unrolled) {
    for (int each = 0; each < unrolled; ++each) add();
  }
  for (; additions > 0; --additions) add();
  return count;
}

template <class Space, class T>
class Clock : public Mapping<Space, T> {
 public:
  explicit Clock(const Setup& given)
      : Mapping<Space, T>(given, 1),
        additions_(kernels::detail::ceil_div(given.c.shape.n, given.c.parameter)) {}

  // Pieces go to whichever thread is free, so the result is the mean of unequal cores.
  void launch(const Piece& /*piece*/) override {
    if constexpr (kernels::detail::runs_on_host<Space>) {
      kernels::detail::for_each_index<Kokkos::Schedule<Kokkos::Dynamic>>(
          instance<Space>(), "oxbench::probes::clock", this->count_,
          [this](Index i) { this->output_(i) = this->input_(i) + T(count_by_adding(additions_)); });
    }
  }

  Verdict check() override {
    return this->judge([this](Index /*i*/, T x) { return x + T(additions_); }, 0.25);
  }

  void describe(Row& row) const override {
    const double each_thread = double(this->setup.c.parameter) * double(additions_);
    row.implementation = "dependent integer additions";
    row.ns_per_step = 1e9 * row.time_median_s / each_thread;
  }

 private:
  Index additions_;  // of each piece
};

}  // namespace oxbench::benchmarks
