#include "results/store.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>
#include <ctime>
#include <utility>

#include "model/errors.hpp"
#include "results/atomic_file.hpp"
#include "results/console.hpp"
#include "results/inventory.hpp"
#include "results/provenance.hpp"

namespace oxbench {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_file_bytes = std::size_t{8} << 30U;

bool holds(const std::unordered_multimap<std::string, std::string>& statuses,
           const std::string& identity, const std::string& status) {
  const auto [begin, end] = statuses.equal_range(identity);
  return std::any_of(begin, end, [&](const auto& entry) { return entry.second == status; });
}

// The settings of the latest run, and the studies of all.
std::string joined_decks(const std::string& earlier, const std::string& latest) {
  const auto start_of_studies = [](const std::string& deck) {
    return std::min(deck.find("\n[[study]]"), deck.size());
  };
  std::string studies = earlier.substr(start_of_studies(earlier));
  const std::string added = latest.substr(start_of_studies(latest));
  if (studies.find(added) == std::string::npos) studies += added;
  return latest.substr(0, start_of_studies(latest)) + studies;
}

}  // namespace

Store::Store(const Destination& destination, Results fresh)
    : path_(destination.path), results_(std::move(fresh)) {
  if (path_.empty()) {
    path_ = fmt::format("results/{:%Y%m%d-%H%M%S}.h5", fmt::gmtime(std::time(nullptr)));
  }
  std::error_code ignored;  // writing says what is wrong
  fs::create_directories(path_.parent_path(), ignored);
  const bool resumes = destination.resume && fs::is_regular_file(path_, ignored);
  const std::vector<PlannedCase> plan = std::exchange(results_.plan, {});
  if (resumes) continue_file();
  take_plan(plan);

  const std::string image = encode(results_);
  try {
    if (!write_atomically(path_, image,
                          resumes || destination.force ? IfExists::replace : IfExists::keep)) {
      if (!destination.path.empty()) {
        throw InputError(path_.string() +
                         " exists: add --resume to continue it, or --force to replace it");
      }
      write_beside(image);
    }
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
  written_ = stamp();
}

void Store::continue_file() {
  Results earlier;
  try {
    earlier = decode(read_file(path_, largest_file_bytes));
  } catch (const std::exception& error) {
    throw InputError(fmt::format("cannot resume {}: {}", path_.string(), error.what()));
  }
  const std::string conflicts = resume_conflicts(earlier.provenance, results_.provenance);
  if (!conflicts.empty()) {
    throw InputError(fmt::format("cannot resume {}, since{}", path_.string(), conflicts));
  }
  note_resumption(earlier.provenance, results_.provenance);
  earlier.deck = joined_decks(earlier.deck, results_.deck);
  add_newcomers(earlier.inventory, results_.inventory);
  results_ = std::move(earlier);
  for (const Row& row : results_.rows) {
    earlier_statuses_.emplace(row.identity(), row.status);
    if (row.status == "failed") earlier_failures_.push_back(row.title() + ": " + row.message);
  }
}

// An earlier run's plan stays, so that resuming with fewer cases does not finish it.
void Store::take_plan(const std::vector<PlannedCase>& plan) {
  for (const PlannedCase& c : results_.plan)
    place_in_plan_.emplace(c.identity, place_in_plan_.size());
  for (const PlannedCase& c : plan) {
    const auto [place, is_new] = place_in_plan_.emplace(c.identity, results_.plan.size());
    if (is_new) results_.plan.push_back(c);
    PlannedCase& known = results_.plan[place->second];
    const bool is_measured =
        holds(earlier_statuses_, c.identity, "ok") && (is_new || known.done != 0);
    if (is_measured && c.min_time_s <= known.min_time_s && c.max_time_s <= known.max_time_s) {
      known.done = 1;
    } else {
      known = c;
    }
  }
}

bool Store::has_measured(const std::string& identity) const {
  const std::lock_guard lock(mutex_);
  return results_.plan[place_in_plan_.at(identity)].done != 0;
}

void Store::add(Row row, bool ends_case) {
  const std::string identity = row.identity();
  const std::lock_guard lock(mutex_);
  if (row.status != "skipped" || !holds(earlier_statuses_, identity, "skipped"))
    results_.rows.push_back(std::move(row));
  if (ends_case) results_.plan[place_in_plan_.at(identity)].done = 1;
  note_change();
}

void Store::mark_done(const std::string& identity) {
  const std::lock_guard lock(mutex_);
  results_.plan[place_in_plan_.at(identity)].done = 1;
  note_change();
}

void Store::note_change() {
  if (!unsaved_) since_unsaved_ = {};
  unsaved_ = true;
}

void Store::save() {
  const std::lock_guard lock(mutex_);
  // Even without new rows, if another job has overwritten the file.
  if (unsaved_ || stamp() != written_) write();
}

fs::path Store::save_for_good() {
  mutex_.lock();
  if (unsaved_ || stamp() != written_) write();
  return path_;
}

void Store::save_if_older(double seconds) {
  const std::lock_guard lock(mutex_);
  if (unsaved_ && since_unsaved_.seconds() >= std::max(seconds, 10 * saving_seconds_)) write();
}

fs::path Store::path() const {
  const std::lock_guard lock(mutex_);
  return path_;
}

void Store::write() {
  const Stopwatch saving;
  const std::string image = encode(results_);
  // Locks cannot be trusted on a cluster's file system, so look whether the file is still ours.
  if (!write_atomically(path_, image, stamp() == written_ ? IfExists::replace : IfExists::keep)) {
    const fs::path taken = path_;
    write_beside(image);
    warn(fmt::format("another job has written {}, so this one goes on in {}", taken.string(),
                     path_.string()));
  }
  written_ = stamp();
  unsaved_ = false;
  saving_seconds_ = saving.seconds();
}

void Store::write_beside(const std::string& image) {
  const fs::path taken = path_;
  for (int copy = 2;; ++copy) {
    path_.replace_filename(
        fmt::format("{}-{}{}", taken.stem().string(), copy, taken.extension().string()));
    if (write_atomically(path_, image, IfExists::keep)) return;
  }
}

Store::Stamp Store::stamp() const {
  struct stat status {};
  stat(path_.c_str(), &status);
  std::error_code ignored;
  return {status.st_ino, status.st_size, fs::last_write_time(path_, ignored)};
}

}  // namespace oxbench
