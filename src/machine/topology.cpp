#include "machine/topology.hpp"

#include <fmt/format.h>
#include <hwloc.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <map>
#include <memory>
#include <stdexcept>
#include <string_view>

namespace oxbench {
namespace {

using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

Bitmap to_bitmap(const CpuSet& cpus) {
  Bitmap bitmap(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  for (const int cpu : cpus) hwloc_bitmap_set(bitmap.get(), cpu);
  return bitmap;
}

CpuSet to_set(hwloc_const_bitmap_t bitmap) {
  CpuSet cpus;
  const int last = hwloc_bitmap_last(bitmap);
  for (int cpu = 0; cpu <= last; ++cpu) {
    if (hwloc_bitmap_isset(bitmap, cpu) != 0) cpus.insert(cpu);
  }
  return cpus;
}

std::vector<hwloc_obj_t> objects(hwloc_topology_t topology, hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> all;
  for (hwloc_obj_t object = hwloc_get_obj_by_type(topology, type, 0); object != nullptr;
       object = object->next_cousin) {
    all.push_back(object);
  }
  return all;
}

// With OMP_PROC_BIND or OMP_PLACES set, the runtime has narrowed the main thread to one place
// before main; its places still tell what the process was given.
CpuSet openmp_places() {
  CpuSet cpus;
#ifdef _OPENMP
  for (int place = 0; place < omp_get_num_places(); ++place) {
    std::vector<int> ids(omp_get_place_num_procs(place));
    omp_get_place_proc_ids(place, ids.data());
    cpus.insert(ids.begin(), ids.end());
  }
#endif
  return cpus;
}

// Linux has no name for most Arm processors, only the numbers of their maker and their design.
std::string arm_model(const char* implementer, const char* part) {
  static const std::map<std::pair<long, long>, const char*> server_designs = {
      {{0x41, 0xd0c}, "Arm Neoverse N1"},  {{0x41, 0xd49}, "Arm Neoverse N2"},
      {{0x41, 0xd8e}, "Arm Neoverse N3"},  {{0x41, 0xd40}, "Arm Neoverse V1"},
      {{0x41, 0xd4f}, "Arm Neoverse V2"},  {{0x41, 0xd84}, "Arm Neoverse V3"},
      {{0x43, 0x0af}, "Cavium ThunderX2"}, {{0x46, 0x001}, "Fujitsu A64FX"}};
  const auto known =
      server_designs.find({std::strtol(implementer, nullptr, 0), std::strtol(part, nullptr, 0)});
  if (known != server_designs.end()) return known->second;
  return fmt::format("Arm processor (implementer {}, part {})", implementer, part);
}

std::string cpu_model(hwloc_topology_t topology) {
  for (hwloc_obj_t object :
       {hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0), hwloc_get_root_obj(topology)}) {
    if (object == nullptr) continue;
    const auto info = [&](const char* name) { return hwloc_obj_get_info_by_name(object, name); };
    const char* implementer = info("CPUImplementer");
    const char* part = info("CPUPart");
    const char* model = info("CPUModel");
    // Some kernels call every Arm processor "ARMv8 Processor".
    if (model != nullptr && std::string_view(model).substr(0, 4) != "ARMv") return model;
    if (implementer != nullptr && part != nullptr) return arm_model(implementer, part);
  }
  return "unknown processor";
}

// Virtual machines may hide every cache, and Arm's firmware often the one that the cores share.
bool knows_last_cache(hwloc_topology_t topology) {
  const auto shared = [&](hwloc_obj_t cache) {
    return hwloc_get_nbobjs_inside_cpuset_by_type(topology, cache->cpuset, HWLOC_OBJ_CORE) > 1;
  };
  const auto sized = [](hwloc_obj_t cache) { return cache->attr->cache.size > 0; };
  const auto second = objects(topology, HWLOC_OBJ_L2CACHE);
  const auto third = objects(topology, HWLOC_OBJ_L3CACHE);
  if (!third.empty()) return sized(third.front());
  return !second.empty() && sized(second.front()) && shared(second.front());
}

// The memory nearest to a processor. Memories without processors are attached higher in the tree.
hwloc_obj_t numa_node_of(hwloc_obj_t object) {
  while (object->memory_arity == 0) object = object->parent;
  while (object->type != HWLOC_OBJ_NUMANODE) object = object->memory_first_child;
  return object;
}

// From the firmware's table, or as Linux counts without one.
int numa_latency(hwloc_topology_t topology, hwloc_obj_t from, hwloc_obj_t to) {
  hwloc_uint64_t there = from == to ? 10 : 20;
  hwloc_uint64_t back = 0;
  unsigned count = 1;
  hwloc_distances_s* table = nullptr;
  hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &table,
                              HWLOC_DISTANCES_KIND_FROM_OS, 0);
  if (table != nullptr) {
    hwloc_distances_obj_pair_values(table, from, to, &there, &back);
    hwloc_distances_release(topology, table);
  }
  return int(there);
}

}  // namespace

std::string to_text(const CpuSet& cpus) {
  const Bitmap bitmap = to_bitmap(cpus);
  std::string text(hwloc_bitmap_list_snprintf(nullptr, 0, bitmap.get()), '\0');
  hwloc_bitmap_list_snprintf(text.data(), text.size() + 1, bitmap.get());
  return text;
}

