// An execution space, as the harness sees it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "model/choices.hpp"

namespace oxbench {

class Executor {
 public:
  virtual ~Executor() = default;

  virtual void fence(int lane) = 0;
  virtual bool idle(int lane) = 0;

  // Both return before the copy ends, if the host's side is pinned.
  virtual void upload(int lane, void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(int lane, void* to, const void* from, std::size_t bytes) = 0;
  // Sets every bit of the backend's memory on lane 0, which is NaN in each floating-point type.
  virtual void poison(void* data, std::size_t bytes) = 0;

  // Whether another process can map the backend's memory, as GPU-aware MPI does.
  virtual bool exports_memory() const = 0;

  virtual std::shared_ptr<void> allocate_on_host(std::size_t bytes, bool pinned) = 0;

  // Records what `launches` starts on lane 0, and returns what replays it there. Throws CannotRun
  // if the backend has no graphs.
  virtual std::function<void()> record(const std::function<void()>& launches) = 0;
};

std::unique_ptr<Executor> make_executor(Backend backend);

// Kokkos is up for as long as this lives.
class KokkosSession {
 public:
  KokkosSession(int threads, int gpu_index);
  ~KokkosSession();
  KokkosSession(const KokkosSession&) = delete;
  KokkosSession& operator=(const KokkosSession&) = delete;
};

// Calls `action` once on each host thread, with that thread's number.
void on_each_thread(const std::function<void(int)>& action);

}  // namespace oxbench
