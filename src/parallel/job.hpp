// The MPI job as a whole.
#pragma once

#include <atomic>
#include <string>

#include "../model/choices.hpp"

namespace oxbench {

// MPI is up for as long as this lives.
class MpiSession {
 public:
  // Only the main thread calls MPI. `threaded` says that other threads compute meanwhile.
  explicit MpiSession(bool threaded = true);
  ~MpiSession();
  MpiSession(const MpiSession&) = delete;
  MpiSession& operator=(const MpiSession&) = delete;
};

// Ends every rank of the job: for a fault that the others cannot be told about.
[[noreturn]] void abort_all_ranks(int exit_code);

std::string mpi_library();
// Whether it says that it can send from a device backend's memory.
bool mpi_takes_memory_of(Backend backend);
// Under SimGrid all ranks take turns on one thread, and time is the simulator's.
bool mpi_is_simulated();
std::string host_name();

// While one lives, this rank is waiting for others, so a call that hangs is not its own fault.
class WaitForRanks {
 public:
  WaitForRanks() { ++count_; }
  ~WaitForRanks() { --count_; }
  WaitForRanks(const WaitForRanks&) = delete;
  WaitForRanks& operator=(const WaitForRanks&) = delete;

  static bool is_under_way() { return count_ > 0; }

 private:
  inline static std::atomic<int> count_ = 0;
};

}  // namespace oxbench
