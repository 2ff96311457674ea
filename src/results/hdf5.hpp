// HDF5's C API, as far as oxbench needs it. Files are built and read in memory: HDF5 never touches
// the file system, so its file locks cannot fail there, nor a full disk corrupt anything.
#pragma once

#include <hdf5.h>

#include <cstdint>
#include <string>
#include <vector>

#include "../model/fact.hpp"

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

// Throws likewise if what HDF5 returned is negative.
void require(std::int64_t status, const std::string& what);

Id create_file();
Id open_file(const std::string& image);
std::string image_of(const Id& file);

Id create_group(const Id& parent, const std::string& name);
Id open_group(const Id& parent, const std::string& name);

bool contains(const Id& parent, const std::string& name);

// The bytes that a dataset takes in its file. A damaged file may declare a far larger shape.
hsize_t stored_bytes(const Id& dataset);

// Throws if the dataset is absent, has not one dimension, or is longer than what the file holds.
std::size_t column_length(const Id& parent, const std::string& name);

// T is std::string, std::int64_t or double. Reading throws as column_length does, and if the column
// has another type.
template <class T>
void write_column(const Id& parent, const std::string& name, const std::vector<T>& values);
template <class T>
std::vector<T> read_column(const Id& parent, const std::string& name);

// A dataset of one string.
void write_text(const Id& parent, const std::string& name, const std::string& text);
std::string read_text(const Id& parent, const std::string& name);

void write_attributes(const Id& object, const Facts& attributes);
std::vector<std::string> attribute_names(const Id& object);
Facts read_attributes(const Id& object);

}  // namespace oxbench::hdf5
