// Inversion by LAPACK on the host, and by cuSOLVER on a GPU.
#pragma once

#include <functional>
#include <string>

#include "kernels/views.hpp"
#include "model/case.hpp"

namespace oxbench {

template <class Space, class T>
using Inversion =
    std::function<void(kernels::Matrix<Space, const T> a, kernels::Matrix<Space, T> inverse)>;

// The result owns its work space, and runs on lane 0. A zero pivot leaves numbers that are not
// finite. Throws CannotRun if this build lacks the library.
template <class Space, class T>
Inversion<Space, T> make_vendor_inversion(const Case& c);

std::string vendor_inversion_routines(const Case& c);

}  // namespace oxbench
