#include "measure/setup.hpp"

#include <fmt/format.h>

#include "backends/executor.hpp"
#include "model/registry.hpp"

namespace oxbench {
namespace {

// A rate counts the whole problem, so no part of an output may be left to nobody.
void require_outputs_covered(const Case& c, const std::vector<Array>& mine) {
  std::vector<double> covered(mine.size());
  for (int rank = 0; rank < c.ranks_per_copy(); ++rank) {
    const std::vector<Array> theirs = c.kernel->arrays(c, rank);
    for (std::size_t i = 0; i < mine.size(); ++i) covered[i] += theirs.at(i).elements();
  }
  for (std::size_t i = 0; i < mine.size(); ++i) {
    const double whole = Array{"", {}, mine[i].extents}.elements();
    if (!mine[i].is_output() || covered[i] >= whole) continue;
    throw std::logic_error(fmt::format("the ranks' blocks hold only {} of the {} elements of '{}'",
                                       covered[i], whole, mine[i].name));
  }
}

}  // namespace

Setup::Setup(const Case& of, Communicator sharing, bool beyond_cache)
    : c(of), ranks(std::move(sharing)), nodes(ranks.size()), exceeds_cache(beyond_cache) {
  const std::vector<Array> mine = arrays_of(c, ranks.rank());
  require_outputs_covered(c, mine);
  for (const Array& each : mine) {
    const std::size_t bytes = (std::size_t(each.elements()) + each.padding) * each.element_size();
    const Memory where = each.access == Access::reduce ? Memory::pinned : Memory::backend;
    const std::string label = "oxbench::" + c.kernel->name + "::" + each.name;
    arrays->push_back({each, executor(c.backend).allocate(label, bytes, where), {}});
  }
}

bool Setup::stages_messages() const {
  if (!c.on_device() || c.mpi_buffers == MpiBuffers::device) return false;
  return c.mpi_buffers == MpiBuffers::pinned || !executor(c.backend).mpi_takes_memory();
}

const char* Setup::mpi_buffers() const {
  if (!c.on_device()) return "host";
  return stages_messages() ? "pinned" : "device";
}

Buffer& Setup::array(const std::string& name) const {
  for (Buffer& each : *arrays) {
    if (each.name == name) return each;
  }
  throw std::logic_error("the kernel's description has no array '" + name + "'");
}

}  // namespace oxbench
