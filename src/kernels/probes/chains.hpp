// Chains of dependent multiply-adds. With its form and length, this one kernel is four probes:
// peak, intensity, ilp and concurrency.
#pragma once

#include <utility>

#include "../for_each.hpp"
#include "register.hpp"

namespace oxbench::kernels::detail {

// A work item runs `Chains` independent chains, each in a Register of `Lanes` elements.
template <int Chains, int Lanes = 1, int Interleaved = 1, int Threads = 1>
struct ChainForm {
  static constexpr int chains = Chains;
  static constexpr int lanes = Lanes;
  // This many neighbouring items interleave their Registers, so a GPU coalesces their accesses.
  static constexpr int interleaved = Interleaved;
  // The threads of each item, of which only one works.
  static constexpr int threads = Threads;
  static constexpr int tile = Chains * Lanes * Interleaved;
};

// Enough chains to cover a multiply-add's latency on every pipe, and few enough for the registers.
#ifdef __x86_64__
inline constexpr int host_chains = 12;
#else
inline constexpr int host_chains = 24;
#endif
inline constexpr int warp_threads = device::warp_threads;

template <class Space, class T>
using FullWidth = std::conditional_t<runs_on_host<Space>,
                                     ChainForm<host_chains, vector_register_bytes / sizeof(T)>,
                                     ChainForm<4, 16 / sizeof(T), warp_threads>>;

// A warp is a GPU's vector, so scalar code there is one thread of each warp.
template <class Space>
using OneLane = std::conditional_t<runs_on_host<Space>, ChainForm<host_chains>,
                                   ChainForm<8, 1, 1, warp_threads>>;

// Applies `steps` multiply-adds to each chain. The Registers come as arguments so that they stay
// in registers. On a GPU the loop's own instructions take the multiply-adds' slots, hence `Unroll`.
template <int Unroll, class T, class... Registers>
KOKKOS_FORCEINLINE_FUNCTION void advance(MultiplyAdd<T> step, Index steps, Registers&... chain) {
#ifdef OXBENCH_DEVICE_PASS
#pragma unroll Unroll
#endif
  for (Index left = steps; left > 0; --left) (chain.apply(step), ...);
}

template <class Form, class T>
struct ChainItem {
  using Chain = Register<T, Form::lanes>;
  static constexpr int unrolled_multiply_adds = 256;

  const Chain* input;
  Chain* output;
  MultiplyAdd<T> step;
  Index steps;
  bool streaming;

  KOKKOS_FORCEINLINE_FUNCTION void operator()(Index thread) const {
    if (thread % Form::threads != 0) return;
    const Index item = thread / Form::threads;
    const Index turn = item % Form::interleaved;
    run((item - turn) * Form::chains + turn, std::make_integer_sequence<int, Form::chains>{});
  }

  template <int... Each>
  KOKKOS_FORCEINLINE_FUNCTION void run(Index first, std::integer_sequence<int, Each...>) const {
    constexpr Index apart = Form::interleaved;
    constexpr int round = Form::chains * Form::lanes;
    Chain chain[] = {input[first + Each * apart]...};
    advance<(unrolled_multiply_adds + round - 1) / round>(step, steps, chain[Each]...);
    (store(output[first + Each * apart], chain[Each]), ...);
  }

  KOKKOS_FORCEINLINE_FUNCTION void store(Chain& to, const Chain from) const {
    if constexpr (Form::lanes > 1) {
      if (streaming) return from.stream_to(to);
    }
    to = from;
  }
};

template <class Space>
void finish_streaming_on_each_thread(const Space& space) {
  const auto lock = lock_for_range(space);
  Kokkos::parallel_for("oxbench::probes::finish_streaming",
                       RangePolicy<Space>(space, 0, space.concurrency(), Kokkos::ChunkSize(1)),
                       [](Index /*thread*/) { finish_streaming(); });
}

// output = input after `steps` multiply-adds. Both are whole tiles, aligned as Kokkos allocates.
// `streaming` stores bypass a CPU's caches, so that the output is not read as well as written.
template <class Form, class Schedule, class Space, class T>
void run_chains(const Space& space, Vector<Space, const T> input, Vector<Space, T> output,
                MultiplyAdd<T> step, Index steps, bool streaming) {
  using Item = ChainItem<Form, T>;
  const Index items = Index(output.size()) / (Form::chains * Form::lanes);
  for_each_index<Kokkos::Schedule<Schedule>>(
      space, "oxbench::probes::chains", items * Form::threads,
      Item{reinterpret_cast<const typename Item::Chain*>(input.data()),
           reinterpret_cast<typename Item::Chain*>(output.data()), step, steps, streaming});
  if constexpr (runs_on_host<Space>) {
    if (streaming) finish_streaming_on_each_thread(space);
  }
}

}  // namespace oxbench::kernels::detail
