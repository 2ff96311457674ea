// Attributes that change what a dataset's values mean, as netCDF and its CF conventions define
// them.
#pragma once

#include <string>

#include "../../../results/hdf5.hpp"
#include "matrix.hpp"

namespace oxbench {

// Turns the values that `dataset` stores into those that they stand for, and names the attributes
// that changed them. Throws InputError at a missing value, or at an attribute it cannot follow.
std::string apply_attributes(const hdf5::Id& dataset, SquareMatrix& matrix);

}  // namespace oxbench
