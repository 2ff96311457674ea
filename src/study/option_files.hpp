// The files that kernels' options name.
#pragma once

#include "request.hpp"

namespace oxbench {

// Fills in `request.checksums`. Throws InputError, naming the option, if a file cannot be read.
void read_option_files(Request& request);

}  // namespace oxbench
