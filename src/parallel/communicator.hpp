// MPI, for code that does not include it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

namespace oxbench {

inline constexpr std::size_t largest_message = std::size_t{1} << 30U;

// A broadcast under way. It makes progress only inside these two functions.
class PendingBroadcast {
 public:
  bool finished();
  void wait();

 private:
  friend class Communicator;
  struct Requests;
  std::shared_ptr<Requests> requests_;
};

// Every member function but rank and size is collective.
class Communicator {
 public:
  static Communicator world();
  static Communicator self();

  int rank() const { return rank_; }
  int size() const { return size_; }

  // The ranks that pass the same group, in their present order.
  Communicator split(int group) const;
  Communicator same_node() const;

  void barrier() const;
  // Sleeps instead of polling, so that it does not disturb the ranks that are being timed.
  void sleeping_barrier() const;

  double max(double value) const;
  double min(double value) const { return -max(-value); }
  double sum(double value) const;

  std::string broadcast(std::string text, int root = 0) const;
  // MPI counts in int, so a message goes in pieces of at most `piece_bytes`.
  PendingBroadcast start_broadcast(void* data, std::size_t bytes, int root,
                                   std::size_t piece_bytes = largest_message) const;
  // The same by sends and receives along a tree, for a GPU's memory: Open MPI's non-blocking
  // collectives do not take it.
  PendingBroadcast start_sending_to_all(void* data, std::size_t bytes, int root,
                                        std::size_t piece_bytes = largest_message) const;

  // A value from each rank, which rank 0 gets. The others get an empty list.
  std::vector<std::string> gather(const std::string& text) const;
  template <class T, class = std::enable_if_t<std::is_trivially_copyable_v<T>>>
  std::vector<T> gather(const T& value) const {
    std::vector<T> values(rank_ == 0 ? size_ : 0);
    gather_bytes(&value, sizeof(T), values.data());
    return values;
  }

  // The same for every rank. Its traffic grows as the square of the ranks, so prefer `gather`.
  std::vector<std::string> all_gather(const std::string& text) const;
  template <class T, class = std::enable_if_t<std::is_trivially_copyable_v<T>>>
  std::vector<T> all_gather(const T& value) const {
    std::vector<T> values(size_);
    all_gather_bytes(&value, sizeof(T), values.data());
    return values;
  }

  // Runs `action`, which must not communicate. If it throws on any rank, every rank throws the
  // same kind of error, with the first such rank's message and host.
  void agree(const std::function<void()>& action) const;

  struct Handle;
  const Handle& handle() const { return *handle_; }

 private:
  explicit Communicator(std::shared_ptr<Handle> handle);
  void gather_bytes(const void* mine, int bytes, void* all) const;
  void all_gather_bytes(const void* mine, int bytes, void* all) const;

  std::shared_ptr<Handle> handle_;
  int rank_ = 0;
  int size_ = 1;
};

}  // namespace oxbench
