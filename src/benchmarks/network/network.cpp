// The network, from host or GPU memory. The size is in bytes.
#include "benchmarks/benchmarks.hpp"
#include "model/errors.hpp"

namespace oxbench::benchmarks {
namespace {

const char* not_plain(const Case& c) {
  const bool plain =
      c.data == Data::resident && c.launch == Launch::fenced && c.scaling == Scaling::strong;
  return plain ? nullptr : "a network kernel is resident, fenced and strong";
}

Kernel network_kernel(const char* name, const char* operation) {
  Kernel k = built_in(name, operation, Kind::network);
  k.ranks = Ranks::communicating;
  k.fence = Fence::none;
  k.wants_unlocked_mpi = true;
  k.auto_size = [](const Case&, double) { return Index{1} << 22; };
  k.flops = [](const Case&) { return 0.0; };
  k.objection = not_plain;
  k.require = [](const Case& c) {
    if (c.ranks < 2) throw CannotRun("needs two ranks or more");
    if (c.shape.n > Index{largest_message}) throw CannotRun("a message can have up to 2^30 bytes");
  };
  // The copies for staging and for the check.
  k.own_memory = [](const Case& c) { return Footprint{0, 3 * double(c.shape.n)}; };
  return k;
}

Kernel round_trips(const char* name, const char* operation, Ranks ranks, MakeWorkload& make) {
  Kernel k = network_kernel(name, operation);
  k.ranks = ranks;
  k.bytes = [](const Case& c) { return 2 * double(c.shape.n); };
  k.arrays = [](const Case& c, int /*rank*/) -> std::vector<Array> {
    return {Array{"received", Access::write, {c.shape.n}}.of_bytes(1),
            Array{"sent", Access::scratch, {c.shape.n}}.of_bytes(1)};
  };
  k.objection = [](const Case& c) {
    return c.is_burn_in() ? "of the network kernels, only allreduce has a burn-in" : not_plain(c);
  };
  k.workloads = {{Type::f64}, make};
  return k;
}

Kernel allreduce() {
  const auto count = [](const Case& c) { return (c.shape.n + 7) / 8; };
  Kernel k = network_kernel("allreduce", "a sum over all ranks");
  k.bytes = [=](const Case& c) { return 8 * double(count(c)); };
  k.arrays = [=](const Case& c, int /*rank*/) -> std::vector<Array> {
    return {{"terms", Access::read, {count(c)}}, {"sums", Access::write, {count(c)}}};
  };
  k.workloads = {{Type::f64}, make_allreduce};
  return k;
}

}  // namespace

std::vector<Kernel> network() {
  return {round_trips("pingpong", "a round trip between two ranks", Ranks::pair, make_pingpong),
          allreduce(),
          round_trips("links", "pingpong on every link", Ranks::communicating, make_links)};
}

}  // namespace oxbench::benchmarks
