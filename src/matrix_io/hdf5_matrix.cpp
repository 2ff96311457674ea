#include "matrix_io/hdf5_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <vector>

#include "matrix_io/lines.hpp"
#include "results/hdf5.hpp"

namespace oxbench {
namespace {

using hdf5::Id;

int dimensions(hid_t dataset) {
  const hid_t space = H5Dget_space(dataset);
  return space < 0 ? 0 : H5Sget_simple_extent_ndims(Id(space, "read a dataset"));
}

std::string only_matrix(const Id& file) {
  std::vector<std::string> names;
  const auto visit = [](hid_t root, const char* name, const H5L_info_t* link, void* found) {
    const hid_t dataset = link->type == H5L_TYPE_HARD ? H5Dopen2(root, name, H5P_DEFAULT) : -1;
    if (dataset >= 0 && dimensions(Id(dataset, "read a dataset")) == 2) {
      static_cast<std::vector<std::string>*>(found)->emplace_back(name);
    }
    return herr_t{0};
  };
  hdf5::require(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, visit, &names), "list its datasets");
  if (names.empty()) throw InputError("the file has no dataset of two dimensions");
  if (names.size() == 1) return names[0];
  throw InputError(fmt::format("the file has {} matrices ({}, {}{}): choose one with --dataset",
                               names.size(), excerpt(names[0]), excerpt(names[1]),
                               names.size() > 2 ? " ..." : ""));
}

SquareMatrix read_dataset(const Id& file, const std::string& name, const ReadOptions& options) {
  const Id dataset(H5Dopen2(file, name.c_str(), H5P_DEFAULT), "find a dataset " + excerpt(name));
  const H5T_class_t kind = H5Tget_class(Id(H5Dget_type(dataset), "read " + excerpt(name)));
  if (dimensions(dataset) != 2 || (kind != H5T_FLOAT && kind != H5T_INTEGER)) {
    throw InputError(excerpt(name) + " is not a matrix of real numbers");
  }
  std::array<hsize_t, 2> shape{};
  H5Sget_simple_extent_dims(Id(H5Dget_space(dataset), "read a dataset"), shape.data(), nullptr);
  const auto extent = [](hsize_t size) { return Index(std::min(size, hsize_t{1} << 62U)); };
  SquareMatrix matrix = reserve_matrix(extent(shape[0]), extent(shape[1]), options);
  const Index n = matrix.order;
  matrix.values.resize(n * n);
  if (H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, matrix.values.data()) <
      0) {
    throw InputError(excerpt(name) + " is damaged, or compressed by a filter that HDF5 lacks here");
  }
  if (H5Aexists(dataset, "MATLAB_class") > 0) transpose(matrix);  // MATLAB stores by columns
  for (Index i = 0; i < n * n; ++i) {
    if (std::isfinite(matrix.values[i])) continue;
    throw InputError(fmt::format("row {}, column {}: {} is not a finite number", i / n + 1,
                                 i % n + 1, matrix.values[i]));
  }
  return matrix;
}

}  // namespace

SquareMatrix read_hdf5_matrix(const std::filesystem::path& path, const ReadOptions& options) {
  // Opened by name, since the matrix may be a small part of the file. Some file systems have no
  // locks.
  setenv("HDF5_USE_FILE_LOCKING", "FALSE", 1);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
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
