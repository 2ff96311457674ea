// A product with few tiles and a long k is split along k. Each split writes a result of its own.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>

#include "../device.hpp"
#include "plan.hpp"

namespace oxbench::kernels::detail::blocked {

struct PartialSums {
  static constexpr const char* label = "oxbench::gemm::partial_sums";
  static constexpr std::size_t bytes = workspace_bytes;
};

// Adds in a fixed order, so that a result does not change from call to call as atomics' would.
template <class Space, class T>
struct SumOfSplits {
  using Sum = Accumulator<T>;
  using Teams = Kokkos::TeamPolicy<Space>;
  static constexpr int team_size = 4;

  Product<T> product;
  Columns<const Sum> partials;  // a column for each split
  int splits;

  void launch(const Space& space) const {
    static const std::string label = "oxbench::gemm::sum_of_splits";
    const Index elements = product.m * product.n;
    if constexpr (!runs_on_host<Space>) {
      // One thread would wait too long for so many terms, and so few elements leave the GPU idle.
      constexpr Index many_splits = 32, few_elements = 4096;
      if (splits > many_splits && elements <= few_elements) {
        const auto teams = static_cast<int>(ceil_div(elements, team_size));
        return Kokkos::parallel_for(label, Teams(space, teams, team_size, device::vector_lanes),
                                    *this);
      }
    }
    Kokkos::parallel_for(label, RangePolicy<Space>(space, 0, elements), *this);
  }

  KOKKOS_FUNCTION void operator()(Index element) const { finish(element, add(element, 0, 1)); }

  KOKKOS_FUNCTION void operator()(const typename Teams::member_type& team) const {
    constexpr int lanes = device::vector_lanes;
    const Index element =
        lesser<Index>(team.league_rank() * team_size + team.team_rank(), product.m * product.n - 1);
    Sum sum = 0;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, lanes),
        [&](int lane, Sum& part) { part += add(element, lane, lanes); }, sum);
    if (element != team.league_rank() * team_size + team.team_rank()) return;
    Kokkos::single(Kokkos::PerThread(team), [&] { finish(element, sum); });
  }

  KOKKOS_FUNCTION Sum add(Index element, int first, int step) const {
    constexpr int batch = 8;  // of loads that are in flight together
    Sum sum = 0;
    for (; first < splits; first += batch * step) {
      Sum terms[batch];
      OXBENCH_UNROLL
      for (int i = 0; i < batch; ++i)
        terms[i] = first + i * step < splits ? partials(element, first + i * step) : 0;
      for (const Sum term : terms) sum += term;
    }
    return sum;
  }

  // The workspace is small, and 32-bit division is several times faster.
  KOKKOS_FUNCTION void finish(Index element, Sum sum) const {
    const auto index = static_cast<unsigned>(element);
    const auto rows = static_cast<unsigned>(product.m);
    product.update(index % rows, index / rows, sum);
  }
};

}  // namespace oxbench::kernels::detail::blocked
