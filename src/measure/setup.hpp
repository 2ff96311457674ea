// What a workload is given: its case, its ranks, and its arrays in memory.
#pragma once

#include <memory>
#include <vector>

#include "../model/kernel.hpp"
#include "../parallel/communicator.hpp"

namespace oxbench {

struct Buffer : Array {
  std::shared_ptr<void> memory;
  // In elements. `view` sets them, since the kernel's own View decides the layout.
  std::optional<std::vector<Index>> strides;

  void* data() const { return memory.get(); }
  Index size() const { return Index(elements()); }
  std::size_t size_bytes() const { return std::size_t(size()) * element_size(); }
  Index slices() const { return range(extents.size() - 1).size(); }
};

struct Setup {
  // Allocates this rank's arrays. Throws CannotRun if it cannot.
  Setup(const Case& of, Communicator sharing, bool beyond_cache = false);

  // Throws if the kernel's description has none of that name.
  Buffer& array(const std::string& name) const;
  // Whether messages go through pinned host memory, and the row's `mpi_buffers` that says so.
  bool stages_messages() const;
  const char* mpi_buffers() const;
  Range share() const { return c.share(ranks.rank()); }

  Case c;
  Communicator ranks;      // those that share this copy of the problem
  std::vector<int> nodes;  // a number for the node of each of those ranks
  bool exceeds_cache;
  bool is_reference = false;  // the copy on the host that another is checked against
  std::shared_ptr<std::vector<Buffer>> arrays = std::make_shared<std::vector<Buffer>>();
};

}  // namespace oxbench
