#include "workloads/probes/probes.hpp"

#include <string>

#include "workloads/probes/branch.hpp"
#include "workloads/probes/chains.hpp"
#include "workloads/probes/latency.hpp"

namespace oxbench {
namespace {

void require_parameter(const Case& c, Index least, Index most) {
  if (c.parameter >= least && c.parameter <= most) return;
  throw CannotRun(std::string(c.kernel->name) + "'s parameter (" +
                  std::string(c.kernel->probe.parameter) + ") must be " + std::to_string(least) +
                  " to " + std::to_string(most));
}

}  // namespace

std::unique_ptr<Workload> make_probe(const Setup& setup) {
  constexpr Index plenty = Index{1} << 40;
  const Case& c = setup.c;
  if (c.kernel->name == "branch") {
    require_parameter(c, 1, Paths::count);
    return make_real<Branch>(setup);
  }
  const bool latency = c.kernel->name == "latency";
  require_parameter(c, latency ? 256 : 1, plenty);
  if (!latency && c.type != Type::i32) return make_real<Chains>(setup);
  return with_space(c.backend, [&](auto space) -> std::unique_ptr<Workload> {
    using Space = typename decltype(space)::type;
    if (latency) return std::make_unique<Latency<Space>>(setup);
    // Unsigned, as only then may it wrap. The instructions are the same.
    return std::make_unique<Chains<Space, std::uint32_t>>(setup);
  });
}

}  // namespace oxbench
