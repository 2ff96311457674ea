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

// How much more this process may map under `ulimit -v` and `ulimit -d`; infinite without them.
double address_space_left();

// Asks for huge pages where the system has them, before the memory is first touched.
void prefer_huge_pages(void* data, std::size_t bytes);

}  // namespace oxbench
