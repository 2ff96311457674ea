// `peak` on vectors that are wider than the build's flags allow. GEMM and the vendor's BLAS choose
// theirs when they run, and would exceed the peak of narrower ones.
#pragma once

#include "../../kernels/probes/chains.hpp"

#if defined(__x86_64__) && !defined(OXBENCH_DEVICE_PASS)
#define OXBENCH_HAS_WIDER_CHAINS
#include "../../kernels/gemm/cpu/targets.hpp"

namespace oxbench::benchmarks {

template <class Target, class T>
struct WiderChains {
  using Form =
      kernels::detail::ChainForm<kernels::detail::host_chains, Target::vector_bytes / sizeof(T)>;
  using Chain = kernels::detail::Register<T, Form::lanes>;
  using Step = kernels::detail::MultiplyAdd<T>;

  // As kernels::detail::run_chains, without streaming stores.
  template <class Space>
  static void run(const Space& space, kernels::Vector<Space, const T> input,
                  kernels::Vector<Space, T> output, Step step, Index steps, bool /*streaming*/) {
    const auto* from = reinterpret_cast<const Chain*>(input.data());
    auto* to = reinterpret_cast<Chain*>(output.data());
    kernels::detail::for_each_index<Kokkos::Schedule<Kokkos::Dynamic>>(
        space, "oxbench::probes::chains", Index(output.size()) / Form::tile, [=](Index item) {
          Target::run([&] {
            run_item(from + item * Form::chains, to + item * Form::chains, step, steps,
                     std::make_integer_sequence<int, Form::chains>{});
          });
        });
  }

 private:
  template <int... Each>
  __attribute__((always_inline)) static void run_item(const Chain* from, Chain* to, Step step,
                                                      Index steps,
                                                      std::integer_sequence<int, Each...> /*all*/) {
    Chain chain[] = {from[Each]...};
    kernels::detail::advance<1>(step, steps, chain[Each]...);
    ((to[Each] = chain[Each]), ...);
  }
};

}  // namespace oxbench::benchmarks
#endif
