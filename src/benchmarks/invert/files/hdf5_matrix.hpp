// A matrix as a two-dimensional HDF5 dataset, row by row, as h5py has it.
#pragma once

#include <filesystem>
#include <string>

#include "matrix.hpp"

namespace oxbench {

// Throws InputError.
LoadedMatrix read_hdf5_matrix(const std::filesystem::path& path, const ReadOptions& options);

// The bytes of a file whose only dataset is /inverse.
std::string to_hdf5(const SquareMatrix& matrix, Type type);

}  // namespace oxbench
