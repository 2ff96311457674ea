// HDF5's C API, as far as oxbench needs it. Files are built and read in memory: HDF5 never touches
// the file system, so its file locks cannot fail there, nor a full disk corrupt anything.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <vector>

#include "model/fact.hpp"

namespace oxbench::hdf5 {

// Owns an identifier of any kind. Throws if it is not valid, saying that it could not do `what`.
class Id {
 public:
  Id(hid_t id, const std::string& what);
  Id(Id&& other) noexcept;
  Id& operator=(Id&&) = delete;
  ~Id();

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor): for the C API

 private:
  hid_t id_;
};

void require(herr_t status, const std::string& what);

Id create_file();
Id open_file(const std::string& image);
std::string image_of(const Id& file);

Id create_group(const Id& parent, const std::string& name);
Id open_group(const Id& parent, const std::string& name);

// T is std::string, std::int64_t or double.
template <class T>
void write_column(const Id& parent, const std::string& name, const std::vector<T>& values);
template <class T>
std::vector<T> read_column(const Id& parent, const std::string& name);

// A dataset of one string, which read_column reads.
void write_text(const Id& parent, const std::string& name, const std::string& text);

void write_attributes(const Id& object, const Facts& attributes);
Facts read_attributes(const Id& object);

}  // namespace oxbench::hdf5
