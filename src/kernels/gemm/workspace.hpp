#pragma once

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <exception>
#include <map>
#include <mutex>
#include <thread>

#include "../device.hpp"
#include "plan.hpp"

namespace oxbench::kernels::detail::blocked {

// Kernels with the same queue run one after another, so they can share a workspace.
template <class Space>
std::thread::id queue_of(const Space& /*space*/) {
  return std::this_thread::get_id();
}
#ifdef OXBENCH_HAVE_DEVICE
inline auto queue_of(const device::Space& space) { return device::queue(space); }
#endif

// One for all uses, since it guards Kokkos' list of hooks too.
inline std::mutex workspace_mutex;

// Memory for one use, which a type with a `label` and its `bytes` names. It is allocated when a
// queue first needs it, and stays until Kokkos is finalized, because a recorded graph may point
// into it.
template <class Use, class Space>
void* workspace(const Space& space) {
  using Memory = typename Space::memory_space;
  static std::map<decltype(queue_of(space)), void*> of_queue;

  const std::lock_guard lock(workspace_mutex);
  void*& memory = of_queue[queue_of(space)];
  if (memory == nullptr) {
    memory = Kokkos::kokkos_malloc<Memory>(Use::label, Use::bytes);
    Kokkos::push_finalize_hook([memory] { Kokkos::kokkos_free<Memory>(memory); });
  }
  return memory;
}

// Memory that is replaced when a queue wants more. If the wanted bytes cannot be had, it takes
// fewer, down to the least.
template <class Space>
Vector<Space, char> growing_workspace(const Space& space, const char* label, Index least,
                                      Index wanted) {
  using Memory = typename Space::memory_space;
  struct Held {
    void* data = nullptr;
    Index bytes = 0, wanted = 0;
  };
  static std::map<decltype(queue_of(space)), Held> of_queue;

  const std::lock_guard lock(workspace_mutex);
  const auto [entry, is_new] = of_queue.try_emplace(queue_of(space));
  Held& held = entry->second;
  const auto release = [&held] {
    if (held.data != nullptr) Kokkos::kokkos_free<Memory>(held.data);
    held = {};
  };
  if (is_new) Kokkos::push_finalize_hook(release);
  if (wanted > held.wanted || least > held.bytes) {
    space.fence();
    release();
  }
  for (Index bytes = wanted; held.data == nullptr; bytes = std::max(bytes / 2, least)) {
    try {
      held = {Kokkos::kokkos_malloc<Memory>(label, bytes), bytes, wanted};
    } catch (const std::exception&) {
      if (bytes == least) throw;
    }
  }
  return Vector<Space, char>(static_cast<char*>(held.data), held.bytes);
}

}  // namespace oxbench::kernels::detail::blocked
