// peak, intensity, ilp and concurrency: one kernel in different forms.
#pragma once

#include <string>

#include "../../kernels/probes/chains.hpp"
#include "mapping.hpp"
#include "recurrence.hpp"
#include "wider.hpp"

namespace oxbench::benchmarks {

template <class Space, class T>
struct ChainKernel {
  // For `peak`, which must be the sum of the cores' rates even if some are slower or shared.
  using Balanced =
      std::conditional_t<kernels::detail::runs_on_host<Space>, Kokkos::Dynamic, Kokkos::Static>;

  decltype(&kernels::detail::run_chains<kernels::detail::ChainForm<1>, Kokkos::Static, Space, T>)
      run;
  int tile;
  std::string implementation;

  template <class Form, class Schedule = Kokkos::Static>
  static ChainKernel of(const std::string& text) {
    static_assert(Form::tile <= largest_tile);
    return {kernels::detail::run_chains<Form, Schedule, Space, T>, Form::tile, text};
  }

  template <class Schedule>
  static ChainKernel full_width() {
    using Form = kernels::detail::FullWidth<Space, T>;
    if (!kernels::detail::runs_on_host<Space>) {
      return of<Form, Schedule>(std::to_string(Form::chains * Form::lanes) + " chains a thread");
    }
    return of<Form, Schedule>(vectors_text<Form>());
  }

  template <class Form>
  static std::string vectors_text() {
    return std::to_string(Form::chains) + " chains of " +
           std::to_string(8 * Form::lanes * sizeof(T)) + "-bit vectors";
  }

#ifdef OXBENCH_HAS_WIDER_CHAINS
  // With the first of these instruction sets that the processor has and the build lacks.
  template <class Target, class... Narrower>
  static ChainKernel widest() {
    if constexpr (Target::vector_bytes > kernels::detail::vector_register_bytes) {
      using Wider = WiderChains<Target, T>;
      using Form = typename Wider::Form;
      if (Target::available())
        return {Wider::template run<Space>, Form::tile, vectors_text<Form>()};
    }
    if constexpr (sizeof...(Narrower) > 0) return widest<Narrower...>();
    return full_width<Balanced>();
  }
#endif

  static ChainKernel scalar() {
    using Form = kernels::detail::OneLane<Space>;
    return of<Form, Balanced>(
        std::to_string(Form::chains) + " scalar chains" +
        (kernels::detail::runs_on_host<Space> ? "" : " in one thread of each warp"));
  }

  template <int Chains, int... Others>
  static ChainKernel one_thread(Index chains) {
    if (chains == Chains)
      return of<kernels::detail::ChainForm<Chains>>("scalar chains in one thread");
    if constexpr (sizeof...(Others) > 0) return one_thread<Others...>(chains);
    throw CannotRun("ilp's parameter (independent chains) must be 1, 2, 4, 8, 12 or 16");
  }

  static ChainKernel one_chain_each(const Case& c) {
    const bool some_idle = c.parameter < c.threads;
    return of<kernels::detail::ChainForm<1>>(
        "one scalar chain an item" +
        (some_idle ? " on " + std::to_string(c.parameter) + " of the threads" : ""));
  }

  static ChainKernel for_case(const Case& c) {
    if constexpr (std::is_floating_point_v<T>) {
      if (c.kernel->name == "ilp") return one_thread<1, 2, 4, 8, 12, 16>(c.parameter);
      if (c.kernel->name == "concurrency") return one_chain_each(c);
      if (c.kernel->name == "intensity") return full_width<Kokkos::Static>();
    }
    if (c.variant == "scalar") return scalar();
#ifdef OXBENCH_HAS_WIDER_CHAINS
    if constexpr (kernels::detail::runs_on_host<Space>)
      return widest<kernels::detail::blocked::Avx512, kernels::detail::blocked::Avx2>();
#endif
    return full_width<Balanced>();
  }
};

template <class Space, class T>
class Chains : public Mapping<Space, T> {
 public:
  explicit Chains(const Setup& given) : Chains(given, ChainKernel<Space, T>::for_case(given.c)) {}

  void launch(const Piece& /*piece*/) override {
    kernel_.run(instance<Space>(), this->input_, this->output_, recurrence_.step, steps_,
                streaming_);
  }

  Verdict check() override {
    const auto all = recurrence_.all_steps;
    return this->judge([=](Index /*i*/, T x) { return all.a * x + all.b; }, recurrence_.tolerance);
  }

  void describe(Row& row) const override {
    row.implementation = kernel_.implementation + (streaming_ ? ", streaming stores" : "");
    if (row.kernel == "ilp") row.ns_per_step = 1e9 * row.time_median_s / double(steps_);
  }

 private:
  Chains(const Setup& given, const ChainKernel<Space, T>& kernel)
      : Mapping<Space, T>(given, kernel.tile),
        kernel_(kernel),
        steps_(chain_work(given.c).steps),
        recurrence_(make_recurrence<T>(given.c.seed, steps_)),
        streaming_(kernels::detail::has_streaming_stores && kernels::detail::runs_on_host<Space> &&
                   given.exceeds_cache && given.c.kernel->name == "intensity") {}

  ChainKernel<Space, T> kernel_;
  Index steps_;
  Recurrence<T> recurrence_;
  bool streaming_;
};

// Unsigned, as only then may an integer wrap. The instructions are the same.
template <class Space, class T>
using WrappingChains = Chains<Space, std::conditional_t<std::is_integral_v<T>, std::uint32_t, T>>;

}  // namespace oxbench::benchmarks
