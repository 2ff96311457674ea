#include "benchmarks/invert/files/hdf5_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <utility>
#include <vector>

#include "benchmarks/invert/files/lines.hpp"
#include "model/text.hpp"

namespace oxbench {
namespace {

using hdf5::Id;

std::vector<hsize_t> shape_of(const Id& dataset) {
  const Id space(H5Dget_space(dataset), "read a dataset");
  std::vector<hsize_t> shape(std::max(0, H5Sget_simple_extent_ndims(space)));
  H5Sget_simple_extent_dims(space, shape.data(), nullptr);
  return shape;
}

// Attributes by which a program says that an object is no array of numbers stored row by row.
constexpr std::array<std::pair<const char*, const char*>, 4> foreign_marks = {{
    {"OCTAVE_NEW_FORMAT", "in Octave's own layout: save it with save -ascii -double"},
    {"rhdf5-NA.OK", "from R's rhdf5, which may have transposed it: save it with write.csv"},
    {"MATLAB_sparse", "a sparse matrix of MATLAB's: save it with full(), or as Matrix Market"},
    {"h5sparse_format", "a sparse matrix: save it dense, or as Matrix Market"},
}};

// Throws if the object, or a group that it is in, has one of them.
void refuse_foreign(const Id& file, const std::string& name) {
  std::filesystem::path path;
  for (const std::filesystem::path& part : std::filesystem::path(name)) {
    path /= part;
    for (const auto& [mark, meaning] : foreign_marks) {
      if (H5Aexists_by_name(file, path.c_str(), mark, H5P_DEFAULT) <= 0) continue;
      throw InputError(fmt::format("{} is {}", excerpt(path.string()), meaning));
    }
  }
}

// JLD and JLD2 say so in a header before the HDF5 file.
void refuse_julia(const std::filesystem::path& path) {
  std::string header(32, '\0');
  std::ifstream(path, std::ios::binary).read(header.data(), std::streamsize(header.size()));
  if (header.rfind("Julia data file", 0) == 0 || header.rfind("HDF5-based Julia", 0) == 0) {
    throw InputError(
        "this is Julia's own format, which would be read transposed: save the matrix with "
        "writedlm");
  }
}

std::vector<std::string> object_names(const Id& file) {
  std::vector<std::string> names;
  const auto visit = [](hid_t, const char* name, const H5L_info_t* link, void* found) {
    if (link->type == H5L_TYPE_HARD) static_cast<decltype(names)*>(found)->emplace_back(name);
    return herr_t{0};
  };
  hdf5::require(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names), "list its datasets");
  return names;
}

std::string only_matrix(const Id& file) {
  std::vector<std::string> names;
  int datasets = 0;
  bool single_number = false;
  for (const std::string& name : object_names(file)) {
    refuse_foreign(file, name);  // it may be the one that is meant
    const hid_t opened = H5Dopen2(file, name.c_str(), H5P_DEFAULT);
    if (opened < 0) continue;
    ++datasets;
    const std::vector<hsize_t> shape = shape_of(Id(opened, "read a dataset"));
    if (shape.size() != 2) continue;
    names.push_back(name);
    single_number = shape[0] == 1 && shape[1] == 1;
  }
  if (names.empty()) throw InputError("the file has no dataset of two dimensions");
  if (names.size() > 1) {
    throw InputError(fmt::format("the file has {} matrices ({}, {}{}): choose one with --dataset",
                                 names.size(), excerpt(names[0]), excerpt(names[1]),
                                 names.size() > 2 ? " ..." : ""));
  }
  if (single_number && datasets > 1) {
    throw InputError(
        fmt::format("its only dataset of two dimensions, {}, is a single number: if that is meant, "
                    "give --dataset",
                    excerpt(names[0])));
  }
  return names[0];
}

// HDF5 makes up what was never written, so a small file could fill the memory. Deflate packs 1,032
// bytes into one at most.
void require_stored(const Id& dataset, const std::string& name, Index order) {
  const double bytes = double(order) * double(order) * sizeof(double);
  const auto stored = double(hdf5::stored_bytes(dataset));
  if (bytes <= std::max(0x1p26, 1032.0 * sizeof(double) * stored)) return;
  throw InputError(fmt::format("{0} declares {1} x {1} numbers, but the file holds only {2} of it",
                               excerpt(name), order, bytes_text(stored)));
}

LoadedMatrix read_dataset(const Id& file, const std::string& name, const ReadOptions& options) {
  refuse_foreign(file, name);
  const Id dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT), "find a dataset " + excerpt(name));
  const std::vector<hsize_t> shape = shape_of(dataset);
  const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset), "read " + excerpt(name)));
  if (shape.size() != 2 || (kind != H5T_FLOAT && kind != H5T_INTEGER)) {
    throw InputError(excerpt(name) + " is not a matrix of real numbers");
  }
  const auto extent = [](hsize_t size) { return Index(std::min(size, hsize_t{1} << 62U)); };
  SquareMatrix matrix = reserve_matrix(extent(shape[0]), extent(shape[1]), options);
  const Index n = matrix.order;
  require_stored(dataset, name, n);
  matrix.values.resize(n * n);
  if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values.data()) <
      0) {
    throw InputError(excerpt(name) + " is damaged, or compressed by a filter that HDF5 lacks here");
  }
  const bool from_matlab = H5Aexists(dataset, "MATLAB_class") > 0;
  if (from_matlab) transpose(matrix);
  const std::string applied = apply_attributes(dataset, matrix);
  for (Index i = 0; i < n * n; ++i) {
    if (std::isfinite(matrix.values[i])) continue;
    throw InputError(fmt::format("row {}, column {}: {} is not a finite number", i / n + 1,
                                 i % n + 1, matrix.values[i]));
  }
  return {std::move(matrix),
          fmt::format("the dataset {:?}, {}{}", name,
                      from_matlab ? "column by column as MATLAB stores it" : "row by row",
                      applied.empty() ? "" : ", with its " + applied)};
}

}  // namespace

LoadedMatrix read_hdf5_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  // Opened by name, since the matrix may be a small part of the file. Some file systems have no
  // locks.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  refuse_julia(path);
  try {
    const Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT),
                  "open it: it is damaged, cut short or of another format");
    return read_dataset(file, options.dataset.empty() ? only_matrix(file) : options.dataset,
                        options);
  } catch (const std::runtime_error& error) {
    throw InputError(error.what());
  }
}

std::string to_hdf5(const SquareMatrix& matrix, Type type) {
  const Id file = hdf5::create_file();
  const std::array shape{hsize_t(matrix.order), hsize_t(matrix.order)};
  const Id space(H5Screate_simple(2, shape.data(), nullptr), "create the inverse");
  const Id dataset(H5Dcreate2(file, "inverse", type == Type::f32 ? H5T_IEEE_F32LE : H5T_IEEE_F64LE,
                              space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT),
                   "create the inverse");
  hdf5::require(
      H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values.data()),
      "write the inverse");
  return hdf5::image_of(file);
}

}  // namespace oxbench
