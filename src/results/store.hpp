// The results file of a run, kept up to date so that whatever ends the run, little is lost.
#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <tuple>
#include <unordered_map>

#include "../model/stopwatch.hpp"
#include "results.hpp"

namespace oxbench {

struct Destination {
  std::filesystem::path path;  // empty for a new file under results/
  bool resume = false;
  bool force = false;
};

// Its functions may be called from several threads.
class Store {
 public:
  // Writes the file at once, which claims the path and shows that it can be written.
  Store(const Destination& destination, Results fresh);

  // Whether the file has an `ok` row for this case, sampled for as long as the plan asks.
  bool has_measured(const std::string& identity) const;
  // The failed rows that the file had, each in a few words.
  const std::vector<std::string>& earlier_failures() const { return earlier_failures_; }

  // `ends_case` is false for a row that is only about one call.
  void add(Row row, bool ends_case = true);
  // For a case that ends without a row of its own.
  void mark_done(const std::string& identity);

  void save();
  // For a process that is about to end: no row can be added afterwards, so none is printed and
  // then lost. Returns the file's path. It keeps the lock, so any later call blocks for ever.
  std::filesystem::path save_for_good();
  // Saves if a row has waited this long; or longer, where saving would take much of the run.
  void save_if_older(double seconds);

  std::filesystem::path path() const;

 private:
  // Changes whenever anyone replaces the file.
  using Stamp = std::tuple<std::uint64_t, std::int64_t, std::filesystem::file_time_type>;

  void continue_file();
  void take_plan(const std::vector<PlannedCase>& plan);
  void note_change();
  void write();
  void write_beside(const std::string& image);
  Stamp stamp() const;

  mutable std::mutex mutex_;
  std::filesystem::path path_;
  Results results_;
  std::unordered_multimap<std::string, std::string> earlier_statuses_;  // by identity
  std::unordered_map<std::string, std::size_t> place_in_plan_;          // by identity
  std::vector<std::string> earlier_failures_;
  Stamp written_;
  bool unsaved_ = false;
  Stopwatch since_unsaved_;
  double saving_seconds_ = 0;
};

}  // namespace oxbench
