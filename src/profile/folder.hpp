// One command's part of a profile's folder. Under mpirun, the command of each rank has its own.
#pragma once

#include <filesystem>
#include <map>
#include <string>

#include "../model/fact.hpp"
#include "record.hpp"

namespace oxbench::profile {

class Folder {
 public:
  // Throws InputError if it cannot be written, or holds a profile and `force` is not set.
  Folder(const std::filesystem::path& path, Rank rank, bool force);
  // Removes the records.
  ~Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;

  // Where the tool library writes.
  const std::filesystem::path& records() const { return records_; }
  std::size_t processes() const { return processes_.size(); }

  enum class Which { changed, all };
  // Writes an HDF5 file for each record. Returns why one failed, or else nothing.
  std::string save(Which which, const Facts& run, const Facts& machine);

 private:
  struct Process {
    std::size_t number;
    std::filesystem::file_time_type saved;
  };

  std::filesystem::path path_, records_;
  std::string stem_;  // with which this command's files begin
  std::map<std::filesystem::path, Process> processes_;
};

}  // namespace oxbench::profile
