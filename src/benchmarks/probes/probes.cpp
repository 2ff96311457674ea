// The probes. docs/probes.md says what each one shows. Their `auto` sizes make a call last
// milliseconds on a server, so that its launch does not count.
#include "benchmarks/probes/probes.hpp"

#include "benchmarks/benchmarks.hpp"
#include "model/errors.hpp"

namespace oxbench::benchmarks {
namespace {

constexpr Index two_to(int power) { return Index{1} << power; }

std::vector<Array> mapping_arrays(Index count) {
  return {Array{"input", Access::read, {count}}.with_padding(largest_tile),
          Array{"output", Access::write, {count}}.with_padding(largest_tile)};
}

struct Sweep {
  const char *meaning, *by_default;
  Index least = 1, most = two_to(40);
};

Kernel probe(const char* name, const char* operation, const Sweep& sweep) {
  Kernel k = built_in(name, operation, Kind::probe);
  k.parameter = sweep.meaning;
  k.default_parameters = sweep.by_default;
  k.objection = [](const Case& c) {
    return c.launch == Launch::fenced && c.data == Data::resident
               ? nullptr
               : "a probe is resident and fenced";
  };
  k.require = [=](const Case& c) {
    if (c.parameter >= sweep.least && c.parameter <= sweep.most) return;
    throw CannotRun(c.kernel->name + "'s parameter (" + sweep.meaning + ") must be " +
                    std::to_string(sweep.least) + " to " + std::to_string(sweep.most));
  };
  return k;
}

Kernel chains(const char* name, const char* operation, const Sweep& sweep,
              Index (*auto_size)(const Case&, double)) {
  Kernel k = probe(name, operation, sweep);
  k.auto_size = auto_size;
  k.flops = [](const Case& c) { return 2 * double(c.shape.n) * double(c.parameter); };
  k.bytes = [](const Case& c) {
    return 2 * double(chain_work(c).elements) * element_bytes(c.type);
  };
  k.arrays = [](const Case& c, int /*rank*/) { return mapping_arrays(chain_work(c).elements); };
  k.guessed_seconds = [flops = k.flops](const Case& c) {
    const double lanes = c.on_device() ? 4000 : (c.variant == "scalar" ? 4 : 40) * c.threads;
    return flops(c) / 5e8 / std::min(lanes, double(chain_work(c).elements));
  };
  k.workloads = {{Type::f64, Type::f32}, make_chains};
  return k;
}

Index peak_size(const Case& c, double /*cache_bytes*/) {
  const bool scalar = c.variant == "scalar";
  if (c.on_device()) return two_to(scalar ? 20 : 25);
  return 3 * two_to(scalar ? 12 : 15) * c.threads;  // whole tiles, the same number on each thread
}

Index intensity_size(const Case& c, double cache_bytes) {
  return Index(std::max(4 * cache_bytes, c.on_device() ? 0x1p29 : 0x1p26)) / element_bytes(c.type);
}

Index ilp_size(const Case& c, double /*cache_bytes*/) { return two_to(c.on_device() ? 19 : 21); }

Index concurrency_size(const Case& c, double /*cache_bytes*/) {
  // A core would overlap the end of a shorter chain with the start of the next.
  constexpr Index shortest = 2048;
  const Index at_once = c.on_device() ? two_to(16) : c.threads;
  const Index turns = 1 + (std::max(c.parameter, Index{1}) - 1) / at_once;
  return std::max(two_to(c.on_device() ? 19 : 21) / turns, shortest);
}

Kernel peak() {
  Kernel k = chains("peak", "multiply-adds in registers", {"multiply-adds per element", "2048"},
                    peak_size);
  k.variants = {"tuned", "scalar"};
  k.workloads = {{Type::f64, Type::f32, Type::i32}, make_peak};
  return k;
}

Kernel cpu_clock() {
  Kernel k =
      probe("clock", "one addition in each cycle", {"pieces per thread", "128", 1, two_to(20)});
  k.auto_size = [](const Case&, double) { return two_to(24); };
  k.objection = [as_any_probe = k.objection](const Case& c) {
    return c.on_device() ? "clock measures only a CPU" : as_any_probe(c);
  };
  k.flops = [](const Case&) { return 0.0; };
  k.bytes = [](const Case& c) {
    return 2 * double(c.parameter) * c.threads * element_bytes(c.type);
  };
  k.guessed_seconds = [](const Case& c) { return double(c.shape.n) * 1e-9; };
  k.arrays = [](const Case& c, int /*rank*/) { return mapping_arrays(c.parameter * c.threads); };
  k.workloads = {{Type::f64}, make_clock};
  return k;
}

Kernel branch() {
  Kernel k = probe("branch", "equal work on each path", {"paths", "1:32", 1, branch_paths});
  k.variants = {"sorted", "shuffled"};
  // This is also far more branches than a predictor can memorise.
  k.auto_size = [](const Case& c, double) {
    return c.on_device() ? two_to(24) : two_to(17) * c.threads;
  };
  k.flops = [](const Case& c) { return double(c.shape.n) * branch_flops_per_item; };
  k.bytes = [](const Case& c) { return double(c.shape.n) * (2 * element_bytes(c.type) + 1); };
  k.arrays = [](const Case& c, int /*rank*/) {
    std::vector<Array> all = mapping_arrays(c.shape.n);
    all.push_back(Array{"paths", Access::read, {c.shape.n}}.of_bytes(1));
    return all;
  };
  k.workloads = {{Type::f64, Type::f32}, make_branch};
  return k;
}

Kernel latency() {
  constexpr int link_bytes = sizeof(void*);
  Kernel k = probe("latency", "a pointer chase", {"footprint in bytes", "2^12:2^30", 256});
  // A GPU empties its L1 at each launch, so a call must go round a footprint that fits many times.
  k.auto_size = [](const Case& c, double) {
    if (c.on_device()) return two_to(c.parameter <= two_to(18) ? 19 : 15);
    return two_to(c.parameter <= two_to(20) ? 21 : 17);
  };
  k.objection = [as_any_probe = k.objection](const Case& c) {
    return c.is_burn_in() ? "no two calls of latency have the same result" : as_any_probe(c);
  };
  k.flops = [](const Case&) { return 0.0; };
  k.bytes = [](const Case& c) { return double(c.shape.n) * link_bytes; };
  k.guessed_seconds = [](const Case& c) { return double(c.shape.n) * 1e-7; };
  k.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    return {Array{"links", Access::read, {c.parameter / link_bytes}}.of_bytes(link_bytes),
            {"sum", Access::write, {1}},
            Array{"cursor", Access::scratch, {1}}.of_bytes(link_bytes)};
  };
  k.workloads = {{Type::f64}, make_latency};
  return k;
}

}  // namespace

std::vector<Kernel> probes() {
  return {peak(),
          chains("intensity", "multiply-adds on a stream", {"multiply-adds per element", "1:512"},
                 intensity_size),
          chains("ilp", "chains in one thread", {"independent chains", "1,2,4,8,12"}, ilp_size),
          chains("concurrency", "one chain per work item", {"work items at once", "1:2^18"},
                 concurrency_size),
          branch(),
          latency(),
          cpu_clock()};
}

}  // namespace oxbench::benchmarks
