#include "measure/admission.hpp"

#include <fmt/format.h>

#include "backends/executor.hpp"
#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/registry.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

// What some ranks need of one kind of memory, each of them.
struct MemoryNeed {
  const char* where;
  int ranks;
  double each, available;

  // The rest is for page tables, the libraries' work space and the shell.
  double usable() const { return 0.95 * available; }
};

std::vector<MemoryNeed> memory_needs(const Case& c, const Machine& machine,
                                     const std::vector<int>& ranks) {
  int on_node = 0;
  int on_gpu = 0;
  for (const int rank : ranks) {
    on_node += int(machine.locations()[rank].node == machine.location().node);
    on_gpu += int(machine.locations()[rank].gpu_uuid == machine.location().gpu_uuid);
  }
  const Footprint each = footprint(c);
  std::vector<MemoryNeed> needs;
  if (c.on_device())
    needs.push_back({"GPU", on_gpu, each.backend_bytes, executor(c.backend).free_bytes()});
  needs.push_back({"host", on_node, each.host_bytes, host_memory().available_bytes});
  needs.push_back({"virtual (ulimit -v or -d)", 1, each.host_bytes, address_space_left()});
  return needs;
}

// The largest workspace that fits beside all else that the case needs.
double room_for_workspace(Case c, const Machine& machine) {
  // Not all that is left, since the free memory may have changed by the time that it is checked.
  constexpr double share = 0.8;
  c.workspace_limit = 0;
  std::vector<MemoryNeed> needs = memory_needs(c, machine, machine.ranks_for(c));
  if (c.on_device()) needs.resize(1);  // it takes none of the host's memory
  double spare = HUGE_VAL;
  for (const MemoryNeed& need : needs)
    spare = std::min(spare, need.usable() / need.ranks - need.each);
  return workspace_bytes(c) + share * spare;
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
  // A burn-in comes here before it knows whether the case is possible.
  if (!machine.resources().has(c.backend) || c.ranks > machine.resources().ranks) return c;
  if (workspace_bytes(c) > 0) c.workspace_limit = group.min(room_for_workspace(c, machine));
  if (c.kernel->kind != Kind::memory || c.size != "auto") return c;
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
  for (const MemoryNeed& need : memory_needs(c, machine, ranks)) {
    if (need.ranks * need.each <= need.usable()) continue;
    throw CannotRun(fmt::format("needs {} of {} memory, and {} is available",
                                bytes_text(need.ranks * need.each), need.where,
                                bytes_text(need.usable())));
  }
}

}  // namespace oxbench
