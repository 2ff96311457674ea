#include "model/probes.hpp"

#include <algorithm>

namespace oxbench {
namespace {

constexpr Index two_to(int power) { return Index{1} << power; }

bool on_gpu(const Case& c) { return c.backend == Backend::cuda; }

Cost chain_cost(const Case& c) {
  const ChainWork work = chain_work(c);
  const double bytes = double(work.elements) * element_bytes(c.type);
  return {2 * double(work.elements) * double(work.steps), bytes, bytes};
}

Cost branch_cost(const Case& c) {
  const auto items = double(c.shape.n);
  const int bytes = element_bytes(c.type);
  return {items * branch_flops_per_item, items * (bytes + 1), items * bytes};
}

Cost latency_cost(const Case& c) { return {0, double(c.shape.n) * sizeof(void*), 0}; }

double each_byte_once(const Case& c) {
  const Cost cost = c.kernel->cost(c);
  return cost.read_bytes + cost.written_bytes;
}

double footprint(const Case& c) { return double(c.parameter); }

// The sizes below make a call last milliseconds on a server, so that its launch does not count.

Index peak_size(const Case& c, double /*cache_bytes*/) {
  const bool scalar = c.variant == Variant::scalar;
  if (on_gpu(c)) return two_to(scalar ? 20 : 25);
  return 3 * two_to(scalar ? 12 : 15) * c.threads;  // whole tiles, the same number on each thread
}

Index intensity_size(const Case& c, double cache_bytes) {
  const double array_bytes = std::max(4 * cache_bytes, on_gpu(c) ? 0x1p29 : 0x1p26);
  return Index(array_bytes) / element_bytes(c.type);
}

Index ilp_size(const Case& c, double /*cache_bytes*/) { return two_to(on_gpu(c) ? 19 : 21); }

Index concurrency_size(const Case& c, double /*cache_bytes*/) {
  // A core would overlap the end of a shorter chain with the start of the next.
  constexpr Index shortest = 2048;
  const Index at_once = on_gpu(c) ? two_to(16) : c.threads;
  const Index turns = 1 + (std::max(c.parameter, Index{1}) - 1) / at_once;
  return std::max(two_to(on_gpu(c) ? 19 : 21) / turns, shortest);
}

// Also far more branches than a predictor can learn by heart.
Index branch_size(const Case& c, double /*cache_bytes*/) {
  return on_gpu(c) ? two_to(24) : two_to(17) * c.threads;
}

// A GPU empties its L1 at each launch, so a call must go round a footprint that fits many times.
Index latency_size(const Case& c, double /*cache_bytes*/) {
  if (on_gpu(c)) return two_to(c.parameter <= two_to(18) ? 19 : 15);
  return two_to(c.parameter <= two_to(20) ? 21 : 17);
}

}  // namespace

ChainWork chain_work(const Case& c) {
  const bool sweeps_steps = c.kernel->name == "peak" || c.kernel->name == "intensity";
  return sweeps_steps ? ChainWork{c.shape.n, c.parameter} : ChainWork{c.parameter, c.shape.n};
}

std::vector<Kernel> probe_kernels() {
  const std::vector real = {Type::f64, Type::f32};
  const std::vector tuned = {Variant::tuned};
  const auto line = [](auto name, auto operation, const std::vector<Type>& types,
                       const std::vector<Variant>& variants, auto cost, Probe probe) {
    return Kernel{name, operation, Family::probe, types, variants, cost, {}, probe};
  };
  return {
      line("peak", "multiply-adds in registers", {Type::f64, Type::f32, Type::i32},
           {Variant::tuned, Variant::scalar}, chain_cost,
           {"multiply-adds per element", "2048", peak_size, each_byte_once}),
      line("intensity", "multiply-adds on a stream", real, tuned, chain_cost,
           {"multiply-adds per element", "1:512", intensity_size, each_byte_once}),
      line("ilp", "chains in one thread", real, tuned, chain_cost,
           {"independent chains", "1,2,4,8,12", ilp_size, each_byte_once}),
      line("concurrency", "one chain per work item", real, tuned, chain_cost,
           {"work items at once", "1:2^18", concurrency_size, each_byte_once}),
      line("branch", "equal work on each path", real, {Variant::sorted, Variant::shuffled},
           branch_cost, {"paths", "1:32", branch_size, each_byte_once}),
      line("latency", "a pointer chase", {Type::f64}, tuned, latency_cost,
           {"footprint in bytes", "2^12:2^30", latency_size, footprint}),
  };
}

}  // namespace oxbench
