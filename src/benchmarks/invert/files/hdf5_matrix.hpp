// A matrix as a two-dimensional HDF5 dataset, row by row, as h5py has it.
#pragma once

#include <filesystem>
#include <string>

#include "../../../results/hdf5.hpp"
#include "matrix.hpp"

namespace oxbench {

// Throws InputError.
LoadedMatrix read_hdf5_matrix(const std::filesystem::path& path, const ReadOptions& options);

// Turns the stored values into the true ones, as netCDF and its CF conventions define, and names
// the attributes that changed them. Throws InputError at a missing value, or an attribute it cannot
// follow.
std::string apply_attributes(const hdf5::Id& dataset, SquareMatrix& matrix);

// The bytes of a file whose only dataset is /inverse.
std::string to_hdf5(const SquareMatrix& matrix, Type type);

}  // namespace oxbench
