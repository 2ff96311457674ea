#include "results/inventory.hpp"

#include <unistd.h>

#include <fstream>
#include <set>
#include <sstream>

#include "machine/memory.hpp"

namespace oxbench {
namespace {

// What one rank sees. Rank 0 knows the names already.
struct Seen {
  Index sockets, cores, threads, numa_nodes, job_cores, gpu_count, gpu_multiprocessors;
  double max_clock_mhz, memory_bytes, job_memory_bytes, gpu_memory_bytes;
  Telemetry counters;
};

// A virtual machine has no cpufreq, and shows its nominal clock in cpuinfo.
double cpu_max_clock_mhz() {
  double value = 0;
  if (std::ifstream("/sys/devices/system/cpu/cpu0/cpufreq/cpuinfo_max_freq") >> value)
    return value / 1e3;
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    if (line.rfind("cpu MHz", 0) == 0 &&
        std::istringstream(line.substr(line.find(':') + 1)) >> value)
      return value;
  }
  return absent;
}

// Counted over the node's ranks, since Slurm may show each rank only its own GPU.
Index gpus_on_node(const Machine& machine, const Communicator& world) {
  std::string mine;
  for (const Gpu& gpu : machine.devices().gpus) {
    if (gpu.kind == Device::gpu) mine += gpu.uuid + '\n';
  }
  std::set<std::string> all;
  for (const std::string& theirs : world.same_node().all_gather(mine)) {
    std::istringstream lines(theirs);
    for (std::string uuid; std::getline(lines, uuid);) all.insert(uuid);
  }
  return Index(all.size());
}

Index job_cores(const Machine& machine) {
  CpuSet cpus;
  for (const Location& other : machine.locations()) {
    if (other.node == machine.location().node) cpus.insert(other.cpus.begin(), other.cpus.end());
  }
  return Index(machine.topology().cores(cpus).size());
}

template <class Line>
void add_new_lines(std::vector<Line>& earlier, const std::vector<Line>& now,
                   std::string Line::*name) {
  std::set<std::string> known;
  for (const Line& line : earlier) known.insert(line.*name);
  for (const Line& line : now) {
    if (known.insert(line.*name).second) earlier.push_back(line);
  }
}

}  // namespace

Inventory gather_inventory(const Machine& machine, const Telemetry& counters,
                           const Communicator& world) {
  const CpuFacts cpu = machine.topology().facts();
  const Gpu gpu = machine.gpu().value_or(Gpu{});
  const std::vector<Seen> ranks =
      world.gather(Seen{cpu.sockets, cpu.cores, cpu.threads, cpu.numa_nodes, job_cores(machine),
                        gpus_on_node(machine, world), gpu.multiprocessors, cpu_max_clock_mhz(),
                        double(sysconf(_SC_PHYS_PAGES)) * double(sysconf(_SC_PAGESIZE)),
                        host_memory().total_bytes, gpu.memory_bytes, counters});

  Inventory inventory;
  std::vector<GpuInventory> gpus;
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    const Seen& seen = ranks[rank];
    const Location& at = machine.locations()[rank];
    if (at.rank_on_node == 0) {
      inventory.hosts.push_back({at.host, at.cpu, 0, seen.sockets, seen.cores, seen.threads,
                                 seen.numa_nodes, seen.max_clock_mhz, seen.memory_bytes,
                                 seen.job_cores, seen.job_memory_bytes, seen.gpu_count});
    }
    ++inventory.hosts[at.node].ranks;
    if (seen.gpu_count == 0) continue;
    gpus.push_back({at.host, at.gpu_uuid, at.gpu, seen.gpu_multiprocessors, seen.gpu_memory_bytes,
                    seen.counters.gpu_ecc_errors, seen.counters.gpu_ecc_corrected,
                    seen.counters.gpu_remapped_rows});
  }
  add_new_lines(inventory.gpus, gpus, &GpuInventory::gpu_uuid);
  return inventory;
}

void add_newcomers(Inventory& earlier, const Inventory& now) {
  add_new_lines(earlier.hosts, now.hosts, &HostInventory::host);
  add_new_lines(earlier.gpus, now.gpus, &GpuInventory::gpu_uuid);
}

}  // namespace oxbench
