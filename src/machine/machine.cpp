#include "machine/machine.hpp"

#include <algorithm>
#include <numeric>
#include <sstream>

#include "machine/environment.hpp"
#include "machine/memory.hpp"
#include "machine/sharing.hpp"
#include "machine/threads.hpp"
#include "parallel/job.hpp"

namespace oxbench {
namespace {

CpuSet all_cpus(const std::vector<CpuSet>& cores) {
  CpuSet cpus;
  for (const CpuSet& core : cores) cpus.insert(core.begin(), core.end());
  return cpus;
}

// The variables that choose this process's devices, as NAME=VALUE.
std::string visible_devices(const Devices& devices) {
  std::string set;
  for (const std::string& name : devices.variables) {
    if (const std::string value = variable(name.c_str()); !value.empty())
      set.append(set.empty() ? "" : " ").append(name).append("=").append(value);
  }
  return set;
}

std::string pack(const Location& at) {
  std::string lines;
  for (const std::string& text :
       {at.host, at.cpu, at.gpu, at.gpu_uuid, at.visible_devices, to_text(at.cpus)})
    lines += text + '\0';
  return lines;
}

void unpack(const std::string& text, Location& at) {
  std::istringstream lines(text);
  std::string cpus;
  for (std::string* field : {&at.host, &at.cpu, &at.gpu, &at.gpu_uuid, &at.visible_devices, &cpus})
    std::getline(lines, *field, '\0');
  at.cpus = cpus_from_text(cpus);
}

}  // namespace

Machine::Machine(const Communicator& world, Devices devices, int asked_threads)
    : rank_(world.rank()), devices_(std::move(devices)) {
  const Communicator node = world.same_node();
  take_cores(node);
  take_gpu(node);
  gather_locations(world, node);
  count_resources(world, asked_threads);
}

void Machine::take_cores(const Communicator& node) {
  const CpuSet bound = topology_.bound();
  const std::vector<std::string> masks = node.all_gather(to_text(bound));
  const auto sharers_before = [&](int rank) {
    return int(std::count(masks.begin(), masks.begin() + rank, masks[node.rank()]));
  };
  cores_ = topology_.cores(bound);
  if (!user_controls_binding()) {
    cores_ = share_cores(cores_, topology_.kinds(), sharers_before(node.size()),
                         sharers_before(node.rank()));
  }
}

void Machine::take_gpu(const Communicator& node) {
  const int my_cpu = *cores_.front().begin();
  std::ostringstream mine;
  for (const Gpu& gpu : devices_.gpus)
    mine << gpu.uuid << ' ' << topology_.distance(my_cpu, gpu.near_cpus) << ' ';

  std::vector<std::vector<GpuOption>> options;
  for (const std::string& theirs : node.all_gather(mine.str())) {
    std::istringstream words(theirs);
    options.emplace_back();
    for (GpuOption option; words >> option.uuid >> option.distance;)
      options.back().push_back(option);
  }
  if (const int taken = share_gpus(options)[node.rank()]; taken >= 0) gpu_ = devices_.gpus[taken];
}

void Machine::gather_locations(const Communicator& world, const Communicator& node) {
  const std::string mine =
      pack({host_name(), topology_.facts().model, gpu_ ? gpu_->name : "", gpu_ ? gpu_->uuid : "",
            visible_devices(devices_), all_cpus(cores_)});
  const std::vector<std::string> on_node = node.all_gather(mine);
  const std::vector<std::string> everywhere = world.gather(mine);
  const std::vector<int> first_on_node = world.all_gather(int(node.min(rank_)));

  locations_.resize(world.size());
  std::vector<int> ranks_on_node;
  for (int rank = 0; rank < world.size(); ++rank) {
    Location& at = locations_[rank];
    if (first_on_node[rank] == rank) {
      at.node = int(ranks_on_node.size());
      ranks_on_node.push_back(0);
    }
    at.node = locations_[first_on_node[rank]].node;
    at.rank_on_node = ranks_on_node[at.node]++;
    if (rank_ == 0) {
      unpack(everywhere[rank], at);
    } else if (first_on_node[rank] == first_on_node[rank_]) {
      unpack(on_node[at.rank_on_node], at);
    }
  }
  resources_.nodes = int(ranks_on_node.size());
}

void Machine::count_resources(const Communicator& world, int asked_threads) {
  CpuSet used_on_node;
  for (const Location& other : locations_) {
    if (other.node == location().node) used_on_node.insert(other.cpus.begin(), other.cpus.end());
    ranks_on_gpu_ += int(other.gpu_uuid == location().gpu_uuid);
  }
  int chosen = 0;
  world.agree([&] { chosen = chosen_threads(asked_threads); });
  const bool cores_idle =
      topology_.cores(topology_.allowed()).size() > topology_.cores(used_on_node).size();
  narrowly_bound_ = world.max(double(chosen != 1 && cores_.size() == 1 && cores_idle)) > 0;

  // Every rank plans for itself, so all must plan from the same numbers.
  resources_.backends = devices_.backends;
  resources_.ranks = world.size();
  fewest_cores_ = int(world.min(double(cores_.size())));
  resources_.threads =
      int(world.min(std::min(chosen > 0 ? chosen : int(cores_.size()), most_threads())));
  resources_.core_cache_bytes = world.max(topology_.cache_bytes(cores_.front()));
  resources_.rank_cache_bytes = world.max(topology_.cache_bytes(location().cpus));
  resources_.node_cache_bytes = world.max(topology_.cache_bytes(used_on_node));
  resources_.node_memory_bytes = world.min(host_memory().total_bytes);
  resources_.gpu_cache_bytes =
      world.max(gpu_ ? std::max(gpu_->l2_bytes, gpu_->last_cache_bytes) : 0);
  resources_.device = gpu_ ? gpu_->kind : Device::gpu;
  resources_.simulated = mpi_is_simulated();
  resources_.gpu_memory_bytes = world.min(gpu_ ? gpu_->memory_bytes / ranks_on_gpu_ : 0);
}

std::vector<int> Machine::ranks_for(const Case& c) const {
  std::vector<int> ranks(locations_.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  const auto turn = [&](int rank) {
    const Location& location = locations_[rank];
    return c.placement == Placement::packed ? std::pair(location.node, location.rank_on_node)
                                            : std::pair(location.rank_on_node, location.node);
  };
  std::sort(ranks.begin(), ranks.end(), [&](int a, int b) { return turn(a) < turn(b); });
  ranks.resize(std::min<std::size_t>(c.ranks, ranks.size()));
  std::sort(ranks.begin(), ranks.end());
  return ranks;
}

bool Machine::oversubscribed(const std::vector<int>& ranks, int threads) const {
  const auto same_cpus = std::count_if(ranks.begin(), ranks.end(), [&](int rank) {
    return locations_[rank].node == location().node && locations_[rank].cpus == location().cpus;
  });
  // OpenMP's own binding starts every such rank on the same first place.
  if (same_cpus > 1 && openmp_binds_threads()) return true;
  return same_cpus * threads > Index(location().cpus.size());
}

void Machine::pin_this_thread(int thread) const {
  if (user_controls_binding()) return;
  topology_.bind_this_thread(place_threads(cores_, topology_.kinds(), resources_.threads)[thread]);
}

void Machine::spare_last_core() {
  if (resources_.threads == fewest_cores_ && fewest_cores_ > 1) --resources_.threads;
}

void Machine::pin_to_last_core() const { topology_.bind_this_thread(cores_.back()); }

void Machine::release_this_thread() const {
  if (!user_controls_binding()) topology_.bind_this_thread(location().cpus);
}

}  // namespace oxbench
