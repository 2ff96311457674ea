// What a job has to run on, in the few numbers that planning needs. The same on every rank.
#pragma once

#include <algorithm>
#include <vector>

#include "case.hpp"

namespace oxbench {

struct Resources {
  std::vector<Backend> backends;  // those in this build
  int ranks = 1;
  int nodes = 1;
  int threads = 1;  // per rank

  double core_cache_bytes = 0;  // the last-level cache of one core
  double rank_cache_bytes = 0;  // all that one rank's threads use
  double node_cache_bytes = 0;
  double node_memory_bytes = 0;
  double gpu_cache_bytes = 0;
  double gpu_memory_bytes = 0;  // one rank's share
  Device device = Device::gpu;  // what the device backend runs on
  bool simulated = false;

  bool has(Backend backend) const {
    return std::count(backends.begin(), backends.end(), backend) > 0;
  }
  int threads_for(Backend backend) const { return traits(backend).threaded ? threads : 1; }

  // A dry run may ask for more ranks than the job has. The extra nodes are taken to be like its
  // own.
  int nodes_for(const Case& c) const {
    const int ranks_per_node = (ranks + nodes - 1) / nodes;
    const int filled = (c.ranks + ranks_per_node - 1) / ranks_per_node;
    return c.placement == Placement::packed ? filled : std::max(filled, std::min(c.ranks, nodes));
  }

  // All the last-level caches that a case uses.
  double cache_bytes(const Case& c) const {
    if (c.on_device()) return c.ranks * gpu_cache_bytes;
    const double each = traits(c.backend).threaded ? rank_cache_bytes : core_cache_bytes;
    return std::min(c.ranks * each, nodes_for(c) * node_cache_bytes);
  }

  double memory_bytes_per_rank(const Case& c) const {
    const double host = node_memory_bytes * nodes_for(c) / c.ranks;
    if (!c.on_device() || gpu_memory_bytes == 0) return host;
    return gpu_memory_bytes;
  }
};

}  // namespace oxbench
