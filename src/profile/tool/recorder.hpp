// Keeps this process's tally, and saves it every two seconds and at the end.
#pragma once

#include <mutex>
#include <string>

#include "tally.hpp"

namespace oxbench::profile {

class Recorder {
 public:
  static void start();
  // Kokkos has been finalised.
  static void finish();

  // Calls `change` with the tally, if this process is being recorded.
  template <class Change>
  static void update(const Change& change) {
    if (instance_ == nullptr || busy_) return;
    busy_ = true;
    {
      const std::lock_guard lock(instance_->tally_mutex_);
      change(instance_->tally_);
    }
    busy_ = false;
  }

 private:
  explicit Recorder(const std::string& folder);
  static void save(const char* ended);
  static void save_regularly();

  // Never destroyed, since Kokkos may call from any static destructor.
  static inline Recorder* instance_ = nullptr;
  // Whether this thread may hold a lock. A signal handler that calls exit() must not wait for it.
  static inline thread_local bool busy_ = false;

  std::mutex tally_mutex_;
  Tally tally_;

  std::mutex file_mutex_;
  std::string path_, draft_path_;
  RecordWriter start_facts_;
  std::string ended_;
  bool has_warned_ = false;
};

}  // namespace oxbench::profile
