#pragma once

#include "../parallel/communicator.hpp"

namespace oxbench {

int list_command(const Communicator& world);

}  // namespace oxbench
