// For a kernel that calls MPI itself.
#pragma once

#include <mpi.h>

#include "communicator.hpp"

namespace oxbench {

MPI_Comm mpi_comm(const Communicator& ranks);

}  // namespace oxbench
