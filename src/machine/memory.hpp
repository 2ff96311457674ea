#pragma once

#include <cstddef>
#include <filesystem>

namespace oxbench {

// Of this node, or of this process's control group where that is less.
struct HostMemory {
  double total_bytes = 0;
  double available_bytes = 0;
};

// `root` is where /proc and /sys are looked for.
HostMemory host_memory(const std::filesystem::path& root = "/");

// What each of a node's `ranks` can fill without harm. Beside the available memory, that heeds
// Slurm's limit where no control group enforces it, `memory.high`, and a binding to NUMA nodes.
double fillable_bytes(int ranks, const std::filesystem::path& root = "/");
// Equal for processes on one running kernel, even if containers give them other host names.
std::size_t operating_system_id();

// How much more this process may map under `ulimit -v` and `ulimit -d`; infinite without them.
double address_space_left();

// Asks for huge pages where the system has them, before the memory is first touched.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace oxbench
