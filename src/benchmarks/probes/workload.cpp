#include "benchmarks/benchmarks.hpp"
#include "benchmarks/probes/branch.hpp"
#include "benchmarks/probes/chains.hpp"
#include "benchmarks/probes/clock.hpp"
#include "benchmarks/probes/latency.hpp"

namespace oxbench::benchmarks {

std::unique_ptr<Workload> make_peak(const Setup& setup) {
  return detail::make_workload<WrappingChains, double, float, std::int32_t>(setup);
}

std::unique_ptr<Workload> make_chains(const Setup& setup) {
  return detail::make_workload<Chains, double, float>(setup);
}

std::unique_ptr<Workload> make_clock(const Setup& setup) {
  return detail::make_workload<Clock, double>(setup);
}

std::unique_ptr<Workload> make_branch(const Setup& setup) {
  return detail::make_workload<Branch, double, float>(setup);
}

std::unique_ptr<Workload> make_latency(const Setup& setup) {
  return detail::make_workload<Latency, double>(setup);
}

}  // namespace oxbench::benchmarks
