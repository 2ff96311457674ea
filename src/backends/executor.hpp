// A backend, as the code that knows no Kokkos sees it. The defaults are those of the host.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "../machine/gpu.hpp"
#include "blas.hpp"

namespace oxbench {

// A stream is an execution space instance: on a GPU, work on different streams overlaps.
inline constexpr int stream_count = 3;

enum class Memory { backend, host, pinned };

class Executor {
 public:
  using Action = std::function<void()>;

  virtual ~Executor() = default;

  // These two are called before Kokkos starts. The second throws RunError where Kokkos would abort.
  virtual void find_gpus(Devices& /*devices*/) const {}
  virtual void take_gpu(const Gpu& /*gpu*/) {}
  virtual void start() = 0;
  virtual void stop() = 0;
  // Any thread but the main one must call this first.
  virtual void enter_thread() {}

  virtual void fence(int stream) = 0;
  // Also waits for what a kernel has started on streams of its own.
  virtual void fence_all() { fence(0); }
  virtual bool idle(int /*stream*/) { return true; }
  virtual int concurrency() const = 0;
  // Gives each of the backend's host threads one part of [0, count), and returns when all are done.
  virtual void in_parts(Index count, const std::function<void(Range)>& action) = 0;
  // Runs `call`, and throws if that launches a kernel which a row of this backend must not. Returns
  // the number of launches, where the backend counts them.
  virtual double run_confined(const Action& call) {
    call();
    return absent;
  }

  // Leaves the memory untouched, so that its pages go to the threads that first write them. Throws
  // CannotRun if there is too little.
  virtual std::shared_ptr<void> allocate(const std::string& label, std::size_t bytes,
                                         Memory where) = 0;
  // Both return before the copy ends, if the host's side is pinned.
  virtual void upload(int stream, void* to, const void* from, std::size_t bytes) = 0;
  virtual void download(int stream, void* to, const void* from, std::size_t bytes) = 0;
  // Sets every bit of the backend's memory on stream 0, which is NaN in each floating-point type.
  virtual void poison(void* data, std::size_t bytes) = 0;
  // Counts the 8-byte words that differ, and any odd bytes at the end, in the backend's memory. It
  // poisons `data` as it goes, and returns when it has finished.
  virtual Index compare_and_poison(void* data, const void* expected, std::size_t bytes) = 0;
  // Whether MPI can be given the backend's memory.
  virtual bool mpi_takes_memory() const { return true; }

  virtual bool built_for_older_gpu() const { return false; }
  // Whether a kernel is compiled at its first launch, which may take many seconds.
  virtual bool compiles_at_launch() const { return false; }
  virtual bool has_graphs() const { return false; }
  // Records what `launches` starts on stream 0, and returns what replays it there; nothing if it
  // starts nothing. Throws CannotRun if it cannot be recorded.
  virtual Action record(const Action& /*launches*/) { return {}; }

  // Of a device's own memory.
  virtual double free_bytes() const { return absent; }
  virtual GpuState gpu_state() const { return {}; }
  virtual double gpu_joules() const { return absent; }
  virtual void wait_until_unthrottled() const {}

  virtual Blas& blas() = 0;
};

// Throws CannotRun if this build lacks the backend.
Executor& executor(Backend backend);
// Those of this build, from the narrowest to the one that has all of the rank's cores.
std::vector<Backend> host_backends();
Devices find_devices();
// Whether Kokkos has loaded a profiling library, whose work is then part of each launch.
bool has_kokkos_tool();
bool is_optimised_build();

// Kokkos and every backend are up for as long as this lives.
class KokkosSession {
 public:
  KokkosSession(int threads, int gpu_index);
  ~KokkosSession();
  KokkosSession(const KokkosSession&) = delete;
  KokkosSession& operator=(const KokkosSession&) = delete;
};

}  // namespace oxbench
