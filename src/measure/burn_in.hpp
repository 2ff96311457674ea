// A case under load for a long time. Its first call is validated, and the output of every later one
// is compared with that, bit for bit, where it lies.
#pragma once

#include "trial.hpp"

namespace oxbench {

// Both functions are collective over `ranks`, which is the whole job.
class BurnIn {
 public:
  // On the main thread. The arrays stay allocated for as long as this lives.
  BurnIn(const Case& c, const Machine& machine, const Communicator& ranks);

  // Calls the kernel for the turn's duration. Returns the turn's row, and then one for each call
  // that failed. A case that cannot run has one row in all. A device's turn may run on another
  // thread.
  std::vector<Row> run(const Case& turn);

 private:
  struct Output {
    const Buffer& array;
    std::shared_ptr<void> expected, initial;
  };

  void validate_first_call();
  void keep(bool initial);
  // What went wrong, or nothing.
  std::string compare();
  std::vector<Row> rows_of_failures(const std::string& mine, const Row& planned) const;

  const Machine& machine_;
  Communicator ranks_;
  Row row_;
  Trial trial_;
  Report first_call_;
  std::vector<Output> outputs_;
  bool ready_ = false;
  bool refusal_told_ = false;
  Index calls_ = 1;
};

}  // namespace oxbench
