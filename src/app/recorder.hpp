// Rank 0's side of a run: the file, the printed rows, and the exit code.
#pragma once

#include <map>
#include <mutex>
#include <set>

#include "../measure/failure.hpp"
#include "../results/printer.hpp"
#include "../results/store.hpp"
#include "../study/request.hpp"
#include "progress.hpp"

namespace oxbench {

class Recorder {
 public:
  // `fresh` is the file's contents without its plan.
  Recorder(const Request& request, const std::vector<Case>& cases, const Machine& machine,
           Results fresh);

  Store& store() { return store_; }
  // For each case of the plan, 'y' if it is still to be measured.
  const std::string& wanted() const { return wanted_; }

  void starting(const Case& c);
  void record(const Row& row);
  // Any thread may call this. It saves the failures before it returns, and ignores repeated ones.
  void record(const std::vector<Failure>& failures);
  // Returns the exit code.
  int finish();

 private:
  void show(const Row& row);
  const Row& planned_row_of(const Failure& failure) const;

  const Machine& machine_;
  std::vector<Row> plan_;
  Store store_;
  std::string wanted_;
  std::size_t kept_ = 0;

  std::mutex failures_mutex_;
  std::set<std::string> failures_;

  std::mutex output_mutex_;
  Printer printer_;
  Progress progress_{0};
  std::size_t busy_rows_ = 0;
  std::map<std::string, std::size_t> counts_;
};

}  // namespace oxbench
