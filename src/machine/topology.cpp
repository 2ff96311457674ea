#include "machine/topology.hpp"

#include <hwloc.h>
#ifdef _OPENMP
#include <omp.h>
#endif

#include <algorithm>
#include <memory>
#include <stdexcept>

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
  const auto packages = objects(topology_, HWLOC_OBJ_PACKAGE);
  const char* model = hwloc_obj_get_info_by_name(
      packages.empty() ? hwloc_get_root_obj(topology_) : packages.front(), "CPUModel");
  return {model != nullptr ? model : "unknown processor",
          count(HWLOC_OBJ_PACKAGE),
          count(HWLOC_OBJ_CORE),
          count(HWLOC_OBJ_PU),
          count(HWLOC_OBJ_NUMANODE),
          cache(HWLOC_OBJ_L1CACHE),
          cache(HWLOC_OBJ_L2CACHE),
          cache(HWLOC_OBJ_L3CACHE)};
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

double Topology::cache_bytes(const CpuSet& cpus) const {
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

void Topology::bind_this_thread(const CpuSet& cpus) const {
  hwloc_set_cpubind(topology_, to_bitmap(cpus).get(), HWLOC_CPUBIND_THREAD);
}

}  // namespace oxbench
