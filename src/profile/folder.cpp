#include "profile/folder.hpp"

#include <fmt/format.h>

#include <set>

#include "model/errors.hpp"
#include "profile/convert.hpp"
#include "results/atomic_file.hpp"

namespace oxbench::profile {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t largest_record_bytes = std::size_t{1} << 30U;

std::set<fs::path> visible_entries(const fs::path& folder) {
  std::set<fs::path> entries;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().filename().string()[0] != '.') entries.insert(entry);
  }
  return entries;
}

bool is_of_a_profile(const fs::path& entry) {
  return entry.stem().extension() == ".profile" &&
         (entry.extension() == ".h5" || entry.extension() == ".tmp");
}

}  // namespace

Folder::Folder(const fs::path& path, Rank rank, bool force)
    : path_(fs::absolute(path)),
      stem_(rank.count > 1 ? fmt::format("rank-{}-of-{}.", rank.number, rank.count) : "run.") {
  records_ = path_ / (stem_ + "profile.tmp");
  const std::string taken =
      path.string() + " holds a profile: add --force to replace it, or name another folder";
  try {
    fs::create_directories(path_);
    for (const fs::path& entry : visible_entries(path_)) {
      // The ranks cannot talk, so each leaves alone what another of this job may have just written.
      const std::string name = entry.filename();
      const bool is_of_another_rank =
          name.rfind(stem_, 0) != 0 &&
          name.find(fmt::format("-of-{}.", rank.count)) != std::string::npos;
      if (!is_of_a_profile(entry) || is_of_another_rank) continue;
      if (!force) throw InputError(taken);
      std::error_code ignored;  // another rank may be removing it too
      fs::remove_all(entry, ignored);
    }
    if (!fs::create_directory(records_)) throw InputError(taken);
  } catch (const fs::filesystem_error& error) {
    throw InputError(fmt::format("cannot write to {}: {}", path.string(), error.code().message()));
  }
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(records_, ignored);
}

std::string Folder::save(Which which, const Facts& run, const Facts& machine) {
  try {
    for (const fs::path& record : visible_entries(records_)) {
      Process& process = processes_.insert({record, {processes_.size(), {}}}).first->second;
      const fs::file_time_type written = fs::last_write_time(record);
      if (which == Which::changed && written == process.saved) continue;
      write_atomically(path_ / fmt::format("{}{}.profile.h5", stem_, process.number),
                       to_hdf5(read_file(record, largest_record_bytes), run, machine));
      process.saved = written;
    }
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace oxbench::profile
