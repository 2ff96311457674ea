// Runs a program as if this process did not stand between it and its caller.
#pragma once

#include <sys/types.h>

#include <optional>

namespace oxbench::profile {

// Only one may exist, since it takes this process's signals.
class Child {
 public:
  // `words` ends with a null. A program that cannot be run ends with 126 or 127, as in a shell.
  explicit Child(char** words);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  bool has_started() const { return has_started_; }
  // Passes signals on for up to a second. Returns the status of waitpid once the program has ended.
  std::optional<int> wait();

 private:
  bool witness_got(char number) const;

  pid_t program_ = 0;
  bool has_started_ = false;
  // A second child, which only tells whether a signal went to the whole job.
  pid_t witness_ = 0;
  int witness_socket_ = -1;
  int caught_signals_ = -1;  // a pipe
};

// Returns the program's exit code, or dies of the signal that it died of.
int end_like(int status);

}  // namespace oxbench::profile
