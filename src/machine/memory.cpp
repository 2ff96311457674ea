#include "machine/memory.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <optional>
#include <sstream>
#include <string>

#include "machine/environment.hpp"
#include "machine/topology.hpp"

namespace oxbench {
namespace {

namespace fs = std::filesystem;

// The number after `key` at the start of a line; without a key, the file's first word.
std::optional<double> read_number(const fs::path& path, const std::string& key = "") {
  std::ifstream file(path);
  for (std::string line; std::getline(file, line);) {
    double value = 0;
    if (line.rfind(key, 0) == 0 && std::istringstream(line.substr(key.size())) >> value) {
      return value;
    }
  }
  return std::nullopt;
}

struct CgroupFiles {
  const char *controller, *mount, *limit, *usage, *statistic_prefix;
};
constexpr CgroupFiles cgroup_v2{"::", "sys/fs/cgroup", "memory.max", "memory.current", ""};
constexpr CgroupFiles cgroup_v2_high{"::", "sys/fs/cgroup", "memory.high", "memory.current", ""};
constexpr CgroupFiles cgroup_v1{":memory:", "sys/fs/cgroup/memory", "memory.limit_in_bytes",
                                "memory.usage_in_bytes", "total_"};

void apply_limit(const fs::path& group, const CgroupFiles& files, HostMemory& memory) {
  const auto limit = read_number(group / files.limit);
  if (!limit) return;
  double used = read_number(group / files.usage).value_or(0);
  // The page cache counts as used, but the system frees it on demand.
  for (const char* cache : {"active_file ", "inactive_file "}) {
    used -=
        read_number(group / "memory.stat", files.statistic_prefix + std::string(cache)).value_or(0);
  }
  memory.total_bytes = std::min(memory.total_bytes, *limit);
  memory.available_bytes = std::min(memory.available_bytes, std::max(0.0, *limit - used));
}

HostMemory memory_within(const fs::path& root, std::initializer_list<CgroupFiles> limits) {
  const double total = double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE));
  const auto available_kib = read_number(root / "proc/meminfo", "MemAvailable:");
  HostMemory memory{total, available_kib ? 1024 * *available_kib : total};

  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    for (const CgroupFiles& files : limits) {
      if (line.find(files.controller) == std::string::npos) continue;
      // Slurm puts the limit on the job, some levels above the task.
      fs::path group = root / files.mount;
      apply_limit(group, files, memory);
      for (const fs::path& level : fs::path(line.substr(line.find('/') + 1))) {
        group /= level;
        apply_limit(group, files, memory);
      }
    }
  }
  return memory;
}

// The word after the first `key` in a file.
std::string word_after(const fs::path& path, const std::string& key) {
  std::ifstream file(path);
  std::string word;
  for (std::string line; std::getline(file, line);) {
    if (const auto place = line.find(key); place != std::string::npos) {
      std::istringstream(line.substr(place + key.size())) >> word;
      break;
    }
  }
  return word;
}

double bytes_in_allowed_numa_nodes(const fs::path& root) {
  std::string allowed = word_after(root / "proc/self/numa_maps", " bind:");
  if (allowed.empty()) allowed = word_after(root / "proc/self/status", "Mems_allowed_list:");
  double kib = 0;
  for (const int node : cpus_from_text(allowed)) {
    const std::string number = std::to_string(node);
    for (const char* kind : {" MemFree:", " Active(file):", " Inactive(file):"}) {
      kib += read_number(root / "sys/devices/system/node" / ("node" + number) / "meminfo",
                         "Node " + number + kind)
                 .value_or(0);
    }
  }
  return kib > 0 ? 1024 * kib : HUGE_VAL;
}

double slurm_limit_bytes() {
  const auto number = [](const char* name) { return std::atof(variable(name).c_str()); };
  const double mib = std::max(number("SLURM_MEM_PER_NODE"),
                              number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE"));
  return mib > 0 ? mib * 0x1p20 : HUGE_VAL;
}

}  // namespace

HostMemory host_memory(const fs::path& root) { return memory_within(root, {cgroup_v2, cgroup_v1}); }

double fillable_bytes(int ranks, const fs::path& root) {
  const double held = 1024 * read_number(root / "proc/self/status", "VmRSS:").value_or(0);
  return std::min({memory_within(root, {cgroup_v2, cgroup_v2_high, cgroup_v1}).available_bytes,
                   bytes_in_allowed_numa_nodes(root),
                   std::max(0.0, slurm_limit_bytes() - ranks * held)}) /
         ranks;
}

std::size_t operating_system_id() {
  return std::hash<std::string>()(word_after("/proc/sys/kernel/random/boot_id", ""));
}

double address_space_left() {
  double left = std::numeric_limits<double>::infinity();
  for (const auto& [resource, key] :
       {std::pair(RLIMIT_AS, "VmSize:"), std::pair(RLIMIT_DATA, "VmData:")}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) continue;
    const double used = 1024 * read_number("/proc/self/status", key).value_or(0);
    left = std::min(left, std::max(0.0, double(limit.rlim_cur) - used));
  }
  return left;
}

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t huge_page = std::size_t{2} << 20U;
  const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(data) % huge_page;
  if (bytes < skipped + huge_page) return;
  madvise(static_cast<char*>(data) + skipped, (bytes - skipped) / huge_page * huge_page,
          MADV_HUGEPAGE);
#endif
}

}  // namespace oxbench
