#include "results/hdf5.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <stdexcept>
#include <type_traits>
#include <utility>

namespace oxbench::hdf5 {
namespace {

template <class T>
Id type_of() {
  if constexpr (std::is_same_v<T, std::string>) {
    Id text(H5Tcopy(H5T_C_S1), "make a type");
    H5Tset_size(text, H5T_VARIABLE);
    H5Tset_cset(text, H5T_CSET_UTF8);
    return text;
  } else {
    return {H5Tcopy(std::is_integral_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_DOUBLE), "make a type"};
  }
}

// Calls `write` with the values as HDF5 takes them.
template <class T, class Write>
void write_values(const std::vector<T>& values, const std::string& name, const Write& write) {
  if (values.empty()) return;
  if constexpr (std::is_same_v<T, std::string>) {
    std::vector<const char*> pointers;
    pointers.reserve(values.size());
    for (const std::string& value : values) pointers.push_back(value.c_str());
    require(write(pointers.data()), "write " + name);
  } else {
    require(write(values.data()), "write " + name);
  }
}

template <class T, class Read>
std::vector<T> read_values(const Id& space, const std::string& name, const Read& read) {
  std::vector<T> values(H5Sget_simple_extent_npoints(space));
  if (values.empty()) return values;
  if constexpr (std::is_same_v<T, std::string>) {
    std::vector<char*> pointers(values.size());
    require(read(pointers.data()), "read " + name);
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (pointers[i] != nullptr) values[i] = pointers[i];
      H5free_memory(pointers[i]);
    }
  } else {
    require(read(values.data()), "read " + name);
  }
  return values;
}

template <class T>
void write_dataset(const Id& parent, const std::string& name, const Id& space,
                   const std::vector<T>& values) {
  const Id type = type_of<T>();
  const Id layout(H5Pcreate(H5P_DATASET_CREATE), "create " + name);
  // A long burn-in on many ranks repeats most of its values. The filter is an optional one, which
  // an HDF5 without zlib passes over.
  if (constexpr hsize_t chunk = 1U << 15U; values.size() > chunk) {
    require(H5Pset_chunk(layout, 1, &chunk), "create " + name);
    require(H5Pset_deflate(layout, 1), "create " + name);
  }
  const Id set(H5Dcreate2(parent, name.c_str(), type, space, H5P_DEFAULT, layout, H5P_DEFAULT),
               "create " + name);
  write_values(values, name, [&](const void* data) {
    return H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
  });
}

std::string path_of(const Id& object) {
  std::array<char, 256> path{};
  H5Iget_name(object, path.data(), path.size());
  return path.data();
}

Id open_dataset(const Id& parent, const std::string& name) {
  const std::string path = (path_of(parent) == "/" ? "" : path_of(parent)) + "/" + name;
  return {H5Dopen2(parent, name.c_str(), H5P_DEFAULT), "find a dataset " + path};
}

// HDF5 would convert any number to any other, and round or clip it without a word.
template <class T>
void require_type(const Id& set) {
  const Id type(H5Dget_type(set), "read " + path_of(set));
  const auto require_that = [&](bool holds, const char* expected) {
    if (holds) return;
    throw std::runtime_error(fmt::format("{} does not hold {}", path_of(set), expected));
  };
  const bool wide = H5Tget_size(type) == 8;
  if constexpr (std::is_same_v<T, std::string>) {
    require_that(H5Tis_variable_str(type) > 0, "text of variable length");
  } else if constexpr (std::is_integral_v<T>) {
    require_that(H5Tget_class(type) == H5T_INTEGER && wide && H5Tget_sign(type) == H5T_SGN_2,
                 "signed 64-bit integers");
  } else {
    require_that(H5Tget_class(type) == H5T_FLOAT && wide, "doubles");
  }
}

template <class T>
std::vector<T> read_dataset(const Id& set) {
  require_type<T>(set);
  const std::string path = path_of(set);
  return read_values<T>(Id(H5Dget_space(set), "read " + path), path, [&](void* data) {
    return H5Dread(set, type_of<T>(), H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
  });
}

template <class T>
T read_attribute(const Id& attribute, const std::string& name) {
  const Id space(H5Aget_space(attribute), "read " + name);
  if (H5Sget_simple_extent_npoints(space) != 1) {
    throw std::runtime_error(fmt::format("the attribute {} is not a single value", name));
  }
  return read_values<T>(space, name,
                        [&](void* data) { return H5Aread(attribute, type_of<T>(), data); })[0];
}

hsize_t file_bytes(const Id& object) {
  hsize_t bytes = 0;
  require(H5Fget_filesize(Id(H5Iget_file_id(object), "find its size"), &bytes), "find its size");
  return bytes;
}

Id in_memory() {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // errors become exceptions, not stack traces
  Id access(H5Pcreate(H5P_FILE_ACCESS), "start");
  constexpr std::size_t growth = std::size_t{1} << 20U;
  require(H5Pset_fapl_core(access, growth, false), "start");
  return access;
}

// HDF5 looks on disk even for a file in memory, so give it a path that cannot exist.
constexpr const char* no_path = "/dev/null/oxbench";

}  // namespace

Id::Id(hid_t id, const std::string& what) : id_(id) { require(id, what); }
Id::Id(Id&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
Id::~Id() {
  if (id_ >= 0) H5Idec_ref(id_);
}

void require(std::int64_t status, const std::string& what) {
  if (status < 0) throw std::runtime_error("HDF5 could not " + what);
}

Id create_file() {
  return {H5Fcreate(no_path, H5F_ACC_TRUNC, H5P_DEFAULT, in_memory()), "create a file"};
}

Id open_file(const std::string& image) {
  const Id access = in_memory();
  require(H5Pset_file_image(access, const_cast<char*>(image.data()), image.size()), "open it");
  return {H5Fopen(no_path, H5F_ACC_RDONLY, access), "open it"};
}

std::string image_of(const Id& file) {
  require(H5Fflush(file, H5F_SCOPE_GLOBAL), "finish a file");
  const ssize_t size = H5Fget_file_image(file, nullptr, 0);
  require(size, "finish a file");
  std::string image(size, '\0');
  require(H5Fget_file_image(file, image.data(), image.size()), "finish a file");
  return image;
}

Id create_group(const Id& parent, const std::string& name) {
  return {H5Gcreate2(parent, name.c_str(), H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
          "create " + name};
}

Id open_group(const Id& parent, const std::string& name) {
  return {H5Gopen2(parent, name.c_str(), H5P_DEFAULT), "find " + name};
}

bool contains(const Id& parent, const std::string& name) {
  return H5Lexists(parent, name.c_str(), H5P_DEFAULT) > 0;
}

hsize_t stored_bytes(const Id& dataset) {
  return std::min(H5Dget_storage_size(dataset), file_bytes(dataset));
}

std::size_t column_length(const Id& parent, const std::string& name) {
  const Id set = open_dataset(parent, name);
  const std::string path = path_of(set);
  const Id space(H5Dget_space(set), "read " + path);
  if (H5Sget_simple_extent_ndims(space) != 1) {
    throw std::runtime_error(path + " is not a column of one dimension");
  }
  hsize_t length = 0;
  H5Sget_simple_extent_dims(space, &length, nullptr);
  // A value takes 8 bytes or more. Compressed, as by h5repack, the file still has a byte for each.
  const bool compressed = H5Pget_nfilters(Id(H5Dget_create_plist(set), "read " + path)) > 0;
  const hsize_t stored = stored_bytes(set);
  if (length > (compressed && stored > 0 ? file_bytes(set) : stored / 8)) {
    throw std::runtime_error(
        fmt::format("{} declares a length of {}, which the file does not hold", path, length));
  }
  return length;
}

template <class T>
void write_column(const Id& parent, const std::string& name, const std::vector<T>& values) {
  const hsize_t length = values.size();
  write_dataset(parent, name, Id(H5Screate_simple(1, &length, nullptr), "create " + name), values);
}

template <class T>
std::vector<T> read_column(const Id& parent, const std::string& name) {
  column_length(parent, name);  // for its checks
  return read_dataset<T>(open_dataset(parent, name));
}

template void write_column(const Id&, const std::string&, const std::vector<std::string>&);
template void write_column(const Id&, const std::string&, const std::vector<std::int64_t>&);
template void write_column(const Id&, const std::string&, const std::vector<double>&);
template std::vector<std::string> read_column(const Id&, const std::string&);
template std::vector<std::int64_t> read_column(const Id&, const std::string&);
template std::vector<double> read_column(const Id&, const std::string&);

void write_text(const Id& parent, const std::string& name, const std::string& text) {
  write_dataset(parent, name, Id(H5Screate(H5S_SCALAR), "create " + name), std::vector{text});
}

std::string read_text(const Id& parent, const std::string& name) {
  const Id set = open_dataset(parent, name);
  if (H5Sget_simple_extent_type(Id(H5Dget_space(set), "read " + name)) != H5S_SCALAR) {
    throw std::runtime_error(path_of(set) + " is not a single text");
  }
  return read_dataset<std::string>(set)[0];
}

void write_attributes(const Id& object, const Facts& attributes) {
  const Id scalar(H5Screate(H5S_SCALAR), "create attributes");
  for (const Fact& each : attributes) {
    const auto write = [&](const auto& value) {
      const Id type = type_of<std::decay_t<decltype(value)>>();
      const Id attribute(
          H5Acreate2(object, each.name.c_str(), type, scalar, H5P_DEFAULT, H5P_DEFAULT),
          "create " + each.name);
      write_values(std::vector{value}, each.name,
                   [&](const void* data) { return H5Awrite(attribute, type, data); });
    };
    std::visit(write, each.value);
  }
}

std::vector<std::string> attribute_names(const Id& object) {
  std::vector<std::string> names;
  const auto add = [](hid_t, const char* name, const H5A_info_t*, void* found) {
    static_cast<decltype(names)*>(found)->emplace_back(name);
    return herr_t{0};
  };
  require(H5Aiterate2(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add, &names), "list attributes");
  return names;
}

Facts read_attributes(const Id& object) {
  Facts attributes;
  for (const std::string& name : attribute_names(object)) {
    auto& value = attributes.emplace_back(Fact{name, {}}).value;
    const Id attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT), "read " + name);
    const H5T_class_t kind = H5Tget_class(Id(H5Aget_type(attribute), "read " + name));
    if (kind == H5T_STRING) value = read_attribute<std::string>(attribute, name);
    if (kind == H5T_INTEGER) value = read_attribute<std::int64_t>(attribute, name);
    if (kind == H5T_FLOAT) value = read_attribute<double>(attribute, name);
  }
  return attributes;
}

}  // namespace oxbench::hdf5
