// peak, intensity, ilp and concurrency: one kernel in different forms.
#pragma once

#include <string>

#include "kernels/probes/chains.hpp"
#include "model/probes.hpp"
#include "workloads/probes/mapping.hpp"
#include "workloads/probes/recurrence.hpp"

namespace oxbench {

template <class Space, class T>
struct ChainKernel {
  // For `peak`, which must be the sum of the cores' rates even if some are slower or shared.
  using Balanced =
      std::conditional_t<kernels::runs_on_host<Space>, Kokkos::Dynamic, Kokkos::Static>;

  decltype(&kernels::run_chains<kernels::ChainForm<1>, Kokkos::Static, Space, T>) run;
  int tile;
  std::string implementation;

  template <class Form, class Schedule = Kokkos::Static>
  static ChainKernel of(const std::string& text) {
    return {kernels::run_chains<Form, Schedule, Space, T>, Form::tile, text};
  }

  template <class Schedule>
  static ChainKernel full_width() {
    using Form = kernels::FullWidth<Space, T>;
    if (!kernels::runs_on_host<Space>) {
      return of<Form, Schedule>(std::to_string(Form::chains * Form::lanes) + " chains a thread");
    }
    return of<Form, Schedule>(std::to_string(Form::chains) + " chains of " +
                              std::to_string(8 * Form::lanes * sizeof(T)) + "-bit vectors");
  }

  static ChainKernel scalar() {
    using Form = kernels::OneLane<Space>;
    return of<Form, Balanced>(std::to_string(Form::chains) + " scalar chains" +
                              (kernels::runs_on_host<Space> ? "" : " in one thread of each warp"));
  }

  template <int Chains, int... Others>
  static ChainKernel one_thread(Index chains) {
    if (chains == Chains) return of<kernels::ChainForm<Chains>>("scalar chains in one thread");
    if constexpr (sizeof...(Others) > 0) return one_thread<Others...>(chains);
    throw CannotRun("ilp's parameter (independent chains) must be 1, 2, 4, 8, 12 or 16");
  }

  static ChainKernel one_chain_each(const Case& c) {
    const bool some_idle = c.parameter < c.threads;
    return of<kernels::ChainForm<1>>(
        "one scalar chain an item" +
        (some_idle ? " on " + std::to_string(c.parameter) + " of the threads" : ""));
  }

  static ChainKernel for_case(const Case& c) {
    if constexpr (std::is_floating_point_v<T>) {
      if (c.kernel->name == "ilp") return one_thread<1, 2, 4, 8, 12, 16>(c.parameter);
      if (c.kernel->name == "concurrency") return one_chain_each(c);
      if (c.kernel->name == "intensity") return full_width<Kokkos::Static>();
    }
    return c.variant == Variant::scalar ? scalar() : full_width<Balanced>();
  }
};

template <class T>
struct AfterAllSteps {
  kernels::MultiplyAdd<Reference<T>> all;
  KOKKOS_FUNCTION Reference<T> operator()(Index /*index*/, T x) const { return all.a * x + all.b; }
};

template <class Space, class T>
class Chains : public Mapping<Space, T> {
 public:
  explicit Chains(const Setup& setup) : Chains(setup, ChainKernel<Space, T>::for_case(setup.c)) {}

  void launch(const Piece& /*piece*/) override {
    kernel_.run(instance<Space>(), this->input_, this->output_, recurrence_.step, steps_,
                streaming_);
  }

  Verdict check() override {
    return this->judge(AfterAllSteps<T>{recurrence_.all_steps}, recurrence_.tolerance);
  }

  void describe(Row& row) const override {
    row.implementation = kernel_.implementation + (streaming_ ? ", streaming stores" : "");
    if (row.kernel == "ilp") row.ns_per_step = 1e9 * row.time_median_s / double(steps_);
  }

 private:
  Chains(const Setup& setup, const ChainKernel<Space, T>& kernel)
      : Mapping<Space, T>(setup.c, chain_work(setup.c).elements, kernel.tile),
        kernel_(kernel),
        steps_(chain_work(setup.c).steps),
        recurrence_(make_recurrence<T>(setup.c.seed, steps_)),
        streaming_(kernels::has_streaming_stores && kernels::runs_on_host<Space> &&
                   setup.exceeds_cache && setup.c.kernel->name == "intensity") {}

  ChainKernel<Space, T> kernel_;
  Index steps_;
  Recurrence<T> recurrence_;
  bool streaming_;
};

}  // namespace oxbench
