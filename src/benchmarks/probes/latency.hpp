#pragma once

#include <cmath>
#include <cstdint>
#include <string>

#include "../../harness/harness.hpp"
#include "../../kernels/probes/chase.hpp"
#include "../../measure/inputs.hpp"

namespace oxbench::benchmarks {

// One cycle through all of a footprint's cache lines, in an order that no prefetcher can guess.
// The order is a function, not a table, so it is known without following any link.
class Tour {
 public:
  Tour(std::uint64_t seed, Index lines) : key_(mix_bits(seed)), lines_(lines) {
    while ((Index{1} << bits_) < lines) ++bits_;
  }

  KOKKOS_FUNCTION Index lines() const { return lines_; }

  // Permutes the next power of two, again and again until the result is a line.
  KOKKOS_FUNCTION Index line_at(Index position) const {
    const std::uint64_t mask = (std::uint64_t{1} << bits_) - 1;
    auto x = std::uint64_t(position % lines_);
    do {
      for (int round = 0; round < 3; ++round) {
        x = (x * 0x9e3779b97f4a7c15U + key_) & mask;
        x ^= x >> (bits_ + 1) / 2;
      }
    } while (Index(x) >= lines_);
    return Index(x);
  }

 private:
  std::uint64_t key_;
  Index lines_;
  unsigned bits_ = 1;
};

template <class Space, class Sum>
class Latency : public Workload {
  using Link = kernels::detail::Link;
  using Links = kernels::Vector<Space, Link>;

  static constexpr Index line_bytes = kernels::detail::runs_on_host<Space> ? 64 : 128;
  static constexpr Index links_per_line = line_bytes / sizeof(Link);
  // A longer tour is not warmed up: that would take seconds, and few caches could hold it.
  static constexpr Index most_lines_to_warm = Index{1} << 20;

 public:
  explicit Latency(const Setup& given)
      : Workload(given),
        steps_(setup.c.shape.n),
        tour_(setup.c.seed, setup.c.parameter / line_bytes) {
    link_lines();
    if (tour_.lines() <= most_lines_to_warm) {
      rewind();
      chase(tour_.lines());
    }
  }

  void reset() override {
    rewind();
    Kokkos::deep_copy(sum_, absent);
  }

  // Each call goes on from where the last one stopped, or a large footprint's first lines would
  // stay in the cache.
  void launch(const Piece& /*piece*/) override { chase(steps_); }

  Verdict check() override {
    Index expected = 0;
    for (Index i = 0; i < steps_; ++i) expected += tour_.line_at(i) * links_per_line;
    double sum = absent;
    Kokkos::deep_copy(sum, Kokkos::subview(sum_, 0));
    return {std::abs(sum - double(expected)) / 0.5, sum};
  }

  void describe(Row& row) const override {
    row.implementation = "one thread on " + std::to_string(line_bytes) + "-byte lines";
    row.ns_per_step = 1e9 * row.time_median_s / double(steps_);
  }

  // Public, as nvcc demands of a function that holds a kernel.
  void link_lines() {
    const Tour tour = tour_;
    Link* const links = links_.data();
    // On the host one thread touches all the pages, so that they are near the one that chases.
    const Index workers = kernels::detail::runs_on_host<Space> ? 1 : tour.lines();
    Kokkos::parallel_for(
        "oxbench::probes::link", kernels::detail::RangePolicy<Space>(instance<Space>(), 0, workers),
        KOKKOS_LAMBDA(Index worker) {
          for (Index i = worker; i < tour.lines(); i += workers) {
            links[tour.line_at(i) * links_per_line].next =
                links + tour.line_at(i + 1) * links_per_line;
          }
        });
  }

 private:
  void rewind() {
    instance<Space>().fence();
    const Link start{links_.data() + tour_.line_at(0) * links_per_line};
    Kokkos::deep_copy(cursor_,
                      kernels::Vector<Kokkos::DefaultHostExecutionSpace, const Link>(&start, 1));
  }

  void chase(Index steps) {
    kernels::detail::chase(instance<Space>(), links_, cursor_, sum_, steps);
  }

  Index steps_;
  Tour tour_;
  Links links_ = view<Links>(setup, "links");
  Links cursor_ = view<Links>(setup, "cursor");
  kernels::Vector<Space, Sum> sum_ = view<kernels::Vector<Space, Sum>>(setup, "sum");
};

}  // namespace oxbench::benchmarks
