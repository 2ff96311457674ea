#include "measure/admission.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "machine/memory.hpp"
#include "model/errors.hpp"
#include "model/kernel.hpp"
#include "model/text.hpp"
#include "parallel/partition.hpp"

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
  const auto& built = resources.backends;
  if (std::find(built.begin(), built.end(), c.backend) == built.end()) {
    throw CannotRun(
        fmt::format("this build has no {0} backend: build the {0} preset", word(c.backend)));
  }
  if (c.ranks > resources.ranks) {
    throw CannotRun(fmt::format("needs {} ranks, and the job has {}", c.ranks, resources.ranks));
  }
  if (c.launch == Launch::graph && c.backend != Backend::cuda) {
    throw CannotRun(fmt::format("the {} backend has no graphs", word(c.backend)));
  }
  constexpr Index longest_i32_sum = INT32_MAX / (99 * 99);
  if (c.kernel->family == Family::gemm && c.type == Type::i32 && c.shape.k > longest_i32_sum) {
    throw CannotRun(fmt::format("an i32 sum can overflow when k is over {}", longest_i32_sum));
  }
  if (c.kernel->works_on_matrices() && c.variant == Variant::vendor &&
      std::max({c.shape.m, c.shape.n, c.shape.k}) > INT32_MAX) {
    throw CannotRun("BLAS takes no dimension of 2^31 or more");
  }
}

void require_memory(const Case& c, const Machine& machine, const std::vector<int>& ranks) {
  int on_node = 0;
  int on_gpu = 0;
  for (const int rank : ranks) {
    on_node += int(machine.seats()[rank].node == machine.seat().node);
    on_gpu += int(machine.seats()[rank].gpu_uuid == machine.seat().gpu_uuid);
  }
  const Footprint each = footprint(c);
  if (c.backend == Backend::cuda) require_fit("GPU", on_gpu * each.backend_bytes, gpu_free_bytes());
  require_fit("host", on_node * each.host_bytes, host_memory().available_bytes);
  require_fit("virtual (ulimit -v or -d)", each.host_bytes, address_space_left());
}

}  // namespace oxbench
