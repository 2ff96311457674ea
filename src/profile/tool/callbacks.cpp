// The functions that Kokkos looks up in a tool. Their types and the numbers of the backends are
// those of Kokkos_Profiling_C_Interface.h and Kokkos_Profiling_Interface.hpp, alike from 3.4
// to 5.2.
#include <algorithm>
#include <cstring>

#include "profile/tool/recorder.hpp"

namespace oxbench::profile {

struct SpaceHandle {
  std::array<char, 64> name;
};
struct ToolSettings {
  bool requires_global_fencing;
};
struct ToolActions {
  void (*fence)(std::uint32_t device);
  std::array<void (*)(), 31> reserved;
};

namespace {

struct Backend {
  std::string_view name;
  bool is_asynchronous;
};

Backend backend_of(std::uint32_t device, const char* label) {
  constexpr std::array<Backend, 9> backends = {{{"serial", false},
                                                {"openmp", false},
                                                {"cuda", true},
                                                {"hip", true},
                                                {"openmptarget", true},
                                                {"hpx", true},
                                                {"threads", false},
                                                {"sycl", true},
                                                {"openacc", true}}};
  // Kokkos 3.4 passes 0 when it fills a new View, on any backend. It waits for that kernel itself.
  if (device == 0 && std::string_view(label).rfind("Kokkos::View::", 0) == 0) return {"", false};
  const std::uint32_t type = device >> 24U;
  return type < backends.size() ? backends[type] : Backend{"other", true};
}

std::string_view name_of(const SpaceHandle& space) {
  return {space.name.data(), strnlen(space.name.data(), space.name.size() - 1)};
}

bool is_on_host(const SpaceHandle& space) {
  return name_of(space) == "Host" || name_of(space) == "Scalar";
}

void (*kokkos_fence)(std::uint32_t) = nullptr;
// Set in the number of a kernel that may still run when Kokkos reports its end.
constexpr std::uint64_t asynchronous_bit = std::uint64_t{1} << 63U;
// Of this thread. A fence within a kernel, a copy or a fence is part of that.
thread_local int open_operations = 0;
thread_local bool copy_is_asynchronous = false;

std::uint64_t begin_operation(const Event& event) {
  std::uint64_t id = 0;
  Recorder::update([&](Tally& tally) { id = tally.begin(event); });
  ++open_operations;
  return id;
}

void end_operation(std::uint64_t id) {
  --open_operations;
  Recorder::update([&](Tally& tally) { tally.end(id); });
}

void wait_for_device() {
  if (kokkos_fence != nullptr) kokkos_fence(0);
}

// What a library such as cuBLAS has queued must not count as the next kernel's time.
void wait_for_earlier_work() {
  const std::uint64_t id = begin_operation(earlier_work);
  wait_for_device();
  end_operation(id);
  Recorder::update([](Tally& tally) { tally.settle(); });
}

// So that a long time outside Kokkos counts for the region in which it was spent.
void prepare_change_of_region() {
  bool is_overdue = false;
  Recorder::update([&](Tally& tally) { is_overdue = tally.is_settling_overdue(); });
  if (is_overdue && open_operations == 0) wait_for_earlier_work();
}

std::uint64_t begin_kernel(Kind kind, const char* label, std::uint32_t device) {
  const Backend backend = backend_of(device, label);
  const Event event = {kind, label, backend.name};
  if (backend.is_asynchronous && open_operations == 0) {
    std::uint64_t id = 0;
    Recorder::update([&](Tally& tally) { id = tally.begin_untimed(event); });
    if (id != 0) {
      ++open_operations;
      return id;
    }
    wait_for_earlier_work();
  }
  return begin_operation(event) | (backend.is_asynchronous ? asynchronous_bit : 0);
}

void end_kernel(std::uint64_t id) {
  if ((id & asynchronous_bit) != 0) wait_for_device();
  end_operation(id & ~asynchronous_bit);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void kokkosp_init_library(int, std::uint64_t, std::uint32_t, void*) { Recorder::start(); }
void kokkosp_finalize_library() { Recorder::finish(); }

// Kokkos would fence around a host's kernels too. That makes threads wait for each other's kernels,
// and in newer releases it hangs a kernel that launches another.
void kokkosp_request_tool_settings(std::uint32_t, ToolSettings* settings) {
  settings->requires_global_fencing = false;
}
void kokkosp_provide_tool_programming_interface(std::uint32_t, ToolActions actions) {
  kokkos_fence = actions.fence;
}

void kokkosp_declare_metadata(const char* key, const char* value) {
  Recorder::update([&](Tally& tally) { tally.declare(key, value); });
}

void kokkosp_begin_parallel_for(const char* label, std::uint32_t device, std::uint64_t* id) {
  *id = begin_kernel(Kind::parallel_for, label, device);
}
void kokkosp_begin_parallel_reduce(const char* label, std::uint32_t device, std::uint64_t* id) {
  *id = begin_kernel(Kind::parallel_reduce, label, device);
}
void kokkosp_begin_parallel_scan(const char* label, std::uint32_t device, std::uint64_t* id) {
  *id = begin_kernel(Kind::parallel_scan, label, device);
}
void kokkosp_end_parallel_for(std::uint64_t id) { end_kernel(id); }
void kokkosp_end_parallel_reduce(std::uint64_t id) { end_kernel(id); }
void kokkosp_end_parallel_scan(std::uint64_t id) { end_kernel(id); }

void kokkosp_begin_fence(const char* label, std::uint32_t device, std::uint64_t* id) {
  if (open_operations > 0) {
    *id = 0;
  } else {
    *id = begin_operation({Kind::fence, label, backend_of(device, "").name});
  }
}
void kokkosp_end_fence(std::uint64_t id) {
  if (id != 0) end_operation(id);
}

void kokkosp_begin_deep_copy(SpaceHandle to, const char* to_label, const void* to_data,
                             SpaceHandle from, const char* from_label, const void* from_data,
                             std::uint64_t bytes) {
  copy_is_asynchronous = !is_on_host(to) || !is_on_host(from);
  if (copy_is_asynchronous && open_operations == 0) wait_for_earlier_work();
  begin_operation({Kind::copy, to_label, name_of(to), from_label, name_of(from),
                   std::int64_t(bytes), to_data == from_data});
}
void kokkosp_end_deep_copy() {
  if (copy_is_asynchronous) wait_for_device();
  open_operations = std::max(open_operations - 1, 0);
  Recorder::update([](Tally& tally) { tally.end_newest(Kind::copy); });
}

void kokkosp_push_profile_region(const char* label) {
  prepare_change_of_region();
  Recorder::update([&](Tally& tally) { tally.begin({Kind::region, label}); });
}
void kokkosp_pop_profile_region() {
  prepare_change_of_region();
  Recorder::update([](Tally& tally) { tally.end_newest(Kind::region); });
}

void kokkosp_allocate_data(SpaceHandle space, const char* label, const void*, std::uint64_t bytes) {
  Recorder::update([&](Tally& tally) {
    tally.allocate({Kind::allocation, label, name_of(space), "", "", std::int64_t(bytes)});
  });
}
void kokkosp_deallocate_data(SpaceHandle space, const char*, const void*, std::uint64_t bytes) {
  Recorder::update([&](Tally& tally) { tally.deallocate(name_of(space), std::int64_t(bytes)); });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace oxbench::profile
