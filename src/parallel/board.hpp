// A folder through which any thread of a rank can tell the others something. MPI cannot serve: only
// the main thread may call it, and that may be the one that hangs.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "communicator.hpp"
#include "job.hpp"

namespace oxbench {

class Board {
 public:
  // Collective. Rank 0 makes a hidden folder beside its `file`.
  Board(const Communicator& world, const std::filesystem::path& file);
  ~Board() { remove(); }
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;

  // False for a single rank, and unless every rank can write to the folder. The other functions
  // then do nothing.
  bool is_shared() const { return !folder_.empty(); }

  // Each rank writes a heartbeat, which is its host's name and a count, and reads that of the rank
  // before it.
  void beat();
  int watched_rank() const { return watched_rank_; }
  std::string watched_beat() const;

  // Rank 0 gets each message once. False if it could not be written.
  bool post(const std::string& message);
  std::vector<std::string> collect();

  void remove();

 private:
  bool write(const std::filesystem::path& name, const std::string& text) const;

  int rank_, watched_rank_;
  std::string host_ = host_name();
  std::filesystem::path folder_;
  long beats_ = 0;
  std::atomic<long> posts_ = 0;
};

}  // namespace oxbench
