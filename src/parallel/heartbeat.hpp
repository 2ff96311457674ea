// Tells a rank that has stopped from one in a long call. A thread of each rank sends a sign of life
// to the next rank, and listens for that of the one before.
#pragma once

#include <functional>
#include <memory>
#include <string>

namespace oxbench {

// All ranks make and destroy this together.
class Heartbeat {
 public:
  // Gets a sentence that names the silent rank and its host. The job ends when it returns.
  using LastWords = std::function<void(const std::string& cause)>;

  // `last_words` is called from another thread: on rank 0, or on its neighbour if rank 0 is silent.
  Heartbeat(double timeout_s, LastWords last_words);
  ~Heartbeat();
  Heartbeat(const Heartbeat&) = delete;
  Heartbeat& operator=(const Heartbeat&) = delete;

 private:
  class Ring;
  std::unique_ptr<Ring> ring_;
};

}  // namespace oxbench
