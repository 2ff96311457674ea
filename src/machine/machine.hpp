// Where the ranks of this job are, and what each has to run on.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "../model/resources.hpp"
#include "../parallel/communicator.hpp"
#include "gpu.hpp"
#include "topology.hpp"

namespace oxbench {

struct Location {
  std::string host, cpu, gpu, gpu_uuid;
  std::string visible_devices;  // such as CUDA_VISIBLE_DEVICES=0
  CpuSet cpus;
  int node = 0;
  int rank_on_node = 0;
};

// Made by all ranks together. It starts neither Kokkos nor a GPU.
class Machine {
 public:
  // With `asked_threads` zero: what the environment says, or else the cores of the rank that has
  // fewest.
  Machine(const Communicator& world, Devices devices, int asked_threads);

  const Topology& topology() const { return topology_; }
  const Resources& resources() const { return resources_; }
  // Complete on rank 0. Another rank knows only `node` and `rank_on_node` of ranks on other nodes.
  const std::vector<Location>& locations() const { return locations_; }
  const Location& location() const { return locations_[rank_]; }
  const Devices& devices() const { return devices_; }
  const std::optional<Gpu>& gpu() const { return gpu_; }
  // How many ranks of this job have taken this rank's GPU.
  int ranks_on_gpu() const { return ranks_on_gpu_; }

  // The ranks that run a case, in rising order; rank 0 is always one.
  std::vector<int> ranks_for(const Case& c) const;

  // Whether the launcher left ranks one core each while others idle, and nobody asked for that.
  bool narrowly_bound() const { return narrowly_bound_; }
  // Whether threads of the given ranks must share a processor on this node.
  bool oversubscribed(const std::vector<int>& ranks, int threads) const;

  // Bind to the thread's own core, and to all of the rank's. Both do nothing if the user has bound
  // threads through OpenMP's variables.
  void pin_this_thread(int thread) const;
  void release_this_thread() const;
  // Frees the last core of its thread, if every core had one. The second binds the caller to it.
  void spare_last_core();
  void pin_to_last_core() const;

 private:
  void take_cores(const Communicator& node);
  void take_gpu(const Communicator& node);
  void gather_locations(const Communicator& world, const Communicator& node);
  void count_resources(const Communicator& world, int asked_threads);

  int rank_;
  Topology topology_;
  std::vector<CpuSet> cores_;
  Devices devices_;
  std::optional<Gpu> gpu_;
  std::vector<Location> locations_;
  Resources resources_;
  int fewest_cores_ = 1;  // of any rank
  int ranks_on_gpu_ = 0;
  bool narrowly_bound_ = false;
};

}  // namespace oxbench
