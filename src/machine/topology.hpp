// This node's processors and caches.
#pragma once

#include <set>
#include <string>
#include <vector>

struct hwloc_topology;

namespace oxbench {

// Processors, that is hardware threads, by the operating system's numbers.
using CpuSet = std::set<int>;

std::string to_text(const CpuSet& cpus);  // "0-7,16-23"
CpuSet cpus_from_text(const std::string& text);
// The processors nearest to a device, from an address such as 0000:c1:00.0. Empty if unknown.
CpuSet cpus_near(const std::string& pci_address);

struct CpuFacts {
  std::string model;
  int sockets = 0, cores = 0, threads = 0, numa_nodes = 0;
  double l1_bytes = 0, l2_bytes = 0, l3_bytes = 0;  // one cache of each level
};

class Topology {
 public:
  Topology();
  ~Topology();
  Topology(const Topology&) = delete;
  Topology& operator=(const Topology&) = delete;

  // Of the whole node, also where this job has only a part of it.
  CpuFacts facts() const;

  // What the system lets this job use, and what the launcher left this process of that.
  CpuSet allowed() const;
  CpuSet bound() const;

  // The given processors grouped by core, with neighbours next to each other.
  std::vector<CpuSet> cores(const CpuSet& cpus) const;
  // The processors of each kind of core, the fastest kind first. Most nodes have one kind.
  std::vector<CpuSet> kinds() const;
  // The sum of the last-level caches that these processors use. If the system hides them, the most
  // that any known processor has.
  double cache_bytes(const CpuSet& cpus) const;
  // From a processor to the nearest of some others, as NUMA counts: 10 within one domain.
  int distance(int cpu, const CpuSet& others) const;

  // Does nothing where the system has no binding.
  void bind_this_thread(const CpuSet& cpus) const;

 private:
  hwloc_topology* topology_ = nullptr;
};

}  // namespace oxbench
