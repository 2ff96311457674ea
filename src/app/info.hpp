#pragma once

#include "../parallel/communicator.hpp"

namespace oxbench {

int info_command(const Communicator& world);

}  // namespace oxbench
