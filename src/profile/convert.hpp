// From a process's record to its HDF5 file, which docs/profile.md describes.
#pragma once

#include <string>

#include "../model/fact.hpp"

namespace oxbench::profile {

// `machine` is of this host, and is left out if the record comes from another.
std::string to_hdf5(const std::string& record, const Facts& run, const Facts& machine);

}  // namespace oxbench::profile