CpuSet cpus_from_text(const std::string& text) {
  const Bitmap bitmap = to_bitmap({});
  hwloc_bitmap_list_sscanf(bitmap.get(), text.c_str());
  return to_set(bitmap.get());
}

CpuSet cpus_near(const std::string& pci_address) {
  std::string list;
  std::ifstream("/sys/bus/pci/devices/" + pci_address + "/local_cpulist") >> list;
  return cpus_from_text(list);
}

Topology::Topology() {
  hwloc_topology_init(&topology_);
  hwloc_topology_set_flags(topology_, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
  if (hwloc_topology_load(topology_) != 0) {
    hwloc_topology_destroy(topology_);
    throw std::runtime_error("hwloc could not read this machine's topology");
  }
}

Topology::~Topology() { hwloc_topology_destroy(topology_); }

CpuFacts Topology::facts() const {
  const auto count = [&](hwloc_obj_type_t type) { return int(objects(topology_, type).size()); };
  const auto cache = [&](hwloc_obj_type_t type) {
    const auto caches = objects(topology_, type);
    return caches.empty() ? 0 : double(caches.front()->attr->cache.size);
  };
  return {cpu_model(topology_),     count(HWLOC_OBJ_PACKAGE),  count(HWLOC_OBJ_CORE),
          count(HWLOC_OBJ_PU),      count(HWLOC_OBJ_NUMANODE), cache(HWLOC_OBJ_L1CACHE),
          cache(HWLOC_OBJ_L2CACHE), cache(HWLOC_OBJ_L3CACHE)};
}

CpuSet Topology::allowed() const { return to_set(hwloc_topology_get_allowed_cpuset(topology_)); }

CpuSet Topology::bound() const {
  if (CpuSet places = openmp_places(); !places.empty()) return places;
  const Bitmap bitmap = to_bitmap({});
  if (hwloc_get_cpubind(topology_, bitmap.get(), HWLOC_CPUBIND_THREAD) != 0) return allowed();
  return to_set(bitmap.get());
}

std::vector<CpuSet> Topology::cores(const CpuSet& cpus) const {
  std::vector<CpuSet> cores;
  hwloc_obj_t last_core = nullptr;
  for (hwloc_obj_t processor : objects(topology_, HWLOC_OBJ_PU)) {
    if (cpus.count(int(processor->os_index)) == 0) continue;
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_CORE, processor);
    if (core == nullptr || core != last_core) cores.emplace_back();
    cores.back().insert(int(processor->os_index));
    last_core = core;
  }
  return cores;
}

std::vector<CpuSet> Topology::kinds() const {
  const CpuSet all = to_set(hwloc_topology_get_topology_cpuset(topology_));
  std::vector<CpuSet> kinds;
  std::size_t ranked = 0;
#if HWLOC_API_VERSION >= 0x00020400
  for (int kind = hwloc_cpukinds_get_nr(topology_, 0) - 1; kind >= 0; --kind) {
    const Bitmap bitmap = to_bitmap({});
    int speed = -1;  // which hwloc calls efficiency
    hwloc_cpukinds_get_info(topology_, kind, bitmap.get(), &speed, nullptr, nullptr, 0);
    if (speed < 0) break;
    ranked += kinds.emplace_back(to_set(bitmap.get())).size();
  }
#endif
  return ranked == all.size() ? kinds : std::vector{all};
}

double Topology::cache_bytes(const CpuSet& cpus) const {
  if (!knows_last_cache(topology_)) {
    // One core of a Xeon 6980P reaches 504 MiB, and an EPYC 9684X has 12 MiB for each.
    return 0x1p20 * std::max(512.0, 12.0 * double(cores(cpus).size()));
  }
  const Bitmap bitmap = to_bitmap(cpus);
  double largest = 0;
  // Not simply the outermost level: on some processors the second level adds up to more.
  for (const auto level : {HWLOC_OBJ_L2CACHE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_L4CACHE}) {
    double bytes = 0;
    for (hwloc_obj_t cache : objects(topology_, level)) {
      if (hwloc_bitmap_intersects(cache->cpuset, bitmap.get()) != 0) {
        bytes += double(cache->attr->cache.size);
      }
    }
    largest = std::max(largest, bytes);
  }
  return largest;
}

int Topology::distance(int cpu, const CpuSet& others) const {
  const auto package_of = [&](hwloc_obj_t processor) {
    return hwloc_get_ancestor_obj_by_type(topology_, HWLOC_OBJ_PACKAGE, processor);
  };
  int nearest = 1000;  // beyond any table
  hwloc_obj_t from = hwloc_get_pu_obj_by_os_index(topology_, cpu);
  if (from == nullptr) return nearest;
  for (hwloc_obj_t to : objects(topology_, HWLOC_OBJ_PU)) {
    if (others.count(int(to->os_index)) == 0) continue;
    // Some tables have one value for all other domains, so another socket costs extra.
    const int extra = package_of(from) == package_of(to) ? 0 : 10;
    nearest =
        std::min(nearest, numa_latency(topology_, numa_node_of(from), numa_node_of(to)) + extra);
  }
  return nearest;
}

void Topology::bind_this_thread(const CpuSet& cpus) const {
  hwloc_set_cpubind(topology_, to_bitmap(cpus).get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace oxbench
