#include "measure/admission.hpp"

#include <fmt/format.h>

#include "backends/executor.hpp"
#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

void require_fit(const char* where, double needed, double available) {
  // The rest is for page tables, the libraries' work space and the shell.
  constexpr double usable = 0.95;
  if (needed <= usable * available) return;
  throw CannotRun(fmt::format("needs {} of {} memory, and {} is available", bytes_text(needed),
                              where, bytes_text(usable * available)));
}

}  // namespace

void require_possible(const Case& c, const Resources& resources) {
  const Executor& backend = executor(c.backend);
  if (c.ranks > resources.ranks) {
    throw CannotRun(fmt::format("needs {} ranks, and the job has {}", c.ranks, resources.ranks));
  }
  if (c.launch == Launch::graph && !backend.has_graphs()) {
    throw CannotRun(fmt::format("the {} backend has no graphs", word(c.backend)));
  }
  if (c.is_burn_in() && c.ranks < resources.ranks) {
    throw CannotRun("a burn-in runs on all ranks: give --scaling replicated, and no --ranks");
  }
  if (c.kernel->require) c.kernel->require(c);
}

bool is_possible(const Case& c, const Resources& resources, Row& row) {
  try {
    require_possible(c, resources);
    return true;
  } catch (const CannotRun& reason) {
    row.status = "skipped";
    row.message = reason.what();
    return false;
  }
}

Case fitted_to_free_memory(Case c, const Machine& machine, const Communicator& group) {
  if (c.kernel->kind != Kind::memory || c.size != "auto" || !machine.resources().has(c.backend))
    return c;
  const std::vector<std::size_t> systems = group.all_gather(operating_system_id());
  const auto sharers = std::count(systems.begin(), systems.end(), systems[group.rank()]);
  const bool own_memory = c.on_device() && !machine.gpu()->shares_host_memory;
  // In a burn-in, the other cases already hold some of the share that the test leaves free.
  const double share = own_memory && c.is_burn_in() ? 0.94 : tested_share(own_memory);
  double bytes = HUGE_VAL;
  if (c.on_device()) bytes = share * executor(c.backend).free_bytes() / machine.ranks_on_gpu();
  if (!own_memory) {
    // Keep a twentieth of the host's memory free, even if two tests share it, as the CPU's and an
    // integrated GPU's do.
    const double free = fillable_bytes(int(sharers));
    const double spare =
        (host_memory().available_bytes - host_memory().total_bytes / 20) / double(sharers);
    bytes = std::min({bytes, share * free, share * address_space_left(), spare});
  }
  constexpr Index step = Index{1} << 20U;
  c.shape.n = std::max(std::min(c.shape.n, Index(group.min(bytes))) / step * step, step);
  return c;
}

void require_memory(const Case& c, const Machine& machine, const std::vector<int>& ranks) {
  int on_node = 0;
  int on_gpu = 0;
  for (const int rank : ranks) {
    on_node += int(machine.locations()[rank].node == machine.location().node);
    on_gpu += int(machine.locations()[rank].gpu_uuid == machine.location().gpu_uuid);
  }
  const Footprint each = footprint(c);
  if (c.on_device())
    require_fit("GPU", on_gpu * each.backend_bytes, executor(c.backend).free_bytes());
  require_fit("host", on_node * each.host_bytes, host_memory().available_bytes);
  require_fit("virtual (ulimit -v or -d)", each.host_bytes, address_space_left());
}

}  // namespace oxbench
